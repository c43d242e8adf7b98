//! The suites crate, tested through its public interface.

mod bundled_suite;
