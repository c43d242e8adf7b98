//! Keeps each game's thread on one core, while there are as many games as cores.
//!
//! Linux wakes an engine on the core of the thread that wrote to it, so games then stay apart and
//! their caches warm. With a core to spare, a thread must be free to move there.

use std::sync::{Mutex, PoisonError};

use super::cores::{allowed, set_affinity};

static CLAIMED: Mutex<Vec<usize>> = Mutex::new(Vec::new());

/// A thread's claim on a core, for one game. Whatever the thread started meanwhile would be pinned too.
pub(crate) struct OwnCore {
    core: usize,
    /// The cores that it may use again afterwards, if it is pinned.
    unpinned: Option<Vec<usize>>,
}

impl OwnCore {
    /// Pins the thread if it gets the last core, as it does when all other games are under way.
    pub(crate) fn claim() -> Option<Self> {
        let cores = allowed().ok().filter(|_| cfg!(target_os = "linux"))?;
        let mut claimed = CLAIMED.lock().unwrap_or_else(PoisonError::into_inner);
        let core = *cores.iter().find(|core| !claimed.contains(core))?;
        claimed.push(core);
        let is_pinned = claimed.len() == cores.len() && set_affinity(&[core]).is_ok();
        Some(Self { core, unpinned: is_pinned.then_some(cores) })
    }
}

impl Drop for OwnCore {
    fn drop(&mut self) {
        if let Some(cores) = &self.unpinned {
            _ = set_affinity(cores);
        }
        CLAIMED.lock().unwrap_or_else(PoisonError::into_inner).retain(|&core| core != self.core);
    }
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use super::*;

    #[test]
    fn only_the_claim_on_the_last_core_pins_and_only_while_it_lasts() {
        let cores = allowed().unwrap();
        let others = Vec::from_iter((1..cores.len()).map(|_| OwnCore::claim().unwrap()));
        assert_eq!(allowed().unwrap(), cores);
        let last = OwnCore::claim();
        assert_eq!(allowed().unwrap(), cores[others.len()..]);
        drop(last);
        assert_eq!(allowed().unwrap(), cores);
    }
}
