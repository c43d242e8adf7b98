//! From a wrong count down to the position at fault, by comparing the engine's counts with ours
//! one ply after another.

use plyfleet_engine::{Board, Move, PieceKind, perft::Counter};
use plyfleet_proto::v1::{Defect, Diagnosis};

use crate::{
    player::{EngineError, Stop},
    uci::{PerftEngine, PerftQuery, PerftReply},
};

/// The job was told to stop.
pub(super) struct Stopped;

/// A position on the way down.
#[derive(Clone)]
struct Position {
    board: Board,
    /// With an en passant square after every double push, so that an engine that is given it afresh
    /// can repeat an illegal capture.
    fen: String,
}

/// How the engine's moves differ from the legal ones.
#[derive(Default, PartialEq)]
struct Difference {
    missing: Vec<String>,
    extra: Vec<String>,
}

pub(super) struct Diagnoser<'a> {
    engine: &'a mut PerftEngine,
    counter: &'a Counter<'a>,
    stop: Stop<'a>,
    /// The first position, and the one after each of `moves`.
    positions: Vec<Position>,
    moves: Vec<String>,
}

impl<'a> Diagnoser<'a> {
    pub(super) fn new(
        engine: &'a mut PerftEngine,
        counter: &'a Counter,
        stop: Stop<'a>,
        fen: &str,
        board: Board,
    ) -> Self {
        Self {
            engine,
            counter,
            stop,
            positions: vec![Position { board, fen: fen.into() }],
            moves: Vec::new(),
        }
    }

    /// Explains why the engine's count at `depth` is wrong.
    pub(super) fn diagnose(mut self, depth: u32) -> Result<Diagnosis, Stopped> {
        match self.descend(depth) {
            Ok(diagnosis) => Ok(diagnosis),
            Err(EngineError::Stopped) => Err(Stopped),
            Err(EngineError::Failed(_, detail)) => Ok(self.diagnosis(Defect::Breakdown, 0, detail)),
        }
    }

    fn descend(&mut self, deepest: u32) -> Result<Diagnosis, EngineError> {
        let Some(mut depth) = self.first_wrong_depth(deepest)? else {
            let detail = "asked again, it counts right: something lasts from one count to the next";
            return Ok(self.diagnosis(Defect::MakeUnmake, 0, detail.into()));
        };
        while depth > 1 {
            match self.step_down(depth)? {
                Some(wrong_depth) => depth = wrong_depth,
                None => return self.explain_inconsistency(depth),
            }
        }
        // The fewer moves that it takes to show the fault, the nearer their first is to its cause.
        let mut from = self.moves.len();
        while from > 0 && self.is_right(from, 1)? {
            from -= 1;
        }
        let (ours, answer) = (self.ours(1)?, self.ask(from, 1)?);
        let Difference { missing, extra } = self.difference(from, &answer)?;
        let (defect, detail) = match self.moves.get(from) {
            Some(first) => (
                Defect::MakeUnmake,
                format!("given this position as a FEN it is right, so making {first} goes wrong"),
            ),
            None if missing.is_empty() && extra.is_empty() => (
                Defect::MoveGeneration,
                format!("it counts {} moves here, and there are {ours}", answer.total),
            ),
            None => (Defect::MoveGeneration, String::new()),
        };
        Ok(Diagnosis { missing, extra, ..self.diagnosis(defect, from, detail) })
    }

    /// Plays a move below which the engine is wrong, and returns the least depth that shows it.
    fn step_down(&mut self, depth: u32) -> Result<Option<u32>, EngineError> {
        let rows = self.ask(0, depth)?.rows;
        for mv in self.board().legal_moves() {
            self.push(mv);
            let (ours, text) = (self.ours(depth - 1)?, self.moves.last());
            let row_agrees = rows.iter().any(|(row, nodes)| Some(row) == text && *nodes == ours);
            if !row_agrees && let Some(wrong_depth) = self.first_wrong_depth(depth - 1)? {
                return Ok(Some(wrong_depth));
            }
            self.pop();
        }
        Ok(None)
    }

    /// The count here is wrong, and yet the count after each move is right.
    fn explain_inconsistency(&mut self, depth: u32) -> Result<Diagnosis, EngineError> {
        let answer = self.ask(0, depth)?;
        let Difference { missing, extra } = listed_difference(&self.board(), &answer);
        let mut wrong = Vec::new();
        for (mv, nodes) in &answer.rows {
            let Ok(child) = self.board().parse_move(mv).map(|mv| self.board().after_unchecked(mv))
            else {
                continue;
            };
            if self.counter.count(&child, depth - 1).is_ok_and(|ours| ours != *nodes) {
                wrong.push(mv.as_str());
            }
        }
        let (defect, detail) = match wrong.first() {
            Some(first) => (
                Defect::MakeUnmake,
                format!(
                    "at depth {depth} it miscounts {first}, but not when that move is made first: \
                 making or unmaking a move before it goes wrong, or its perft table does"
                ),
            ),
            None if answer.rows.is_empty() || !missing.is_empty() || !extra.is_empty() => (
                Defect::MakeUnmake,
                format!(
                    "it is wrong here at depth {depth}, but right after each move: making or unmaking a move goes wrong"
                ),
            ),
            None => (
                Defect::Count,
                format!("at depth {depth} its total is not the sum of its moves' counts"),
            ),
        };
        Ok(Diagnosis { missing, extra, ..self.diagnosis(defect, 0, detail) })
    }

