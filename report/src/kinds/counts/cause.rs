//! Why an outside engine's count is wrong.

use std::{collections::BTreeMap, fmt};

use plyfleet_engine::{Board, Move, MoveError, PieceKind, Square};
use plyfleet_proto::v1::{Defect, Diagnosis};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// The position at fault, and what the engine gets wrong there.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Cause {
    /// The position at fault.
    pub fen: String,
    /// The moves that lead there from the position that was counted, in UCI.
    pub moves: Vec<String>,
    /// Legal moves that the engine lacks.
    pub missing: Vec<String>,
    /// Moves that it invents, or lists twice.
    pub extra: Vec<String>,
    /// What [`move_kind`] says of each of those.
    pub kinds: BTreeMap<String, String>,
    /// In JSON, `move_generation`, `make_unmake`, `breakdown` or `count`.
    #[serde(serialize_with = "write_defect", deserialize_with = "read_defect")]
    pub defect: Defect,
    /// The shortest UCI `position` command that shows the fault.
    pub position: String,
    /// More about it, in words.
    pub detail: String,
}

fn write_defect<S: Serializer>(defect: &Defect, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(&defect.as_str_name().trim_start_matches("DEFECT_").to_lowercase())
}

fn read_defect<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Defect, D::Error> {
    let name = format!("DEFECT_{}", String::deserialize(deserializer)?.to_uppercase());
    Ok(Defect::from_str_name(&name).unwrap_or_default())
}

impl Cause {
    /// Refuses a diagnosis whose line cannot be played from `start`.
    #[doc(hidden)]
    pub fn new(start: &Board, diagnosis: &Diagnosis) -> Result<Self, MoveError> {
        let play =
            |board: Board, text: &String| board.parse_uci(text).map(|mv| board.after_unchecked(mv));
        let board = diagnosis.moves.iter().try_fold(*start, play)?;
        let printable = |text: &String| text.replace(|c: char| c.is_control() && c != '\n', " ");
        let [missing, extra]: [Vec<_>; 2] = [&diagnosis.missing, &diagnosis.extra]
            .map(|moves| moves.iter().take(300).map(printable).collect());
        let kind = |mv: &String| (mv.clone(), move_kind(&board, mv).to_owned());
        Ok(Self {
            fen: board.to_string(),
            moves: diagnosis.moves.clone(),
            kinds: missing.iter().chain(&extra).map(kind).collect(),
            missing,
            extra,
            defect: diagnosis.defect(),
            position: printable(&diagnosis.position),
            detail: printable(&diagnosis.detail),
        })
    }

    /// A line that is the same for failures with one cause, such as `missing: underpromotion`.
    pub(crate) fn headline(&self) -> String {
        let mut parts = Vec::new();
        match self.defect {
            Defect::MakeUnmake => parts.push("making or unmaking a move is at fault".to_owned()),
            Defect::Breakdown => parts.push("the engine broke down".to_owned()),
            _ => {}
        }
        for (label, moves) in [("missing", &self.missing), ("invented", &self.extra)] {
            let mut kinds: Vec<_> =
                moves.iter().filter_map(|mv| self.kinds.get(mv).cloned()).collect();
            kinds.sort();
            kinds.dedup();
            parts.extend((!kinds.is_empty()).then(|| format!("{label}: {}", kinds.join(", "))));
        }
        if parts.is_empty() { "a wrong count".into() } else { parts.join("; ") }
    }
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.moves.is_empty() {
            writeln!(f, "  after {}", self.moves.join(" "))?;
        }
        writeln!(f, "  at fault: {}\n", self.fen)?;
        let diagram = self.fen.parse::<Board>().map(|board| board.diagram()).unwrap_or_default();
        diagram.lines().try_for_each(|line| writeln!(f, "    {line}"))?;
        writeln!(f)?;
        for (label, moves) in [("missing", &self.missing), ("invented", &self.extra)] {
            for mv in moves {
                writeln!(f, "  {label}: {mv} ({})", self.kinds.get(mv).map_or("", String::as_str))?;
            }
        }
        self.detail.lines().try_for_each(|line| writeln!(f, "  {line}"))?;
        writeln!(f, "  to see it: {}", self.position)
    }
}

/// The special rule that a move, legal or not, falls under, such as `en passant` or `pinned piece`.
pub fn move_kind(board: &Board, uci: &str) -> &'static str {
    let square = |range| uci.get(range).and_then(|text: &str| text.parse::<Square>().ok());
    let (Some(from), Some(to)) = (square(0..2), square(2..4)) else { return "no move" };
    let Some(piece) = board.piece_at(from).filter(|piece| piece.color == board.side_to_move())
    else {
        return "no piece of the side to move";
    };
    let [files, ranks] = [0, 1].map(|axis| uci.as_bytes()[axis].abs_diff(uci.as_bytes()[axis + 2]));
    match piece.kind {
        PieceKind::King if files > 1 || board.is_castling(Move::new(from, to)) => "castling",
        PieceKind::King => "king move",
        PieceKind::Pawn if files == 1 && uci.len() == 4 && board.piece_at(to).is_none() => {
            "en passant"
        }
        _ if board.pinned().contains(from) => "pinned piece",
        PieceKind::Pawn if uci.ends_with(['n', 'b', 'r']) => "underpromotion",
        PieceKind::Pawn if matches!(uci.as_bytes()[3], b'1' | b'8') => "promotion",
        _ if board.is_check() => "move while in check",
        PieceKind::Pawn if ranks == 2 => "double pawn push",
        PieceKind::Pawn => "pawn move",
        PieceKind::Knight => "knight move",
        _ => "sliding move",
    }
}
