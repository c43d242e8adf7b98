//! Marks an error as a failure of the store, the disk or the network, so that the command exits
//! with 4 and not with the 2 of bad input.

/// The context of an error that lies with the system, not with what the user asked for.
#[derive(Debug)]
pub(crate) struct Outage(pub(crate) String);

impl std::fmt::Display for Outage {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.0.fmt(f)
    }
}
