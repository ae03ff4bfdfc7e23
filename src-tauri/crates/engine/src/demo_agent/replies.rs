//! What the demo agent says: it searches the knowledge base, reads the best document, and quotes what
//! the tools really returned. Asked a bundled demo's prompt, it opens with that script's calls. It keeps no
//! state; each reply follows from the request alone.

use std::collections::HashMap;
use std::sync::LazyLock;

use blockstop_recording::demo::script::{BUNDLED, Script, ScriptCall, ScriptEnding, ScriptReply};
use blockstop_wire::read_request::{SentRequest, read_request};
use blockstop_wire::request::{Role, SentBlock, SentContent, SentSettings, SentTool, ToolChoice, ToolPolicy};
use blockstop_wire::words::excerpt;
use regex::Regex;
use serde_json::{Value, json};

use super::quotes::{of_document, of_passage, of_result};
use crate::tools::builtin::Builtin::{self, GetDocument, ListFiles, ReadFile, SearchKnowledgeBase, WriteFile};
use crate::tools::knowledge::SearchResult;

const FOLDER_PROMPT: &str = "Look up what this folder is about and save a note";

static SCRIPTS: LazyLock<Vec<Script>> =
    LazyLock::new(|| BUNDLED.into_iter().filter_map(|script| Script::read(script).ok()).collect());

/// The words of a message that ask for a search or a note, and say nothing of its subject.
static ASKING: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let place = "(in |through )?(the|my|this) (manual|docs|documents|folder|files|knowledge base)";
    let search = format!("(search( {place})?( for)?|look (up|for)|find( out)?|what does {place} say about)");
    let after = format!(" {place}[.?]?$|,? (and |then )*save a note.*|を(検索|調べ|探)し?て.*");
    Regex::new(&format!("(?i)^((please|can you|could you) )*{search} |{after}")).ok()
});

/// Prompts for the empty chat: those of the demos that only search, and one that writes.
pub fn suggestions(can_write: bool) -> Vec<&'static str> {
    let openings = SCRIPTS.iter().filter_map(|script| script.replies.first());
    let is_search = |call: &ScriptCall| call.name == SearchKnowledgeBase.name();
    let searches = openings.filter(|reply| !reply.calls.is_empty() && reply.calls.iter().all(is_search));
    let writes = can_write.then_some(FOLDER_PROMPT);
    searches.filter_map(|reply| reply.prompt.as_deref()).chain(writes).collect()
}

/// The turn so far, as the request tells it.
#[derive(Default)]
struct TurnSoFar<'a> {
    settings: SentSettings<'a>,
    question: String,
    calls: Vec<AnsweredCall>,
}

struct AnsweredCall {
    name: String,
    input: Value,
    result: String,
    is_error: bool,
}

/// One for each time that the same request is sent. All but the last fail.
pub fn replies_to(path: &str, body: &str) -> Vec<ScriptReply> {
    let turn = read_request(path, body).map_or_default(TurnSoFar::read);
    turn.scripted().unwrap_or_else(|| {
        let reply = turn.first_calls().or_else(|| turn.next_call());
        vec![reply.unwrap_or_else(|| ScriptReply { say: turn.answer(), ..ScriptReply::default() })]
    })
}

fn calling(say: &str, name: &str, input: &Value) -> ScriptReply {
    let members = input.as_object().into_iter().flatten().map(|(key, value)| format!("{}: {value}", json!(key)));
    let input = format!("{{{}}}", members.collect::<Vec<_>>().join(", "));
    ScriptReply { say: say.into(), calls: vec![ScriptCall::new(name, input)], ..ScriptReply::default() }
}

impl<'a> TurnSoFar<'a> {
    fn read(SentRequest { settings, history, .. }: SentRequest<'a>) -> Self {
        let mut turn = Self { settings, ..Self::default() };
        let mut by_id = HashMap::new();
        for message in &history.messages {
            for block in &message.blocks {
                match &block.content {
                    SentContent::Text(text) if message.role == Role::User => {
                        (turn.question, turn.calls) = (text.to_string(), Vec::new())
                    }
                    SentContent::Call { id, name, input, .. } => {
                        by_id.insert(id, (name, input));
                    }
                    SentContent::Result { id, parts, is_error } if let Some((name, input)) = by_id.get(id) => {
                        turn.calls.push(AnsweredCall {
                            name: name.to_string(),
                            input: serde_json::from_str(input).unwrap_or_default(),
                            result: parts.iter().filter_map(SentBlock::text).collect(),
                            is_error: *is_error == Some(true),
                        })
                    }
                    _ => {}
                }
            }
        }
        turn
    }

