//! Rejections of files: the model takes none of a kind, or one file is bad.

use serde_json::Value;

use super::message::{Rejection, RejectionCause};
use crate::adaptation::Feature;
use crate::request::{EncodedRequest, SentFile};

/// What servers call each kind.
const KINDS: [(Feature, &str); 2] = [
    (Feature::Images, r"\b(images?|image_url|input_image|vision|multi-?modal)\b"),
    (Feature::Pdfs, r"\b(pdfs?|documents?|files?|file_data|input_file)\b"),
];

/// In each wording, `KIND` stands for those names.
const NONE_TAKEN: &str = r"(?x) (not|n't|no\ endpoints\ found\ that)\ (support|accept|take)s?\ (the\ |any\ |input\ )?\W?KIND
    | KIND\W?\ ((input|input\ modality|content|type|part|block)s?\ )?((is|are)\ )?(not\ (yet\ )?(supported|enabled|allowed)|unsupported|only\ supported)
    | (not\ a|at\ most\ 0|missing\ data\ required\ for)\ KIND
    | (unknown\ variant|invalid\ value|(unknown|unsupported|invalid)\ (\w+\ ){0,2}type)\W+KIND([^/]|$)";
/// A model that reads text alone.
const TEXT_ONLY: &str = r"content\W? must be a string|unsupported content\[\]\.type|not a multi-?modal model";
/// What is said of one file, and never of its kind.
const PROPERTY: &str = r"image/\w|\bformat\b|\bdimensions?\b|\bsize\b|too large|corrupt|password|animated";
const BAD: &str = r"(?x) (could\ not|unable\ to|failed\ to|can\ ?not|error\ while)\ (process|pars|read|decod|load|open|identif)\w*\ .{0,30}KIND
    | KIND.{0,100}(not\ (a\ )?valid|invalid|corrupt|damaged|malformed|password|encrypted|too\ (large|big|small)|exceed|no\ pages
        | does\ not\ (match|represent)|(could\ not|can\ ?not)\ be\ (process|pars|read|decod|open))
    | (invalid|unsupported|corrupt\w*|malformed|damaged)\ (base64\ )?KIND | maximum\ of\ \d+\ KIND\ pages";

pub fn fault(rejection: &Rejection, request: &EncodedRequest) -> Option<RejectionCause> {
    let sent = KINDS.iter().filter(|(kind, _)| request.features.contains(kind));
    let said_of = |wording: &str| {
        let mut named = sent.clone().filter(|(_, names)| rejection.says(&wording.replace("KIND", names)));
        named.next().map(|(kind, _)| *kind)
    };
    let refused = said_of(NONE_TAKEN);
    if !rejection.says(PROPERTY) {
        // A server that takes images and no PDFs says the same, so PDFs go first.
        let any = sent.clone().next_back().filter(|_| rejection.says(TEXT_ONLY)).map(|(kind, _)| *kind);
        if let Some(kind) = refused.or(any) {
            return Some(RejectionCause::Feature(kind));
        }
    }
    let kind = said_of(BAD).or(refused).filter(|_| matches!(rejection.status, 400 | 413 | 415 | 422 | 500))?;
    let files: Vec<_> = request.files.iter().filter(|file| Feature::of(&file.about) == kind).collect();
    if let Some(file) = pointed_at(rejection, &request.body, &files) {
        return Some(RejectionCause::File(file.about.clone()));
    }
    let has_new = files.iter().any(|file| file.is_new);
    let suspects = files.iter().filter(|file| file.is_new || !has_new);
    Some(RejectionCause::SomeFile(suspects.map(|file| file.about.clone()).collect()))
}

/// The one file that it names, or that lies at a path such as `messages.2.content.0`.
fn pointed_at<'a>(rejection: &Rejection, body: &str, files: &[&'a SentFile]) -> Option<&'a SentFile> {
    let block = rejection
        .find(r"\b(messages|input|contents)[.\[/](\d+)\]?[./](content|output|parts)[.\[/](\d+)")
        .and_then(|path| {
            let pointer: String = path.iter().skip(1).flatten().flat_map(|step| ["/", step.as_str()]).collect();
            Some(serde_json::from_str::<Value>(body).ok()?.pointer(&pointer)?.to_string())
        });
    let mut named = files.iter().filter(|file| match &block {
        Some(block) => block.contains(&format!("{}\"", file.base64)),
        None => file.about.name.contains('.') && rejection.message.contains(&file.about.name),
    });
    named.next().filter(|_| named.next().is_none()).copied()
}
