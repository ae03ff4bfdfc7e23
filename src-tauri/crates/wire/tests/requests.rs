//! Requests read back: our own in every dialect, and other people's in whatever state they are.

#![allow(clippy::unwrap_used)]

use blockstop_wire::followup::ReturnedCalls;
use blockstop_wire::history::{Content, Message, Origin, Part, ToolResult};
use blockstop_wire::json::Fields;
use blockstop_wire::media::{Attachment, Contents, PDF};
use blockstop_wire::read_request::{read_request, read_request_info};
use blockstop_wire::request::{
    EncodedRequest, RequestSpec, Role, SentContent, ToolChoice, ToolPolicy, ToolSpec, restore_history,
};
use blockstop_wire::{Dialect, Json, fields};
use proptest::prelude::*;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

const MODEL: &str = "us.anthropic.claude-sonnet-4-6:0";
const SCHEMA: &str = r#"{"type":"object","properties":{"id":{"const":12345678901234567890123}}}"#;
const INPUT: &str = r#"{"id": 12345678901234567890123, "q": "東京\n\"😀\""}"#;

#[derive(Default)]
struct Chat {
    history: Vec<Message>,
    contents: Contents,
    choice: ToolChoice,
    serial: bool,
    without_tools: bool,
}

impl Chat {
    fn encode(&self, dialect: Dialect) -> EncodedRequest {
        let tool = ToolSpec { name: "find".into(), description: "Finds.".into(), schema: Json::parse(SCHEMA).unwrap() };
        dialect.encode(&RequestSpec {
            host: "http://127.0.0.1:1",
            model: MODEL,
            max_tokens: Some(777),
            max_output: None,
            temperature: None,
            system: Some("Be \"brief\"."),
            effort: None,
            tools: &if self.without_tools { vec![] } else { vec![tool] },
            choice: &self.choice,
            parallel: !self.serial,
            history: &self.history,
            contents: &self.contents,
            extra_body: &Fields::new(),
            adaptations: &[],
        })
    }

    fn user(&mut self, text: &str, attachments: Vec<Attachment>) {
        self.history.push(Message::User { text: text.into(), attachments });
    }

    fn reply(&mut self, dialect: Dialect, parts: Vec<(Content, Fields)>) {
        let parts = parts.into_iter().enumerate().map(|(block, (content, fields))| Part { block, content, fields });
        let origin = self.encode(dialect).origin;
        self.history.push(Message::Assistant { origin, parts: parts.collect(), paused: false });
    }

    /// `base64` stands for `bytes`.
    fn file(&mut self, name: &str, media_type: &str, bytes: &[u8], base64: &str) -> Attachment {
        let digest = hex::encode(Sha256::digest(bytes));
        self.contents.insert(digest.clone(), base64.into());
        Attachment { name: name.into(), media_type: media_type.into(), digest, bytes: bytes.len(), side: 0 }
    }

    /// The history as it is read back, with the origins that no request can tell taken from the original.
    fn read_back(&self, dialect: Dialect) -> Self {
        let encoded = self.encode(dialect);
        let request = read_request(&encoded.path, &encoded.body).unwrap();
        let mut restored = restore_history(&request.history.messages, &Origin::unbound(dialect));
        assert!(restored.left_out.is_empty(), "{dialect:?}");
        for pair in restored.messages.iter_mut().zip(&self.history) {
            if let (Message::Assistant { origin, .. }, Message::Assistant { origin: original, .. }) = pair {
                origin.clone_from(original);
            }
        }
        Self { history: restored.messages, contents: restored.contents, ..Self::default() }
    }
}

/// Two rounds, with each block's own members as the dialect's decoder keeps them.
fn conversation(dialect: Dialect) -> Chat {
    let is_anthropics = matches!(dialect, Dialect::Anthropic | Dialect::BedrockInvoke);
    let own = |kind: &str| if is_anthropics { fields!("type": kind) } else { Fields::new() };
    let call = |id: &str, input: &str| {
        let input = Json::parse(input).unwrap();
        (Content::Call { id: id.into(), name: "find".into(), server: false, input }, own("tool_use"))
    };
    let thinking =
        |signature: Option<&str>| Content::Thinking { text: "Hm.".into(), signature: signature.map(Into::into) };
    let thought = match dialect {
        Dialect::OpenaiChat => (thinking(None), fields!("came_as": "reasoning_content")),
        Dialect::Ollama => (thinking(None), Fields::new()),
        Dialect::OpenaiResponses => {
            let summary = json!([{ "type": "summary_text", "text": "Hm." }]);
            (thinking(Some("sig")), fields!("type": "reasoning", "summary": summary, "encrypted_content": "sig"))
        }
        _ => (thinking(Some("sig")), own("thinking")),
    };
    let mut chat = Chat::default();
    let image = chat.file("image.png", "image/png", b"png", "cG5n");
    chat.user("Where is\n\"this\"?", vec![image]);
    chat.reply(
        dialect,
        vec![thought, (Content::Text("Looking.".into()), own("text")), call("a", INPUT), call("b", "{}")],
    );
    chat.history.push(Message::Result { block: 2, result: ToolResult::ok("Ueno") });
    chat.history.push(Message::Result { block: 3, result: ToolResult::ok("line\nline") });
    chat.reply(dialect, vec![(Content::Text("In Ueno.".into()), own("text"))]);
    chat.user("Thanks", Vec::new());
    chat
}

