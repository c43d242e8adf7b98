//! Which repositories may be opened on behalf of somebody else.
//!
//! A commit names its submodules itself, so their addresses cannot be checked before a run is built.

use std::cell::RefCell;

use plyfleet_proto::is_among_repositories;

use crate::{Error, Result};

thread_local! {
    static ALLOWED: RefCell<Option<Vec<String>>> = const { RefCell::new(None) };
}

/// Calls `build`, which may open only the repositories at or below these addresses.
pub fn within_repositories<T>(allowed: Vec<String>, build: impl FnOnce() -> T) -> T {
    ALLOWED.set(Some(allowed));
    let built = build();
    ALLOWED.set(None);
    built
}

pub(super) fn check(url: &str) -> Result<()> {
    let allows =
        |all: &Option<Vec<_>>| all.as_ref().is_none_or(|it| is_among_repositories(url, it));
    ALLOWED.with_borrow(allows).then_some(()).ok_or_else(|| {
        Error::Git(format!(
            "pages cannot name `{url}`; an admin allows it with `plyfleet serve --repository`"
        ))
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Repository;

    #[test]
    fn only_the_call_is_kept_from_other_repositories() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().to_str().unwrap();
        let opens = || Repository::open(path).is_ok();
        assert!(within_repositories(vec![path.into()], opens));
        assert!(!within_repositories(vec![format!("{path}/other")], opens));
        assert!(opens());
    }
}
