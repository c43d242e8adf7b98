//! Time limits on an engine's answers, which allow for the time that we ourselves were held up.

use std::time::{Duration, Instant};

use plyfleet_proto::v1::Ending;

use crate::player::{EngineError, Stop};

/// How long one poll lasts at most. Between polls we look at the stop flag and the process, and a
/// poll that lasts longer shows that we ourselves were held up.
pub(super) const POLL_INTERVAL: Duration = Duration::from_millis(50);

/// One wait for an answer.
pub(crate) struct Wait<'a> {
    stop: Stop<'a>,
    pub(super) awaited: &'static str,
    limit: Duration,
    /// A shorter limit on the time without any output.
    silence: Duration,
    began: Instant,
    last_output: Instant,
    /// When we last looked at the clock, which is when the latest line arrived.
    now: Instant,
    /// How long we ourselves were held up. It does not count towards the limits.
    pub(crate) delay: Duration,
    /// How much output has come since it began.
    pub(super) bytes: usize,
}

impl<'a> Wait<'a> {
    pub(crate) fn new(awaited: &'static str, limit: Duration, stop: Stop<'a>) -> Self {
        let now = Instant::now();
        let (began, last_output, delay) = (now, now, Duration::ZERO);
        Self { stop, awaited, limit, silence: limit, began, last_output, now, delay, bytes: 0 }
    }

    pub(crate) fn with_silence(self, silence: Duration) -> Self {
        Self { silence, ..self }
    }

    /// From now on it is for something else, which may take this much longer at most.
    pub(crate) fn shorten(&mut self, awaited: &'static str, left: Duration) {
        (self.awaited, self.limit) = (awaited, self.limit.min(self.elapsed() + left));
    }

    /// The time from the start of the wait to the arrival of the latest line.
    pub(crate) fn elapsed(&self) -> Duration {
        self.now - self.began
    }

    /// How long the next look at the engine may take.
    pub(super) fn next_poll(&self) -> Result<Duration, EngineError> {
        let stalled = |what: &str, limit: Duration| {
            let seconds = limit.as_millis() as f64 / 1000.0;
            EngineError::Failed(Ending::Stall, format!("no {what} within {seconds} s"))
        };
        if (self.stop)() {
            return Err(EngineError::Stopped);
        }
        match (self.limit + self.delay).checked_sub(self.elapsed()) {
            None => Err(stalled(self.awaited, self.limit)),
            Some(_) if self.now - self.last_output > self.silence + self.delay => {
                Err(stalled("output", self.silence))
            }
            Some(left) => Ok(left.min(POLL_INTERVAL)),
        }
    }

    pub(super) fn record_output(&mut self, bytes: usize) {
        self.bytes += bytes;
        self.last_output = self.now;
    }

    pub(super) fn end_poll(&mut self) {
        let now = Instant::now();
        // Waking takes a moment even on an idle machine.
        self.delay += (now - self.now).saturating_sub(POLL_INTERVAL + Duration::from_millis(5));
        self.now = now;
    }
}
