//! One interaction in any recorder's shape, as an HTTP exchange.

use aws_smithy_types::date_time::{DateTime, Format};
use blockstop_wire::Pipeline;
use blockstop_wire::reply::Ending;
use blockstop_wire::words::into_text;
use url::Url;

use super::body::SavedBody;
use super::mend::{MendedBody, mend};
use super::node::Node;
use super::unpack::Unpacker;
use super::yaml::{Follows, Item};
use crate::headers::Headers;
use crate::import::http::{HttpExchange, HttpRequest, HttpResponse, UnreadableBody};
use crate::origin::{FileOrigin, Form, Mark};

/// Stands in where a file names no host, or has a placeholder for it. No such name can exist.
const NO_HOST: &str = "unknown.invalid";

pub struct Interaction {
    /// `None` if it has no request or no response.
    pub exchange: Option<HttpExchange>,
    /// Whether the file ends inside it.
    pub is_cut: bool,
}

struct MarkedBody {
    bytes: Vec<u8>,
    marks: Vec<Mark>,
}

impl Interaction {
    pub fn read(item: &Item, unpacker: &mut Unpacker) -> Self {
        let (node, is_last) = (&item.node, item.follows != Follows::More);
        let (Some(sent), Some(answer)) =
            (node.get("request").or_else(|| node.get("when")), node.get("response").or_else(|| node.get("then")))
        else {
            return Self { exchange: None, is_cut: is_last };
        };
        let (form, request) = (form(item, sent), request(sent, unpacker));
        // httpmock leaves out a status of 200.
        let status = status(answer).or((form == Form::Httpmock && !answer.has("status")).then_some(200));
        let (mut headers, saved) = (headers(answer), SavedBody::of(answer));
        let encoding = take_encoding(&mut headers);
        let (body, marks) = match saved.map(|saved| response_body(saved, &encoding, unpacker)) {
            Some(Ok(MarkedBody { bytes, marks })) => (Ok(bytes), marks),
            Some(Err(why)) => (Err(UnreadableBody { why: why.into(), start: Vec::new() }), Vec::new()),
            None => (Ok(Vec::new()), Vec::new()),
        };
        let start = Mark { offset: 0, place: saved.map_or(answer, |saved| saved.node).place };
        let origin = FileOrigin { form, marks: if marks.is_empty() { vec![start] } else { marks } };
        let started_at = started_at(node, &headers).unwrap_or(0);
        let mut response = HttpResponse { status, headers, body };

        // A file that breaks off in a block of text, or between two lines, is still good YAML.
        let lacks_end = item.follows == Follows::Damage || is_last && status.is_none();
        let may_lack_end = item.follows == Follows::Nothing || form == Form::RubyVcr && !node.has("recorded_at");
        let ends_in_body = is_last
            && saved.is_none_or(|saved| {
                saved.node.end == node.end && !saved.node.scalar().is_some_and(|scalar| scalar.is_closed)
            });
        let is_body_cut = ends_in_body
            && if lacks_end {
                saved.is_some_and(SavedBody::is_tree) || !has_ending(&response)
            } else {
                (may_lack_end || saved.is_none())
                    && response.is_success()
                    && request.is_to_model()
                    && !has_ending(&response)
            };
        if is_body_cut {
            // Half a tree still makes good JSON, which would pass for a whole reply.
            let start = response.body.ok().filter(|_| !saved.is_some_and(SavedBody::is_tree)).unwrap_or_default();
            response.body = Err(UnreadableBody { why: "the file ends inside it".into(), start });
        }
        Self {
            exchange: Some(HttpExchange { started_at, micros: 0, request, response, origin }),
            is_cut: lacks_end || is_body_cut,
        }
    }
}

fn has_ending(response: &HttpResponse) -> bool {
    let mut pipeline = Pipeline::default();
    pipeline.push(response.body.as_deref().unwrap_or_default(), 0);
    pipeline.reply().ending() != Ending::Dropped
}

fn form(item: &Item, request: &Node) -> Form {
    if item.node.has("when") {
        Form::Httpmock
    } else if item.is_ruby || request.get("body").is_some_and(|body| body.has("encoding")) {
        Form::RubyVcr
    } else if request.has("url") {
        Form::GoVcr
    } else {
        Form::Vcrpy
    }
}

