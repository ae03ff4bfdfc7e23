//! A self-contained page. Nothing that a user, model or tool wrote can run in it or load from elsewhere.

use blockstop_wire::media::Contents;
use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

use super::Section;
use crate::untrusted::is_safe_link;

const HEAD: &str = r#"<!doctype html>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; img-src data:">
<style>
:root { color-scheme: light dark; font: 15px/1.6 system-ui, sans-serif }
body { max-width: 46rem; margin: 2rem auto; padding: 0 1rem }
h2.role { font-size: .8rem; opacity: .7; margin: 2rem 0 .5rem }
pre, .typed { background: #8881; border-radius: 8px; padding: .6rem .9rem; white-space: pre-wrap; overflow-wrap: anywhere }
img { max-width: 100%; border-radius: 8px }
summary { cursor: pointer; font-size: .85rem }
blockquote { border-left: 3px solid #8884; margin-left: 0; padding-left: 1rem }
table { border-collapse: collapse } td, th { border: 1px solid #8884; padding: .2rem .6rem }
</style>
"#;

pub fn page(title: &str, sections: &[Section], contents: &Contents) -> String {
    let mut page = format!("{HEAD}<title>{0}</title>\n<h1>{0}</h1>\n", escaped(title));
    for section in sections {
        page += &match section {
            Section::Heading(name) => format!("<h2 class=\"role\">{name}</h2>\n"),
            Section::File(file) => match contents.get(&file.digest) {
                Some(base64) if file.is_image() => format!(
                    "<figure><img alt=\"\" src=\"{}\"><figcaption>{}</figcaption></figure>\n",
                    file.data_url(base64),
                    escaped(&file.name)
                ),
                Some(text) if file.is_text() => format!(
                    "<details><summary>{}</summary><pre>{}</pre></details>\n",
                    escaped(&file.name),
                    escaped(text)
                ),
                _ => format!("<p>Attached: {}</p>\n", escaped(&file.name)),
            },
            Section::Typed(text) => format!("<p class=\"typed\">{}</p>\n", escaped(text)),
            Section::Markdown(text) => {
                rendered(Parser::new_ext(text, Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH).map(defused))
            }
            Section::Code { caption, text } => {
                format!("<details open><summary>{}</summary><pre>{}</pre></details>\n", escaped(caption), escaped(text))
            }
        };
    }
    page
}

/// HTML becomes text, an image becomes a link, and a link keeps only a web or mail address.
fn defused(event: Event) -> Event {
    match event {
        Event::Html(text) | Event::InlineHtml(text) => Event::Text(text),
        Event::Start(Tag::HtmlBlock) => Event::Start(Tag::Paragraph),
        Event::End(TagEnd::HtmlBlock) => Event::End(TagEnd::Paragraph),
        Event::Start(Tag::Link { link_type, dest_url, id, .. } | Tag::Image { link_type, dest_url, id, .. }) => {
            let dest_url = if is_safe_link(&dest_url) { dest_url } else { "#".into() };
            Event::Start(Tag::Link { link_type, title: dest_url.clone(), dest_url, id })
        }
        Event::End(TagEnd::Image) => Event::End(TagEnd::Link),
        event => event,
    }
}

fn escaped(text: &str) -> String {
    rendered([Event::Text(text.into())].into_iter())
}

fn rendered<'a>(events: impl Iterator<Item = Event<'a>>) -> String {
    let mut html = String::new();
    pulldown_cmark::html::push_html(&mut html, events);
    html
}
