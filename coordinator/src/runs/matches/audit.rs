//! Whether a worker's games can have been played as the job asked.

use plyfleet_engine::Color;
use plyfleet_proto::v1::{
    Ending, GameRecord, GameResult, GameRules, GamesOutcome, GamesWork, Pairing, SearchWarning,
};
use plyfleet_report::replay;

use crate::runs::{BadResult, error::BadGame};

/// The most text that a fault or an identity may hold, besides the lines that reproduce a fault.
const MAX_TEXT_BYTES: usize = 16 << 10;

/// Checks the shape of an outcome, and replays each of its games.
pub(super) fn check(work: &GamesWork, outcome: &GamesOutcome) -> Result<(), BadResult> {
    let asked: usize = work.pairings.iter().map(|pairing| pairing.first_is_white.len()).sum();
    for (what, found, asked) in [
        ("games", outcome.games.len(), asked),
        ("engines", outcome.engines.len(), work.engines.len()),
    ] {
        if found != asked {
            return Err(BadResult::WrongNumber { what, found, asked });
        }
    }
    for engine in &outcome.engines {
        let mut texts = [&engine.name, &engine.author, &engine.threads, &engine.hash]
            .into_iter()
            .chain(&engine.warnings)
            .chain(&engine.invalid_values);
        if !texts.all(|text| is_line(text)) {
            return Err(BadResult::Other("an engine's description is not plain text"));
        }
    }
    let rules = work.rules.clone().unwrap_or_default();
    let pairings = work
        .pairings
        .iter()
        .flat_map(|pairing| pairing.first_is_white.iter().map(move |_| pairing));
    for (pairing, record) in pairings.zip(&outcome.games) {
        check_game(pairing, record, &rules)
            .map_err(|cause| BadResult::Game(pairing.number + 1, cause))?;
    }
    Ok(())
}

fn check_game(pairing: &Pairing, record: &GameRecord, rules: &GameRules) -> Result<(), BadGame> {
    let game = replay(pairing, record, rules.chess960)?;
    let plies = game.moves().len() - pairing.book_moves.split_ascii_whitespace().count();
    let details = if rules.keep_details { plies } else { 0 };
    if [record.scores.len(), record.depths.len(), record.times_ms.len()] != [plies; 3]
        || record.details.len() != details
        || ![0, plies].contains(&record.nodes.len())
        || record
            .ponder_guesses
            .iter()
            .chain(&record.ponder_hits)
            .chain(&record.book_plies)
            .any(|&it| it as usize > plies)
    {
        return Err(BadGame::Annotations);
    }

    let is_sound = |warning: &SearchWarning| {
        (warning.ply as usize) < plies
            && warning.searches as usize <= plies
            && [&warning.r#move, &warning.line, &warning.go].into_iter().all(|text| is_line(text))
    };
    if !record.warnings.iter().all(is_sound) {
        return Err(BadGame::Warning);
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
            Ending::Resignation => !is_draw,
            Ending::DrawRule => rules.draw.is_some() && is_draw,
            Ending::MoveLimit => rules.max_moves.is_some() && is_draw,
            Ending::Tablebase => rules.tablebases.is_some(),
            _ => false,
        },
    };
    if !fits || result == GameResult::Unspecified {
        return Err(BadGame::Ending { result: result.notation(), ending: ending.word() });
    }
    Ok(())
}

fn is_line(text: &str) -> bool {
    is_printable(text) && !text.contains('\n')
}

fn is_printable(text: &str) -> bool {
    text.len() <= MAX_TEXT_BYTES
        && !text.contains(|c: char| c.is_control() && c != '\n' && c != '\t')
}
