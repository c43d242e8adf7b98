//! What the dashboard gives to programs: JSON, CSV, PGN and badges.

use std::io;

use axum::{
    Json,
    body::Body,
    extract::{Path, Query},
    http::header::{CONTENT_DISPOSITION, CONTENT_TYPE},
    response::{IntoResponse, Response},
};
use plyfleet_report::html;
use serde_json::{Value, json};
use tokio::sync::mpsc;
use tokio_stream::wrappers::ReceiverStream;

use super::{
    games::Games,
    html::GameSource,
    pages::{game::Choice, overview::Filter},
    series::Series,
    view::{Problem, RunId, View, optional, slug},
};
use crate::report::{GameError, PlayedGame, Report, Statistics, contributor_json, worker_json};

const CSV: &str = "text/csv; charset=utf-8";
const MAX_RUNS: u32 = 1000;

type Answer = Result<Json<Value>, Problem>;

pub(super) async fn runs(view: View, Query(filter): Query<Filter>) -> Answer {
    let request =
        filter.request(optional("limit", &filter.limit)?.unwrap_or(100).clamp(1, MAX_RUNS))?;
    let runs = view.store.runs(&request, &view.holder).await?.into_iter();
    Ok(Json(json!({ "runs": runs.map(|run| Report::from(run).to_json()).collect::<Vec<_>>() })))
}

pub(super) async fn run(view: View, RunId(id): RunId) -> Answer {
    Ok(Json(view.report(id).await?.to_json()))
}

pub(super) async fn workers(view: View) -> Answer {
    let workers: Vec<_> = view.store.worker_list().await?.iter().map(worker_json).collect();
    let lost: Vec<_> = view.store.lost_workers().await?.iter().map(worker_json).collect();
    Ok(Json(json!({ "workers": workers, "lost": lost })))
}

pub(super) async fn contributors(view: View) -> Answer {
    let all = view.store.contributors(view.token.as_ref()).await?;
    Ok(Json(json!({ "contributors": Vec::from_iter(all.iter().map(contributor_json)) })))
}

pub(super) async fn all_series(view: View) -> Answer {
    let names = view.store.series_names().await?;
    let all: Vec<_> =
        names.iter().map(|name| json!({ "name": name, "slug": slug(name) })).collect();
    Ok(Json(json!({ "series": all })))
}

pub(super) async fn series(view: View, Path(name): Path<String>) -> Answer {
    let Series { name, history } = Series::find(&view, &name).await?;
    let nights: Vec<_> = history.into_runs().map(|run| Report::from(run).to_json()).collect();
    Ok(Json(json!({ "name": name, "nights": nights })))
}

/// A line of CSV. Text that a spreadsheet would take for a formula gets an apostrophe before it.
fn csv_line(cells: impl IntoIterator<Item = Value>) -> String {
    let cells = cells.into_iter().map(|cell| match cell {
        Value::Null => String::new(),
        Value::String(text) => {
            let is_formula = text.trim_start().starts_with(['=', '+', '-', '@'])
                || text.starts_with(['\t', '\r']);
            if is_formula { format!("'{text}") } else { text }
        }
        other => other.to_string(),
    });
    let mut writer = csv::WriterBuilder::new()
        .terminator(csv::Terminator::CRLF)
        .buffer_capacity(256)
        .from_writer(Vec::new());
    writer.write_record(cells).expect("writing to memory cannot fail");
    String::from_utf8(writer.into_inner().expect("nor can this")).expect("the cells were text")
}

fn download(media_type: &str, name: &str, body: impl Into<Body>) -> Response {
    let disposition = format!("attachment; filename=\"{name}\"");
    ([(CONTENT_TYPE, media_type), (CONTENT_DISPOSITION, &disposition)], body.into()).into_response()
}

pub(super) async fn runs_csv(
    view: View,
    Query(filter): Query<Filter>,
) -> Result<Response, Problem> {
    let names = [
        "run", "kind", "status", "created", "seconds", "title", "labels", "cause", "owner",
        "result",
    ];
    let mut csv = names.join(",") + "\r\n";
    let mut request = filter.request(MAX_RUNS)?;
    loop {
        let runs = view.store.runs(&request, &view.holder).await?;
        let Some(last) = runs.last() else { return Ok(download(CSV, "runs.csv", csv)) };
        request.before = last.id;
        for report in runs.into_iter().map(Report::from) {
            let mut fields = report.to_json();
            // A list has no findings.
            let details = view.report(report.run.id).await.ok().and_then(|whole| whole.details);
            fields["result"] = details.map(|details| details.headline()).into();
            fields["labels"] = report.labels().join(" ").into();
            csv += &csv_line(names.map(|name| fields[name].take()));
        }
    }
}

impl Series {
    pub(super) fn csv(&self) -> String {
        let heading = "run,created,status,commit,subject,base,games,elo,elo_error,nps,speed_ratio,\
            failed_checks,regressions,elo_low,elo_high,score,previous_commit,rerun_of\r\n";
        let nights: Vec<_> = self.history.nights().collect();
        let lines = nights.iter().rev().map(|night| {
            let (run, test) = (&night.run, &night.test);
            let games = night.statistics();
            let range = games.and_then(Statistics::elo_range);
            let suite = night.suite().filter(|(stage, it)| stage.is_good() || it.failed_checks > 0);
            csv_line([
                json!(run.id),
                json!(super::parts::date(run.created_ms, "%Y-%m-%dT%H:%M:%SZ")),
                json!(run.status().word()),
                json!(test.candidate.commit),
                json!(test.candidate.subject),
                json!(test.base.commit),
                json!(test.last_match().map(|it| it.statistics.games)),
                json!(games.and_then(|it| it.estimates.elo)),
                json!(games.and_then(|it| it.estimates.elo_error)),
                json!(test.speed().map(|speed| speed.nps)),
                json!(test.speed().map(|speed| speed.ratio)),
                json!(suite.map(|(_, suite)| suite.failed_checks)),
                json!(test.regressions.join("; ")),
                json!(range.map(|(low, _)| low)),
                json!(range.map(|(_, high)| high)),
                json!(games.and_then(Statistics::score)),
                json!(test.previous_commit),
                json!(test.rerun_of),
            ])
        });
        [heading.to_owned()].into_iter().chain(lines).collect()
    }

