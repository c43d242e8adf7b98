//! A match's games as PGN, with the tags and comments that fastchess writes.

use std::fmt::Write;

use chrono::{DateTime, Local};
use plyfleet_engine::{
    Board, Color, Move,
    pgn::{Annotation, PgnGame},
};
use plyfleet_proto::{
    Score,
    v1::{CommentField, Dialect, Ending, Notation, PgnStyle},
};

use super::{GameError, PlayedGame};

impl PlayedGame<'_> {
    /// [`to_pgn`](Self::to_pgn), with its error as text.
    pub fn pgn(&self, style: &PgnStyle) -> Result<String, String> {
        self.to_pgn(style).map_err(|error| error.to_string())
    }

    /// The game in export format, ending in an empty line.
    pub fn to_pgn(&self, style: &PgnStyle) -> Result<String, GameError> {
        self.write_pgn(style, false)
    }

    /// The same for a reader on another machine, to whom this one's time zone means nothing.
    #[doc(hidden)]
    pub fn to_pgn_in_utc(&self, style: &PgnStyle) -> Result<String, GameError> {
        self.write_pgn(style, true)
    }

    fn write_pgn(&self, style: &PgnStyle, is_utc: bool) -> Result<String, GameError> {
        let game = self.to_game()?;
        let mut pgn = PgnGame::new(*game.start());
        pgn.set_result(self.record.result().notation().parse().expect("results are PGN's own"));
        for (name, value) in self.tags(style, game.moves().len(), is_utc) {
            if !value.is_empty() {
                pgn.set_tag(name, &value)?;
            }
        }

        let line = pgn.main_line_mut();
        let book_plies = game.moves().len().saturating_sub(self.record.scores.len());
        let mut comment = String::new();
        for (ply, &mv) in game.moves().iter().enumerate() {
            if !comment.is_empty() {
                line.comment(&comment);
                comment.clear();
            }
            line.play(mv).expect("the game was replayed");
            match ply.checked_sub(book_plies) {
                _ if style.minimal => {}
                Some(ply) if !self.record.book_plies.contains(&(ply as u32)) => {
                    self.write_comment(ply, style, &mut comment)
                }
                _ => comment.push_str("book"),
            }
        }
        if !style.minimal {
            comment.extend([if comment.is_empty() { "" } else { ", " }, &self.reason()]);
            if let Some(fault) =
                self.record.fault.as_ref().filter(|_| self.record.ending() == Ending::IllegalMove)
            {
                comment.extend([": ", &fault.detail]);
            }
            line.comment(&comment);
        }
        Ok(match style.notation() {
            Notation::San => pgn.to_string(),
            Notation::Lan => in_notation(&pgn, long_algebraic),
            Notation::Uci => in_notation(&pgn, Board::uci),
        })
    }

    /// An empty value leaves its tag out.
    fn tags(&self, style: &PgnStyle, plies: usize, is_utc: bool) -> Vec<(&'static str, String)> {
        let time = |ms: i64, format: &str| {
            let time = DateTime::from_timestamp_millis(ms).unwrap_or_default();
            if is_utc { time.format(format) } else { time.with_timezone(&Local).format(format) }
                .to_string()
        };
        let (started, [white, black]) = (self.record.started_ms, self.names());
        let mut tags = vec![
            ("Event", style.event.clone()),
            ("Site", style.site.clone()),
            ("Date", time(started, "%Y.%m.%d")),
            ("Round", self.round.to_string()),
            ("White", white.into()),
            ("Black", black.into()),
        ];
        if style.minimal {
            return tags;
        }

        let [white, black] =
            self.sides.map(|side| self.outcome.engines.get(side).cloned().unwrap_or_default());
        let seconds = self.record.duration_ms / 1000;
        let ended = started.saturating_add_unsigned(self.record.duration_ms);
        tags.extend([
            ("EngineWhiteName", white.name),
            ("EngineWhiteAuthor", white.author),
            ("EngineBlackName", black.name),
            ("EngineBlackAuthor", black.author),
            (
                "GameDuration",
                format!("{:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60),
            ),
            ("GameStartTime", time(started, "%Y-%m-%dT%H:%M:%S %z")),
            ("GameEndTime", time(ended, "%Y-%m-%dT%H:%M:%S %z")),
            ("PlyCount", plies.to_string()),
            ("Termination", self.termination().into()),
        ]);
        match self.sides.map(|side| self.work.engines[side].time_control()) {
            [white, black] if white == black => tags.push(("TimeControl", white)),
            [white, black] => {
                tags.extend([("WhiteTimeControl", white), ("BlackTimeControl", black)])
            }
        }
        tags.extend([
            ("ECO", self.pairing.eco.clone()),
            ("Opening", self.pairing.opening.clone()),
            ("Variation", self.pairing.variation.clone()),
        ]);
        tags
    }

    fn termination(&self) -> &'static str {
        let is_cutechess = self.dialect() == Dialect::Cutechess;
        match self.record.ending() {
            Ending::TimeForfeit => "time forfeit",
            Ending::IllegalMove => "illegal move",
            Ending::Stall if is_cutechess => "stalled connection",
            ending if ending.is_breakdown() => "abandoned",
            Ending::FalseClaim => "rules infraction",
            ending if ending.is_adjudication() => "adjudication",
            _ if is_cutechess => "",
            _ => "normal",
        }
    }

    /// Such as `+0.35/16 0.512s`. A mate is counted in plies, and a missing score is left out.
    fn write_comment(&self, ply: usize, style: &PgnStyle, text: &mut String) {
        let at = |values: &[u32]| values.get(ply).copied().unwrap_or(0);
        let (depth, ms) = (at(&self.record.depths), at(&self.record.times_ms));
        _ = match Score::decode(self.record.scores[ply]) {
            None => Ok(()),
            Some(Score::Centipawns(0)) => write!(text, "0.00/{depth} "),
            Some(Score::Centipawns(value)) => {
                let sign = if value < 0 { '-' } else { '+' };
                write!(text, "{sign}{}.{:02}/{depth} ", value.abs() / 100, value.abs() % 100)
            }
            Some(Score::Mates(moves)) => {
                write!(text, "+M{}/{depth} ", (2 * u32::from(moves)).saturating_sub(1))
            }
            Some(Score::Mated(moves)) => write!(text, "-M{}/{depth} ", 2 * u32::from(moves)),
        };
        _ = write!(text, "{}.{:03}s", ms / 1000, ms % 1000);

        let Some(detail) = self.record.details.get(ply) else { return };
        for field in style.fields() {
            _ = match field {
                CommentField::Timeleft => {
                    write!(text, ", tl={:.3}s", detail.time_left_ms as f64 / 1000.0)
                }
                CommentField::Latency => {
                    write!(text, ", latency={:.3}s", detail.latency_ms as f64 / 1000.0)
                }
                CommentField::Nodes => write!(text, ", n={}", detail.nodes),
                CommentField::Seldepth => write!(text, ", sd={}", detail.seldepth),
                CommentField::Nps => write!(text, ", nps={}", detail.nps),
                CommentField::Hashfull => write!(text, ", hashfull={}", detail.hashfull),
                CommentField::Tbhits => write!(text, ", tbhits={}", detail.tbhits),
                CommentField::Pv => write!(text, ", pv=\"{}\"", detail.pv),
            };
        }
        for line in &detail.lines {
            _ = write!(text, ", line=\"{}\"", line.replace('"', "'"));
        }
    }
}

