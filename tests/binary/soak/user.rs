//! The random user. Each move starts at the prompt, and has at most two Enters in it: it takes three
//! to open the set-up, choose a form and give that an address.

use std::thread::sleep;
use std::time::Duration;

use fastrand::Rng;

use super::keys::{self, DOWN, ESC, F3, paste};
use super::life::{LARGEST, Life};
use super::text::{self, one_of};
use crate::support::F5;

/// `/approve` is not among them, or a refusing user could recall it from the history.
#[rustfmt::skip]
const COMMANDS: [&str; 47] = [
    "/help", "/model", "/model other", "/model text", "/model native", "/model auto",
    "/plan", "/plan off", "/plan off", "/new", "/diff", "/diff session", "/undo", "/undo", "/redo",
    "/resume", "/inspect", "/inspect 2", "/context", "/time", "/rewind", "/rewind 3", "/compare",
    "/step", "/break edit_file", "/break error", "/unbreak", "/unbreak", "/compact", "/copy",
    "/search", "/history", "/jobs", "/theme", "/language", "/mouse", "/setup", "/finish", "/store",
    "/cost", "/think", "/blame app.py", "/profile", "/resample", "/watch off", "/commit",
    "/nonsense",
];
const SHELL_LINES: [&str; 4] = ["!echo 你好", "!soak-noise", "!soak-family", "!soak-ask"];
/// How long the user looks for what a key should bring up. Nothing fails if it does not come.
const GLANCE: Duration = Duration::from_millis(150);

#[derive(Clone, Copy, PartialEq)]
pub enum Temper {
    /// Does everything but approve.
    Refusing,
    /// Is asked for everything, and decides at random.
    Careful,
    /// Also lets things go ahead unasked.
    Trusting,
    /// Trusts, and does not mean to quit.
    Staying,
}

pub struct User {
    temper: Temper,
    dice: Rng,
}

impl User {
    pub fn new(temper: Temper, dice: Rng) -> Self {
        Self { temper, dice }
    }

    pub fn flags(&mut self, may_continue: bool) -> Vec<String> {
        let mut flags = Vec::new();
        if may_continue && self.temper != Temper::Staying && self.dice.u8(..3) > 0 {
            flags.push("--continue");
        }
        if self.temper.trusts() {
            flags.extend(["--approve", one_of(&mut self.dice, &["edits", "all"])]);
        }
        flags.extend(["--colors", one_of(&mut self.dice, &["truecolor", "256", "16", "none"])]);
        flags.into_iter().map(String::from).collect()
    }

    /// False once the program has ended.
    pub fn make_a_move(&mut self, life: &mut Life) -> bool {
        if !life.reach_prompt() {
            return false;
        }
        match self.dice.u8(..100) {
            0..14 => self.mash(life, 1),
            14..24 => self.command(life),
            24..28 => self.resize(life),
            28..30 => life.press(ESC),
            30..32 => life.press(&paste(&text::words(&mut self.dice, 250))),
            32 => enter(life, one_of(&mut self.dice, &SHELL_LINES)),
            33 if self.temper.trusts() => life.press(&format!("{F3}{DOWN}\r")),
            34..37 if self.temper != Temper::Refusing => self.take_back(life),
            _ => self.attend(life),
        }
        true
    }

    /// Does what the status bar calls for, so that the work goes on.
    fn attend(&mut self, life: &mut Life) {
        let bar = life.status_bar();
        match bar.split_whitespace().next().unwrap_or("") {
            _ if bar.contains("recorded") => life.quit(),
            _ if bar.contains("帮助") => enter(life, "/language en"),
            _ if bar.contains("plan") && self.dice.bool() => enter(life, "/plan off"),
            "REVIEW" => self.review(life),
            "PAUSED" if self.dice.u8(..3) == 0 => self.mash_in_pane(life),
            "PAUSED" if bar.contains("step mode") => enter(life, "/step"),
            "PAUSED" => life.press(F5),
            "INPUT" => life.press("\x14Ada\r"),
            "IDLE" | "QUESTION" => self.prompt(life),
            _ if self.dice.u8(..10) == 0 => self.prompt(life),
            _ => self.pause(200),
        }
    }

