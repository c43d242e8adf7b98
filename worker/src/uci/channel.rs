//! Lines to and from an engine, be it a program or our own on a thread.

use std::{
    io::{self, BufReader},
    process::Command,
    thread,
    time::{Duration, Instant},
};

use plyfleet_proto::v1::{Ending, engine_spec::Program};

use crate::process::{Cores, Pipes, Process, Received, Tail};

/// The longest line that an engine may write.
const MAX_LINE_BYTES: usize = 64 << 10;

/// The most that an engine may write before it answers one command.
const MAX_ANSWER_BYTES: usize = 16 << 20;

/// How long one wait lasts at most. Between waits we look at the stop flag and the process, and a
/// wait that lasts longer shows that we ourselves were held up.
const SLICE: Duration = Duration::from_millis(50);

/// How long an engine has to exit by itself, as one that writes a profile needs.
const EXIT_GRACE: Duration = Duration::from_millis(500);

const DIALOGUE_BYTES: usize = 2048;
const DIALOGUE_LINE_BYTES: usize = 400;
const TRANSCRIPT_BYTES: usize = 512 << 10;

/// Says whether the job has been told to stop.
pub(crate) type Stop<'a> = &'a dyn Fn() -> bool;

/// Why no answer came.
#[derive(Debug)]
pub(crate) enum Trouble {
    /// We were told to stop; the engine is not to blame.
    Stopped,
    /// The engine broke down, in this way.
    Broke(Ending, String),
}

/// One wait for an answer.
pub(super) struct Wait<'a> {
    stop: Stop<'a>,
    awaited: &'static str,
    limit: Duration,
    /// A shorter limit on the time without any output.
    silence: Duration,
    began: Instant,
    last_output: Instant,
    /// When we last looked at the clock, which is when the latest line arrived.
    now: Instant,
    /// How long we ourselves were held up. It does not count towards the limits.
    pub(super) delay: Duration,
    bytes: usize,
}

impl<'a> Wait<'a> {
    pub(super) fn new(awaited: &'static str, limit: Duration, stop: Stop<'a>) -> Self {
        let now = Instant::now();
        let (began, last_output, delay) = (now, now, Duration::ZERO);
        Self { stop, awaited, limit, silence: limit, began, last_output, now, delay, bytes: 0 }
    }

    pub(super) fn with_silence(self, silence: Duration) -> Self {
        Self { silence, ..self }
    }

    /// The time from the start of the wait to the arrival of the latest line.
    pub(super) fn elapsed(&self) -> Duration {
        self.now - self.began
    }

    /// How long the next look at the engine may take.
    fn next_slice(&self) -> Result<Duration, Trouble> {
        let stalled = |what: &str, limit: Duration| {
            let seconds = limit.as_millis() as f64 / 1000.0;
            Trouble::Broke(Ending::Stall, format!("no {what} within {seconds} s"))
        };
        if (self.stop)() {
            return Err(Trouble::Stopped);
        }
        match (self.limit + self.delay).checked_sub(self.elapsed()) {
            None => Err(stalled(self.awaited, self.limit)),
            Some(_) if self.now - self.last_output > self.silence + self.delay => {
                Err(stalled("output", self.silence))
            }
            Some(left) => Ok(left.min(SLICE)),
        }
    }

    fn end_slice(&mut self) {
        let now = Instant::now();
        // Waking takes a moment even on an idle machine.
        self.delay += (now - self.now).saturating_sub(SLICE + Duration::from_millis(5));
        self.now = now;
    }
}

/// A running engine's input and output.
pub(super) struct Channel {
    pipes: Pipes,
    process: Option<Process>,
    buffer: Box<[u8]>,
    /// What has arrived and is not yet handed out is `buffer[start..end]`.
    start: usize,
    end: usize,
    dialogue: Tail,
    transcript: Option<Tail>,
}

impl Channel {
    pub(super) fn open(
        program: &Program,
        cores: Option<&Cores>,
        keep_transcript: bool,
    ) -> io::Result<Self> {
        let (process, pipes) = match program {
            Program::Builtin(_) => {
                (None, cores.map_or_else(builtin, |cores| cores.confine(builtin))?)
            }
            Program::Shipped(_) | Program::Git(_) => {
                return Err(io::Error::other("it was not made ready"));
            }
            Program::Local(local) => {
                let mut command = Command::new(&local.path);
                command.args(&local.args);
                if !local.dir.is_empty() {
                    command.current_dir(&local.dir);
                }
                let (process, pipes) = Process::spawn(command, cores)?;
                (Some(process), pipes)
            }
        };
        Ok(Self {
            pipes,
            process,
            buffer: vec![0; MAX_LINE_BYTES].into(),
            start: 0,
            end: 0,
            dialogue: Tail::new(DIALOGUE_BYTES),
            transcript: keep_transcript.then(|| Tail::new(TRANSCRIPT_BYTES)),
        })
    }