    fn tool(&self, name: &str) -> Option<&SentTool<'a>> {
        self.settings.tools.iter().flatten().find(|tool| tool.name == name)
    }

    /// The tool that the request says must be called.
    fn forced(&self) -> Option<&str> {
        match &self.settings.tool_policy {
            ToolPolicy::Allowed { choice: ToolChoice::Tool(name), .. } => Some(name),
            _ => None,
        }
    }

    fn asks_for(&self, words: &str) -> bool {
        self.question.to_lowercase().contains(words)
    }

    fn is_offered(&self, name: &str) -> bool {
        self.tool(name).is_some() && self.settings.tool_policy != ToolPolicy::Forbidden
    }

    fn may_call(&self, tool: Builtin) -> bool {
        self.is_offered(tool.name()) && self.results(tool).next().is_none()
    }

    /// A script's first calls, and its second try if those went wrong. What follows depends on the real results.
    fn scripted(&self) -> Option<Vec<ScriptReply>> {
        let asked =
            |script: &&Script| script.replies.first().and_then(|reply| reply.prompt.as_deref()) == Some(&self.question);
        let mut rounds =
            SCRIPTS.iter().find(asked)?.replies.split_inclusive(|reply| reply.ends == ScriptEnding::Normally);
        let round = match self.calls.as_slice() {
            [] => rounds.next(),
            [call] if call.is_error => rounds.nth(1),
            _ => None,
        }?;
        let calls = &round.last()?.calls;
        let parallel = matches!(self.settings.tool_policy, ToolPolicy::Allowed { parallel: true, .. });
        let is_free = self.forced().is_none() && (calls.len() == 1 || parallel);
        (is_free && !calls.is_empty() && calls.iter().all(|call| self.is_offered(&call.name))).then(|| round.to_vec())
    }

    fn results(&self, tool: Builtin) -> impl Iterator<Item = &str> {
        self.calls.iter().filter(move |call| call.name == tool.name()).map(|call| call.result.as_str())
    }

    /// The best hit of each search.
    fn hits(&self) -> Vec<SearchResult> {
        let answers = self.results(SearchKnowledgeBase).filter_map(|result| serde_json::from_str::<Value>(result).ok());
        answers.filter_map(|answer| serde_json::from_value(answer["results"][0].clone()).ok()).collect()
    }

    fn search_words(&self) -> String {
        let question = excerpt(&self.question, 120);
        match ASKING.as_ref().map(|asking| asking.replace_all(&question, "")) {
            _ if question == FOLDER_PROMPT => "README".into(),
            Some(subject) if subject.contains(char::is_alphanumeric) => subject.into_owned(),
            _ => question.clone(),
        }
    }

    fn first_calls(&self) -> Option<ScriptReply> {
        if let Some(forced) = self.forced()
            && self.calls.is_empty()
            && Builtin::named(forced).is_none()
        {
            return Some(calling("", forced, &self.guessed_input(forced)));
        }
        let tool = self.forced().and_then(Builtin::named).unwrap_or(SearchKnowledgeBase);
        let think = "This agent follows a script: search, read the best document, then quote it.".into();
        let subject = if tool == SearchKnowledgeBase { self.search_words() } else { excerpt(&self.question, 120) };
        let input = self.input(tool, &subject);
        (self.calls.is_empty() && self.may_call(tool))
            .then(|| ScriptReply { think, ..calling("I'll look that up.", tool.name(), &input) })
    }

    fn next_call(&self) -> Option<ScriptReply> {
        let best = self.hits().into_iter().next();
        let (tool, subject, say) = match &best {
            Some(best) if self.may_call(GetDocument) => {
                (GetDocument, best.doc_id.as_str(), "I'll read the best match.")
            }
            None if self.question == FOLDER_PROMPT && self.may_call(ListFiles) => {
                (ListFiles, "", "It has no README, so I'll list its files.")
            }
            _ if self.asks_for("save a note") && self.may_call(WriteFile) => (WriteFile, "", "Now I'll save the note."),
            _ => return None,
        };
        Some(calling(say, tool.name(), &self.input(tool, subject)))
    }

    fn input(&self, tool: Builtin, subject: &str) -> Value {
        match tool {
            SearchKnowledgeBase => json!({ "query": subject, "limit": 3 }),
            GetDocument => json!({ "doc_id": subject }),
            ListFiles => json!({ "path": "." }),
            ReadFile => json!({ "path": subject }),
            WriteFile => {
                json!({ "path": "demo-note.md", "content": format!("# {}\n\n{}\n", excerpt(&self.question, 80), self.quotes().join("\n\n")) })
            }
        }
    }

    /// For a tool that the script does not know: the question if that is a JSON object, and else its end in each field
    /// that the schema requires.
    fn guessed_input(&self, name: &str) -> Value {
        if let Ok(given) = serde_json::from_str(&self.question) {
            return Value::Object(given);
        }
        let schema = self.tool(name).and_then(|tool| tool.schema);
        let schema: Value = schema.and_then(|schema| serde_json::from_str(schema.get()).ok()).unwrap_or_default();
        let required = schema["required"].as_array().into_iter().flatten();
        let subject = self.question.rsplit(" in ").next().unwrap_or_default().trim_end_matches(['?', '.']);
        Value::Object(required.map(|key| (text(key).to_owned(), subject.into())).collect())
    }

    /// The best passage of each search, and what the other calls returned. An error that a second try got past is left out.
    fn quotes(&self) -> Vec<String> {
        let mut parts: Vec<_> = self.hits().iter().map(of_passage).collect();
        for (at, AnsweredCall { name, input, result, is_error }) in self.calls.iter().enumerate() {
            match Builtin::named(name) {
                _ if *is_error && self.calls[at..].iter().any(|later| later.name == *name && !later.is_error) => {}
                Some(SearchKnowledgeBase) if !is_error => {}
                Some(GetDocument) if !is_error => parts.extend(of_document(text(&input["doc_id"]), result)),
                _ => parts.push(of_result(name, result)),
            }
        }
        parts
    }

    fn answer(&self) -> String {
        let parts = self.quotes();
        match (parts.is_empty(), self.calls.is_empty()) {
            (false, _) => parts.join("\n\n"),
            (true, false) => {
                "The search found nothing. I only follow a script, so try words that the documents use.".into()
            }
            (true, true) => {
                "I only follow a script, and it needs `search_knowledge_base`. Turn that tool on and ask again.".into()
            }
        }
    }
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}