    fn difference(&mut self, from: usize, answer: &PerftReply) -> Result<Difference, EngineError> {
        if !answer.rows.is_empty() {
            return Ok(listed_difference(&self.board(), answer));
        }
        // It lists no moves. Most engines pass over a move that they think illegal, which shows in
        // their counts; the result stands only if it explains the total.
        let board = self.board();
        // Small counts may agree by chance, so they are taken deeper.
        let mut unmoved = vec![answer.total];
        while unmoved.len() < 2 || unmoved.len() < 5 && unmoved[unmoved.len() - 1] < 500 {
            unmoved.push(self.ask(from, unmoved.len() as u32 + 1)?.total);
        }
        let mut is_played = |text: &str| {
            self.moves.push(text.to_owned());
            let mut counts = unmoved
                .iter()
                .zip(1..)
                .map(|(&nodes, depth)| Ok(self.ask(from, depth)?.total == nodes));
            let change = counts.find(|is_same| !matches!(is_same, Ok(true)));
            self.moves.pop();
            match change {
                Some(Err(EngineError::Stopped)) => Err(EngineError::Stopped),
                // A breakdown is a change too: it may come once a king can be taken.
                change => Ok(change.is_some()),
            }
        };
        let mut found = Difference::default();
        for text in board.legal_moves().into_iter().map(|mv| board.uci(mv)) {
            found.missing.extend((!is_played(&text)?).then_some(text));
        }
        for text in likely_illegal_moves(&board) {
            found.extra.extend(is_played(&text)?.then_some(text));
        }
        let explained =
            board.count_legal_moves() as usize + found.extra.len() - found.missing.len();
        Ok(if explained as u128 == answer.total { found } else { Difference::default() })
    }

    fn first_wrong_depth(&mut self, deepest: u32) -> Result<Option<u32>, EngineError> {
        for depth in 1..=deepest {
            if !self.is_right(0, depth)? {
                return Ok(Some(depth));
            }
        }
        Ok(None)
    }

    /// At depth 1 the moves must agree too, since a missing and an invented one cancel out.
    fn is_right(&mut self, from: usize, depth: u32) -> Result<bool, EngineError> {
        let answer = self.ask(from, depth)?;
        Ok(answer.total == self.ours(depth)?
            && (depth > 1 || listed_difference(&self.board(), &answer) == Difference::default()))
    }

    /// Asks about the current position, as the FEN of position `from` and the moves after it.
    fn ask(&mut self, from: usize, depth: u32) -> Result<PerftReply, EngineError> {
        let nodes = self.ours(depth)?;
        let query =
            PerftQuery { fen: &self.positions[from].fen, moves: &self.moves[from..], depth };
        self.engine.ask(query, nodes, self.stop)
    }

    /// The count at the top has succeeded, so one below it can only be stopped.
    fn ours(&self, depth: u32) -> Result<u128, EngineError> {
        self.counter.count(&self.board(), depth).map_err(|_| EngineError::Stopped)
    }

    fn board(&self) -> Board {
        self.positions[self.positions.len() - 1].board
    }

    fn push(&mut self, mv: Move) {
        let before = self.board();
        let board = before.after_unchecked(mv);
        let text = before.uci(mv);
        let fen = if board.is_chess960() { board.shredder_fen() } else { board.to_string() };
        let mut fields: Vec<_> = fen.split(' ').map(String::from).collect();
        if before.kind_at(mv.from()) == Some(PieceKind::Pawn) {
            match (&text[1..2], &text[3..4]) {
                ("2", "4") => fields[3] = format!("{}3", &text[..1]),
                ("7", "5") => fields[3] = format!("{}6", &text[..1]),
                _ => {}
            }
        }
        self.positions.push(Position { board, fen: fields.join(" ") });
        self.moves.push(text);
    }

    fn pop(&mut self) {
        self.positions.pop();
        self.moves.pop();
    }

    fn diagnosis(&self, defect: Defect, from: usize, detail: String) -> Diagnosis {
        let query =
            PerftQuery { fen: &self.positions[from].fen, moves: &self.moves[from..], depth: 1 };
        let (moves, position) = (self.moves.clone(), query.position());
        Diagnosis { defect: defect.into(), moves, position, detail, ..Diagnosis::default() }
    }
}

fn listed_difference(board: &Board, answer: &PerftReply) -> Difference {
    if answer.rows.is_empty() {
        return Difference::default();
    }
    let (missing, extra) = board.compare_moves(answer.rows.iter().map(|(mv, _)| mv.as_str()));
    Difference { missing, extra }
}

/// The illegal moves that a generator is likely to allow.
fn likely_illegal_moves(board: &Board) -> Vec<String> {
    let mut moves: Vec<_> =
        board.pseudo_legal_moves().into_iter().map(|mv| board.uci(mv)).collect();
    let side = board.side_to_move();
    let king = board.king(side).to_string();
    if !board.is_chess960() && (king == "e1" || king == "e8") {
        moves.extend(["g", "c"].map(|file| format!("{king}{file}{}", &king[1..])));
    }
    for pawn in board.pieces_of(side, PieceKind::Pawn) {
        let targets = (board.seen_from(pawn) & !board.occupied()).into_iter();
        let en_passant = targets.map(|to| format!("{pawn}{to}"));
        moves.extend(
            en_passant.filter(|text| matches!((&text[1..2], &text[3..]), ("5", "6") | ("4", "3"))),
        );
    }
    moves.sort();
    moves.dedup();
    moves.retain(|text| board.parse_uci(text).is_err());
    moves
}
