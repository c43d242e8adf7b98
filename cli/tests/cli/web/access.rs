//! Every route, with every kind of token and from every kind of place.

use super::http::{get, send};
use crate::{
    stores::{TestStore, on_both_stores},
    support::{Home, wait_for},
};

on_both_stores!(a_session_lasts_until_its_log_out_or_its_tokens_revocation);

/// A request under this name is not from this machine, wherever it arrives.
const FOREIGN: (&str, &str) = ("host", "dashboard.example");

/// The method and a path of each route, read from the router's source so that none is forgotten.
fn routes() -> Vec<(&'static str, String)> {
    let source = include_str!("../../../../coordinator/src/web/mod.rs");
    let lines =
        source.lines().filter_map(|line| line.trim().strip_prefix(".route(\"")?.split_once("\", "));
    let lines = lines.filter(|(path, _)| !path.starts_with("/log"));
    let method = |handler: &str| if handler.starts_with("get(") { "GET" } else { "POST" };
    let routes: Vec<_> = lines
        .map(|(path, handler)| {
            (
                method(handler),
                path.replace("{id}", "1").replace("{name}", "a").replace("{kind}", "perft"),
            )
        })
        .collect();
    assert!(routes.len() > 25);
    routes
}

fn is_action(method: &str, path: &str) -> bool {
    method == "POST" || path == "/new" || path.ends_with("/review")
}

/// The roles that may use a route besides admin. `owner` is a member on its own run.
fn allowed(method: &str, path: &str) -> &'static [&'static str] {
    match (method, path.trim_start_matches("/runs/1")) {
        (
            "GET",
            "/"
            | ""
            | "/games"
            | "/game"
            | "/insights"
            | "/workers"
            | "/series"
            | "/series/a"
            | "/runs.csv"
            | "/games.pgn"
            | "/games.csv"
            | "/series/a/nights.csv"
            | "/series/a/badge.svg"
            | "/api/v1/runs"
            | "/api/v1/runs/1"
            | "/api/v1/workers"
            | "/api/v1/series"
            | "/api/v1/series/a"
            | "/metrics",
        ) => &["read", "submit", "member", "owner"],
        ("GET", "/contributors" | "/api/v1/contributors") => {
            &["read", "submit", "member", "owner", "work", "lend"]
        }
        ("GET", "/review") => &["submit"],
        ("GET", "/new") | ("POST", "/new/perft" | "/rerun") => &["submit", "member", "owner"],
        ("POST", "/pause" | "/resume" | "/cancel" | "/priority") => &["submit", "owner"],
        ("POST", "/approve") => &[],
        _ => panic!("say who may {method} {path}"),
    }
}

#[test]
fn every_route_needs_a_valid_token_of_the_right_role() {
    let home = Home::new();
    let (_server, url) = home.serve("");
    let revoked = home.token(&url, "revoked", "admin");
    home.run(&format!("token revoke revoked --coordinator {url}")).exits(0);
    let tokens = ["owner", "read", "submit", "member", "work", "lend", "admin"]
        .map(|name| (name, home.token(&url, name, &name.replace("owner", "member"))));
    home.run_as(&tokens[0].1, &format!("perft 3 --detach --coordinator {url}")).exits(0);
    for (method, path) in routes() {
        let status = |token: Option<&str>| {
            let bearer = format!("Bearer {}", token.unwrap_or_default());
            let headers = [FOREIGN, ("authorization", &bearer)];
            send(
                method,
                &format!("{url}{path}"),
                &headers[..1 + token.iter().len()],
                if method == "POST" { "priority=0" } else { "" },
            )
            .status
        };
        for token in [None, Some("unknown"), Some(&revoked)] {
            assert_eq!(status(token), 401, "{path} with {token:?}");
        }
        for (role, token) in &tokens {
            let may = *role == "admin" || allowed(method, &path).contains(role);
            let status = status(Some(token));
            assert_eq!(status != 403, may, "{path} as {role}");
            assert!(status != 401 && status != 405 && status < 500, "{path} as {role}: {status}");
        }
    }
    for (path, status) in [
        ("/healthz", 200),
        ("/style.css", 200),
        ("/login", 200),
        ("/nothing", 404),
        ("/runs/1/x", 404),
    ] {
        assert_eq!(send("GET", &format!("{url}{path}"), &[FOREIGN], "").status, status, "{path}");
    }
}

