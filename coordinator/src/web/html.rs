//! Markup that is safe by construction: whatever is not already [`Html`] is escaped on its way in.

use std::fmt::Display;

use askama::{Template, filters};

/// A piece of a page. It is not `Display`, so it can be neither escaped twice nor taken for text.
#[derive(Clone, Debug, Default)]
pub(super) struct Html(pub(super) String);

pub(super) trait ToHtml {
    fn to_html(&self) -> Html;
}

impl ToHtml for Html {
    fn to_html(&self) -> Html {
        self.clone()
    }
}

impl<T: Display> ToHtml for T {
    fn to_html(&self) -> Html {
        let Ok(escaped) = filters::escape(self, filters::Html);
        // XML, and so an SVG file, has no way to write these.
        let is_banned = |c: char| {
            c.is_control() && !c.is_ascii_whitespace()
                || matches!(c, '\x0c' | '\u{fffe}' | '\u{ffff}')
        };
        Html(escaped.to_string().replace(is_banned, "\u{fffd}"))
    }
}

/// As `format!`, with each argument escaped. `concat!` keeps `{name}` from capturing around that.
macro_rules! html {
    ($markup:literal $(, $argument:expr)* $(,)?) => {
        $crate::web::html::Html(std::fmt::format(format_args!(concat!($markup) $(, {
            use $crate::web::html::ToHtml as _;
            ($argument).to_html()
        }.0)*)))
    };
}

impl Html {
    pub(super) fn of(template: &impl Template) -> Self {
        Self(template.render().expect("templates only print their fields"))
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl FromIterator<Html> for Html {
    fn from_iter<I: IntoIterator<Item = Html>>(pieces: I) -> Self {
        Self(pieces.into_iter().map(|piece| piece.0).collect())
    }
}

/// The pieces one after another.
pub(super) fn join(pieces: impl IntoIterator<Item = Html>) -> Html {
    pieces.into_iter().collect()
}

/// What `piece` gives, or nothing.
pub(super) fn when(condition: bool, piece: impl FnOnce() -> Html) -> Html {
    condition.then(piece).unwrap_or_default()
}
