//! A trace as Markdown. All that came from a user, file or model is in a code block, or has its
//! punctuation escaped.

use super::Chapter;
use crate::bus::{Block, Body};
use crate::plain;

pub fn of(title: &str, project: &str, chapters: &[Chapter]) -> String {
    let mut text = format!("# {}\n\nIn {}\n", escaped(title), escaped(project));
    for chapter in chapters {
        text += &format!("\n## {}\n", escaped(&chapter.title));
        text.extend(chapter.blocks.iter().map(block));
        for (title, blocks) in &chapter.extras {
            text += &format!(
                "\n<details><summary>{title}</summary>\n{}\n</details>\n",
                blocks.iter().map(block).collect::<String>()
            );
        }
    }
    text
}

fn block(block: &Block) -> String {
    let body = block.body.as_text();
    let language = if let Body::Code(language, _) = block.body { language } else { "text" };
    let fence = plain::fence_for(&body);
    let title = if block.title.is_empty() {
        String::new()
    } else {
        format!("\n**{}**\n", escaped(&block.title))
    };
    format!("{title}\n{fence}{language}\n{}\n{fence}\n", body.trim_end_matches('\n'))
}

fn escaped(text: &str) -> String {
    let escape = |it: char| "\\`*_[]<>&~|$#!".contains(it).then_some('\\').into_iter().chain([it]);
    plain::one_line(text, 400).chars().flat_map(escape).collect()
}
