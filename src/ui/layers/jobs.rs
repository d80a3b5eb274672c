//! The list of jobs with the output of one of them, or the terminal of the one that the user is attached to.

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
use itertools::Itertools;
use ratatui::layout::Position;
use ratatui::style::{Color, Modifier, Style};
use ratatui::text::Span;

use crate::bus::{Command, Delta, Event, JobCommand, JobState, JobView};
use crate::locale::t;
use crate::plain;
use crate::ui::jobs::{Jobs, has_ended};
use crate::ui::keymap::Flag::{JobRuns, JobWaits};
use crate::ui::keymap::KeyAction::{Back, Confirm, LeaveJobRunning, StopJob};
use crate::ui::keymap::shared::{ENTER, ESC, POPUP};
use crate::ui::keymap::{KeyAction, KeyContext, Keymap, Letters, bind, control, letter};
use crate::ui::layer::{Context, Effect, Layer, Placement, Response, Scene};
use crate::ui::panes::prompt::Typed;
use crate::ui::panes::{Canvas, selection, view};
use crate::ui::text::{Motion, Row, Styled, Wrap};
use crate::ui::theme;

pub static LIST: Keymap = POPUP.extend(&[&[
    bind(&[ENTER], Confirm, "key-attach").when(&[JobRuns]),
    bind(&[letter('x')], StopJob, "key-stop").when(&[JobRuns]),
    bind(&[letter('L')], LeaveJobRunning, "key-leave-running").when(&[JobRuns]),
    bind(&[ESC, control('c'), control('t')], Back, "key-close"),
]]);

/// The keys while the user is attached. Terminals send Ctrl+] as Ctrl+5.
#[rustfmt::skip]
pub static ATTACHED: Keymap = Keymap::new(Letters::Terminal, &[&[
    bind(&[ESC, control('c')], Back, "key-close").unless(&[JobRuns]),
    bind(&[control('t')], KeyAction::Jobs, "key-waiting-job").when(&[JobWaits]).unless(&[JobRuns]),
    bind(&[control('t'), control(']'), control('5')], Back, "key-detach"),
]]);

/// Opens the terminal of the command that most likely needs the user, or else the list.
pub fn open(jobs: &Jobs) -> Effect {
    let waiting = jobs.waiting().map(|(job, _)| job);
    match waiting.or(jobs.awaited().filter(|_| jobs.all().len() == 1)) {
        Some(job) => Effect::open(JobTerminal { job: job.clone(), terminal: None }),
        None => Effect::open(JobList { selected: 0 }),
    }
}

fn send(job: &JobView, command: JobCommand) -> Effect {
    Effect::Send(Command::Job(job.serial, command))
}

/// The list of jobs, with the latest output of the selected one.
struct JobList {
    selected: usize,
}

impl JobList {
    /// The index of the selected job. The list may have shrunk since it was selected.
    fn index(&self, jobs: &Jobs) -> usize {
        self.selected.min(jobs.all().len().saturating_sub(1))
    }

    fn running<'a>(&self, jobs: &'a Jobs) -> Option<&'a JobView> {
        jobs.all().get(self.index(jobs)).filter(|job| !has_ended(job))
    }
}

