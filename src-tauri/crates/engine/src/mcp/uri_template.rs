//! The variables of a resource template (RFC 6570), and the URI that their values make of it.

use blockstop_recording::form::{FieldValues, FormField};
use iri_string::spec::UriSpec;
use iri_string::template::UriTemplateStr;
use iri_string::template::simple_context::SimpleContext;

use super::form_schema::label;
use crate::error::{Error, Result};

/// Those of its query are optional.
pub fn fields(template: &str) -> Result<Vec<FormField>> {
    let query = ["{?", "{&"].iter().filter_map(|start| template.find(start)).min().unwrap_or(template.len());
    let required: Vec<_> = parse(&template[..query])?.variables().collect();
    let mut fields: Vec<FormField> = Vec::new();
    for variable in parse(template)?.variables() {
        let name = variable.as_str().to_owned();
        if fields.iter().all(|field| field.name != name) {
            let required = required.contains(&variable);
            fields.push(FormField { title: name.clone(), name, required, ..FormField::default() });
        }
    }
    Ok(fields)
}

pub fn expand(template: &str, values: &FieldValues) -> Result<String> {
    let mut context = SimpleContext::new();
    for field in fields(template)? {
        match field.values_in(values).first() {
            Some(value) => drop(context.insert(field.name, *value)),
            None if field.required => return Err(Error::Setting(format!("Fill in {}.", field.title))),
            None => {}
        }
    }
    Ok(parse(template)?.expand::<UriSpec, _>(&context).map_err(|_| malformed(template))?.to_string())
}

fn parse(template: &str) -> Result<&UriTemplateStr> {
    UriTemplateStr::new(template).map_err(|_| malformed(template))
}

fn malformed(template: &str) -> Error {
    Error::Setting(format!("{} is no valid URI template, so it is left out.", label(template, 200)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_stays_inside_its_variable_and_the_query_is_optional() {
        let template = "notes://{owner}/{+path}{?tag,limit}";
        let required: Vec<_> = fields(template).unwrap().iter().map(|field| field.required).collect();
        assert_eq!(required, [true, true, false, false]);
        let values = [("owner", "a/b?c"), ("path", "東/x"), ("tag", ""), ("limit", "5&x=1")];
        let values = values.map(|(name, value)| (name.to_owned(), vec![value.to_owned()])).into();
        assert_eq!(expand(template, &values).unwrap(), "notes://a%2Fb%3Fc/%E6%9D%B1/x?limit=5%26x%3D1");
        assert_eq!(expand(template, &FieldValues::new()).unwrap_err().to_string(), "Fill in owner.");
        assert!(fields("notes://{open").is_err());
    }
}
