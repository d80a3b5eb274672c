//! This machine's memory, and our use of it.

use sysinfo::{MemoryRefreshKind, System};

/// The machine's free and total memory in bytes.
#[derive(Clone, Copy)]
pub struct Memory {
    pub free: u64,
    pub total: u64,
}

impl Memory {
    /// Measures the memory, within any limit of a container, or returns `None` if the system does not say.
    pub fn now() -> Option<Self> {
        let mut system = System::new().ok()?;
        system.refresh_memory_specifics(MemoryRefreshKind::nothing().with_ram());
        let total = Some(system.total_memory()).filter(|&total| total > 0)?;
        let total = system.cgroup_limits().map_or(total, |limits| limits.total_memory.min(total));
        Some(Self { free: system.available_memory().min(total), total })
    }
}

#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod glibc {
    use std::ffi::c_int;

    pub const M_TRIM_THRESHOLD: c_int = -1;
    pub const M_MMAP_THRESHOLD: c_int = -3;

    #[allow(unsafe_code, reason = "they take no pointer, and lock what they change")]
    unsafe extern "C" {
        pub safe fn mallopt(parameter: c_int, value: c_int) -> c_int;
        pub safe fn malloc_trim(pad: usize) -> c_int;
    }
}

/// Has large blocks go back to the system as they are freed. Left alone, glibc lets each thread
/// keep twice the largest block so far, such as a whole log, where [`release_free_pages`] cannot reach it.
pub fn limit_allocator_cache() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    for threshold in [glibc::M_MMAP_THRESHOLD, glibc::M_TRIM_THRESHOLD] {
        glibc::mallopt(threshold, 256 << 10);
    }
}

/// Returns the free pages between small blocks to the system.
pub fn release_free_pages() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    glibc::malloc_trim(0);
}

#[cfg(all(test, target_os = "linux", target_env = "gnu"))]
mod tests {
    fn resident_kib() -> usize {
        let status = std::fs::read_to_string("/proc/self/status").unwrap();
        let line = status.lines().find_map(|line| line.strip_prefix("RssAnon:")).unwrap();
        line.trim_end_matches("kB").trim().parse().unwrap()
    }

    /// Runs itself again, so that no other test shares the heap.
    #[test]
    fn a_thread_keeps_no_large_block_that_it_has_freed() {
        if std::env::var_os("ALONE").is_none() {
            let mut alone = std::process::Command::new(std::env::current_exe().unwrap());
            let output = alone.arg("keeps_no_large_block").env("ALONE", "1").output().unwrap();
            let said = String::from_utf8_lossy(&output.stdout);
            return assert!(said.contains("ok. 1 passed"), "{said}");
        }
        super::limit_allocator_cache();
        let before = resident_kib();
        let work = || [16 << 20, 12 << 20].map(|size| std::hint::black_box(vec![1_u8; size]).len());
        std::thread::spawn(work).join().unwrap();
        super::release_free_pages();
        let kept = resident_kib().saturating_sub(before);
        assert!(kept < 4 << 10, "{kept} KiB");
    }
}
