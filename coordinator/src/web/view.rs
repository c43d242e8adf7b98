//! What a page is drawn from and for: the store, the visitor, and the way to other pages.

use std::{fmt::Display, str::FromStr};

use axum::{
    extract::{FromRequestParts, Path},
    http::{StatusCode, request::Parts},
    response::{IntoResponse, Response},
};
use plyfleet_proto::{
    sha256_hex,
    v1::{Role, Token},
};
use plyfleet_report::html;
use tonic::{Code, Status};

use super::html::{
    Html, PageLinks, join,
    parts::{copyable, link},
    when,
};
use crate::{
    report::Report,
    store::{Holder, Store, StoreError},
};

#[derive(Clone)]
pub(super) struct View {
    pub(super) store: Store,
    pub(super) holder: Holder,
    /// The visitor's.
    pub(super) token: Option<Token>,
    /// The address at which the visitor reaches the coordinator.
    pub(super) url: String,
    /// The command that serves the pages is about to exit.
    pub(super) has_ended: bool,
    /// The pages are files in one folder, with no server behind them.
    pub(super) is_copy: bool,
}

#[derive(Clone, Debug)]
pub(super) struct Page {
    pub(super) title: String,
    pub(super) body: Html,
    /// It may change, so the browser keeps it up to date.
    pub(super) is_live: bool,
}

impl View {
    pub(super) async fn report(&self, id: i64) -> Result<Report, Problem> {
        let run = self.store.run(id, &self.holder).await?;
        let run = run.ok_or_else(|| Problem::not_found(format!("there is no run {id}")))?;
        Ok(crate::store::check_report(&run).map(|()| run.into())?)
    }

    pub(super) fn role(&self) -> Option<Role> {
        self.token.as_ref().map(Token::role)
    }

    pub(super) fn may_steer(&self) -> bool {
        matches!(self.role(), Some(Role::Submit | Role::Member | Role::Admin)) && !self.has_ended
    }

    /// A call to a gRPC service, in the visitor's name.
    pub(super) fn call<T>(&self, message: T) -> tonic::Request<T> {
        let mut request = tonic::Request::new(message);
        request
            .extensions_mut()
            .insert(self.token.clone().expect("the gate has asked for a token"));
        request
    }

    /// A command that reaches the runs of these pages, and not those of the default store.
    pub(super) fn command_line(&self, words: &str) -> String {
        let place = match (self.is_copy, self.holder.is_local) {
            // A copy is published, and its readers have no use for the path.
            (true, _) => "--db STORE".into(),
            (_, true) => {
                format!("--db {}", shlex::try_quote(self.store.location()).unwrap_or_default())
            }
            _ => format!("--coordinator {}", self.url),
        };
        format!("plyfleet {words} {place}")
    }

    pub(super) fn command(&self, words: &str) -> Html {
        copyable(&self.command_line(words))
    }

    /// A local command ends with its own run, and would take any other down with it.
    pub(super) fn may_submit(&self) -> bool {
        self.may_steer() && !self.holder.is_local
    }

    pub(super) fn home(&self) -> String {
        self.either("/".into(), "index.html".into())
    }

    pub(super) fn all_series_link(&self) -> String {
        self.either("/series".into(), "series.html".into())
    }

    /// A file that goes with a series, such as `badge.svg`.
    pub(super) fn series_file(&self, name: &str, file: &str) -> String {
        let slug = slug(name);
        self.either(format!("/series/{slug}/{file}"), format!("series-{slug}-{file}"))
    }

    pub(super) fn either(&self, served: String, copied: String) -> String {
        if self.is_copy { copied } else { served }
    }