#[test]
fn only_reading_is_ever_free() {
    let home = Home::new();
    let (_private, private) = home.serve("");
    let (_public, public) = home.serve("--public");
    for (url, headers) in [(&private, &[][..]), (&public, &[FOREIGN])] {
        for (method, path) in routes() {
            let status = send(method, &format!("{url}{path}"), headers, "").status;
            assert_eq!(status == 401, is_action(method, &path), "{path}: {status}");
        }
    }
    for (header, status) in [
        (("host", "localhost:7878"), 200),
        (("host", "[::1]"), 200),
        (("host", "localhost.example"), 401),
        (("host", "127.0.0.1.example"), 401),
        (("x-forwarded-for", "192.0.2.1"), 401),
    ] {
        assert_eq!(send("GET", &private, &[header], "").status, status, "{header:?}");
    }
    let (_open, open) = home.serve("--listen 0.0.0.0:0");
    assert_eq!(send("GET", &open.replace("0.0.0.0", "127.0.0.1"), &[], "").status, 401);
}

fn a_session_lasts_until_its_log_out_or_its_tokens_revocation(store: &TestStore) {
    let home = Home::new();
    let (_server, url) = home.serve(&store.db());
    let secret = home.token(&url, "mine", "submit");
    let own = ("origin", "http://dashboard.example");
    let post = |path: &str, headers: &[(&str, &str)], body: &str| {
        send("POST", &format!("{url}{path}"), &[&[FOREIGN], headers].concat(), body)
    };
    let log_in = |next: &str, expected: &str| {
        let answer = post("/login", &[own], &format!("token=+{secret}+&next={next}"));
        assert_eq!(answer.header("location"), expected);
        assert!(
            answer.header("set-cookie").contains("HttpOnly")
                && !answer.header("set-cookie").contains(&secret)
        );
        answer.header("set-cookie").split(';').next().unwrap().to_owned()
    };
    let read = |cookie: &str| send("GET", &url, &[FOREIGN, ("cookie", cookie)], "").status;

    let asked = send("GET", &format!("{url}/workers"), &[FOREIGN, ("accept", "text/html")], "");
    assert_eq!(asked.header("location"), "/login?next=%2Fworkers");
    assert_eq!(post("/login", &[own], "token=wrong").status, 401);
    assert_eq!(
        post("/login", &[own], &format!("token={}", home.token(&url, "w", "work"))).status,
        403
    );
    let cookies = [("/workers", "/workers"), ("//other.example", "/"), ("/%5Cother.example", "/")];
    let [first, second, third] = cookies.map(|(next, expected)| log_in(next, expected));

    let cookie = ("cookie", first.as_str());
    for place in [
        &[cookie][..],
        &[cookie, ("origin", "http://other.example")],
        &[cookie, ("origin", "http://dashboard.example:81")],
        &[cookie, ("origin", "null")],
        &[cookie, own, ("sec-fetch-site", "same-site")],
    ] {
        for (_, path) in routes().iter().filter(|(method, _)| *method == "POST") {
            assert_eq!(post(path, place, "depth=1").status, 403, "{path} {place:?}");
        }
    }
    assert_eq!(post("/new/perft", &[cookie, own], "depth=1").header("location"), "/runs/1");

    post("/logout", &[cookie, own], "");
    assert_eq!([&first, &second, &third].map(|cookie| read(cookie)), [401, 200, 200]);
    store.execute("UPDATE sessions SET expires_ms = 1");
    let last = log_in("", "/");
    assert_eq!([read(&second), read(&last)], [401, 200]);
    home.run(&format!("token revoke mine --coordinator {url}")).exits(0);
    assert_eq!(read(&last), 401);
}

#[test]
fn a_local_run_that_listens_shows_its_pages_and_takes_no_other_run() {
    let home = Home::new();
    let mut command = home.command("perft 9 --threads 0 --listen 127.0.0.1:0");
    let perft = home.spawn(command.env("PLYFLEET_TOKEN", "secret"));
    let url = wait_for("its address", || {
        Some(perft.stderr().split_once("listening on ")?.1.split_once(';')?.0.to_owned())
    });
    wait_for("its run", || get(&format!("{url}/api/v1/runs")).json()["runs"][0]["run"].as_i64());
    let post = |path: &str| {
        send("POST", &format!("{url}{path}"), &[("authorization", "Bearer secret")], "depth=1")
            .status
    };
    assert_eq!(["/new/perft", "/runs/1/rerun", "/runs/1/resume"].map(post), [409; 3]);
    assert!(get(&format!("{url}/runs/1")).body.contains("data-live"));
}
