//! Jobs that search the positions of a test suite.

use plyfleet_engine::Board;
use plyfleet_proto::{
    Score,
    v1::{Choice, EngineSpec, GameRules, Search, SolveOutcome, SolveWork},
};

use super::start_failure;
use crate::{
    arbiter::Arbiter,
    build::{self, BuildCache},
    context::Context,
    job_error::{JobError, bad_input},
    player::{BestMove, EngineError, Player, Stop},
    uci::UciPlayer,
};

/// A late answer loses no game here, so `st=` may be overrun by this much.
const MARGIN_MS: u64 = 5000;

/// The engine of one thread, which keeps running from job to job.
pub(crate) struct Solver {
    spec: EngineSpec,
    rules: GameRules,
    player: UciPlayer,
}

pub(super) fn run(
    work: &SolveWork,
    solver: &mut Option<Solver>,
    builds: &BuildCache,
    context: &Context,
) -> Result<SolveOutcome, JobError> {
    let stop: Stop = &|| context.is_stopped();
    let mut prepared = build::prepare(work.engine.as_slice(), builds, context)?;
    let mut spec = prepared.engines.pop().unwrap_or_default();
    spec.check().map_err(bad_input)?;
    let limits = spec.limits.get_or_insert_default();
    limits.margin_ms = limits.margin_ms.max(MARGIN_MS);
    let rules = GameRules {
        chess960: work.chess960,
        skip_bad_options: work.skip_bad_options,
        ..GameRules::default()
    };
    solver.take_if(|kept| kept.spec != spec || kept.rules != rules);
    let mut searches = Vec::new();
    for fen in &work.fens {
        let _cpus = context.resources.cpu_lock.lock_shared();
        let mut engine = match solver.take() {
            Some(kept) => kept,
            None => {
                let player = UciPlayer::start(&spec, &rules, &prepared.confinement, None, stop)
                    .map_err(|error| start_failure(&spec, error))?;
                Solver {
                    spec: spec.clone(),
                    rules: rules.clone(),
                    player: player.keeping_choices(),
                }
            }
        };
        let search = engine.search(fen.parse().map_err(bad_input)?, stop)?;
        context.check_stop()?;
        // One at fault is killed, so that nothing it says late can reach another position.
        *solver = (search.last.is_some() && !spec.restart).then_some(engine);
        searches.push(search);
        context.control.set_progress(searches.len(), work.fens.len());
    }
    Ok(SolveOutcome { searches })
}

impl Solver {
    fn search(&mut self, board: Board, stop: Stop) -> Result<Search, JobError> {
        let limits = self.spec.limits.unwrap_or_default();
        let arbiter = Arbiter::new(board, "", [limits; 2], &self.rules, None).map_err(bad_input)?;
        let state = arbiter.state();
        let ready = self.player.new_game(board.side_to_move(), &state, stop);
        let fault = match ready.and_then(|()| self.player.search(&state, stop)) {
            Err(EngineError::Stopped) => return Err(JobError::Stopped),
            Err(EngineError::Failed(_, detail)) => detail,
            Ok(reply) => match reply.best_move {
                BestMove::Illegal(sent) => format!("it sent `{sent}`"),
                BestMove::Missing | BestMove::Resigns => "it gave no move in time".into(),
                BestMove::Legal(mv) => {
                    let (r#move, score) = (state.game.board().uci(mv), Score::encode(reply.score));
                    let last = Choice {
                        r#move,
                        score,
                        nodes: reply.detail.nodes,
                        time_ms: reply.reported_ms,
                    };
                    return Ok(Search {
                        choices: reply.choices,
                        last: Some(last),
                        ..Search::default()
                    });
                }
            },
        };
        Ok(Search { fault, ..Search::default() })
    }
}
