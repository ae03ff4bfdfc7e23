//! The calls in a request's history, each with its result.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::thinking::ThinkingDigest;
use crate::call_id::is_made_up;
use crate::difference::{first_change, first_difference};
use crate::json::Fields;
use crate::read_request::{SentRequest, read_request};
use crate::reply::Reply;
use crate::request::{Role, Rule, Scope, SentBlock, SentContent};
use crate::snapshot::Snapshot;
use crate::words::excerpt;

#[derive(Debug, Default)]
pub struct ReturnedCalls {
    /// In the order of the history.
    pub calls: Vec<ReturnedCall>,
    /// The stored response that the request goes on from, whose calls it need not repeat.
    pub continues: Option<String>,
    /// The user's message that the history ends with.
    pub prompt: Option<UserPrompt>,
    /// The key of the list of messages.
    history_key: &'static str,
    /// In an API that wants it back unchanged.
    pub(super) thinking: Option<ReturnedThinking>,
    /// The latest call with each id.
    by_id: HashMap<String, usize>,
}

/// The thinking in the model's last turn. That of earlier turns may be left out.
#[derive(Debug)]
pub(super) struct ReturnedThinking {
    /// The position of the turn's first message.
    pub start: usize,
    pub blocks: Vec<ThinkingDigest>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct UserPrompt {
    /// How many messages come before it.
    pub position: usize,
    pub text: String,
}

#[derive(Debug)]
pub struct ReturnedCall {
    pub id: String,
    /// Empty if the request holds only the result.
    pub name: String,
    /// The position of its message.
    pub message: usize,
    /// `None` if the request holds only the result.
    pub input: Option<String>,
    /// The last, if there are several.
    pub result: Option<ReturnedResult>,
    pub result_count: usize,
    /// Its tool's schema, if that gives any default.
    schema: Option<Arc<str>>,
}

impl ReturnedCall {
    /// Its tool's name, for a sentence. It is empty if the request holds only the result.
    pub fn label(&self) -> String {
        excerpt(&self.name, 80)
    }

    /// Whether its input only holds the place of the broken one that was `streamed`: `{}`, or an object with none of
    /// that one's keys, such as one that quotes it.
    pub fn has_placeholder_for(&self, streamed: &str) -> bool {
        let Some(input) = self.input.as_deref().filter(|input| *input != "\"\"") else { return true };
        let snapshot = Snapshot::of(streamed);
        let keys = snapshot.rows().iter().filter_map(|row| serde_json::from_str(&streamed[row.key()]).ok());
        let keys: HashSet<String> = keys.collect();
        // The parser stops at a fault, and a repair may go on past it.
        let was_streamed = |key: &String| {
            keys.contains(key)
                || streamed.ends_with(key)
                || ['"', '\'', ':', '\\'].iter().any(|after| streamed.contains(&format!("{key}{after}")))
        };
        self.change_from("{}").is_none()
            || serde_json::from_str::<Fields>(input).is_ok_and(|members| !members.keys().any(was_streamed))
    }

    /// The place where its input differs from the one that was `streamed`. A default that the client filled in is none.
    pub fn change_from(&self, streamed: &str) -> Option<String> {
        let input = self.input.as_ref()?;
        let place = first_difference(streamed, input)?;
        match self.schema.as_deref().and_then(|schema| serde_json::from_str(schema).ok()) {
            Some(schema) => first_change(streamed, input, &schema),
            None => Some(place),
        }
    }
}

#[derive(Debug)]
pub struct ReturnedResult {
    pub text: String,
    /// `None` in a dialect that cannot say.
    pub is_error: Option<bool>,
}

impl ReturnedCalls {
    /// There are none in a body that is no request to a model. `path` is empty if it is not known.
    pub fn read(path: &str, body: &str) -> Self {
        read_request(path, body).map_or_default(|request| Self::of(&request))
    }

