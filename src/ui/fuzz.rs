//! The screen's entry points for the fuzzer: see `crate::fuzz`.

use crossterm::event::{Event as Input, KeyCode};
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;

use super::app::App;
use super::launch::Launch;
use super::markdown::{Piece, Stream, prose};
use super::screen;
use crate::bus::Event;
use crate::plain;

/// Checks that the pieces do not depend on how the text arrives, and each row fits and is safe to show.
pub fn markdown(bytes: &[u8]) {
    let text = String::from_utf8_lossy(bytes);
    let pieces = |chunks: &mut dyn Iterator<Item = &str>| {
        let mut stream = Stream::default();
        let settled = Vec::from_iter(chunks.flat_map(|chunk| stream.push(chunk)));
        [settled, stream.rest()].concat()
    };
    let whole = pieces(&mut [&*text].into_iter());
    assert_eq!(whole, pieces(&mut text.split_inclusive(|character| u32::from(character) % 4 == 0)));

    let width = 20 + bytes.len() % 60;
    for piece in whole {
        let Piece::Prose { indent, source } = piece else { continue };
        for row in prose(&source, indent, width) {
            let shown = row.to_string();
            assert!(
                !shown.contains(|character| plain::is_hidden(character) || character == '\n'),
                "{shown:?} is unsafe"
            );
            assert!(row.width() <= width, "{shown:?} is wider than {width}");
        }
    }
}

/// Draws the screen after `events`, and then each of the last steps in full.
pub fn show(events: Vec<Event>) {
    let mut app = App::new(Launch::default(), crate::bus::connect().0.commands);
    app.close_layers(|_| true);
    for event in events {
        app.apply(event);
    }
    for key in [KeyCode::Tab, KeyCode::Enter, KeyCode::Left, KeyCode::Left, KeyCode::Esc] {
        screen::draw(&mut Buffer::empty(Rect::new(0, 0, 100, 20)), &app);
        app.inputs(&[Input::Key(key.into())], std::time::Instant::now());
    }
}