fn request(sent: &Node, unpacker: &mut Unpacker) -> HttpRequest {
    let mut headers = headers(sent);
    let saved = SavedBody::of(sent).and_then(|saved| saved.bytes().ok()).unwrap_or_default();
    // Bytes that stay compressed could hold a key that no mask would find.
    let body = unpacker.unpack(&saved, &take_encoding(&mut headers)).map_or_default(|plain| plain.unwrap_or(saved));
    HttpRequest {
        method: sent.text_of("method").map(|method| method.to_ascii_uppercase()),
        url: url(sent, &headers),
        headers,
        body: into_text(body),
    }
}

fn url(sent: &Node, headers: &Headers) -> Option<Url> {
    let on_no_host = |path: &str| Url::parse(&format!("http://{NO_HOST}/{}", path.trim_prefix('/'))).ok();
    if let Some(url) = sent.text_of("uri").or_else(|| sent.text_of("url")) {
        let path =
            || url.split_once("://").map_or(&*url, |(_, rest)| rest).split_once('/').map_or("", |(_, path)| path);
        return Url::parse(&url).ok().filter(Url::has_host).or_else(|| on_no_host(path()));
    }
    let (path, scheme) = (sent.text_of("path")?, sent.text_of("scheme").unwrap_or("http".into()));
    let host = sent.text_of("host").or_else(|| header(headers, "host").map(Into::into)).unwrap_or(NO_HOST.into());
    let port = sent.text_of("port").map_or_default(|port| format!(":{port}"));
    let url = Url::parse(&format!("{scheme}://{host}{port}/{}", path.trim_prefix('/')));
    let mut url = url.ok().or_else(|| on_no_host(&path))?;
    for (name, value) in sent.get("query_param").map_or_default(pairs) {
        url.query_pairs_mut().append_pair(&name, &value);
    }
    Some(url)
}

fn status(answer: &Node) -> Option<u16> {
    let status = answer.get("status");
    let code = status.and_then(|status| status.get("code")).or_else(|| answer.get("code"));
    // go-vcr's `status` is a line such as `200 OK`.
    let text = code.or_else(|| answer.get("status_code")).or(status)?.text()?;
    text.split(' ').next()?.parse().ok().filter(|code| (100..600).contains(code))
}

fn headers(message: &Node) -> Headers {
    message.get("headers").or_else(|| message.get("header")).map_or_default(pairs)
}

/// A map of names to a value or to a list of values, or a list of names with their values.
fn pairs(node: &Node) -> Headers {
    let mapped = node.members().iter().flat_map(|(name, values)| {
        values.items().iter().chain([values]).filter_map(|value| Some((name.clone(), value.text()?.into_owned())))
    });
    let listed = node.items().iter().filter_map(|pair| match pair.items() {
        [name, value] => Some((name.text()?.into_owned(), value.text()?.into_owned())),
        _ => Some((pair.text_of("name")?.into_owned(), pair.text_of("value")?.into_owned())),
    });
    mapped.chain(listed).collect()
}

fn header<'a>(headers: &'a Headers, name: &str) -> Option<&'a str> {
    headers.iter().find(|(other, _)| other.eq_ignore_ascii_case(name)).map(|(_, value)| value.as_str())
}

/// Removes `content-encoding`, which is not true of the body that is kept.
fn take_encoding(headers: &mut Headers) -> String {
    let taken = headers.extract_if(.., |(name, _)| name.eq_ignore_ascii_case("content-encoding"));
    taken.map(|(_, value)| value.to_ascii_lowercase()).collect()
}

fn started_at(interaction: &Node, response_headers: &Headers) -> Option<i64> {
    let time = interaction.text_of("recorded_at").or_else(|| header(response_headers, "date").map(Into::into))?;
    let mut formats = [Format::HttpDate, Format::DateTimeWithOffset].into_iter();
    formats.find_map(|format| DateTime::from_str(&time, format).ok())?.to_millis().ok()
}

/// An error follows "because".
fn response_body(saved: SavedBody, encoding: &str, unpacker: &mut Unpacker) -> Result<MarkedBody, &'static str> {
    let bytes = saved.bytes()?;
    if let Some(plain) = unpacker.unpack(&bytes, encoding)? {
        // No event of a compressed body has a line of its own.
        return Ok(MarkedBody { bytes: mend(plain)?.bytes, marks: Vec::new() });
    }
    let MendedBody { bytes, offsets } = mend(bytes)?;
    let places = saved.places(&offsets.iter().map(|offset| offset.saved).collect::<Vec<_>>());
    let marks = offsets.iter().zip(places).map(|(offset, place)| Mark { offset: offset.mended as u32, place });
    let mut marks: Vec<_> = marks.collect();
    marks.dedup_by_key(|mark| mark.place);
    Ok(MarkedBody { bytes, marks })
}
