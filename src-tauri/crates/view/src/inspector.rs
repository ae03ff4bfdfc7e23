//! One exchange as the inspector shows it: each call's steps and figures, and the findings.

use blockstop_recording::cost::estimate;
use blockstop_recording::exchange::{Exchange, SharedExchange};
use blockstop_recording::headers::Headers;
use blockstop_recording::id::ExchangeId;
use blockstop_recording::recording::CloseReason;
use blockstop_recording::units::{duration, size};
use blockstop_wire::Dialect;
use blockstop_wire::diagnosis::leak_in_name;
use blockstop_wire::event::InputForm;
use blockstop_wire::finding::{Code, Finding, Place};
use blockstop_wire::frame::Container;
use blockstop_wire::input::Verdict;
use blockstop_wire::reply::{Block, BlockBody, Call, Mistake, Reply, mistakes};
use blockstop_wire::words::count;
use serde::Serialize;
use ts_rs::TS;

use crate::call_card::{CallCard, can_have_result};
use crate::moment::{ExchangeAt, Seek, Until};
use crate::spending::{Spending, SpendingView};
use crate::status::{Status, Tone};
use crate::steps::{CallStep, ToolCheck, steps};
use crate::transcript::edits::{TextFormat, update_entries};
use crate::transcript::entry::Entry;
use crate::transcript::live::live_entries;

const MOST_TEXTS: usize = 12;

#[derive(Debug, Serialize, TS)]
#[ts(export)]
pub struct ExchangeView {
    pub id: ExchangeId,
    /// It has not ended yet, whatever the moment shown.
    pub streaming: bool,
    pub moment: MomentView,
    /// The reply as the chat would draw it, for a moment in the past or a capture's recording.
    pub entries: Option<Vec<Entry>>,
    /// Its dialect and its model.
    pub about: String,
    /// The kinds of its events, to filter by.
    pub kinds: Vec<&'static str>,
    pub is_binary: bool,
    pub calls: Vec<CallView>,
    /// They take the place of the calls in a reply that has none.
    pub texts: Vec<TextView>,
    /// All of them, whatever the moment shown.
    pub findings: Vec<FindingView>,
    /// Such as `HTTP 200 · 48 events · 6.1 KB · 3.4 s · tool_use`.
    pub summary: String,
    /// `None` until the provider reports its tokens.
    pub spending: Option<SpendingView>,
    /// The form of the file that it was imported from, and what that cannot show.
    pub origin: Option<String>,
    /// It is false for a response that was imported alone.
    pub has_request: bool,
    /// It is false if the reply is not in its file, or not all of it could be read.
    pub is_reply_known: bool,
    pub method: String,
    pub url: String,
    pub request_headers: Headers,
    pub response_headers: Headers,
}

#[derive(Debug, Serialize, TS)]
pub struct MomentView {
    pub until: Until,
    /// How many events there are in all.
    pub events: u32,
    /// Where it lies on the timeline.
    pub along: u64,
    /// Such as `event 48 · 3.41 s`.
    pub label: String,
}

#[derive(Debug, PartialEq, Serialize, TS)]
pub struct FindingView {
    #[serde(flatten)]
    pub finding: Finding,
    /// Such as `Event 4, byte 310`, or `Event 4, line 12` of an imported file. `None` if it points at no event.
    pub spot: Option<String>,
    pub about_request: bool,
    /// It compares the request with an earlier reply.
    pub blames_client: bool,
}

#[derive(Debug, Serialize, TS)]
pub struct CallView {
    pub card: CallCard,
    /// Its input is still arriving.
    pub open: bool,
    /// The block of the first of the calls whose fragments were interleaved with this one's.
    pub group: usize,
    pub steps: [CallStep; 6],
    /// Such as `21 fragments · 187 B · 1.9 s`.
    pub figures: String,
    /// The path of the value being written.
    pub path: String,
    /// Its input is text, and has no tree.
    pub is_freeform: bool,
    /// What to call the raw text.
    pub raw_title: &'static str,
    /// What the raw text is, as JSON or as a freeform call's text.
    pub json: Status,
    /// Why the input cannot be run.
    pub fault: Option<Status>,
    pub result: Option<Status>,
    /// Known once it has its verdict. There are none unless a client has JSON to parse.
    pub mistakes: Option<Vec<Mistake>>,
}

/// A block of text or of thinking.
#[derive(Debug, Serialize, TS)]
pub struct TextView {
    pub block: usize,
    pub title: &'static str,
    /// It is still arriving.
    pub open: bool,
    pub figures: String,
}

