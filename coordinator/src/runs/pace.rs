//! How large the next job should be.

/// Near a run's end jobs shrink down to this, so that all cores finish together.
const SHORTEST_SECONDS: f64 = 0.02;

/// Workers fall into this many classes by their speed in a run, and each class has jobs of its own size.
pub(crate) const CLASSES: usize = 5;

/// The fleet that serves a run, and its measured speed.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Pace {
    /// How many of the run's jobs can run at once; at least 1.
    pub(crate) slots: u64,
    /// How much of the protocol every one of its workers understands.
    pub(crate) level: u32,
    size_per_second: Option<f64>,
    /// The speed of the workers that the job is for, over that of the average slot.
    share: f64,
    most: u64,
}

impl Pace {
    pub(crate) fn new(slots: u64, size_per_second: Option<f64>) -> Self {
        Self { slots, level: plyfleet_proto::LEVEL, size_per_second, share: 1.0, most: u64::MAX }
    }

    /// The same for workers of this speed, which is `share` times the average.
    pub(crate) fn for_class(slots: u64, size_per_second: f64, share: f64) -> Self {
        Self { share, ..Self::new(slots, Some(size_per_second)) }
    }

    pub(crate) fn at_level(self, level: u32) -> Self {
        Self { level, ..self }
    }

    /// The same, with no job larger than this.
    pub(crate) fn at_most(self, most: u64) -> Self {
        Self { most, ..self }
    }

    /// The size of the next job, given how much is left to plan. `guess` is the size that might take
    /// a second, and serves until a job has been timed. The measure is the caller's own.
    pub(crate) fn size(&self, left: Option<u64>, guess: f64) -> u64 {
        self.size_of_at_least(SHORTEST_SECONDS, left, guess)
    }

    /// The same, for a run whose jobs are to take `shortest` seconds even near its end.
    pub(crate) fn size_of_at_least(&self, shortest: f64, left: Option<u64>, guess: f64) -> u64 {
        // A larger fleet gets longer jobs, which bounds the store's load.
        let seconds = (2.0 + self.slots as f64 / 100.0).min(30.0);
        let per_second = self.size_per_second.unwrap_or(guess);
        let full = self.size_per_second.map_or(guess / 4.0, |it| (it * seconds).round());
        let fair =
            left.map_or(f64::INFINITY, |left| self.share * left as f64 / (4 * self.slots) as f64);
        let size = full.min(fair).max(per_second * shortest) as u64;
        size.min(left.unwrap_or(u64::MAX)).min(self.most).max(1)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn jobs_take_seconds_and_shrink_toward_the_end() {
        let pace = Pace::new(100, Some(1000.0));
        assert_eq!(pace.size(None, 1.0), 3000);
        assert_eq!(pace.size(Some(40_000), 1.0), 100);
        assert_eq!(pace.size(Some(400), 1.0), 20);
        assert_eq!(pace.size(Some(7), 1.0), 7);
        assert_eq!(Pace::new(2, Some(0.9)).size(None, 1.0), 2);
        assert_eq!(Pace::new(1, Some(0.001)).size(None, 1.0), 1);
    }
}
