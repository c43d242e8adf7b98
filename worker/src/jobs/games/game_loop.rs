//! The game loop: asks the players for moves in turn, and records what the arbiter makes of them.

use std::{
    cell::RefCell,
    time::{Duration, Instant, SystemTime},
};

use plyfleet_engine::Color;
use plyfleet_proto::{
    Score,
    v1::{Ending, Fault, GameRecord, MoveDetail, SearchWarning},
};

use crate::{
    arbiter::{Arbiter, RejectedMove, Verdict},
    player::{BestMove, EngineError, Player, Reply, Stop},
};

/// A clock that ran while we were held up for this long no longer tells the engine's time.
const MAX_WORKER_DELAY: Duration = Duration::from_millis(500);

/// A player, or how it failed to start.
pub(super) type PlayerOrFault = Result<Box<dyn Player>, (Ending, Fault)>;

#[derive(Default)]
pub(super) struct FinishedGame {
    pub(super) record: GameRecord,
    /// The worker itself was frozen while a clock ran, so the result says nothing of the engines.
    pub(super) is_void: bool,
}

impl FinishedGame {
    pub(super) fn is_at_fault(&self, side: Color) -> bool {
        self.record.fault.as_ref().is_some_and(|fault| fault.by_white == (side == Color::White))
    }
}

/// Plays a game between White and Black to its end, unless we are told to stop.
pub(super) fn run(
    arbiter: Arbiter,
    players: &mut [PlayerOrFault; 2],
    keeps_details: bool,
    stop: Stop,
) -> Option<FinishedGame> {
    let (since_1970, began) =
        (SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default(), Instant::now());
    let mut game_loop = GameLoop { arbiter, game: FinishedGame::default(), keeps_details, stop };
    let verdict = game_loop.play(players)?;
    let GameLoop { arbiter, mut game, .. } = game_loop;
    game.record.set_result(verdict.result);
    game.record.set_ending(verdict.ending);
    game.record.moves = arbiter.moves().into();
    game.record.started_ms = since_1970.as_millis() as i64;
    game.record.duration_ms = began.elapsed().as_millis() as u64;
    Some(game)
}

/// Its methods return no verdict if we are told to stop.
struct GameLoop<'a> {
    arbiter: Arbiter<'a>,
    game: FinishedGame,
    keeps_details: bool,
    stop: Stop<'a>,
}