#[test]
fn an_encoded_history_is_read_back_the_same_in_every_dialect() {
    for dialect in Dialect::ALL {
        let chat = conversation(dialect);
        let read = chat.read_back(dialect);
        assert_eq!(read.history, chat.history, "{dialect:?}");
        assert_eq!(read.contents, chat.contents, "{dialect:?}");
        assert_eq!(read.encode(dialect).body, chat.encode(dialect).body, "{dialect:?}");
    }
}

#[test]
fn settings_are_read_back_with_or_without_the_path() {
    for dialect in Dialect::ALL {
        let encoded = conversation(dialect).encode(dialect);
        for path in [&encoded.path, "", "/some/gateway"] {
            let request = read_request(path, &encoded.body).unwrap();
            assert_eq!(request.dialect, dialect, "at {path:?}");
            assert_eq!(request.history.system_prompt().as_deref(), Some("Be \"brief\"."));
            let tool = &request.settings.tools.as_ref().unwrap()[0];
            assert_eq!((&*tool.name, tool.description.as_deref()), ("find", Some("Finds.")));
            assert_eq!((tool.schema.unwrap().get(), request.settings.max_tokens), (SCHEMA, Some(777)));
            assert_eq!(read_request_info(path, &encoded.body), Some(request.settings.into()));
        }
        assert_eq!(read_request_info(&encoded.path, &encoded.body).unwrap().model.as_deref(), Some(MODEL));
    }
}

#[test]
fn the_tool_choice_is_read_back() {
    for dialect in Dialect::ALL {
        for choice in [ToolChoice::Auto, ToolChoice::Any, ToolChoice::Tool("find".into())] {
            for parallel in [true, false] {
                let encoded =
                    Chat { choice: choice.clone(), serial: !parallel, ..conversation(dialect) }.encode(dialect);
                let policy = read_request(&encoded.path, &encoded.body).unwrap().settings.tool_policy;
                let expected = match dialect {
                    // It has no tool choice, and neither has a switch for parallel calls.
                    Dialect::Ollama => ToolPolicy::default(),
                    Dialect::Gemini => ToolPolicy::Allowed { choice: choice.clone(), parallel: true },
                    _ => ToolPolicy::Allowed { choice: choice.clone(), parallel },
                };
                assert_eq!(policy, expected, "{dialect:?}");
            }
        }
        // These have no way to forbid calls.
        if !matches!(dialect, Dialect::BedrockConverse | Dialect::Ollama) {
            let encoded = Chat { without_tools: true, ..conversation(dialect) }.encode(dialect);
            assert_eq!(read_request("", &encoded.body).unwrap().settings.tool_policy, ToolPolicy::Forbidden);
        }
    }
}

#[test]
fn errors_and_files_come_back_as_far_as_the_api_can_say_them() {
    for dialect in Dialect::ALL {
        let mut chat = conversation(dialect);
        let (pdf, image) =
            (chat.file("a.pdf", PDF, b"pdf", "cGRm"), chat.file("image.gif", "image/gif", b"Gif", "R2lm"));
        chat.history[2] = Message::Result {
            block: 2,
            result: ToolResult { images: vec![image.clone()], ..ToolResult::error("No.") },
        };
        chat.history[5] = Message::User { text: "And this?".into(), attachments: vec![pdf.clone()] };
        let read = chat.read_back(dialect).history;
        let expected = match dialect {
            Dialect::OpenaiChat | Dialect::Ollama => ToolResult::ok("Error: No."),
            Dialect::Gemini => ToolResult::error("No."),
            Dialect::OpenaiResponses => ToolResult { images: vec![image.clone()], ..ToolResult::ok("Error: No.") },
            _ => ToolResult { images: vec![image.clone()], ..ToolResult::error("No.") },
        };
        assert_eq!(read[2], Message::Result { block: 2, result: expected }, "{dialect:?}");
        let files: Vec<_> = read.iter().flat_map(Message::attachments).map(|file| &file.digest).skip(1).collect();
        let expected = if dialect == Dialect::Ollama { vec![&image.digest] } else { vec![&image.digest, &pdf.digest] };
        assert_eq!(files, expected, "{dialect:?}");
    }
}

