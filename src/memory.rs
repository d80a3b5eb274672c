//! This machine's memory, and our use of it.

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

/// Returns freed memory to the system. glibc keeps what each thread has ever needed, so without
/// this a long run holds several times what it uses.
pub fn give_back() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    {
        #[allow(unsafe_code, reason = "it takes no pointer, and any thread may call it")]
        unsafe extern "C" {
            safe fn malloc_trim(pad: usize) -> std::ffi::c_int;
        }
        malloc_trim(0);
    }
}
