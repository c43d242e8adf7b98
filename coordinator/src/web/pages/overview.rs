//! The first page: the fleet, the runs in progress, and all others by search and page.

use axum::{extract::Query, response::Response};
use plyfleet_proto::v1::{ListRunsRequest, RunStatus};
use plyfleet_report::html;
use serde::Deserialize;

use super::{run, workers::Fleet};
use crate::{
    report::Report,
    runs::KINDS,
    web::{
        html::{Html, PageLinks, join, when},
        parts::{card, link, moment, remark, row, status},
        view::{Page, Problem, View, optional},
    },
};

const RUNS_PER_PAGE: usize = 25;
const MOST_ACTIVE_RUNS: u32 = 30;

#[derive(Clone, Default, Deserialize, PartialEq)]
#[serde(default)]
pub(in crate::web) struct Filter {
    search: String,
    kind: String,
    status: String,
    before: String,
    pub(in crate::web) limit: String,
}

impl Filter {
    pub(in crate::web) fn request(&self, limit: u32) -> Result<ListRunsRequest, Problem> {
        let status = match &*self.status {
            "" => RunStatus::Unspecified,
            word => RunStatus::from_word(word)
                .ok_or_else(|| Problem::bad_request(format!("`{word}` is no status")))?,
        };
        // Titles hold only the start of a commit's hash.
        let words = self.search.split_whitespace().map(|word| {
            let is_commit = word.len() == 40 && word.bytes().all(|byte| byte.is_ascii_hexdigit());
            if is_commit { &word[..7] } else { word }
        });
        Ok(ListRunsRequest {
            kind: self.kind.to_lowercase(),
            status: status.into(),
            search: words.collect::<Vec<_>>().join(" "),
            before: optional("before", &self.before)?.unwrap_or(0),
            limit,
            ..ListRunsRequest::default()
        })
    }

    fn query(&self) -> String {
        let fields = [
            ("search", &self.search),
            ("kind", &self.kind),
            ("status", &self.status),
            ("before", &self.before),
        ];
        let fields = fields.into_iter().filter(|(_, value)| !value.is_empty());
        url::form_urlencoded::Serializer::new(String::new()).extend_pairs(fields).finish()
    }

    pub(in crate::web) fn link(&self, view: &View) -> String {
        if *self == Self::default() {
            return view.home();
        }
        view.either(format!("/?{}", self.query()), format!("runs-before-{}.html", self.before))
    }
}

#[derive(Default)]
pub(in crate::web) struct Listing {
    fleet: Option<Fleet>,
    /// On the first page, the runs that are in progress, however old.
    active: Vec<Report>,
    pub(in crate::web) runs: Vec<Report>,
    pub(in crate::web) older: Option<Filter>,
}

impl Listing {
    pub(in crate::web) async fn load(view: &View, filter: &Filter) -> Result<Self, Problem> {
        let store = &view.store;
        let mut listing = Self::default();
        if !view.is_copy {
            listing.fleet = Some(Fleet::of(&store.worker_list().await?));
        }
        if !view.is_copy && *filter == Filter::default() {
            for id in store.foremost_runs(MOST_ACTIVE_RUNS).await? {
                listing.active.push(view.report(id).await?);
            }
        }
        let request = filter.request((RUNS_PER_PAGE + listing.active.len() + 1) as u32)?;
        let mut runs = store.runs(&request, &view.holder).await?;
        runs.retain(|run| listing.active.iter().all(|active| active.run.id != run.id));
        if runs.len() > RUNS_PER_PAGE {
            listing.older =
                Some(Filter { before: runs[RUNS_PER_PAGE - 1].id.to_string(), ..filter.clone() });
        }
        // A search for a number may find it in the titles of many later runs.
        let numbered = filter.search.trim().parse().ok();
        let is_plain = *filter == Filter { search: filter.search.clone(), ..Filter::default() };
        if let Some(id) = numbered.filter(|_| is_plain) {
            listing.runs.extend(view.report(id).await.ok());
        }
        for run in
            runs.iter().take(RUNS_PER_PAGE).filter(|run| !is_plain || Some(run.id) != numbered)
        {
            listing.runs.push(view.report(run.id).await?);
        }
        Ok(listing)
    }
}

pub(in crate::web) async fn get(
    view: View,
    Query(filter): Query<Filter>,
) -> Result<Response, Problem> {
    let listing = Listing::load(&view, &filter).await;
    let listing =
        listing.map_err(|problem| problem.on(page(&view, &filter, &Listing::default())))?;
    Ok(view.respond(&page(&view, &filter, &listing)))
}

pub(in crate::web) fn page(view: &View, filter: &Filter, listing: &Listing) -> Page {
    let runs = match &listing.runs[..] {
        [] if *filter != Filter::default() => remark("No run fits this search."),
        [] if listing.active.is_empty() => {
            join([remark("There are no runs yet. This starts one:"), view.command("perft 6")])
        }
        [] => remark("None has ended yet."),
        runs => list(view, runs),
    };
    let newest = Filter { before: String::new(), ..filter.clone() };
    let links = row([
        when(!filter.before.is_empty(), || link(newest.link(view), "← Newest")),
        join(listing.older.iter().map(|older| link(older.link(view), "Older →"))),
        when(!view.is_copy && !listing.runs.is_empty(), || {
            link(format!("/runs.csv?{}", newest.query()), "CSV")
        }),
    ]);
    let title = if listing.active.is_empty() { "All runs" } else { "Other runs" };
    let body = html!(
        r#"<h1>Runs</h1>{}<div id="active">{}</div><div id="runs">{}</div>"#,
        join(listing.fleet.iter().map(Fleet::tiles)),
        card("In progress", list(view, &listing.active)),
        card(title, join([when(!view.is_copy, || search_form(filter)), runs, links]))
    );
    Page { title: "Runs".into(), body, is_live: true }
}

fn search_form(filter: &Filter) -> Html {
    let option = |word: &str, chosen: &str| {
        html!("<option{}>{}</option>", if word == chosen { " selected" } else { "" }, word)
    };
    let statuses = (1..).map_while(|number| RunStatus::try_from(number).ok());
    html!(
        r#"<form id="search" class="row" action="/" role="search">
<input name="search" type="search" value="{}" aria-label="Search" placeholder="Engine, commit, label or run">
<select name="kind" aria-label="Kind"><option value="">Any kind</option>{}</select>
<select name="status" aria-label="Status"><option value="">Any status</option>{}</select>
<button>Search</button>
</form>"#,
        filter.search,
        join(KINDS.map(|kind| option(kind, &filter.kind))),
        join(statuses.map(|status| option(&status.word(), &filter.status)))
    )
}

fn list(view: &View, reports: &[Report]) -> Html {
    let items = reports.iter().map(|report| {
        let run = &report.run;
        html!(
            r#"<li id="run-{0}"><div>{1}</div><div>{2}<small>{3} {0}{8} · {4} {5}</small></div><div>{6}{7}</div></li>"#,
            run.id,
            status(&run.status().word()),
            link(view.run_link(run.id), &run.title),
            run.kind,
            moment(run.created_ms),
            run::labels(report),
            report.headline(),
            run::progress(report),
            run::owner(run)
        )
    });
    when(!reports.is_empty(), || html!(r#"<ol class="runs">{}</ol>"#, join(items)))
}
