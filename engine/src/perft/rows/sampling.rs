//! Estimates a region's size, and chooses where to halve it, by playing random lines that end in
//! it.

use super::owner_move::OwnerMove;
use super::region::{Goal, PIECES, RowRegion, reply_class};
use crate::perft::key::scale;
use crate::perft::moves::MoveList;
use crate::perft::position::Position;
use crate::random::SplitMix;

/// Lines are tried until so many have ended in the region, or up to the limit.
const WANTED_LINES: usize = 400;
const MAX_TRIES: usize = 20_000;

/// A split by replies loses merging. It is the last resort, when no piece can split off this share.
const LEAST_SHARE: f64 = 0.1;

/// For each set of a region, how much of it falls on each of the 64 values.
type Spread = [[f64; 64]; PIECES + 1];

impl RowRegion {
    /// Roughly its number of distinct positions, two plies above the leaves.
    pub fn size(&self, lines: usize) -> f64 {
        self.spread(lines)[PIECES].iter().sum()
    }

    /// Two regions that make it up, as equal as can be had, each with its [size](Self::size).
    pub fn halves(&self) -> Option<[(Self, f64); 2]> {
        let (spread, homes) = (self.spread(WANTED_LINES), Goal::of(self).homes);
        let total: f64 = spread[PIECES].iter().sum();
        let cut = |place: usize| {
            let weights = &spread[place];
            let mut values: Vec<_> = (0..64).filter(|&value| weights[value] > 0.0).collect();
            // A piece that stays at home spares its region the most ancestors.
            let is_home = |value| homes.get(place).is_some_and(|&home| usize::from(home) == value);
            values.sort_by_key(|&value| !is_home(value));
            let firsts = values.iter().take(values.len().saturating_sub(1));
            let sums = firsts.scan((0u64, 0.0), |(set, sum), &value| {
                (*set, *sum) = (*set | 1 << value, *sum + weights[value]);
                Some((sum.min(total - *sum) / total, place, *set, *sum))
            });
            sums.max_by(|one, other| one.0.total_cmp(&other.0))
        };
        let by_piece = (0..PIECES).filter_map(cut).max_by(|one, other| one.0.total_cmp(&other.0));
        let (_, place, set, size) =
            by_piece.filter(|it| it.0 >= LEAST_SHARE).or_else(|| cut(PIECES)).or(by_piece)?;
        Some([(set, size), (!set, total - size)].map(|(set, size)| {
            let mut half = self.clone();
            half.sets[place] &= set;
            (half, size)
        }))
    }

    fn spread(&self, lines: usize) -> Spread {
        let (goal, mut random) = (Goal::of(self), SplitMix(self.fingerprint(0) as u64));
        let (mut spread, mut list) = ([[0.0; 64]; PIECES + 1], MoveList::new());
        let (mut tries, mut found) = (0, 0);
        while found < lines && tries < MAX_TRIES.max(lines) {
            tries += 1;
            if let Some((values, weight)) = self.line(&goal, &mut list, &mut random) {
                found += 1;
                values.iter().zip(&mut spread).for_each(|(&it, sums)| sums[it % 64] += weight);
            }
        }
        spread.map(|sums| sums.map(|sum| sum / tries as f64))
    }

    /// Plays a random line. Its weight is Knuth's product of the choices, over the number of orders
    /// in which each side could have made its moves.
    fn line(
        &self,
        goal: &Goal,
        list: &mut MoveList,
        random: &mut SplitMix,
    ) -> Option<([usize; PIECES + 1], f64)> {
        let (mut position, mut places) = (Position::of(&self.root), goal.homes);
        let (mut weight, mut class) = (1.0, 0);
        // The moves that bring the region no nearer, and those that do.
        let mut choices = [(); 2].map(|()| Vec::with_capacity(64));
        // For each side and square, how often the piece on it has moved.
        let mut moved = [[0.0; 64]; 2];
        for ply in 0..self.depth - 2 {
            let (left, is_owners) = ((self.depth - ply) / 2, (self.depth - ply).is_multiple_of(2));
            let is_classed = ply == 1 + self.depth % 2;
            let distance = goal.distance(&places);
            choices.iter_mut().for_each(Vec::clear);
            list.visit(&position, |mv| {
                let after = match is_owners {
                    true => goal.after(places, OwnerMove::of(&position, mv), left - 2),
                    false => Some(places),
                };
                if let Some(after) = after
                    && (!is_classed
                        || self.sets[PIECES] >> reply_class(&position.play(mv)) & 1 == 1)
                {
                    choices[usize::from(is_owners && goal.distance(&after) < distance)]
                        .push((mv, after));
                }
            });
            // Left to chance the needed moves would come last, and the rare other lines would weigh most.
            let odds = match &choices {
                [_, nearer] if nearer.is_empty() => 0.0,
                [others, _] if others.is_empty() => 1.0,
                _ => (f64::from(distance) / f64::from(left - 1)).min(0.9),
            };
            let is_nearer = (random.next_u64() as f64) < odds * u64::MAX as f64;
            let choices = &choices[usize::from(is_nearer)];
            weight /= if is_nearer { odds } else { 1.0 - odds };
            let &(mv, after) = choices.get(scale(random.next_u64(), choices.len()))?;
            let moved = &mut moved[ply as usize % 2];
            moved[mv.to] = std::mem::take(&mut moved[mv.from]) + 1.0;
            weight *= choices.len() as f64 * moved[mv.to] / f64::from(ply / 2 + 1);
            (position, places) = (position.play(mv), after);
            if is_classed {
                class = reply_class(&position);
            }
        }
        let value = |place| places.get(place).map_or(class as usize, |&it| usize::from(it));
        Some((std::array::from_fn(value), weight))
    }
}
