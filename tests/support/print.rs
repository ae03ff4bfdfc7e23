//! A stream's events as programs log and print them.

use blockstop_wire::frame::{Container, Framer};
use serde_json::{Value, json};

/// As an SDK hands them over, which is without `[DONE]`.
pub fn events(stream: &[u8]) -> Vec<Value> {
    let mut events = Vec::new();
    let framed = Framer::default().push(stream, &mut |frame| {
        let Ok(event) = serde_json::from_str::<Value>(frame.data) else { return };
        let name = frame.name.filter(|_| frame.container == Container::Binary);
        events.push(name.map_or(event.clone(), |name| json!({ name: event })));
    });
    framed.unwrap();
    events
}

/// Each form's name, with the events in it.
pub fn forms(events: &[Value]) -> Vec<(&'static str, String)> {
    let each = |line: &dyn Fn(usize, &Value) -> String| -> String {
        events.iter().enumerate().map(|(at, event)| line(at, event) + "\n").collect()
    };
    let prefixed = |at: usize, event: &Value| {
        let text = format!("got {event:#}");
        text.lines().map(|line| format!("api-1  | 10:00:{at} {line}\n")).collect::<Vec<_>>().join("db-1   | vacuum\n")
    };
    let in_json_file = |_, event: &Value| {
        let text = format!("{event:#}");
        text.lines().map(|line| format!("{}\n", json!({ "log": format!("{line}\n"), "time": "t" }))).collect()
    };
    let stream = each(&|_, event| format!("data: {event}\n"));
    let chunks = stream.as_bytes().chunks(41).map(|chunk| format!("recv b'{}'\n", chunk.escape_ascii()));
    vec![
        ("log", each(&|at, event| format!("09:00:{at} \x1b[2mDEBUG\x1b[0m chunk {event}\nINFO it's (fine) {{ok}}"))),
        ("log", each(&prefixed)),
        ("log", each(&|at, event| json!({ "level": "debug", "time": at, "chunk": event }).to_string())),
        ("log", each(&|_, event| format!("level=DEBUG msg=chunk raw={}", json!(event.to_string())))),
        ("log", each(&|_, event| format!("got {event}\nsending {event}"))),
        ("log", each(&|_, event| format!("{event}\n{}", json!({ "level": "error", "error": "the disk is full" })))),
        ("log", each(&in_json_file)),
        ("sse-lines", each(&|_, event| format!("data: {event}"))),
        ("sse-lines", each(&|_, event| format!("data: {event:#}\n"))),
        ("log", chunks.collect()),
        ("log", each(&|_, event| format!("logger='http' line={}", quoted(&format!("data: {event}"))))),
        ("log", each(&|_, event| format!("logger='http' chunk={event}"))),
        ("python-print", each(&|_, event| format!("event: {}", python(event, false)))),
        ("python-print", each(&|_, event| python(event, true))),
        ("node-print", each(&|_, event| node(event, usize::MAX))),
    ]
}

/// A dict, or at the top the repr of a model.
pub fn python(value: &Value, as_model: bool) -> String {
    let joined = |items: Vec<String>| items.join(", ");
    match value {
        Value::Null => "None".into(),
        Value::Bool(flag) => if *flag { "True" } else { "False" }.into(),
        Value::Number(number) => number.to_string(),
        Value::String(text) => quoted(text),
        Value::Array(items) => format!("[{}]", joined(items.iter().map(|item| python(item, false)).collect())),
        Value::Object(members) if as_model => {
            format!(
                "Event({})",
                joined(members.iter().map(|(key, it)| format!("{key}={}", python(it, false))).collect())
            )
        }
        Value::Object(members) => {
            format!(
                "{{{}}}",
                joined(members.iter().map(|(key, it)| format!("'{key}': {}", python(it, false))).collect())
            )
        }
    }
}

/// `depth` is how many levels are written out.
pub fn node(value: &Value, depth: usize) -> String {
    match value {
        Value::Array(_) if depth == 0 => "[Array]".into(),
        Value::Object(_) if depth == 0 => "[Object]".into(),
        Value::String(text) => {
            text.split_inclusive('\n').map(quoted).reduce(|a, b| a + " +\n    " + &b).unwrap_or("''".into())
        }
        Value::Array(items) => {
            format!("[ {} ]", items.iter().map(|item| node(item, depth - 1)).collect::<Vec<_>>().join(", "))
        }
        Value::Object(members) => {
            let members: Vec<_> = members.iter().map(|(key, it)| format!("  {key}: {}", node(it, depth - 1))).collect();
            format!("{{\n{}\n}}", members.join(",\n"))
        }
        other => other.to_string(),
    }
}

fn quoted(text: &str) -> String {
    let json = json!(text).to_string();
    let pieces: Vec<_> = json[1..json.len() - 1].split("\\\\").map(|piece| piece.replace("\\\"", "\"")).collect();
    format!("'{}'", pieces.join("\\\\").replace('\'', "\\'"))
}
