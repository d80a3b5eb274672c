//! A trace as Markdown. All that came from a user, file or model is in a code block, or has its
//! punctuation escaped.

use std::io;

use super::super::print;
use super::document::{Document, Section};
use crate::page::{Block, Body};
use crate::plain;

pub fn print(title: &str, project: &str, document: Document) -> io::Result<()> {
    print::out(&format!("# {}\n\nIn {}\n", escaped(title), escaped(project)))?;
    document.write(section, print::out)
}

fn section(section: &Section) -> String {
    let mut text = format!("\n## {}\n", escaped(&section.title));
    text.extend(section.blocks.iter().map(block));
    for (title, blocks) in &section.details {
        let blocks: String = blocks.iter().map(block).collect();
        text += &format!("\n<details><summary>{title}</summary>\n{blocks}\n</details>\n");
    }
    text
}

fn block(block: &Block) -> String {
    let body = block.body.as_text();
    let language = if let Body::Code(language, _) = block.body { language } else { "text" };
    let fence = plain::fence_for(&body);
    let title = match block.title.as_str() {
        "" => String::new(),
        title => format!("\n**{}**\n", escaped(title)),
    };
    format!("{title}\n{fence}{language}\n{}\n{fence}\n", body.trim_end_matches('\n'))
}

fn escaped(text: &str) -> String {
    let escape =
        |sign: char| "\\`*_[]<>&~|$#!".contains(sign).then_some('\\').into_iter().chain([sign]);
    plain::one_line(text, 400).chars().flat_map(escape).collect()
}
