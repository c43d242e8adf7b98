//! One HTTP request at a time, with no redirect followed.

use reqwest::{Client, Method, header::HeaderMap, redirect::Policy};
use serde_json::Value;

pub(crate) struct Answer {
    pub(crate) status: u16,
    pub(crate) headers: HeaderMap,
    pub(crate) body: String,
}

impl Answer {
    pub(crate) fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", |value| value.to_str().unwrap())
    }

    #[track_caller]
    pub(crate) fn json(&self) -> Value {
        self.body.parse().unwrap_or_else(|error| panic!("{error}: {}", self.body))
    }
}

/// A body is sent as a form, unless `headers` name another type.
pub(crate) fn send(method: &str, url: &str, headers: &[(&str, &str)], body: &str) -> Answer {
    #[expect(deprecated, reason = "the providers that replace ring need a larger C toolchain")]
    rustls::crypto::ring::default_provider().install_default().ok();
    let client =
        Client::builder().no_proxy().tls_certs_only([]).redirect(Policy::none()).build().unwrap();
    let form = [("content-type", "application/x-www-form-urlencoded")];
    let mut all = HeaderMap::new();
    for (name, value) in form.iter().chain(headers) {
        all.insert(name.parse::<reqwest::header::HeaderName>().unwrap(), value.parse().unwrap());
    }
    let request =
        client.request(method.parse::<Method>().unwrap(), url).headers(all).body(body.to_owned());
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    runtime.block_on(async {
        let answer = request.send().await.unwrap();
        let (status, headers) = (answer.status().as_u16(), answer.headers().clone());
        Answer { status, headers, body: answer.text().await.unwrap() }
    })
}

/// What a request that must succeed returns.
#[track_caller]
pub(crate) fn get(url: &str) -> Answer {
    let answer = send("GET", url, &[], "");
    assert_eq!(answer.status, 200, "{url}: {}", answer.body);
    answer
}