impl GameLoop<'_> {
    fn play(&mut self, players: &mut [PlayerOrFault; 2]) -> Option<Verdict> {
        if let Some(verdict) = self.arbiter.verdict() {
            return Some(verdict);
        }
        for side in Color::ALL {
            let (ending, fault) = match &mut players[side.index()] {
                Err(failure) => failure.clone(),
                Ok(player) => match player.new_game(side, &self.arbiter.state(), self.stop) {
                    Ok(()) => continue,
                    Err(EngineError::Stopped) => return None,
                    Err(EngineError::Failed(ending, detail)) => {
                        (ending, Fault { detail, ..player.fault_evidence(None) })
                    }
                },
            };
            return self.forfeit(side, ending, fault);
        }
        let mut players =
            players.each_mut().map(|player| player.as_mut().expect("both players have started"));
        let verdict = self.play_moves(&mut players)?;
        for side in Color::ALL.into_iter().filter(|&side| !self.game.is_at_fault(side)) {
            players[side.index()].game_over(verdict, self.stop);
        }
        Some(verdict)
    }

    fn play_moves(&mut self, players: &mut [&mut Box<dyn Player>; 2]) -> Option<Verdict> {
        loop {
            let (side, state) = (self.arbiter.side_to_move(), self.arbiter.state());
            let [white, black] = &mut *players;
            let (mover, other) = if side == Color::White { (white, black) } else { (black, white) };
            other.opponent_to_move(&state, self.stop);
            // The mover asks whether to stop before each of its polls.
            let (other, stop) = (RefCell::new(other), self.stop);
            let between_polls = || {
                other.borrow_mut().while_waiting();
                stop()
            };
            let (ending, detail, overrun_ms) = match mover.search(&state, &between_polls) {
                Err(EngineError::Stopped) => return None,
                Err(EngineError::Failed(ending, detail)) => (ending, detail, 0),
                Ok(Reply { best_move: BestMove::Resigns, .. }) => {
                    return Some(Verdict::loss_for(side, Ending::Resignation));
                }
                Ok(reply) => match self.submit(&reply) {
                    Ok(()) => {
                        self.record(side, reply);
                        match self.arbiter.verdict() {
                            None => continue,
                            verdict => return verdict,
                        }
                    }
                    Err(rejected) => describe(rejected, reply.best_move),
                },
            };
            let evidence = mover.fault_evidence(Some(&self.arbiter.state()));
            return self.forfeit(side, ending, Fault { detail, overrun_ms, ..evidence });
        }
    }

    /// Gives a reply to the arbiter, and voids the game if our own delay may have decided it.
    fn submit(&mut self, reply: &Reply) -> Result<(), RejectedMove> {
        self.game.is_void |= reply.delay > MAX_WORKER_DELAY
            && self.arbiter.state().running_clock().allowed().is_some();
        let legal_move = match reply.best_move {
            BestMove::Legal(mv) => Some(mv),
            _ => None,
        };
        let played = self.arbiter.play(legal_move, reply.score, reply.depth, reply.elapsed);
        if let Err(RejectedMove::Late { overrun_ms }) = played {
            self.game.is_void |= reply.delay.as_millis() >= overrun_ms.into();
        }
        played
    }

    fn record(&mut self, mover: Color, reply: Reply) {
        let record = &mut self.game.record;
        let elapsed_ms = u32::try_from(reply.elapsed.as_millis()).unwrap_or(u32::MAX);
        let (by_white, ply) = (mover == Color::White, record.scores.len() as u32);
        for warning in reply.warnings {
            let mut known = record.warnings.iter_mut();
            match known.find(|known| (known.kind, known.by_white) == (warning.kind, by_white)) {
                Some(known) => known.searches += 1,
                None => {
                    record.warnings.push(SearchWarning { by_white, ply, searches: 1, ..warning })
                }
            }
        }
        if let Some(is_hit) = reply.is_ponder_hit {
            for (counts, more) in
                [(&mut record.ponder_guesses, 1), (&mut record.ponder_hits, is_hit.into())]
            {
                counts.resize(2, 0);
                counts[mover.index()] += more;
            }
        }
        record.book_plies.extend(reply.is_from_book.then_some(ply));
        record.scores.push(Score::encode(reply.score));
        record.depths.push(reply.depth);
        record.nodes.push(reply.detail.nodes);
        record.times_ms.push(elapsed_ms);
        if self.keeps_details {
            record.details.push(MoveDetail {
                time_left_ms: self.arbiter.time_left_ms(mover),
                latency_ms: i64::from(elapsed_ms).saturating_sub_unsigned(reply.reported_ms),
                ..reply.detail
            });
        }
    }

    /// A batch system that stops a job signals its engines too. They do not lose for that.
    fn forfeit(&mut self, side: Color, ending: Ending, fault: Fault) -> Option<Verdict> {
        self.game.record.fault = Some(Fault { by_white: side == Color::White, ..fault });
        (!(self.stop)()).then(|| self.arbiter.forfeit(side, ending))
    }
}

/// The ending of a game whose last move was rejected, and the fault's detail and overrun.
fn describe(rejected: RejectedMove, best_move: BestMove) -> (Ending, String, u64) {
    match (rejected, best_move) {
        (RejectedMove::Late { overrun_ms }, best_move) => {
            let is_missing = matches!(best_move, BestMove::Missing);
            let what = if is_missing { "it had not moved" } else { "its move came" };
            (Ending::TimeForfeit, format!("{what} {overrun_ms} ms after the flag fell"), overrun_ms)
        }
        (RejectedMove::Illegal, BestMove::Illegal(sent)) => {
            (Ending::IllegalMove, format!("it sent `{sent}`"), 0)
        }
        (RejectedMove::Illegal, _) => {
            unreachable!("a move is missing only once the flag has fallen")
        }
    }
}

