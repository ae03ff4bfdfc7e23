//! The schema of a form that a server asks for: its fields, and whether what the user entered fits them.

use blockstop_recording::form::{FieldChoice, FieldProblems, FieldValues, FormField};
use blockstop_recording::untrusted::printable;
use blockstop_wire::difference::first_difference;
use blockstop_wire::words::{excerpt, quote};
use serde_json::{Map, Value, json};
use unicode_normalization::UnicodeNormalization;

const MOST_FIELDS: usize = 100;
/// The keywords that are checked. Any other is left out, so no reference is followed.
const KEYWORDS: [&str; 11] = [
    "type",
    "format",
    "pattern",
    "minLength",
    "maxLength",
    "minimum",
    "maximum",
    "exclusiveMinimum",
    "exclusiveMaximum",
    "minItems",
    "maxItems",
];

pub struct FormSchema {
    /// Each with the keywords that its value must meet.
    fields: Vec<(FormField, Value)>,
}

impl FormSchema {
    /// An error says what no form can show.
    pub fn read(schema: &Value) -> Result<Self, String> {
        let properties: Vec<_> = schema["properties"].as_object().into_iter().flatten().collect();
        if properties.len() > MOST_FIELDS {
            return Err(format!("it has more than {MOST_FIELDS} fields"));
        }
        let is_required = |name: &str| list(&schema["required"]).any(|other| other == name);
        let fields = properties.into_iter().map(|(name, property)| {
            read_field(name, property, is_required(name))
                .ok_or_else(|| format!("its field {} is not text, a number or a choice", quote(name, 80)))
        });
        Ok(Self { fields: fields.collect::<Result<_, _>>()? })
    }

    pub fn fields(&self) -> Vec<FormField> {
        self.fields.iter().map(|(field, _)| field.clone()).collect()
    }

    /// What the server is sent. It holds nothing but the form's own fields.
    pub fn content(&self, values: &FieldValues) -> Result<Map<String, Value>, FieldProblems> {
        let (mut content, mut problems) = (Map::new(), FieldProblems::new());
        for (field, rules) in &self.fields {
            let given = field.values_in(values);
            // A default that the user has cleared must not come back on the server's side.
            if given.is_empty() && !field.required && field.initial.is_empty() {
                continue;
            }
            let lacks_text = given.is_empty() && field.required && !field.takes_several;
            match value_of(field, rules, &given).filter(|value| !lacks_text && fits(rules, value)) {
                Some(value) => drop(content.insert(field.name.clone(), value)),
                None if given.is_empty() && !field.required && !field.takes_several => {}
                None => drop(problems.insert(field.name.clone(), field.demand())),
            }
        }
        if problems.is_empty() { Ok(content) } else { Err(problems) }
    }
}

/// A server's text on one line, with nothing in it that could hide or reorder other text.
pub fn label(text: &str, most: usize) -> String {
    printable(&excerpt(text, most))
}

fn list(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

fn text_of(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Number(number) if number.is_f64() => number.as_f64().map_or_default(|number| number.to_string()),
        other => other.to_string(),
    }
}

fn read_field(name: &str, property: &Value, required: bool) -> Option<(FormField, Value)> {
    // Python's SDK writes an optional field as a union with null.
    let kinds: Vec<_> = list(&property["anyOf"]).filter(|kind| kind["type"] != "null").collect();
    let schema = if let [kind] = kinds[..] { kind } else { property };
    let kind = schema["type"].as_str()?;
    let choices = match kind {
        "string" | "number" | "integer" => choices_of(schema),
        "boolean" => vec![choice(&json!(true), Some("Yes")), choice(&json!(false), Some("No"))],
        "array" => Some(choices_of(&schema["items"])).filter(|choices| !choices.is_empty())?,
        _ => return None,
    };
    let mut initial: Vec<_> = match &property["default"] {
        Value::Null => Vec::new(),
        Value::Array(values) => values.iter().map(text_of).collect(),
        value => vec![text_of(value)],
    };
    initial.retain(|value| choices.is_empty() || choices.iter().any(|choice| choice.value == *value));
    let rules = KEYWORDS.iter().filter_map(|&keyword| Some((keyword, schema.get(keyword)?.clone())));
    let rules = Value::from_iter(rules);
    let field = FormField {
        name: name.to_owned(),
        title: label(property["title"].as_str().unwrap_or(name), 120),
        description: label(property["description"].as_str().unwrap_or_default(), 500),
        rule: if choices.is_empty() || kind == "array" { label(&describe(&rules), 200) } else { String::new() },
        required,
        choices,
        takes_several: kind == "array",
        initial,
    };
    Some((field, rules))
}

fn choice(value: &Value, title: Option<&str>) -> FieldChoice {
    let value = text_of(value);
    FieldChoice { title: label(title.unwrap_or(&value), 120), value }
}

fn choices_of(schema: &Value) -> Vec<FieldChoice> {
    let plain = list(&schema["enum"]).enumerate().map(|(at, value)| choice(value, schema["enumNames"][at].as_str()));
    let titled = list(&schema["oneOf"]).chain(list(&schema["anyOf"]));
    plain.chain(titled.filter_map(|each| Some(choice(each.get("const")?, each["title"].as_str())))).collect()
}

