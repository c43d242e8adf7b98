//! Headless Chromium, driven through `chromedriver`.

use std::process::Command;

use serde_json::{Value, json};

use super::http::send;
use crate::support::{Home, Process, wait_for};

pub(super) const RIGHT: &str = "\u{e014}";
pub(super) const LEFT: &str = "\u{e012}";
pub(super) const END: &str = "\u{e010}";
pub(super) const ENTER: &str = "\u{e007}";

pub(super) struct Chromium {
    session: String,
    _driver: Process,
}

impl Chromium {
    pub(super) fn start(home: &Home) -> Self {
        let driver = home.spawn(Command::new("chromedriver").arg("--port=0"));
        let port: u16 = wait_for("chromedriver", || {
            driver.stdout().split_once("successfully on port ")?.1.split_once('.')?.0.parse().ok()
        });
        let flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-sync \
            --disable-background-networking --disable-component-update --disable-dev-shm-usage";
        let mut args: Vec<_> = flags.split_whitespace().map(String::from).collect();
        args.push(format!("--user-data-dir={}", home.path("chromium").display()));
        // Its sandbox refuses to start as root.
        #[cfg(unix)]
        if std::os::unix::fs::MetadataExt::uid(&home.path("").metadata().unwrap()) == 0 {
            args.push("--no-sandbox".into());
        }
        let wishes = json!({ "goog:chromeOptions": { "args": args }, "goog:loggingPrefs": { "browser": "ALL" } });
        let mut browser =
            Self { session: format!("http://127.0.0.1:{port}/session"), _driver: driver };
        let session = browser.call("", json!({ "capabilities": { "alwaysMatch": wishes } }));
        browser.session += &format!("/{}", session["sessionId"].as_str().unwrap());
        browser
    }

    #[track_caller]
    fn call(&self, path: &str, body: Value) -> Value {
        let url = format!("{}{path}", self.session);
        let answer = send("POST", &url, &[("content-type", "application/json")], &body.to_string());
        assert_eq!(answer.status, 200, "{path} {body}: {}", answer.body);
        answer.json()["value"].take()
    }

    pub(super) fn open(&self, url: &str) {
        self.call("/url", json!({ "url": url }));
    }

    /// The value of a JavaScript expression, in which `it` is the argument.
    #[track_caller]
    pub(super) fn evaluate(&self, expression: &str, argument: &str) -> Value {
        let script = format!("const it = arguments[0]; return {expression}");
        self.call("/execute/sync", json!({ "script": script, "args": [argument] }))
    }

    /// The visible text of every element that a selector finds, a line each.
    pub(super) fn text(&self, selector: &str) -> String {
        let texts = "[...document.querySelectorAll(it)].filter(e => e.checkVisibility()).map(e => e.innerText ?? e.textContent).join('\\n')";
        self.evaluate(texts, selector).as_str().unwrap().to_owned()
    }

    #[track_caller]
    pub(super) fn wait_for_text(&self, selector: &str, text: &str) {
        wait_for(&format!("`{text}` in {selector}"), || {
            self.text(selector).contains(text).then_some(())
        });
    }

    #[track_caller]
    fn element(&self, selector: &str) -> String {
        let found = self.call("/element", json!({ "using": "css selector", "value": selector }));
        format!(
            "/element/{}",
            found.as_object().unwrap().values().next().unwrap().as_str().unwrap()
        )
    }

    #[track_caller]
    pub(super) fn click(&self, selector: &str) {
        self.call(&format!("{}/click", self.element(selector)), json!({}));
    }

    #[track_caller]
    pub(super) fn type_into(&self, selector: &str, keys: &str) {
        self.call(&format!("{}/value", self.element(selector)), json!({ "text": keys }));
    }

    #[track_caller]
    pub(super) fn assert_quiet_console(&self) {
        assert_eq!(self.call("/se/log", json!({ "type": "browser" })), json!([]));
    }
}

impl Drop for Chromium {
    fn drop(&mut self) {
        send("DELETE", &self.session, &[], "");
    }
}
