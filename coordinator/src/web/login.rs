//! Logging in. The cookie holds a session, never the token: browsers send a cookie to every port
//! of its host.

use std::sync::Arc;

use axum::{
    Form,
    extract::{Query, State},
    http::{
        HeaderName,
        header::{COOKIE, ORIGIN, REFERER, SET_COOKIE},
        request::Parts,
    },
    response::{IntoResponse, Redirect, Response},
};
use plyfleet_proto::random_secret;
use plyfleet_report::html;
use serde::Deserialize;

use super::{
    Site, gate,
    html::when,
    parts::warning,
    view::{Page, Problem, View},
};
use crate::access::{READERS, check_role, hash_token};

const SESSION_SECONDS: i64 = 30 * 24 * 3600;

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Login {
    token: String,
    /// The page to go on to.
    next: String,
}

fn page(view: &View, next: &str, refusal: &str) -> Response {
    let body = html!(
        r#"<h1>Log in</h1>
<form class="card fields narrow" method="post" action="/login">
{}
<input type="hidden" name="next" value="{}">
<input name="username" value="plyfleet" autocomplete="username" hidden>
<label>Token <input name="token" type="password" required autofocus autocomplete="current-password"></label>
<button class="primary">Log in</button>
<p class="remark">An admin makes one with <code>plyfleet token create</code>. The role <code>read</code> sees runs, and <code>submit</code> also starts and steers them.</p>
</form>"#,
        when(!refusal.is_empty(), || warning(refusal)),
        next
    );
    view.respond(&Page { title: "Log in".into(), body, is_live: false })
}

pub(super) async fn form(view: View, head: Parts, Query(login): Query<Login>) -> Response {
    let referrer = gate::value(&head.headers, REFERER);
    let referrer = referrer.and_then(|url| url::Url::parse(url).ok());
    let before = referrer.as_ref().map(|url| url.path()).filter(|&path| path != "/login");
    page(&view, before.filter(|_| login.next.is_empty()).unwrap_or(&login.next), "")
}

pub(super) async fn log_in(
    State(site): State<Arc<Site>>,
    view: View,
    head: Parts,
    Form(login): Form<Login>,
) -> Result<Response, Problem> {
    let token_hash = hash_token(&login.token);
    let role = site.access.role_by_hash(token_hash.clone()).await;
    if let Err(refusal) = role.and_then(|role| check_role(role, READERS)) {
        let Problem { status, message } = refusal.into();
        return Ok((status, page(&view, &login.next, &message)).into_response());
    }
    let session = random_secret();
    view.store.open_session(&hash_token(&session), &token_hash, 1000 * SESSION_SECONDS).await?;
    let next = if is_own_path(&login.next) { &login.next } else { "/" };
    Ok((cookie(&site, &head, &session, SESSION_SECONDS), Redirect::to(next)).into_response())
}

pub(super) async fn log_out(
    State(site): State<Arc<Site>>,
    view: View,
    head: Parts,
) -> Result<impl IntoResponse, Problem> {
    if let Some(session) = session(&head) {
        view.store.close_session(&hash_token(session)).await?;
    }
    Ok((cookie(&site, &head, "", 0), Redirect::to("/")))
}

/// Browsers read `//host` and `/\host` as another site.
fn is_own_path(path: &str) -> bool {
    path.starts_with('/')
        && !path.starts_with("//")
        && path.bytes().all(|byte| byte.is_ascii_graphic() && byte != b'\\')
}

/// With the port, so that two dashboards on one host do not log each other out.
fn cookie_name(head: &Parts) -> String {
    format!("plyfleet{}", gate::host(head).and_then(|host| host.port_u16()).unwrap_or(0))
}

fn cookie(site: &Site, head: &Parts, session: &str, seconds: i64) -> [(HeaderName, String); 1] {
    let origin = gate::value(&head.headers, ORIGIN);
    let is_secure = site.has_tls || origin.is_some_and(|origin| origin.starts_with("https:"));
    let (name, secure) = (cookie_name(head), if is_secure { "; Secure" } else { "" });
    [(
        SET_COOKIE,
        format!("{name}={session}; Path=/; Max-Age={seconds}; HttpOnly; SameSite=Lax{secure}"),
    )]
}

pub(super) fn session(head: &Parts) -> Option<&str> {
    let name = cookie_name(head);
    let lines = head.headers.get_all(COOKIE).iter();
    let mut cookies = lines.flat_map(|line| line.as_bytes().split(|&byte| byte == b';'));
    cookies.find_map(|cookie| {
        str::from_utf8(cookie).ok()?.trim().strip_prefix(&name)?.strip_prefix('=')
    })
}
