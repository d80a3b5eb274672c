//! A random user and a random model on the real binary, in a pty, over many launches ("lives").
//!
//! `SOAK_STEPS` is the number of requests to the model, and `SOAK_SEED` chooses the dice. Timing
//! decides which state a key meets, so a seed gives a like run and not the very same one.

mod approvals;
mod keys;
mod life;
mod memory;
mod model;
mod processes;
mod stage;
mod text;
mod user;

use std::fs;
use std::time::{Duration, Instant};

use fastrand::Rng;
use rustix::process::Signal;

use crate::support::*;
use approvals::Approvals;
use life::Life;
use memory::Memory;
use stage::Stage;
use user::{Temper, User};

const SHORT_RUN: usize = 200;
/// The longest that a user who keeps asking may go without a request reaching the model.
const LONGEST_STANDSTILL: Duration = Duration::from_secs(120);
const ENDINGS: [Option<Signal>; 5] =
    [Some(Signal::KILL), Some(Signal::TERM), None, Some(Signal::KILL), Some(Signal::HUP)];

#[test]
#[ignore = "takes a minute, and much longer with SOAK_STEPS=5000"]
fn random_use_breaks_no_promise() {
    let steps = setting("SOAK_STEPS", SHORT_RUN);
    let mut soak = Soak::new(setting("SOAK_SEED", 1) as u64);
    let began = Instant::now();
    soak.live_short_lives(steps / 2);
    // A stray key can end a life early, and then it says too little about memory.
    let memory = loop {
        let memory = soak.live(Temper::Staying, steps / 2);
        if memory.steps() >= steps / 4 {
            break memory;
        }
    };
    soak.live_short_lives(steps);
    let logs = soak.open_every_log();
    println!(
        "{} steps, {} moves, {} lives and {logs} logs in {:.0?}\n{}\n{}",
        soak.stage.steps(),
        soak.moves,
        soak.lives,
        began.elapsed(),
        soak.approvals.summary(),
        soak.stage.model.summary(),
    );
    memory.assert_flat();
}

fn setting(name: &str, default: usize) -> usize {
    std::env::var(name).map_or(default, |text| text.parse().expect(name))
}

struct Soak {
    seed: u64,
    dice: Rng,
    stage: Stage,
    approvals: Approvals,
    lives: usize,
    moves: usize,
}

impl Soak {
    fn new(seed: u64) -> Self {
        let mut dice = Rng::with_seed(seed);
        let stage = Stage::new(dice.fork());
        Self { seed, dice, stage, approvals: Approvals::default(), lives: 0, moves: 0 }
    }

    /// Until there have been `steps` in all.
    fn live_short_lives(&mut self, steps: usize) {
        while self.stage.steps() < steps {
            let temper = [Temper::Careful, Temper::Refusing, Temper::Trusting][self.lives % 3];
            let length = self.dice.usize(5..(steps / 6).clamp(6, 80));
            self.live(temper, length);
        }
    }

    /// One launch, for `length` steps unless a key ends it sooner.
    fn live(&mut self, temper: Temper, length: usize) -> Memory {
        let mut user = User::new(temper, self.dice.fork());
        let may_continue = !self.stage.logs().is_empty();
        let model = match temper != Temper::Staying && self.lives % 2 == 1 {
            true => self.stage.any_agent(&mut self.dice),
            false => self.stage.any_server(&mut self.dice),
        };
        let flags = [model, user.flags(may_continue)].concat();
        let ending = ENDINGS[(self.seed as usize + self.lives) % ENDINGS.len()];
        self.lives += 1;
        self.stage.reset_settings();
        self.approvals.begin_life(&self.stage, temper);
        let mut life = Life::begin(&self.stage, &flags);
        let (mut memory, first) = (Memory::default(), self.stage.steps());
        let mut progress = (first, Instant::now());
        while progress.0 < first + length && user.make_a_move(&mut life) {
            self.moves += 1;
            self.approvals.check(&self.stage);
            if self.stage.steps() > progress.0 {
                progress = (self.stage.steps(), Instant::now());
                memory.sample(progress.0 - first, life.pid());
                self.stage.tidy_servers();
            }
            assert!(progress.1.elapsed() < LONGEST_STANDSTILL, "hang: the model is asked no more");
        }
        life.end(ending);
        self.approvals.check(&self.stage);
        memory
    }

    /// Gives how many there are.
    fn open_every_log(&mut self) -> usize {
        let listed = self.stage.print(&["sessions", "--all"]);
        let logs = self.stage.logs();
        self.stage.reset_settings();
        self.approvals.begin_life(&self.stage, Temper::Refusing);
        for log in &logs {
            let id = log.file_stem().unwrap().to_str().unwrap();
            assert_has(&listed, &[id]);
            for format in ["markdown", "html", "patch"] {
                self.stage.print(&["trace", id, "--format", format]);
            }
            self.stage.print(&["trace", id]);
            let exported = self.stage.sandbox.home.join("trajectory.json");
            fs::write(&exported, self.stage.print(&["trace", id, "--format", "atif"])).unwrap();
            if fs::read_to_string(log).unwrap_or_default().contains(r#""type":"prompt""#) {
                self.stage.print(&["import", "--dry-run", exported.to_str().unwrap()]);
            }
            let lines = fs::read(log).unwrap().iter().filter(|&&byte| byte == b'\n').count();
            let events = self.stage.print(&["trace", id, "--format", "jsonl"]).lines().count();
            // Each kill may tear one line.
            assert!(events + self.lives >= lines, "{id} has {lines} lines, but {events} events");

            let flags = [self.stage.any_server(&mut self.dice), vec!["--resume".into(), id.into()]];
            let mut life = Life::begin(&self.stage, &flags.concat());
            assert!(life.reach_prompt(), "{id} does not resume");
            life.end(None);
            self.approvals.check(&self.stage);
        }
        logs.len()
    }
}

impl Drop for Soak {
    fn drop(&mut self) {
        if std::thread::panicking() {
            let (seed, step, life) = (self.seed, self.stage.steps(), self.lives);
            println!("SOAK_SEED={seed} failed at step {step}, in life {life}");
        }
    }
}
