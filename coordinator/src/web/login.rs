//! Logging in. The cookie holds a session, never the token: browsers send a cookie to every port
//! of its host.

use std::sync::Arc;

use axum::{
    body::Bytes,
    extract::{Query, State},
    http::{
        HeaderName, StatusCode,
        header::{COOKIE, ORIGIN, REFERER, SET_COOKIE},
        request::Parts,
    },
    response::{IntoResponse, Redirect, Response},
};
use plyfleet_proto::{random_secret, v1::Role};
use plyfleet_report::html;
use serde::Deserialize;
use url::form_urlencoded;

use super::{
    Site, gate,
    html::{Html, join, when},
    parts::warning,
    view::{Page, Problem, View, hidden},
};
use crate::access::{READERS, check_role, hash_token};

const SESSION_SECONDS: i64 = 30 * 24 * 3600;

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Login {
    /// The page to go on to.
    next: String,
}

/// With this field, the log-in's form also holds the fields of another, which is then sent to `next`.
const RESEND: &str = "resend";

/// The log-in for somebody who has sent a form to `path` without one. It keeps what they had typed.
pub(super) fn before_sending(view: &View, path: &str, form: &[u8]) -> Response {
    let kept = join([hidden(RESEND, 1), carried_fields(form)]);
    let refusal = "Your log-in has ended. Log in again, and your form will be sent.";
    (StatusCode::UNAUTHORIZED, page(view, path, kept, refusal)).into_response()
}

fn carried_fields(form: &[u8]) -> Html {
    let fields = form_urlencoded::parse(form);
    let fields =
        fields.filter(|(name, _)| !matches!(&**name, "token" | "username" | "next" | RESEND));
    join(fields.map(|(name, value)| hidden(&name, value)))
}

fn page(view: &View, next: &str, kept: Html, refusal: &str) -> Response {
    let body = html!(
        r#"<h1>Log in</h1>
<form class="card fields narrow" method="post" action="/login">
{}
<input type="hidden" name="next" value="{}">{}
<input name="username" value="plyfleet" autocomplete="username" hidden>
<label>Token <input name="token" type="password" required autofocus autocomplete="current-password"></label>
<button class="primary">Log in</button>
<p class="remark">An admin makes one with <code>plyfleet token create</code>. The role <code>read</code> sees runs, <code>member</code> and <code>submit</code> also start them, and <code>lend</code> sees its own credit.</p>
</form>"#,
        when(!refusal.is_empty(), || warning(refusal)),
        next,
        kept
    );
    view.respond(&Page { title: "Log in".into(), body, is_live: false })
}

pub(super) async fn form(view: View, head: Parts, Query(login): Query<Login>) -> Response {
    let referrer = gate::value(&head.headers, REFERER);
    let referrer = referrer.and_then(|url| url::Url::parse(url).ok());
    let before = referrer.as_ref().filter(|url| url.path() != "/login" && login.next.is_empty());
    let before = before.map(|url| &url[url::Position::BeforePath..url::Position::AfterQuery]);
    page(&view, before.unwrap_or(&login.next), Html::default(), "")
}

pub(super) async fn log_in(
    State(site): State<Arc<Site>>,
    view: View,
    head: Parts,
    form: Bytes,
) -> Result<Response, Problem> {
    let field = |wanted| {
        form_urlencoded::parse(&form).find(|it| it.0 == wanted).map(|it| it.1.into_owned())
    };
    let (token_hash, resends) =
        (hash_token(&field("token").unwrap_or_default()), field(RESEND).is_some());
    let next = field("next").filter(|path| is_own_path(path)).unwrap_or_else(|| "/".into());
    let role = site.access.token_by_hash(token_hash.clone()).await.map(|token| token.role());
    let is_lender = matches!(role, Ok(Role::Lend));
    if let Err(refusal) = role.and_then(|role| check_role(role, &[READERS, &[Role::Lend]].concat()))
    {
        let Problem { status, message, .. } = refusal.into();
        let kept = when(resends, || join([hidden(RESEND, 1), carried_fields(&form)]));
        return Ok((status, page(&view, &next, kept, &message)).into_response());
    }
    let session = random_secret();
    view.store.open_session(&hash_token(&session), &token_hash, 1000 * SESSION_SECONDS).await?;
    let redirect = match () {
        () if is_lender => Redirect::to("/contributors"),
        // The browser then sends the same form there.
        () if resends => Redirect::temporary(&next),
        () => Redirect::to(&next),
    };
    Ok((cookie(&site, &head, &session, SESSION_SECONDS), redirect).into_response())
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
