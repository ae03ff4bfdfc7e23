//! The outcomes of `blockstop test` as a JUnit report.

use std::io::{self, Write};

use blockstop_engine::agent_test::outcome::{ScenarioOutcome, Status};
use blockstop_recording::untrusted::printable;
use quick_xml::Writer;
use quick_xml::events::{BytesDecl, BytesText, Event};

use super::scenarios::details;

const SUITE: &str = "blockstop";

/// A test that was interrupted gets one more case, an error, so that its report cannot pass.
pub fn write(out: impl Write, outcomes: &[ScenarioOutcome], is_complete: bool) -> io::Result<()> {
    let with = |status| outcomes.iter().filter(|outcome| outcome.status == status).count();
    let unfinished = usize::from(!is_complete);
    let totals = [
        ("name", SUITE.to_owned()),
        ("tests", (outcomes.len() + unfinished).to_string()),
        ("failures", with(Status::Failed).to_string()),
        ("errors", (with(Status::Error) + unfinished).to_string()),
        ("skipped", with(Status::Skipped).to_string()),
        ("time", format!("{:.3}", outcomes.iter().fold(0.0, |sum, outcome| sum + outcome.seconds))),
    ];
    let totals = || totals.iter().map(|(name, value)| (*name, value.as_str()));
    let mut xml = Writer::new_with_indent(io::BufWriter::new(out), ' ', 2);
    xml.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
    xml.create_element("testsuites").write_inner_content(|xml| {
        xml.create_element("testsuite").with_attributes(totals()).write_inner_content(|xml| {
            outcomes.iter().try_for_each(|outcome| write_case(xml, outcome))?;
            if !is_complete {
                let case =
                    xml.create_element("testcase").with_attributes([("name", "interrupted"), ("classname", SUITE)]);
                case.write_inner_content(|xml| {
                    xml.create_element("error")
                        .with_attribute(("message", "The test was interrupted."))
                        .write_empty()
                        .map(drop)
                })?;
            }
            Ok(())
        })?;
        Ok(())
    })?;
    let mut out = xml.into_inner();
    writeln!(out).and_then(|()| out.flush())
}

fn write_case(xml: &mut Writer<impl Write>, outcome: &ScenarioOutcome) -> io::Result<()> {
    let time = format!("{:.3}", outcome.seconds);
    let case = xml.create_element("testcase");
    case.with_attributes([("name", outcome.scenario), ("classname", SUITE), ("time", &time)]).write_inner_content(
        |xml| {
            let element = match outcome.status {
                Status::Passed => None,
                Status::Failed => Some("failure"),
                Status::Skipped => Some("skipped"),
                Status::Error => Some("error"),
            };
            if let Some(name) = element {
                let message = as_xml(&outcome.message);
                let kind = outcome.failure.as_ref().map(|failure| ("type", failure.code));
                let element = xml.create_element(name).with_attribute(("message", &*message)).with_attributes(kind);
                element.write_text_content(BytesText::new(&as_xml(&details(outcome))))?;
            }
            if !outcome.notes.is_empty() {
                xml.create_element("system-out")
                    .write_text_content(BytesText::new(&as_xml(&outcome.notes.join("\n"))))?;
            }
            Ok(())
        },
    )?;
    Ok(())
}

/// XML has no way to write a control character, or either of these two.
fn as_xml(text: &str) -> String {
    printable(text).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")
}
