//! The books that come with the program.

use crate::v1::{BookSpec, BundledBook, BundledBookEdition, book_spec::Source};

impl BookSpec {
    /// A bundled book, in an order drawn from the run's seed.
    pub fn bundled(edition: BundledBookEdition) -> Self {
        let name = match edition {
            BundledBookEdition::Balanced => "bundled book",
            BundledBookEdition::Sharp => "bundled sharp book",
        };
        let source = Source::Bundled(BundledBook { edition: edition.into() });
        Self { source: Some(source), name: name.into(), ..Self::default() }
    }
}
