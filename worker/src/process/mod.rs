//! Other people's programs: started without a shell, kept from our secrets, and never left behind.
//!
//! A [`Process`] stands for a program and all that it starts. They end when it is dropped, or when
//! the worker dies in any way.

mod batch;
mod cores;
mod cpu_time;
mod own_core;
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
    env, fmt, io,
    path::Path,
    process::{Child, Command, ExitStatus},
    sync::{Mutex, PoisonError},
};

pub(crate) use batch::Batching;
pub(crate) use cores::Cores;
pub(crate) use own_core::OwnCore;
use plyfleet_proto::v1::LocalProgram;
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

use crate::sandbox::{Confined, Confinement};

/// How much of a program's standard error is kept, and how much of that a message shows.
const ERROR_TAIL_BYTES: usize = 64 << 10;
const SHOWN_ERROR_BYTES: usize = 4096;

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

impl Pipes {
    /// The end of the program's standard error.
    pub(crate) fn error_text(&mut self) -> String {
        self.with_errors(|errors| errors.last(SHOWN_ERROR_BYTES))
    }
}

/// The command that starts an engine in its folder.
pub(crate) fn command_for(program: &LocalProgram) -> Command {
    let mut command = Command::new(&program.path);
    command.args(&program.args);
    if !program.dir.is_empty() {
        command.current_dir(&program.dir);
    } else if Path::new(&program.origin_dir).is_dir() {
        command.current_dir(&program.origin_dir);
    }
    command
}

/// How a program has ended.
#[derive(Clone, Debug)]
pub(crate) struct Exit {
    status: ExitStatus,
    /// The bound of its sandbox that it went beyond, in a sentence.
    overstep: Option<String>,
}

impl Exit {
    pub(crate) fn success(&self) -> bool {
        self.status.success() && self.overstep.is_none()
    }

    pub(crate) fn code(&self) -> Option<i32> {
        self.status.code()
    }
}

impl fmt::Display for Exit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.status)?;
        self.overstep.iter().try_for_each(|overstep| write!(f, ": {overstep}"))
    }
}

/// A running program and its descendants.
pub(crate) struct Process {
    child: Child,
    confined: Option<Confined>,
    overstep: Option<String>,
    tree: Option<system::ProcessTree>,
}

impl Process {
    /// Starts a program, on `cores` if they are given, with all three standard streams piped.
    pub(crate) fn spawn(
        command: Command,
        confinement: &Confinement,
        cores: Option<&Cores>,
    ) -> io::Result<(Self, Pipes)> {
        Self::spawn_with(command, confinement, cores, false)
    }

    /// The same, perhaps with one pipe for its output and its errors.
    pub(crate) fn spawn_with(
        mut command: Command,
        confinement: &Confinement,
        cores: Option<&Cores>,
        merges_stderr: bool,
    ) -> io::Result<(Self, Pipes)> {
        let confined = confinement.apply(&mut command)?;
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
        let stderr = if merges_stderr { stdout.try_clone()? } else { stderr };
        let pipes = Pipes::new(input, output, Some(errors))?;
        command.stdin(stdin).stdout(stdout).stderr(stderr);
        let (child, tree) = system::spawn(&mut command, cores.map_or(&[], Cores::numbers))?;
        let group = tree.id();
        let mut process = Self { child, confined, overstep: None, tree: Some(tree) };
        process.confined.iter_mut().try_for_each(|confined| confined.watch(group))?;
        Ok((process, pipes))
    }

    /// Its status, if it has exited. Whatever it left running is then ended too.
    pub(crate) fn exited(&mut self) -> Option<Exit> {
        let status = self.child.try_wait().ok()??;
        self.kill_tree();
        Some(Exit { status, overstep: self.overstep.clone() })
    }

    /// The watch ends first, since the group's id is free once its leader is gone.
    fn kill_tree(&mut self) {
        if let Some(overstep) = self.confined.as_mut().and_then(Confined::end_watch) {
            self.overstep = Some(overstep);
        }
        self.tree = None;
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.kill_tree();
        // Both fail only if the child is gone already.
        _ = self.child.kill();
        _ = self.child.wait();
    }
}
