//! Jobs of games.

pub(super) mod datagen;
mod game_loop;
mod play;
mod pool;

use std::{
    sync::atomic::Ordering::Relaxed,
    thread,
    time::{Duration, Instant},
};

use plyfleet_proto::v1::{Failure, GameRecord, GamesOutcome, GamesWork, Pairing};
pub(super) use pool::EnginePool;

use crate::{
    build::{self, BuildCache},
    context::Context,
    job_error::{JobError, bad_input, unfit_worker},
    player::Stop,
    process::Batching,
};

/// How often a pairing is begun before the job fails because the worker cannot keep time.
const MAX_TRIES: u32 = 4;

/// Plays a job's games on the thread's `pool`, which is replaced if the engines are others.
pub(super) fn run(
    work: &GamesWork,
    pool: &mut Option<EnginePool>,
    builds: &BuildCache,
    context: &Context,
) -> Result<GamesOutcome, JobError> {
    let stop: Stop = &|| context.is_stopped();
    let (pool, prepared, _batching) = ready_pool(work, pool, builds, context)?;
    let mut games = Vec::new();
    for (pairing, done) in work.pairings.iter().zip(1..) {
        let _cpus = context.resources.cpu_lock.lock_shared();
        games.extend(play_pairing(pool, pairing, stop)?);
        context.resources.games.fetch_add(pairing.first_is_white.len() as u64, Relaxed);
        context.control.set_progress(done, work.pairings.len());
    }
    Ok(GamesOutcome {
        games,
        engines: pool.identities.clone(),
        benches: prepared.benches,
        time_scale: prepared.time_scale,
    })
}

/// The thread's pool, with the job's engines running. If none of them has a clock, they and the thread
/// are scheduled as batch work.
fn ready_pool<'a>(
    work: &GamesWork,
    pool: &'a mut Option<EnginePool>,
    builds: &BuildCache,
    context: &Context,
) -> Result<(&'a mut EnginePool, build::Prepared, Option<Batching>), JobError> {
    // The coordinator sends no such job here, but the owner's setting must not depend on that.
    let reads_files = work.rules.as_ref().is_some_and(|rules| rules.tablebases.is_some());
    if reads_files && !context.resources.config.allow_external {
        return Err(unfit_worker("it reads no tablebases without --allow-external"));
    }
    let stop: Stop = &|| context.is_stopped();
    let mut prepared = build::prepare(&work.engines, builds, context)?;
    let work = &GamesWork { engines: std::mem::take(&mut prepared.engines), ..work.clone() };
    // After the builds, whose benches are timed.
    let is_timed = work.engines.iter().any(|it| it.limits.unwrap_or_default().is_timed());
    let batching = if is_timed { None } else { Batching::begin() };
    let pool = match pool.take().filter(|pool| pool.is_for(work)) {
        Some(kept) => pool.insert(kept),
        None => pool.insert(EnginePool::start(work, &prepared.confinement, stop)?),
    };
    pool.seed = work.seed;
    Ok((pool, prepared, batching))
}

/// If one game is void, all of the opening's are played again.
fn play_pairing(
    pool: &mut EnginePool,
    pairing: &Pairing,
    stop: Stop,
) -> Result<Vec<GameRecord>, JobError> {
    let [first, second] = [pairing.first, pairing.second].map(|index| index as usize);
    if first == second || first.max(second) >= pool.specs.len() {
        return Err(bad_input("a pairing does not name two of the job's engines"));
    }
    pool.quit_all_but([first, second]);
    'tries: for _ in 0..MAX_TRIES {
        let mut records = Vec::new();
        for &first_is_white in &pairing.first_is_white {
            pause(Duration::from_millis(pool.rules.pause_ms), stop);
            let indices = if first_is_white { [first, second] } else { [second, first] };
            let played = play::game(pool, pairing, indices, stop)?;
            if played.is_void {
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

#[cfg(test)]
mod tests {
    use plyfleet_proto::{Connection, v1::EngineSpec};

    use super::*;
    use crate::{
        Config,
        context::{Control, Resources},
    };

    #[tokio::test]
    async fn a_worker_starts_no_program_without_allow_external() {
        let engine = EngineSpec::from_keys(["cmd=./absent", "depth=1"]).unwrap();
        let work = GamesWork { engines: vec![engine], ..GamesWork::default() };
        let unused = Connection::new("127.0.0.1:1", None, None).unwrap();
        for (allow_external, expected) in [(false, Failure::UnfitWorker), (true, Failure::BadInput)]
        {
            let resources = Resources::new(Config { allow_external, ..Config::default() }, &unused);
            let context = Context { run: 1, control: &Control::default(), resources: &resources };
            let outcome = run(&work, &mut None, &BuildCache::default(), &context);
            assert!(matches!(outcome, Err(JobError::Failed(failure, _)) if failure == expected));
        }
    }
}
