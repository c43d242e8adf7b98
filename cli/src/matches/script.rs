//! Standard output as scripts around fastchess and cutechess-cli expect it.
//!
//! It has no empty line, at which OpenBench stops reading, and names a fault on one line only, since
//! fishtest counts the lines that do.

use std::{collections::BTreeMap, fmt::Write};

use anyhow::{Result, ensure};
use plyfleet_proto::{
    Score,
    v1::{Ending, Run},
};
use plyfleet_report::{Details, MatchReport, PlayedGame, Report, Scoreboard};

use super::{drop_in::ConfigFile, files::RecordFile};
use crate::{options::Execution, output, progress};

/// The lines of the drop-in form.
#[derive(Default)]
pub(super) struct Script {
    pub(super) is_cutechess: bool,
    /// The games between two `Score of` lines; 0 for none before the end.
    pub(super) score_interval: u64,
    /// A warning ends the run.
    pub(super) is_strict: bool,
    pub(super) shows_checksum: bool,
    pub(super) shows_dialogue: bool,
    pub(super) shows_latency: bool,
    /// The games between two lists of endings; 0 for one at the end.
    pub(super) outcome_interval: Option<u64>,
    /// The file from which the match can be continued, until it is written.
    pub(super) config: Option<ConfigFile>,
    /// How many games an earlier command has announced.
    pub(super) earlier_games: u64,
    /// How often each engine's games have ended in each way.
    outcomes: BTreeMap<String, BTreeMap<String, u64>>,
    unwritten: String,
    /// How many games the latest `Score of` line and the latest block covered.
    scored_games: u64,
    rated_games: u64,
    warned_of: Vec<String>,
}

impl Script {
    /// Announces one opening's games, and then the result block if it `is_due`.
    pub(super) fn add(
        &mut self,
        scoreboard: &Scoreboard,
        games: &[PlayedGame],
        is_due: bool,
    ) -> Result<()> {
        if self.outcome_interval.is_some() {
            games.iter().for_each(|game| self.count_outcome(game));
        }
        if games.iter().all(|game| game.number <= self.earlier_games) {
            return Ok(());
        }
        let total = scoreboard.total_games().unwrap_or_default();
        let interval = if self.is_cutechess { self.score_interval } else { 0 };
        let is_scored = |game: &PlayedGame| interval > 0 && game.number.is_multiple_of(interval);
        let report = (is_due || games.iter().any(is_scored)).then(|| scoreboard.report());
        for (place, game) in games.iter().enumerate() {
            let [white, black] = game.names();
            let invalid = game.invalid_values().map(|it| format!("Invalid value for option {it}"));
            for warning in invalid.chain(game.warnings()) {
                if !self.warned_of.contains(&warning) {
                    _ = writeln!(self.unwritten, "Warning; {warning}");
                    self.warned_of.push(warning);
                }
            }
            _ = writeln!(
                self.unwritten,
                "Started game {} of {total} ({white} vs {black})",
                game.number
            );
            self.write_searches(game);
            for warning in game.fastchess_warnings().chain(mate_dispute(game)) {
                // OpenBench fails on anything but ASCII.
                _ = writeln!(self.unwritten, "{}", warning.replace(|c: char| !c.is_ascii(), "?"));
                ensure!(!self.is_strict, "-strict: {warning}");
            }
            if let Some(fault) =
                game.fault().filter(|_| game.record.ending() == Ending::IllegalMove)
            {
                _ = writeln!(
                    self.unwritten,
                    "Warning; Illegal move played by {}: {}",
                    fault.engine, fault.detail
                );
                ensure!(!self.is_strict, "-strict: {}", fault.summary());
            }
            self.unwritten += &finished_line(game);
            if let Some(report) = report.as_ref().filter(|_| is_scored(game)) {
                let line = report.cutechess_score_before(&games[place + 1..]);
                self.unwritten.extend(line.map(|line| line + "\n"));
                self.scored_games = game.number;
            }
        }
        if let Some(report) = report.filter(|_| is_due) {
            self.write_standing(&report);
        }
        let interval = self.outcome_interval.unwrap_or(0);
        if games.iter().any(|game| game.number.is_multiple_of(interval)) {
            self.write_outcomes();
        }
        Ok(())
    }

    pub(super) fn save_config(&mut self, run: &Run) -> Result<()> {
        self.config.take().map_or(Ok(()), |config| config.save(run))
    }

