//! What every dialect must hold to, so that a new one is checked as soon as it is listed.

use blockstop_wire::answer_form::AnswerForm;
use blockstop_wire::any_dialect::unwrap_event;
use blockstop_wire::event::{BlockStart, Event, Stop, StopKind, Terminator, Usage};
use blockstop_wire::finding::Code;
use blockstop_wire::frame::Framer;
use blockstop_wire::history::DialectName;
use blockstop_wire::json::{Fields, TextPiece};
use blockstop_wire::read_request::read_request;
use blockstop_wire::reply::BlockBody;
use blockstop_wire::{Dialect, Json, Pipeline};

fn events(stop: StopKind) -> Vec<Event<'static>> {
    let piece = |text: &str| TextPiece::from(text.to_owned());
    let open = |index, kind| Event::Open { index, kind, fields: Fields::new() };
    let call = |id: &str| BlockStart::Call { id: id.into(), name: "find".into(), server: false, input: None };
    let close = |index| Event::Close { index, incomplete: false };
    vec![
        Event::Usage(Usage { input: Some(11), ..Usage::default() }),
        Event::Start { id: Some("reply".into()), model: Some("model".into()) },
        open(0, BlockStart::Thinking),
        Event::Thinking { index: 0, piece: piece("Hm.") },
        Event::Signature { index: 0, signature: "sig".into() },
        close(0),
        open(1, BlockStart::Text),
        Event::Text { index: 1, piece: piece("東京\n") },
        close(1),
        open(2, call("a")),
        open(3, call("b")),
        Event::Fragment { index: 2, piece: piece("{\"q\": ") },
        Event::Fragment { index: 3, piece: piece("{}") },
        Event::Fragment { index: 2, piece: piece("1.50}") },
        close(2),
        close(3),
        Event::Usage(Usage { output: Some(7), ..Usage::default() }),
        Event::Stop(Stop { word: String::new(), kind: stop, explanation: None }),
        Event::End(Terminator::LastEvent),
    ]
}

fn written(dialect: Dialect, stop: StopKind) -> Vec<u8> {
    let mut writer = dialect.reply_writer();
    events(stop).iter().flat_map(|event| writer.write(event)).flatten().collect()
}

fn decoded(body: &[u8]) -> Pipeline {
    let mut pipeline = Pipeline::default();
    pipeline.push(body, 0);
    pipeline.finish();
    pipeline
}

#[test]
fn a_written_reply_decodes_to_itself_with_no_finding() {
    for dialect in Dialect::ALL {
        let pipeline = decoded(&written(dialect, StopKind::Calls));
        let reply = pipeline.reply();
        assert_eq!((pipeline.dialect(), pipeline.container()), (Some(dialect), Some(dialect.api().container)));
        assert_eq!(reply.findings, [], "{dialect:?}");
        assert!(matches!(&reply.blocks[0].body, BlockBody::Thinking { text, .. } if text.as_str() == "Hm."));
        assert_eq!(reply.text(), "東京\n");
        let calls: Vec<_> = reply.calls().map(|(_, call)| (call.id.as_str(), call.raw.as_str())).collect();
        assert_eq!(calls, [("a", "{\"q\": 1.50}"), ("b", "{}")]);
        assert_eq!((reply.usage.input, reply.usage.output), (Some(11), Some(7)));
    }
}

#[test]
fn a_written_stop_keeps_its_kind() {
    for dialect in Dialect::ALL {
        for kind in [StopKind::Calls, StopKind::TokenLimit, StopKind::Refused] {
            assert_eq!(decoded(&written(dialect, kind)).reply().stop_kind(), Some(kind), "{dialect:?}");
        }
    }
}

#[test]
fn the_overloaded_event_is_an_error_that_a_retry_can_help() {
    for api in Dialect::ALL.map(Dialect::api) {
        let pipeline = decoded(&(api.framed)(api.overloaded));
        assert_eq!(pipeline.reply().findings[0].code, Code::ProviderError, "{}", api.name);
        assert_eq!(pipeline.reply().error.as_ref().and_then(|error| error.retryable), Some(true));
    }
}

#[test]
fn an_event_goes_back_into_the_envelope_that_it_came_from() {
    let (body, mut again) = (written(Dialect::BedrockInvoke, StopKind::Calls), Vec::new());
    let framed = Framer::default().push(&body, &mut |frame| {
        let inner = unwrap_event(frame.name, frame.data).unwrap();
        again.extend((inner.dialect.api().framed)(&inner.event));
    });
    assert!(framed.is_ok() && again == body);
}

#[test]
fn history_stores_a_dialect_under_the_name_that_settings_do() {
    for dialect in Dialect::ALL {
        assert_eq!(Json::of(&DialectName::from(dialect)), Json::of(&dialect));
        assert_eq!(dialect.name().parse(), Ok(dialect));
    }
}

#[test]
fn a_request_that_does_not_stream_gets_one_body_that_decodes_to_the_reply() {
    let messages = r#""messages": [{"role": "user", "content": "Go"}]"#;
    for (path, members) in [
        ("/v1/messages", messages),
        ("/model/m/invoke", messages),
        ("/model/m/converse", r#""messages": [{"role": "user", "content": [{"text": "Go"}]}]"#),
        ("/v1/chat/completions", messages),
        ("/v1/responses", r#""input": "Go""#),
        ("/v1beta/models/m:generateContent", r#""contents": [{"parts": [{"text": "Go"}]}]"#),
        ("/api/chat", messages),
    ] {
        let body = format!(r#"{{"model": "m", "stream": false, {members}}}"#);
        let form = AnswerForm::of(path, &read_request(path, &body).unwrap());
        let pipeline = decoded(&form.whole(&events(StopKind::Calls)));
        let reply = pipeline.reply();
        let calls: Vec<_> = reply.calls().map(|(_, call)| (call.id.as_str(), call.as_returned())).collect();
        assert_eq!(calls, [("a", "{\"q\": 1.50}".into()), ("b", "{}".into())], "{path}");
        assert_eq!((form.is_streamed, &*reply.text(), reply.has_errors()), (false, "東京\n", false), "{path}");
    }
}