/// `drawn` holds the entries of the last view. A text that has only grown since takes its blocks from there.
pub fn inspect(shared: &SharedExchange, seek: Seek, drawn: &mut Vec<Entry>) -> ExchangeView {
    let (id, exchange) = (shared.id, &mut *shared.lock());
    let until = seek.until(exchange);
    let moment = ExchangeAt::seek(id, exchange, until);
    let exchange = moment.exchange;
    let recording = &moment.exchange.recording;
    let reply = moment.reply;
    let events = exchange.pipeline.log().len();
    let timed =
        recording.chunks.last().filter(|_| recording.is_timed()).map(|last| format!(" in {}", duration(last.micros)));
    let summary = [
        recording.head.as_ref().map(|head| format!("HTTP {}", head.status)),
        recording.is_success().then(|| count(events, "event")),
        Some(size(recording.body.len()) + &timed.unwrap_or_default()),
        exchange.reply().stop.as_ref().map(|stop| stop.word.clone()),
    ];
    let about = [
        exchange.pipeline.dialect().map(|dialect| dialect.api().title),
        recording.sent.is_for_websocket().then_some("WebSocket"),
        exchange.reply().model.as_deref(),
    ];
    let calls = reply.calls().zip(reply.call_groups()).zip(mistakes(reply));
    let calls = calls.map(|(((position, call), group), mistakes)| call_view(moment, position, call, group, mistakes));
    let findings = exchange.reply().findings.iter().map(|finding| FindingView {
        finding: match finding.code {
            Code::ConnectionDropped if !exchange.reply().blocks.is_empty() => Finding {
                message: format!("{} {}", finding.message, kept_by_client(shared, exchange.reply())),
                ..finding.clone()
            },
            _ => finding.clone(),
        },
        spot: finding.code.has_place().then(|| {
            let Place { event, byte } = finding.place;
            match recording.origin.as_ref().and_then(|origin| origin.place(byte)) {
                Some(in_file) => format!("Event {event}, line {}", in_file.line),
                None => format!("Event {event}, byte {byte}"),
            }
        }),
        about_request: finding.code.is_about_request(),
        blames_client: finding.code.blames_client(),
    });
    let usage = exchange.reply().usage;
    let mut entries = None;
    if moment.is_past || shared.number.is_none() {
        update_entries(drawn, 0, live_entries(moment), TextFormat::Markdown);
        entries = Some(drawn.clone());
    }
    ExchangeView {
        id,
        streaming: recording.close.is_none(),
        moment: moment_view(moment, until),
        entries,
        about: about.into_iter().flatten().collect::<Vec<_>>().join(" · "),
        kinds: exchange.pipeline.labels().to_vec(),
        is_binary: exchange.pipeline.container() == Some(Container::Binary),
        calls: calls.collect(),
        texts: if reply.calls().next().is_none() { text_views(moment) } else { Vec::new() },
        findings: findings.collect(),
        summary: summary.into_iter().flatten().collect::<Vec<_>>().join(" · "),
        spending: Spending::of([(usage, estimate(exchange, &usage))]).view(),
        origin: recording.origin.as_ref().map(|origin| origin.form.describe()),
        has_request: exchange.request.is_some() || !recording.sent.url.is_empty(),
        is_reply_known: !recording.close.as_ref().is_some_and(CloseReason::lacks_response)
            && exchange
                .reply()
                .findings
                .iter()
                .all(|found| !matches!(found.code, Code::NotDecoded | Code::PrintedInPart)),
        method: recording.sent.method.clone(),
        url: recording.sent.url.clone(),
        request_headers: recording.sent.headers.clone(),
        response_headers: recording.head.as_ref().map_or_default(|head| head.headers.clone()),
    }
}

fn moment_view(moment: ExchangeAt, until: Until) -> MomentView {
    let exchange = moment.exchange;
    let last = (moment.log.len() as u32).checked_sub(1);
    let along = last.map_or(0, |last| exchange.along(last));
    let label = match last {
        None => "no event yet".to_owned(),
        Some(last) if exchange.recording.is_timed() => format!("event {last} · {:.2} s", along as f64 / 1e6),
        Some(last) => format!("event {last}"),
    };
    MomentView { until, events: exchange.pipeline.log().len() as u32, along, label }
}

