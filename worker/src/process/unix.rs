//! Process groups, each led by a reaper that ends the group when the worker drops it or dies.
//!
//! A parent-death signal would not do: it follows the thread that spawned, and misses the children
//! of a wrapper script.

use std::{
    io::{self, Write},
    os::unix::process::CommandExt,
    process::{Child, Command, Stdio},
};

use rustix::process::{Pid, Signal, kill_process_group};

use super::cores;

/// The reaper reads the program's id, waits for the end of its input, and kills its own group. It
/// also kills the program, and a group of the program's own making, as `timeout` has.
///
/// It is the system's shell rather than a copy of ourselves, so that it costs no memory, works in
/// any program that embeds the worker, and survives when every `plyfleet` is killed by name. No
/// user's text reaches it.
const REAPER: &str =
    r#"trap "" HUP INT TERM; read id; read _; kill -9 "-$id"; kill -9 "$id"; kill -9 0"#;

/// Kills a program and its descendants when dropped.
pub(super) struct ProcessTree {
    reaper: Child,
    program: Option<Pid>,
}

pub(super) fn spawn(command: &mut Command, cpus: &[usize]) -> io::Result<(Child, ProcessTree)> {
    // Else a child, being the same user, could read our environment and memory through /proc.
    #[cfg(target_os = "linux")]
    rustix::process::set_dumpable_behavior(rustix::process::DumpableBehavior::NotDumpable)?;

    let reaper = Command::new("/bin/sh")
        .args(["-c", REAPER, "reaper"])
        .env_clear()
        .process_group(0)
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
        .map_err(|error| io::Error::other(format!("/bin/sh, which guards it, failed: {error}")))?;
    let mut tree = ProcessTree { reaper, program: None };
    command.process_group(Pid::from_child(&tree.reaper).as_raw_pid());
    let child = cores::with_affinity(cpus, || command.spawn())?;
    tree.program = Some(Pid::from_child(&child));
    if let Some(reaper_input) = &mut tree.reaper.stdin {
        // This fails only if the program has killed its own group already.
        _ = reaper_input.write_all(format!("{}\n", child.id()).as_bytes());
    }
    Ok((child, tree))
}

impl ProcessTree {
    /// That of its process group.
    pub(super) fn id(&self) -> u32 {
        self.reaper.id()
    }
}

impl Drop for ProcessTree {
    fn drop(&mut self) {
        for group in self.program.into_iter().chain([Pid::from_child(&self.reaper)]) {
            // Most programs lead no group.
            _ = kill_process_group(group, Signal::KILL);
        }
        _ = self.reaper.wait();
    }
}
