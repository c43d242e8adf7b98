//! One game: the arbiter's questions go to the engines, and their answers come back.

use std::time::{Duration, Instant, SystemTime};

use plyfleet_engine::{Board, Color};
use plyfleet_proto::{
    Score,
    v1::{Ending, Fault, GameRecord, MoveDetail, Pairing},
};

use super::{JobError, Table, bad_input};
use crate::{
    arbiter::{Arbiter, Foul, Verdict},
    uci::{Engine, Reply, Stop, Trouble},
};

/// A clock that ran while we were held up for this long no longer tells the engine's time.
const FREEZE: Duration = Duration::from_millis(500);

/// A finished game.
pub(super) struct Played {
    pub(super) record: GameRecord,
    /// The worker itself was frozen while a clock ran, so the result says nothing of the engines.
    pub(super) is_spoilt: bool,
}

/// Plays a pairing's opening between the engines at `places`, White's first.
pub(super) fn game(
    table: &mut Table,
    pairing: &Pairing,
    places: [usize; 2],
    stop: Stop,
) -> Result<Played, JobError> {
    let seats = [table.take(places[0], stop)?, table.take(places[1], stop)?];
    let bad_opening =
        |error: &dyn std::error::Error| bad_input(format!("opening {}: {error}", pairing.fen));
    let start: Board = pairing.fen.parse().map_err(|error| bad_opening(&error))?;
    let limits = places.map(|place| table.specs[place].limits.unwrap_or_default());
    let arbiter =
        Arbiter::new(start, &pairing.book_moves, limits, &table.rules, table.tablebases.as_ref());
    let mut sitting = Sitting {
        arbiter: arbiter.map_err(|error| bad_opening(&error))?,
        seats,
        played: Played { record: GameRecord::default(), is_spoilt: false },
        keeps_details: table.rules.keep_details,
        stop,
    };

    let (since_1970, began) =
        (SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default(), Instant::now());
    let verdict = sitting.play_out().ok_or(JobError::Stopped)?;
    let Sitting { arbiter, seats, mut played, .. } = sitting;
    let record = &mut played.record;
    record.set_result(verdict.result);
    record.set_ending(verdict.ending);
    record.moves = arbiter.moves().into();
    record.started_ms = since_1970.as_millis() as i64;
    record.duration_ms = began.elapsed().as_millis() as u64;

    for ((seat, place), is_white) in seats.into_iter().zip(places).zip([true, false]) {
        let mut engine = seat.ok();
        if table.rules.keep_transcript {
            record
                .transcripts
                .push(engine.as_mut().and_then(Engine::take_transcript).unwrap_or_default());
        }
        // One at fault is killed, so that nothing it says late can reach another game.
        let is_at_fault = record.fault.as_ref().is_some_and(|fault| fault.by_white == is_white);
        if let Some(engine) = engine.filter(|_| !is_at_fault) {
            table.put_back(place, engine);
        }
    }
    Ok(played)
}

struct Sitting<'a> {
    arbiter: Arbiter<'a>,
    /// White and Black, or how they failed to start.
    seats: [Result<Engine, (Ending, Fault)>; 2],
    played: Played,
    keeps_details: bool,
    stop: Stop<'a>,
}

impl Sitting<'_> {
    /// Plays to the end, unless we are told to stop.
    fn play_out(&mut self) -> Option<Verdict> {
        if let Some(verdict) = self.arbiter.verdict() {
            return Some(verdict);
        }
        for side in Color::ALL {
            let (ending, fault) = match &mut self.seats[side.index()] {
                Err(failure) => failure.clone(),
                Ok(engine) => match engine.new_game(self.stop) {
                    Ok(()) => continue,
                    Err(Trouble::Stopped) => return None,
                    Err(Trouble::Broke(ending, detail)) => {
                        (ending, Fault { detail, ..engine.fault("") })
                    }
                },
            };
            return self.forfeit(side, ending, fault);
        }
        loop {
            let side = self.arbiter.side_to_move();
            let engine = self.seats[side.index()].as_mut().expect("both engines have started");
            let (question, allowed) = self.arbiter.question();
            let reply = match engine.search(question, allowed, side == Color::White, self.stop) {
                Ok(reply) => reply,
                Err(Trouble::Stopped) => return None,
                Err(Trouble::Broke(ending, detail)) => {
                    let fault = Fault { detail, ..engine.fault(question) };
                    return self.forfeit(side, ending, fault);
                }
            };
            self.played.is_spoilt |= allowed.is_some() && reply.delay > FREEZE;

            let text = reply.best_move.as_deref().unwrap_or_default();
            let (ending, detail, overrun_ms) = match self.arbiter.play(
                text,
                reply.thought.score,
                reply.thought.depth,
                reply.elapsed,
            ) {
                Ok(()) => {
                    self.record(side, reply);
                    match self.arbiter.verdict() {
                        None => continue,
                        verdict => return verdict,
                    }
                }
                Err(Foul::Late { overrun_ms }) => {
                    self.played.is_spoilt |= reply.delay.as_millis() >= overrun_ms.into();
                    let what = if reply.best_move.is_some() {
                        "its move came"
                    } else {
                        "it had not moved"
                    };
                    (
                        Ending::TimeForfeit,
                        format!("{what} {overrun_ms} ms after the flag fell"),
                        overrun_ms,
                    )
                }
                Err(Foul::Illegal) => (
                    Ending::IllegalMove,
                    format!("it sent `{}`", format!("bestmove {text}").trim_end()),
                    0,
                ),
            };
            let fault = Fault { detail, overrun_ms, ..engine.fault(self.arbiter.question().0) };
            return self.forfeit(side, ending, fault);
        }
    }

    fn record(&mut self, mover: Color, reply: Reply) {
        let (record, thought) = (&mut self.played.record, reply.thought);
        let elapsed_ms = u32::try_from(reply.elapsed.as_millis()).unwrap_or(u32::MAX);
        record.scores.push(Score::encode(thought.score));
        record.depths.push(thought.depth);
        record.times_ms.push(elapsed_ms);
        if self.keeps_details {
            record.details.push(MoveDetail {
                time_left_ms: self.arbiter.time_left_ms(mover),
                latency_ms: i64::from(elapsed_ms).saturating_sub_unsigned(thought.time_ms),
                ..thought.detail
            });
        }
    }

    /// A batch system that stops a job signals its engines too. They do not lose for that.
    fn forfeit(&mut self, side: Color, ending: Ending, fault: Fault) -> Option<Verdict> {
        self.played.record.fault = Some(Fault { by_white: side == Color::White, ..fault });
        (!(self.stop)()).then(|| self.arbiter.forfeit(side, ending))
    }
}
