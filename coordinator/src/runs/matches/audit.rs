//! Whether a worker's games can have been played as the job asked.

use plyfleet_engine::{Board, Color, Game};
use plyfleet_proto::v1::{
    Ending, GameRecord, GameResult, GameRules, GamesOutcome, GamesWork, Pairing,
};

/// The most text that a fault or an identity may hold, besides the lines that reproduce a fault.
const MAX_TEXT_BYTES: usize = 16 << 10;

/// Checks the shape of an outcome, and replays each of its games.
pub(super) fn check(work: &GamesWork, outcome: &GamesOutcome) -> Result<(), String> {
    let asked: usize = work.pairings.iter().map(|pairing| pairing.first_is_white.len()).sum();
    if outcome.games.len() != asked || outcome.engines.len() != work.engines.len() {
        return Err(format!(
            "it has {} games, not {asked}, or the wrong engines",
            outcome.games.len()
        ));
    }
    for engine in &outcome.engines {
        let mut texts = [&engine.name, &engine.author, &engine.threads, &engine.hash]
            .into_iter()
            .chain(&engine.warnings);
        if !texts.all(|text| is_printable(text) && !text.contains('\n')) {
            return Err("an engine's description is not plain text".into());
        }
    }
    let rules = work.rules.clone().unwrap_or_default();
    let pairings = work
        .pairings
        .iter()
        .flat_map(|pairing| pairing.first_is_white.iter().map(move |_| pairing));
    for (pairing, record) in pairings.zip(&outcome.games) {
        check_game(pairing, record, &rules)
            .map_err(|cause| format!("a game of opening {} {cause}", pairing.number + 1))?;
    }
    Ok(())
}

/// A game from its start, with the book's moves first.
pub(crate) fn replay(
    pairing: &Pairing,
    record: &GameRecord,
    chess960: bool,
) -> Result<Game, String> {
    let start =
        pairing.fen.parse::<Board>().map_err(|error| format!("has no position: {error}"))?;
    let mut game = Game::new(start.with_chess960(chess960));
    for (moves, is_book) in [(&pairing.book_moves, true), (&record.moves, false)] {
        for text in moves.split_ascii_whitespace() {
            if !is_book && game.outcome().is_some() {
                return Err("goes on after its end".into());
            }
            let mv =
                game.board().parse_uci(text).map_err(|error| format!("is not legal: {error}"))?;
            game.play(mv).expect("parsed moves are legal");
        }
    }
    Ok(game)
}

fn check_game(pairing: &Pairing, record: &GameRecord, rules: &GameRules) -> Result<(), String> {
    let game = replay(pairing, record, rules.chess960)?;
    let plies = game.moves().len() - pairing.book_moves.split_ascii_whitespace().count();
    let details = if rules.keep_details { plies } else { 0 };
    if [record.scores.len(), record.depths.len(), record.times_ms.len()] != [plies; 3]
        || record.details.len() != details
    {
        return Err("has not one score, depth and time for each move".into());
    }

    let (result, ending) = (record.result(), record.ending());
    let is_draw = result == GameResult::Draw;
    let fits = match (game.outcome(), &record.fault) {
        (Some(outcome), fault) => {
            let winner = outcome.winner().map(|winner| GameResult::win_for(winner == Color::White));
            fault.is_none()
                && ending.word() == outcome.name()
                && result == winner.unwrap_or(GameResult::Draw)
        }
        (None, Some(fault)) => {
            let opponent = if fault.by_white { Color::Black } else { Color::White };
            let is_spared = is_draw && !game.board().could_mate(opponent);
            ending.is_fault()
                && (is_spared || result == GameResult::win_for(!fault.by_white))
                && [&fault.detail, &fault.dialogue, &fault.stderr]
                    .into_iter()
                    .all(|text| is_printable(text))
                && fault.reproduce.lines().all(|line| !line.contains(char::is_control))
        }
        (None, None) => match ending {
            Ending::ResignRule => rules.resign.is_some() && !is_draw,
            Ending::DrawRule => rules.draw.is_some() && is_draw,
            Ending::MoveLimit => rules.max_moves.is_some() && is_draw,
            Ending::Tablebase => rules.tablebases.is_some(),
            _ => false,
        },
    };
    if !fits || result == GameResult::Unspecified {
        return Err(format!("cannot have ended {} by {}", result.notation(), ending.word()));
    }
    Ok(())
}

fn is_printable(text: &str) -> bool {
    text.len() <= MAX_TEXT_BYTES
        && !text.contains(|c: char| c.is_control() && c != '\n' && c != '\t')
}
