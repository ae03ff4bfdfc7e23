//! A self-contained page. Nothing that a user, model or tool wrote can run in it or load from elsewhere.

use blockstop_recording::untrusted::is_safe_link;
use blockstop_wire::media::Contents;

use super::mathml;
use super::sections::Section;
use crate::markdown::{self, MarkdownNode};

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
li > p, .note > div > p { margin: .2rem 0 }
.note { display: flex; gap: .5em; align-items: baseline; font-size: .9em }
.aside { font-size: .85rem; opacity: .75; overflow-wrap: anywhere }
.html { white-space: pre-wrap }
math { font-size: 1.1em } math[display=block] { margin: .8rem 0; overflow: auto hidden } mtd { padding: .25ex .4em }
menclose[notation*=strike] { text-decoration: line-through }
</style>
"#;

pub fn page(title: &str, sections: &[Section], contents: &Contents) -> String {
    let mut page = format!("{HEAD}<title>{0}</title>\n<h1>{0}</h1>\n", escaped(title));
    for section in sections {
        page += &match section {
            Section::Heading(name) => format!("<h2 class=\"role\">{name}</h2>\n"),
            Section::Note(text) => format!("<p class=\"aside\">{}</p>\n", escaped(text)),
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
            Section::Markdown(text) => all(&markdown::read(text)) + "\n",
            Section::Code { caption, text } => {
                format!("<details open><summary>{}</summary><pre>{}</pre></details>\n", escaped(caption), escaped(text))
            }
        };
    }
    page
}

fn all(nodes: &[MarkdownNode]) -> String {
    nodes.iter().map(one).collect()
}

fn one(node: &MarkdownNode) -> String {
    match node {
        MarkdownNode::Text(text) => escaped(text),
        MarkdownNode::Element { tag, children } => format!("<{tag}>{}</{tag}>", all(children)),
        MarkdownNode::Break => "<br>\n".into(),
        MarkdownNode::Rule => "<hr>".into(),
        MarkdownNode::Html { text } => format!("<p class=\"html\">{}</p>", escaped(text)),
        MarkdownNode::Code { text, .. } => format!("<pre><code>{}</code></pre>", escaped(text)),
        MarkdownNode::Maths { tex, source, display } => mathml::of(tex, *display).unwrap_or_else(|| escaped(source)),
        MarkdownNode::Link { url, children } if is_safe_link(url) => {
            format!("<a href=\"{0}\" title=\"{0}\">{1}</a>", escaped(url), all(children))
        }
        MarkdownNode::Link { children, .. } => all(children),
        MarkdownNode::Footnote { label, children } => {
            format!("<div class=\"note\"><span>{}</span><div>{}</div></div>", escaped(label), all(children))
        }
        MarkdownNode::List { start, items } => {
            let items: String = items.iter().map(|item| format!("<li>{}</li>\n", all(item))).collect();
            match start {
                Some(start) => format!("<ol start=\"{start}\">{items}</ol>"),
                None => format!("<ul>{items}</ul>"),
            }
        }
        MarkdownNode::Table { aligns, rows } => {
            let mut html = String::from("<table>");
            for (at, cells) in rows.iter().enumerate() {
                let tag = if at == 0 { "th" } else { "td" };
                html += "<tr>";
                for (cell, align) in cells.iter().zip(aligns) {
                    html += &format!("<{tag} style=\"text-align: {align}\">{}</{tag}>", all(cell));
                }
                html += "</tr>\n";
            }
            html + "</table>"
        }
    }
}

pub(crate) fn escaped(text: &str) -> String {
    let mut html = String::new();
    // Writing to a string cannot fail.
    let _ = comrak::html::escape(&mut html, text);
    html
}
