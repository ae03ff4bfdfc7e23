//! The rules that a request can break, and how a dialect says which of them it has.

use super::sent::{SentBlock, SentMessage};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Rule {
    CallUnanswered,
    /// The call is in the stored response that the request goes on from.
    StoredCallUnanswered,
    ResultWithoutCall,
    /// A call has no result, and the result that follows it names no call.
    IdsDiffer,
    ResultBeforeCall,
    MessageBetween,
    ResultRepeated,
    CountsDiffer,
    ContentBeforeResult,
    /// The results of one turn's calls are spread over several messages.
    ResultsSplit,
    /// Within one turn.
    IdRepeated,
    /// In a later turn.
    IdReused,
    ItemRepeated,
    IdMissing,
    BadId,
    NoMessages,
    EmptyMessage,
    BlankText,
    EmptyErrorResult,
    EmptyCallList,
    /// A call or a result in a message of the other side.
    WrongRole,
    RoleRepeated,
    StartsWithCall,
    Prefill,
    ThinkingUnsigned,
    ThinkingChanged,
    CallUnsigned,
    ReasoningLeftOut,
    ReasoningAlone,
    BadInput,
    EmptyInput,
    InputNotText,
    BadToolName,
    BadCallName,
    ToolRepeated,
    ToolsLeftOut,
    ChoiceNotOffered,
}

/// Who refuses a request that breaks a rule.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Scope {
    /// It is part of the API, whoever serves it.
    Api,
    /// The vendor does. Compatible servers need not.
    Vendor,
    /// Many compatible servers do, whatever the vendor does.
    ManyServers,
    /// Too few to raise it, unless a refusal names it.
    WhenCited,
}

/// Where a call's result has to be.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum ResultPlace {
    /// In the user's next turn. Adjacent messages of one role are one turn.
    NextTurn,
    /// In the messages that come straight after the call's own.
    NextMessages,
    /// In the next turn, where results need no ids and are only counted.
    Counted,
}

/// What a name or an id may be made of, beside ASCII letters and digits.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Spelling {
    /// `None` allows any character.
    pub punctuation: Option<&'static str>,
    pub most: usize,
    pub starts_with_letter: bool,
}

/// A rule that a message breaks by its form, and the words that follow the message's path to say so.
pub(crate) type FormFault = (Rule, &'static str);

#[derive(Clone, Copy, Debug)]
pub(crate) struct RequestChecks {
    /// The `&str` is a model's id, and is empty if the request names none.
    pub scope: fn(Rule, &str) -> Scope,
    pub is_vendors_model: fn(&str) -> bool,
    pub results: ResultPlace,
    /// Whether its calls and results are blocks of a message's content, and its refusals speak of them so.
    pub has_content_blocks: bool,
    pub names: Spelling,
    pub ids: Spelling,
    /// Keys of the body that bring in history which the provider keeps.
    pub stored_history_keys: &'static [&'static str],
    /// The id that a message has of its own.
    pub item_id: fn(&SentMessage) -> Option<String>,
    /// Whether a call carries the signature of the thinking that led to it.
    pub is_signed_call: fn(&SentBlock) -> bool,
    /// What the neutral history does not show.
    pub form_fault: fn(&SentMessage) -> Option<FormFault>,
}

impl Spelling {
    pub const ANY: Self = Self { punctuation: None, most: usize::MAX, starts_with_letter: false };

    pub const fn of(punctuation: &'static str, most: usize) -> Self {
        Self { punctuation: Some(punctuation), most, starts_with_letter: false }
    }

    /// What is wrong with a name or an id, to follow it in a sentence.
    pub fn fault(self, text: &str) -> Option<String> {
        let length = text.chars().count();
        if length == 0 {
            return Some("is empty".into());
        }
        if let Some(allowed) = self.punctuation
            && let Some(odd) = text.chars().find(|char| !char.is_ascii_alphanumeric() && !allowed.contains(*char))
        {
            return Some(format!("holds {odd:?}, where only letters, digits and \"{allowed}\" are allowed"));
        }
        if self.starts_with_letter && !text.starts_with(|char: char| char.is_ascii_alphabetic() || char == '_') {
            return Some("starts with neither a letter nor an underscore".into());
        }
        (length > self.most).then(|| format!("has {length} characters, where {} are allowed", self.most))
    }
}

impl RequestChecks {
    /// For a server that takes nearly anything.
    pub const LENIENT: Self = Self {
        scope: |_, _| Scope::WhenCited,
        is_vendors_model: |_| false,
        results: ResultPlace::NextTurn,
        has_content_blocks: false,
        names: Spelling::ANY,
        ids: Spelling::ANY,
        stored_history_keys: &[],
        item_id: |_| None,
        is_signed_call: |_| true,
        form_fault: |_| None,
    };
}
