//! Keeps a thread from interrupting an engine for each line that the engine writes.
#![allow(unsafe_code)]

/// While this lasts, the thread that made it wakes only on an idle core, or when the core's program
/// waits or has had its turn. It then finds several lines at once. Engines that it starts meanwhile
/// keep this policy, and get turns that are long enough for a short search. A line may so wait for
/// milliseconds, and no clock may run.
pub(crate) struct Batching(());

impl Batching {
    /// `None` outside Linux, or if the worker's owner has chosen a scheduling policy.
    pub(crate) fn begin() -> Option<Self> {
        switch(true).then(|| Self(()))
    }
}

impl Drop for Batching {
    fn drop(&mut self) {
        switch(false);
    }
}

#[cfg(target_os = "linux")]
fn switch(is_on: bool) -> bool {
    use libc::{
        SCHED_BATCH, SCHED_OTHER, SYS_sched_getattr, SYS_sched_setattr, sched_attr, syscall,
    };

    /// Linux before 6.12 ignores it. 0 asks for the usual one, of 1 to 3 ms.
    const TIME_SLICE_NS: u64 = 20_000_000;

    let (from, to, slice) = match is_on {
        true => (SCHED_OTHER, SCHED_BATCH, TIME_SLICE_NS),
        false => (SCHED_BATCH, SCHED_OTHER, 0),
    };
    // SAFETY: zeros are a valid `sched_attr`, which outlives both calls and has the size that they are
    // told. 0 names the calling thread.
    unsafe {
        let mut policy: sched_attr = std::mem::zeroed();
        if syscall(SYS_sched_getattr, 0, &raw mut policy, size_of::<sched_attr>(), 0) != 0
            || policy.sched_policy != from as u32
        {
            return false;
        }
        (policy.sched_policy, policy.sched_runtime) = (to as u32, slice);
        syscall(SYS_sched_setattr, 0, &raw const policy, 0) == 0
    }
}

#[cfg(not(target_os = "linux"))]
fn switch(_is_on: bool) -> bool {
    false
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use super::*;

    #[test]
    fn the_policy_is_put_back() {
        let policy = || {
            let stat = std::fs::read_to_string("/proc/thread-self/stat").unwrap();
            stat.rsplit(") ").next().unwrap().split(' ').nth(38).unwrap().parse::<i32>().unwrap()
        };
        let batching = Batching::begin();
        assert_eq!(policy(), libc::SCHED_BATCH);
        drop(batching);
        assert_eq!(policy(), libc::SCHED_OTHER);
    }
}
