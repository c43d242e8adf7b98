//! What stands before every page: reading takes a reader's token unless it is free, and anything
//! else takes a submitter's, from one of our own pages.

use std::{net::IpAddr, sync::Arc, time::Instant};

use axum::{
    Json,
    extract::{Request, State},
    http::{
        HeaderMap, HeaderName, HeaderValue, StatusCode,
        header::{self, ACCEPT, AUTHORIZATION, CONTENT_TYPE, HOST, ORIGIN},
        request::Parts,
        uri::Authority,
    },
    middleware::Next,
    response::{IntoResponse, Redirect, Response},
};
use plyfleet_proto::v1::{Role, Token};
use plyfleet_report::html;
use serde_json::json;
use tonic::{Code, Status};
use url::form_urlencoded::byte_serialize;

use super::{
    Dashboard, Site, login,
    parts::warning,
    view::{Page, Problem, View},
};
use crate::access::{CONTRIBUTORS_READERS, READERS, SUBMITTERS, check_role, hash_token};

const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; \
    connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'";

const MAX_FORM_BYTES: usize = 2 << 20;

pub(super) async fn gate(State(site): State<Arc<Site>>, request: Request, next: Next) -> Response {
    let (head, body) = request.into_parts();
    let token = token_of(&site, &head).await;
    let view =
        View { token: token.clone().ok(), url: url_of(&site, &head), ..site.anonymous_view() };
    let response = match admit(&site, &head, token.map(|token| token.role())) {
        Ok(()) => {
            let mut request = Request::from_parts(head.clone(), body);
            request.extensions_mut().insert(view.clone());
            if wants_page(&head.headers) {
                *site.last_visit.lock().expect("never poisoned") = Some(Instant::now());
            }
            next.run(request).await
        }
        Err(refusal)
            if refusal.code() == Code::Unauthenticated
                && wants_page(&head.headers)
                && !head.method.is_safe() =>
        {
            let form = axum::body::to_bytes(body, MAX_FORM_BYTES).await.unwrap_or_default();
            login::before_sending(&view, head.uri.path(), &form)
        }
        Err(refusal) if refusal.code() == Code::Unauthenticated && wants_page(&head.headers) => {
            let here = head.uri.path_and_query();
            let here: String =
                byte_serialize(here.map_or("/", |it| it.as_str()).as_bytes()).collect();
            Redirect::to(&format!("/login?next={here}")).into_response()
        }
        Err(refusal) => Problem::from(refusal).into_response(),
    };
    finish(&view, &head.headers, response)
}

pub(super) fn unknown_path(site: &Site, request: &Request) -> Response {
    if value(request.headers(), CONTENT_TYPE).is_some_and(|it| it.starts_with("application/grpc")) {
        return Status::unimplemented("this coordinator has no such service").into_http();
    }
    let problem = Problem::not_found("there is no such page");
    finish(&site.anonymous_view(), request.headers(), problem.into_response())
}

async fn token_of(site: &Site, head: &Parts) -> Result<Token, Status> {
    let bearer = value(&head.headers, AUTHORIZATION).and_then(|it| it.strip_prefix("Bearer "));
    let token_hash = match (bearer, login::session(head)) {
        (Some(token), _) => Some(hash_token(token)),
        (None, Some(session)) => site.scheduler.store.session_token(&hash_token(session)).await?,
        (None, None) => None,
    };
    let missing = || Status::unauthenticated("this needs a token: log in, or send it as `Bearer`");
    site.access.token_by_hash(token_hash.ok_or_else(missing)?).await
}

