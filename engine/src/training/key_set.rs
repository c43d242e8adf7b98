//! A Bloom filter of positions' keys.

use crate::random::SplitMix;

/// The bits that one key sets. They share a cache line.
const BITS_PER_KEY: u32 = 7;

/// It never forgets a key. It takes a new one for known about 1% of the time at 10 bits for each key
/// that it holds, and 0.01% at 24.
#[derive(Debug)]
pub struct KeySet(Vec<[u64; 8]>);

impl KeySet {
    /// An empty one of about this size.
    pub fn new(bytes: u64) -> Self {
        Self(vec![[0; 8]; (bytes / 64).max(1) as usize])
    }

    /// Adds a key, and says whether it is new.
    pub fn insert(&mut self, key: u64) -> bool {
        let place = ((u128::from(key) * self.0.len() as u128) >> 64) as usize;
        let (line, bits, mut is_new) = (&mut self.0[place], SplitMix(key).next_u64(), false);
        for bit in (0..BITS_PER_KEY).map(|it| (bits >> (9 * it)) as usize & 511) {
            is_new |= line[bit / 64] >> (bit % 64) & 1 == 0;
            line[bit / 64] |= 1 << (bit % 64);
        }
        is_new
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_forgets_nothing_and_errs_as_seldom_as_it_says() {
        for (bits, most_wrong) in [(10, 260), (24, 5)] {
            let (mut set, mut random) = (KeySet::new(1_000_000 * bits / 8), SplitMix(1));
            let keys = Vec::from_iter((0..1_000_000).map(|_| random.next_u64()));
            let is_new = Vec::from_iter(keys.iter().map(|&key| set.insert(key)));
            let wrong = is_new[980_000..].iter().filter(|&&is_new| !is_new).count();
            assert!(
                wrong <= most_wrong && keys.iter().all(|&key| !set.insert(key)),
                "{wrong} of 20,000"
            );
        }
    }
}
