//! Writes exchanges as each recorder would save them, independently of Blockstop's own reader.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Value, json};

pub const KEY: &str = "sk-recorded-0123456789";
const HOST: &str = "127.0.0.1:9";

#[derive(Clone)]
pub struct Recorded {
    pub path: String,
    pub request: String,
    pub status: u16,
    /// The response's `content-encoding`.
    pub encoding: &'static str,
    pub body: Vec<u8>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Recorder {
    Vcrpy,
    VcrpyHttpx,
    VcrpyJson,
    GoVcr1,
    GoVcr4,
    Ruby,
    RubyJson,
    Httpmock,
}

/// How a body that is text is written in YAML. One that is not is always binary.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Style {
    SingleQuoted,
    DoubleQuoted,
    /// It strips the line ends at the end.
    Literal,
    Binary,
}

impl Recorded {
    pub fn of(body: impl Into<Vec<u8>>) -> Self {
        let request = json!({ "model": "m", "messages": [{ "role": "user", "content": "Go" }] }).to_string();
        Self { path: "/v1/chat/completions".into(), request, status: 200, encoding: "identity", body: body.into() }
    }

    pub fn to(self, path: &str, request: Value) -> Self {
        Self { path: path.into(), request: request.to_string(), ..self }
    }
}

impl Style {
    pub const ALL: [Self; 4] = [Self::SingleQuoted, Self::DoubleQuoted, Self::Literal, Self::Binary];

    fn write(self, bytes: &[u8], indent: usize, binary_tag: &str) -> String {
        let margin = format!("\n{:indent$}", "");
        match (self, as_text(bytes)) {
            (Self::Binary, _) | (_, None) => {
                let digits = BASE64_STANDARD.encode(bytes);
                let lines = digits.as_bytes().chunks(76).map(|line| margin.clone() + str::from_utf8(line).unwrap());
                format!("{binary_tag} |{}", lines.collect::<String>())
            }
            (Self::Literal, Some(text)) => format!("|-{margin}{}", text.trim_end().replace('\n', &margin)),
            (Self::SingleQuoted, Some(text)) => {
                let text = text.replace('\'', "''").replace("\n\n", "\0").replace('\n', &format!("\n{margin}"));
                format!(
                    "'{}'",
                    text.replace('\0', &format!("\n\n{margin}")).replace("data: {", &format!("data:{margin}{{"))
                )
            }
            (Self::DoubleQuoted, Some(text)) => {
                let escaped = text.chars().enumerate().map(|(at, char)| {
                    let fold = if at % 60 == 59 { format!("\\{margin}") } else { String::new() };
                    fold + &match char {
                        '\n' => r"\n".into(),
                        ' ' | '"' | '\\' => format!("\\{char}"),
                        '!'..='~' => char.into(),
                        ..='\u{ff}' => format!(r"\x{:02X}", char as u32),
                        ..='\u{ffff}' => format!(r"\u{:04X}", char as u32),
                        _ => format!(r"\U{:08X}", char as u32),
                    }
                });
                format!("\"{}\"", escaped.collect::<String>())
            }
        }
    }
}

fn as_text(bytes: &[u8]) -> Option<&str> {
    str::from_utf8(bytes).ok().filter(|text| !text.contains('\0'))
}

impl Recorder {
    pub const ALL: [Self; 8] = [
        Self::Vcrpy,
        Self::VcrpyHttpx,
        Self::VcrpyJson,
        Self::GoVcr1,
        Self::GoVcr4,
        Self::Ruby,
        Self::RubyJson,
        Self::Httpmock,
    ];

