//! Our files, as the `viriformat` and `bulletformat` crates read them, beside our PGN.

use std::{collections::BTreeSet, fs};

use bulletformat::{BulletFormat, ChessBoard};
use plyfleet_engine::{
    Board, Color, Move, PieceKind,
    pgn::{Annotation, Reader},
};
use viriformat::dataformat::{Game, WDL};

use super::ENGINE;
use crate::support::Home;

/// A position of the PGN, with its score and result from White's side.
struct Expected {
    board: Board,
    mv: Move,
    score: i16,
    result: &'static str,
}

impl Expected {
    fn line(&self) -> String {
        let fen = if self.board.is_chess960() {
            self.board.shredder_fen()
        } else {
            self.board.to_string()
        };
        format!("{fen} | {} | {}", self.score, self.result)
    }

    fn kinds(&self) -> impl Iterator<Item = &'static str> {
        let Self { board, mv, score, .. } = *self;
        let kinds = [
            ("castling", board.is_castling(mv) && !board.is_chess960()),
            ("Chess960 castling", board.is_castling(mv) && mv.from().file() != 4),
            ("en passant", board.is_en_passant(mv)),
            ("underpromotion", mv.promotion().is_some_and(|kind| kind != PieceKind::Queen)),
            ("mate for Black", score < -31_000),
            ("mate for White", score > 31_000),
        ];
        kinds.into_iter().filter_map(|(kind, is_one)| is_one.then_some(kind))
    }
}

fn from_pgn(pgn: &[u8]) -> Vec<Expected> {
    let mut all = Vec::new();
    for game in Reader::new(pgn).map(Result::unwrap) {
        let results = [("1-0", "1.0"), ("0-1", "0.0"), ("1/2-1/2", "0.5")];
        let result = results.iter().find(|it| it.0 == game.result().to_string()).unwrap().1;
        let mut board = *game.main_line().start();
        for ply in game.main_line().plies() {
            let [Annotation::Comment(comment)] = &ply.annotations[..] else { panic!("no score") };
            let size = match comment[1..].strip_prefix('M') {
                Some(plies) => 32_000 - plies.parse::<i16>().unwrap(),
                None => comment[1..].replace('.', "").parse().unwrap(),
            };
            let is_whites = comment.starts_with('+') == (board.side_to_move() == Color::White);
            all.push(Expected {
                board,
                mv: ply.mv,
                score: if is_whites { size } else { -size },
                result,
            });
            board.play(ply.mv).unwrap();
        }
    }
    all
}

fn check_viri(mut bytes: &[u8], expected: &[Expected]) {
    let mut expected = expected.iter();
    while !bytes.is_empty() {
        let game = Game::deserialise_from(&mut bytes, Vec::new()).unwrap();
        let (mut board, outcome) = (game.initial_position(), game.outcome());
        for (mv, score) in &game.moves {
            let it = expected.next().unwrap();
            // Rights are left out, since its FEN has them only in the standard form.
            let fields = |fen: String| {
                [0, 1, 4, 5].map(|place| fen.split(' ').nth(place).unwrap().to_owned())
            };
            assert_eq!(
                (fields(board.to_string()), score.get()),
                (fields(it.board.to_string()), it.score)
            );
            assert_eq!(board.legal_moves().len(), it.board.legal_moves().len(), "{}", it.board);
            assert_eq!(
                it.result,
                ["0.0", "0.5", "1.0"][[WDL::Loss, WDL::Draw, WDL::Win]
                    .iter()
                    .position(|it| *it == outcome)
                    .unwrap()]
            );
            assert!(board.legal_moves().contains(mv) && board.make_move_simple(*mv));
        }
    }
    assert!(expected.next().is_none());
}

#[test]
fn independent_readers_agree_with_the_pgn_on_every_position() {
    let (home, mut kinds) = (Home::new(), BTreeSet::new());
    // The only good moves are en passant, and a knight's fork.
    home.write("book.epd", "4k3/8/8/8/1pP5/8/8/7K b - c3 0 40\n8/2q1P1k1/8/8/8/8/P7/K7 w - - 0 50");
    let book = "--games 2 --openings file=book.epd --random-plies 0 --max-opening-score 0";
    for (run, more) in
        (1..).zip(["--games 30", "--games 30 --chess960", "--games 30 --double-chess960", book])
    {
        home.run(&format!("datagen {ENGINE} --out data{run} {more}")).exits(0);
        let export = |format: &str| {
            home.run(&format!("export {run} --format {format} --output out")).exits(0);
            fs::read(home.path("out")).unwrap()
        };
        let expected = from_pgn(&export("pgn"));
        kinds.extend(expected.iter().flat_map(Expected::kinds));
        check_viri(
            &fs::read(home.path(&format!("data{run}/data-00000001.vf"))).unwrap(),
            &expected,
        );
        let lines = |positions: &[&Expected]| {
            String::from_iter(positions.iter().map(|it| it.line() + "\n")).into_bytes()
        };
        assert!(export("text") == lines(&Vec::from_iter(&expected)));

        export("bullet");
        let mut boards = Vec::<ChessBoard>::new();
        bulletformat::DataLoader::new(home.path("out"), 1)
            .unwrap()
            .map_positions(|it| boards.push(*it));
        assert!(
            boards
                == Vec::from_iter(
                    expected.iter().map(|it| it.line().parse::<ChessBoard>().unwrap())
                )
        );
        assert!(
            boards.iter().zip(&expected).all(|(read, it)| read.score().abs() == it.score.abs())
        );

        let mut seen = BTreeSet::new();
        let is_kept = |&it: &&Expected| {
            let san = it.board.san(it.mv);
            it.board.fullmove_number() > 8
                && !it.board.is_check()
                && !san.contains(['x', '='])
                && it.score.abs() <= 500
                && seen.insert(it.board.pack())
        };
        let kept = Vec::from_iter(expected.iter().filter(is_kept));
        assert!(
            export("text --usual-filters --max-score 500 --skip-duplicates 1M") == lines(&kept)
        );
    }
    assert_eq!(kinds.len(), 6, "{kinds:?}");
    home.run("export 1 --skip-checks --output out").exits(2).notes("hold whole games");
}
