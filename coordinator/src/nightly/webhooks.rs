//! Telling webhooks that a run has ended: at least once, signed, and with growing waits.

use std::{sync::Arc, time::Duration};

use chrono::{DateTime, Utc};
use plyfleet_proto::v1::WebhookFormat;
use reqwest::{
    Client, Response,
    header::{CONTENT_TYPE, RETRY_AFTER},
    redirect::Policy,
};
use ring::hmac;
use serde_json::{Value, json};
use tokio::task::JoinSet;

use crate::{
    report::{Details, Report},
    scheduler::Scheduler,
    store::{Delivery, StoreError},
};

const TIME_LIMIT: Duration = Duration::from_secs(15);

/// With waits that double from 2 s to an hour, these take about half a day.
const MAX_ATTEMPTS: i64 = 24;

const MAX_AT_ONCE: usize = 16;

/// Discord takes 2,000 characters, escapes included.
const MAX_MESSAGE_CHARS: usize = 900;

pub(crate) async fn keep(scheduler: Arc<Scheduler>) {
    let mut sending = JoinSet::new();
    loop {
        while sending.try_join_next().is_some() {}
        while sending.len() < MAX_AT_ONCE
            && let Ok(Some(delivery)) =
                scheduler.store.claim_delivery(4 * TIME_LIMIT.as_millis() as i64).await
        {
            sending.spawn(deliver(scheduler.clone(), delivery));
        }
        tokio::time::sleep(Duration::from_secs(1)).await;
    }
}

/// If the store fails here, the claim lapses and the delivery is made again.
async fn deliver(scheduler: Arc<Scheduler>, delivery: Delivery) -> Result<(), StoreError> {
    let Delivery { webhook, run, attempts } = &delivery;
    let report = scheduler.store.run(*run, &scheduler.holder).await?.map(Report::from);
    let body = report.and_then(|report| body(&report, webhook.format(), webhook.only_regressions));
    let mut retry_ms = None;
    if let Some(body) = body
        && let Some((error, asked_ms)) = failure(post(&delivery, body.to_string()).await)
    {
        tracing::warn!(webhook = webhook.name, run, attempts, error, "a webhook failed");
        let wait_ms = (1000 << attempts).min(3_600_000).max(asked_ms);
        retry_ms = (*attempts < MAX_ATTEMPTS).then_some(wait_ms);
    }
    scheduler.store.settle_delivery(&delivery, retry_ms).await
}

/// Unless the answer is 2xx: what went wrong, and for how many milliseconds the receiver asks to be
/// left alone.
fn failure(answer: reqwest::Result<Response>) -> Option<(String, i64)> {
    match answer {
        // The URL may itself be a secret.
        Err(error) => Some((error.without_url().to_string(), 0)),
        Ok(answer) if answer.status().is_success() => None,
        Ok(answer) => {
            let asked = answer.headers().get(RETRY_AFTER).and_then(|it| it.to_str().ok());
            let seconds = asked.and_then(|text| {
                let until = || DateTime::parse_from_rfc2822(text).ok().map(|it| it.timestamp());
                text.parse().ok().or_else(|| Some(until()? - Utc::now().timestamp()))
            });
            Some((answer.status().to_string(), 1000 * seconds.unwrap_or(0).clamp(0, 86_400)))
        }
    }
}

async fn post(Delivery { webhook, run, .. }: &Delivery, body: String) -> reqwest::Result<Response> {
    #[expect(deprecated, reason = "the providers that replace ring need a larger C toolchain")]
    rustls::crypto::ring::default_provider().install_default().ok();
    let signature =
        hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, webhook.secret.as_bytes()), body.as_bytes());
    let client = Client::builder()
        .timeout(TIME_LIMIT)
        .redirect(Policy::none())
        .user_agent("plyfleet")
        .build()?;
    let request = (client.post(&webhook.url))
        .header(CONTENT_TYPE, "application/json")
        .header("X-Plyfleet-Run", *run)
        .header("X-Plyfleet-Signature", format!("sha256={}", hex::encode(signature)));
    request.body(body).send().await
}

/// `None` if this webhook is not to hear of the run.
fn body(report: &Report, format: WebhookFormat, only_regressions: bool) -> Option<Value> {
    let run = &report.run;
    let findings = report.details.as_ref().map(Details::findings);
    let is_regression = findings.is_some_and(|findings| findings.is_regression());
    if run.status().is_active() || only_regressions && !is_regression {
        return None;
    }
    let mut lines = vec![format!(
        "plyfleet run {} {}: {} {}",
        run.id,
        run.status().word(),
        run.kind,
        run.title
    )];
    if let Some(findings) = findings {
        lines.extend(findings.announcement(run.status())?);
    }
    lines.extend(run.cause.lines().take(1).map(String::from));
    let text: String = lines.join("\n").chars().take(MAX_MESSAGE_CHARS).collect();
    Some(match format {
        WebhookFormat::Json => {
            let event = if is_regression { "regression" } else { "run_ended" };
            json!({ "event": event, "text": text, "run": report.to_json() })
        }
        WebhookFormat::Discord => {
            let escape = |c: char| c.is_ascii_punctuation().then_some('\\').into_iter().chain([c]);
            json!({ "content": text.chars().flat_map(escape).collect::<String>(), "allowed_mentions": { "parse": [] } })
        }
        WebhookFormat::Slack => {
            let text = text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
            json!({ "text": text, "mrkdwn": false })
        }
    })
}

#[cfg(test)]
mod tests {
    use plyfleet_proto::v1::{Run, RunStatus};

    use super::*;

    #[test]
    fn only_2xx_is_delivered_and_the_receivers_wait_is_kept() {
        let wait = |status: u16, retry_after: &str| {
            let answer = axum::http::Response::builder().status(status);
            let answer = answer.header(RETRY_AFTER, retry_after).body("").unwrap();
            failure(Ok(answer.into())).map(|(_, ms)| ms)
        };
        assert_eq!([wait(204, ""), wait(308, ""), wait(429, "60")], [None, Some(0), Some(60_000)]);
        assert_eq!(wait(503, "Fri, 31 Dec 9999 23:59:59 GMT"), Some(86_400_000));
    }

    #[test]
    fn a_title_stays_text_in_every_form() {
        let title = "<!channel> **a** \"&\"".to_owned();
        let report =
            Run { id: 1, title: title.clone(), status: RunStatus::Done.into(), ..Run::default() }
                .into();
        let body = |format| body(&report, format, false).unwrap();
        assert_eq!(body(WebhookFormat::Json)["run"]["title"], title);
        assert_eq!(
            body(WebhookFormat::Slack)["text"],
            "plyfleet run 1 done:  &lt;!channel&gt; **a** \"&amp;\""
        );
        assert_eq!(
            body(WebhookFormat::Discord)["content"],
            r#"plyfleet run 1 done\:  \<\!channel\> \*\*a\*\* \"\&\""#
        );
        assert_eq!(super::body(&report, WebhookFormat::Json, true), None);
    }
}
