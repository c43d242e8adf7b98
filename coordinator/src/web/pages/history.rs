//! The history of a series, night by night.

use axum::{extract::Path, response::Response};
use plyfleet_report::html;

use crate::{
    report::{
        RegressionKind,
        figures::{amount, counted, signed},
    },
    series::Night,
    web::{
        chart::{Chart, Height, Level, Mark},
        html::{Html, PageLinks, join, when},
        parts::{
            Column::{Figures, Words},
            card, code, date, grouped, link, moment, remark, row, status, table, text, tile, tiles,
        },
        series::Series,
        view::{Page, Problem, View},
    },
};

const NIGHTS_SHOWN: usize = 120;

/// Its Elo, or why it has none.
fn elo_cell(night: &Night) -> String {
    night.elo_text(true).unwrap_or_else(|| match night.test.stages.last() {
        Some(stage) if night.test.last_match().is_some() => {
            format!("{} {}", stage.name, stage.status.word())
        }
        _ => "not played".into(),
    })
}

fn games_cell(night: &Night) -> String {
    let Some(games) = night.test.last_match() else { return String::new() };
    let (played, distinct) = (games.statistics.games, games.statistics.evidence().games());
    match played.saturating_sub(distinct) {
        0 => grouped(played),
        replays => format!("{}, {} replayed", grouped(played), grouped(replays)),
    }
}

fn speed_cell(night: &Night) -> String {
    let percent = night.test.speed().map(|speed| 100.0 * (speed.ratio - 1.0));
    percent.map_or("n/a".into(), |percent| format!("{}%", signed(percent, 1)))
}

fn suite_cell(night: &Night) -> String {
    match night.suite() {
        None => "not run".into(),
        Some((_, suite)) if suite.failed_checks > 0 => {
            format!("{} wrong", grouped(suite.failed_checks))
        }
        Some((stage, _)) if stage.is_good() => "all agree".into(),
        Some((stage, _)) => stage.status.word(),
    }
}

fn elo_height(night: &Night) -> Option<Height> {
    Some(match night.elo()? {
        f64::NEG_INFINITY => Height::Bottom,
        f64::INFINITY => Height::Top,
        elo => {
            let (low, high) = night.statistics()?.elo_range().unwrap_or((elo, elo));
            Height::At([low, elo, high])
        }
    })
}

fn speed_height(night: &Night) -> Option<Height> {
    let speed = night.test.speed()?;
    let ratios = [speed.ratio_low, speed.ratio, speed.ratio_high];
    Some(Height::At(ratios.map(|ratio| 100.0 * (ratio - 1.0))))
}

pub(in crate::web) async fn list(view: View) -> Result<Response, Problem> {
    Ok(view.respond(&list_page(&view, &Series::all(&view).await?)))
}

pub(in crate::web) fn list_page(view: &View, all: &[Series]) -> Page {
    let rows = all.iter().map(|series| {
        let newest = series.newest();
        let last = |cell: fn(&Night) -> Html| join(newest.as_ref().map(cell));
        [
            link(view.series_link(&series.name), &series.name),
            last(|night| status(&night.verdict())),
            last(|night| text(elo_cell(night))),
            last(|night| text(moment(night.run.created_ms))),
        ]
    });
    let listing = match all {
        [] => join([
            remark("There is no series yet. This records a night of one:"),
            view.command("test --series nightly"),
        ]),
        _ => table([Words("Name"), Words("Last night"), Figures("Elo"), Figures("Began")], rows),
    };
    let body = html!("<h1>History</h1>{}", card("Series", listing));
    Page { title: "History".into(), body, is_live: true }
}

pub(in crate::web) async fn get(view: View, Path(name): Path<String>) -> Result<Response, Problem> {
    Ok(view.respond(&page(&view, &Series::find(&view, &name).await?)))
}

