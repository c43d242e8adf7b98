//! A plain mailbox move generator with a planted bug, for the manual and the tests of `--engine`.
//! It shares no code with plyfleet.
//!
//! `faulty_generator BUG DIALECT` speaks UCI, and `faulty_generator BUG script …` is a perftree
//! script. Without arguments it answers `go perft`, and has the bug that the variable `BUG` named
//! when it was compiled.

use std::{env, io};

const START: &str = "rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w KQkq -";

const STRAIGHT: [i32; 4] = [1, -1, 16, -16];
const DIAGONAL: [i32; 4] = [15, 17, -15, -17];
const JUMPS: [i32; 8] = [14, 18, 31, 33, -14, -18, -31, -33];

/// Squares are `16 * rank + file`.
#[derive(Clone)]
struct Position {
    squares: [u8; 128],
    is_white: bool,
    rights: String,
    en_passant: Option<i32>,
    bug: &'static str,
}

type Move = (i32, i32, Option<u8>);

fn text((from, to, promotion): Move) -> String {
    let name = |square: i32| [b'a' + square as u8 % 16, b'1' + square as u8 / 16];
    String::from_utf8([name(from), name(to)].concat().into_iter().chain(promotion).collect())
        .unwrap()
}

impl Position {
    fn new(fen: &str, moves: &str, bug: &'static str) -> Self {
        let fields: Vec<_> = fen.split_whitespace().collect();
        let mut squares = [0; 128];
        for (row, rank) in fields[0].split('/').zip((0..8).rev()) {
            let mut square = 16 * rank;
            for letter in row.bytes() {
                squares[square] = if letter.is_ascii_digit() { 0 } else { letter };
                square += if letter.is_ascii_digit() { usize::from(letter - b'0') } else { 1 };
            }
        }
        let target = fields[3].as_bytes();
        let en_passant = target.get(1).map(|rank| i32::from(16 * (rank - b'1') + target[0] - b'a'));
        let start =
            Self { squares, is_white: fields[1] == "w", rights: fields[2].into(), en_passant, bug };
        moves.split_whitespace().fold(start, |position, wanted| {
            let found = position.moves().into_iter().find(|&mv| text(mv) == wanted);
            found.map_or(position.clone(), |mv| position.after(mv))
        })
    }

    /// `None` off the board, and 0 on an empty square.
    fn at(&self, square: i32) -> Option<u8> {
        (square & !0x77 == 0).then(|| self.squares[square as usize])
    }

    fn holds(&self, square: i32, is_white: bool) -> bool {
        self.at(square).is_some_and(|piece| piece != 0 && piece.is_ascii_uppercase() == is_white)
    }

    /// The squares that the piece on `from` attacks.
    fn sight(&self, from: i32) -> Vec<i32> {
        let (steps, reach) = match self.squares[from as usize] {
            b'P' => (vec![15, 17], 1),
            b'p' => (vec![-15, -17], 1),
            b'N' | b'n' => (JUMPS.to_vec(), 1),
            b'B' | b'b' => (DIAGONAL.to_vec(), 7),
            b'R' | b'r' => (STRAIGHT.to_vec(), 7),
            b'Q' | b'q' => ([STRAIGHT, DIAGONAL].concat(), 7),
            _ => ([STRAIGHT, DIAGONAL].concat(), 1),
        };
        let mut seen = Vec::new();
        for step in steps {
            for to in (1..=reach).map(|distance| from + distance * step) {
                seen.extend(self.at(to).map(|_| to));
                if self.at(to) != Some(0) {
                    break;
                }
            }
        }
        seen
    }

    fn is_attacked(&self, square: i32, by_white: bool) -> bool {
        (0..128).any(|from| self.holds(from, by_white) && self.sight(from).contains(&square))
    }

    fn is_in_check(&self, is_white: bool) -> bool {
        let king =
            self.squares.iter().position(|&piece| piece == if is_white { b'K' } else { b'k' });
        king.is_some_and(|king| self.is_attacked(king as i32, !is_white))
    }

    fn moves(&self) -> Vec<Move> {
        if self.bug == "crash" && self.squares[3] != b'Q' {
            eprintln!("the queen moved");
            std::process::exit(3);
        }
        let (us, mut moves) = (self.is_white, Vec::new());
        for from in (0..128).filter(|&from| self.holds(from, us)) {
            let kind = self.squares[from as usize].to_ascii_lowercase();
            let mut targets = self.sight(from);
            targets.retain(|&to| !self.holds(to, us));
            if kind == b'p' {
                targets.retain(|&to| self.holds(to, !us) || Some(to) == self.en_passant);
                let (up, home) = if us { (16, 1) } else { (-16, 6) };
                let is_free = self.at(from + up) == Some(0);
                targets.extend(is_free.then_some(from + up));
                let may_jump = from / 16 == home && (is_free || self.bug == "jumping-pawn");
                targets.extend(
                    (may_jump && self.at(from + 2 * up) == Some(0)).then_some(from + 2 * up),
                );
            }
            for to in targets {
                let is_en_passant = kind == b'p' && Some(to) == self.en_passant;
                let is_trusted = match self.bug {
                    "en-passant-pin" => is_en_passant && !self.is_in_check(us),
                    "pinned-knight" => kind == b'n' && !self.is_in_check(us),
                    _ => false,
                };
                if is_en_passant && self.bug == "no-en-passant"
                    || !is_trusted && self.after((from, to, None)).is_in_check(us)
                {
                    continue;
                }
                let promotions: &[u8] = if self.bug == "underpromotion" { b"qrn" } else { b"qrbn" };
                match (kind, to / 16) {
                    (b'p', 0 | 7) => {
                        moves.extend(promotions.iter().map(|&piece| (from, to, Some(piece))))
                    }
                    _ => moves.push((from, to, None)),
                }
            }
        }
        moves.extend(self.castling());
        moves
    }