pub(crate) fn call_view(
    moment: ExchangeAt,
    position: usize,
    call: &Call,
    group: usize,
    mistakes: Vec<Mistake>,
) -> CallView {
    let exchange = moment.exchange;
    let tools = exchange.request.as_ref().and_then(|request| request.tools.as_deref());
    let is_misnamed = leak_in_name(&call.name, tools.unwrap_or_default()).is_some();
    let mismatch = moment.reply.findings.iter().filter(|found| found.block == Some(position)).find(|found| {
        matches!(found.code, Code::SchemaMismatch | Code::UnknownTool)
            || is_misnamed && found.code == Code::MarkupLeaked
    });
    let block = &moment.reply.blocks[position];
    let run = moment.run(position);
    let run = run.as_deref();
    let (text, snapshot) = call.effective_input();
    let is_stopped = moment.reply.is_stopped_in(call);
    let json = match (&call.verdict, snapshot.error()) {
        _ if is_stopped => Status::new(Tone::Quiet, format!("stopped at byte {}", text.len())),
        (Some(Verdict::Valid(_)), _) if call.is_freeform() => Status::new(Tone::Good, "whole"),
        (None, _) if call.is_freeform() => Status::new(Tone::Quiet, "still arriving"),
        (Some(Verdict::Valid(_)), _) => {
            Status::new(Tone::Good, if text.trim().is_empty() { "empty, which means {}" } else { "valid JSON" })
        }
        (Some(Verdict::Invalid(flaw)), _) => Status::new(Tone::Bad, format!("invalid at byte {}", flaw.at)),
        (Some(Verdict::Cut(_)), _) => Status::new(Tone::Bad, format!("cut at byte {}", text.len())),
        (None, Some(error)) => Status::new(Tone::Bad, format!("not JSON from byte {}", error.at)),
        (None, None) if snapshot.is_complete() => Status::new(Tone::Quiet, "whole, and waits for block stop"),
        (None, None) => Status::new(Tone::Quiet, "not valid JSON yet"),
    };
    let result = run.filter(|_| can_have_result(moment, position)).and_then(|run| {
        let result = run.result()?;
        let size = size(result.text.len());
        Some(match run.unfinished() {
            Some(why) => Status::new(Tone::Quiet, why.name()),
            None if result.is_error => Status::new(Tone::Bad, format!("error · {size}")),
            None => Status::new(Tone::Quiet, size),
        })
    });
    let check = match mismatch.map(|found| found.code) {
        None => ToolCheck::Fits,
        Some(Code::SchemaMismatch) => ToolCheck::Mismatch,
        Some(_) => ToolCheck::NoSuchTool,
    };
    let fault = match call.fault() {
        _ if is_stopped => Some(Status::new(Tone::Quiet, "The reply was stopped before this input was whole.")),
        Some(fault) => Some(Status::new(Tone::Bad, format!("The input {fault}."))),
        None => mismatch.map(|found| Status::new(Tone::Bad, &found.message)),
    };
    let is_anthropics = matches!(exchange.pipeline.dialect(), Some(Dialect::Anthropic | Dialect::BedrockInvoke));
    CallView {
        card: CallCard::at(moment, position, call),
        open: block.closed.is_none() && call.verdict.is_none(),
        group,
        steps: steps(block, call, is_stopped, run, (exchange.has_schema_for(call) && !moment.is_past).then_some(check)),
        figures: figures(exchange, block, call.fragments.len(), call.raw.as_str()),
        path: snapshot.open_path(text),
        is_freeform: call.is_freeform(),
        raw_title: match call.form {
            InputForm::Json if is_anthropics => "partial_json, as it arrived",
            InputForm::Json => "The JSON, as it arrived",
            InputForm::Text => "The text, as it arrived",
            InputForm::Object | InputForm::Values => "The input, rebuilt as JSON",
        },
        json,
        fault,
        mistakes: call.verdict.is_some().then_some(mistakes),
        result,
    }
}

/// Such as `21 fragments · 187 B · 1.9 s`.
fn figures(exchange: &Exchange, block: &Block, fragments: usize, text: &str) -> String {
    let last = block.arrivals.last().map_or(0, |last| exchange.along(*last));
    let took = block.closed.map_or(last, |closed| closed.micros).saturating_sub(block.opened.micros);
    let took = if exchange.recording.is_timed() { format!(" · {}", duration(took)) } else { String::new() };
    format!("{} · {}{took}", count(fragments, "fragment"), size(text.len()))
}

/// The last few, since a reply with citations may have dozens.
fn text_views(moment: ExchangeAt) -> Vec<TextView> {
    let blocks = moment.reply.blocks.iter().enumerate().rev().filter(|(_, block)| !block.void);
    let views = blocks.filter_map(|(position, block)| {
        let text = block.prose().filter(|text| !text.is_empty())?;
        Some(TextView {
            block: position,
            title: if matches!(block.body, BlockBody::Text(_)) { "Text" } else { "Thinking" },
            open: block.closed.is_none() && moment.is_open(),
            figures: figures(moment.exchange, block, block.arrivals.len(), text),
        })
    });
    let mut views: Vec<_> = views.take(MOST_TEXTS).collect();
    views.reverse();
    views
}

/// What became of a dropped reply. A stream cannot show that, but a chat of ours has its rules.
fn kept_by_client(shared: &SharedExchange, reply: &Reply) -> &'static str {
    let is_our_chat = shared.number.is_some() && shared.id.row().is_some();
    match (is_our_chat, reply.has_text()) {
        (false, _) => "The stream cannot show what the receiving program kept.",
        (true, false) => "None of it is in the conversation.",
        (true, true) if reply.was_stopped => "Only its text is in the conversation.",
        (true, true) => "None of it is in the conversation, unless its text was kept by hand.",
    }
}
