//! Runs that take revisions through stages: `test` and `bisect`.
//!
//! Each stage is an ordinary kind of run inside the outer one, and a [`StagePlan`] picks the next from
//! those before. So the whole chain lives in the coordinator, and is paused, resumed and shared like
//! any other run.

mod build;
mod staged;

use plyfleet_client::stage_run;
use plyfleet_proto::{
    Demand,
    v1::{
        BuildWork, EngineSpec, GitProgram, RunStatus, Stage, engine_spec::Program, run_spec::Kind,
        stage,
    },
};
use plyfleet_report::{Details, StageReport};
use serde::{Deserialize, Serialize};

use super::{Ending, Needs, OpenError, Outline, needs::level_of_revision, run_kind};
pub(super) use staged::{Staged, State};

pub(super) enum Step {
    Build { commit: String, work: BuildWork },
    Run { commit: String, name: String, kind: Box<Kind> },
    End(Ending),
}

impl Step {
    /// A stage of the spec, for a candidate and a base.
    pub(super) fn run(stage: &Stage, commit: String, revisions: [&GitProgram; 2]) -> Self {
        match stage_run(stage, revisions) {
            Ok(kind) => Self::Run { commit, name: stage.name.clone(), kind: kind.into() },
            Err(cause) => Self::End(Ending::bad_input(cause.to_string())),
        }
    }
}

/// What makes a kind of run out of stages.
pub(super) trait StagePlan: Send {
    /// What follows the stages that have ended.
    fn next(&self, ended: &[EndedStage]) -> Step;

    /// The report. `stages` has those that have `ended`, and perhaps one that is running.
    fn details(&self, ended: &[EndedStage], stages: Vec<StageReport>) -> Details;
}

/// A stage that is over, as the fold keeps it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct EndedStage {
    pub(super) name: String,
    #[serde(default)]
    pub(super) commit: String,
    #[serde(with = "plyfleet_report::status_word")]
    pub(super) status: RunStatus,
    #[serde(default)]
    pub(super) cause: String,
    #[serde(rename = "report")]
    pub(super) details: Details,
    /// For a purge, and for more rounds. Store format 3 lacks it.
    #[serde(default)]
    pub(super) plan: Option<staged::SavedPlan>,
}

impl EndedStage {
    pub(super) fn is_good(&self) -> bool {
        self.status.is_good()
    }

    pub(super) fn report(&self) -> StageReport {
        StageReport::new(&self.name, &self.commit, self.status, &self.cause, self.details.clone())
    }
}

pub(super) fn has_uci_match(stages: &[Stage]) -> bool {
    let is_uci = |engine: &EngineSpec| engine.protocol() == plyfleet_proto::v1::Protocol::Uci;
    stages.iter().any(|stage| matches!(&stage.kind, Some(stage::Kind::Match(games)) if games.engines.iter().all(is_uci)))
}

/// What all the stages need together, but for their cores, which each stage states when it begins.
pub(super) fn outline(
    kind: &'static str,
    title: String,
    stages: &[Stage],
    revisions: &[&GitProgram],
) -> Result<Outline, OpenError> {
    let level = revisions.iter().map(|revision| level_of_revision(revision)).max().unwrap_or(0);
    let trust = revisions.iter().any(|revision| revision.commit.is_empty());
    let needs = Needs { external: true, level, trust, ..Needs::default() };
    let mut all = Outline { kind, title, needs, ..Outline::default() };
    all.ships.extend(revisions.iter().flat_map(|revision| revision.artifacts()));
    for stage in stages {
        let one = run_kind(&stage_run(stage, [revisions[0], revisions[1]])?).outline()?;
        all.needs.level = all.needs.level.max(one.needs.level);
        all.needs.demand.include(one.needs.demand);
        all.reads.extend(one.reads);
        all.ships.extend(one.ships);
        all.engines.extend(one.engines);
    }
    for &revision in revisions {
        let (name, program) = (revision.short_name().into(), Some(Program::Git(revision.clone())));
        let engine = EngineSpec { name, program, ..EngineSpec::default() };
        all.needs.demand.include(Demand::of(std::slice::from_ref(&engine)));
        all.engines.push(engine);
    }
    all.ships.sort();
    all.ships.dedup();
    Ok(all)
}
