//! A page's HTML as Markdown.

use std::collections::HashMap;

use htmd::element_handler::Handlers;
use htmd::node::Node;
use htmd::options::{BulletListMarker, NestingDepthLimit, Options};
use htmd::{Element, HtmlToMarkdown};
use itertools::Itertools;
use reqwest::Url;

use crate::plain;

const DEEPEST: usize = 1000;
/// The conversion takes stack for each level of nesting.
const STACK_BYTES: usize = 64 << 20;
const SKIPPED: [&str; 7] = ["head", "script", "style", "template", "svg", "nav", "iframe"];
/// The elements that need no end tag.
const UNNESTED: &str = "area base br col embed hr img input link meta param source track wbr a p li dd dt td th tr option path";

/// Converts `html` on a thread of its own. Its links are made absolute from `base`.
pub async fn of(html: String, base: Url) -> Result<String, String> {
    let (sender, receiver) = tokio::sync::oneshot::channel();
    let work = move || sender.send(convert(&html, base));
    let _ = std::thread::Builder::new().stack_size(STACK_BYTES).spawn(work);
    receiver.await.unwrap_or(Err("The page's HTML could not be read.".into()))
}

fn convert(html: &str, base: Url) -> Result<String, String> {
    let too_deep = || format!("The page's HTML is nested over {DEEPEST} deep, and was not read.");
    if is_too_deep(html) {
        return Err(too_deep());
    }
    let options = Options {
        bullet_list_marker: BulletListMarker::Dash,
        ul_bullet_spacing: 1,
        ol_number_spacing: 1,
        pad_table_cells: false,
        bare_pre_as_code_block: true,
        nesting_depth_limit: NestingDepthLimit::Error(DEEPEST),
        ..Options::default()
    };
    let tree = HtmlToMarkdown::builder()
        .scripting_enabled(false)
        .build()
        .html_to_tree(html)
        .map_err(|_| too_deep())?;
    let root = tree.root();
    let first = |tag: &str| root.find(|node| node.tag_name() == Some(tag));
    let base = first("base").and_then(|node| base.join(&node.attr("href")?).ok()).unwrap_or(base);
    let link = move |handlers: &dyn Handlers, element: &Element| {
        let text = handlers.walk_children_content(element.node, element.context);
        let href = element.node.attr("href").filter(|href| !href.starts_with('#'));
        let target = href
            .and_then(|href| base.join(&href).ok())
            .filter(|url| url.scheme().starts_with("http"));
        let target = target.filter(|_| !text.trim().is_empty() && !is_in_code(element.node));
        Some(target.map(|url| format!("[{}]({url})", text.trim())).unwrap_or(text).into())
    };
    // A picture's address may be all of its data.
    let picture = |_: &dyn Handlers, element: &Element| {
        let words = element.node.attr("alt").filter(|words| !words.trim().is_empty())?;
        Some(format!("(picture: {})", plain::one_line(&words, 200)).into())
    };
    // Markdown has no table without a heading.
    let table = |handlers: &dyn Handlers, element: &Element| {
        if element.node.find(|node| node.tag_name() == Some("th")).is_some() {
            return handlers.fallback(element);
        }
        let mut text = String::new();
        for part in element.node.children().iter() {
            for row in part.children().iter().filter(|row| row.tag_name() == Some("tr")) {
                let cells = row.children();
                let cells = cells.iter().filter(|cell| cell.tag_name().is_some());
                text += &cells
                    .map(|cell| {
                        handlers.walk_children_content(&cell, element.context).trim().to_owned()
                    })
                    .join(" | ");
                text.push('\n');
            }
        }
        Some(format!("\n\n{text}\n").into())
    };
    let builder = HtmlToMarkdown::builder()
        .options(options)
        .skip_tags(SKIPPED.into())
        .add_handler(vec!["table"], table);
    let text = builder
        .add_handler(vec!["a"], link)
        .add_handler(vec!["img"], picture)
        .build()
        .convert(&tree)
        .map_err(|_| too_deep())?;
    if !text.trim().is_empty() {
        return Ok(text);
    }
    let refresh = root.find(|node| {
        node.attr("http-equiv").is_some_and(|name| name.eq_ignore_ascii_case("refresh"))
    });
    Ok(match refresh.as_ref().and_then(|node| node.attr("content")) {
        Some(target) => format!(
            "(The page has no text. It forwards a browser: {})",
            plain::one_line(&target, 500)
        ),
        None => "(The page has no text. It may be built by scripts, which are not run.)".into(),
    })
}

