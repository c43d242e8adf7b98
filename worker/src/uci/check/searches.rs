//! Trials of an engine's searches.

use std::time::Duration;

use plyfleet_engine::{Board, Game};

use super::session::{Session, Step, error, warning};
use crate::{player::BestMove, uci::options};

/// It is in no opening book, and has no quick end.
const MIDDLEGAME: &str =
    "fen r4rk1/1pp1qppp/p1np1n2/2b1p1B1/2B1P1b1/P1NP1N2/1PP1QPPP/R4RK1 w - - 0 10";
const BLACK_TO_MOVE: &str =
    "fen r4rk1/1pp1qppp/p1np1n2/2b1p1B1/2B1P1b1/P1NP1N2/1PP1QPPP/R4RK1 w - - 0 10 moves h2h3";
const MATE_IN_ONE: &str = "fen 6k1/5ppp/8/8/8/8/8/R3K3 w - - 0 1";

/// How long a search runs before it is interrupted.
const MOMENT: Duration = Duration::from_millis(300);

/// A time counts against an engine only if it is too long in each of so many tries.
const TRIES: usize = 3;

/// Longer than nearly all games, and than the buffers of many engines.
const LONG_GAME_PLIES: usize = 800;

/// Begins a search that has to go on until it is told otherwise, and says whether it does.
fn goes_on(session: &mut Session, limits: &str) -> Step<bool> {
    session.go(MIDDLEGAME, limits)?;
    Ok(session.listen("bestmove", MOMENT)?.is_none())
}

pub(super) fn stop(session: &mut Session) {
    session.step("it is sent `stop` during `go infinite`", |it| {
        if !goes_on(it, "infinite")? {
            return Err(
                it.complain(warning("infinite_ends"), "it ends `go infinite` without a `stop`")
            );
        }
        it.say("stop")?;
        it.best_move(it.patience, error("stop_ignored"))
    });
    session.step("it is sent `stop` and is not searching", |it| {
        it.short_search(MIDDLEGAME)?;
        it.say("stop")?;
        it.ready()
    });
    if options::find(&session.engine.declared, "Ponder").is_some() {
        session.step("it ponders", |it| {
            it.say("setoption name Ponder value true")?;
            if !goes_on(it, "ponder wtime 2000 btime 2000")? {
                return Err(it.complain(warning("ponder_ends"), "it moves before `ponderhit`"));
            }
            it.say("ponderhit")?;
            it.best_move(it.patience, error("ponderhit_ignored"))
        });
    }
}

pub(super) fn ready(session: &mut Session) {
    session.step("it is sent `isready` during a search", |it| {
        if goes_on(it, "infinite")? {
            it.say("isready")?;
            let (line, _) =
                it.expect(&["readyok", "bestmove"], it.patience, error("no_readyok_in_search"))?;
            if line != "readyok" || it.listen("bestmove", MOMENT)?.is_some() {
                return Err(
                    it.complain(warning("isready_ends_search"), "`isready` ends its search")
                );
            }
            it.say("quit")?;
        }
        Ok(())
    });
}

pub(super) fn limits(session: &mut Session) {
    session.step("it is sent `go depth 4`", |it| {
        it.go(MIDDLEGAME, "depth 4")?;
        let reply = it.best_move(it.patience, error("depth_ignored"))?;
        if reply.depth > 5 {
            it.complain(
                error("depth_ignored"),
                format!("`go depth 4` searches to depth {}", reply.depth),
            );
        } else if reply.score.is_none() {
            it.complain(
                warning("no_score"),
                "it reports no score, so its games cannot be adjudicated",
            );
        }
        Ok(())
    });
    session.step("it is sent `go nodes 5000`", |it| {
        it.go(MIDDLEGAME, "nodes 5000")?;
        let nodes = it.best_move(it.patience, error("nodes_ignored"))?.detail.nodes;
        if nodes > 100_000 {
            it.complain(error("nodes_ignored"), format!("`go nodes 5000` searches {nodes} nodes"));
        }
        Ok(())
    });
    in_time(session, MIDDLEGAME, "movetime 200", 300, error("movetime_overrun"));
    session.step("it is sent `go searchmoves`", |it| {
        it.go(MIDDLEGAME, "wtime 1000 btime 1000 searchmoves a1a2")?;
        let reply = it.best_move(it.patience, warning("searchmoves_ignored"))?;
        if !matches!(reply.best_move, BestMove::Legal(mv) if it.game.board().uci(mv) == "a1a2") {
            it.complain(
                warning("searchmoves_ignored"),
                "it plays a move that `searchmoves` does not list",
            );
        }
        Ok(())
    });
    session.step("it is sent `go mate 1`", |it| {
        it.go(MATE_IN_ONE, "mate 1")?;
        it.best_move(it.patience / 2, warning("mate_ignored"))
    });
}

pub(super) fn clocks(session: &mut Session) {
    let (lost, low) = (error("loses_on_time"), warning("late_on_low_clock"));
    in_time(session, MIDDLEGAME, "wtime 1000 btime 600000 winc 0 binc 0", 1000, lost);
    in_time(session, BLACK_TO_MOVE, "wtime 600000 btime 1000 winc 0 binc 0", 1000, lost);
    in_time(session, MIDDLEGAME, "wtime 500 btime 500 movestogo 1", 500, lost);
    in_time(session, MIDDLEGAME, "wtime 300 btime 300 winc 5000 binc 5000", 300, low);
    in_time(session, MIDDLEGAME, "wtime 50 btime 50 winc 0 binc 0", 50, low);
    // No engine can be in time, but it has to move.
    in_time(session, MIDDLEGAME, "wtime 1 btime 1 winc 0 binc 0", 1000, lost);
}