fn admit(site: &Site, head: &Parts, role: Result<Role, Status>) -> Result<(), Status> {
    let is_reading = head.method.is_safe();
    if !is_reading && is_cross_site(head) {
        return Err(Status::permission_denied("the request came from another site"));
    }
    match head.uri.path() {
        "/login" | "/logout" => Ok(()),
        path if !is_reading && path.ends_with("/approve") => check_role(role?, &[]),
        path if !is_reading || path == "/new" => check_role(role?, SUBMITTERS),
        // It shows sources.
        path if path.starts_with("/runs/") && path.ends_with("/review") => {
            check_role(role?, &[Role::Submit])
        }
        _ if site.dashboard == Dashboard::Public => Ok(()),
        _ if site.is_on_loopback && is_from_this_machine(head) => Ok(()),
        "/contributors" | "/api/v1/contributors" => check_role(role?, CONTRIBUTORS_READERS),
        _ => check_role(role?, READERS),
    }
}

/// It goes into commands that people paste, so it holds nothing that a shell would read.
fn url_of(site: &Site, head: &Parts) -> String {
    let forwarded = value(&head.headers, HeaderName::from_static("x-forwarded-proto"));
    let scheme = if site.has_tls || forwarded == Some("https") { "https" } else { "http" };
    let url = host(head).map_or("URL".into(), |host| format!("{scheme}://{host}"));
    shlex::try_quote(&url).map_or("URL".into(), String::from)
}

/// A foreign name may have been made to resolve to loopback, and a proxy passes on anybody.
fn is_from_this_machine(head: &Parts) -> bool {
    let is_loopback = |host: Authority| {
        let name = host.host().trim_matches(['[', ']']);
        name.eq_ignore_ascii_case("localhost")
            || name.parse().is_ok_and(|ip: IpAddr| ip.is_loopback())
    };
    let proxies = ["forwarded", "x-forwarded-for", "x-real-ip", "via"];
    host(head).is_some_and(is_loopback)
        && !proxies.iter().any(|&name| head.headers.contains_key(name))
}

/// Browsers say where a form came from, in headers that no page can set.
fn is_cross_site(head: &Parts) -> bool {
    let fetch_site = value(&head.headers, HeaderName::from_static("sec-fetch-site"));
    match (fetch_site, value(&head.headers, ORIGIN)) {
        (Some(site), _) => site != "same-origin",
        (None, Some(origin)) => {
            let origin = origin.split_once("://").zip(host(head));
            !origin.is_some_and(|((_, origin), host)| host == origin)
        }
        // No browser, unless it sends our cookie.
        (None, None) => login::session(head).is_some(),
    }
}

pub(super) fn host(head: &Parts) -> Option<Authority> {
    head.uri.authority().cloned().or_else(|| value(&head.headers, HOST)?.parse().ok())
}

pub(super) fn value(headers: &HeaderMap, name: HeaderName) -> Option<&str> {
    headers.get(name).map(|value| value.to_str().unwrap_or_default())
}

fn wants_page(headers: &HeaderMap) -> bool {
    value(headers, ACCEPT).is_some_and(|types| types.contains("text/html"))
}

/// Words a problem for whoever asked, and adds the headers that every answer has.
fn finish(view: &View, asked: &HeaderMap, mut response: Response) -> Response {
    if let Some(Problem { status, message, page }) = response.extensions_mut().remove() {
        let problem = html!(r#"<div id="problem" role="alert">{}</div>"#, warning(&message));
        let (title, body) = match page {
            Some(page) => (page.title, html!("{}{}", problem, page.body)),
            None => {
                let title = status.canonical_reason().unwrap_or_default();
                (title.into(), html!("<h1>{}</h1>{}", title, problem))
            }
        };
        response = match wants_page(asked) {
            true => (status, view.respond(&Page { title, body, is_live: false })).into_response(),
            false => (status, Json(json!({ "error": message }))).into_response(),
        };
    }
    let challenge = (response.status() == StatusCode::UNAUTHORIZED)
        .then_some((header::WWW_AUTHENTICATE, "Bearer"));
    let always = [
        (header::CONTENT_SECURITY_POLICY, POLICY),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::REFERRER_POLICY, "same-origin"),
        (header::CACHE_CONTROL, "no-store"),
    ];
    for (name, value) in always.into_iter().chain(challenge) {
        response.headers_mut().insert(name, HeaderValue::from_static(value));
    }
    response
}
