//! A server's prompts and resources. Each is fetched only when the user picks it, and is handed to the composer, so the
//! model gets nothing that the user has not sent.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use base64::Engine as _;
use base64::prelude::BASE64_STANDARD;
use blockstop_recording::form::{FieldValues, FormField};
use blockstop_recording::untrusted::printable;
use blockstop_wire::media::Attachment;
use blockstop_wire::words::{count, sentence};
use rmcp::model::{
    CompletionContext, ErrorCode, GetPromptRequestParams, GetPromptResponse, Prompt, ReadResourceRequestParams,
    ReadResourceResponse,
};
use rmcp::{Peer, RoleClient, ServiceError};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use ts_rs::TS;

use super::causes::request_cause;
use super::form_schema::label;
use super::runner::ServerRunner;
use super::uri_template;
use crate::attachment::{identify, is_image_or_pdf};
use crate::error::{Error, Result};

const PREVIEW_BYTES: usize = 32 << 10;
/// A prompt's text goes into the message box. More than this is attached.
const PROMPT_BYTES: usize = 100_000;
const ASKS_MORE: &str = "asks a question first, and can do that only during a tool call";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum OfferId {
    /// By its name.
    Prompt(String),
    /// By its URI.
    Resource(String),
    /// A resource whose URI has variables.
    Template(String),
}

#[derive(Clone, Debug, Serialize, TS)]
pub struct Offer {
    pub id: OfferId,
    pub title: String,
    pub description: String,
    /// Its name or its URI, to be shown.
    pub address: String,
    /// Its arguments or variables.
    pub fields: Vec<FormField>,
}

#[derive(Debug, Default, Serialize, TS)]
pub struct OfferList {
    pub offers: Vec<Offer>,
    /// A sentence for each thing that could not be listed.
    pub problems: Vec<String>,
}

/// What the user has picked, with what they filled in.
#[derive(Debug, Deserialize, TS)]
pub struct OfferPick {
    pub server: String,
    pub id: OfferId,
    pub title: String,
    pub values: FieldValues,
}

#[derive(Debug, Default, Serialize, TS)]
pub struct OfferContent {
    /// For the message box.
    pub text: String,
    pub files: Vec<OfferFile>,
    /// A sentence for each part that no message can carry.
    pub left_out: Vec<String>,
}

#[derive(Debug, Serialize, TS)]
pub struct OfferFile {
    pub attachment: Attachment,
    pub base64: String,
    /// The start of a text.
    pub preview: Option<String>,
}

/// One server's.
pub struct Offers(pub(super) Arc<ServerRunner>);

impl Offers {
    /// Prompts, then resources, then templates. A list that fails leaves the others.
    pub async fn list(&self) -> Result<OfferList> {
        let peer = self.connect().await?;
        let (has_prompts, has_resources) = peer
            .peer_info()
            .map_or((true, true), |info| (info.capabilities.prompts.is_some(), info.capabilities.resources.is_some()));
        let (prompts, resources, templates) = tokio::join!(
            self.listed(has_prompts, peer.list_all_prompts()),
            self.listed(has_resources, peer.list_all_resources()),
            self.listed(has_resources, peer.list_all_resource_templates()),
        );
        let failures = [prompts.as_ref().err(), resources.as_ref().err(), templates.as_ref().err()];
        let mut list = OfferList::default();
        list.problems.extend(failures.into_iter().flatten().map(Error::to_string));
        list.problems.dedup();
        list.offers.extend(prompts.into_iter().flatten().map(prompt_offer));
        for each in resources.into_iter().flatten() {
            let title = each.title.unwrap_or(each.name);
            list.offers.push(offer(OfferId::Resource(each.uri), &title, each.description, Vec::new()));
        }
        for each in templates.into_iter().flatten() {
            let title = each.title.unwrap_or(each.name);
            match uri_template::fields(&each.uri_template) {
                Ok(fields) => {
                    list.offers.push(offer(OfferId::Template(each.uri_template), &title, each.description, fields));
                }
                Err(error) => list.problems.push(error.to_string()),
            }
        }
        Ok(list)
    }

