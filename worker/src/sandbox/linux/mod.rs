//! Confining a child between its `fork` and its `exec`: Landlock for files and signals, seccomp for
//! the other calls that reach outside, and resource limits behind the watchdog's bounds.
#![allow(unsafe_code)]

mod system_calls;
mod watchdog;

use std::{
    fs, io,
    os::{
        fd::{AsRawFd, OwnedFd},
        unix::process::CommandExt,
    },
    process::Command,
    ptr,
};

use landlock::{
    ABI, Access, AccessFs, Ruleset, RulesetAttr, RulesetCreatedAttr, RulesetError, Scope,
    path_beneath_rules,
};
use rustix::{
    process::{Resource, Rlimit, getrlimit, setrlimit},
    thread::{CapabilitySet, CapabilitySets, set_capabilities, set_no_new_privs},
};

use super::policy::Policy;
pub(super) use watchdog::Watch;

/// Before version 2, Landlock forbids every move of a file to another folder, which builds need.
const OLDEST_LANDLOCK: i32 = 2;

/// From this version on, Landlock keeps signals inside the sandbox. We use nothing newer.
const SIGNALS_LANDLOCK: i32 = 6;

/// How far a program can go beyond its bounds between two looks of the watchdog.
const SPARE_TASKS: u64 = 2048;
const SPARE_BYTES: u64 = 2 << 30;

fn landlock_version() -> io::Result<i32> {
    const ASK_VERSION: libc::c_uint = 1;
    // SAFETY: with this flag the call reads no memory and makes nothing.
    let version = unsafe {
        libc::syscall(libc::SYS_landlock_create_ruleset, ptr::null::<u8>(), 0usize, ASK_VERSION)
    };
    let cause = match version as i32 {
        version @ OLDEST_LANDLOCK.. => return Ok(version),
        1.. => "its Landlock is too old; the sandbox needs Linux 5.19".into(),
        _ => format!(
            "Landlock is missing or switched off ({}); the sandbox needs Linux 5.19 with `landlock` \
             among the boot parameter `lsm=`, and in a container a profile that allows its calls",
            io::Error::last_os_error()
        ),
    };
    Err(io::Error::other(cause))
}

pub(super) fn describe() -> Result<String, String> {
    let version = landlock_version().map_err(|error| error.to_string())?;
    Ok(format!("Landlock {version}, seccomp"))
}

pub(super) fn confine(command: &mut Command, policy: &Policy) -> io::Result<()> {
    confine_as(landlock_version()?.min(SIGNALS_LANDLOCK), command, policy)
}

fn confine_as(version: i32, command: &mut Command, policy: &Policy) -> io::Result<()> {
    let ruleset = ruleset(version, policy).map_err(io::Error::other)?;
    let ruleset = ruleset.ok_or_else(|| io::Error::other("Landlock has made no ruleset"))?;
    let filters = system_calls::filters(policy.purpose, version >= SIGNALS_LANDLOCK);
    let (filters, limits) = (filters.map_err(io::Error::other)?, limits(policy));
    let enter = move || {
        limits.iter().try_for_each(|&(resource, limit)| setrlimit(resource, limit))?;
        set_no_new_privs(true)?;
        // A worker that is root hands none of its powers on.
        let none = CapabilitySet::empty();
        let sets = CapabilitySets { effective: none, permitted: none, inheritable: none };
        set_capabilities(None, sets)?;
        // SAFETY: both calls take only numbers, and the closure keeps the ruleset open.
        let has_failed = unsafe {
            // Whoever started the worker may have left it open files.
            libc::syscall(libc::SYS_close_range, 3, u32::MAX, libc::CLOSE_RANGE_CLOEXEC) != 0
                || libc::syscall(libc::SYS_landlock_restrict_self, ruleset.as_raw_fd(), 0) != 0
        };
        if has_failed || filters.iter().any(|filter| seccompiler::apply_filter(filter).is_err()) {
            return Err(io::Error::last_os_error());
        }
        Ok(())
    };
    // SAFETY: `enter` only makes system calls. It takes no lock and allocates nothing.
    unsafe { command.pre_exec(enter) };
    Ok(())
}

fn ruleset(version: i32, policy: &Policy) -> Result<Option<OwnedFd>, RulesetError> {
    let abi = ABI::from(version);
    let mut ruleset = Ruleset::default().handle_access(AccessFs::from_all(abi))?;
    if version >= SIGNALS_LANDLOCK {
        ruleset = ruleset.scope(Scope::from_all(abi))?;
    }
    let ruleset = ruleset
        .create()?
        .add_rules(path_beneath_rules(&policy.reads, AccessFs::from_read(abi)))?
        .add_rules(path_beneath_rules(&policy.writes, AccessFs::from_all(abi)))?
        .add_rules(path_beneath_rules(["/dev/null"], AccessFs::from_all(abi)))?;
    Ok(ruleset.into())
}

fn limits(policy: &Policy) -> [(Resource, Rlimit); 4] {
    // The limit on tasks counts all of the user's, of which the system's number is a bound.
    let load = fs::read_to_string("/proc/loadavg").unwrap_or_default();
    let tasks = load.split([' ', '/']).nth(4).and_then(|tasks| tasks.parse().ok());
    let tasks = tasks.unwrap_or(u64::MAX).saturating_add(u64::from(policy.processes) + SPARE_TASKS);
    [
        (Resource::Core, 0),
        (Resource::Fsize, policy.disk_bytes.saturating_add(1)),
        (Resource::Data, policy.memory_bytes.saturating_mul(2).saturating_add(SPARE_BYTES)),
        (Resource::Nproc, tasks),
    ]
    .map(|(resource, wanted)| {
        let limit = Some(wanted.min(getrlimit(resource).maximum.unwrap_or(u64::MAX)));
        (resource, Rlimit { current: limit, maximum: limit })
    })
}

#[cfg(test)]
mod tests {
    use super::{super::policy::Purpose, *};
    use crate::{Config, Sandbox};

    /// Newer kernels are tested through the worker.
    #[test]
    #[ignore = "needs Landlock and perl"]
    fn on_the_oldest_kernel_seccomp_stops_signals_and_truncation() {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("network");
        let sandbox = Sandbox { readable: vec![file.clone()], ..Sandbox::default() };
        let config = Config { sandbox: Some(sandbox), ..Config::default() }.with_default_bounds();
        let policy = Policy::new(Purpose::Engine, &config).unwrap();
        let mut child = Command::new("sleep").arg("60").spawn().unwrap();
        for action in
            ["kill 'CONT', $ARGV[1]", "truncate $ARGV[0], 0", "sysopen F, $ARGV[0], O_TRUNC"]
        {
            let succeeds = |is_confined: bool| {
                fs::write(&file, "weights").unwrap();
                let mut perl = Command::new("perl");
                perl.args(["-MFcntl", "-e", &format!("exit(({action}) ? 0 : 7)")]);
                perl.arg(&file).arg(child.id().to_string());
                is_confined.then(|| confine_as(OLDEST_LANDLOCK, &mut perl, &policy).unwrap());
                perl.status().unwrap().code()
            };
            assert_eq!([false, true].map(succeeds), [Some(0), Some(7)], "{action}");
        }
        child.kill().and_then(|()| child.wait()).unwrap();
    }
}