    fn castling(&self) -> impl Iterator<Item = Move> {
        let (king, rights) = if self.is_white { (4, ['K', 'Q']) } else { (116, ['k', 'q']) };
        rights.into_iter().zip([(1, 2), (-1, 3)]).filter_map(move |(right, (step, gap))| {
            let mut safe = vec![king, king + 2 * step];
            safe.extend((self.bug != "castling-through-check").then_some(king + step));
            safe.extend((self.bug == "timid-castling").then_some(king + gap * step));
            (self.rights.contains(right)
                && (1..=gap).all(|distance| self.at(king + distance * step) == Some(0))
                && safe.iter().all(|&square| !self.is_attacked(square, !self.is_white)))
            .then_some((king, king + 2 * step, None))
        })
    }

    fn after(&self, (from, to, promotion): Move) -> Self {
        let mut next = self.clone();
        let piece = std::mem::take(&mut next.squares[from as usize]);
        let colored = |kind: u8| if self.is_white { kind.to_ascii_uppercase() } else { kind };
        next.squares[to as usize] = promotion.map_or(piece, colored);
        if piece == colored(b'p') && Some(to) == self.en_passant && self.bug != "en-passant-ghost" {
            next.squares[(from / 16 * 16 + to % 16) as usize] = 0;
        }
        if piece == colored(b'k') && (to - from).abs() == 2 {
            next.squares[(if to > from { from + 3 } else { from - 4 }) as usize] = 0;
            next.squares[(from + to) as usize / 2] = colored(b'r');
        }
        for (right, homes) in [('K', [4, 7]), ('Q', [4, 0]), ('k', [116, 119]), ('q', [116, 112])] {
            if homes.contains(&from) || homes.contains(&to) && self.bug != "captured-rook" {
                next.rights.retain(|held| held != right);
            }
        }
        next.en_passant =
            (piece == colored(b'p') && (to - from).abs() == 32).then_some((from + to) / 2);
        next.is_white = !self.is_white;
        next
    }

    fn divide(&self, depth: u32) -> Vec<(Move, u64)> {
        let mut position = self.clone();
        let count = |mv: Move| {
            let below =
                if depth > 1 { position.after(mv).divide(depth - 1) } else { vec![(mv, 1)] };
            // As if taking a king's move back left the rights as that move made them.
            if self.bug == "unmake-rights" && depth > 1 && mv.0 == 4 {
                position.rights = position.after(mv).rights;
            }
            (mv, below.iter().map(|(_, nodes)| nodes).sum())
        };
        self.moves().into_iter().map(count).collect()
    }

    fn print(&self, depth: &str, separator: Option<&str>, label: &str) {
        let rows = self.divide(depth.parse().unwrap());
        if let Some(separator) = separator {
            rows.iter().for_each(|&(mv, nodes)| println!("{}{separator}{nodes}", text(mv)));
            println!();
        }
        print!("{label}{}", rows.iter().map(|(_, nodes)| nodes).sum::<u64>());
    }
}

fn main() {
    let arguments: Vec<&str> = env::args().map(|argument| &*argument.leak()).collect();
    let (bug, dialect) = match arguments[..] {
        [_, bug, dialect, ..] => (bug, dialect),
        _ => (option_env!("BUG").unwrap_or("none"), "go"),
    };
    if dialect == "script" {
        let moves = arguments.get(5).unwrap_or(&"");
        return Position::new(arguments[4], moves, bug).print(arguments[3], Some(" "), "");
    }
    let mut position = Position::new("8/8/8/8/8/8/8/8 w - -", "", bug);
    for line in io::stdin().lines().map_while(Result::ok) {
        match (line.split_whitespace().collect::<Vec<_>>().as_slice(), dialect) {
            (["uci"], _) => print!("uciok"),
            (["isready"], _) => print!("readyok"),
            (["position", "fen", ..], _) => {
                let (fen, moves) = line[13..].split_once("moves").unwrap_or((&line[13..], ""));
                position = Position::new(fen, moves, bug);
            }
            (["go", "perft", depth], "go") => position.print(depth, Some(": "), "Nodes searched: "),
            (["go", ..], _) => print!("info depth 1 score cp 0"),
            (["perft", depth], "total") => position.print(depth, None, ""),
            (["perft", depth], "info") => {
                position.print("1", None, "info depth 1 nodes ");
                position.print(depth, None, &format!(" time 0\nperft {depth} time 0 nodes "));
                position.print(depth, None, " (3.92 Mnps)\ninfo nodes ");
            }
            (["perft", depth, fen @ ..], "fen") => {
                let fen = if fen.is_empty() { START.into() } else { fen.join(" ") };
                Position::new(&fen, "", bug).print(depth, None, "Nodes: ");
            }
            (["perft", depth, ..], "echo") => print!("Unknown command: {line}\n{depth}"),
            _ => {}
        }
        println!();
    }
}
