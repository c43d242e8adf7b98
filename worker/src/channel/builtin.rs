//! The built-in engine, on a thread of the worker.
//!
//! It speaks UCI over pipes, so its options, scores and transcripts are those of the same engine
//! run as a program.

use std::{
    io::{self, BufReader},
    thread,
    time::Duration,
};

use super::Transport;
use crate::process::{Cores, Exit, Pipes};

/// The thread ends with its pipes.
pub(super) struct BuiltinThread {
    pipes: Pipes,
}

impl BuiltinThread {
    pub(super) fn spawn(cores: Option<&Cores>) -> io::Result<Self> {
        let spawn = || {
            let (stdin, input) = io::pipe()?;
            let (output, stdout) = io::pipe()?;
            let serve = move || plyfleet_engine::uci::run(BufReader::new(stdin), stdout);
            thread::Builder::new().name("builtin".into()).spawn(serve)?;
            Ok(Self { pipes: Pipes::new(input, output, None)? })
        };
        cores.map_or_else(spawn, |cores| cores.pin_threads(spawn))
    }
}

impl Transport for BuiltinThread {
    fn pipes(&mut self) -> &mut Pipes {
        &mut self.pipes
    }

    fn wait_for_exit(&mut self, _: Duration) -> Option<Exit> {
        None
    }
}

impl Drop for BuiltinThread {
    fn drop(&mut self) {
        // A thread cannot be killed, and the end of its input alone lets a search finish.
        _ = self.pipes.write(b"quit\n");
    }
}
