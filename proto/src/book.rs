//! The books that come with the program.

use crate::v1::{BookSpec, BundledBook, SharpBook, book_spec::Source};

impl BookSpec {
    /// The bundled sharp book, in an order drawn from the run's seed.
    pub fn sharp() -> Self {
        let source = Some(Source::Sharp(SharpBook {}));
        Self { source, name: "bundled sharp book".into(), ..Self::default() }
    }

    /// The same for the bundled balanced book.
    pub fn balanced() -> Self {
        let source = Some(Source::Bundled(BundledBook {}));
        Self { source, name: "bundled book".into(), ..Self::default() }
    }
}