pub(in crate::web) fn page(view: &View, series: &Series) -> Page {
    let (name, mut all) = (&series.name, series.history.nights());
    let nights: Vec<_> = all.by_ref().take(NIGHTS_SHOWN).collect();
    let older = all.next().map(|_| {
        remark(format!(
            "These are the last {}. The CSV has more.",
            counted(NIGHTS_SHOWN as u64, "night")
        ))
    });
    let last = nights.first().map(|night| {
        let nps = night.test.speed().map(|speed| format!("{} nodes/s", amount(speed.nps.round())));
        tiles([
            tile("Last night", night.verdict(), moment(night.run.created_ms)),
            tile("Elo", elo_cell(night), format!("against {}", night.test.base.short())),
            tile("Bench speed", speed_cell(night), nps.unwrap_or_default()),
            tile("Perft counts", suite_cell(night), ""),
        ])
    });
    let day =
        |night: &Night| link(view.run_link(night.run.id), date(night.run.created_ms, "%Y-%m-%d"));
    let regressions = nights.iter().flat_map(|night| {
        night.test.regressions().into_iter().map(move |regression| {
            let range = code(night.test.range(regression.since.as_deref()));
            html!(r#"<p class="warning">{} in {}: {}</p>"#, day(night), range, regression.text)
        })
    });
    let elos = Measure {
        title: "Elo against the base",
        height: elo_height,
        text: elo_cell,
        alarms: &[RegressionKind::Strength, RegressionKind::Stage],
    };
    let speeds = Measure {
        title: "Bench speed against the base, in percent",
        height: speed_height,
        text: speed_cell,
        alarms: &[RegressionKind::Speed],
    };
    let rows = nights.iter().map(|night| {
        let rerun = night.test.rerun_of.map(|_| html!(" <small>rerun</small>"));
        [
            join([day(night), join(rerun)]),
            status(&night.verdict()),
            html!("{} {}", code(night.test.candidate.short()), night.test.candidate.subject),
            code(night.test.base.short()),
            text(elo_cell(night)),
            text(games_cell(night)),
            text(speed_cell(night)),
            text(suite_cell(night)),
            text(
                night
                    .solved()
                    .map_or("not run".into(), |it| format!("{} of {}", it.solved, it.searched)),
            ),
        ]
    });
    let names = [
        Words("Night"),
        Words("Verdict"),
        Words("Commit"),
        Words("Base"),
        Figures("Elo"),
        Figures("Games"),
        Figures("Speed"),
        Figures("Perft counts"),
        Figures("Solved"),
    ];
    let files = row([
        html!(
            r#"<a href="{0}"><img src="{0}" alt="Badge"></a>"#,
            view.series_file(name, "badge.svg")
        ),
        link(view.series_file(name, "nights.csv"), "CSV"),
    ]);
    let body = join([
        html!("<h1>{}</h1>", name),
        last.unwrap_or_else(|| remark("It has no night yet.")),
        chart(view, &nights, &elos),
        chart(view, &nights, &speeds),
        card("Regressions", join(regressions)),
        card("Nights", join([table(names, rows), join(older)])),
        files,
    ]);
    Page { title: format!("History of {name}"), body, is_live: true }
}

/// What one chart shows of each night.
struct Measure {
    title: &'static str,
    height: fn(&Night) -> Option<Height>,
    text: fn(&Night) -> String,
    /// The regressions that it marks.
    alarms: &'static [RegressionKind],
}

fn chart(view: &View, nights: &[Night], measure: &Measure) -> Html {
    let placed = || nights.iter().rev().zip(0u32..).map(|(night, place)| (f64::from(place), night));
    let marks = placed().filter_map(|(x, night)| {
        let is_alarm = night.test.regressions().iter().any(|it| measure.alarms.contains(&it.kind));
        Some(Mark {
            x,
            // A night with a broken stage never gets to play.
            y: (measure.height)(night).or(is_alarm.then_some(Height::Bottom))?,
            target: view.run_link(night.run.id),
            name: format!(
                "{}: {} ({})",
                night.test.candidate,
                (measure.text)(night),
                night.verdict()
            ),
            is_alarm,
        })
    });
    let marks: Vec<_> = marks.collect();
    let names = placed().step_by(nights.len().div_ceil(4).max(1));
    let chart = Chart {
        description: format!("{}, by night; the table of nights has the figures", measure.title),
        line: marks.iter().filter_map(|mark| Some((mark.x, mark.y.interval()?[1]))).collect(),
        levels: vec![Level { y: 0.0, name: "base".into(), tone: "idle" }],
        names: names.map(|(x, night)| (x, date(night.run.created_ms, "%b %-d"))).collect(),
        marks,
    };
    let legend = remark(
        "Lines are 95% intervals, and ▼ is a regression. A mark on the edge has no figure: \
         a stage failed, or every game was lost or won.",
    );
    card(measure.title, when(!chart.marks.is_empty(), || join([chart.draw(), legend])))
}
