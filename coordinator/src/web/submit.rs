//! Starting a run from a page. Only built-in code can be started this way.

use std::{fmt::Display, str::FromStr, sync::Arc};

use askama::Template;
use axum::{Form, extract::State, response::Response};
use plyfleet_engine::Fen;
use plyfleet_proto::v1::{
    BookSpec, BundledBookEdition, Counting, EngineSpec, GameRules, MatchSpec, PerftSpec, RunSpec,
    SprtSpec, SubmitRequest, SuiteSpec, run_spec::Kind, runs_server::Runs,
};
use plyfleet_suites::suite::parse_count;
use serde::Deserialize;
use tonic::{Request, Status};

use super::{
    Site,
    actions::{Outcome, show},
    html::Html,
    view::{Page, Problem, View},
};

#[derive(Template)]
#[template(path = "new.html")]
struct Forms;

/// The fields of all three forms, as they were typed.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Fields {
    depth: String,
    fen: String,
    expect: String,
    verify: Option<String>,
    candidate: String,
    base: String,
    rounds: String,
    elo0: String,
    elo1: String,
}

pub(super) async fn form(State(site): State<Arc<Site>>, view: View) -> Result<Response, Problem> {
    check_cluster(&site)?;
    Ok(view.respond(&Page { title: "New run".into(), body: Html::of(&Forms), is_live: false }))
}

pub(super) async fn perft(State(site): State<Arc<Site>>, Form(fields): Form<Fields>) -> Outcome {
    let fen = optional::<Fen>("the position", &fields.fen)?;
    let board = fen.map_or_else(plyfleet_engine::Board::start, |fen| fen.board);
    let expect = Some(fields.expect.trim()).filter(|count| !count.is_empty()).map(parse_count);
    let expect = expect.transpose().map_err(|error| refusal("the expected count", error))?;
    let perft = PerftSpec {
        fen: board.to_string(),
        depth: required("the depth", &fields.depth)?,
        chess960: board.is_chess960(),
        divide: true,
        expect: expect.map(|nodes| nodes.to_string()),
        counting: Some(fields.counting()),
        ..PerftSpec::default()
    };
    start(&site, with_new_seed(Kind::Perft(perft))).await
}

pub(super) async fn suite(State(site): State<Arc<Site>>, Form(fields): Form<Fields>) -> Outcome {
    let depth = required("the depth", &fields.depth)?;
    let suite = SuiteSpec { depth, counting: Some(fields.counting()), ..SuiteSpec::default() };
    start(&site, with_new_seed(Kind::Suite(suite))).await
}

pub(super) async fn games(State(site): State<Arc<Site>>, Form(fields): Form<Fields>) -> Outcome {
    let sprt = match (optional("elo0", &fields.elo0)?, optional("elo1", &fields.elo1)?) {
        (Some(elo0), Some(elo1)) => {
            Some(SprtSpec { elo0, elo1, alpha: 0.05, beta: 0.05, ..SprtSpec::default() })
        }
        (None, None) => None,
        _ => return Err(Problem::bad_request("an SPRT needs both elo0 and elo1")),
    };
    let games = MatchSpec {
        engines: vec![builtin("candidate", &fields.candidate)?, builtin("base", &fields.base)?],
        rules: Some(GameRules::default()),
        book: Some(BookSpec::bundled(BundledBookEdition::Sharp)),
        rounds: optional("the pairs", &fields.rounds)?,
        games: 2,
        sprt,
        ..MatchSpec::default()
    };
    start(&site, with_new_seed(Kind::Match(games))).await
}

impl Fields {
    fn counting(&self) -> Counting {
        Counting { verify: self.verify.is_some(), ..Counting::default() }
    }
}

fn builtin(name: &str, keys: &str) -> Result<EngineSpec, Problem> {
    // Other keys name programs and folders, which would be looked for on this machine.
    let allowed = ["name=", "tc=", "st=", "nodes=", "depth=", "timemargin=", "option."];
    let words = keys.split_whitespace();
    if let Some(word) = words.clone().find(|word| !allowed.iter().any(|key| word.starts_with(key)))
    {
        let allowed = allowed.join(" ");
        return Err(refusal(
            name,
            format!("`{word}` is none of the keys of a page: {allowed}NAME="),
        ));
    }
    let default_name = format!("name={name}");
    EngineSpec::from_keys(["cmd=builtin", &default_name].into_iter().chain(words))
        .map_err(|error| refusal(name, error))
}

fn with_new_seed(kind: Kind) -> RunSpec {
    let seed = getrandom::u32().expect("the system has a source of randomness").into();
    RunSpec { seed, kind: Some(kind), ..RunSpec::default() }
}

pub(super) async fn start(site: &Site, spec: RunSpec) -> Outcome {
    check_cluster(site)?;
    let request = SubmitRequest { spec: Some(spec), ..SubmitRequest::default() };
    show(site.runs().submit(Request::new(request)).await)
}

pub(super) fn check_cluster(site: &Site) -> Result<(), Status> {
    let refusal = "this command serves only its own run; `plyfleet serve` takes others";
    if site.scheduler.holder.is_local { Err(Status::failed_precondition(refusal)) } else { Ok(()) }
}

fn refusal(field: &str, cause: impl Display) -> Problem {
    Problem::bad_request(format!("{field}: {cause}"))
}

pub(super) fn required<T: FromStr<Err: Display>>(field: &str, typed: &str) -> Result<T, Problem> {
    optional(field, typed)?.ok_or_else(|| refusal(field, "it is missing"))
}

fn optional<T: FromStr<Err: Display>>(field: &str, typed: &str) -> Result<Option<T>, Problem> {
    let typed = Some(typed.trim()).filter(|typed| !typed.is_empty());
    typed.map(str::parse).transpose().map_err(|error| refusal(field, error))
}