#[cfg(test)]
mod tests {
    use std::{rc::Rc, str::Split};

    use plyfleet_engine::Board;
    use plyfleet_proto::v1::{EngineIdentity, GameResult, GameRules};

    use super::*;
    use crate::arbiter::GameState;

    /// A player with no protocol, which plays listed moves and logs what it is told.
    struct Scripted {
        identity: EngineIdentity,
        moves: Split<'static, char>,
        log: Rc<RefCell<Vec<String>>>,
    }

    impl Scripted {
        fn log(&self, event: &str) {
            self.log.borrow_mut().push(format!("{} {event}", self.identity.name));
        }
    }

    impl Player for Scripted {
        fn identity(&self) -> &EngineIdentity {
            &self.identity
        }

        fn new_game(&mut self, side: Color, _: &GameState, _: Stop) -> Result<(), EngineError> {
            self.log(&format!("plays {side:?}"));
            Ok(())
        }

        fn search(&mut self, state: &GameState, _: Stop) -> Result<Reply, EngineError> {
            let text = self.moves.next().unwrap();
            self.log(text);
            let parsed = state.game.board().parse_san(text);
            let best_move = parsed.map_or_else(|_| BestMove::Illegal(text.into()), BestMove::Legal);
            Ok(Reply { best_move, ..Reply::default() })
        }

        fn opponent_to_move(&mut self, _: &GameState, _: Stop) {
            self.log("waits");
        }

        fn game_over(&mut self, verdict: Verdict, _: Stop) {
            self.log(&format!("hears {:?}", verdict.result));
        }

        fn fault_evidence(&mut self, state: Option<&GameState>) -> Fault {
            Fault { reproduce: state.unwrap().move_text.into(), ..Fault::default() }
        }

        fn take_transcript(&mut self) -> Option<String> {
            None
        }

        fn quit(self: Box<Self>) {}
    }

    /// The record of a game after 1. f3, and all that its players were told.
    fn play(white: &'static str, black: &'static str) -> (GameRecord, String) {
        let (log, rules) = (Rc::<RefCell<Vec<String>>>::default(), GameRules::default());
        let mut players = [("w", white), ("b", black)].map(|(name, moves)| -> PlayerOrFault {
            let identity = EngineIdentity { name: name.into(), ..EngineIdentity::default() };
            Ok(Box::new(Scripted { identity, moves: moves.split(' '), log: log.clone() }))
        });
        let arbiter = Arbiter::new(Board::start(), "f2f3", Default::default(), &rules, None);
        let game = run(arbiter.unwrap(), &mut players, false, &|| false).unwrap();
        (game.record, log.take().join(", "))
    }

    #[test]
    fn players_hear_of_the_start_of_each_turn_and_of_the_end() {
        let (record, log) = play("g4", "e5 Qh4");
        assert_eq!((record.result(), &*record.moves), (GameResult::BlackWins, "e7e5 g2g4 d8h4"));
        assert_eq!(
            log,
            "w plays White, b plays Black, w waits, b e5, b waits, w g4, w waits, b Qh4, \
             w hears BlackWins, b hears BlackWins"
        );
    }

    #[test]
    fn a_player_at_fault_gives_evidence_and_hears_no_result() {
        let (record, log) = play("Ke8", "e5");
        let fault = record.fault.unwrap();
        assert_eq!((&*fault.detail, &*fault.reproduce), ("it sent `Ke8`", "f2f3 e7e5"));
        assert!(fault.by_white && log.ends_with("w Ke8, b hears BlackWins"), "{log}");
    }
}