/// The rules in words, to follow "Enter" or "Choose".
fn describe(rules: &Value) -> String {
    let bound = |keyword: &str| rules.get(keyword).map(text_of);
    let range = |least, most| match (bound(least), bound(most)) {
        (Some(least), Some(most)) if least == most => Some(least),
        (Some(least), Some(most)) => Some(format!("{least} to {most}")),
        (Some(least), None) => Some(format!("at least {least}")),
        (None, Some(most)) => Some(format!("at most {most}")),
        (None, None) => None,
    };
    let what = match (rules["type"].as_str(), rules["format"].as_str()) {
        (Some("array"), _) => return range("minItems", "maxItems").unwrap_or("any".into()),
        (Some("integer"), _) => Some("a whole number"),
        (Some("number"), _) => Some("a number"),
        (_, Some("email")) => Some("an email address"),
        (_, Some("uri")) => Some("an address such as https://example.com"),
        (_, Some("date")) => Some("a date such as 2027-01-31"),
        (_, Some("date-time")) => Some("a time such as 2027-01-31T09:30:00Z"),
        _ => None,
    };
    let parts = [
        what.map(str::to_owned).or_else(|| bound("format").map(|format| format!("text in the format {format}"))),
        range("minimum", "maximum"),
        bound("exclusiveMinimum").map(|least| format!("above {least}")),
        bound("exclusiveMaximum").map(|most| format!("below {most}")),
        range("minLength", "maxLength").map(|length| format!("{length} characters")),
        bound("pattern").map(|pattern| format!("text that matches {pattern}")),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join(", ")
}

fn value_of(field: &FormField, rules: &Value, given: &[&str]) -> Option<Value> {
    let is_offered = |value: &&str| field.choices.iter().any(|choice| choice.value == *value);
    if !field.choices.is_empty() && !given.iter().all(is_offered) {
        return None;
    }
    match (rules["type"].as_str()?, given) {
        ("array", _) => {
            let chosen = field.choices.iter().map(|choice| choice.value.as_str());
            Some(chosen.filter(|value| given.contains(value)).collect())
        }
        ("string", []) if field.choices.is_empty() => Some("".into()),
        ("string", [text]) => Some((*text).into()),
        ("boolean", [text]) => Some((*text == "true").into()),
        (_, [text]) => number(text),
        _ => None,
    }
}

/// `None` also for one that would be rounded. Full-width digits count.
fn number(typed: &str) -> Option<Value> {
    let typed: String = typed.trim().nfkc().collect();
    if let Ok(whole) = typed.parse::<i64>() {
        return Some(whole.into());
    }
    let number = serde_json::from_str::<Value>(&typed).ok().filter(Value::is_number)?;
    first_difference(&typed, &number.to_string()).is_none().then_some(number)
}

/// Rules that are no valid schema are left to the server.
fn fits(rules: &Value, value: &Value) -> bool {
    let validator = jsonschema::options().should_validate_formats(true).build(rules);
    validator.ok().is_none_or(|validator| validator.is_valid(value))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn enter(property: Value, given: &[&str]) -> Result<Option<Value>, String> {
        let schema = FormSchema::read(&json!({ "properties": { "a": property } })).unwrap();
        let given: Vec<_> = given.iter().map(|value| value.to_string()).collect();
        let content = schema.content(&[("a".into(), given.clone()), ("other".into(), given)].into());
        assert!(content.iter().all(|content| !content.contains_key("other")));
        content.map(|content| content.get("a").cloned()).map_err(|problems| problems["a"].clone())
    }

    #[test]
    fn a_number_is_sent_exactly_or_not_at_all() {
        let number = json!({ "type": "number", "minimum": 0.0 });
        assert_eq!(enter(number.clone(), &[" １２ "]), Ok(Some(json!(12))));
        assert_eq!(enter(number.clone(), &["0.25"]), Ok(Some(json!(0.25))));
        for wrong in ["123456789012345678901234567890", "-1", "1e999", "NaN", "true"] {
            assert_eq!(enter(number.clone(), &[wrong]), Err("Enter a number, at least 0.".into()), "{wrong}");
        }
        assert_eq!(enter(json!({ "type": "integer" }), &["1.5"]), Err("Enter a whole number.".into()));
    }

    #[test]
    fn a_blank_field_is_left_out_unless_that_would_bring_its_default_back() {
        assert_eq!(enter(json!({ "type": "string" }), &[""]), Ok(None));
        assert_eq!(enter(json!({ "type": "boolean" }), &[]), Ok(None));
        assert_eq!(enter(json!({ "type": "string", "default": "x" }), &[""]), Ok(Some(json!(""))));
        let tags = json!({ "type": "array", "items": { "enum": ["x", "y"] }, "default": ["x"] });
        assert_eq!(enter(tags, &[]), Ok(Some(json!([]))));
    }

    #[test]
    fn only_what_was_offered_can_be_chosen() {
        assert_eq!(enter(json!({ "type": "string", "enum": ["x"] }), &["z"]), Err("Choose one.".into()));
        let optional = json!({ "anyOf": [{ "type": "integer", "enum": [1, 2] }, { "type": "null" }] });
        assert_eq!(enter(optional, &["2"]), Ok(Some(json!(2))));
    }

    #[test]
    fn a_nested_field_is_refused_by_name_and_hidden_characters_are_shown() {
        let read = |property| FormSchema::read(&json!({ "properties": { "home": property } }));
        assert!(read(json!({ "type": "object" })).is_err_and(|why| why.contains("home")));
        assert_eq!(read(json!({ "type": "string", "title": "a\u{202e}b" })).unwrap().fields()[0].title, "a\\u{202e}b");
    }
}