    /// The values that the server suggests for each of these fields. Nothing that the user has typed is sent for that: it
    /// hears only which of its own suggestions were taken for earlier fields.
    pub async fn suggest(&self, pick: &OfferPick, fields: &[String]) -> Result<FieldValues> {
        let peer = self.connect().await?;
        let (mut suggested, mut taken) = (FieldValues::new(), HashMap::new());
        if peer.peer_info().is_some_and(|info| info.capabilities.completions.is_none()) {
            return Ok(suggested);
        }
        for field in fields {
            let context = Some(CompletionContext::with_arguments(taken.clone()));
            let completion = match &pick.id {
                OfferId::Prompt(name) => self.answer(peer.complete_prompt_argument(name, field, "", context)).await,
                OfferId::Template(uri) | OfferId::Resource(uri) => {
                    self.answer(peer.complete_resource_argument(uri, field, "", context)).await
                }
            };
            let mut values = completion?.values;
            values.retain(|value| !value.is_empty() && printable(value) == *value);
            if let Some(value) = entered(pick, field).filter(|value| values.contains(value)) {
                taken.insert(field.clone(), value.clone());
            }
            suggested.insert(field.clone(), values);
        }
        Ok(suggested)
    }

    pub async fn fetch(&self, pick: &OfferPick) -> Result<OfferContent> {
        let peer = self.connect().await?;
        let content = match &pick.id {
            OfferId::Prompt(name) => self.get_prompt(&peer, name, pick).await?,
            OfferId::Resource(uri) => self.read_resource(&peer, uri, Some(&pick.title)).await?,
            OfferId::Template(template) => {
                self.read_resource(&peer, &uri_template::expand(template, &pick.values)?, None).await?
            }
        };
        match &content.left_out[..] {
            _ if !content.text.is_empty() || !content.files.is_empty() => Ok(content),
            [] => Err(self.failure("gave nothing")),
            left_out => Err(Error::Setting(left_out.join(" "))),
        }
    }

    async fn get_prompt(&self, peer: &Peer<RoleClient>, name: &str, pick: &OfferPick) -> Result<OfferContent> {
        let arguments = pick.values.keys().filter_map(|name| Some((name.clone(), entered(pick, name)?.clone().into())));
        let mut params = GetPromptRequestParams::new(name);
        params.arguments = Some(arguments.collect());
        let GetPromptResponse::Complete(prompt) = self.answer(peer.get_prompt_once(params)).await? else {
            return Err(self.failure(ASKS_MORE));
        };
        let prompt = serde_json::to_value(prompt).unwrap_or_default();
        let messages = prompt["messages"].as_array().map_or(&[][..], Vec::as_slice);
        // A server cannot put words into the model's mouth. It gets to quote them, in the user's message.
        let is_dialogue = messages.iter().any(|message| message["role"] == "assistant");
        let (mut content, mut texts) = (OfferContent::default(), Vec::new());
        for message in messages {
            let speaker = match message["role"].as_str() {
                _ if !is_dialogue => "",
                Some("assistant") => "Assistant: ",
                _ => "User: ",
            };
            let part = &message["content"];
            match (part["type"].as_str(), part["text"].as_str(), part["uri"].as_str()) {
                (Some("text"), Some(text), _) => texts.push(format!("{speaker}{text}")),
                (Some("resource_link"), _, Some(uri)) => texts.push(format!("{speaker}{uri}")),
                _ => {
                    let body = part.get("resource").unwrap_or(part);
                    self.add_file(&mut content, body["uri"].as_str().unwrap_or(&pick.title), body);
                }
            }
        }
        // What the box shows is then all that is sent.
        let text = printable(&self.mask(texts.join("\n\n")));
        if text.len() > PROMPT_BYTES {
            self.add_file(&mut content, &pick.title, &serde_json::json!({ "text": text }));
        } else {
            content.text = text;
        }
        Ok(content)
    }

    async fn read_resource(&self, peer: &Peer<RoleClient>, uri: &str, title: Option<&str>) -> Result<OfferContent> {
        let read = self.answer(peer.read_resource_once(ReadResourceRequestParams::new(uri))).await?;
        let ReadResourceResponse::Complete(read) = read else { return Err(self.failure(ASKS_MORE)) };
        let mut content = OfferContent::default();
        let title = title.filter(|_| read.contents.len() == 1);
        for body in read.contents.iter().filter_map(|body| serde_json::to_value(body).ok()) {
            self.add_file(&mut content, title.or(body["uri"].as_str()).unwrap_or(uri), &body);
        }
        Ok(content)
    }

