//! Shows how far the engine is, with the time that is left by the pace that it has kept before.

use std::path::PathBuf;
use std::sync::{Mutex, OnceLock};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::bus::{Delta, Preparation, Stage};
use crate::model::Reporter;
use crate::os;
use crate::workspace::write_private;

/// Fewer tokens than this are read in a moment, and say little of the pace.
const FEW_TOKENS: u64 = 32;
/// A prompt shorter than this is a trial of the engine, and no conversation.
const SHORT_PROMPT: u64 = 128;
/// The milliseconds that a load takes for each GiB, until one has been timed.
const USUAL_LOAD_MS: u64 = 2000;

/// How quick the engine has been with a model.
#[derive(Clone, Copy, Default, Deserialize, Serialize)]
struct Pace {
    load_ms: Option<u64>,
    tokens_per_second: Option<f64>,
}

#[derive(Default)]
struct Readings {
    shown: Option<Preparation>,
    /// The time that went into what the engine has read since its cache was last saved.
    unsaved: Duration,
}

pub(super) struct Gauge {
    pub reporter: OnceLock<Reporter>,
    /// The file that keeps the pace.
    file: PathBuf,
    readings: Mutex<Readings>,
}

impl Gauge {
    pub fn new(file: PathBuf) -> Self {
        Self { reporter: OnceLock::new(), file, readings: Mutex::default() }
    }

    fn pace(&self) -> Pace {
        let text = os::read_start(&self.file, 200).unwrap_or_default();
        serde_json::from_slice(&text).unwrap_or_default()
    }

    fn keep(&self, pace: Pace) {
        let _ = write_private(&self.file, &serde_json::to_vec(&pace).unwrap_or_default());
    }

    fn show(&self, preparation: Option<Preparation>) {
        if std::mem::replace(&mut os::lock(&self.readings).shown, preparation) != preparation {
            self.reporter.get().inspect(|report| report(Delta::Engine(preparation)));
        }
    }

    pub fn clear(&self) {
        self.show(None);
    }

    /// Shows that `done` of the `total` bytes are converted, unless that is no news.
    pub fn converting(&self, began: Instant, done: u64, total: u64) {
        let seconds = began.elapsed().as_secs_f64() * total as f64 / done as f64;
        let expected = Duration::try_from_secs_f64(seconds.ceil()).ok();
        self.show(Some(Preparation { stage: Stage::Converting, began, expected }));
    }

    /// Shows that a model of `bytes` is being loaded from now on.
    pub fn loading(&self, bytes: u64) {
        let expected = self.pace().load_ms.unwrap_or(USUAL_LOAD_MS * (1 + (bytes >> 30)));
        let expected = Some(Duration::from_millis(expected));
        self.show(Some(Preparation { stage: Stage::Loading, began: Instant::now(), expected }));
    }

    pub fn loaded(&self, time: Duration) {
        self.keep(Pace { load_ms: Some(time.as_millis() as u64), ..self.pace() });
    }

    /// Takes in a frame of a reply. Those ahead of its first token say how far the prompt is read.
    pub fn observe(&self, frame: &Value) {
        let Some(progress) = frame.get("prompt_progress") else { return self.clear() };
        let count = |name: &str| progress[name].as_u64().unwrap_or(0);
        let (total, done) =
            ["total", "processed"].map(|it| count(it).saturating_sub(count("cache"))).into();
        let time = Duration::from_millis(count("time_ms").min(u32::MAX.into()));
        let measured = (done >= FEW_TOKENS).then(|| done as f64 / time.as_secs_f64());
        if done >= total {
            if count("total") >= SHORT_PROMPT {
                os::lock(&self.readings).unsaved += time;
            }
            measured.inspect(|_| self.keep(Pace { tokens_per_second: measured, ..self.pace() }));
            return self.clear();
        } else if total < FEW_TOKENS {
            return self.clear();
        }
        let pace = measured.or_else(|| self.pace().tokens_per_second);
        let expected = pace.and_then(|pace| Duration::try_from_secs_f64(total as f64 / pace).ok());
        let began = Instant::now().checked_sub(time).unwrap_or_else(Instant::now);
        self.show(Some(Preparation { stage: Stage::Reading(total), began, expected }));
    }

    /// Whether more than `least` time has gone into reading since this was last so.
    pub fn take_unsaved(&self, least: Duration) -> bool {
        let unsaved = &mut os::lock(&self.readings).unsaved;
        *unsaved > least && !std::mem::take(unsaved).is_zero()
    }
}
