//! The form in which a stream was saved never makes a finding about the stream.

use blockstop_wire::Pipeline;
use blockstop_wire::finding::Code;

use crate::origin::Form;

/// For a reply that has all its findings.
pub fn allow_for_form(form: Option<Form>, pipeline: &mut Pipeline) {
    allow_for_gaps(pipeline);
    let Some(form) = form else { return };
    if matches!(form, Form::Log | Form::SseLines | Form::PythonPrint | Form::NodePrint) {
        pipeline.explain_drop("Or the rest of it is not in this file.");
        pipeline.findings_mut().retain(|finding| finding.code != Code::LastEventMissing);
    }
    let advice = match form {
        Form::NodePrint => "Print each event whole, with console.log(JSON.stringify(event)).",
        Form::PythonPrint => "Print each event whole, with print(event.model_dump_json()) or json.dumps(event).",
        _ => return,
    };
    let gaps = pipeline.findings_mut().iter_mut().filter(|finding| finding.code == Code::PrintedInPart);
    gaps.for_each(|gap| gap.advice = advice);
}

/// Where some of a reply was left out, only what the provider itself said still stands.
fn allow_for_gaps(pipeline: &mut Pipeline) {
    let findings = pipeline.findings_mut();
    if findings.iter().any(|finding| finding.code == Code::PrintedInPart) {
        findings.retain(|finding| {
            matches!(
                finding.code,
                Code::PrintedInPart
                    | Code::ProviderError
                    | Code::MalformedCall
                    | Code::LimitExceeded
                    | Code::TokenLimit
                    | Code::ContextLimit
                    | Code::Refusal
            )
        });
    }
}
