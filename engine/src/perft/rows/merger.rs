//! A set of positions, each with its number of paths. Positions are compared whole.

use crate::perft::position::Position;

/// What one position takes at most, with its slots.
pub(super) const BYTES_PER_POSITION: usize = 96;

#[derive(Clone, Default)]
pub(super) struct Row {
    pub(super) positions: Vec<Position>,
    pub(super) paths: Vec<u64>,
}

#[derive(Default)]
pub(super) struct Merger {
    pub(super) row: Row,
    /// Open addressing. Each has the upper half of a hash, and 1 more than a place in the row.
    slots: Vec<u64>,
}

/// It only finds a position's slot and its part of a row, and decides nothing.
#[inline(always)]
pub(super) fn hash(position: &Position) -> u64 {
    let fold = |one: u64, other: u64| {
        let product = u128::from(one) * u128::from(other);
        product as u64 ^ (product >> 64) as u64
    };
    let &Position { us, them, pawns, knights, diagonal, straight, rights } = position;
    let sum = fold(us ^ 0x2d35_8dcc_aa6c_78a5, knights ^ 0x8bb8_4b93_962e_acc9)
        ^ fold(them ^ 0x4b33_a62e_d433_d4a3, diagonal ^ 0x4d5a_2da5_1de1_aa47)
        ^ fold(pawns ^ 0xa076_1d64_78bd_642f, straight ^ 0xe703_7ed1_a0b4_28db);
    fold(sum ^ rights, 0x9e37_79b9_7f4a_7c15)
}

impl Merger {
    pub(super) fn len(&self) -> usize {
        self.row.paths.len()
    }

    /// Empties it, for about this many positions.
    pub(super) fn clear(&mut self, expected: usize) {
        self.row.positions.clear();
        self.row.paths.clear();
        self.slots.clear();
        self.slots.resize((2 * expected).max(16).next_power_of_two(), 0);
    }

    #[inline(always)]
    fn home(&self, hash: u64) -> usize {
        (hash >> 32) as usize & (self.slots.len() - 1)
    }

    #[inline(always)]
    pub(super) fn prefetch(&self, hash: u64) {
        crate::perft::lanes::prefetch(&self.slots[self.home(hash)]);
    }

    #[inline(always)]
    pub(super) fn add(&mut self, position: &Position, hash: u64, paths: u64) {
        let mut slot = self.home(hash);
        while self.slots[slot] != 0 {
            let place = self.slots[slot] as u32 as usize - 1;
            if (self.slots[slot] ^ hash) >> 32 == 0 && is_same(&self.row.positions[place], position)
            {
                // No real tree gets there, and its paths would then not add up.
                self.row.paths[place] = self.row.paths[place].saturating_add(paths);
                return;
            }
            slot = (slot + 1) & (self.slots.len() - 1);
        }
        self.row.positions.push(*position);
        self.row.paths.push(paths);
        self.slots[slot] = hash >> 32 << 32 | self.len() as u64;
        if 2 * self.len() > self.slots.len() {
            self.grow();
        }
    }

    #[cold]
    fn grow(&mut self) {
        let larger = vec![0; 2 * self.slots.len()];
        for entry in std::mem::replace(&mut self.slots, larger).into_iter().filter(|&it| it != 0) {
            let mut slot = self.home(entry);
            while self.slots[slot] != 0 {
                slot = (slot + 1) & (self.slots.len() - 1);
            }
            self.slots[slot] = entry;
        }
    }
}

#[inline(always)]
fn is_same(one: &Position, other: &Position) -> bool {
    let &Position { us, them, pawns, knights, diagonal, straight, rights } = one;
    (us ^ other.us)
        | (them ^ other.them)
        | (pawns ^ other.pawns)
        | (knights ^ other.knights)
        | (diagonal ^ other.diagonal)
        | (straight ^ other.straight)
        | (rights ^ other.rights)
        == 0
}
