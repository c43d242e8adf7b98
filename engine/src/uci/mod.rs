//! The built-in player as a UCI engine, over any reader and writer.
//!
//! The calling thread reads. It answers `stop`, `ponderhit` and, during a search, `isready` at once,
//! and queues everything else for the engine's thread, so a script may send commands ahead.
//!
//! ```
//! let mut output = Vec::new();
//! plyfleet_engine::uci::run(&b"position fen 6k1/8/6K1/8/8/8/8/R7 w - -\ngo depth 3\n"[..], &mut output)?;
//! assert!(output.ends_with(b"bestmove a1a8\n"));
//! # Ok::<(), std::io::Error>(())
//! ```

mod book;
mod engine;
mod error;
mod go;
mod options;

use std::collections::VecDeque;
use std::io::{self, BufRead, Write};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError, mpsc};
use std::time::Instant;

use crate::lines::{LineReader, LineStatus};
use crate::search::Signals;
use engine::Engine;
use error::CommandError;
use go::Go;

/// The longest command: enough for the longest possible game.
const MAX_LINE_BYTES: usize = 1 << 20;

const COMMANDS: [&str; 13] = [
    "uci",
    "debug",
    "isready",
    "setoption",
    "register",
    "ucinewgame",
    "position",
    "go",
    "stop",
    "ponderhit",
    "quit",
    "bench",
    "d",
];

/// Carries out the commands of `input` until `quit` or its end.
///
/// `quit` stops a search. The end of input lets it finish, unless it has no limit. A bad command is
/// answered with `info string`; the only errors are those of `input` and `output`.
pub fn run(mut input: impl BufRead, mut output: impl Write + Send) -> io::Result<()> {
    serve(&mut input, &mut output)
}

/// Not generic, so that the search is compiled once, here, and not again by each caller.
fn serve(input: &mut dyn BufRead, output: &mut (dyn Write + Send)) -> io::Result<()> {
    let shared = Shared {
        output: Mutex::new(Ok(output)),
        searches: Mutex::default(),
        signalled: Condvar::new(),
    };
    std::thread::scope(|scope| {
        let (queue, requests) = mpsc::channel();
        let shared = &shared;
        std::thread::Builder::new().name("engine".into()).spawn_scoped(scope, move || {
            let mut engine = Engine::new(shared);
            requests.into_iter().for_each(|request| engine.handle(request));
        })?;
        let read = read_commands(input, shared, &queue);
        shared.signal(|search| {
            if read.is_err() || search.endless || search.signals.is_pondering() {
                search.signals.stop();
            }
        });
        read
    })?;
    shared.output.into_inner().unwrap_or_else(PoisonError::into_inner).map(drop)
}

/// Work for the engine's thread.
enum Request {
    Command { name: &'static str, arguments: String },
    Go(Box<Go>),
    Invalid(CommandError),
}

fn read_commands(
    input: impl BufRead,
    shared: &Shared<impl Write>,
    queue: &mpsc::Sender<Request>,
) -> io::Result<()> {
    let mut lines = LineReader::new(input, MAX_LINE_BYTES);
    let mut line = String::new();
    while lock(&shared.output).is_ok() {
        let request = match (lines.read(&mut line)?, split_command(&line)) {
            (LineStatus::End, _) => break,
            (LineStatus::TooLong, _) => Request::Invalid(CommandError::TooLong),
            (_, None) if line.trim().is_empty() => continue,
            (_, None) => {
                Request::Invalid(CommandError::UnknownCommand(crate::notation::excerpt(&line)))
            }
            (_, Some((name @ ("stop" | "quit"), _))) => {
                shared.signal(|search| search.signals.stop());
                if name == "quit" { break } else { continue }
            }
            (_, Some(("ponderhit", _))) => {
                shared.signal(|search| search.signals.set_pondering(false));
                continue;
            }
            (_, Some(("isready", _))) if !lock(&shared.searches).is_empty() => {
                shared.send("readyok");
                continue;
            }
            (_, Some(("go", arguments))) => {
                let go = Go::parse(arguments, Instant::now());
                lock(&shared.searches)
                    .push_back(Search { signals: go.signals().clone(), endless: go.is_endless() });
                Request::Go(Box::new(go))
            }
            (_, Some((name, arguments))) => {
                Request::Command { name, arguments: arguments.to_owned() }
            }
        };
        if queue.send(request).is_err() {
            break;
        }
    }
    Ok(())
}

/// The line's command and what follows it. The protocol says to skip unknown words before it.
fn split_command(mut line: &str) -> Option<(&'static str, &str)> {
    line = line.trim_start_matches('\u{feff}');
    while !line.is_empty() {
        let (word, rest) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
        if let Some(name) = COMMANDS.into_iter().find(|name| word.eq_ignore_ascii_case(name)) {
            return Some((name, rest.trim()));
        }
        line = rest;
    }
    None
}

/// A `go` that has been read and not yet answered.
struct Search {
    signals: Signals,
    endless: bool,
}

/// What the reading thread and the engine's thread share.
struct Shared<W> {
    /// The output, or the error that ended it.
    output: Mutex<io::Result<W>>,
    searches: Mutex<VecDeque<Search>>,
    signalled: Condvar,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl<W: Write> Shared<W> {
    /// Writes whole lines. If nobody is listening any more, searching is pointless and stops.
    fn send(&self, lines: &str) {
        let mut output = lock(&self.output);
        if let Ok(writer) = &mut *output
            && let Err(error) =
                writer.write_all(format!("{lines}\n").as_bytes()).and_then(|()| writer.flush())
        {
            *output = Err(error);
        }
        if output.is_err() {
            self.signal(|search| search.signals.stop());
        }
    }

    fn signal(&self, send: impl Fn(&Search)) {
        lock(&self.searches).iter().for_each(send);
        self.signalled.notify_all();
    }

    /// Ends the oldest search with its last lines, as soon as `may_answer` allows.
    fn answer(&self, lines: &str, may_answer: impl Fn() -> bool) {
        let searches = self.signalled.wait_while(lock(&self.searches), |_| !may_answer());
        searches.unwrap_or_else(PoisonError::into_inner).pop_front();
        self.send(lines);
    }
}