    /// As `blockstop inspect --json` names it.
    pub fn form(self) -> &'static str {
        match self {
            Self::Vcrpy | Self::VcrpyHttpx | Self::VcrpyJson => "vcrpy",
            Self::GoVcr1 | Self::GoVcr4 => "go-vcr",
            Self::Ruby | Self::RubyJson => "ruby-vcr",
            Self::Httpmock => "httpmock",
        }
    }

    /// vcrpy's JSON holds nothing but text.
    pub fn can_save(self, body: &[u8]) -> bool {
        self != Self::VcrpyJson || as_text(body).is_some()
    }

    pub fn write(self, style: Style, exchanges: &[Recorded]) -> String {
        let items: Vec<_> = exchanges.iter().enumerate().map(|(id, it)| self.interaction(style, id, it)).collect();
        match self {
            Self::Vcrpy | Self::VcrpyHttpx => format!("interactions:\n{}version: 1\n", items.concat()),
            Self::VcrpyJson => format!("{{\n\"version\": 1,\n\"interactions\": [\n{}\n]\n}}\n", items.join(",\n")),
            Self::GoVcr1 => format!("---\nversion: 1\ninteractions:\n{}", items.concat()),
            Self::GoVcr4 => format!("---\nversion: 2\ninteractions:\n{}", items.concat()),
            Self::Ruby => format!("---\nhttp_interactions:\n{}recorded_with: VCR 6\n", items.concat()),
            Self::RubyJson => format!(r#"{{"http_interactions":[{}],"recorded_with":"VCR 6"}}"#, items.join(",")),
            Self::Httpmock => items.join("---\n"),
        }
    }

    fn interaction(self, style: Style, id: usize, exchange: &Recorded) -> String {
        let Recorded { path, request, status, encoding, body } = exchange;
        let url = format!("http://{HOST}{path}?key=query-value");
        let (sent, base64) = (json!(request), BASE64_STANDARD.encode(body));
        let is_text = as_text(body).is_some() && style != Style::Binary;
        let (headers, answered) =
            (json!({ "Authorization": [format!("Bearer {KEY}")] }), json!({ "Content-Encoding": [encoding] }));
        let scalar = |indent| style.write(body, indent, if self == Self::Ruby { "!binary" } else { "!!binary" });
        let lines = |lines: &[String]| lines.iter().map(|line| format!("{line}\n")).collect();
        match self {
            Self::Vcrpy | Self::VcrpyHttpx => {
                let key = Style::Binary.write(KEY.as_bytes(), 8, "!!binary");
                let request = format!(
                    "- request:\n    body: {sent}\n    headers:\n      x-api-key:\n      - {key}\n    method: POST\n    uri: {url}"
                );
                let response = if self == Self::Vcrpy {
                    format!(
                        "body:\n      string: {}\n    headers: {answered}\n    status:\n      code: {status}",
                        scalar(8)
                    )
                } else {
                    format!("content: {}\n    headers: {answered}\n    status_code: {status}", scalar(6))
                };
                format!("{request}\n  response:\n    {response}\n")
            }
            Self::GoVcr1 | Self::GoVcr4 => {
                let start = if self == Self::GoVcr4 { format!("id: {id}\n  ") } else { String::new() };
                lines(&[
                    format!(
                        "- {start}request:\n    body: {sent}\n    headers: {headers}\n    url: {url}\n    method: POST"
                    ),
                    format!("  response:\n    body: {}\n    headers: {answered}", scalar(8)),
                    format!("    status: {status} Whatever\n    code: {status}\n    duration: 8ms"),
                ])
            }
            Self::Ruby => lines(&[
                format!("- request:\n    method: post\n    uri: {url}\n    body:\n      encoding: UTF-8"),
                format!("      string: {sent}\n    headers: {headers}"),
                format!("  response:\n    status:\n      code: {status}\n    headers: {answered}"),
                format!("    body:\n      encoding: ASCII-8BIT\n      string: {}", scalar(8)),
                "  recorded_at: Thu, 01 Jan 2026 00:00:00 GMT".into(),
            ]),
            Self::VcrpyJson => {
                let request = json!({ "method": "POST", "uri": url, "body": request, "headers": headers });
                let body = json!({ "string": as_text(body).unwrap() });
                let response = json!({ "status": { "code": status }, "headers": answered, "body": body });
                format!("{:#}", json!({ "request": request, "response": response }))
            }
            Self::RubyJson => {
                let request =
                    json!({ "method": "post", "uri": url, "body": { "string": request }, "headers": headers });
                let body =
                    if is_text { json!({ "string": as_text(body) }) } else { json!({ "base64_string": base64 }) };
                let response = json!({ "status": { "code": status }, "headers": answered, "body": body });
                json!({ "request": request, "response": response, "recorded_at": "Thu, 01 Jan 2026 00:00:00 GMT" })
                    .to_string()
            }
            Self::Httpmock => lines(&[
                format!("when:\n  path: {path}\n  method: POST\n  query_param:\n  - name: key\n    value: query-value"),
                format!("  header:\n  - name: x-api-key\n    value: {KEY}\n  body: {sent}"),
                format!("then:\n  status: {status}\n  header:\n  - name: content-encoding\n    value: {encoding}"),
                if is_text { format!("  body: {}", scalar(4)) } else { format!("  body_base64: {base64}") },
            ]),
        }
    }
}
