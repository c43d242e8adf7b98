//! Members and their approval, and lenders and their checks.

mod lenders;
#[cfg(unix)]
mod members;
