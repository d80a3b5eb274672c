//! Ctrl+C, other keyboard layouts and encoded pastes, on a clock of the test's own.

use crossterm::event::KeyEventState;

use super::*;

fn chord(letter: char, held: KeyModifiers) -> Input {
    Input::Key(KeyEvent::new(KeyCode::Char(letter), held))
}

fn control(letter: char) -> Input {
    chord(letter, KeyModifiers::CONTROL)
}

fn cancelled() -> Vec<Event> {
    logged(json!([{"type": "end", "ending": "cancelled", "message": ""}]))
}

#[test]
fn ctrl_c_interrupts_and_its_quick_repeat_neither_quits_nor_clears() {
    let quit = Output::Io(Owner::App, Io::Quit);
    let kept = Output::Io(Owner::Composer, Io::Remember("next".into()));
    for (draft, later) in [("", quit), ("next", kept)] {
        let (mut app, start) = (after(opening()), Instant::now());
        app.input(Input::Paste(draft.into()));
        app.inputs(&[control('c')], start);
        assert_eq!(io(&mut app), [Output::Send(Command::Cancel)]);
        cancelled().into_iter().for_each(|event| app.apply(event));
        app.inputs(&[control('c')], start + Duration::from_millis(400));
        assert_eq!((io(&mut app), &*prompt(&app)), (vec![], draft));
        app.inputs(&[control('c')], start + Duration::from_millis(800));
        assert_eq!((io(&mut app), &*prompt(&app)), (vec![later], ""));
    }
}

#[test]
fn ctrl_c_closes_what_is_open_before_it_interrupts_or_quits() {
    for events in [opening(), [opening(), cancelled()].concat()] {
        let key = |code: KeyCode| vec![Input::Key(code.into())];
        let model = vec![Input::Paste("/model ".into()), Input::Key(KeyCode::Enter.into())];
        let chords = ['r', 's', 'o', 't'].map(|letter| vec![control(letter)]);
        for opener in [key(KeyCode::F(1)), key(KeyCode::F(3)), model].into_iter().chain(chords) {
            let mut app = after(events.clone());
            app.inputs(&opener, Instant::now());
            io(&mut app);
            app.inputs(&[control('c')], Instant::now());
            assert_eq!((io(&mut app), app.focus()), (vec![], Some(Focus::Prompt)), "{opener:?}");
            assert!(app.search().is_none() && app.state().composer.completion().is_none());
        }
    }
    let mut app = after([opening(), cancelled()].concat());
    press(&mut app, &[KeyCode::Tab]);
    app.input(control('c'));
    assert_eq!((io(&mut app), app.focus()), (vec![], Some(Focus::Prompt)));
}

#[test]
fn the_editing_keys_work_on_any_layout_and_with_caps_lock() {
    let caps_lock = |letter| {
        let key = KeyEvent::new(KeyCode::Char(letter), KeyModifiers::CONTROL);
        Input::Key(KeyEvent { state: KeyEventState::CAPS_LOCK, ..key })
    };
    let alt = |letter| chord(letter, KeyModifiers::ALT);
    for (keys, left) in [
        (vec![control('ц')], "один "),
        (vec![control('ς')], "один "),
        (vec![caps_lock('Ц')], "один "),
        (vec![caps_lock('W')], "один "),
        (vec![control('ф'), alt('в')], " два"),
        (vec![chord('И', KeyModifiers::ALT | KeyModifiers::SHIFT), control('κ')], "один "),
        (vec![control('о'), chord('я', KeyModifiers::NONE)], "один два\nя"),
    ] {
        let mut app = launch(Some("small:9b"));
        app.input(Input::Paste("один два".into()));
        app.inputs(&keys, Instant::now());
        assert_eq!(prompt(&app), left, "{keys:?}");
    }
}

#[test]
fn an_encoded_paste_keeps_its_lines_in_the_prompt_and_in_a_comment() {
    let paste = || Input::Paste("a\x1b[13u\x1b[106;5ub\x1b[27;5;106~\x1b[9uc\r\nd".into());
    let mut app = launch(Some("small:9b"));
    app.input(paste());
    assert_eq!(prompt(&app), "a\nb\n\tc\nd");

    let mut app = reviewing(several_files());
    press(&mut app, &[KeyCode::Char('с')]);
    app.input(paste());
    assert_eq!(app.state().review().unwrap().entry().unwrap().field.text(), "a\nb\n\tc\nd");
}
