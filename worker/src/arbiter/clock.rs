//! One side's time. It counts in whole milliseconds, as UCI does, and drops what is less.

use std::time::Duration;

use plyfleet_proto::v1::{ClockStage, Dialect, SearchLimits};

pub(crate) struct Clock {
    pub(crate) limits: SearchLimits,
    left_ms: i64,
    /// Until the base is added again; 0 if it never is.
    pub(crate) moves_to_go: u32,
    /// Whether an overrun within the margin is taken from the time for later moves.
    carries_overrun: bool,
    /// The stages that are to come; the next is last. Without any, the present one is repeated.
    pub(super) later_stages: Vec<ClockStage>,
}

impl Clock {
    pub(super) fn new(limits: SearchLimits, dialect: Dialect) -> Self {
        Self {
            limits,
            left_ms: (limits.base_ms + limits.increment_ms + limits.move_ms) as i64,
            moves_to_go: limits.period_moves,
            carries_overrun: dialect == Dialect::Cutechess,
            later_stages: Vec::new(),
        }
    }

    /// The time that an engine is told of; 0 only without a clock, as engines take 0 for no limit.
    pub(crate) fn shown_ms(&self) -> u64 {
        if self.limits.has_clock() { self.left_ms.max(1) as u64 } else { 0 }
    }

    /// How long the next move may take.
    pub(crate) fn allowed(&self) -> Option<Duration> {
        let allowed_ms = self.limits.margin_ms.saturating_add_signed(self.left_ms);
        self.limits.is_timed().then(|| Duration::from_millis(allowed_ms))
    }

    /// Charges a move. If the flag falls, the error is the overrun beyond the margin.
    pub(super) fn charge(&mut self, elapsed: Duration) -> Result<(), u64> {
        let Some(allowed) = self.allowed() else { return Ok(()) };
        if let overrun @ 1.. = elapsed.saturating_sub(allowed).as_millis() {
            return Err(overrun as u64);
        }
        if self.limits.has_clock() {
            self.left_ms -= elapsed.as_millis() as i64;
            if !self.carries_overrun {
                self.left_ms = self.left_ms.max(0);
            }
            self.left_ms += self.limits.increment_ms as i64;
            if self.moves_to_go == 1 {
                self.later_stages
                    .pop()
                    .into_iter()
                    .for_each(|stage| self.limits.begin_stage(stage));
                self.left_ms += self.limits.base_ms as i64;
                self.moves_to_go = self.limits.period_moves;
            } else {
                self.moves_to_go = self.moves_to_go.saturating_sub(1);
            }
        }
        Ok(())
    }
}
