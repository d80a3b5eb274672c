//! A trace as one page. It has no script, and its policy lets it load nothing.

use std::io::{self, Write};

use itertools::Itertools;

use super::super::print::escape_markup as escaped;
use super::document::{Document, Section};
use crate::page::{Bar, Block, Body, Figure};

const STYLE: &str = include_str!("../../../assets/trace.css");

pub fn print(title: &str, project: &str, document: Document) -> io::Result<()> {
    // Escaping has already masked each text and spelled out its control characters.
    let write = |text: &str| io::stdout().write_all(text.as_bytes());
    let (title, project) = (escaped(title), escaped(project));
    let links = document.titles().map(|title| escaped(&title)).enumerate();
    let links = links.map(|(index, title)| format!("<a href=\"#c{index}\">{title}</a>\n")).join("");
    write(&format!(
        "<!doctype html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\n\
         <meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'; img-src data:\">\n\
         <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n\
         <title>{title}</title>\n<style>\n{STYLE}</style></head>\n<body><header><h1>{title}</h1><p>{project}</p></header>\n\
         <nav>\n{links}</nav>\n<main>\n"
    ))?;
    document.write(section, write)?;
    write("</main></body></html>\n")
}

fn section(Section { index, title, blocks, details }: &Section) -> String {
    let mut text = format!("<section id=\"c{index}\"><h2>{}</h2>\n", escaped(title));
    text.extend(blocks.iter().map(block));
    for (title, blocks) in details {
        let blocks = blocks.iter().map(block).join("");
        text += &format!("<details><summary>{title}</summary>\n{blocks}</details>\n");
    }
    text + "</section>\n"
}

fn block(block: &Block) -> String {
    let (tag, body) = match &block.body {
        Body::Code("diff", text) => ("pre", text.split_inclusive('\n').map(diff_line).join("")),
        Body::Text(text) | Body::Code(_, text) => ("pre", escaped(text)),
        Body::Shaded(_) => ("pre", escaped(&block.body.as_text())),
        Body::Facts(all) => {
            ("table", all.iter().map(|(name, value)| row(name, "", value)).join(""))
        }
        Body::Bars(bars) => ("table", bars.iter().map(bar).join("")),
    };
    let title = match block.title.as_str() {
        "" => String::new(),
        title => format!("<h3 class=\"{:?}\">{}</h3>", block.kind, escaped(title)),
    };
    let figure = block.figure.as_ref().map_or(String::new(), |Figure { media_type, base64 }| {
        let words = escaped(&block.body.as_text());
        format!("<img alt=\"{words}\" src=\"data:{media_type};base64,{base64}\">\n")
    });
    // HTML drops a newline straight after `<pre>`, so the text's own first one is kept.
    format!("{title}<{tag}>\n{body}</{tag}>\n{figure}")
}

/// Returns a row of a table. `between` is markup for any further cells.
fn row(name: &str, between: &str, value: &str) -> String {
    format!("<tr><th>{}</th>{between}<td>{}</td></tr>\n", escaped(name), escaped(value))
}

fn diff_line(line: &str) -> String {
    match line.as_bytes().first() {
        Some(b'+') => format!("<ins>{}</ins>", escaped(line)),
        Some(b'-') => format!("<del>{}</del>", escaped(line)),
        _ => escaped(line),
    }
}

fn bar(bar: &Bar) -> String {
    let part = |(shade, thousandths): (usize, usize)| {
        format!("<span class=\"s{shade}\" style=\"width:{}%\"></span>", thousandths as f64 / 10.0)
    };
    let parts = bar.cells(1000).into_iter().map(part).join("");
    row(&bar.label, &format!("<td class=\"bar\">{parts}</td>"), &bar.note)
}
