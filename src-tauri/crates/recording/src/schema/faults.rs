//! Says where an input that has failed its schema went wrong.
//!
//! `jsonschema` remembers verdicts, so reaching one is cheap. But its error for an `anyOf` or a `oneOf` holds the errors
//! of every branch, which in a recursive schema multiply at each level. So those two are replaced by a keyword that
//! asks its branches for their verdicts alone.

use std::sync::{Arc, OnceLock};

use blockstop_wire::words::excerpt;
use jsonschema::{Draft, Keyword, Registry, ValidationError, Validator};
use serde_json::Value;

use super::salvage::BASE_URI;

const MOST_FAULTS: usize = 3;
/// All errors are made before the first is given, so of a longer input only one is sought.
const LISTED_BYTES: usize = 64 << 10;

#[derive(Clone, Copy)]
enum UnionKind {
    AnyOf,
    OneOf,
}

struct Union {
    kind: UnionKind,
    registry: Arc<Registry<'static>>,
    pointers: Vec<String>,
    /// Most unions are never reached.
    branches: OnceLock<Vec<Validator>>,
}

pub fn describe(
    schema: &Value,
    input: &Value,
    input_bytes: usize,
    wording: fn(&ValidationError) -> String,
) -> Option<String> {
    let validator = with_plain_unions(schema)?;
    // Through references, one value can be reached in exponentially many ways, each with an error of its own.
    let faults: Vec<_> = if input_bytes > LISTED_BYTES || has_reference(schema) {
        vec![validator.validate(input).err()?]
    } else {
        validator.iter_errors(input).take(MOST_FAULTS).collect()
    };
    let describe = |fault: &ValidationError| {
        let path = excerpt(&fault.instance_path().to_string(), 120);
        excerpt(&format!("at {}, {}", if path.is_empty() { "the top level" } else { &path }, wording(fault)), 200)
    };
    let mut faults: Vec<_> = faults.iter().map(describe).collect();
    faults.dedup();
    Some(faults.join("; ")).filter(|faults| !faults.is_empty())
}

fn has_reference(schema: &Value) -> bool {
    match schema {
        Value::Object(members) => {
            members.iter().any(|(name, value)| super::salvage::is_reference(name) || has_reference(value))
        }
        Value::Array(items) => items.iter().any(has_reference),
        _ => false,
    }
}

/// `None` if a union that it needs does not lie where the compiler says, as under a nested `$id`.
fn with_plain_unions(schema: &Value) -> Option<Validator> {
    let registry = Registry::new().draft(Draft::default().detect(schema)).add(BASE_URI, schema.clone()).ok()?;
    let registry = Arc::new(registry.prepare().ok()?);
    let root = Arc::new(schema.clone());
    let mut options = jsonschema::options().offline();
    for (name, kind) in [("anyOf", UnionKind::AnyOf), ("oneOf", UnionKind::OneOf)] {
        let (registry, root) = (registry.clone(), root.clone());
        options = options.with_keyword(name, move |_, branches, location| {
            if root.pointer(location.as_str()) != Some(branches) {
                return Err(ValidationError::schema("the union cannot be found"));
            }
            let pointers = (0..branches.as_array().map_or(0, Vec::len)).map(|at| format!("{location}/{at}")).collect();
            Ok(Box::new(Union { kind, registry: registry.clone(), pointers, branches: OnceLock::new() }))
        });
    }
    options.build(schema).ok()
}

impl Union {
    fn fault(&self, value: &Value) -> Option<&'static str> {
        let branches = self.branches.get_or_init(|| {
            let options = jsonschema::options().offline().with_registry(&self.registry);
            self.pointers.iter().filter_map(|pointer| options.build_at(BASE_URI, pointer).ok()).collect()
        });
        let mut fitting = branches.iter().filter(|branch| branch.is_valid(value));
        match (self.kind, fitting.next()) {
            (UnionKind::AnyOf, None) => Some("the value fits none of the schemas in anyOf"),
            (UnionKind::OneOf, None) => Some("the value fits none of the schemas in oneOf"),
            (UnionKind::OneOf, Some(_)) if fitting.next().is_some() => {
                Some("the value fits more than one of the schemas in oneOf")
            }
            (_, Some(_)) => None,
        }
    }
}

impl<'i> Keyword<'i> for Union {
    fn validate(&self, value: &'i Value) -> Result<(), ValidationError<'i>> {
        self.fault(value).map_or(Ok(()), |fault| Err(ValidationError::custom(fault)))
    }

    fn is_valid(&self, value: &'i Value) -> bool {
        self.fault(value).is_none()
    }
}
