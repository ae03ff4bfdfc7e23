//! Attachments: each dialect's form and limits, and their way through export and import.

use base64::Engine as _;
use base64::prelude::BASE64_STANDARD;
use blockstop_app::export::{ExportFormat, conversation_document};
use blockstop_engine::importer::ImportSource;
use blockstop_view::transcript::entry::EntryItem;
use blockstop_wire::Dialect;

use crate::assert_holds;
use crate::support::provider::Answer;
use crate::support::speak::Reply;
use crate::support::world::{World, route};

pub fn png() -> Vec<u8> {
    BASE64_STANDARD
        .decode("iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8DwHwAFBQIAX8jx0gAAAABJRU5ErkJggg==")
        .unwrap()
}

#[tokio::test]
async fn attachments_go_in_each_dialects_own_form_and_survive_export_and_import() {
    // Ollama takes no PDF.
    for dialect in Dialect::ALL.into_iter().filter(|dialect| *dialect != Dialect::Ollama) {
        let mut world = World::speaking(dialect).await;
        world.put("a.png", png());
        world.put("my report.v2.pdf", "%PDF-1.4 body");
        world.put("notes.txt", "\u{feff}東京\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
        ["a.png", "my report.v2.pdf", "notes.txt"]
            .iter()
            .for_each(|name| world.engine.attachments.attach_file(world.id, &world.path(name)).unwrap());
        world.provider.will_say(Reply::new().reads("in.txt"));
        world.turn("").await;
        let sent = world.provider.last().text;
        let forms = match dialect {
            Dialect::BedrockConverse => [r#""format":"png""#, r#""name":"my-report-v2-pdf-1""#],
            Dialect::OpenaiChat => [r#""url":"data:image/png;base64,iVBOR"#, r#""filename":"my report.v2.pdf""#],
            Dialect::OpenaiResponses => ["input_image", "input_file"],
            Dialect::Gemini => [r#""mimeType":"image/png""#, r#""mimeType":"application/pdf""#],
            _ => [r#""media_type":"image/png""#, r#""type":"document""#],
        };
        assert_holds!(
            sent,
            forms[0],
            forms[1],
            &BASE64_STANDARD.encode("%PDF-1.4 body"),
            r#"<file name=\"notes.txt\">\n東京"#
        );
        assert!(world.engine.conversations.get(world.id).unwrap().attached.is_empty());

        let (file, next) = (
            conversation_document(&world.engine.conversations, world.id, ExportFormat::Json).unwrap(),
            world.next_body(),
        );
        world.engine.conversations.select(Some(world.id)).unwrap();
        world.put("chat.json", &file);
        world.id = world
            .engine
            .importer
            .import(ImportSource::Paths(vec![world.path("chat.json")]), &|_| ())
            .unwrap()
            .conversation
            .unwrap();
        assert_eq!(
            (
                conversation_document(&world.engine.conversations, world.id, ExportFormat::Json).unwrap(),
                world.next_body()
            ),
            (file, next)
        );
        assert!(matches!(&world.items().await[1], EntryItem::Imported { text, .. } if text.ends_with("old content")));
    }
}

#[tokio::test]
async fn a_file_past_a_limit_is_refused_and_one_that_a_later_model_rejects_blocks_nothing() {
    let world = World::new().await;
    world.put("big.png", [png(), vec![0; 4_000_000]].concat());
    world.put("a.zip", b"PK\x03\x04\0\0");
    assert_holds!(
        world.engine.attachments.attach_file(world.id, &world.path("a.zip")).unwrap_err(),
        "a.zip cannot be attached",
        "nor UTF-8 text"
    );
    world.engine.attachments.attach_file(world.id, &world.path("big.png")).unwrap();
    world.provider.will(Answer::error(400, "invalid_request_error", "This model does not support image input"));
    world.turn("Look").await;
    assert_holds!(world.provider.last().text, "big.png is left out");
    assert_holds!(world.notice().await.detail, "without images");

    let bedrock = World::speaking(Dialect::BedrockConverse).await;
    world.change(|options| options.route = route(bedrock.dialect, &bedrock.provider.url));
    assert_holds!(
        world.engine.attachments.attach_file(world.id, &world.path("big.png")).unwrap_err(),
        "images of up to 3.75 MB, and big.png has 4 MB"
    );
    world.turn("Again").await;
    assert_holds!(bedrock.provider.last().text, "big.png is left out");
}
