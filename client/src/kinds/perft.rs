//! Builds and checks a perft, which counts the move tree of one position.

use plyfleet_engine::{Board, perft::MAX_DEPTH};
use plyfleet_proto::v1::{Counting, EngineSpec, PerftSpec, Subject, run_spec::Kind};
use plyfleet_report::Nodes;

use super::Spec;
use crate::{Error, Result, Submission, attachments::Attachments};

/// Counts the leaves of a position's move tree.
#[derive(Clone, Debug)]
#[must_use]
pub struct Perft {
    spec: PerftSpec,
}

impl Perft {
    /// Counts this many plies from the start position.
    pub fn new(depth: u32) -> Self {
        Self { spec: PerftSpec { depth, ..PerftSpec::default() } }.position(&Board::start())
    }

    /// Counts from another position.
    pub fn position(mut self, board: &Board) -> Self {
        (self.spec.fen, self.spec.chess960) = (board.to_string(), board.is_chess960());
        self
    }

    /// The position as text, which may keep an en passant square that an outside engine must see
    /// through.
    pub fn fen(mut self, fen: &str) -> Self {
        self.spec.fen = fen.into();
        self
    }

    /// Also counts below each move.
    pub fn divide(mut self, divide: bool) -> Self {
        self.spec.divide = divide;
        self
    }

    /// Also classifies the moves of the last ply.
    pub fn stats(mut self, stats: bool) -> Self {
        self.spec.stats = stats;
        self
    }

    /// Counts every depth from 1 up.
    pub fn each_depth(mut self, each_depth: bool) -> Self {
        self.spec.each_depth = each_depth;
        self
    }

    /// The run fails unless the count is this.
    pub fn expect(mut self, nodes: impl Into<Option<u128>>) -> Self {
        self.spec.expect = nodes.into().map(|nodes| nodes.to_string());
        self
    }

    /// The table, the kernel, and whether every job is counted twice.
    pub fn counting(mut self, counting: Counting) -> Self {
        self.spec.counting = Some(counting);
        self
    }

    /// An outside engine does the counting.
    pub fn engine(mut self, engine: impl Into<Subject>) -> Self {
        self.spec.subject = Some(engine.into());
        self
    }

    /// An outside engine is asked for each depth in one piece. By default a large count is split.
    pub fn whole_counts(mut self, whole: bool) -> Self {
        self.spec.whole_counts = whole;
        self
    }

    /// Checks the run.
    pub fn build(self) -> Result<Submission> {
        Submission::new(Kind::Perft(self.spec), Attachments::default())
    }

    /// The position of a spec, and the count that it expects.
    #[doc(hidden)]
    pub fn read(spec: &PerftSpec) -> Result<(Board, Option<Nodes>)> {
        let board: Board =
            spec.fen.parse().map_err(|error| Error::Invalid(format!("bad FEN: {error}")))?;
        let expected = spec.expect.clone().map(Nodes::try_from).transpose();
        let expected = expected.map_err(|error| {
            Error::Invalid(format!("the expected count is not a number: {error}"))
        })?;
        Ok((board.with_chess960(spec.chess960 || board.is_chess960()), expected))
    }
}

impl Spec for PerftSpec {
    fn check(&self) -> Result<()> {
        Perft::read(self)?;
        check_counting(self.depth, &self.counting, &self.subject)
    }

    fn engines(&mut self) -> Vec<&mut EngineSpec> {
        self.subject.iter_mut().flat_map(|subject| &mut subject.engine).collect()
    }
}

pub(super) fn check_counting(
    depth: u32,
    counting: &Option<Counting>,
    subject: &Option<Subject>,
) -> Result<()> {
    require!(depth <= MAX_DEPTH, "depth {depth} is past the limit of {MAX_DEPTH}");
    let kernel = counting.as_ref().map_or("", |counting| &counting.kernel);
    require!(matches!(kernel, "" | "avx512" | "avx2" | "portable"), "unknown kernel `{kernel}`");
    Ok(subject.iter().try_for_each(Subject::check)?)
}
