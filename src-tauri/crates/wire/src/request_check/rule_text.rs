//! For each rule: how providers word their refusal, and what to do about it.

use crate::request::Rule;

const NO_RESULT: &str = r"without\ .?tool_result|must\ be\ followed\ by\ tool\ messages
    |no\ \w+(\ \w+)?\ output\ found|expected\ toolresult|number\ of\ function\ (response|calls)|insufficient\ tool\ messages
    |missing\ (a\ )?(tool|function)[\ _](result|response|output)|tool.?call\ result\ does\ not\ follow|not\ have\ (a\ )?(tool\ )?res";
const NO_CALL: &str = r"unexpected\ .?tool_use_id|must\ be\ a\ response\ to\ a\ prece|no\ \w+(\ \w+)?\ call\ found
    |tool.?(call|use|result's\ tool).?id.{0,80}not\ found|toolresult\ blocks.{0,60}exceeds|unexpected\ role\ .tool
    |unexpected\ tool\ call\ id|response\ turn\ comes\ immediately|number\ of\ function\ (response|calls)|no\ previous\ assistant
    |(missing|required|must\ have).{0,60}tool_(call|use)_id|tool_(call|use)_id.{0,30}(missing|required)";
const REPEATED_ID: &str = r"ids?.?\ must\ be\ unique|duplicate.{0,30}(\b|_)ids?\b";
const EMPTY: &str = r"(content|text|message|parts).{0,90}(non-?empty|non-whitespace|(is|be|not)\ (empty|blank))
    |empty\ (content|text|message)|content.{0,30}(empty\ array|got\ null)|either\ .?content.?\ or\ .?tool_calls
    |content\ or\ tool_calls|at\ least\ one\ part|must\ have\ a\ text";
const BAD_NAME: &str = r"name.{0,80}(pattern|too\ long|at\ most|length|empty)|(invalid|illegal)\ (function|tool)\ name
    |(function|tool)\ name.{0,80}(invalid|must\ (be\ a-z|start|match))";
const BAD_INPUT: &str = r"(tool_?use|function_?call)\.(input|args)|arguments|valid\ dictionary|can\ only\ get\ item\ pairs
    |expecting\ (value|property|'.'\ delimiter)|unterminated\ string|extra\ data";

/// Patterns in which white space does not count, matched in any case.
pub(super) fn wordings(rule: Rule) -> &'static [&'static str] {
    match rule {
        Rule::CallUnanswered | Rule::StoredCallUnanswered | Rule::ContentBeforeResult => &[NO_RESULT],
        Rule::ResultWithoutCall => &[NO_CALL],
        Rule::IdsDiffer | Rule::ResultBeforeCall | Rule::CountsDiffer => &[NO_RESULT, NO_CALL],
        Rule::MessageBetween => &[NO_RESULT, NO_CALL, r"turn\ comes\ immediately|expected\ last\ role"],
        Rule::ResultsSplit => &[r"expected\ toolresult|number\ of\ function\ response"],
        Rule::ResultRepeated => &[NO_CALL, REPEATED_ID, r"single\ result|multiple\ .?tool_result"],
        Rule::IdRepeated | Rule::IdReused => &[REPEATED_ID],
        Rule::ItemRepeated => &[r"duplicate\ item"],
        Rule::IdMissing => &[r"(\b|_)id\b.{0,40}(required|missing|empty|pattern)|missing.{0,60}(\b|_)id\b"],
        Rule::BadId => &[r"(\b|_|use)id\b.{0,80}(pattern|too\ long|length|must\ be\ a-z)"],
        Rule::NoMessages => &[r"at\ least\ one\ message|messages.{0,30}empty|contents\ is\ not\ specified|too\ short"],
        Rule::EmptyMessage | Rule::BlankText => &[EMPTY],
        Rule::EmptyErrorResult => &[r"cannot\ be\ empty\ (if|when)"],
        Rule::EmptyCallList => &[r"tool_calls.{0,40}(empty|too\ short)|empty\ .?tool_calls"],
        Rule::WrongRole => &[r"can\ only\ (be|appear)\ in|(messages|turns?)\ (cannot|can't)\ contain"],
        Rule::RoleRepeated => &[r"must\ alternate|requests\ alternate|successive\ user"],
        Rule::StartsWithCall => &[r"call\ turn\ comes\ immediately|must\ start\ with\ a\ user|first\ message\ must"],
        Rule::Prefill => {
            &[r"prefill|must\ end\ with\ a\ user|expected\ last\ role|last\ message\ must|final\ assistant"]
        }
        Rule::ThinkingUnsigned => &[r"\bsignature\b"],
        Rule::ThinkingChanged => &[r"\bsignature\b|thinking.{0,120}(modified|must\ (remain|start)|but\ found)"],
        Rule::CallUnsigned => &[r"missing.{0,12}thought.?signature"],
        Rule::ReasoningLeftOut => &[r"missing.{0,12}reasoning_content|reasoning_content.{0,60}(missing|passed\ back)
            |without\ its\ required\ .reasoning|must\ start\ with\ a\ thinking"],
        Rule::ReasoningAlone => &[r"required\ following\ item"],
        Rule::BadInput | Rule::EmptyInput => &[BAD_INPUT],
        Rule::InputNotText => &[r"arguments"],
        Rule::BadToolName | Rule::BadCallName => &[BAD_NAME],
        Rule::ToolRepeated => {
            &[r"names\ must\ be\ unique|duplicate\ (function|tool)\ (decl|def|name)|already\ defined"]
        }
        Rule::ToolsLeftOut => &[r"toolconfig\ field\ must|must\ define\ .?tools|without\ .?tools"],
        Rule::ChoiceNotOffered => {
            &[r"tool_?choice.{0,120}(not\ found|no\ function|not\ match)|not\ found\ in.{0,20}tools"]
        }
    }
}

pub(super) fn advice(rule: Rule) -> &'static str {
    match rule {
        Rule::CallUnanswered | Rule::StoredCallUnanswered | Rule::CountsDiffer => {
            "Answer each call exactly once, with an error result if it was not run."
        }
        Rule::ResultWithoutCall => {
            "Send the call before its result, and keep or drop the two together when you trim history."
        }
        Rule::IdsDiffer => "Give each result the id of its call, exactly as the model sent it.",
        Rule::ResultBeforeCall | Rule::MessageBetween => {
            "Put the results straight after the message with their calls, and anything else after them."
        }
        Rule::ResultRepeated => "Send one result for each call; look for a retry that adds it again.",
        Rule::ContentBeforeResult => "Put the results first, and any text or file after them.",
        Rule::ResultsSplit => "Send the results of parallel calls in one message.",
        Rule::IdRepeated | Rule::IdReused | Rule::IdMissing => {
            "Give each call an id of its own, and use the same one in its result."
        }
        Rule::ItemRepeated => "Send each item once; look for a reply that is added to the history twice.",
        Rule::BadId => "Map the id to one that this API takes, in the call and in its result alike.",
        Rule::NoMessages => "Send at least one message.",
        Rule::EmptyMessage | Rule::BlankText => "Leave out empty text, and a message that has nothing else.",
        Rule::EmptyErrorResult => "Say in the result what went wrong.",
        Rule::EmptyCallList => "Leave the member out when there are no calls.",
        Rule::WrongRole => "Send calls in the model's messages, and results in the user's.",
        Rule::RoleRepeated => "Merge adjacent messages of one role.",
        Rule::StartsWithCall => "When you trim history, cut it just before a message of the user's.",
        Rule::Prefill => "End the history with a message of the user's, or with results.",
        Rule::ThinkingUnsigned => "Keep each thinking block's signature, and leave out thinking that came with none.",
        Rule::ThinkingChanged | Rule::ReasoningLeftOut => {
            "Send the model's thinking back as it came, whole and in order."
        }
        Rule::CallUnsigned => "Keep the thought signature that came with the call, and send it back on that call.",
        Rule::ReasoningAlone => "Send a reasoning item together with the item that followed it, or leave out both.",
        Rule::BadInput | Rule::EmptyInput => "Send a JSON object as the input, and {} for a call that was broken.",
        Rule::InputNotText => "Send the arguments as a string that holds their JSON.",
        Rule::BadToolName | Rule::BadCallName => {
            "Map the name to one that this API takes, in the tools and the history alike."
        }
        Rule::ToolRepeated => "Offer each tool once; give tools from different sources a prefix.",
        Rule::ToolsLeftOut => "Keep the tools in the request for as long as its history holds calls.",
        Rule::ChoiceNotOffered => "Offer the tool that you force, or leave the choice to the model.",
    }
}

/// Whether it misleads the model even where a server lets it through.
pub(super) fn harms(rule: Rule) -> bool {
    use Rule::*;
    matches!(
        rule,
        CallUnanswered
            | ResultWithoutCall
            | IdsDiffer
            | ResultBeforeCall
            | MessageBetween
            | ResultRepeated
            | CountsDiffer
            | IdRepeated
    )
}
