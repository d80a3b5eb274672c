//! This machine's memory.

use sysinfo::{MemoryRefreshKind, System};

/// In bytes.
#[derive(Clone, Copy)]
pub struct Memory {
    pub free: u64,
    pub total: u64,
}

impl Memory {
    /// `None` where the system does not say.
    pub fn now() -> Option<Self> {
        let mut system = System::new().ok()?;
        system.refresh_memory_specifics(MemoryRefreshKind::nothing().with_ram());
        (system.total_memory() > 0)
            .then(|| Self { free: system.available_memory(), total: system.total_memory() })
    }
}