    /// The lines of `-debug` and `-show-latency`.
    fn write_searches(&mut self, game: &PlayedGame) {
        let (record, names) = (game.record, game.names());
        let transcripts = record.transcripts.iter().filter(|_| self.shows_dialogue);
        for (side, transcript) in transcripts.enumerate() {
            for line in transcript.lines() {
                let (mark, text) = line.split_once(' ').unwrap_or((line, ""));
                let (name, place) = (names[side], game.sides[side]);
                _ = writeln!(self.unwritten, "{} {mark}{name}({place}): {text}", game.number);
            }
        }
        let searches = record.details.iter().zip(&record.times_ms).filter(|_| self.shows_latency);
        for (ply, (detail, &elapsed)) in searches.enumerate() {
            let (name, latency) = (names[game.mover(ply).index()], detail.latency_ms);
            let reported = i64::from(elapsed).saturating_sub(latency);
            _ = writeln!(
                self.unwritten,
                "Engine {name} latency: {latency}ms (elapsed: {elapsed}, reported: {reported})"
            );
        }
    }

    fn count_outcome(&mut self, game: &PlayedGame) {
        for (name, is_white) in game.names().into_iter().zip([true, false]) {
            let result = ["Loss: ", "", "Win: "][game.record.result().half_points(is_white)];
            // Without a flag fall's overrun.
            let reason = game.reason().split(" (").next().unwrap_or_default().to_owned();
            let outcomes = self.outcomes.entry(name.into()).or_default();
            *outcomes.entry(format!("{result}{reason}")).or_default() += 1;
        }
    }

    fn write_outcomes(&mut self) {
        for (name, outcomes) in &self.outcomes {
            _ = writeln!(self.unwritten, "Player: {name}");
            for (outcome, games) in outcomes {
                _ = writeln!(self.unwritten, "   \"{outcome}\": {games}");
            }
        }
    }

    pub(super) fn flush(&mut self) -> Result<()> {
        output::print(&std::mem::take(&mut self.unwritten))
    }

    pub(super) fn conclude(
        &mut self,
        report: &Report,
        pgn: Option<&RecordFile>,
        execution: &Execution,
    ) -> Result<()> {
        if let Some(Details::Match(details)) = &report.details {
            self.write_standing(details);
            if !details.total_games().is_multiple_of(self.outcome_interval.unwrap_or(0)) {
                self.write_outcomes();
            }
            let decision = details.statistics.sprt.and_then(|sprt| sprt.decision_line());
            self.unwritten.extend(decision.filter(|_| !self.is_cutechess).map(|line| line + "\n"));
        }
        if let Some(pgn) = pgn.filter(|_| self.shows_checksum) {
            writeln!(
                self.unwritten,
                "File {} has CRC32: {:#x}",
                pgn.path.display(),
                pgn.checksum()?
            )?;
        }
        let seconds = report.seconds() as u64;
        let time = format!("{:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60);
        writeln!(self.unwritten, "Finished match\nTotal Time: {time} (hours:minutes:seconds)")?;
        self.flush()?;
        match execution.output.result.output {
            Some(_) => execution.output.write_report("", report)?,
            None => execution.output.write_for_ci(report)?,
        }
        note!("{}", progress::summary(&report.run));
        Ok(())
    }

    /// Writes what has changed since it was last written.
    fn write_standing(&mut self, report: &MatchReport) {
        let games = report.total_games();
        if self.is_cutechess && std::mem::replace(&mut self.scored_games, games) != games {
            self.unwritten.extend(report.cutechess_score().map(|line| line + "\n"));
        }
        if std::mem::replace(&mut self.rated_games, games) != games {
            _ = match self.is_cutechess {
                true => write!(self.unwritten, "{}", report.cutechess_block()),
                false => write!(self.unwritten, "{}", report.block()),
            };
        }
    }
}

/// fastchess's warning if both engines claim to mate, or both to be mated, one move after the other.
fn mate_dispute(game: &PlayedGame) -> Option<String> {
    let mate = |score: i32| match Score::decode(score)? {
        Score::Mates(moves) => Some(i32::from(moves)),
        Score::Mated(moves) => Some(-i32::from(moves)),
        Score::Centipawns(_) => None,
    };
    game.record.scores.windows(2).enumerate().find_map(|(ply, scores)| {
        let mates = mate(scores[0]).zip(mate(scores[1]));
        let (first, second) =
            mates.filter(|(first, second)| first.signum() * second.signum() > 0)?;
        let [one, other] = [ply, ply + 1].map(|ply| game.names()[game.mover(ply).index()]);
        Some(format!(
            "Warning; Sign mismatch in mate scores {first} and {second} from {one} and {other}"
        ))
    })
}

pub(super) fn finished_line(game: &PlayedGame) -> String {
    let ([white, black], result) = (game.names(), game.record.result().notation());
    format!("Finished game {} ({white} vs {black}): {result} {{{}}}\n", game.number, game.reason())
}