/// Whether `node` is in a block of code, where a link would garble the text.
fn is_in_code(node: &Node) -> bool {
    std::iter::successors(node.parent(), Node::parent)
        .any(|outer| matches!(outer.tag_name(), Some("pre" | "code")))
}

/// Whether far too many elements are open at once. Parsing takes time that is quadratic in their number.
fn is_too_deep(html: &str) -> bool {
    let (mut open, mut depth) = (HashMap::<&str, usize>::new(), 0);
    // In a script or a style, a `<` starts no tag but the one that ends it.
    let mut raw: Option<&str> = None;
    html.split('<').skip(1).any(|tag| {
        let rest = tag.strip_prefix('/').unwrap_or(tag);
        let name = rest.split(|sign: char| !sign.is_ascii_alphanumeric()).next().unwrap_or("");
        match raw {
            Some(outer) if rest.len() < tag.len() && name.eq_ignore_ascii_case(outer) => raw = None,
            Some(_) => return false,
            None => {
                raw = ["script", "style"]
                    .into_iter()
                    .find(|raw| rest.len() == tag.len() && name.eq_ignore_ascii_case(raw))
            }
        }
        let is_whole =
            rest.split_once('>').is_none_or(|(inside, _)| inside.ends_with('/') && name != "div");
        if name.starts_with(char::is_alphabetic)
            && !is_whole
            && !plain::is_listed(UNNESTED, &name.to_lowercase())
        {
            let count = open.entry(name).or_default();
            let now = if rest.len() < tag.len() { count.saturating_sub(1) } else { *count + 1 };
            depth = depth + now - std::mem::replace(count, now);
        }
        depth > 5 * DEEPEST
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    async fn converted(html: &str) -> Result<String, String> {
        of(html.into(), "http://a.test/docs/x".parse().unwrap()).await
    }

    #[tokio::test]
    async fn a_page_keeps_its_words_code_and_links_and_loses_its_machinery() {
        let html = "<head><style>p{}</style></head><nav>menu</nav><h1>Use <a href='#use'>it</a></h1><script>x()</script>\
            <p>See <a href='../api'>the API</a> <img alt='a plot' src='data:image/png;base64,AAAA'></p><pre>a &lt; b</pre>";
        let wanted =
            "# Use it\n\nSee [the API](http://a.test/api) (picture: a plot)\n\n```\na < b\n```";
        assert_eq!(converted(html).await.as_deref(), Ok(wanted));
    }

    #[tokio::test]
    async fn code_tables_and_a_base_survive_and_an_empty_page_says_why() {
        let script = format!("<script>{}</script>", "if(i<n)f(a=>a);".repeat(9000));
        let html = "<base href='/v2/'><pre><code>f(a: <a href='u8'>u8</a>)</code></pre><table><tr><td>a</td><td><a href='b'>b</a></td><tr><td>c</td></table>";
        let wanted = "```\nf(a: u8)\n```\n\na | [b](http://a.test/v2/b)\nc";
        assert_eq!(converted(&format!("{script}{html}")).await.as_deref(), Ok(wanted));
        assert!(converted(&script).await.unwrap().contains("built by scripts"));
        assert!(
            converted("<meta http-equiv=refresh content='0; url=/new'>")
                .await
                .unwrap()
                .contains("url=/new")
        );
    }

    #[tokio::test]
    async fn nesting_up_to_the_limit_is_read_and_more_is_refused() {
        assert_eq!(converted(&("<div>".repeat(DEEPEST - 5) + "x")).await.as_deref(), Ok("x"));
        for depth in [2 * DEEPEST, 1_000_000] {
            assert!(converted(&"<div>".repeat(depth)).await.unwrap_err().contains("nested over"));
        }
    }
}
