//! Markup that is safe by construction: whatever is not already [`Html`] is escaped on its way in.
//!
//! Reports and the dashboard share it. It is no part of the public API.

use std::fmt::Display;

/// A piece of a page. It is not `Display`, so it can be neither escaped twice nor taken for text.
#[derive(Clone, Debug, Default)]
pub struct Html(pub String);

pub trait ToHtml {
    fn to_html(&self) -> Html;
}

impl ToHtml for Html {
    fn to_html(&self) -> Html {
        self.clone()
    }
}

impl<T: Display> ToHtml for T {
    fn to_html(&self) -> Html {
        let escaped = quick_xml::escape::escape(self.to_string());
        // XML, and so an SVG file, has no way to write these.
        let is_banned = |c: char| {
            c.is_control() && !c.is_ascii_whitespace()
                || matches!(c, '\x0c' | '\u{fffe}' | '\u{ffff}')
        };
        Html(escaped.replace(is_banned, "\u{fffd}"))
    }
}

/// As `format!`, with each argument escaped. `concat!` keeps `{name}` from capturing around that.
#[doc(hidden)]
#[macro_export]
macro_rules! html {
    ($markup:literal $(, $argument:expr)* $(,)?) => {
        $crate::html::Html(std::fmt::format(format_args!(concat!($markup) $(, {
            use $crate::html::ToHtml as _;
            ($argument).to_html()
        }.0)*)))
    };
}

pub mod board;
pub mod chart;
mod links;
pub mod parts;

pub use links::{GameSource, Links, PageLinks};

impl Html {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl FromIterator<Html> for Html {
    fn from_iter<I: IntoIterator<Item = Html>>(pieces: I) -> Self {
        Self(pieces.into_iter().map(|piece| piece.0).collect())
    }
}

/// The pieces one after another.
pub fn join(pieces: impl IntoIterator<Item = Html>) -> Html {
    pieces.into_iter().collect()
}

/// What `piece` gives, or nothing.
pub fn when(condition: bool, piece: impl FnOnce() -> Html) -> Html {
    condition.then(piece).unwrap_or_default()
}