    pub fn of(request: &SentRequest) -> Self {
        let messages = &request.history.messages;
        let last = messages.iter().enumerate().next_back();
        let prompt = last.and_then(|(position, message)| Some(UserPrompt { position, text: message.user_text()? }));
        let mut returned = Self {
            continues: request.settings.continues.clone(),
            prompt,
            history_key: request.dialect.history_key(),
            thinking: ReturnedThinking::of(request),
            ..Self::default()
        };
        let tools = request.settings.tools.iter().flatten();
        let schemas = tools.filter_map(|tool| Some((tool.name.as_str(), tool.schema?.get())));
        let with_defaults: HashMap<_, Arc<str>> = schemas
            .filter(|(_, schema)| schema.contains("\"default\""))
            .map(|(name, schema)| (name, schema.into()))
            .collect();
        let blocks =
            messages.iter().enumerate().flat_map(|(at, message)| message.blocks.iter().map(move |block| (at, block)));
        for (message, block) in blocks {
            match &block.content {
                SentContent::Call { id: Some(id), name, server: false, input } => {
                    let schema = with_defaults.get(name.as_str()).cloned();
                    returned.add_call(id.clone(), name.clone(), message, input.to_string(), schema)
                }
                SentContent::Result { id: Some(id), parts, is_error } => {
                    returned.add_result(
                        id.clone(),
                        message,
                        ReturnedResult { text: SentBlock::join(parts), is_error: *is_error },
                    );
                }
                _ => {}
            }
        }
        returned
    }

    pub fn latest(&self, id: &str) -> Option<&ReturnedCall> {
        self.calls.get(*self.by_id.get(id)?)
    }

    /// What the request has of the call in this block of a reply that it goes on from.
    pub fn of_block(&self, reply: &Reply, block: usize) -> Option<&ReturnedCall> {
        self.latest(&reply.blocks.get(block)?.call()?.id).or_else(|| {
            let calls: Vec<_> = reply.client_calls().collect();
            let names = calls.iter().map(|(_, call)| (call.id.as_str(), call.name.as_str()));
            let returned = self.ending_with(names, |at| calls[at].1.as_returned())?;
            returned.get(calls.iter().position(|(other, _)| *other == block)?)
        })
    }

    /// Whether the request sends back any of a reply's calls.
    pub fn goes_on_from(&self, reply: &Reply) -> bool {
        reply.calls().any(|(_, call)| self.latest(&call.id).is_some())
            || reply.client_calls().next().is_some_and(|(block, _)| self.of_block(reply, block).is_some())
    }

    /// The history's last calls, if they are a reply's and no id could show that, because one side has none. `calls`
    /// are the reply's ids and names. Only the same inputs prove it, so one that was changed is never found.
    pub(super) fn ending_with<'a>(
        &self,
        calls: impl ExactSizeIterator<Item = (&'a str, &'a str)>,
        input_at: impl Fn(usize) -> String,
    ) -> Option<&[ReturnedCall]> {
        let last = &self.calls[self.calls.len().checked_sub(calls.len())?..];
        let is_same = |(at, (returned, (id, name))): (usize, (&ReturnedCall, (&str, &str)))| {
            (is_made_up(id) || is_made_up(&returned.id))
                && returned.name == name
                && returned.input.is_some()
                && returned.change_from(&input_at(at)).is_none()
        };
        last.iter().zip(calls).enumerate().all(is_same).then_some(last)
    }

    /// Such as `messages[2]`.
    pub fn path(&self, message: usize) -> String {
        format!("{}[{message}]", self.history_key)
    }

    fn add_call(&mut self, id: String, name: String, message: usize, input: String, schema: Option<Arc<str>>) {
        // An input that came empty may go back empty, and means the same.
        let input = if input.trim().is_empty() { "{}".into() } else { input };
        self.by_id.insert(id.clone(), self.calls.len());
        self.calls.push(ReturnedCall { id, name, message, input: Some(input), result: None, result_count: 0, schema });
    }

    fn add_result(&mut self, id: String, message: usize, result: ReturnedResult) {
        let position = *self.by_id.entry(id.clone()).or_insert_with(|| {
            self.calls.push(ReturnedCall {
                id,
                name: String::new(),
                message,
                input: None,
                result: None,
                result_count: 0,
                schema: None,
            });
            self.calls.len() - 1
        });
        self.calls[position].result = Some(result);
        self.calls[position].result_count += 1;
    }
}

impl ReturnedThinking {
    fn of(request: &SentRequest) -> Option<Self> {
        let model = request.settings.model.as_deref().unwrap_or_default();
        if (request.dialect.api().checks.scope)(Rule::ThinkingChanged, model) == Scope::WhenCited {
            return None;
        }
        let messages = &request.history.messages;
        let end = messages.iter().rposition(|message| message.role == Role::Assistant)? + 1;
        let start = messages[..end].iter().rposition(|message| message.role != Role::Assistant).map_or(0, |at| at + 1);
        let blocks = messages[start..end].iter().flat_map(|message| &message.blocks);
        Some(Self { start, blocks: blocks.filter_map(|block| ThinkingDigest::of_sent(&block.content)).collect() })
    }
}
