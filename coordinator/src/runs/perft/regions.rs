//! Cutting a tree with too many rows to list into regions, each of which is a job.

use plyfleet_engine::{Board, perft::RowRegion};
use plyfleet_proto::v1::Rows;
use serde::{Deserialize, Serialize};

use crate::runs::Pace;

/// Roughly how much of the regions' sizes one core counts in a second.
const SIZE_PER_SECOND: f64 = 4e5;

/// A region makes all its ancestors itself, so it gets this many times the time of another job.
const LENGTH: u64 = 8;

/// The regions that are in no job yet, as texts with their sizes; the next is last. Each is about half
/// as large as the one before, so there are a few dozen at most.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Regions(Vec<(String, f64)>);

impl Regions {
    pub(super) fn whole() -> Self {
        Self(vec![(String::new(), 1e18)])
    }

    /// The next job's size and rows.
    pub(super) fn next(&mut self, root: &Board, depth: u32, pace: &Pace) -> Option<(u64, Rows)> {
        let left: f64 = self.0.iter().map(|region| region.1).sum();
        let wanted = LENGTH * pace.size(Some(left as u64 / LENGTH), SIZE_PER_SECOND);
        let (mut text, mut size) = self.0.pop()?;
        while size > wanted as f64
            && let Some(halves) =
                RowRegion::parse(root, depth, &text).ok().and_then(|it| it.halves())
        {
            let mut halves = halves.map(|(half, size)| (half.to_text(), size));
            halves.sort_by(|one, other| one.1.total_cmp(&other.1));
            let [smaller, larger] = halves;
            self.0.push(larger);
            (text, size) = smaller;
        }
        let root = root.pack().to_bytes().into();
        Some((size as u64, Rows { root, depth, region: Some(text), ..Rows::default() }))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_deepest_tree_gives_jobs_at_once_from_a_small_state() {
        let (root, mut regions) = (Board::start(), Regions::whole());
        let pace = Pace::new(1000, Some(SIZE_PER_SECOND));
        let jobs = Vec::from_iter((0..20).map(|_| regions.next(&root, 16, &pace).unwrap()));
        assert!(jobs.iter().all(|job| job.0 as f64 <= 600.0 * SIZE_PER_SECOND));
        assert!(serde_json::to_string(&regions).unwrap().len() < 20_000);
        let texts =
            jobs.iter().flat_map(|job| &job.1.region).chain(regions.0.iter().map(|it| &it.0));
        let fingerprint = |text: &str| RowRegion::parse(&root, 16, text).unwrap().fingerprint(5);
        assert_eq!(
            texts.map(|text| fingerprint(text)).fold(0, u128::wrapping_add),
            fingerprint("")
        );
    }
}
