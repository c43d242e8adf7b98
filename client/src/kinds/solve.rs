//! A test suite of moves and mates to find.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use plyfleet_proto::v1::{EngineSpec, SolveSpec, SuiteFile, run_spec::Kind};
use plyfleet_report::{Details, Report};
use plyfleet_suites::{
    problems::{self, MAX_PROBLEMS},
    text::{Encoding, Text},
};

use super::Spec;
use crate::{Engine, Error, Result, Submission, attachments::Attachments};

const MAX_WARNINGS: usize = 10;

/// Has an engine search the positions of EPD test suites.
#[derive(Clone, Debug)]
#[must_use]
pub struct Solve {
    spec: SolveSpec,
    /// Each file's name in reports, and its path.
    files: Vec<(String, PathBuf)>,
    encoding: Encoding,
    /// For each position of an earlier run and its solution, whether it was solved.
    earlier: BTreeMap<String, bool>,
}

impl Solve {
    /// The engine's limit is that of each search.
    pub fn new(engine: Engine) -> Self {
        let spec = SolveSpec { engine: Some(engine.0), ..SolveSpec::default() };
        Self { spec, files: Vec::new(), encoding: Encoding::default(), earlier: BTreeMap::new() }
    }

    /// Adds a file of positions with `bm`, `am` or `dm`.
    pub fn file(mut self, path: impl AsRef<Path>) -> Self {
        self.files.push((crate::attachments::file_name(&path), path.as_ref().into()));
        self
    }

    /// The files' encoding, if it is not UTF-8 and they have no byte-order mark.
    pub fn encoding(mut self, encoding: Encoding) -> Self {
        self.encoding = encoding;
        self
    }

    /// An option that the engine lacks is left out, and is no error.
    pub fn skip_bad_options(mut self, skip: bool) -> Self {
        self.spec.skip_bad_options = skip;
        self
    }

    /// It fails if it solves fewer than so many.
    pub fn at_least(mut self, solved: u64) -> Self {
        self.spec.least_solved = solved;
        self
    }

    /// It fails if it solves fewer of their shared positions than this finished run of its kind.
    pub fn against(mut self, earlier: &Report) -> Result<Self> {
        let id = earlier.run.id;
        let Some(Details::Solve(suite)) = &earlier.details else {
            return Err(Error::Invalid(format!("run {id} was not made by `solve`")));
        };
        require!(suite.searched == suite.positions, "run {id} is not finished");
        self.earlier = suite.results.iter().map(|it| (it.key(), it.solved)).collect();
        self.spec.against_run = id;
        Ok(self)
    }

    /// Reads the files, and checks the run.
    pub fn build(self) -> Result<Submission> {
        let mut attachments = Attachments::default();
        Submission::new(Kind::Solve(self.into_spec(&mut attachments)?), attachments)
    }

    pub(super) fn into_spec(self, attachments: &mut Attachments) -> Result<SolveSpec> {
        let (mut spec, mut positions, mut is_shared) = (self.spec, 0, false);
        for (name, path) in self.files {
            let read = Text::read(&path, self.encoding);
            let Text { text, warning, .. } =
                read.map_err(|cause| Error::Read { path: path.clone(), cause })?;
            let place = path.display();
            let (problems, mut warnings) = problems::parse(&text).map_err(|cause| {
                let hint = warning.as_ref().map(|it| format!("; {it}")).unwrap_or_default();
                Error::Invalid(format!("{place}: {cause}{hint}"))
            })?;
            if warnings.len() > MAX_WARNINGS {
                let more = warnings.drain(MAX_WARNINGS..).count();
                warnings.push(format!("there are {more} more warnings"));
            }
            attachments
                .warnings
                .extend(warning.iter().chain(&warnings).map(|it| format!("{place}: {it}")));
            positions += problems.len();
            is_shared |= problems.iter().any(|it| {
                let fen = it.board.to_string() + " ";
                self.earlier
                    .range(fen.clone()..)
                    .next()
                    .is_some_and(|(key, _)| key.starts_with(&fen))
            });
            spec.files.push(SuiteFile { name, artifact: attachments.add(text.into_bytes()) });
        }
        require!(
            positions <= MAX_PROBLEMS,
            "there are {positions} positions, and the limit is {MAX_PROBLEMS}"
        );
        require!(
            spec.least_solved <= positions as u64,
            "there are only {positions} positions to solve"
        );
        if spec.against_run != 0 {
            require!(is_shared, "run {} has none of these positions", spec.against_run);
            spec.against =
                attachments.add(serde_json::to_vec(&self.earlier).expect("it is plain data"));
        }
        Ok(spec)
    }
}

impl Spec for SolveSpec {
    fn check(&self) -> Result<()> {
        require!(!self.files.is_empty(), "there is no file of positions to solve");
        let engine = self.engine.clone().unwrap_or_default();
        require!(
            !engine.limits.unwrap_or_default().has_clock(),
            "`solve` runs no clock, so give st=, nodes= or depth= in place of tc="
        );
        require!(
            engine.protocol() == plyfleet_proto::v1::Protocol::Uci,
            "`solve` is for UCI engines"
        );
        Ok(engine.check()?)
    }

    fn engines(&mut self) -> Vec<&mut EngineSpec> {
        self.engine.iter_mut().collect()
    }
}
