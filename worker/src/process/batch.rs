//! Keeps a thread from interrupting an engine for each line that the engine writes.
#![allow(unsafe_code)]

/// While this lasts, the thread that made it wakes only on an idle core, or when the core's program
/// waits or has had its turn. It then finds several lines at once. That can take milliseconds, so no
/// clock may run. Threads and programs that it starts meanwhile would inherit this.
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
    use libc::{SCHED_BATCH, SCHED_OTHER};
    let [from, to] = if is_on { [SCHED_OTHER, SCHED_BATCH] } else { [SCHED_BATCH, SCHED_OTHER] };
    // SAFETY: zeros are a valid `sched_param`, which outlives the call. 0 names the calling thread.
    unsafe {
        libc::sched_getscheduler(0) == from
            && libc::sched_setscheduler(0, to, &std::mem::zeroed()) == 0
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