    pub(super) fn render(&self, page: &Page) -> String {
        let mut places = vec![(self.home(), "Runs"), (self.all_series_link(), "History")];
        places.extend((!self.is_copy).then(|| ("/workers".into(), "Workers")));
        let contributors = ("/contributors".to_owned(), "Contributors");
        places.extend((!self.holder.is_local).then(|| contributors.clone()));
        if matches!(self.role(), Some(Role::Lend | Role::Work)) {
            places = vec![contributors];
        }
        places.extend(self.may_submit().then(|| ("/new".into(), "New run")));
        let account = match &self.token {
            Some(token) => html!(
                r#"<form class="account" method="post" action="/logout"><button>Log out ({})</button></form>"#,
                token.name
            ),
            None => when(!self.is_copy, || html!(r#"<a class="account" href="/login">Log in</a>"#)),
        };
        let page = html!(
            r##"<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{1} · plyfleet</title>
<link rel="icon" href="{0}icon.svg">
<link rel="stylesheet" href="{0}style.css">
<script defer src="{0}script.js"></script>
</head>
<body>
<a class="skip" href="#main">Skip to the content</a>
<header>
<nav aria-label="Pages">
<a class="brand" href="{2}"><img src="{0}icon.svg" alt=""> plyfleet</a>
{3}{4}
</nav>
</header>
<p id="stale" class="warning" role="alert" hidden>{7}</p>
<main id="main"{5}>{6}</main>
</body>
</html>"##,
            if self.is_copy { "" } else { "/" },
            page.title,
            self.home(),
            join(places.iter().map(|(target, name)| html!("{}\n", link(target, name)))),
            account,
            if page.is_live && !self.is_copy && !self.has_ended { " data-live" } else { "" },
            page.body,
            match self.holder.is_local && !self.is_copy {
                true => format!("This page is out of date: its command has ended. `{}` shows how its run stands.", self.command_line("runs")),
                false => "This page is out of date: the coordinator does not answer, or you were logged out.".into(),
            }
        );
        page.0
    }

    pub(super) fn respond(&self, page: &Page) -> Response {
        axum::response::Html(self.render(page)).into_response()
    }
}

impl PageLinks for View {
    fn run_link(&self, id: i64) -> String {
        self.either(format!("/runs/{id}"), format!("run-{id}.html"))
    }

    fn series_link(&self, name: &str) -> String {
        self.either(format!("/series/{}", slug(name)), format!("series-{}.html", slug(name)))
    }
}

/// A series' name as part of a URL or of a file's name, on a file system that ignores case too.
pub(super) fn slug(name: &str) -> String {
    let is_plain = |c: char| matches!(c, 'a'..='z' | '0'..='9' | '-' | '_');
    if name.chars().all(is_plain) {
        return name.into();
    }
    let stem: String = name.to_lowercase().chars().filter(|&c| is_plain(c)).collect();
    format!("{stem}~{}", &sha256_hex(name.as_bytes())[..12])
}

/// Why a request gets no answer. The gate words it as a page or as JSON.
#[derive(Clone, Debug)]
pub(super) struct Problem {
    pub(super) status: StatusCode,
    pub(super) message: String,
    /// The page that it came from, which a browser is shown again below the message.
    pub(super) page: Option<Box<Page>>,
}

impl Problem {
    pub(super) fn not_found(message: impl ToString) -> Self {
        Self { status: StatusCode::NOT_FOUND, message: message.to_string(), page: None }
    }

    pub(super) fn bad_request(message: impl ToString) -> Self {
        Self { status: StatusCode::BAD_REQUEST, message: message.to_string(), page: None }
    }

    pub(super) fn on(self, page: Page) -> Self {
        Self { page: Some(page.into()), ..self }
    }
}

impl From<Status> for Problem {
    fn from(refusal: Status) -> Self {
        let status = match refusal.code() {
            Code::InvalidArgument => StatusCode::BAD_REQUEST,
            Code::Unauthenticated => StatusCode::UNAUTHORIZED,
            Code::PermissionDenied => StatusCode::FORBIDDEN,
            Code::NotFound => StatusCode::NOT_FOUND,
            Code::FailedPrecondition | Code::ResourceExhausted => StatusCode::CONFLICT,
            Code::Unavailable => StatusCode::SERVICE_UNAVAILABLE,
            _ => StatusCode::INTERNAL_SERVER_ERROR,
        };
        Self { status, message: refusal.message().into(), page: None }
    }
}

impl From<StoreError> for Problem {
    fn from(error: StoreError) -> Self {
        Status::from(error).into()
    }
}

impl IntoResponse for Problem {
    fn into_response(self) -> Response {
        (self.status, axum::Extension(self)).into_response()
    }
}

impl<S: Sync> FromRequestParts<S> for View {
    type Rejection = Problem;

    async fn from_request_parts(request: &mut Parts, _: &S) -> Result<Self, Problem> {
        Ok(request.extensions.remove().expect("every route lies behind the gate"))
    }
}

/// A field of a form or a query, which may be left empty.
pub(super) fn optional<T: FromStr<Err: Display>>(
    field: &str,
    typed: &str,
) -> Result<Option<T>, Problem> {
    let typed = Some(typed.trim()).filter(|typed| !typed.is_empty());
    typed
        .map(str::parse)
        .transpose()
        .map_err(|error| Problem::bad_request(format!("{field}: {error}")))
}

pub(super) fn required<T: FromStr<Err: Display>>(field: &str, typed: &str) -> Result<T, Problem> {
    optional(field, typed)?.ok_or_else(|| Problem::bad_request(format!("{field}: it is missing")))
}

/// A field that the visitor does not see.
pub(super) fn hidden(name: &str, value: impl Display) -> Html {
    html!(r#"<input type="hidden" name="{}" value="{}">"#, name, value)
}

/// The run that a path names.
pub(super) struct RunId(pub(super) i64);

impl<S: Send + Sync> FromRequestParts<S> for RunId {
    type Rejection = Problem;

    async fn from_request_parts(request: &mut Parts, state: &S) -> Result<Self, Problem> {
        let id = Path::from_request_parts(request, state).await;
        id.map(|Path(id)| Self(id)).map_err(|_| Problem::not_found("a run's id is a number"))
    }
}
