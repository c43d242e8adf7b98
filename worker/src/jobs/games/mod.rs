//! Jobs of games.

mod play;
mod table;

use std::{
    sync::atomic::Ordering::Relaxed,
    thread,
    time::{Duration, Instant},
};

use plyfleet_proto::v1::{Failure, GameRecord, GamesOutcome, GamesWork, Pairing};
pub(super) use table::Table;
pub(crate) use table::refusal;

use super::{Context, JobError};
use crate::{build, uci::Stop};

/// How often a pairing is begun before the worker admits that it cannot keep time.
const MAX_TRIES: u32 = 4;

/// Plays a job's games on the thread's `table`, which is set anew if the engines are others.
pub(super) fn run(
    work: &GamesWork,
    table: &mut Option<Table>,
    context: &Context,
) -> Result<GamesOutcome, JobError> {
    // The coordinator knows better than to ask, but the owner's word must not depend on that.
    let reads_files = work.rules.as_ref().is_some_and(|rules| rules.tablebases.is_some());
    if reads_files && !context.resources.config.allow_external {
        let cause = "it reads no tablebases without --allow-external";
        return Err(JobError::Failed(Failure::UnfitWorker, cause.into()));
    }
    let stop: Stop = &|| context.control.stop.load(Relaxed);
    let prepared = build::prepare(&work.engines, context)?;
    let work = &GamesWork { engines: prepared.engines, ..work.clone() };
    let table = match table.take().filter(|table| table.suits(work)) {
        Some(kept) => table.insert(kept),
        None => table.insert(Table::set(work, stop)?),
    };
    let mut games = Vec::new();
    let is_timed = work.engines.iter().any(|engine| engine.limits.is_some_and(|it| it.is_timed()));
    for (pairing, done) in work.pairings.iter().zip(1..) {
        let _quiet = is_timed.then(|| context.resources.workshop.keep_quiet());
        games.extend(play_pairing(table, pairing, stop)?);
        context.resources.games.fetch_add(pairing.first_is_white.len() as u64, Relaxed);
        context.control.set_progress(done, work.pairings.len());
    }
    Ok(GamesOutcome {
        games,
        engines: table.identities.clone(),
        benches: prepared.benches,
        time_scale: prepared.time_scale,
    })
}

/// If one game is spoilt, all of the opening's are played again.
fn play_pairing(
    table: &mut Table,
    pairing: &Pairing,
    stop: Stop,
) -> Result<Vec<GameRecord>, JobError> {
    let [first, second] = [pairing.first, pairing.second].map(|place| place as usize);
    if first == second || first.max(second) >= table.specs.len() {
        return Err(bad_input("a pairing does not name two of the job's engines"));
    }
    table.rest_all_but([first, second]);
    'tries: for _ in 0..MAX_TRIES {
        let mut records = Vec::new();
        for &first_is_white in &pairing.first_is_white {
            pause(Duration::from_millis(table.rules.pause_ms), stop);
            let places = if first_is_white { [first, second] } else { [second, first] };
            let played = play::game(table, pairing, places, stop)?;
            if played.is_spoilt {
                tracing::warn!(
                    "this worker was held up while a clock ran; the games are played again"
                );
                continue 'tries;
            }
            records.push(played.record);
        }
        return Ok(records);
    }
    Err(JobError::Failed(
        Failure::Attempt,
        "the machine is too busy to keep time: the worker was held up in every try".into(),
    ))
}

fn pause(length: Duration, stop: Stop) {
    let began = Instant::now();
    while began.elapsed() < length && !stop() {
        thread::sleep(length.saturating_sub(began.elapsed()).min(Duration::from_millis(50)));
    }
}

pub(crate) fn bad_input(cause: impl ToString) -> JobError {
    JobError::Failed(Failure::BadInput, cause.to_string())
}

#[cfg(test)]
mod tests {
    use plyfleet_proto::{Connection, v1::EngineSpec};

    use super::*;
    use crate::{
        Config,
        jobs::{Control, Resources},
    };

    #[tokio::test]
    async fn a_worker_starts_no_program_without_its_owners_leave() {
        let engine = EngineSpec::from_keys(["cmd=./absent", "depth=1"]).unwrap();
        let work = GamesWork { engines: vec![engine], ..GamesWork::default() };
        let unused = Connection::new("127.0.0.1:1", None, None).unwrap();
        for (allow_external, expected) in [(false, Failure::UnfitWorker), (true, Failure::BadInput)]
        {
            let resources = Resources::new(Config { allow_external, ..Config::default() }, &unused);
            let context = Context { run: 1, control: &Control::default(), resources: &resources };
            let outcome = run(&work, &mut None, &context);
            assert!(matches!(outcome, Err(JobError::Failed(failure, _)) if failure == expected));
        }
    }
}