/// The game with other move text than export format allows, a move to a line.
fn in_notation(pgn: &PgnGame, notation: impl Fn(&Board, Move) -> String) -> String {
    let mut text = pgn.to_string();
    let mut board = *pgn.main_line().start();
    if pgn.main_line().plies().is_empty() {
        return text;
    }
    text.truncate(text.find("\n\n").expect("an empty line follows the tags") + 2);
    for ply in pgn.main_line().plies() {
        let points = if board.side_to_move() == Color::White { "." } else { "..." };
        _ = write!(text, "{}{points} {}", board.fullmove_number(), notation(&board, ply.mv));
        if let [Annotation::Comment(comment)] = &ply.annotations[..] {
            _ = write!(text, " {{{comment}}}");
        }
        text.push('\n');
        board.play_unchecked(ply.mv);
    }
    format!("{text}{}\n\n", pgn.result())
}

/// SAN with the whole square of departure, such as `Ng1xf3+`.
fn long_algebraic(board: &Board, mv: Move) -> String {
    let san = board.san(mv);
    let Some(destination) = san.rfind(&mv.to().to_string()) else { return san };
    let piece = san[..1].trim_matches(char::is_lowercase);
    let capture = if san.contains('x') { "x" } else { "" };
    format!("{piece}{}{capture}{}", mv.from(), &san[destination..])
}
