//! Standard output as scripts around fastchess and cutechess-cli expect it.
//!
//! It has no empty line, at which OpenBench stops reading, and names a fault on one line only, since
//! fishtest counts the lines that do.

use std::fmt::Write;

use anyhow::{Result, ensure};
use plyfleet_proto::v1::Ending;
use plyfleet_report::{Details, MatchReport, PlayedGame, Report, Scoreboard};

use super::files::RecordFile;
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
        let total = scoreboard.total_games().unwrap_or_default();
        let interval = if self.is_cutechess { self.score_interval } else { 0 };
        let is_scored = |game: &PlayedGame| interval > 0 && game.number.is_multiple_of(interval);
        let report = (is_due || games.iter().any(is_scored)).then(|| scoreboard.report());
        for (place, game) in games.iter().enumerate() {
            let [white, black] = game.names();
            for warning in game.warnings() {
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
        Ok(())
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

pub(super) fn finished_line(game: &PlayedGame) -> String {
    let ([white, black], result) = (game.names(), game.record.result().notation());
    format!("Finished game {} ({white} vs {black}): {result} {{{}}}\n", game.number, game.reason())
}
