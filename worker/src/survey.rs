//! Building a revision once and trying it, to learn the settings that it needs.

use plyfleet_proto::v1::{
    EngineIdentity, EngineSpec, GitProgram, Subject, Waits, engine_spec::Program,
};

use crate::{
    Config,
    build::{Source, bench, build_afresh},
    context::{Context, Control, Resources},
    job_error::JobError,
    player::Player,
    uci::{PerftEngine, UciPlayer},
    xboard,
};

/// What a revision has turned out to be.
#[derive(Debug)]
#[non_exhaustive]
pub struct Survey {
    /// With the `binary` that was chosen, if its build makes several.
    pub revision: GitProgram,
    /// Its name, and the defaults of `Threads` and `Hash`.
    pub identity: EngineIdentity,
    /// The nodes of its bench and its speed, if it has one.
    pub bench: Option<(u64, f64)>,
    /// The bench that its commit message states.
    pub stated_bench: Option<u64>,
    /// How it is asked for a perft count, if it gives one.
    pub perft: Option<Subject>,
}

/// Why a revision gives no engine.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct SurveyError(String);

impl From<JobError> for SurveyError {
    fn from(error: JobError) -> Self {
        Self(error.to_string())
    }
}

/// Builds a revision, whose artifacts are among `files`, and tries it. The build stays in the
/// cache. `tell` is given each step as it begins.
pub fn survey(
    mut revision: GitProgram,
    files: Vec<Vec<u8>>,
    config: Config,
    tell: &dyn Fn(&str),
) -> Result<Survey, SurveyError> {
    let resources = Resources::offline(config, files);
    let context = &Context { run: 0, control: &Control::default(), resources: &resources };
    let source = Source::open(&revision, context)?;
    let mut built = build_afresh(&mut revision, &source, context)?;
    let mut spec = EngineSpec {
        name: built.name.clone(),
        program: Some(Program::Local(built.local_program(&revision.args))),
        waits: Some(Waits { startup_ms: 20_000, ..Waits::default() }),
        ..EngineSpec::default()
    };
    let player = UciPlayer::start(&spec, &<_>::default(), &built.confinement, None, &|| false);
    let player =
        player.map_err(|error| match xboard::answers(&spec, &built.confinement, &|| false) {
            true => SurveyError(
                "it speaks only xboard's protocol; put proto = \"xboard\" under [engine]".into(),
            ),
            false => SurveyError(format!("it {error}")),
        });
    let identity = player?.identity().clone();

    tell("running its bench");
    let stated_bench = built.expected_nodes.take();
    let bench = bench::run(&built, context).ok();
    tell("asking it for perft counts");
    spec.waits = None;
    let subject = Subject { engine: Some(spec), ..Subject::default() };
    let perft = PerftEngine::start(&subject, false, &built.confinement, &|| false)
        .ok()
        .map(|it| it.as_found());
    Ok(Survey { revision, identity, bench, stated_bench, perft })
}
