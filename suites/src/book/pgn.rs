//! Books of games. Only each game's main line is kept.

use plyfleet_engine::{
    Board,
    pgn::{PgnWarning, Reader},
};

use super::{BookError, CheckedOpenings};

pub(super) fn read(text: &str, plies: usize) -> Result<CheckedOpenings, BookError> {
    let (mut reader, mut checked) = (Reader::new(text.as_bytes()), CheckedOpenings::default());
    while let Some(game) = reader.next() {
        let game = game.map_err(|error| BookError::Line {
            line: error.line as usize,
            cause: error.fault.to_string(),
        })?;
        let (line, main_line) = (reader.game_line() as usize, game.main_line());
        let repair = reader.warnings().iter().find_map(|warning| match warning {
            PgnWarning::Fen(_, repair) => Some(repair),
            _ => None,
        });
        checked.repaired.record(line, repair);

        let mut board = *main_line.start();
        checked.is_variant |= board.is_chess960() && !board.with_chess960(false).is_chess960();
        let mut opening =
            if board == Board::start() { "startpos".into() } else { board.to_string() };
        opening.push_str(" moves");
        for mv in main_line.moves().take(plies) {
            opening.extend([" ", &board.uci(mv)]);
            board.play_unchecked(mv);
        }
        checked.add(line, &opening)?;
        checked.add_tags(
            ["ECO", "Opening", "Variation"]
                .map(|name| game.tag(name).filter(|&value| value != "?")),
        );
    }
    Ok(checked)
}