    /// Sends whole lines, in one write if they fit. Output that has arrived unasked is dropped.
    pub(super) fn send(&mut self, lines: &str, limit: Duration, stop: Stop) -> Result<(), Trouble> {
        for line in lines.lines() {
            record(&mut self.dialogue, &mut self.transcript, b"> ", line.as_bytes());
        }
        let (mut unsent, mut wait) = (lines.as_bytes(), None);
        loop {
            while self.buffered_line().is_some() {}
            let written = self.pipes.write(unsent).map_err(|_| self.crash("closed its input"))?;
            unsent = &unsent[written..];
            if unsent.is_empty() {
                return Ok(());
            }
            // It may be unable to read until we have read what it writes.
            self.fill(wait.get_or_insert_with(|| Wait::new("reading of its input", limit, stop)))?;
        }
    }

    /// The next line, without the spaces around it.
    pub(super) fn line(&mut self, wait: &mut Wait) -> Result<&[u8], Trouble> {
        loop {
            if let Some(line) = self.buffered_line() {
                return Ok(self.buffer[line].trim_ascii());
            }
            self.fill(wait)?;
        }
    }

    /// What has arrived after the last whole line.
    pub(super) fn unfinished_line(&self) -> String {
        String::from_utf8_lossy(&self.buffer[self.start..self.end]).into_owned()
    }

    /// Asks the engine to go, and gives it a moment. Dropping the channel does the rest.
    pub(super) fn quit(mut self) {
        let mut wait = Wait::new("exit", EXIT_GRACE, &|| false);
        if self.pipes.write(b"quit\n").is_ok() {
            while self.line(&mut wait).is_ok() {}
        }
    }

    /// The last of the dialogue, and of the engine's standard error.
    pub(super) fn last_words(&mut self) -> (String, String) {
        (self.dialogue.text(), self.pipes.error_text())
    }

    /// All that was said since the last call, if it is kept.
    pub(super) fn take_transcript(&mut self) -> Option<String> {
        let transcript = self.transcript.as_mut()?;
        let text = transcript.text();
        transcript.clear();
        Some(text)
    }

    fn buffered_line(&mut self) -> Option<std::ops::Range<usize>> {
        let length = self.buffer[self.start..self.end].iter().position(|&byte| byte == b'\n')?;
        let line = self.start..self.start + length;
        self.start = line.end + 1;
        record(&mut self.dialogue, &mut self.transcript, b"< ", &self.buffer[line.clone()]);
        Some(line)
    }

    /// Waits one slice for more output.
    fn fill(&mut self, wait: &mut Wait) -> Result<(), Trouble> {
        self.buffer.copy_within(self.start..self.end, 0);
        (self.start, self.end) = (0, self.end - self.start);
        if self.end == MAX_LINE_BYTES {
            return Err(Trouble::Broke(Ending::Flood, "a line of more than 64 KiB".into()));
        } else if wait.bytes > MAX_ANSWER_BYTES {
            let detail = format!("more than 16 MiB of output before {}", wait.awaited);
            return Err(Trouble::Broke(Ending::Flood, detail));
        }
        let received = self.pipes.read(&mut self.buffer[self.end..], wait.next_slice()?);
        wait.end_slice();
        match received {
            Received::Bytes(count) => {
                self.end += count;
                wait.bytes += count;
                wait.last_output = wait.now;
            }
            // A dead engine's children may hold its output open. This ends them, and so closes it.
            Received::Nothing => _ = self.process.as_mut().map(Process::exited),
            Received::Closed => return Err(self.crash("closed its output")),
        }
        Ok(())
    }

    fn crash(&mut self, symptom: &str) -> Trouble {
        let deadline = Instant::now() + EXIT_GRACE;
        while let Some(process) = self.process.as_mut().filter(|_| Instant::now() < deadline) {
            if let Some(status) = process.exited() {
                // A signal may have been meant for the whole job, and be about to stop us too.
                if status.code().is_none() {
                    thread::sleep(2 * SLICE);
                }
                return Trouble::Broke(Ending::Crash, format!("it ended with {status}"));
            }
            // Streams close a moment before the status is there.
            thread::sleep(Duration::from_millis(1));
        }
        Trouble::Broke(Ending::Crash, format!("it {symptom}"))
    }
}

impl Drop for Channel {
    fn drop(&mut self) {
        // A thread cannot be killed, and the end of its input alone lets a search finish.
        if self.process.is_none() {
            _ = self.pipes.write(b"quit\n");
        }
    }
}

fn record(dialogue: &mut Tail, transcript: &mut Option<Tail>, mark: &[u8], line: &[u8]) {
    let (short, rest) = line.split_at(line.len().min(DIALOGUE_LINE_BYTES));
    for part in [mark, short, if rest.is_empty() { b"\n" } else { b" ...\n" }] {
        dialogue.push(part);
    }
    if let Some(transcript) = transcript {
        [mark, line, b"\n"].into_iter().for_each(|part| transcript.push(part));
    }
}

/// Starts our own engine on a thread, which ends with its pipes.
fn builtin() -> io::Result<Pipes> {
    let (stdin, input) = io::pipe()?;
    let (output, stdout) = io::pipe()?;
    let serve = move || plyfleet_engine::uci::run(BufReader::new(stdin), stdout);
    thread::Builder::new().name("builtin".into()).spawn(serve)?;
    Pipes::new(input, output, None)
}