    /// The newest night's verdict and Elo.
    pub(super) fn badge(&self) -> String {
        let [green, red, grey] = ["#1a7f37", "#cf222e", "#6e7781"];
        let (result, color) = self.newest().map_or(("no nights".into(), grey), |night| {
            let verdict = night.verdict();
            let color = match verdict.as_str() {
                "passed" => green,
                "failed" | "error" | "regression" | "every game lost" => red,
                _ => grey,
            };
            let unit = if night.elo().is_some_and(f64::is_finite) { " Elo" } else { "" };
            let result = match night.elo_text(false).filter(|elo| *elo != verdict) {
                _ if !night.has_verdict() => format!("no verdict, {verdict}"),
                Some(elo) => format!("{verdict}, {elo}{unit}"),
                None => verdict,
            };
            (result, color)
        });
        let [left, right] = [&self.name, &result].map(|text| 7 * text.chars().count() + 12);
        let badge = html!(
            r##"<svg xmlns="http://www.w3.org/2000/svg" width="{3}" height="20" role="img">
<title>{0}: {1}</title>
<rect width="100%" height="20" rx="3" fill="{2}"/>
<path d="M3 0H{4}V20H3a3 3 0 0 1-3-3V3a3 3 0 0 1 3-3" fill="#424a53"/>
<g fill="#fff" font-family="Verdana,DejaVu Sans,sans-serif" font-size="11" text-anchor="middle">
<text x="{5}" y="14">{0}</text>
<text x="{6}" y="14">{1}</text>
</g>
</svg>"##,
            self.name,
            result,
            color,
            left + right,
            left,
            left / 2,
            left + right / 2
        );
        badge.0
    }
}

pub(super) async fn nights_csv(view: View, Path(name): Path<String>) -> Result<Response, Problem> {
    let series = Series::find(&view, &name).await?;
    Ok(download(CSV, &format!("{}.csv", slug(&series.name)), series.csv()))
}

pub(super) async fn badge(view: View, Path(name): Path<String>) -> Result<Response, Problem> {
    let series = Series::find(&view, &name).await?;
    Ok(([(CONTENT_TYPE, "image/svg+xml")], series.badge()).into_response())
}

pub(super) async fn games_pgn(
    view: View,
    RunId(run): RunId,
    Query(choice): Query<Choice>,
) -> Result<Response, Problem> {
    let games = Games::open(&view, GameSource { run, stage: choice.stage()? }).await?;
    let body = stream(games, "", |games, game| game.to_pgn_in_utc(&games.of_match.style));
    Ok(download("application/x-chess-pgn", &format!("run-{run}.pgn"), body))
}

pub(super) async fn games_csv(
    view: View,
    RunId(run): RunId,
    Query(choice): Query<Choice>,
) -> Result<Response, Problem> {
    let games = Games::open(&view, GameSource { run, stage: choice.stage()? }).await?;
    let heading =
        "game,round,white,black,white_points,ending,plies,seconds,worker,book_plies,ply_count\r\n";
    let body = stream(games, heading, |_, game| {
        let ([white, black], record) = (game.names(), game.record);
        Ok(csv_line([
            json!(game.number),
            json!(game.round),
            json!(white),
            json!(black),
            json!(record.result().half_points(true) as f64 / 2.0),
            json!(record.ending().word()),
            json!(record.scores.len()),
            json!(record.duration_ms as f64 / 1000.0),
            json!(game.worker),
            json!(game.book_plies()),
            json!(game.book_plies() + record.scores.len()),
        ]))
    });
    Ok(download(CSV, &format!("run-{run}.csv"), body))
}

/// The text of every game, made as fast as it is read. A failure breaks the download off.
fn stream(
    games: Games,
    heading: &'static str,
    text_of: fn(&Games, &PlayedGame) -> Result<String, GameError>,
) -> Body {
    let (sender, chunks) = mpsc::channel(1);
    tokio::spawn(async move {
        let send_all = async {
            let mut reader = games.read(1..=u64::MAX).await?;
            let mut chunk = heading.to_owned();
            while sender.send(Ok(chunk)).await.is_ok() {
                let batch = reader.next().await?;
                if batch.is_empty() {
                    break;
                }
                let texts = batch.iter().map(|game| text_of(&games, game));
                chunk = texts.collect::<Result<_, _>>().map_err(io::Error::other)?;
            }
            io::Result::Ok(())
        };
        if let Err(cause) = send_all.await {
            sender.send(Err(cause)).await.ok();
        }
    });
    Body::from_stream(ReceiverStream::new(chunks))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_is_never_a_formula_and_numbers_stay_numbers() {
        let cells = [json!("=1+1"), json!(" @a"), json!("a,\"b\"\n"), json!(-1.5), Value::Null];
        assert_eq!(csv_line(cells), "'=1+1,' @a,\"a,\"\"b\"\"\n\",-1.5,\r\n");
    }
}
