//! Managing schedules and webhooks.

use plyfleet_proto::{
    random_secret,
    v1::{
        ListSchedulesRequest, ListWebhooksRequest, Named, Schedule, ScheduleList, Webhook,
        WebhookList, nightly_server::Nightly,
    },
};
use tonic::{Request, Response, Status};
use url::Url;

use super::{Reply, required};
use crate::{access::caller, nightly::schedules, runs, store::Store};

pub(super) struct NightlyService(pub(super) Store);

fn check_name(name: &str) -> Result<(), Status> {
    let is_plain = (1..=100).contains(&name.len()) && !name.contains(char::is_control);
    is_plain
        .then_some(())
        .ok_or_else(|| Status::invalid_argument("a name is plain text of 1 to 100 bytes"))
}

fn found(is_found: bool, what: &str, named: Request<Named>) -> Reply<Named> {
    let named = named.into_inner();
    let missing = Status::not_found(format!("no {what} is named `{}`", named.name));
    is_found.then(|| Response::new(named)).ok_or(missing)
}

#[tonic::async_trait]
impl Nightly for NightlyService {
    async fn put_schedule(&self, request: Request<Schedule>) -> Reply<Schedule> {
        let owner = caller(&request).name;
        let mut schedule = Schedule { owner, ..request.into_inner() };
        check_name(&schedule.name)?;
        let outline = runs::outline(required(schedule.spec.as_ref(), "spec")?)
            .map_err(|error| Status::invalid_argument(error.to_string()))?;
        if outline.series != schedule.name {
            return Err(Status::invalid_argument(
                "a schedule's run is a test of the series with its name",
            ));
        }
        schedule.next_ms = schedules::next_ms(&schedule.cron, self.0.now_ms().await?)
            .map_err(|error| Status::invalid_argument(error.to_string()))?;
        self.0.put_schedule(&schedule, outline.artifacts().collect()).await?;
        Ok(Response::new(schedule))
    }

    async fn list_schedules(&self, _: Request<ListSchedulesRequest>) -> Reply<ScheduleList> {
        Ok(Response::new(ScheduleList { schedules: self.0.schedules(i64::MAX).await? }))
    }

    async fn fire_schedule(&self, request: Request<Named>) -> Reply<Named> {
        let mut schedules = self.0.schedules(i64::MAX).await?.into_iter();
        let schedule = schedules.find(|schedule| schedule.name == request.get_ref().name);
        if let Some(schedule) = &schedule {
            self.0.reschedule(schedule, self.0.now_ms().await?.min(schedule.next_ms)).await?;
        }
        found(schedule.is_some(), "schedule", request)
    }

    async fn remove_schedule(&self, request: Request<Named>) -> Reply<Named> {
        found(self.0.remove_schedule(&request.get_ref().name).await?, "schedule", request)
    }

    async fn put_webhook(&self, request: Request<Webhook>) -> Reply<Webhook> {
        let webhook = Webhook { secret: random_secret(), ..request.into_inner() };
        check_name(&webhook.name)?;
        if !Url::parse(&webhook.url).is_ok_and(|url| matches!(url.scheme(), "http" | "https")) {
            return Err(Status::invalid_argument("a webhook needs an http:// or https:// URL"));
        }
        self.0.put_webhook(&webhook).await?;
        Ok(Response::new(webhook))
    }

    async fn list_webhooks(&self, _: Request<ListWebhooksRequest>) -> Reply<WebhookList> {
        let without_secrets = |webhook: Webhook| {
            let url = Url::parse(&webhook.url)
                .map(|url| url.origin().ascii_serialization())
                .unwrap_or_default();
            Webhook { url, secret: String::new(), ..webhook }
        };
        Ok(Response::new(WebhookList {
            webhooks: self.0.webhooks().await?.into_iter().map(without_secrets).collect(),
        }))
    }

    async fn remove_webhook(&self, request: Request<Named>) -> Reply<Named> {
        found(self.0.remove_webhook(&request.get_ref().name).await?, "webhook", request)
    }
}
