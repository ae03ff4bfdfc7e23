//! Python's dicts, and the reprs of the SDKs' models. An object's keyword arguments are its members.

use std::borrow::Cow;
use std::sync::LazyLock;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use regex::{Captures, Regex};
use ruff_python_ast::{Expr, Number, UnaryOp};
use ruff_python_parser::parse_expression;
use ruff_text_size::Ranged;

use super::gaps::marker;
use crate::import::log::literal::LiteralKind;

const STRING: &str = r#"(?s:""".*?""")|b?'(?:[^'\\]|\\.)*'|b?"(?:[^"\\]|\\.)*""#;

/// What a repr may hold that is no Python. A string comes first, so that nothing in one is taken for a token.
static TOKEN: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let pattern = format!(
        r"(?x)
        (?:{STRING})
        | (?<gap>\{{<\.\.\.[^<>]*>\}}|<\.\.\.[^<>]*>|\{{\.\.\.\}}|\.\.\.(?:\ \+[0-9]+)?)
        | <[[:word:].]+:\ (?<value>'[^']*')>
        | <(?:[[:word:]]+\.)+(?<name>[[:word:]]+):\ [0-9]+>
        | (?<other><(?:[^<>]|<[^<>]*>)*>)"
    );
    Regex::new(&pattern).ok()
});
static NEXT_FIELD: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(&format!(r"(?:{STRING})|(?<last>[^\s,(]) (?<key>[[:word:]]+=)")).ok());

pub fn to_json(text: &str, kind: LiteralKind) -> Option<String> {
    let mut source = if text.contains('<') || text.contains("...") { rewrite(text)? } else { text.into() };
    if kind == LiteralKind::Fields {
        source = format!("_({})", with_commas(&source)?).into();
    }
    if !is_plain_data(&source) {
        return None;
    }
    let mut json = String::with_capacity(source.len());
    write(parse_expression(&source).ok()?.expr(), &source, &mut json)?;
    Some(json)
}

/// What a literal of text or bytes holds.
pub fn string(text: &str) -> Option<Vec<u8>> {
    match parse_expression(text).ok()?.expr() {
        Expr::StringLiteral(string) => Some(string.value.to_str().into()),
        Expr::BytesLiteral(bytes) => Some(bytes.value.bytes().collect()),
        _ => None,
    }
}

fn rewrite(text: &str) -> Option<Cow<'_, str>> {
    Some(TOKEN.as_ref()?.replace_all(text, |token: &Captures| match token {
        _ if let Some(gap) = token.name("gap") => format!("'{}'", marker(gap.as_str())),
        _ if let Some(value) = token.name("value") => value.as_str().to_owned(),
        _ if let Some(name) = token.name("name") => format!("'{}'", name.as_str()),
        _ if token.name("other").is_some() => "None".to_owned(),
        _ => token[0].to_owned(),
    }))
}

/// A model's `str` has only a space between its fields.
fn with_commas(fields: &str) -> Option<String> {
    let mut source = String::new();
    let mut from = 0;
    while let Some(token) = NEXT_FIELD.as_ref()?.captures_at(fields, from) {
        let end = token.name("last").map_or(token.get_match().end(), |last| last.end());
        source.push_str(&fields[from..end]);
        if fields[end..].starts_with(' ') {
            source.push(',');
        }
        from = end;
    }
    Some(source + &fields[from..])
}

/// Whether it chains no operators, calls or keywords. A long chain is a deep tree, which the parser would recurse into.
fn is_plain_data(source: &str) -> bool {
    static CHAIN: LazyLock<Option<Regex>> = LazyLock::new(|| {
        let name = r"(?:-?[[:word:]]+(?:[.+-][[:word:]]+){0,8})";
        let value = format!(r"(?:(?:{STRING})\s*)+|{name}");
        Regex::new(&format!(r"^(?:\s*(?:[\[{{(]|{name}\(|(?:{value})?(?:\s*[\]}})])*\s*(?:[,:=]|$)))*$")).ok()
    });
    CHAIN.as_ref().is_some_and(|plain| plain.is_match(source))
}

fn write(value: &Expr, source: &str, json: &mut String) -> Option<()> {
    let spelled = || &source[value.range()];
    match value {
        Expr::StringLiteral(string) => write_string(string.value.to_str(), json),
        Expr::BytesLiteral(bytes) => {
            let text = String::from_utf8(bytes.value.bytes().collect());
            write_string(&text.unwrap_or_else(|binary| BASE64_STANDARD.encode(binary.as_bytes())), json);
        }
        // The digits are kept as they were printed, since a long number would not survive a conversion.
        Expr::NumberLiteral(number) if !matches!(number.value, Number::Complex { .. }) => json.push_str(spelled()),
        Expr::UnaryOp(negative) if negative.op == UnaryOp::USub && negative.operand.is_number_literal_expr() => {
            json.push_str(spelled());
        }
        Expr::BooleanLiteral(flag) => json.push_str(if flag.value { "true" } else { "false" }),
        Expr::List(list) => write_items(&list.elts, source, json)?,
        Expr::Tuple(tuple) => write_items(&tuple.elts, source, json)?,
        Expr::Set(set) => write_items(&set.elts, source, json)?,
        Expr::Dict(dict) => {
            let members = dict.items.iter().map(|item| match item.key.as_ref()? {
                Expr::StringLiteral(key) => Some((key.value.to_str(), &item.value)),
                key => Some((&source[key.range()], &item.value)),
            });
            write_members(members, source, json)?;
        }
        Expr::Call(call) => match (&call.arguments.args[..], &call.arguments.keywords[..]) {
            // A subclass of dict, or an object that was left out.
            ([inner @ (Expr::Dict(_) | Expr::StringLiteral(_))], []) => write(inner, source, json)?,
            (_, keywords) => {
                let members = keywords.iter().map(|keyword| Some((keyword.arg.as_ref()?.as_str(), &keyword.value)));
                write_members(members, source, json)?;
            }
        },
        Expr::Attribute(member) => write_string(member.attr.as_str(), json),
        Expr::Name(name) if matches!(name.id.as_str(), "true" | "false" | "null") => return None,
        Expr::NoneLiteral(_) | Expr::Name(_) | Expr::UnaryOp(_) => json.push_str("null"),
        _ => return None,
    }
    Some(())
}

fn write_items(items: &[Expr], source: &str, json: &mut String) -> Option<()> {
    json.push('[');
    for (at, item) in items.iter().enumerate() {
        json.push_str(if at > 0 { "," } else { "" });
        write(item, source, json)?;
    }
    json.push(']');
    Some(())
}

fn write_members<'a>(
    members: impl Iterator<Item = Option<(&'a str, &'a Expr)>>,
    source: &str,
    json: &mut String,
) -> Option<()> {
    json.push('{');
    for (at, member) in members.enumerate() {
        let (key, value) = member?;
        json.push_str(if at > 0 { "," } else { "" });
        write_string(key, json);
        json.push(':');
        write(value, source, json)?;
    }
    json.push('}');
    Some(())
}

fn write_string(text: &str, json: &mut String) {
    json.push_str(&serde_json::Value::from(text).to_string());
}
