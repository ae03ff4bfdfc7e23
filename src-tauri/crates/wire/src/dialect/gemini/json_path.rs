//! The JSON Paths (RFC 9535) that name one place: `$.a.b[0]`, `$['a b']` and `$["a"]`.
//!
//! A name after a dot may hold any character but a dot or a bracket, since a server need not quote `Content-Type`.

use crate::limits;

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Step {
    Key(String),
    Index(usize),
}

/// `None` if it names no place inside an object, or one that is nested too deep for an input.
pub fn parse(path: &str) -> Option<Vec<Step>> {
    let mut rest =
        path.strip_prefix('$').filter(|rest| rest.is_empty() || rest.starts_with(['.', '['])).unwrap_or(path);
    let mut steps = Vec::new();
    while !rest.is_empty() && steps.len() <= limits::INPUT_DEPTH {
        let step;
        (step, rest) = match rest.trim_prefix('.').strip_prefix('[') {
            Some(inside) => bracketed(inside.trim_start())?,
            None => dotted(rest.trim_prefix('.'))?,
        };
        steps.push(step);
    }
    (rest.is_empty() && matches!(steps.first(), Some(Step::Key(_)))).then_some(steps)
}

fn dotted(text: &str) -> Option<(Step, &str)> {
    let (name, rest) = text.split_at(text.find(['.', '[']).unwrap_or(text.len()));
    (!name.is_empty()).then(|| (Step::Key(name.to_owned()), rest))
}

fn bracketed(text: &str) -> Option<(Step, &str)> {
    let (step, rest) = match text.chars().next()? {
        quote @ ('\'' | '"') => quoted(&text[1..], quote)?,
        _ => {
            let (digits, rest) = text.split_at(text.find(']')?);
            (Step::Index(digits.trim_end().parse().ok()?), rest)
        }
    };
    Some((step, rest.trim_start().strip_prefix(']')?))
}

/// The escapes are JSON's, and `\'`.
fn quoted(text: &str, quote: char) -> Option<(Step, &str)> {
    let mut json = String::from('"');
    let mut chars = text.chars();
    loop {
        match chars.next()? {
            end if end == quote => break,
            '"' => json += "\\\"",
            '\\' => match chars.next()? {
                '\'' => json.push('\''),
                escaped => json.extend(['\\', escaped]),
            },
            other => json.push(other),
        }
    }
    Some((Step::Key(serde_json::from_str(&(json + "\"")).ok()?), chars.as_str()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_a_place_gives_the_same_steps() {
        let steps = vec![Step::Key("a-b".into()), Step::Index(12), Step::Key("東".into())];
        for path in
            ["$.a-b[12].東", "$['a-b'][12]['東']", r#"$[ "a-b" ][ 12 ]["\u6771"]"#, "a-b[12].東", "$.['a-b'][12].東"]
        {
            assert_eq!(parse(path).as_ref(), Some(&steps), "{path}");
        }
        assert_eq!(parse(r#"$['it\'s "a.b[0]"']"#), Some(vec![Step::Key(r#"it's "a.b[0]""#.into())]));
        assert_eq!(parse("$.$ref"), Some(vec![Step::Key("$ref".into())]));
    }

    #[test]
    fn a_path_that_names_no_single_member_is_refused() {
        for path in ["", "$", "$[0]", "$..a", "$.a[*]", "$.a[-1]", "$.a[", "$['a", &format!("${}", ".a".repeat(200))] {
            assert_eq!(parse(path), None, "{path}");
        }
    }
}
