//! Which run a worker should serve next: the highest priority, and within it the smallest share
//! for its throughput.

/// A run that has a claim on workers.
#[derive(Clone, Debug)]
pub(super) struct Claim {
    pub(super) run: i64,
    pub(super) priority: i64,
    pub(super) throughput: i64,
    pub(super) leased_cores: u64,
}

/// A worker stays with its last run, whose programs and table it has at hand, until that run has
/// a quarter more than another.
const LOYALTY: f64 = 1.25;

pub(super) fn choose<'a>(claims: impl Iterator<Item = &'a Claim>, last_run: i64) -> Option<i64> {
    let share = |claim: &Claim| {
        (claim.leased_cores + 1) as f64
            / claim.throughput as f64
            / if claim.run == last_run { LOYALTY } else { 1.0 }
    };
    let best =
        claims.min_by(|a, b| b.priority.cmp(&a.priority).then(share(a).total_cmp(&share(b))));
    best.map(|claim| claim.run)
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
            })
            .collect();
        choose(claims.iter(), last_run)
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
            leased_cores: 0,
        });
        for _ in 0..100 {
            claims[choose(claims.iter(), -1).unwrap() as usize].leased_cores += 1;
        }
        assert_eq!(claims.map(|claim| claim.leased_cores), [75, 25]);
    }

    #[test]
    fn the_smallest_share_wins_unless_the_last_run_is_close() {
        assert_eq!(chosen(&[(0, 100), (0, 90)], 0), Some(2));
        assert_eq!(chosen(&[(0, 100), (0, 90)], 1), Some(1));
        assert_eq!(chosen(&[(0, 100), (0, 70)], 1), Some(2));
        assert_eq!(chosen(&[], 1), None);
    }
}
