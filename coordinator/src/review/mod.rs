//! What an admin reads before approving a member's run.
//!
//! All of it comes from the spec and the artifacts that workers will be sent. Nothing that a member
//! says about the code, such as the diff in a test's spec, is believed.

mod diff;
mod pack;

use std::fmt::Write;

use plyfleet_client::Submission;
use plyfleet_proto::{
    sha256_hex,
    v1::{EngineSpec, GitProgram, Review, RunSpec, engine_spec::Program, run_spec::Kind},
};
use prost::Message;
use tonic::Status;

use crate::{
    runs::{self, Inputs},
    store::Store,
};

const MAX_COMPARED_REVISIONS: usize = 8;
const MAX_SOURCE_BYTES: u64 = 512 << 20;

/// An approval covers the runs that have this digest: those that differ only as reruns do.
pub(crate) fn digest(spec: &RunSpec) -> String {
    sha256_hex(&essentials(spec).encode_to_vec())
}

fn essentials(spec: &RunSpec) -> RunSpec {
    let mut kind = Submission::rerun(spec.clone()).spec().kind.clone();
    if let Some(Kind::Test(test)) = &mut kind {
        test.diff.clear();
    }
    RunSpec { kind, ..RunSpec::default() }
}

pub(crate) async fn of(spec: &RunSpec, store: &Store) -> Result<Review, Status> {
    let outline = runs::outline(spec).map_err(|error| Status::data_loss(error.to_string()))?;
    // The base comes first.
    let mut revisions = Vec::<GitProgram>::new();
    for engine in outline.engines.iter().rev() {
        if let Some(Program::Git(git)) = &engine.program
            && !revisions.iter().any(|known| source_of(known) == source_of(git))
        {
            revisions.push(git.clone());
        }
    }
    let compared = revisions.iter().take(MAX_COMPARED_REVISIONS);
    let names = compared.flat_map(|git| git.part_artifacts.iter().chain([&git.pack]));
    let (names, mut artifacts) = (Vec::from_iter(names.cloned()), Inputs::new());
    if store.artifact_bytes(&names).await? <= MAX_SOURCE_BYTES {
        for name in std::collections::BTreeSet::from_iter(names) {
            artifacts.extend(store.artifact(&name).await?.map(|bytes| (name, bytes)));
        }
    }
    let comparing = tokio::task::spawn_blocking(move || compare(&revisions, &artifacts));
    let (diff, mut warnings) =
        comparing.await.map_err(|panic| Status::internal(panic.to_string()))?;
    let mut programs = Vec::new();
    for engine in &outline.engines {
        let (text, warning) = describe(engine);
        warnings.extend(warning.filter(|it| !warnings.contains(it)));
        programs.extend(Some(text).filter(|it| !programs.contains(it)));
    }
    Ok(Review {
        digest: digest(spec),
        programs: visible(&programs.concat()),
        diff: visible(&diff),
        warnings: warnings.iter().map(|warning| visible(warning)).collect(),
        settings: format!("{:#?}", essentials(spec).kind.expect("it has an outline")),
    })
}

fn source_of(git: &GitProgram) -> (&str, [&[String]; 3]) {
    (&git.commit, [&git.part_paths, &git.part_artifacts, &git.part_commits])
}

/// The diff of each revision against the first, and what that does not show.
fn compare(revisions: &[GitProgram], artifacts: &Inputs) -> (String, Vec<String>) {
    let Some((base, others)) = revisions.split_first() else { return <_>::default() };
    let mut text = String::new();
    let mut warnings = vec![format!(
        "The files of {} are not shown. The member has sent them too, so check that your own repository has that commit.",
        base.commit
    )];
    if !base.part_paths.is_empty() {
        warnings.push(format!(
            "Its hash does not vouch for the parts that come with it: {:?}.",
            base.part_paths
        ));
    }
    let old = diff::sources(base, artifacts);
    for revision in others.iter().take(MAX_COMPARED_REVISIONS - 1) {
        _ = writeln!(text, "# {} against {}", revision.commit, base.commit);
        let new = diff::sources(revision, artifacts);
        match old.as_ref().and_then(|old| Ok(diff::append(&mut text, old, new.as_ref()?))) {
            Err(cause) => {
                warnings.push(format!("There is no diff for {}: {cause}.", revision.commit))
            }
            Ok(unshown) if unshown.is_empty() => {}
            Ok(unshown) => warnings.push(format!(
                "The diff leaves out {} that are binary or too large: {}.",
                crate::report::figures::counted(unshown.len() as u64, "changed file"),
                unshown[..unshown.len().min(50)].join(", ")
            )),
        }
    }
    if revisions.len() > MAX_COMPARED_REVISIONS {
        warnings.push(format!(
            "{} more revisions have no diff.",
            revisions.len() - MAX_COMPARED_REVISIONS
        ));
    }
    (text, warnings)
}

/// Some lines on an engine, and a warning if it has no sources.
fn describe(engine: &EngineSpec) -> (String, Option<String>) {
    let (mut text, mut warning) = (format!("{:?}\n", engine.name), None);
    let mut line = |name: &str, value: String| {
        if !matches!(&*value, "" | "[]" | "\"\"") {
            _ = writeln!(text, "  {name:<12} {value}");
        }
    };
    match &engine.program {
        Some(Program::Git(git)) => {
            let recipe = git.recipe.clone().unwrap_or_default();
            line("commit", format!("{} of {:?}", git.commit, git.url));
            line(
                "build",
                match recipe.command.is_empty() {
                    true if recipe.run.is_empty() => {
                        "make, cargo or CMake, whichever its files are for".into()
                    }
                    _ => format!("{:?}", recipe.command),
                },
            );
            line("in folder", format!("{:?}", recipe.dir));
            line("program", format!("{:?}", recipe.binary));
            line("started by", format!("{:?}", recipe.run));
            line("arguments", format!("{:?}", git.args));
            line("network", format!("{:?}", format!("{} {}", git.net_name, git.net).trim()));
        }
        Some(Program::Shipped(shipped)) => {
            line("uploaded", format!("{:?}, SHA-256 {}", shipped.file_name, shipped.artifact));
            line("arguments", format!("{:?}", shipped.args));
            warning = Some(format!(
                "{:?} is an uploaded program, and has no sources to show.",
                shipped.file_name
            ));
        }
        Some(Program::Local(local)) => {
            line("installed", format!("{:?}", local.path));
            line("arguments", format!("{:?}", local.args));
            line("in folder", format!("{:?}", local.dir));
        }
        _ => line("program", "the built-in engine".into()),
    }
    for option in &engine.options {
        line("option", format!("{:?} = {:?} {}", option.name, option.value, option.artifact));
    }
    line("is sent", format!("{:?}", engine.init_lines));
    (text, warning)
}

/// Text in which nothing can move a terminal's cursor or turn the order of words round.
fn visible(text: &str) -> String {
    let hides = |c: char| {
        c.is_control() && !matches!(c, '\n' | '\t')
            || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    };
    let text = text.replace("\r\n", "\n");
    text.chars().map(|c| if hides(c) { c.escape_default().to_string() } else { c.into() }).collect()
}
