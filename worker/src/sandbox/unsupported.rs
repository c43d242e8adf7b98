//! Systems other than Linux, on which nothing is confined and so nothing is started.

use std::{io, process::Command};

use super::policy::Policy;

const CAUSE: &str = "the sandbox needs Linux";

pub(super) fn describe() -> Result<String, String> {
    Err(CAUSE.into())
}

pub(super) fn confine(_: &mut Command, _: &Policy) -> io::Result<()> {
    Err(io::Error::other(CAUSE))
}

pub(super) enum Watch {}

impl Watch {
    pub(super) fn start(_: u32, _: Policy) -> io::Result<Self> {
        Err(io::Error::other(CAUSE))
    }

    pub(super) fn end(self) -> Option<String> {
        match self {}
    }
}
