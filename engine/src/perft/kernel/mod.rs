//! The kernel, which counts the last two plies, and the choice of its instruction set at run time.

mod batch;
mod children;
mod count;
mod last_plies;
mod null_move;
mod rays;
mod safety;
#[cfg(test)]
mod tests;

use std::fmt;
use std::str::FromStr;

pub(super) use batch::Batch;
pub(super) use last_plies::LastPlies;

#[cfg(target_arch = "x86_64")]
use super::lanes::{avx2, avx512};
use super::position::Position;

const NAMES: [&str; 3] = ["avx512", "avx2", "portable"];

/// Code for the last plies that this CPU can run: `avx512`, `avx2` or `portable`.
///
/// Parsing takes those names and `auto`, and refuses a kernel that the CPU lacks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Kernel(Choice);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Choice {
    #[cfg(target_arch = "x86_64")]
    Avx512(avx512::Avx512),
    #[cfg(target_arch = "x86_64")]
    Avx2(avx2::Avx2),
    Portable,
}

/// Why a kernel cannot be used.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum KernelError {
    /// No kernel has this name.
    #[error("unknown kernel {0:?}: expected auto, avx512, avx2 or portable")]
    Unknown(String),
    /// The CPU lacks the kernel's instructions.
    #[error("this CPU cannot run the {0} kernel; its best is {best}", best = Kernel::best())]
    Unsupported(&'static str),
    /// The kernel failed [`Kernel::self_check`].
    #[error("the {kernel} kernel miscounts {fen} at depth {depth}: {found}, expected {expected}")]
    Miscount {
        /// The kernel at fault.
        kernel: Kernel,
        /// The position.
        fen: &'static str,
        /// The depth.
        depth: u32,
        /// What the kernel counted.
        found: u128,
        /// The known count.
        expected: u128,
    },
}

impl Kernel {
    /// The kernel that every CPU can run.
    pub const PORTABLE: Self = Self(Choice::Portable);

    /// The kernel with the widest vectors that this CPU can run.
    pub fn best() -> Self {
        Self::detect().next().unwrap_or(Self::PORTABLE)
    }

    /// Every kernel that this CPU can run, best first.
    pub fn available() -> Vec<Self> {
        Self::detect().collect()
    }

    fn detect() -> impl Iterator<Item = Self> {
        let choices = [
            #[cfg(target_arch = "x86_64")]
            avx512::Avx512::detect().map(Choice::Avx512),
            #[cfg(target_arch = "x86_64")]
            avx2::Avx2::detect().map(Choice::Avx2),
            Some(Choice::Portable),
        ];
        choices.into_iter().flatten().map(Self)
    }

    /// The name that parses to this kernel.
    pub fn name(self) -> &'static str {
        match self.0 {
            #[cfg(target_arch = "x86_64")]
            Choice::Avx512(_) => "avx512",
            #[cfg(target_arch = "x86_64")]
            Choice::Avx2(_) => "avx2",
            Choice::Portable => "portable",
        }
    }

    /// Runs scalar code with the CPU's own population count, unless this kernel is the portable one.
    pub(super) fn run_scalar<T>(self, action: impl FnOnce() -> T) -> T {
        #[cfg(target_arch = "x86_64")]
        if let Some(cpu) = avx2::Avx2::detect().filter(|_| self != Self::PORTABLE) {
            return cpu.run(action);
        }
        action()
    }

    /// perft(2) of each of `parents`, which must all have come about by a legal move.
    pub(super) fn count_two_plies<'a>(
        self,
        scratch: &'a mut LastPlies,
        parents: &[Position],
    ) -> &'a [u64] {
        match self.0 {
            #[cfg(target_arch = "x86_64")]
            Choice::Avx512(cpu) => cpu.count_two_plies(scratch, parents),
            #[cfg(target_arch = "x86_64")]
            Choice::Avx2(cpu) => cpu.count_two_plies(scratch, parents),
            Choice::Portable => scratch.count::<u64>(parents, &Batch::count_by_lookups),
        }
        scratch.leaves()
    }
}

impl fmt::Display for Kernel {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.name())
    }
}

impl FromStr for Kernel {
    type Err = KernelError;

    fn from_str(text: &str) -> Result<Self, KernelError> {
        let is = |name: &&str| name.eq_ignore_ascii_case(text.trim());
        if is(&"auto") {
            return Ok(Self::best());
        }
        let name = NAMES.into_iter().find(is).ok_or_else(|| KernelError::Unknown(text.into()))?;
        Self::detect().find(|kernel| kernel.name() == name).ok_or(KernelError::Unsupported(name))
    }
}
