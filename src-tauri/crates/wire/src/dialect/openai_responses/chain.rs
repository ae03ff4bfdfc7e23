//! A request over a WebSocket may go on from a response that only its connection remembers. It can be sent again only
//! with the history that it left out.

use crate::fields;
use crate::frame::Framer;
use crate::json::{Fields, Json, member, take};
use crate::object::{Object, RawJson};

const PREVIOUS: &str = "previous_response_id";

/// `earlier` gives requests with their responses, the latest first. `None` if one of the chain is not among them.
pub fn with_history(body: &str, mut earlier: impl Iterator<Item = (String, Vec<u8>)>) -> Option<String> {
    let mut fields: Fields = serde_json::from_str(body).ok()?;
    let (mut wanted, mut turns) = (take::<String>(&mut fields, PREVIOUS), vec![input_of(&fields)]);
    while let Some(id) = wanted {
        let (request, output) = earlier.find_map(|(request, response)| Some((request, output_of(&id, &response)?)))?;
        let request: Fields = serde_json::from_str(&request).ok()?;
        turns.extend([output, input_of(&request)]);
        wanted = member(&request, PREVIOUS);
    }
    fields.extend(fields! { "input": turns.into_iter().rev().flatten().collect::<Vec<_>>() });
    Some(Json::of(&fields).text().to_owned())
}

fn input_of(request: &Fields) -> Vec<Json> {
    match member::<String>(request, "input") {
        Some(text) => vec![Json::of(&fields! { "role": "user", "content": text })],
        None => member(request, "input").unwrap_or_default(),
    }
}

/// The items of a streamed response, if it is the one with this id.
fn output_of(id: &str, response: &[u8]) -> Option<Vec<Json>> {
    let (mut is_wanted, mut items) = (false, Vec::new());
    let framed = Framer::default().push(response, &mut |frame| {
        let event = Object::parse(frame.data).unwrap_or_default();
        is_wanted |= event.object("response").is_some_and(|response| response.is("id", id));
        if event.is("type", "response.output_item.done") {
            items.extend(event.raw("item").and_then(RawJson::to_json));
        }
    });
    (framed.is_ok() && is_wanted).then_some(items)
}