    /// It is typed behind the probe, so by the focus rule none of its letters may decide anything.
    fn prompt(&mut self, life: &mut Life) {
        let more = paste(&text::words(&mut self.dice, 10));
        life.press(&format!(" yes, add any day {more} \r"));
        self.pause(100);
    }

    fn review(&mut self, life: &mut Life) {
        life.press("\x03\t");
        if !life.watch_for("n reject", GLANCE) {
            return self.mash(life, 0);
        }
        let comment = format!("c{}\r", paste(&text::words(&mut self.dice, 5)));
        let edit = format!("i{}\x13", paste("# by hand "));
        let allow = format!("p\r{DOWN}\r");
        let answers: &[&str] = match self.temper {
            Temper::Refusing => &["n", "d", "d", &comment],
            Temper::Careful => &["y", "y", "a", "a", "n", "d", "e", &comment, &edit],
            Temper::Trusting | Temper::Staying => &["y", "a", "a", "a", "d", &edit, &allow],
        };
        match self.dice.u8(..4) {
            0 => self.mash(life, 1),
            _ => {
                let answer = one_of(&mut self.dice, answers);
                life.decide(&answer[..1], &answer[1..]);
            }
        }
        self.pause(50);
    }

    fn command(&mut self, life: &mut Life) {
        let command = one_of(&mut self.dice, &COMMANDS);
        enter(life, command);
        self.pause(100);
        self.mash(life, usize::from(self.temper != Temper::Refusing));
    }

    /// Ends the turn, and carries out whatever is then offered.
    fn take_back(&mut self, life: &mut Life) {
        life.press(ESC);
        life.watch_for("IDLE", GLANCE);
        enter(life, one_of(&mut self.dice, &["/undo", "/undo", "/redo", "/diff", "/rewind"]));
        // Only a rewind has a menu. Elsewhere this Enter meets an empty prompt.
        life.press("\r");
        if life.watch_for("REVIEW", GLANCE) {
            life.press("\t");
            life.decide(one_of(&mut self.dice, &["y", "y", "d"]), "");
        }
    }

    fn resize(&mut self, life: &mut Life) {
        for _ in 0..3 {
            life.resize((self.dice.u16(1..50), self.dice.u16(1..16)));
            self.pause(30);
            self.mash(life, 0);
        }
        life.resize((self.dice.u16(60..=LARGEST.0), self.dice.u16(16..=LARGEST.1)));
    }

    fn mash_in_pane(&mut self, life: &mut Life) {
        life.press("\x03\t");
        self.mash(life, 1);
    }

    /// Random keys, in a few bursts, with up to `enters` Enters. A refusing user's comes last, so that
    /// nothing can be confirmed in a menu that it opens.
    fn mash(&mut self, life: &mut Life, mut enters: usize) {
        let may_decide = self.temper != Temper::Refusing;
        let bursts = self.dice.usize(1..6);
        for burst in 1..=bursts {
            let length = self.dice.usize(1..8);
            let mut keys =
                String::from_iter((0..length).map(|_| keys::any(&mut self.dice, may_decide)));
            if enters > 0 && (may_decide || burst == bursts) && self.dice.u8(..3) == 0 {
                enters -= 1;
                keys.push('\r');
            }
            if self.temper != Temper::Staying && self.dice.u8(..60) == 0 {
                keys.push(keys::letter(&mut self.dice, "\x03\x04"));
            }
            match keys.len() {
                1 => life.decide(&keys, ""),
                _ => life.press(&keys),
            }
            self.pause(25);
        }
    }

    fn pause(&mut self, most_milliseconds: u64) {
        sleep(Duration::from_millis(self.dice.u64(..=most_milliseconds)));
    }
}

/// In place of the probe.
fn enter(life: &mut Life, line: &str) {
    life.press(&format!("\x03{}\r", paste(line)));
}

impl Temper {
    pub fn trusts(self) -> bool {
        matches!(self, Self::Trusting | Self::Staying)
    }
}
