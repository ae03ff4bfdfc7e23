//! A capture as a document: each request with what it added, its reply, and what was found in it.

use blockstop_recording::call_run::CallRun;
use blockstop_recording::share::exchange::ShareableExchange;
use blockstop_wire::input::Verdict;
use blockstop_wire::reply::BlockBody;

use super::sections::{Section, severity_name};

pub fn sections(exchanges: &[ShareableExchange]) -> Vec<Section<'_>> {
    let mut sections = Vec::new();
    let code = |caption: String, text: &str| Section::Code { caption, text: text.to_owned() };
    for ShareableExchange { number, note, prompt, setup, exchange, about, failure, .. } in exchanges {
        if let Some(prompt) = prompt {
            sections.extend([Section::Heading("Prompt".into()), Section::Typed(prompt)]);
        }
        let note = note.as_ref().map_or_default(|note| format!(" ({note})"));
        sections.push(Section::Heading(format!("Request {number}{note}")));
        if !about.is_empty() {
            sections.push(Section::Note(about.clone()));
        }
        sections.extend(setup.iter().map(|part| code(part.label.clone(), &part.text)));
        for (position, block) in exchange.reply().blocks.iter().enumerate().filter(|(_, block)| !block.void) {
            match (&block.body, sections.last_mut()) {
                (BlockBody::Text(text), Some(Section::Markdown(before))) => before.push_str(text.as_str()),
                (BlockBody::Text(text), _) => sections.push(Section::Markdown(text.as_str().to_owned())),
                (BlockBody::Thinking { text, .. }, _) if text.as_str().trim().is_empty() => {}
                (BlockBody::Thinking { text, .. }, _) => sections.push(code("Thinking".into(), text.as_str())),
                (BlockBody::Opaque { label, .. }, _) => sections.push(Section::Note(format!("Block {label}"))),
                (BlockBody::Call(call), _) => {
                    let verdict = match &call.verdict {
                        _ if exchange.reply().is_stopped_in(call) => "stopped",
                        verdict => verdict.as_ref().map_or("cut", Verdict::name),
                    };
                    sections.push(code(format!("Call {} ({verdict})", call.label()), call.effective_input().0));
                    sections.extend(exchange.runs.get(&position).and_then(CallRun::result).map(Section::result));
                }
            }
        }
        sections.extend(failure.iter().map(|notice| Section::Note(format!("{}.", notice.title))));
        for finding in &exchange.reply().findings {
            let said = format!(
                "{} {}: {} {}",
                severity_name(finding.severity),
                finding.code.name(),
                finding.message,
                finding.advice
            );
            sections.push(Section::Note(said));
        }
    }
    sections
}
