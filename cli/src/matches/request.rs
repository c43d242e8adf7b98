//! Turns the options of `plyfleet match` into the client's builder, and a list of the files to
//! write.

use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use plyfleet_client::{Engine, Match, Submission};
use plyfleet_proto::v1::{Dialect, EngineSpec, PgnStyle, Pinning, TablebaseRule};

use super::{
    args::{AdjudicationArgs, MatchArgs, TableResults, Tournament},
    keys::{self, Log, Target},
};

use crate::config::Project;

/// What is written as the match goes on.
pub(super) struct Records {
    pub(super) pgn: Option<Target>,
    pub(super) epd: Option<Target>,
    pub(super) log: Option<Log>,
    /// For each engine, where its standard error goes.
    pub(super) stderr: Vec<Option<Target>>,
    /// The samples between two result blocks; 0 for none.
    pub(super) interval: u64,
}

impl Records {
    pub(super) fn has_files(&self) -> bool {
        let has_stderr = self.stderr.iter().any(Option::is_some);
        self.pgn.is_some() || self.epd.is_some() || self.log.is_some() || has_stderr
    }
}

impl MatchArgs {
    pub(super) fn request(&self) -> Result<(Submission, Records)> {
        let Self { records, adjudication, drop_in, .. } = self;
        let is_native = drop_in.dialect == Dialect::Plyfleet;
        let mut project = match self.engines.0.is_empty() && is_native {
            true => Project::unless_named(&self.each)?,
            false => None,
        };
        let rules = project.as_ref().map(Project::rules).transpose()?.unwrap_or_default();
        let mut style = PgnStyle {
            event: records.event.clone().unwrap_or_else(|| "plyfleet match".into()),
            site: records.site.clone(),
            ..PgnStyle::default()
        };
        let mut patterns = Vec::new();
        let stderr = |words| self.keys_of(words).filter_map(stderr_file).last();
        let records = Records {
            stderr: self
                .engines
                .0
                .iter()
                .map(|words| stderr(words).map(Target::appending))
                .collect(),
            pgn: records
                .pgnout
                .as_deref()
                .map(|words| keys::pgnout(words, &mut style, &mut patterns))
                .transpose()?,
            epd: records.epdout.as_deref().map(keys::epdout).transpose()?,
            log: records.log.as_deref().map(keys::log).transpose()?,
            interval: records.ratinginterval.unwrap_or(0),
        };
        let mut openings = keys::openings(&self.openings)?;
        openings.file = openings.file.or(rules.book.map(Into::into));
        openings.options.encoding = self.encoding.unwrap_or_default();
        openings.options.chess960 = drop_in.is_standard.then_some(false);
        let has_dialogue = records.log.as_ref().is_some_and(|log| log.has_dialogue);
        let seeds = match (self.tournament, self.seeds) {
            (Tournament::Gauntlet, seeds) => seeds.unwrap_or(1),
            (Tournament::Roundrobin, None) => 0,
            (Tournament::Roundrobin, Some(_)) => bail!("--seeds needs --tournament gauntlet"),
        };
        let games = Match::new()
            .openings(openings)
            .rounds(self.rounds)
            .games(self.games)
            .sprt(self.sprt.as_deref().map(keys::sprt).transpose()?)
            .trinomial(self.trinomial)
            .chess960(self.chess960)
            .gauntlet(seeds)
            .no_swap(self.noswap)
            .reverse(self.reverse)
            .draw(
                adjudication
                    .draw
                    .as_deref()
                    .or(rules.draw.as_deref())
                    .map(keys::draw)
                    .transpose()?,
            )
            .resign(
                adjudication
                    .resign
                    .as_deref()
                    .or(rules.resign.as_deref())
                    .map(keys::resign)
                    .transpose()?,
            )
            .max_moves(adjudication.maxmoves)
            .tablebases(adjudication.tablebases(rules.tb)?)
            .concurrency(self.concurrency.unwrap_or(0))
            .pinning(self.pin.as_deref().map(keys::cores).transpose()?.map(|cpus| Pinning { cpus }))
            .pause(Duration::from_millis(self.wait.into()))
            .pgn_style(style)
            .line_patterns(patterns)
            .keep_details(drop_in.shows_latency)
            .keep_transcript(has_dialogue || drop_in.shows_dialogue)
            .keep_stderr(records.stderr.iter().any(Option::is_some))
            .check_mate_pvs(!drop_in.skips_mate_pvs)
            .dialect(drop_in.dialect)
            .stop_at_fault(drop_in.stop_at_fault)
            .skip_bad_options(drop_in.skip_bad_options || rules.skip_bad_options)
            .max_games(drop_in.max_games);
        let engines = match &mut project {
            Some(project) => project.engines(|test| test)?.into(),
            None => self.engines()?,
        };
        let submission = engines.into_iter().fold(games, Match::engine).build()?;
        Ok((Project::attach(project, submission), records))
    }

    fn keys_of<'a>(&'a self, own: &'a [String]) -> impl Iterator<Item = &'a str> {
        own.iter().chain(&self.each).map(String::as_str)
    }

    fn engines(&self) -> Result<Vec<Engine>> {
        ensure!(
            self.engines.0.len() >= 2,
            "a match needs two engines: --engine cmd=A tc=8+0.08 --engine cmd=B tc=8+0.08"
        );
        let engine = |(words, number): (&Vec<String>, u32)| {
            let engine =
                Engine::from_keys(self.keys_of(words).filter(|word| stderr_file(word).is_none()));
            let mut engine = EngineSpec::from(engine.with_context(|| format!("engine {number}"))?);
            let waits = engine.waits.get_or_insert_default();
            let fields = [&mut waits.startup_ms, &mut waits.new_game_ms, &mut waits.ping_ms];
            for (field, ms) in fields.into_iter().zip(self.drop_in.waits_ms) {
                *field = ms.unwrap_or(*field);
            }
            Ok(engine.into())
        };
        self.engines.0.iter().zip(1..).map(engine).collect()
    }
}

/// That key is for this command, and not for the worker that starts the engine.
fn stderr_file(word: &str) -> Option<&str> {
    word.strip_prefix("stderr=")
}

impl AdjudicationArgs {
    fn tablebases(&self, default: Option<String>) -> Result<Option<TablebaseRule>> {
        let paths = self.tb.clone().or(default);
        let Self { tbpieces, tbignore50, tbadjudicate, .. } = *self;
        ensure!(
            paths.is_some() || !(tbpieces.is_some() || tbignore50 || tbadjudicate.is_some()),
            "--tbpieces, --tbignore50 and --tbadjudicate need --tb"
        );
        Ok(paths.map(|paths| TablebaseRule {
            paths,
            max_pieces: tbpieces.unwrap_or(0),
            ignore_fifty_moves: tbignore50,
            skip_wins: tbadjudicate == Some(TableResults::Draw),
            skip_draws: tbadjudicate == Some(TableResults::WinLoss),
        }))
    }
}
