//! How fast recent jobs went, by which the next is sized.

use plyfleet_proto::v1::FinishedJob;

/// What is left of a job's weight with each later job.
const FADE: f64 = 0.8;

/// Sums over the folded jobs, in which older ones fade.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct JobSpeed {
    size: f64,
    seconds: f64,
}

impl JobSpeed {
    pub(crate) fn add(&mut self, job: &FinishedJob) {
        self.size = self.size * FADE + job.size as f64;
        self.seconds = self.seconds * FADE + job.elapsed_us.max(1) as f64 / 1e6;
    }

    /// The speed of one of several workers, on average. It weighs as much as one job.
    pub(crate) fn mean(speeds: impl Iterator<Item = Self>) -> Self {
        let (sum, count) = speeds
            .filter_map(Self::size_per_second)
            .fold((0.0, 0.0), |it, speed| (it.0 + speed, it.1 + 1.0));
        if count == 0.0 { Self::default() } else { Self { size: sum / count, seconds: 1.0 } }
    }

    /// `None` until a job has been timed.
    pub(crate) fn size_per_second(self) -> Option<f64> {
        (self.seconds > 0.0).then(|| self.size / self.seconds)
    }
}
