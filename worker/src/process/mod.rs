//! Other people's programs: started without a shell, kept from our secrets, and never left behind.
//!
//! A [`Process`] stands for a program and all that it starts. They end when it is dropped, or when
//! the worker dies in any way.

mod cores;
#[cfg(unix)]
mod polled;
mod run;
mod tail;
#[cfg(all(test, unix))]
mod tests;
#[cfg(any(windows, test))]
mod threaded;
#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

use std::{
    env, io,
    process::{Child, Command, ExitStatus},
    sync::{Mutex, PoisonError},
};

pub(crate) use cores::Cores;
#[cfg(unix)]
pub(crate) use polled::Pipes;
pub(crate) use run::run_to_end;
pub(crate) use tail::Tail;
#[cfg(windows)]
pub(crate) use threaded::Pipes;
#[cfg(unix)]
use unix as system;
#[cfg(windows)]
use windows as system;

/// How much of a program's standard error is kept.
const ERROR_TAIL_BYTES: usize = 4096;

/// Variables that begin so lead to a coordinator or a database.
const SECRET_PREFIXES: &[&str] = &[
    "PLYFLEET_",
    "DATABASE_URL",
    "POSTGRES_",
    "PGPASS",
    "PGHOST",
    "PGPORT",
    "PGUSER",
    "PGDATABASE",
    "PGSERVICE",
    "PGSSL",
    "PGOPTIONS",
];

/// What a wait for a program's output brought.
#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Received {
    Bytes(usize),
    Nothing,
    Closed,
}

/// A running program and its descendants.
pub(crate) struct Process {
    child: Child,
    tree: Option<system::ProcessTree>,
}

impl Process {
    /// Starts a program, on `cores` if they are given, with all three standard streams piped.
    pub(crate) fn spawn(mut command: Command, cores: Option<&Cores>) -> io::Result<(Self, Pipes)> {
        // On macOS a new pipe is inheritable for an instant, and would leak into another child.
        static SPAWNING: Mutex<()> = Mutex::new(());
        let _guard = SPAWNING.lock().unwrap_or_else(PoisonError::into_inner);

        for (name, _) in env::vars_os() {
            let upper = name.to_string_lossy().to_uppercase();
            if SECRET_PREFIXES.iter().any(|prefix| upper.starts_with(prefix)) {
                command.env_remove(name);
            }
        }
        let (stdin, input) = io::pipe()?;
        let (output, stdout) = io::pipe()?;
        let (errors, stderr) = io::pipe()?;
        let pipes = Pipes::new(input, output, Some(errors))?;
        command.stdin(stdin).stdout(stdout).stderr(stderr);
        let (child, tree) = system::spawn(&mut command, cores.map_or(&[], Cores::numbers))?;
        Ok((Self { child, tree: Some(tree) }, pipes))
    }

    /// Its status, if it has exited. Whatever it left running is then ended too.
    pub(crate) fn exited(&mut self) -> Option<ExitStatus> {
        let status = self.child.try_wait().ok()??;
        self.tree = None;
        Some(status)
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.tree = None;
        // Both fail only if the child is gone already.
        _ = self.child.kill();
        _ = self.child.wait();
    }
}
