//! Starting a run from a page. Only built-in code can be started this way.

use std::{fmt::Display, str::FromStr, sync::Arc};

use axum::{Form, extract::State, response::Response};
use plyfleet_client::{Engine, Match, Perft, Submission, Suite};
use plyfleet_engine::Fen;
use plyfleet_proto::v1::{Counting, EngineSpec, SprtSpec, SubmitRequest, runs_server::Runs};
use plyfleet_report::{MatchError, html};
use plyfleet_suites::suite::parse_count;
use serde::Deserialize;
use tonic::{Request, Status};

use super::{
    Site,
    actions::{Outcome, show},
    html::Html,
    view::{Page, Problem, View},
};

fn forms() -> Html {
    html!(
        r#"<h1>New run</h1>
<p class="remark">These run the built-in engine. Your own is started from the command line.</p>
<div class="columns">
<form id="match" class="card fields" method="post" action="/new/match">
<h2>Match</h2>
<label>Candidate <input name="candidate" required value="depth=4"></label>
<label>Base <input name="base" required value="depth=3"></label>
<p class="remark">Keys such as <code>tc=8+0.08</code>, <code>nodes=5000</code>, <code>option.Hash=16</code> and <code>name=new</code>.</p>
<label>SPRT elo0 <input name="elo0" type="number" step="any" value="0"></label>
<label>SPRT elo1 <input name="elo1" type="number" step="any" value="5"></label>
<label>Most pairs <input name="rounds" type="number" min="1" placeholder="until the SPRT decides"></label>
<button class="primary">Start the match</button>
</form>
<div>
<form id="perft" class="card fields" method="post" action="/new/perft">
<h2>Perft</h2>
<label>Position <input name="fen" placeholder="startpos, or a FEN"></label>
<label>Depth <input name="depth" type="number" min="0" required value="6"></label>
<label>Expected count <input name="expect" inputmode="numeric" placeholder="none"></label>
<label>Count twice <input name="verify" type="checkbox"></label>
<button class="primary">Start the count</button>
</form>
<form id="suite" class="card fields" method="post" action="/new/suite">
<h2>The bundled suite</h2>
<label>Depth <input name="depth" type="number" min="1" required value="4"></label>
<label>Count twice <input name="verify" type="checkbox"></label>
<button class="primary">Start the suite</button>
</form>
</div>
</div>"#
    )
}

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
    Ok(view.respond(&Page { title: "New run".into(), body: forms(), is_live: false }))
}

pub(super) async fn perft(State(site): State<Arc<Site>>, Form(fields): Form<Fields>) -> Outcome {
    let fen = optional::<Fen>("the position", &fields.fen)?;
    let board = fen.map_or_else(plyfleet_engine::Board::start, |fen| fen.board);
    let expect = Some(fields.expect.trim()).filter(|count| !count.is_empty()).map(parse_count);
    let expect = expect.transpose().map_err(|error| refusal("the expected count", error))?;
    let perft = Perft::new(required("the depth", &fields.depth)?)
        .position(&board)
        .divide(true)
        .expect(expect)
        .counting(fields.counting());
    start(&site, perft.build().map_err(Problem::bad_request)?).await
}

pub(super) async fn suite(State(site): State<Arc<Site>>, Form(fields): Form<Fields>) -> Outcome {
    let suite = Suite::new()
        .depth(required::<u32>("the depth", &fields.depth)?)
        .counting(fields.counting());
    start(&site, suite.build().map_err(Problem::bad_request)?).await
}

pub(super) async fn games(State(site): State<Arc<Site>>, Form(fields): Form<Fields>) -> Outcome {
    let sprt = match (optional("elo0", &fields.elo0)?, optional("elo1", &fields.elo1)?) {
        (Some(elo0), Some(elo1)) => Some(SprtSpec::new(elo0, elo1)),
        (None, None) => None,
        _ => return Err(Problem::bad_request("an SPRT needs both elo0 and elo1")),
    };
    let rounds = optional::<u64>("the pairs", &fields.rounds)?;
    if rounds.is_none() && sprt.is_none() {
        return Err(Problem::bad_request(MatchError::Endless));
    }
    let games = Match::new()
        .engine(builtin("candidate", &fields.candidate)?)
        .engine(builtin("base", &fields.base)?)
        .rounds(rounds)
        .sprt(sprt);
    start(&site, games.build().map_err(Problem::bad_request)?).await
}

impl Fields {
    fn counting(&self) -> Counting {
        Counting { verify: self.verify.is_some(), ..Counting::default() }
    }
}

fn builtin(name: &str, keys: &str) -> Result<Engine, Problem> {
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
    EngineSpec::parse_keys(["cmd=builtin", &default_name].into_iter().chain(words), &|_| None)
        .map(Engine::from)
        .map_err(|error| refusal(name, error))
}

/// The run has no files to upload.
pub(super) async fn start(site: &Site, submission: Submission) -> Outcome {
    check_cluster(site)?;
    let request =
        SubmitRequest { spec: Some(submission.spec().clone()), ..SubmitRequest::default() };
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
