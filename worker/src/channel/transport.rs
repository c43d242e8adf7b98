//! Where an engine runs.

use std::{
    io, thread,
    time::{Duration, Instant},
};

use plyfleet_proto::v1::LocalProgram;

use crate::{
    process::{self, Cores, Exit, Pipes, Process},
    sandbox::Confinement,
};

/// A running engine's streams. Dropping it ends the engine.
pub(super) trait Transport {
    fn pipes(&mut self) -> &mut Pipes;

    /// The engine's exit status, if it has one within `limit`.
    fn wait_for_exit(&mut self, limit: Duration) -> Option<Exit>;
}

/// An outside program.
pub(super) struct Subprocess {
    pipes: Pipes,
    process: Process,
}

impl Subprocess {
    pub(super) fn spawn(
        program: &LocalProgram,
        confinement: &Confinement,
        cores: Option<&Cores>,
        merges_stderr: bool,
    ) -> io::Result<Self> {
        let (process, pipes) =
            Process::spawn_with(process::command_for(program), confinement, cores, merges_stderr)?;
        Ok(Self { pipes, process })
    }
}

impl Transport for Subprocess {
    fn pipes(&mut self) -> &mut Pipes {
        &mut self.pipes
    }

    fn wait_for_exit(&mut self, limit: Duration) -> Option<Exit> {
        let began = Instant::now();
        loop {
            let status = self.process.exited();
            if status.is_some() || began.elapsed() >= limit {
                return status;
            }
            thread::sleep(Duration::from_millis(1));
        }
    }
}