impl Layer for JobList {
    fn draw(&self, canvas: &mut Canvas, scene: &Scene) -> Option<Position> {
        let panel = view(canvas.buffer, scene.area);
        let (width, height) = panel.size();
        let (jobs, selected) = (scene.context.jobs.all(), self.index(scene.context.jobs));
        let listed = (height / 3).max(1);
        let first = (selected + 1).saturating_sub(listed);
        let mut rows: Vec<Row> = Vec::new();
        for (index, job) in jobs.iter().enumerate().skip(first).take(listed) {
            let (mark, style) = selection(index == selected);
            rows.push(Styled::new(mark, theme::KEY).then(line(job)).row(width).style(style));
        }
        if let Some(job) = jobs.get(selected) {
            let rule = format!("{} {}", t!("jobs-process", pid = job.pid), "─".repeat(width));
            rows.push(Span::styled(rule, theme::BORDER).into());
            let wrapped = |line| Styled::of_output(line).rows(width, Wrap::Anywhere);
            let room = height.saturating_sub(rows.len());
            rows.extend(job.tail.iter().flat_map(wrapped).tail(room));
        } else {
            rows = Styled::new(&t!("jobs-empty"), theme::DIM).rows(width, Wrap::Words);
        }
        panel.draw_all(canvas.buffer, &Styled::new(&t!("jobs-title"), theme::STRONG), rows);
        let actions = [Confirm, StopJob, LeaveJobRunning, Back];
        panel.footnote(canvas.buffer, &(scene.hints)(&actions, usize::MAX), 0);
        None
    }

    fn placement(&self) -> Placement {
        Placement::Popup
    }

    fn bindings(&self, context: Context) -> KeyContext {
        LIST.context().with(JobRuns, self.running(context.jobs).is_some())
    }

    fn handle(&mut self, action: KeyAction, context: Context) -> Vec<Effect> {
        vec![match (action, self.running(context.jobs)) {
            (Confirm, Some(job)) => Effect::open(JobTerminal { job: job.clone(), terminal: None }),
            (StopJob, Some(job)) => send(job, JobCommand::Stop),
            (LeaveJobRunning, Some(job)) => send(job, JobCommand::Stay(!job.stays)),
            (KeyAction::Move(Motion::Rows(by)), _) => {
                self.selected = self.index(context.jobs).saturating_add_signed(by);
                return Vec::new();
            }
            _ => Effect::Key(action),
        }]
    }
}

/// The terminal of the command that the user is attached to.
pub struct JobTerminal {
    /// The job is copied, since the list forgets a command as soon as it has ended.
    job: JobView,
    /// The emulated terminal. It is `None` until a frame has said how large it is.
    terminal: Option<vt100::Parser>,
}

impl Layer for JobTerminal {
    fn draw(&self, canvas: &mut Canvas, scene: &Scene) -> Option<Position> {
        let panel = view(canvas.buffer, scene.area);
        let inner = panel.inner();
        canvas.seen.terminal_size = Some((inner.height, inner.width));
        let screen = self.terminal.as_ref().map(vt100::Parser::screen);
        let screen = screen.filter(|screen| screen.size() == (inner.height, inner.width));
        let rows = (0..inner.height).filter_map(|row| Some(terminal_row(screen?, row))).collect();
        panel.draw_all(canvas.buffer, &line(&self.job), rows);
        panel.footnote(canvas.buffer, &(scene.hints)(&[Back, KeyAction::Jobs], usize::MAX), 0);
        let (row, column) = screen.filter(|screen| !screen.hide_cursor())?.cursor_position();
        Some(Position::new(inner.x + column, inner.y + row))
    }

    fn bindings(&self, _: Context) -> KeyContext {
        ATTACHED.context().with(JobRuns, !has_ended(&self.job))
    }

    fn type_in(&mut self, typed: Typed) -> Option<Vec<Effect>> {
        let screen = self.terminal.as_ref().map(vt100::Parser::screen);
        let bytes = match typed {
            Typed::Key(key) => encode(key, screen.is_some_and(vt100::Screen::application_cursor)),
            Typed::Paste(text) => text.into(),
        };
        Some(vec![send(&self.job, JobCommand::Keys(bytes))])
    }

    fn update(&mut self, event: &Event, _: Context) -> Option<Effect> {
        if let Event::Live(Delta::Job(job)) = event
            && job.serial == self.job.serial
        {
            self.job = job.clone();
            self.terminal.as_mut()?.process(&job.raw);
        }
        None
    }

