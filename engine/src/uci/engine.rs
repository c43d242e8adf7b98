//! The engine's thread: it holds the position and the options, and handles one request at a time.

use std::io::Write;

use super::error::CommandError;
use super::go::Go;
use super::options::Options;
use super::{Request, Shared, book};
use crate::eval::{Classical, Evaluator, Material};
use crate::perft::{Counter, PerftError};
use crate::search::{AlphaBeta, Bench, RandomMover, Report, Searcher, bench};
use crate::{Board, Fen, Game};

pub(super) struct Engine<'a, W> {
    shared: &'a Shared<W>,
    options: Options,
    /// `None` after a bad `position`: a move for the position before it would be worse than none.
    position: Option<Fen>,
    searcher: AlphaBeta<Box<dyn Evaluator>>,
}

impl<'a, W: Write> Engine<'a, W> {
    pub(super) fn new(shared: &'a Shared<W>) -> Self {
        let searcher = AlphaBeta::new(Box::new(Classical::default()) as _);
        Self { shared, options: Options::default(), position: "startpos".parse().ok(), searcher }
    }

    pub(super) fn handle(&mut self, request: Request) {
        let outcome = match request {
            Request::Command { name, arguments } => self.command(name, &arguments),
            Request::Go(go) => return self.go(&go),
            Request::Invalid(error) => Err(error),
        };
        if let Err(error) = outcome {
            self.send_error(&error);
        }
    }

    fn send_error(&self, error: &CommandError) {
        self.shared.send(&format!("info string error: {error}"));
    }

    fn command(&mut self, name: &str, arguments: &str) -> Result<(), CommandError> {
        match name {
            "uci" => self.shared.send(&format!(
                "id name plyfleet {}\nid author the plyfleet developers\n{}uciok",
                env!("CARGO_PKG_VERSION"),
                Options::declarations()
            )),
            "isready" => {
                if let Err(error) = self.searcher.prepare() {
                    self.send_error(&CommandError::NoMemory(error));
                }
                self.shared.send("readyok");
            }
            "ucinewgame" => self.searcher.new_game(),
            "setoption" => self.set_option(arguments)?,
            "position" => {
                self.position = None;
                let fen = arguments.parse::<Fen>()?;
                fen.warnings
                    .iter()
                    .for_each(|warning| self.shared.send(&format!("info string {warning}")));
                self.position = Some(fen);
            }
            "bench" => {
                self.shared.send(&bench(arguments.parse().unwrap_or(Bench::DEPTH)).to_string())
            }
            "d" => {
                let board = *self.game()?.board();
                self.shared.send(&format!(
                    "{}\nFen: {board}\nKey: {:016X}",
                    board.diagram(),
                    board.key()
                ));
            }
            _ => {}
        }
        Ok(())
    }

    fn set_option(&mut self, arguments: &str) -> Result<(), CommandError> {
        let old = self.options;
        self.options.set(arguments)?;
        let Options { search, classical, material_only, .. } = self.options;
        self.searcher.settings = search;
        if (classical, material_only) != (old.classical, old.material_only) {
            self.searcher.evaluator =
                if material_only { Box::new(Material) } else { Box::new(classical) };
            self.searcher.new_game();
        }
        Ok(())
    }

    fn game(&self) -> Result<Game, CommandError> {
        let fen = self.position.as_ref().ok_or(CommandError::NoPosition)?;
        Ok(Game::from_legal_moves(
            fen.start.with_chess960(self.options.chess960),
            fen.moves.iter().copied(),
        ))
    }

    fn go(&mut self, go: &Go) {
        go.error.iter().for_each(|error| self.send_error(error));
        let answer = match (self.game(), go.perft) {
            (Ok(game), Some(depth)) => self
                .divide(game.board(), depth, go)
                .unwrap_or_else(|error| format!("info string error: {error}")),
            (Ok(game), None) => self.choose_move(&game, go),
            (Err(error), _) => format!("info string error: {error}\nbestmove 0000"),
        };
        let signals = go.signals();
        self.shared
            .answer(&answer, || signals.is_stopped() || !go.infinite && !signals.is_pondering());
    }

    /// The answer to `go perft`, in Stockfish's form.
    fn divide(&self, board: &Board, depth: u32, go: &Go) -> Result<String, PerftError> {
        let counter = Counter::new()
            .threads(self.options.search.threads.into())
            .stop_flag(go.signals().stop_flag());
        let (mut lines, mut total) = (String::new(), u128::from(depth == 0));
        for (mv, child) in board.children().filter(|_| depth > 0) {
            let nodes = counter.count(&child, depth - 1)?;
            total += nodes;
            lines += &format!("{}: {nodes}\n", board.uci(mv));
        }
        Ok(format!("{lines}\nNodes searched: {total}\n"))
    }

    fn choose_move(&mut self, game: &Game, go: &Go) -> String {
        let board = game.board();
        let mut limits = go.limits(board);
        let mut in_book = false;
        if self.options.own_book && !go.infinite && limits.moves.is_empty() {
            limits.moves = book::moves(board);
            in_book = !limits.moves.is_empty();
        }
        let report = if in_book || self.options.random_mover {
            RandomMover::new(self.options.seed.into()).search(game, &limits)
        } else {
            self.searcher.search_with_progress(game, &limits, &mut |report| {
                self.shared.send(&info(board, report))
            })
        };
        let mut answer = info(board, &report) + "\nbestmove ";
        answer += &report.best_move().map_or("0000".into(), |mv| board.uci(mv));
        if let [best, reply, ..] = report.pv[..] {
            answer.extend([" ponder ", &board.after_unchecked(best).uci(reply)]);
        }
        answer
    }
}

fn info(board: &Board, report: &Report) -> String {
    let Report { depth, selective_depth, score, nodes, elapsed, .. } = report;
    let mut line = format!(
        "info depth {depth} seldepth {selective_depth} score {score} nodes {nodes} nps {} time {}",
        report.nodes_per_second(),
        elapsed.as_millis()
    );
    let mut board = *board;
    for (index, &mv) in report.pv.iter().enumerate() {
        line.extend([if index == 0 { " pv " } else { " " }, &board.uci(mv)]);
        board.play_unchecked(mv);
    }
    line
}
