//! A program's standard streams where pipes cannot be polled: one thread blocks on each.
//!
//! The threads end when the program does. The queues between are bounded, as a pipe is.

use std::{
    collections::VecDeque,
    io::{self, PipeReader, PipeWriter, Read, Write},
    sync::{
        Arc, Mutex, PoisonError,
        mpsc::{Receiver, RecvTimeoutError, SyncSender, TrySendError, sync_channel},
    },
    thread,
    time::Duration,
};

use super::{ERROR_TAIL_BYTES, Received, Tail};

const QUEUED_CHUNKS: usize = 16;

/// How long the thread that reads standard error may lag behind a program that has ended.
const ERROR_GRACE: Duration = Duration::from_millis(500);

/// Our ends of a program's streams. Its standard error is kept only as a tail.
pub(crate) struct Pipes {
    input: SyncSender<Vec<u8>>,
    output: Receiver<Vec<u8>>,
    unread: VecDeque<u8>,
    error_tail: Arc<Mutex<Tail>>,
    /// It disconnects when standard error has been read to its end.
    errors_open: Option<Receiver<()>>,
    is_closed: bool,
}

impl Pipes {
    pub(crate) fn new(
        mut input: PipeWriter,
        output: PipeReader,
        errors: Option<PipeReader>,
    ) -> io::Result<Self> {
        let (to_input, queued) = sync_channel::<Vec<u8>>(QUEUED_CHUNKS);
        thread::Builder::new()
            .spawn(move || queued.iter().try_for_each(|bytes| input.write_all(&bytes)))?;
        let (sender, from_output) = sync_channel(QUEUED_CHUNKS);
        spawn_reader(output, move |bytes| sender.send(bytes.to_vec()).is_ok())?;
        let error_tail = Arc::new(Mutex::new(Tail::new(ERROR_TAIL_BYTES)));
        let (is_open, errors_open) = sync_channel(0);
        if let Some(errors) = errors {
            let tail = error_tail.clone();
            spawn_reader(errors, move |bytes| {
                let _until_the_end = &is_open;
                tail.lock().map(|mut tail| tail.push(bytes)).is_ok()
            })?;
        }
        Ok(Self {
            input: to_input,
            output: from_output,
            unread: VecDeque::new(),
            error_tail,
            errors_open: Some(errors_open),
            is_closed: false,
        })
    }

    /// Writes what fits now, which may be nothing. An error means that nobody reads any more.
    pub(crate) fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match self.input.try_send(bytes.to_vec()) {
            Ok(()) => Ok(bytes.len()),
            Err(TrySendError::Full(_)) => Ok(0),
            Err(TrySendError::Disconnected(_)) => {
                self.is_closed = true;
                Err(io::ErrorKind::BrokenPipe.into())
            }
        }
    }

    /// Waits at most `wait` for standard output.
    pub(crate) fn read(&mut self, buffer: &mut [u8], wait: Duration) -> Received {
        if self.unread.is_empty() {
            match self.output.recv_timeout(wait) {
                Ok(bytes) => self.unread = bytes.into(),
                Err(RecvTimeoutError::Timeout) => return Received::Nothing,
                Err(RecvTimeoutError::Disconnected) => {
                    self.is_closed = true;
                    return Received::Closed;
                }
            }
        }
        self.unread.read(buffer).map_or(Received::Closed, Received::Bytes)
    }

    /// Gives access to what the program has written to standard error.
    pub(crate) fn with_errors<T>(&mut self, action: impl FnOnce(&mut Tail) -> T) -> T {
        if let Some(errors_open) = self.errors_open.take_if(|_| self.is_closed) {
            errors_open.recv_timeout(ERROR_GRACE).ok();
        }
        action(&mut self.error_tail.lock().unwrap_or_else(PoisonError::into_inner))
    }
}

/// Hands all that a pipe brings to `take`, for as long as that returns true.
fn spawn_reader(
    mut pipe: PipeReader,
    take: impl Fn(&[u8]) -> bool + Send + 'static,
) -> io::Result<()> {
    let read_all = move || {
        let mut chunk = [0; 4096];
        while let Ok(count @ 1..) = pipe.read(&mut chunk)
            && take(&chunk[..count])
        {}
    };
    thread::Builder::new().spawn(read_all).map(drop)
}