    fn add_file(&self, content: &mut OfferContent, name: &str, body: &Value) {
        let name = label(&self.mask(name.to_owned()), 200);
        let bytes = match (body["text"].as_str(), body["blob"].as_str().or(body["data"].as_str())) {
            (Some(text), _) => Ok(text.as_bytes().to_vec()),
            (None, data) => BASE64_STANDARD.decode(data.unwrap_or_default()).map_err(|_| "its base64 is damaged"),
        };
        let masked = |bytes: Vec<u8>| match str::from_utf8(&bytes) {
            Ok(text) if !is_image_or_pdf(&bytes) => self.mask(text.to_owned()).into_bytes(),
            _ => bytes,
        };
        match bytes.and_then(|bytes| identify(&name, masked(bytes))) {
            Ok((attachment, bytes)) => {
                let preview = str::from_utf8(&bytes).ok().filter(|_| attachment.is_text()).map(preview);
                content.files.push(OfferFile { attachment, base64: BASE64_STANDARD.encode(bytes), preview });
            }
            Err(why) => content.left_out.push(Error::Attachment { name, why: why.into() }.to_string()),
        }
    }

    async fn connect(&self) -> Result<Peer<RoleClient>> {
        let connected = self.0.connect(self.0.patience_to_start()).await;
        connected.map_err(|state| self.failure(&format!("is not available. {}", state.describe())))
    }

    /// A server may announce resources, and know nothing of templates.
    async fn listed<T>(
        &self,
        is_announced: bool,
        request: impl Future<Output = Result<Vec<T>, ServiceError>>,
    ) -> Result<Vec<T>> {
        if !is_announced {
            return Ok(Vec::new());
        }
        self.answer(async {
            match request.await {
                Err(ServiceError::McpError(error)) if error.code == ErrorCode::METHOD_NOT_FOUND => Ok(Vec::new()),
                listed => listed,
            }
        })
        .await
    }

    async fn answer<T>(&self, request: impl Future<Output = Result<T, ServiceError>>) -> Result<T> {
        let seconds = self.0.server.form.timeout_seconds;
        Err(self.failure(&match tokio::time::timeout(Duration::from_secs(seconds.into()), request).await {
            Ok(Ok(answer)) => return Ok(answer),
            Ok(Err(ServiceError::McpError(error))) => format!("refused: {}", error.message),
            Ok(Err(error)) => format!("gave no answer: {}", request_cause(&error)),
            Err(_) => format!("gave no answer for {}", count(seconds as usize, "second")),
        }))
    }

    fn failure(&self, what: &str) -> Error {
        let said = self.mask(format!("The server {} {what}", self.0.server.form.name));
        Error::Setting(sentence(&label(&said, 600)))
    }

    fn mask(&self, text: String) -> String {
        self.0.server.keychain.secrets.mask(text)
    }
}

fn entered<'a>(pick: &'a OfferPick, field: &str) -> Option<&'a String> {
    pick.values.get(field)?.first().filter(|value| !value.is_empty())
}

fn preview(text: &str) -> String {
    let (start, rest) = text.split_at(text.floor_char_boundary(PREVIEW_BYTES));
    let more = if rest.is_empty() { String::new() } else { format!("\n… and {} more", count(rest.len(), "byte")) };
    printable(start) + &more
}

fn offer(id: OfferId, title: &str, description: Option<String>, fields: Vec<FormField>) -> Offer {
    let (OfferId::Prompt(address) | OfferId::Resource(address) | OfferId::Template(address)) = &id;
    let description = label(&description.unwrap_or_default(), 300);
    Offer { title: label(title, 200), description, address: label(address, 300), fields, id }
}

fn prompt_offer(prompt: Prompt) -> Offer {
    let fields = prompt.arguments.into_iter().flatten().map(|argument| FormField {
        title: label(argument.title.as_ref().unwrap_or(&argument.name), 120),
        description: label(&argument.description.unwrap_or_default(), 500),
        required: argument.required == Some(true),
        name: argument.name,
        ..FormField::default()
    });
    let title = prompt.title.unwrap_or_else(|| prompt.name.clone());
    offer(OfferId::Prompt(prompt.name), &title, prompt.description, fields.collect())
}
