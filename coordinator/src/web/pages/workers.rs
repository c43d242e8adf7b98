//! The workers, and what they add up to.

use axum::response::Response;
use plyfleet_proto::v1::{Worker, WorkerState};
use plyfleet_report::html;

use crate::{
    report::figures::{amount, counted, duration, percent},
    web::{
        html::{Html, PageLinks, join, when},
        parts::{
            Column::{Figures, Words},
            card, copyable, grouped, link, remark, table, text, tile, tiles,
        },
        view::{Page, Problem, View},
    },
};

#[derive(Default)]
pub(in crate::web) struct Fleet {
    pub(in crate::web) workers: usize,
    pub(in crate::web) busy: usize,
    pub(in crate::web) cores: u64,
    pub(in crate::web) nodes_per_second: f64,
    pub(in crate::web) games_per_minute: f64,
}

impl Fleet {
    pub(in crate::web) fn of(workers: &[Worker]) -> Self {
        let mut fleet = Self { workers: workers.len(), ..Self::default() };
        for worker in workers {
            fleet.busy += usize::from(!worker.jobs.is_empty());
            fleet.cores += worker.info.as_ref().map_or(0, |info| u64::from(info.threads));
            if let Some(rates) = &worker.rates {
                fleet.nodes_per_second += rates.nodes_per_second;
                fleet.games_per_minute += rates.games_per_minute;
            }
        }
        fleet
    }

    pub(super) fn tiles(&self) -> Html {
        tiles([
            tile("Workers", self.workers, format!("{} busy", self.busy)),
            tile("Cores", grouped(self.cores), "in all"),
            tile("Games", amount(self.games_per_minute.round()), "a minute"),
            tile("Perft nodes", amount(self.nodes_per_second.round()), "a second"),
        ])
    }
}

pub(in crate::web) async fn get(view: View) -> Result<Response, Problem> {
    let workers = view.store.worker_list().await?;
    let names = [
        Words("Name"),
        Words("Hardware"),
        Words("At work on"),
        Figures("Rate"),
        Figures("Jobs done"),
        Words("Errors"),
    ];
    let listing = match &workers[..] {
        [] => remark("None is connected."),
        workers => table(names, workers.iter().map(|worker| cells(&view, worker))),
    };
    let lost = view.store.lost_workers().await?;
    let lost =
        card("Lost in the last ten minutes", table(names, lost.iter().map(|it| cells(&view, it))));
    let body = html!(
        "<h1>Workers</h1>{}{}{}{}",
        Fleet::of(&workers).tiles(),
        card("Connected", listing),
        lost,
        when(!view.holder.is_local, || invitation(&view))
    );
    Ok(view.respond(&Page { title: "Workers".into(), body, is_live: true }))
}

/// The line that a lender pastes.
pub(super) fn invitation(view: &View) -> Html {
    let token = format!(
        "An admin makes your token with `{}`.",
        view.command_line("token create NAME --role lend")
    );
    let line = format!("PLYFLEET_TOKEN=YOUR_TOKEN {}", view.command_line("worker --sandbox"));
    card("Lend a machine", join([copyable(&line), remark(token)]))
}

fn cells(view: &View, worker: &Worker) -> [Html; 6] {
    let (info, rates) =
        (worker.info.clone().unwrap_or_default(), worker.rates.clone().unwrap_or_default());
    let allowed = match (info.allow_external, info.sandbox) {
        (true, true) => "any engine, in a sandbox",
        (true, false) => "any engine",
        (false, _) => "built-in code only",
    };
    let hardware = format!(
        "{}, {:.0} GiB, {}, {}",
        counted(info.threads.into(), "core"),
        info.memory_bytes as f64 / f64::from(1 << 30),
        info.kernels.first().map_or("no kernel", String::as_str),
        info.platform
    );
    let jobs = worker.jobs.chunk_by(|a, b| a.run == b.run).map(|jobs| {
        let (first, others) = (&jobs[0], jobs.len() - 1);
        let others = if others > 0 { format!(", and {others} more") } else { String::new() };
        let run = link(view.run_link(first.run), format!("Run {}", first.run));
        html!("{}<small>job {} at {}{}</small>", run, first.job, percent(first.progress), others)
    });
    let silence = when(worker.state() != WorkerState::Live, || {
        html!("<b>{} for {}</b>", worker.state().word(), duration((worker.silent_ms / 1000) as f64))
    });
    let rate = [(rates.games_per_minute, "games/min"), (rates.nodes_per_second, "nodes/s")];
    let rate = rate.iter().filter(|(rate, _)| *rate > 0.0);
    [
        html!("{} {}<small>{}, {}</small>", info.name, silence, info.version, allowed),
        html!("{}<small>{}</small>", info.cpu, hardware),
        join([join(jobs), when(worker.jobs.is_empty(), || text("nothing"))]),
        join(rate.map(|(rate, unit)| html!("<div>{} {}</div>", amount(*rate), unit))),
        text(grouped(rates.jobs_done)),
        html!("{}<small>{}</small>", rates.jobs_failed, rates.last_error),
    ]
}
