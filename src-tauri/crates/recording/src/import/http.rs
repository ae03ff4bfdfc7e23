//! The step from a saved HTTP request and its response to an import, for every form of file that holds both.
//!
//! It decides whether the exchange was with a model, and masks the request's keys before anything is kept.

use blockstop_wire::any_dialect::{is_non_model_path, model_in_path};
use blockstop_wire::finding::{Code, ExchangeFinding};
use blockstop_wire::read_request::read_request_info;
use blockstop_wire::words::is_page;
use blockstop_wire::{Dialect, Pipeline};
use url::Url;

use super::exchanges::ExchangeReader;
use super::imported::{Imported, Keep, SavedExchange};
use crate::headers::{Headers, pairs};
use crate::origin::FileOrigin;
use crate::recording::{CloseReason, Recording, RequestHead, ResponseHead};
use crate::redact::secrets::Secrets;

/// How the paths end that ask a model for a reply, besides those that the dialects stream from.
const REPLY_PATHS: [&str; 9] = [
    "/converse",
    "/invoke",
    "/completions",
    "/complete",
    "/chat",
    "/generate",
    "/interactions",
    ":generateContent",
    ":streamGenerateContent",
];
/// Services whose requests can look like one for a reply, by a word in the path or in the model that it names.
const OTHER_SERVICES: [&str; 13] = [
    "embed",
    "token",
    "rerank",
    "moderation",
    "speech",
    "transcription",
    "image",
    "canvas",
    "stability",
    "batch",
    "cachedcontents",
    "compact",
    "threads",
];

/// As the file has it, credentials and all.
#[derive(Default)]
pub struct HttpRequest {
    /// `None` stands for `POST`.
    pub method: Option<String>,
    pub url: Option<Url>,
    pub headers: Headers,
    pub body: String,
}

pub struct HttpResponse {
    /// `None` if the request failed, or the file does not say.
    pub status: Option<u16>,
    pub headers: Headers,
    pub body: Result<Vec<u8>, UnreadableBody>,
}

/// A body that could not be taken out of its file whole.
pub struct UnreadableBody {
    /// To follow "because".
    pub why: String,
    /// As much of it as could.
    pub start: Vec<u8>,
}

pub struct HttpExchange {
    /// Milliseconds since 1970, or 0 if that is not known.
    pub started_at: i64,
    /// How long it took, or 0 if that is not known.
    pub micros: u64,
    pub request: HttpRequest,
    pub response: HttpResponse,
    pub origin: FileOrigin,
}

/// Reads the exchanges of one file in their order, so that each request is held against the replies before it.
pub struct HttpReader(ExchangeReader);

enum Content {
    /// A model's reply or error.
    Reply,
    /// A model's, but of no use to any decoder, and why.
    NotDecoded(String),
    Other,
}

impl HttpReader {
    pub fn new(keep: Keep) -> Self {
        Self(ExchangeReader::new(keep))
    }

    /// `None` if the exchange was not with a model. `entry` is its position in the file.
    pub fn read(&mut self, entry: usize, exchange: HttpExchange) -> Option<Imported> {
        let not_decoded = match exchange.content() {
            Content::Reply => None,
            Content::NotDecoded(why) => Some(why),
            Content::Other => return None,
        };
        let HttpExchange { started_at, micros, request, response, origin } = exchange;
        let keys = Secrets::default().with_request(request.url.as_ref(), pairs(&request.headers), &request.body);
        let sent =
            request.url.as_ref().map_or_default(|url| RequestHead::new(request.method(), url, pairs(&request.headers)));
        let head = response.status.map(|status| ResponseHead::new(status, pairs(&response.headers), 0));
        let body = response.body.unwrap_or_else(|unreadable| unreadable.start);
        let mut recording = Recording { started_at, origin: Some(origin), ..Recording::saved(sent, head, body) };
        recording.mask(keys.clone());
        if let Some(why) = not_decoded {
            let message = format!("The response was not decoded, because {}.", keys.mask(why));
            recording.remarks.push(ExchangeFinding::new(Code::NotDecoded, message));
            recording.close = Some(CloseReason::NotDecoded);
        }
        let saved = SavedExchange::of(recording, keys.mask(request.body));
        let mut imported = self.0.read(entry, &format!("entry {entry}"), saved);
        imported.summary.micros = micros;
        Some(imported)
    }
}

impl HttpRequest {
    fn method(&self) -> &str {
        self.method.as_deref().unwrap_or("POST")
    }

    /// Whether it asks a model for a reply, in any API.
    pub fn is_to_model(&self) -> bool {
        let path = self.url.as_ref().map_or("", Url::path);
        let names_other_service = |name: &str| {
            let name = name.to_ascii_lowercase();
            OTHER_SERVICES.iter().any(|service| name.contains(service))
        };
        if !self.method().eq_ignore_ascii_case("POST") || is_non_model_path(path) {
            return false;
        }
        let is_read = || read_request_info(path, &self.body).is_some();
        if Dialect::for_path(path).is_none() && !REPLY_PATHS.iter().any(|end| path.ends_with(end)) {
            return !names_other_service(path.rsplit('/').next().unwrap_or(path)) && is_read();
        }
        // Any web service may have a path such as `/chat`, so a model must be named too.
        let names_model = || self.body.contains("\"model\"");
        is_read() || model_in_path(path).map_or_else(names_model, |model| !names_other_service(&model))
    }
}

impl HttpResponse {
    pub fn is_success(&self) -> bool {
        self.status.is_some_and(|status| (200..300).contains(&status))
    }
}

impl HttpExchange {
    /// Any web service may answer with an error, so without content only the request can show that it was a model.
    fn content(&self) -> Content {
        let body = self.response.body.as_ref().unwrap_or_else(|unreadable| &unreadable.start);
        let mut pipeline = Pipeline::default();
        let has_content = body.chunks(4096).any(|chunk| {
            pipeline.push(chunk, 0);
            !pipeline.reply().blocks.is_empty() || pipeline.reply().stop.is_some()
        });
        match &self.response.body {
            Ok(_) if has_content => Content::Reply,
            _ if !has_content && !self.request.is_to_model() => Content::Other,
            _ if self.response.status.is_some() && !self.response.is_success() => Content::Reply,
            Err(UnreadableBody { why, .. }) => Content::NotDecoded(why.clone()),
            _ if is_page(body) || self.response.status.is_none() && body.is_empty() => Content::Reply,
            _ if body.is_empty() => Content::NotDecoded("the file holds no body for it".into()),
            _ => match pipeline.looks_like() {
                Some(what) => Content::NotDecoded(format!("it looks like {}", without_quote(&what))),
                None => Content::Reply,
            },
        }
    }
}

/// A quote from the body may end inside a key, where no mask would match.
fn without_quote(description: &str) -> &str {
    description.split_once(" (\"").map_or(description, |(what, _)| what)
}
