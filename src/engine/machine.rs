//! What this machine has for a model: memory, cores and a graphics card.

use std::fs;
use std::path::Path;
use std::time::Duration;

use super::catalogue;
use crate::locale::t;
use crate::memory::Memory;
use crate::problem::Problem;
use crate::process::Program;
use crate::{os, plain};

const SMALLEST_WINDOW: u32 = 4096;
/// A larger window is used only if the user asks for it. Local models read it slowly, and use it badly.
const USUAL_WINDOW: u32 = 32_768;
/// What the engine takes besides the weights and the window.
const OVERHEAD: u64 = 400 << 20;
const SMALLEST_CARD: u64 = 3 << 30;
/// The address on the bus that Intel's integrated graphics always have.
const INTEGRATED_INTEL: &str = "0000:00:02.0";
const CARD_TIMEOUT: Duration = Duration::from_secs(3);

/// The maker of a graphics card.
#[derive(Clone, Copy, Debug, Eq, Ord, PartialEq, PartialOrd)]
pub enum Card {
    Intel,
    Amd,
    Nvidia,
}

#[derive(Clone, Debug)]
pub struct Machine {
    pub memory: u64,
    /// The memory of its graphics cards, where that is their own and is known.
    pub card_memory: u64,
    pub card: Option<Card>,
    pub threads: usize,
}

/// The folders of the graphics cards that Linux knows.
fn cards() -> impl Iterator<Item = std::path::PathBuf> {
    let is_card = |name: &str| name.strip_prefix("card").is_some_and(|it| it.parse::<u8>().is_ok());
    let entries = os::list_dir("/sys/class/drm");
    entries
        .filter(move |it| is_card(&it.file_name().to_string_lossy()))
        .map(|it| it.path().join("device"))
}

fn stated_memory(card: &Path) -> Option<u64> {
    fs::read_to_string(card.join("mem_info_vram_total")).ok()?.trim().parse().ok()
}

impl Card {
    /// The best card of this machine, on Linux. Integrated graphics are little faster than the processor.
    pub fn find() -> Option<Self> {
        let maker = |folder: &Path| match fs::read_to_string(folder.join("vendor")).ok()?.trim() {
            "0x1002" if stated_memory(folder) >= Some(SMALLEST_CARD) => Some(Self::Amd),
            "0x8086" if !folder.canonicalize().ok()?.ends_with(INTEGRATED_INTEL) => {
                Some(Self::Intel)
            }
            _ => None,
        };
        // The second is that of WSL.
        let drivers = ["/proc/driver/nvidia/version", "/usr/lib/wsl/lib/libcuda.so.1"];
        let nvidia = drivers.iter().any(|path| Path::new(path).exists()).then_some(Self::Nvidia);
        nvidia.or_else(|| cards().filter_map(|folder| maker(&folder)).max())
    }

    async fn memory(self) -> Option<u64> {
        let number = |text: &str| text.trim().parse::<u64>().ok();
        if self != Self::Nvidia {
            return cards().filter_map(|folder| stated_memory(&folder)).max();
        }
        let query =
            ["--query-gpu=memory.total", "--format=csv,noheader,nounits"].map(AsRef::as_ref);
        let (_, mebibytes) =
            Program::on_path("nvidia-smi")?.output(&query, CARD_TIMEOUT).await.ok()?;
        Some(mebibytes.lines().filter_map(number).sum::<u64>() << 20)
    }
}

impl Machine {
    pub async fn measure() -> Self {
        let card = Card::find();
        // This counts a container's limit, and the other leaves out a core's second thread, which does not help.
        let allowed = std::thread::available_parallelism().map_or(1, usize::from);
        let cores = sysinfo::System::physical_core_count().unwrap_or(allowed);
        Self {
            memory: Memory::now().map_or(8 << 30, |memory| memory.total),
            card_memory: async { card?.memory().await }.await.unwrap_or(0),
            card,
            threads: allowed.min(cores).max(1),
        }
    }

    /// The memory that a model may take. The rest is for the system and the user's own work.
    fn room(&self) -> u64 {
        self.memory / 5 * 4 + self.card_memory / 10 * 9
    }

    /// The memory that a model of `bytes` needs with a small window.
    fn needed(bytes: u64) -> u64 {
        bytes.saturating_add(bytes / 8).saturating_add(OVERHEAD)
    }

    pub fn fits(&self, bytes: u64) -> bool {
        Self::needed(bytes) <= self.room()
    }

    /// Fails unless the model called `name` fits, and names one that does.
    pub fn ensure_fits(&self, name: &str, bytes: u64) -> Result<(), Problem> {
        if self.fits(bytes) {
            return Ok(());
        }
        let (needed, room) = (plain::size(Self::needed(bytes)), plain::size(self.room()));
        let fix = match catalogue::suited(self).next() {
            Some(entry) => t!("engine-too-large.instead", model = &entry.name),
            None => t!("engine-too-large.none"),
        };
        Err(Problem::new(t!("engine-too-large", model = name, needed, room), fix))
    }

    /// The window for a model of `bytes`, in which a token takes `bytes_per_token`.
    pub(super) fn window(&self, bytes: u64, bytes_per_token: u64) -> u32 {
        // A model that fits on the card stays there whole, as that is several times as fast.
        let on_card = self.card_memory / 10 * 9;
        let room = if Self::needed(bytes) <= on_card { on_card } else { self.room() };
        let tokens = room.saturating_sub(bytes.saturating_add(OVERHEAD)) / bytes_per_token.max(1);
        (tokens / 1024 * 1024).clamp(SMALLEST_WINDOW.into(), USUAL_WINDOW.into()) as u32
    }

    /// The MiB in which the engine may keep conversations other than the one at hand, once `taken` bytes are in use.
    pub(super) fn spare_mebibytes(&self, taken: u64) -> u64 {
        let spare = self.room().saturating_sub(taken.saturating_add(OVERHEAD));
        (spare.min(self.memory / 4) / 2).min(4 << 30) >> 20
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_window_is_what_memory_leaves_and_a_refusal_names_a_model_that_fits() {
        let machine = |memory: u64, card: u64| Machine {
            memory: memory << 30,
            card_memory: card << 30,
            card: None,
            threads: 2,
        };
        assert_eq!(machine(4, 0).window(1_800_000_000, 196_608), 6144);
        assert_eq!(machine(64, 0).window(1_800_000_000, 196_608), USUAL_WINDOW);
        assert_eq!(machine(64, 8).window(5_700_000_000, 131_072), 12_288);
        assert_eq!(machine(1, 0).window(u64::MAX, 0), SMALLEST_WINDOW);
        let refusal = machine(8, 0).ensure_fits("big", 16_500_000_000).unwrap_err().to_string();
        assert!(refusal.contains("17.7 GiB") && refusal.contains("Qwen3.5-4B"), "{refusal}");
    }
}
