//! Which run a worker should serve next: the highest priority, and within it the smallest share
//! for its throughput. All of one member's runs together have the share of one run.

use std::collections::HashMap;

use plyfleet_proto::DEFAULT_THROUGHPUT;

/// A run that has a claim on workers.
#[derive(Clone, Debug, Default)]
pub(super) struct Claim {
    pub(super) run: i64,
    pub(super) priority: i64,
    pub(super) throughput: i64,
    pub(super) leased_cores: u64,
    /// Empty unless a member owns it.
    pub(super) member: std::sync::Arc<str>,
}

/// A worker stays with its last run, whose programs and table it has at hand, until that run has
/// a quarter more than another.
const LOYALTY: f64 = 1.25;

/// The best of the `servable` claims, which are among `all`.
pub(super) fn choose<'a>(
    all: &[Claim],
    servable: impl Iterator<Item = &'a Claim>,
    last_run: i64,
) -> Option<i64> {
    let mut by_member = HashMap::<&str, u64>::new();
    for claim in all.iter().filter(|claim| !claim.member.is_empty()) {
        *by_member.entry(&claim.member).or_default() += claim.leased_cores;
    }
    let last_member = all.iter().find(|claim| claim.run == last_run).map(|claim| &claim.member);
    let share = |cores: u64, throughput: i64, is_last: bool| {
        (cores + 1) as f64 / throughput as f64 / if is_last { LOYALTY } else { 1.0 }
    };
    let rank = |claim: &Claim| {
        let own = share(claim.leased_cores, claim.throughput, claim.run == last_run);
        let is_last = last_member == Some(&claim.member);
        let of_member = |&cores| share(cores, DEFAULT_THROUGHPUT.into(), is_last);
        (-claim.priority, by_member.get(&*claim.member).map_or(own, of_member), own)
    };
    let ranked = servable.map(|claim| (rank(claim), claim.run));
    ranked.reduce(|best, next| if next.0 < best.0 { next } else { best }).map(|(_, run)| run)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn chosen(claims: &[(i64, u64)], last_run: i64) -> Option<i64> {
        let claims: Vec<_> = (claims.iter().zip(1..))
            .map(|(&(priority, leased_cores), run)| Claim {
                run,
                priority,
                throughput: 1000,
                leased_cores,
                ..Claim::default()
            })
            .collect();
        choose(&claims, claims.iter(), last_run)
    }

    #[test]
    fn priority_comes_before_share_and_loyalty() {
        assert_eq!(chosen(&[(0, 0), (1, 500)], 1), Some(2));
    }

    #[test]
    fn cores_are_shared_by_throughput() {
        let mut claims = [(0, 3000), (1, 1000)].map(|(run, throughput)| Claim {
            run,
            priority: 0,
            throughput,
            ..Claim::default()
        });
        for _ in 0..100 {
            claims[choose(&claims, claims.iter(), -1).unwrap() as usize].leased_cores += 1;
        }
        assert_eq!(claims.map(|claim| claim.leased_cores), [75, 25]);
    }

    #[test]
    fn members_share_equally_whatever_their_runs_and_throughputs() {
        let runs = [(0, "a", 9000), (1, "a", 9000), (2, "a", 18_000), (3, "b", 1), (4, "", 1000)];
        let mut claims = runs.map(|(run, member, throughput)| Claim {
            run,
            throughput,
            member: member.into(),
            ..Claim::default()
        });
        for _ in 0..120 {
            claims[choose(&claims, claims.iter(), -1).unwrap() as usize].leased_cores += 1;
        }
        assert_eq!(claims.map(|claim| claim.leased_cores), [10, 10, 20, 40, 40]);
    }

    #[test]
    fn the_smallest_share_wins_unless_the_last_run_is_close() {
        assert_eq!(chosen(&[(0, 100), (0, 90)], 0), Some(2));
        assert_eq!(chosen(&[(0, 100), (0, 90)], 1), Some(1));
        assert_eq!(chosen(&[(0, 100), (0, 70)], 1), Some(2));
        assert_eq!(chosen(&[], 1), None);
    }
}
