//! A trace as one page. It has no script, and its policy lets it load nothing.

use std::io::{self, Write};

use super::super::print::escape_markup as escaped;
use super::chapters::{Chapter, Document};
use crate::page::{Bar, Block, Body};

const STYLE: &str = include_str!("../../../assets/trace.css");

pub fn print(title: &str, project: &str, document: Document) -> io::Result<()> {
    // Escaping has already masked each text and spelled out its control characters.
    let write = |text: &str| io::stdout().write_all(text.as_bytes());
    let (title, project) = (escaped(title), escaped(project));
    let link = |(index, title): (usize, String)| {
        format!("<a href=\"#c{index}\">{}</a>\n", escaped(&title))
    };
    let links: String = document.titles().enumerate().map(link).collect();
    write(&format!(
        "<!doctype html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\n\
         <meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'\">\n\
         <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n\
         <title>{title}</title>\n<style>\n{STYLE}</style></head>\n<body><header><h1>{title}</h1><p>{project}</p></header>\n\
         <nav>\n{links}</nav>\n<main>\n"
    ))?;
    document.write(section, write)?;
    write("</main></body></html>\n")
}

fn section(Chapter { index, title, blocks: main, extras }: &Chapter) -> String {
    let mut text =
        format!("<section id=\"c{index}\"><h2>{}</h2>\n{}", escaped(title), blocks(main));
    for (title, extra) in extras {
        text += &format!("<details><summary>{title}</summary>\n{}</details>\n", blocks(extra));
    }
    text + "</section>\n"
}

fn blocks(blocks: &[Block]) -> String {
    let block = |block: &Block| {
        let body = match &block.body {
            Body::Code("diff", text) => format!(
                "<pre>\n{}</pre>",
                text.split_inclusive('\n').map(diff_line).collect::<String>()
            ),
            Body::Text(text) | Body::Code(_, text) => format!("<pre>\n{}</pre>", escaped(text)),
            Body::Facts(facts) => {
                let row = |(name, value): &(String, String)| {
                    format!("<tr><th>{}</th><td>{}</td></tr>\n", escaped(name), escaped(value))
                };
                format!("<table>{}</table>", facts.iter().map(row).collect::<String>())
            }
            Body::Bars(bars) => {
                format!("<table>{}</table>", bars.iter().map(bar).collect::<String>())
            }
        };
        match block.title.as_str() {
            "" => body + "\n",
            title => format!("<h3 class=\"{:?}\">{}</h3>{body}\n", block.mood, escaped(title)),
        }
    };
    blocks.iter().map(block).collect()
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
    let parts: String = bar.cells(1000).into_iter().map(part).collect();
    format!(
        "<tr><th>{}</th><td class=\"bar\">{parts}</td><td>{}</td></tr>\n",
        escaped(&bar.label),
        escaped(&bar.note)
    )
}
