//! The `position` and `go` lines that ask for a move.

use std::fmt::Write;

use plyfleet_engine::Board;
use plyfleet_proto::v1::SearchLimits;

use crate::arbiter::{Clock, GameState};

pub(super) const START_FEN: &str = "rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w KQkq - 0 1";

/// Both lines in one buffer, to which each search adds only the new moves.
#[derive(Default)]
pub(super) struct SearchCommand {
    text: String,
    position_end: usize,
    /// How much of the game's move text the `position` line holds.
    move_bytes: usize,
    go: String,
    /// The limits in `go`, if they have no clock and so give the same line each time.
    fixed_limits: Option<SearchLimits>,
}

impl SearchCommand {
    pub(super) fn new_game(&mut self, start: &Board) {
        // Naming the rooks' files leaves an engine nothing to guess.
        let fen = if start.is_chess960() { start.shredder_fen() } else { start.to_string() };
        self.text.clear();
        match fen.as_str() {
            START_FEN => self.text.push_str("position startpos"),
            fen => self.text.extend(["position fen ", fen]),
        }
        (self.position_end, self.move_bytes) = (self.text.len(), 0);
    }

    /// Rewrites the lines for the side to move.
    pub(super) fn update(&mut self, state: &GameState) {
        self.text.truncate(self.position_end);
        if self.move_bytes == 0 && !state.move_text.is_empty() {
            self.text.push_str(" moves ");
        }
        self.text.push_str(&state.move_text[self.move_bytes..]);
        (self.position_end, self.move_bytes) = (self.text.len(), state.move_text.len());

        let own = state.running_clock();
        if self.fixed_limits != Some(own.limits) {
            self.go.replace_range(.., "\ngo");
            write_limits(&mut self.go, state.clocks, own);
            self.fixed_limits = Some(own.limits).filter(|it| !it.has_clock());
        }
        self.text.push_str(&self.go);
    }

    /// Both lines for pondering on `guess`, while the opponent is to move.
    pub(super) fn ponder_lines(&mut self, state: &GameState, guess: &str) -> String {
        self.update(state);
        let mut text = format!("{} {guess}\ngo ponder", &self.text[..self.position_end]);
        write_limits(
            &mut text,
            state.clocks,
            &state.clocks[(!state.game.board().side_to_move()).index()],
        );
        text
    }

    pub(super) fn text(&self) -> &str {
        &self.text
    }

    /// The `position` line and the `go` line, each with its newline.
    pub(super) fn lines(&self) -> (&str, &str) {
        self.text.split_at(self.position_end + 1)
    }
}

fn write_limits(text: &mut String, [white, black]: &[Clock; 2], own: &Clock) {
    let has_clock = own.limits.has_clock();
    let on_clock = |value: u64| if has_clock { value } else { 0 };
    for (name, value) in [
        ("nodes", own.limits.nodes),
        ("depth", own.limits.depth.into()),
        ("movetime", own.limits.move_ms),
        ("wtime", on_clock(white.shown_ms())),
        ("btime", on_clock(black.shown_ms())),
        ("winc", on_clock(white.limits.increment_ms)),
        ("binc", on_clock(black.limits.increment_ms)),
        ("movestogo", on_clock(own.moves_to_go.into())),
    ] {
        if value > 0 {
            _ = write!(text, " {name} {value}");
        }
    }
    text.push('\n');
}

#[cfg(test)]
mod tests {
    use plyfleet_proto::v1::GameRules;

    use super::*;
    use crate::arbiter::Arbiter;

    /// Brings `command` to the position after `moves` of a game from `fen`.
    fn update(command: &mut SearchCommand, fen: &str, moves: &str, limits: SearchLimits) {
        let rules = GameRules::default();
        let arbiter = Arbiter::new(fen.parse().unwrap(), moves, [limits; 2], &rules, None).unwrap();
        command.update(&arbiter.state());
    }

    #[test]
    fn the_position_grows_with_the_game_and_starts_afresh_with_the_next() {
        let mut command = SearchCommand::default();
        let chess960 = "4k3/8/8/8/8/8/8/6KR w H - 0 1";
        for (fen, start, games) in [
            (START_FEN, "startpos".into(), ["", " e2e4", " e2e4 e7e5 g1f3"]),
            (chess960, format!("fen {chess960}"), [" g1h1", " g1h1", " g1h1 e8e7"]),
        ] {
            command.new_game(&fen.parse().unwrap());
            for moves in games {
                update(&mut command, fen, moves, SearchLimits::default());
                let keyword = if moves.is_empty() { "" } else { " moves" };
                assert_eq!(
                    command.lines(),
                    (&*format!("position {start}{keyword}{moves}\n"), "go\n")
                );
            }
        }
    }

    #[test]
    fn go_names_only_the_limits_that_are_set() {
        let (none, mut command) = (SearchLimits::default(), SearchCommand::default());
        for (limits, go) in [
            (SearchLimits { depth: 3, nodes: 9, ..none }, "go nodes 9 depth 3\n"),
            (SearchLimits { move_ms: 100, margin_ms: 50, ..none }, "go movetime 100\n"),
            (
                SearchLimits { base_ms: 80, increment_ms: 20, ..none },
                "go wtime 100 btime 100 winc 20 binc 20\n",
            ),
            (
                SearchLimits { base_ms: 1000, period_moves: 3, ..none },
                "go wtime 1000 btime 1000 movestogo 3\n",
            ),
        ] {
            command.new_game(&Board::start());
            update(&mut command, START_FEN, "", limits);
            assert_eq!(command.lines().1, go);
        }
    }
}