#[test]
fn calls_tell_the_dialect_when_no_tools_are_listed_and_the_path_misleads() {
    for dialect in Dialect::ALL {
        let mut body: Fields = serde_json::from_str(&conversation(dialect).encode(dialect).body).unwrap();
        body.retain(|key, _| key == dialect.history_key() || key == "anthropic_version");
        for path in ["", "/v1/messages", "/v1/chat/completions", "/v1/responses"] {
            let returned = ReturnedCalls::read(path, Json::of(&body).text());
            let call = returned.latest("a").unwrap();
            assert_eq!(call.input.as_deref(), Some(INPUT), "{dialect:?} at {path}");
            assert_eq!(call.result.as_ref().unwrap().text, "Ueno");
            assert_eq!(returned.prompt.unwrap().text, "Thanks");
        }
    }
}

#[test]
fn the_path_decides_between_dialects_that_could_both_have_sent_a_body() {
    let body = r#"{"model": "m", "max_tokens": 5, "messages": [{"role": "user", "content": "Hi"}]}"#;
    assert_eq!(read_request("/v1/messages", body).unwrap().dialect, Dialect::Anthropic);
    assert_eq!(read_request("/api/chat/completions", body).unwrap().dialect, Dialect::OpenaiChat);
}

#[test]
fn json_that_asks_no_model_is_no_request() {
    for body in ["", "[]", "{}", r#"{"input": {"a": 1}}"#, r#"{"messages": null}"#, r#"{"messages": ["#] {
        assert!(read_request("/v1/messages", body).is_none() && read_request_info("", body).is_none(), "{body}");
    }
}

#[test]
fn a_faulty_history_is_kept_as_sent_and_its_faults_are_left_out_of_history() {
    let call = json!({ "id": "a", "function": { "name": "find", "arguments": "{\"q\": \"cut" } });
    let body = json!({ "messages": [
        7,
        { "role": "tool", "tool_call_id": "nobody", "content": "orphan" },
        { "role": "assistant", "content": null, "tool_calls": [call] },
        { "role": "user", "content": [{ "type": "image_url", "image_url": { "url": "http://127.0.0.1:1/a.png" } }] },
        { "role": "user", "content": "first" },
        { "role": "tool", "tool_call_id": "a", "content": "late" },
    ] });
    let body = body.to_string();
    let messages = read_request("", &body).unwrap().history.messages;
    assert_eq!((messages.len(), messages[0].role), (6, Role::Unknown));
    assert!(matches!(&messages[2].blocks[0].content, SentContent::Call { input, .. } if input == "{\"q\": \"cut"));
    let restored = restore_history(&messages, &Origin::unbound(Dialect::OpenaiChat));
    assert_eq!(restored.left_out, [1, 3]);
    assert!(matches!(
        restored.messages[..],
        [Message::Assistant { .. }, Message::Result { block: 0, .. }, Message::User { .. }]
    ));
}

#[test]
fn results_nested_in_results_do_not_exhaust_the_stack() {
    let nested = r#"[{"type":"tool_result","tool_use_id":"a","content":"#.repeat(50_000) + "1" + &"}]".repeat(50_000);
    let body = format!(r#"{{"messages":[{{"role":"user","content":{nested}}}]}}"#);
    assert_eq!(ReturnedCalls::read("", &body).calls.len(), 1);
}

fn descend<'a>(value: &'a mut Value, steps: &mut impl Iterator<Item = usize>) -> &'a mut Value {
    let size = value.as_array().map(Vec::len).or(value.as_object().map(|object| object.len())).unwrap_or(0);
    match (steps.next().filter(|_| size > 0), value) {
        (Some(step), Value::Array(items)) => descend(&mut items[step % size], steps),
        (Some(step), Value::Object(members)) => descend(members.values_mut().nth(step % size).unwrap(), steps),
        (_, value) => value,
    }
}

proptest! {
    #[test]
    fn a_value_of_the_wrong_type_costs_no_other_message(
        dialect in proptest::sample::select(&Dialect::ALL[..]),
        steps in proptest::collection::vec(0..64_usize, 1..7),
        wrong in proptest::sample::select(vec![json!(null), json!(-1), json!("data:"), json!([[]]), json!({})]),
    ) {
        let encoded = conversation(dialect).encode(dialect);
        let mut body: Value = serde_json::from_str(&encoded.body).unwrap();
        let history = &mut body[dialect.history_key()];
        let count = history.as_array().unwrap().len();
        *descend(history, &mut steps.into_iter()) = wrong;
        let body = body.to_string();
        let messages = read_request(&encoded.path, &body).unwrap().history.messages;
        prop_assert_eq!(messages.len(), count);
        prop_assert!(restore_history(&messages, &encoded.origin).messages.len() >= 2);
    }
}
