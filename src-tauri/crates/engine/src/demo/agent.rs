//! What the demo agent says: it searches the knowledge base, reads the best document, and quotes what
//! the tools really returned. It keeps no state; each reply follows from the request alone.

use blockstop_wire::words::excerpt;
use serde_json::{Value, json};

use super::speak::{Line, Script};
use crate::tools::Builtin::{self, GetDocument, ListFiles, ReadFile, SearchKnowledgeBase, WriteFile};

const DROP: &str = "Lose the connection in mid-input, then tell me what a drop leaves in history";
const PAIR: &str = "Run two searches at once: the snapshot tree, and keychain storage";
const SAVE: &str = "Look up what this folder is about and save a note";

/// Prompts for the empty chat.
pub fn suggestions(can_write: bool) -> Vec<&'static str> {
    let mut prompts = vec!["When does a tool start to run?", PAIR, DROP];
    prompts.extend(can_write.then_some(SAVE));
    prompts
}

/// The turn so far, as the request tells it.
struct Turn<'a> {
    request: &'a Value,
    question: &'a str,
    /// Each call's `tool_use` block, with its `tool_result`.
    calls: Vec<(&'a Value, &'a Value)>,
}

pub fn reply_to(request: &Value) -> Script {
    let turn = Turn::read(request);
    let lines = turn.first_calls().or_else(|| turn.next_call()).unwrap_or_else(|| vec![Line::Text(turn.answer())]);
    Script { lines, drops: turn.calls.is_empty() && turn.asks_for("lose the connection") }
}

impl<'a> Turn<'a> {
    fn read(request: &'a Value) -> Self {
        let list = |value: &'a Value| value.as_array().into_iter().flatten();
        let mut turn = Self { request, question: "", calls: Vec::new() };
        let mut uses = Vec::new();
        for message in list(&request["messages"]) {
            for block in list(&message["content"]) {
                match block["type"].as_str() {
                    Some("text") if message["role"] == "user" => {
                        (turn.question, turn.calls) = (text(&block["text"]), Vec::new())
                    }
                    Some("tool_use") => uses.push(block),
                    Some("tool_result") => turn.calls.extend(
                        uses.iter().rfind(|call| call["id"] == block["tool_use_id"]).map(|call| (*call, block)),
                    ),
                    _ => {}
                }
            }
        }
        turn
    }

    fn asks_for(&self, words: &str) -> bool {
        self.question.to_lowercase().contains(words)
    }

    fn may_call(&self, tool: Builtin) -> bool {
        let offered =
            self.request["tools"].as_array().into_iter().flatten().any(|offered| offered["name"] == tool.name());
        offered && self.request["tool_choice"]["type"] != "none" && self.results(tool).next().is_none()
    }

    fn results(&self, tool: Builtin) -> impl Iterator<Item = &'a Value> {
        self.calls.iter().filter(move |(call, _)| call["name"] == tool.name()).map(|(_, result)| *result)
    }

    /// The best hit of each search.
    fn hits(&self) -> Vec<Value> {
        let answers = self
            .results(SearchKnowledgeBase)
            .filter_map(|result| serde_json::from_str::<Value>(text(&result["content"])).ok());
        answers.filter_map(|answer| answer["results"].get(0).cloned()).collect()
    }

    fn first_calls(&self) -> Option<Vec<Line>> {
        let forced = text(&self.request["tool_choice"]["name"]);
        if self.calls.is_empty() && !forced.is_empty() && Builtin::named(forced).is_none() {
            return Some(vec![Line::Calls(vec![(forced.to_owned(), self.guessed_input(forced))])]);
        }
        let forced = Builtin::named(forced);
        let tool = forced.or(Some(SearchKnowledgeBase)).filter(|tool| self.calls.is_empty() && self.may_call(*tool))?;
        let parallel = self.request["tool_choice"]["disable_parallel_tool_use"] != true;
        let topic = match self.question {
            DROP => "what a dropped connection leaves in history",
            question => question.rsplit_once("at once:").map_or(question, |(_, topics)| topics),
        };
        let topics = match topic.split_once(", and ") {
            Some((one, other)) if parallel && self.asks_for("at once") => vec![one, other],
            _ => vec![topic],
        };
        let calls =
            topics.iter().map(|topic| (tool.name().to_owned(), self.input(tool, &excerpt(topic, 120)))).collect();
        let thought = "This agent follows a script: search, read the best document, then quote it.";
        Some(vec![Line::Thinking(thought.into()), Line::Text("I'll look that up.".into()), Line::Calls(calls)])
    }

    fn next_call(&self) -> Option<Vec<Line>> {
        let best = self.hits().into_iter().next();
        let (tool, subject, say) = match &best {
            Some(best) if self.may_call(GetDocument) => {
                (GetDocument, text(&best["doc_id"]), "I'll read the best match.")
            }
            _ if self.asks_for("save a note") && self.may_call(WriteFile) => (WriteFile, "", "Now I'll save the note."),
            _ => return None,
        };
        Some(vec![Line::Text(say.into()), Line::Calls(vec![(tool.name().to_owned(), self.input(tool, subject))])])
    }

    fn input(&self, tool: Builtin, subject: &str) -> Value {
        match tool {
            SearchKnowledgeBase => json!({ "query": subject, "limit": 3 }),
            GetDocument => json!({ "doc_id": subject }),
            ListFiles => json!({ "path": "." }),
            ReadFile => json!({ "path": subject }),
            WriteFile => {
                json!({ "path": "demo-note.md", "content": format!("# {}\n\n{}\n", excerpt(self.question, 80), self.quotes()) })
            }
        }
    }

    /// For a tool that the script does not know: the end of the question, in each field that the schema requires.
    fn guessed_input(&self, name: &str) -> Value {
        let tool = self.request["tools"].as_array().into_iter().flatten().find(|tool| tool["name"] == name);
        let required = tool.and_then(|tool| tool["input_schema"]["required"].as_array()).into_iter().flatten();
        let subject = self.question.rsplit(" in ").next().unwrap_or_default().trim_end_matches(['?', '.']);
        Value::Object(required.map(|key| (text(key).to_owned(), subject.into())).collect())
    }

    fn quotes(&self) -> String {
        let hits = self.hits();
        let quote = |hit: &Value| {
            format!("From **{}** (`{}`):\n\n> {}", text(&hit["title"]), text(&hit["doc_id"]), text(&hit["snippet"]))
        };
        hits.iter().map(quote).collect::<Vec<_>>().join("\n\n")
    }

    fn answer(&self) -> String {
        let mut parts = vec![self.quotes()];
        for (call, result) in &self.calls {
            let (name, content) = (text(&call["name"]), text(&result["content"]));
            if result["is_error"] == true || ![SearchKnowledgeBase.name(), GetDocument.name()].contains(&name) {
                parts.push(format!("`{name}` returned:\n\n> {}", excerpt(content, 400)));
            } else if name == GetDocument.name() {
                let sections: Vec<_> = content.lines().filter_map(|line| line.strip_prefix("## ")).take(6).collect();
                parts.push(match sections.as_slice() {
                    [] => format!("`{}` begins:\n\n> {}", text(&call["input"]["doc_id"]), excerpt(content, 240)),
                    _ => format!(
                        "`{}` has these sections:\n\n- {}",
                        text(&call["input"]["doc_id"]),
                        sections.join("\n- ")
                    ),
                });
            }
        }
        parts.retain(|part| !part.is_empty());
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
