//! Builds and checks a run of a perft suite, which compares many positions with their known counts.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use plyfleet_proto::v1::{Counting, EngineSpec, Subject, SuiteFile, SuiteSpec, run_spec::Kind};
use plyfleet_suites::{
    suite::{self, Case},
    text::{Encoding, Text},
};

use super::{Spec, perft::check_counting};
use crate::{Error, Result, Submission, attachments::Attachments};

/// The default depth keeps a suite within this many nodes, which take seconds.
const DEFAULT_NODES: u128 = 25_000_000_000;

/// The same for an outside engine, which may be a thousand times slower.
const DEFAULT_ENGINE_NODES: u128 = 250_000_000;

const MAX_WARNINGS: usize = 10;

/// Checks the counts of a suite of positions.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Suite {
    spec: SuiteSpec,
    /// Each file's name in reports, and its path.
    files: Vec<(String, PathBuf)>,
    depth: Option<u32>,
    encoding: Encoding,
}

impl Suite {
    /// The bundled suite, until a file is added.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a file of positions and counts.
    pub fn file(self, path: impl AsRef<Path>) -> Self {
        self.named_file(&path.as_ref().display().to_string(), path)
    }

    /// The same, with another name in reports.
    pub fn named_file(mut self, name: &str, path: impl AsRef<Path>) -> Self {
        self.files.push((name.into(), path.as_ref().into()));
        self
    }

    /// The deepest count to check. The default is the deepest that takes only seconds.
    pub fn depth(mut self, depth: impl Into<Option<u32>>) -> Self {
        self.depth = depth.into();
        self
    }

    /// The files' encoding, if it is not UTF-8 and they have no byte-order mark.
    pub fn encoding(mut self, encoding: Encoding) -> Self {
        self.encoding = encoding;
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

    /// Reads the files, and checks the run.
    pub fn build(self) -> Result<Submission> {
        let mut attachments = Attachments::default();
        Submission::new(Kind::Suite(self.into_spec(&mut attachments)?), attachments)
    }

    pub(super) fn into_spec(self, attachments: &mut Attachments) -> Result<SuiteSpec> {
        let (mut spec, mut cases) = (self.spec, Vec::new());
        for (name, path) in self.files {
            let (suite, text) = read(&path, self.encoding, &mut attachments.warnings)?;
            let shallowest = suite.cases.iter().map(|case| case.counts[0].0).min().unwrap_or(0);
            require!(
                self.depth.is_none_or(|depth| depth >= shallowest),
                "{name}: it has no counts to check, as they start at depth {shallowest}; raise --depth"
            );
            cases.extend(suite.cases);
            spec.files.push(SuiteFile { name, artifact: attachments.add(text.into_bytes()) });
        }
        let budget = if spec.subject.is_some() { DEFAULT_ENGINE_NODES } else { DEFAULT_NODES };
        spec.depth = self.depth.unwrap_or_else(|| {
            if spec.files.is_empty() {
                cases = suite::Suite::parse(suite::BUNDLED_ONCE).expect("it is tested").cases;
            }
            default_depth(&cases, budget)
        });
        Ok(spec)
    }
}

impl Spec for SuiteSpec {
    fn check(&self) -> Result<()> {
        check_counting(self.depth, &self.counting, &self.subject)
    }

    fn engines(&mut self) -> Vec<&mut EngineSpec> {
        self.subject.iter_mut().flat_map(|subject| &mut subject.engine).collect()
    }
}

/// The suite, and the text that a coordinator is sent.
fn read(
    path: &Path,
    encoding: Encoding,
    warnings: &mut Vec<String>,
) -> Result<(suite::Suite, String)> {
    let name = path.display();
    let Text { text, warning, .. } =
        Text::read(path, encoding).map_err(|cause| Error::Read { path: path.into(), cause })?;
    let suite = suite::Suite::parse(&text).map_err(|cause| Error::Suite {
        path: path.into(),
        cause,
        encoding_warning: warning.clone(),
    })?;
    warnings.extend(warning.map(|warning| format!("{name}: {warning}")));
    warnings.extend(suite.warnings.iter().take(MAX_WARNINGS).map(|it| format!("{name}: {it}")));
    if suite.warnings.len() > MAX_WARNINGS {
        warnings.push(format!("{name}: and {} more", suite.warnings.len() - MAX_WARNINGS));
    }
    Ok((suite, text))
}

/// The deepest that stays within `budget` nodes, but deep enough to check every position.
fn default_depth(cases: &[Case], budget: u128) -> u32 {
    let mut nodes_by_depth = BTreeMap::<u32, u128>::new();
    for &(depth, nodes) in cases.iter().flat_map(|case| &case.counts) {
        *nodes_by_depth.entry(depth).or_default() += nodes.min(budget + 1);
    }
    let mut total = 0;
    let affordable = nodes_by_depth.into_iter().take_while(|(_, nodes)| {
        total += nodes;
        total <= budget
    });
    let shallowest = cases.iter().map(|case| case.counts[0].0);
    affordable.map(|(depth, _)| depth).chain(shallowest).max().unwrap_or(0)
}