    fn receive(&mut self, response: Response, _: Context) -> Vec<Effect> {
        let size = self.terminal.as_ref().map(|terminal| terminal.screen().size());
        match response {
            Response::TerminalSize(rows, columns) if size != Some((rows, columns)) => {
                self.terminal = Some(vt100::Parser::new(rows, columns, 0));
                vec![send(&self.job, JobCommand::Attach { rows, columns })]
            }
            _ => Vec::new(),
        }
    }

    fn close(&mut self) -> Option<Effect> {
        Some(send(&self.job, JobCommand::Detach))
    }
}

/// The bytes that a terminal sends for `key`. `is_application` is its mode for the cursor keys.
fn encode(key: KeyEvent, is_application: bool) -> Vec<u8> {
    let cursor = |letter: char| format!("\x1b{}{letter}", if is_application { 'O' } else { '[' });
    let byte = |code| String::from(char::from(code));
    let has_control = key.modifiers.contains(KeyModifiers::CONTROL);
    let text = match key.code {
        KeyCode::Char(letter @ ('a'..='z' | 'A'..='Z' | ' ')) if has_control => {
            byte(letter as u8 & 0x1f)
        }
        KeyCode::Char(digit @ '4'..='7') if has_control => byte(digit as u8 - b'4' + 0x1c),
        KeyCode::Char(character) => character.into(),
        KeyCode::Enter => "\r".into(),
        KeyCode::Tab => "\t".into(),
        KeyCode::BackTab => "\x1b[Z".into(),
        KeyCode::Backspace => "\x7f".into(),
        KeyCode::Esc => "\x1b".into(),
        KeyCode::Up => cursor('A'),
        KeyCode::Down => cursor('B'),
        KeyCode::Right => cursor('C'),
        KeyCode::Left => cursor('D'),
        KeyCode::Home => cursor('H'),
        KeyCode::End => cursor('F'),
        KeyCode::Delete => "\x1b[3~".into(),
        KeyCode::PageUp => "\x1b[5~".into(),
        KeyCode::PageDown => "\x1b[6~".into(),
        _ => String::new(),
    };
    format!("{}{text}", if key.modifiers.contains(KeyModifiers::ALT) { "\x1b" } else { "" }).into()
}

/// The line that names a job, and says how it is doing.
fn line(job: &JobView) -> Styled {
    let (state, style) = match &job.state {
        JobState::Running => (t!("jobs-running"), theme::GOOD),
        JobState::Waiting { hidden: false } => (t!("jobs-waiting"), theme::ATTENTION),
        JobState::Waiting { hidden: true } => (t!("jobs-waiting-hidden"), theme::ATTENTION),
        JobState::Ended(how) => (how.clone(), theme::DIM),
    };
    let stays = if job.stays { format!("  {}", t!("jobs-stays")) } else { String::new() };
    Styled::new(&job.id.map_or(t!("jobs-command"), |id| t!("jobs-job", id)), theme::STRONG)
        .and(&format!("  {state}"), style)
        .and(&stays, theme::ATTENTION)
        .and(&format!("  $ {}", plain::first_line(&job.command, 300)), theme::TEXT)
}

fn terminal_row(screen: &vt100::Screen, row: u16) -> Row {
    let colour = |colour| match colour {
        vt100::Color::Default => Color::Reset,
        vt100::Color::Idx(index) => Color::Indexed(index),
        vt100::Color::Rgb(red, green, blue) => Color::Rgb(red, green, blue),
    };
    let mut styled = Styled::default();
    let cells = (0..screen.size().1).filter_map(|column| screen.cell(row, column));
    for cell in cells.filter(|cell| !cell.is_wide_continuation()) {
        let mut style = Style::new().fg(colour(cell.fgcolor())).bg(colour(cell.bgcolor()));
        style.add_modifier.set(Modifier::BOLD, cell.bold());
        style.add_modifier.set(Modifier::UNDERLINED, cell.underline());
        style.add_modifier.set(Modifier::REVERSED, cell.inverse());
        styled.push(&if cell.has_contents() { cell.contents() } else { " ".into() }, style);
    }
    Row::from(styled.spans(0..styled.text().len()))
}
