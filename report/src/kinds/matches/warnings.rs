//! What was wrong in searches that did not lose their game.

use std::fmt::{self, Display, Formatter, Write};

use plyfleet_proto::v1::{SearchWarning, WarningKind};
use serde::{Deserialize, Serialize};

use super::PlayedGame;

/// The first search of a game in which an engine did something wrong in one way.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct WarningReport {
    /// The game's number.
    pub game: u64,
    /// The engine at fault.
    pub engine: String,
    /// Such as `illegal_pv_move`.
    pub kind: String,
    /// The same in words.
    pub detail: String,
    /// The engine's line that shows it.
    pub line: String,
    /// UCI lines that ask a fresh engine the same question.
    pub reproduce: String,
}

impl WarningReport {
    /// Who did what, on one line.
    pub fn summary(&self) -> String {
        format!("{} in game {}: {}", self.engine, self.game, self.detail)
    }
}

impl Display for WarningReport {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(f, "Warning: {}\n    {}\n  To reproduce:", self.summary(), self.line)?;
        self.reproduce.lines().try_for_each(|line| writeln!(f, "    {line}"))
    }
}

impl PlayedGame<'_> {
    /// One for each of the record's warnings, in their order.
    pub fn search_warnings(&self) -> impl Iterator<Item = WarningReport> {
        self.record.warnings.iter().map(|warning| self.report_of(warning))
    }

    /// The lines that fastchess prints for them, each on one line as under `-testEnv`.
    #[doc(hidden)]
    pub fn fastchess_warnings(&self) -> impl Iterator<Item = String> {
        self.record.warnings.iter().map(|warning| {
            let name = self.names()[usize::from(!warning.by_white)];
            let mv = Some(&warning.r#move).filter(|mv| !mv.is_empty());
            let mv = mv.map(|mv| format!("move {mv} ")).unwrap_or_default();
            format!(
                "Warning; {} - {mv}from {name} :: Info; {} :: Position; fen {} :: Moves; {}",
                fastchess_words(warning.kind()),
                warning.line,
                self.pairing.fen,
                self.moves_before(warning)
            )
        })
    }

    pub(super) fn report_of(&self, warning: &SearchWarning) -> WarningReport {
        let engine = &self.work.engines[self.sides[usize::from(!warning.by_white)]];
        let mut reproduce =
            String::from_iter(engine.init_lines.iter().flat_map(|line| [line, "\n"])) + "uci\n";
        for option in &engine.options {
            _ = writeln!(reproduce, "setoption name {} value {}", option.name, option.value);
        }
        if self.work.rules.as_ref().is_some_and(|rules| rules.chess960) {
            reproduce += "setoption name UCI_Chess960 value true\n";
        }
        let (fen, moves) = (&self.pairing.fen, self.moves_before(warning));
        let keyword = if moves.is_empty() { "" } else { " moves " };
        _ = writeln!(
            reproduce,
            "ucinewgame\nisready\nposition fen {fen}{keyword}{moves}\n{}",
            warning.go
        );
        WarningReport {
            game: self.number,
            engine: engine.name.clone(),
            kind: warning.kind().word(),
            detail: detail(warning),
            line: warning.line.clone(),
            reproduce,
        }
    }

    fn moves_before(&self, warning: &SearchWarning) -> String {
        let own = self.record.moves.split_ascii_whitespace().take(warning.ply as usize);
        self.pairing.book_moves.split_ascii_whitespace().chain(own).collect::<Vec<_>>().join(" ")
    }
}

fn detail(warning: &SearchWarning) -> String {
    let mv = &warning.r#move;
    let after = |ending| format!("its PV goes on with {mv} after {ending}");
    match warning.kind() {
        WarningKind::IllegalPvMove => format!("its PV has the illegal move {mv}"),
        WarningKind::PvAfterCheckmate => after("checkmate"),
        WarningKind::PvAfterStalemate => after("stalemate"),
        WarningKind::PvAfterThreefold => after("a threefold repetition"),
        WarningKind::PvAfterFiftyMoves => after("a draw by the fifty-move rule"),
        WarningKind::MatePvTooShort => "its PV ends before the mate that its score claims".into(),
        WarningKind::MatePvTooLong => "its PV is longer than the mate that its score claims".into(),
        WarningKind::MatePvWithoutMate => "its score is a mate, and its PV does not mate".into(),
        WarningKind::BestmoveNotFirstInPv => format!("it played {mv}, which does not begin its PV"),
        WarningKind::IllegalPonderMove => format!("its ponder move {mv} is not legal"),
        WarningKind::BestmoveBeforePonderhit => "it ends `go ponder` by itself".into(),
        WarningKind::NodeLimitIgnored => format!("it ignores the node limit of `{}`", warning.go),
        WarningKind::Unspecified => "a warning that this release does not know".into(),
    }
}

/// fishtest stops a test at these words.
fn fastchess_words(kind: WarningKind) -> &'static str {
    match kind {
        WarningKind::IllegalPvMove => "Illegal PV move",
        WarningKind::PvAfterCheckmate => "PV continues after checkmate",
        WarningKind::PvAfterStalemate => "PV continues after stalemate",
        WarningKind::PvAfterThreefold => "PV continues after threefold repetition",
        WarningKind::PvAfterFiftyMoves => "PV continues after fifty-move rule",
        WarningKind::MatePvTooShort => "Incomplete mating PV",
        WarningKind::MatePvTooLong => "Too long mating PV",
        WarningKind::MatePvWithoutMate => "Mating PV does not end with checkmate",
        WarningKind::BestmoveNotFirstInPv => "Bestmove does not match beginning of last PV",
        WarningKind::IllegalPonderMove => "Illegal ponder move",
        WarningKind::BestmoveBeforePonderhit => "Premature bestmove while pondering",
        WarningKind::NodeLimitIgnored => "Node limit ignored",
        WarningKind::Unspecified => "Unknown warning",
    }
}
