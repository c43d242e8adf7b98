//! The dashboard, its API, and the reports for CI.

mod access;
mod browser;
mod chromium;
mod forms;
pub(crate) mod http;
mod layout;
mod pages;
mod steering;
#[cfg(target_os = "linux")]
mod team;

/// Text that would be markup, a formula or the end of a quotation, if it were not kept as text.
const NASTY: &str = r#"=1+<b id="x">&amp;]]>`{0}`,|"#;

/// Two games between engines whose names, and a label, are [`NASTY`].
fn nasty_match() -> String {
    format!(
        "match --engine 'name={NASTY}' --engine 'name=@{NASTY}' --each cmd=builtin depth=1 option.Hash=0 \
         --rounds 1 --maxmoves 10 --label 'key={NASTY}'"
    )
}
