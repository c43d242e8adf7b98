//! One thread that kills a confined process group once it has too many processes, too much memory or
//! too many files. Resource limits cannot bound a group, and control groups would need setting up.

use std::{
    collections::HashMap,
    fs::{self, Metadata},
    io::{self, ErrorKind},
    os::unix::fs::MetadataExt,
    path::PathBuf,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    thread,
    time::{Duration, Instant},
};

use rustix::process::{Pid, Signal, kill_process_group};

use crate::sandbox::{denial::ENDED, policy::Policy};

const INTERVAL: Duration = Duration::from_millis(200);

/// A look at a group's files is followed by a rest of this many times its length.
const REST_FACTOR: u32 = 20;

/// What even an empty file costs.
const BLOCK_BYTES: u64 = 4096;

/// The watched groups. `None` while the thread does not run.
static GROUPS: Mutex<Option<Vec<Arc<Group>>>> = Mutex::new(None);

struct Group {
    /// Its leader is ours, and not confined.
    id: u32,
    policy: Policy,
    state: Mutex<State>,
}

enum State {
    Watched {
        next_disk_look: Instant,
    },
    Killed(String),
    /// Its id may have passed to another group.
    Released,
}

/// The watch on one group, which ends when it is dropped.
pub(in crate::sandbox) struct Watch(Arc<Group>);

impl Watch {
    pub(in crate::sandbox) fn start(id: u32, policy: Policy) -> io::Result<Self> {
        let state = Mutex::new(State::Watched { next_disk_look: Instant::now() });
        let (group, mut groups) = (Arc::new(Group { id, policy, state }), lock(&GROUPS));
        if groups.is_none() {
            thread::Builder::new().name("watchdog".into()).spawn(keep_watch)?;
        }
        groups.get_or_insert_default().push(group.clone());
        Ok(Self(group))
    }

    /// The bound that the group has gone beyond. Files are written faster than the watchdog looks.
    pub(in crate::sandbox) fn end(self) -> Option<String> {
        let state = std::mem::replace(&mut *lock(&self.0.state), State::Released);
        match state {
            State::Killed(finding) => Some(finding),
            _ => self.0.disk_finding(&[]),
        }
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        *lock(&self.0.state) = State::Released;
        lock(&GROUPS).get_or_insert_default().retain(|group| !Arc::ptr_eq(group, &self.0));
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

fn keep_watch() {
    loop {
        thread::sleep(INTERVAL);
        let groups = {
            let mut groups = lock(&GROUPS);
            groups.take_if(|groups| groups.is_empty());
            let Some(groups) = groups.clone() else { return };
            groups
        };
        let members = members_by_group();
        for group in groups {
            group.look(members.get(&group.id).map_or(&[], Vec::as_slice));
        }
    }
}

/// The folders in `/proc` of each group's processes, but for its leader's.
fn members_by_group() -> HashMap<u32, Vec<PathBuf>> {
    let mut members = HashMap::<_, Vec<_>>::new();
    for entry in fs::read_dir("/proc").into_iter().flatten().flatten() {
        let Some(process) = entry.file_name().to_str().and_then(|it| it.parse().ok()) else {
            continue;
        };
        // SAFETY: it takes and returns a number. rustix's form assumes that no group is 0, as the
        // kernel's own is.
        let group = unsafe { libc::getpgid(process) };
        if group > 0 && group != process {
            members.entry(group as u32).or_default().push(entry.path());
        }
    }
    members
}

impl Group {
    fn look(&self, processes: &[PathBuf]) {
        let State::Watched { mut next_disk_look } = *lock(&self.state) else { return };
        let began = Instant::now();
        let finding = self.process_finding(processes).or_else(|| {
            let finding = (began >= next_disk_look).then(|| self.disk_finding(processes))?;
            next_disk_look = began + REST_FACTOR * began.elapsed();
            finding
        });
        let mut state = lock(&self.state);
        *state = match (&*state, finding) {
            (State::Watched { .. }, None) => State::Watched { next_disk_look },
            (State::Watched { .. }, Some(finding)) => {
                Pid::from_raw(self.id as i32).map(|group| kill_process_group(group, Signal::KILL));
                State::Killed(finding)
            }
            _ => return,
        };
    }

    fn process_finding(&self, processes: &[PathBuf]) -> Option<String> {
        let Policy { memory_bytes, processes: most, .. } = self.policy;
        let statuses = processes.iter().filter_map(|it| fs::read_to_string(it.join("status")).ok());
        // Where nobody reaps orphans, as in many containers, ended ones stay for ever.
        let has_ended = |it: &String| it.contains("\nState:\tZ") && it.contains("\nThreads:\t1\n");
        let statuses = Vec::from_iter(statuses.filter(|status| !has_ended(status)));
        let kilobytes = |line: &str| {
            let (name, value) = line.split_once(':')?;
            let value = value.trim().strip_suffix(" kB")?.parse::<u64>().ok();
            value.filter(|_| matches!(name, "RssAnon" | "RssShmem" | "VmSwap"))
        };
        let used: u64 = statuses.iter().flat_map(|it| it.lines()).filter_map(kilobytes).sum();
        if statuses.len() > most as usize {
            return Some(finding(&format!("{most} processes"), "--processes"));
        }
        let bound = || finding(&format!("{} MiB of memory", memory_bytes >> 20), "--memory");
        (used << 10 > memory_bytes).then(bound)
    }

    fn disk_finding(&self, processes: &[PathBuf]) -> Option<String> {
        let most = self.policy.disk_bytes;
        let open = processes.iter().flat_map(|it| fs::read_dir(it.join("fd"))).flatten().flatten();
        let open = open.filter_map(|file| fs::metadata(file.path()).ok());
        let deleted = open.filter(|it| it.is_file() && it.nlink() == 0);
        let deleted = HashMap::<_, _>::from_iter(deleted.map(|it| (it.ino(), size(&it))));
        // A folder that cannot be read may hold anything.
        let named = bytes_in(self.policy.writes.clone(), most).unwrap_or(u64::MAX);
        let bound = || finding(&format!("{} MiB of files", most >> 20), "--disk");
        (named.saturating_add(deleted.values().sum()) > most).then(bound)
    }
}

fn finding(bound: &str, flag: &str) -> String {
    format!("{ENDED} for having more than {bound}; {flag} on the worker raises the bound")
}

fn size(file: &Metadata) -> u64 {
    (512 * file.blocks()).max(BLOCK_BYTES)
}

/// It stops counting once it is past `most`.
fn bytes_in(mut folders: Vec<PathBuf>, most: u64) -> io::Result<u64> {
    let mut total = 0;
    while let Some(folder) = folders.pop().filter(|_| total <= most) {
        for entry in unless_gone(fs::read_dir(folder))?.into_iter().flatten().flatten() {
            let Some(file) = unless_gone(entry.metadata())? else { continue };
            // Cargo gives each large file two names.
            total +=
                if file.is_dir() { size(&file) } else { size(&file) / file.nlink().clamp(1, 2) };
            folders.extend(file.is_dir().then(|| entry.path()));
        }
    }
    Ok(total)
}

fn unless_gone<T>(found: io::Result<T>) -> io::Result<Option<T>> {
    match found {
        Err(it) if matches!(it.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => Ok(None),
        found => found.map(Some),
    }
}
