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

    /// Replaces what a field holds.
    #[track_caller]
    pub(super) fn fill(&self, name: &str, text: &str) {
        let field = format!("[name={name}]");
        self.evaluate("document.querySelector(it).value = ''", &field);
        self.type_into(&field, text);
    }

    pub(super) fn value(&self, name: &str) -> Value {
        self.evaluate("document.querySelector(it).value", &format!("[name={name}]"))
    }

    /// Logs in to the dashboard at `url`.
    pub(super) fn log_in(&self, url: &str, token: &str) {
        self.open(&format!("{url}/login"));
        self.fill("token", &format!("{token}{ENTER}"));
        self.wait_for_text(".account", "Log out");
    }

    /// Shows pages as a phone of this width does.
    pub(super) fn narrow(&self, width: u32) {
        let metrics =
            json!({ "width": width, "height": 700, "deviceScaleFactor": 1, "mobile": false });
        self.call(
            "/goog/cdp/execute",
            json!({ "cmd": "Emulation.setDeviceMetricsOverride", "params": metrics }),
        );
    }

    /// Whether all that a selector finds lies within the window, and it finds something.
    pub(super) fn is_in_view(&self, selector: &str, is_sideways_only: bool) -> bool {
        let vertically = if is_sideways_only {
            ""
        } else {
            " && box.top >= -1 && box.bottom <= innerHeight + 1"
        };
        let test = format!(
            "(boxes => boxes.length > 0 && boxes.every(box => box.left >= 0 && box.right <= innerWidth{vertically}))\
             ([...document.querySelectorAll(it)].map(e => e.getBoundingClientRect()))"
        );
        self.evaluate(&test, selector) == true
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
