//! `plyfleet init`

mod openbench;
mod recipes;
mod settings;

use std::{fs, path::PathBuf};

use anyhow::{Context, Result, ensure};
use plyfleet_client::Repository;
use plyfleet_proto::v1::{GitProgram, Recipe};
use plyfleet_report::figures::{amount, grouped};
use plyfleet_worker::{Survey, survey};

use crate::{
    config::{Config, FILE_NAME},
    exit::Exit,
    output,
};
use openbench::OpenBench;

/// Find out how to build the engine in this repository, and write a plyfleet.toml for it
#[derive(clap::Args)]
#[command(after_help = "Example:\n  plyfleet init")]
pub(crate) struct Args {
    /// An OpenBench engine file to take the settings from
    #[arg(long, value_name = "FILE", visible_alias = "openbench")]
    from: Option<PathBuf>,
    /// Replace the file if there is one
    #[arg(long)]
    force: bool,
    /// Do not build the engine; write a file for you to fill in
    #[arg(long)]
    no_build: bool,
}

impl Args {
    pub(super) fn run(self) -> Result<Exit> {
        let repository = Repository::here().ok();
        let root = repository.as_ref().and_then(Repository::work_tree).map(PathBuf::from);
        let path = root.unwrap_or_default().join(FILE_NAME);
        ensure!(
            self.force || !path.exists(),
            "{} exists already; --force replaces it",
            path.display()
        );
        let openbench = match &self.from {
            Some(file) => OpenBench::read(file).with_context(|| file.display().to_string())?,
            None => OpenBench::default(),
        };
        let branch = repository.as_ref().and_then(Repository::main_branch);
        let write = |found| {
            let text = settings::text(&openbench, found, branch.as_deref())?;
            Config::parse(&text).map(|_| text)
        };
        // A mistake in the given file is told before minutes of building.
        write(None)?;
        let found = repository
            .as_ref()
            .filter(|_| !self.no_build)
            .and_then(|it| find_engine(it, &openbench));
        let text = write(found.as_ref())?;
        fs::write(&path, text).with_context(|| format!("cannot write {}", path.display()))?;
        output::print(&format!("wrote {}\n{}", path.display(), findings(found.as_ref())))?;
        Ok(Exit::Success)
    }
}

/// Tries each way of building `HEAD` that its files suggest, until one gives an engine.
fn find_engine(repository: &Repository, openbench: &OpenBench) -> Option<Survey> {
    let (head, files, warnings) =
        repository.packed_head().inspect_err(|cause| note!("warning: {cause}")).ok()?;
    warnings.iter().for_each(|warning| note!("warning: {warning}"));
    let guesses = recipes::guesses(&repository.files_with(""), &repository.files_with("uciok"));
    let mut failures = Vec::new();
    for recipe in openbench.recipe().into_iter().chain(guesses) {
        let way = describe(&recipe);
        note!("trying {way}");
        let revision = GitProgram { recipe: Some(recipe), ..head.clone() };
        match survey(revision, files.clone(), <_>::default(), &|step| note!("{step}")) {
            Ok(found) => return Some(found),
            Err(cause) => failures.push(format!("{way} gives no engine: {cause}")),
        }
    }
    if failures.is_empty() {
        note!(
            "warning: HEAD has no Makefile, Cargo.toml, CMakeLists.txt, build script or UCI script"
        );
    }
    failures.iter().for_each(|failure| note!("warning: {}", failure.trim_end()));
    None
}

fn describe(recipe: &Recipe) -> String {
    let words = if recipe.run.is_empty() { &recipe.command } else { &recipe.run };
    let place = if recipe.dir.is_empty() { String::new() } else { format!(" in {}", recipe.dir) };
    format!("`{}`{place}", words.join(" "))
}

/// What was found, and the next step.
fn findings(found: Option<&Survey>) -> String {
    let Some(found) = found else {
        return "Next: say under [engine] how the engine is built, then run `plyfleet test`.\n"
            .into();
    };
    let bench = match (found.bench, found.stated_bench) {
        (None, _) => "none, so builds are not checked by it and speeds are not compared".into(),
        (Some((nodes, _)), Some(stated)) if stated != nodes => format!(
            "{} nodes, but the commit message says {}, so messages are not checked",
            grouped(nodes),
            grouped(stated)
        ),
        (Some((nodes, nps)), _) => format!("{} nodes, {} a second", grouped(nodes), amount(nps)),
    };
    let perft = match found.perft {
        Some(_) => "found, so the move generator is checked",
        None => "no command gave known counts, so the move generator is not checked",
    };
    format!(
        "  engine: {}\n  build:  {}\n  bench:  {bench}\n  perft:  {perft}\n\
         Next: commit a change, and run `plyfleet test`. For a quick trial, add `--each tc=1+0.01`.\n",
        found.identity.name,
        describe(&found.revision.recipe.clone().unwrap_or_default()),
    )
}