fn in_time(
    session: &mut Session,
    position: &str,
    limits: &str,
    allowed_ms: u128,
    kind: super::session::Kind,
) {
    session.step(&format!("it is sent `go {limits}`"), |it| {
        let mut least_ms = u128::MAX;
        for _ in 0..TRIES {
            it.lines.clear();
            it.go(position, limits)?;
            least_ms = least_ms.min(it.best_move(it.patience, kind)?.elapsed.as_millis());
            if least_ms <= allowed_ms {
                return Ok(());
            }
        }
        it.complain(kind, format!("`go {limits}` takes {least_ms} ms or more in {TRIES} tries"));
        Ok(())
    });
}

pub(super) fn positions(session: &mut Session) {
    // In each the legal moves are few, and are others if the last move is misread.
    for (what, position) in [
        ("its only move is en passant", "fen 8/6p1/5k2/5p1P/7K/r7/8/8 b - - 0 1 moves g7g5"),
        ("it can only promote", "fen 8/P7/8/8/8/6q1/5k2/7K w - - 0 1"),
        ("the game has a promotion to a knight", "fen 8/5P1k/8/8/8/8/r7/4K3 w - - 0 1 moves f7f8n"),
        ("the game has castling", "fen 5k2/8/8/8/8/8/8/4K2R w K - 0 1 moves e1g1"),
    ] {
        session.step(what, |it| it.short_search(position));
    }
    session
        .step(&format!("a game has {LONG_GAME_PLIES} plies"), |it| it.short_search(&long_game()));
    for (what, fen) in [
        ("it is mated", "7k/6Q1/6K1/8/8/8/8/8 b - - 0 1"),
        ("it is stalemated", "7k/5Q2/6K1/8/8/8/8/8 b - - 0 1"),
    ] {
        session.step(what, |it| {
            it.go(&format!("fen {fen}"), "wtime 1000 btime 1000 winc 0 binc 0")?;
            it.expect(&["bestmove"], it.patience, warning("no_bestmove_at_game_end"))?;
            it.ready()
        });
    }
}

/// A game in which pieces shuffle, and a pawn moves only to keep off the fifty-move rule.
fn long_game() -> String {
    let (mut game, mut text) = (Game::new(Board::start()), "startpos moves".to_owned());
    for ply in 0..LONG_GAME_PLIES {
        let board = *game.board();
        let wants_reset = ply < 4 || board.halfmove_clock() >= 70;
        let mut children = Vec::from_iter(board.children());
        let first = ply * 7919 % children.len();
        children.rotate_left(first);
        children.sort_by_key(|(_, child)| {
            let is_known = game.positions().iter().any(|it| it.pack() == child.pack());
            let is_cramped = child.children().count() < 10;
            (
                is_cramped,
                is_known,
                (child.halfmove_clock() == 0) != wants_reset,
                child.occupied().0.count_zeros(),
            )
        });
        text += &format!(" {}", board.uci(children[0].0));
        game.play(children[0].0).expect("a child's move is legal");
    }
    text
}

pub(super) fn repeats(session: &mut Session) {
    if session.engine.identity.threads.parse::<u32>().is_ok_and(|threads| threads > 1) {
        return;
    }
    let before = session.outcome.complaints.len();
    let search = |session: &mut Session, position| {
        session.step("it searches again", |it| {
            it.go(position, "depth 6")?;
            let reply = it.best_move(it.patience, warning("depth_ignored"))?;
            let played = if let BestMove::Legal(mv) = reply.best_move { Some(mv) } else { None };
            Ok(((played, reply.score, reply.detail.nodes), reply.depth, it.lines.clone()))
        })
    };
    let searches = [MIDDLEGAME, BLACK_TO_MOVE, MIDDLEGAME]
        .into_iter()
        .map(|position| search(session, position));
    let searches = searches.collect::<Option<Vec<_>>>();
    // A search that does not end at its depth is another trial's finding.
    let complaints = session.outcome.complaints.split_off(before);
    session
        .outcome
        .complaints
        .extend(complaints.into_iter().filter(|it| it.kind != "depth_ignored"));
    if let Some([(first, ..=6, first_lines), _, (again, ..=6, lines)]) = searches.as_deref()
        && first != again
    {
        session.lines = [&first_lines[..], &["> ucinewgame".into()], lines].concat();
        let detail = format!(
            "after `ucinewgame`, the same search gives another result: {} nodes, and {} before",
            again.2, first.2
        );
        session.complain(warning("not_repeatable"), detail);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_long_game_is_never_over() {
        let mut game = Game::new(Board::start());
        for text in long_game().split(' ').skip(2) {
            game.play(game.board().parse_uci(text).unwrap()).unwrap();
            assert_eq!(game.outcome(), None);
        }
        assert_eq!(game.moves().len(), LONG_GAME_PLIES);
    }
}
