//! Cores that are set aside for one game's engines.

use std::{
    io,
    sync::{Mutex, PoisonError},
};

/// Every reservation in this process; a core appears once for each.
static RESERVED: Mutex<Vec<usize>> = Mutex::new(Vec::new());

/// A reservation, which ends when it is dropped.
pub(crate) struct Cores(Vec<usize>);

impl Cores {
    /// Reserves the `count` least used of the cores in `wanted`, or of all if that is empty.
    pub(crate) fn reserve(count: usize, wanted: &[u32]) -> io::Result<Self> {
        let mut cores = allowed()?;
        if let Some(missing) = wanted.iter().find(|&&cpu| !cores.contains(&(cpu as usize))) {
            return Err(io::Error::other(format!("this worker may not use core {missing}")));
        }
        cores.retain(|&cpu| wanted.is_empty() || wanted.contains(&(cpu as u32)));
        Ok(Self::least_used(cores, count))
    }

    /// Reserves one of the least used cores; for the next `turn` another, if there is one.
    pub(crate) fn reserve_in_turn(turn: usize) -> io::Result<Self> {
        let mut cores = allowed()?;
        let first = turn % cores.len().max(1);
        cores.rotate_left(first);
        Ok(Self::least_used(cores, 1))
    }

    fn least_used(mut cores: Vec<usize>, count: usize) -> Self {
        let mut reserved = RESERVED.lock().unwrap_or_else(PoisonError::into_inner);
        cores.sort_by_key(|cpu| reserved.iter().filter(|&reserved| reserved == cpu).count());
        cores.truncate(count);
        reserved.extend(&cores);
        Self(cores)
    }

    pub(crate) fn numbers(&self) -> &[usize] {
        &self.0
    }

    /// Runs `start` so that, where the system allows, the threads it starts keep to these cores.
    pub(crate) fn pin_threads<T>(&self, start: impl FnOnce() -> io::Result<T>) -> io::Result<T> {
        with_affinity(&self.0, start)
    }
}

impl Drop for Cores {
    fn drop(&mut self) {
        let mut reserved = RESERVED.lock().unwrap_or_else(PoisonError::into_inner);
        for cpu in &self.0 {
            if let Some(index) = reserved.iter().position(|reserved| reserved == cpu) {
                reserved.swap_remove(index);
            }
        }
    }
}

#[cfg(target_os = "linux")]
pub(super) fn allowed() -> io::Result<Vec<usize>> {
    let set = rustix::thread::sched_getaffinity(None)?;
    Ok((0..rustix::thread::CpuSet::MAX_CPU).filter(|&cpu| set.is_set(cpu)).collect())
}

#[cfg(not(target_os = "linux"))]
pub(super) fn allowed() -> io::Result<Vec<usize>> {
    if !cfg!(windows) {
        return Err(io::Error::other("this system cannot pin a program to a core"));
    }
    // A job's mask reaches one processor group.
    Ok((0..std::thread::available_parallelism()?.get().min(usize::BITS as usize)).collect())
}

/// Narrows this thread to `cpus` while it starts something, which inherits them.
pub(super) fn with_affinity<T>(
    cpus: &[usize],
    start: impl FnOnce() -> io::Result<T>,
) -> io::Result<T> {
    if cpus.is_empty() || !cfg!(target_os = "linux") {
        return start();
    }
    let before = allowed()?;
    set_affinity(cpus)?;
    let started = start();
    set_affinity(&before)?;
    started
}

#[cfg(target_os = "linux")]
pub(super) fn set_affinity(cpus: &[usize]) -> io::Result<()> {
    let mut set = rustix::thread::CpuSet::new();
    cpus.iter().for_each(|&cpu| set.set(cpu));
    Ok(rustix::thread::sched_setaffinity(None, &set)?)
}

#[cfg(not(target_os = "linux"))]
pub(super) fn set_affinity(_: &[usize]) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}
