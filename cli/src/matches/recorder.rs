//! Writes a match's games, faults and standings as its results come in.

use std::{
    fmt::Write,
    time::{Duration, Instant},
};

use anyhow::{Result, anyhow};
use plyfleet_client::{Event, GameBatch};
use plyfleet_proto::v1::{MatchSpec, PgnStyle, Run};
use plyfleet_report::{Details, PlayedGame, Report, Scoreboard};

use super::{
    Records, Script, files::RecordFile, keys::LogLevel, script::finished_line,
    writer_lock::WriterLock,
};
use crate::{follow::Observer, options::Execution};

const FIRST_BLOCK: Duration = Duration::from_secs(10);

/// Follows a match. By default it only warns of faults, and shows the result block now and then.
#[derive(Default)]
pub(crate) struct Recorder {
    files: Files,
    /// Reports come at any time, so a block at an exact game needs a count of its own.
    scoreboard: Option<Scoreboard>,
    /// The samples between two result blocks; 0 for now and then.
    interval: u64,
    script: Option<Script>,
    /// When the first report came, and how long after that the next block is due.
    next_block: Option<(Instant, Duration)>,
}

/// The files that get an entry for each game.
#[derive(Default)]
struct Files {
    pgn: Option<RecordFile>,
    epd: Option<RecordFile>,
    log: Option<(RecordFile, LogLevel)>,
    /// For those two. A new match takes it once its run has a number.
    lock: Option<Option<WriterLock>>,
    /// One for each engine, or none at all.
    stderr: Vec<Option<RecordFile>>,
}

impl Recorder {
    /// Opens a new match's files, and notes them in its spec.
    pub(super) fn new(
        spec: &mut MatchSpec,
        records: &Records,
        script: Option<Script>,
    ) -> Result<Self> {
        let files = Files {
            pgn: records.pgn.as_ref().map(RecordFile::create).transpose()?,
            epd: records.epd.as_ref().map(RecordFile::create).transpose()?,
            ..Files::logs(records)?
        };
        spec.pgn_file = files.pgn.as_ref().and_then(RecordFile::place);
        spec.epd_file = files.epd.as_ref().and_then(RecordFile::place);
        Self::with_files(files, spec, records, script)
    }

    /// Goes on with a match of the drop-in form, whose flags are given again.
    pub(super) fn continued(
        run: &Run,
        spec: &MatchSpec,
        records: &Records,
        script: Option<Script>,
    ) -> Result<Self> {
        for (asked, kept) in [(&records.pgn, &spec.pgn_file), (&records.epd, &spec.epd_file)] {
            let Some(asked) = asked else { continue };
            let kept = kept.as_ref().map(|file| std::path::PathBuf::from(&file.path));
            if std::path::absolute(&asked.path).ok() != kept {
                note!(
                    "warning: {} is not written, since a match keeps the files that it began with; `plyfleet export` has the games",
                    asked.path.display()
                );
            }
        }
        let Files { pgn, epd, lock, .. } = Self::resumed(run, spec)?.files;
        Self::with_files(Files { pgn, epd, lock, ..Files::logs(records)? }, spec, records, script)
    }

    fn with_files(
        files: Files,
        spec: &MatchSpec,
        records: &Records,
        script: Option<Script>,
    ) -> Result<Self> {
        let counts_itself = records.interval > 0 || script.is_some();
        let scoreboard = counts_itself.then(|| Scoreboard::for_match(spec)).transpose()?;
        Ok(Self { files, scoreboard, interval: records.interval, script, next_block: None })
    }

    /// Goes on with the files of a match that was stopped.
    pub(super) fn resumed(run: &Run, spec: &MatchSpec) -> Result<Self> {
        let has_files = spec.pgn_file.is_some() || spec.epd_file.is_some();
        let lock = has_files.then(|| WriterLock::take(run)).transpose()?;
        let pgn = spec
            .pgn_file
            .as_ref()
            .map(|file| RecordFile::reopen(file, |line| line.starts_with(b"[Event ")));
        let epd = spec.epd_file.as_ref().map(|file| RecordFile::reopen(file, |_| true));
        // A folder that is gone must not keep the match from going on.
        let warn =
            |error: &anyhow::Error| note!("warning: {error:#}; `plyfleet export` has the games");
        let [pgn, epd] = [pgn, epd].map(|file| file?.inspect_err(warn).ok());
        Ok(Self { files: Files { pgn, epd, lock, ..Files::default() }, ..Self::default() })
    }

    fn show_block_if_due(&mut self, report: &Report) {
        let Some(Details::Match(games)) = &report.details else { return };
        let (began, due) = self.next_block.get_or_insert((Instant::now(), FIRST_BLOCK));
        let elapsed = began.elapsed();
        if self.interval == 0 && elapsed >= *due && games.statistics.games > 0 {
            note!("{}", games.block().to_string().trim_end());
            *due = elapsed + (elapsed / 2).clamp(FIRST_BLOCK, 6 * FIRST_BLOCK);
        }
    }

    fn add(&mut self, batch: &GameBatch) -> Result<()> {
        let earlier_games = self.script.as_ref().map_or(0, |script| script.earlier_games);
        for game in batch.openings().iter().flatten() {
            self.files.add(game, &batch.of_match().style)?;
            if game.number > earlier_games {
                self.files.log(game);
            }
        }
        self.files.all().try_for_each(RecordFile::flush)?;

        let Self { scoreboard: Some(scoreboard), interval, script, .. } = self else {
            return Ok(());
        };
        let interval = interval.saturating_mul(if scoreboard.counts_pairs() { 2 } else { 1 });
        let mut announced = Ok(());
        scoreboard.add_job(batch.job(), |scoreboard, games| {
            let is_due =
                games.iter().any(|game| interval > 0 && game.number.is_multiple_of(interval));
            match script {
                Some(script) if announced.is_ok() => {
                    announced = script.add(scoreboard, games, is_due)
                }
                None if is_due => note!("{}", scoreboard.report().block().to_string().trim_end()),
                _ => {}
            }
        });
        script.iter_mut().try_for_each(Script::flush)?;
        announced
    }
}

impl Observer for Recorder {
    fn wants_games(&self) -> bool {
        let Files { pgn, epd, log, stderr, .. } = &self.files;
        pgn.is_some()
            || epd.is_some()
            || log.is_some()
            || stderr.iter().any(Option::is_some)
            || self.scoreboard.is_some()
    }

    fn observe(&mut self, event: &Event, run: &Run) -> Result<()> {
        let tells_news = self.script.is_none() && run.status().is_active();
        if self.files.lock.is_none() && (self.files.pgn.is_some() || self.files.epd.is_some()) {
            self.files.lock = Some(WriterLock::take(run)?);
        }
        self.script.iter_mut().try_for_each(|script| script.save_config(run))?;
        match event {
            Event::Games(batch) => self.add(batch)?,
            Event::GamesVoided => {
                note!(
                    "warning: a worker was purged, so the games are counted again from the first"
                );
                self.scoreboard.iter_mut().for_each(Scoreboard::reset);
                self.files.take_back();
            }
            Event::Fault(fault) if tells_news => note!("warning: {}", fault.summary()),
            Event::Progress(report) if tells_news => self.show_block_if_due(report),
            _ => {}
        }
        Ok(())
    }

    fn conclude(&mut self, report: &Report, execution: &Execution) -> Result<()> {
        match &mut self.script {
            Some(script) => script.conclude(report, self.files.pgn.as_ref(), execution),
            None => ().conclude(report, execution),
        }
    }

    fn has_shown_notices(&self, report: &Report, execution: &Execution) -> bool {
        self.script.is_none() && ().has_shown_notices(report, execution)
    }
}

impl Files {
    /// Those that only tell what happened, and so need not be complete.
    fn logs(records: &Records) -> Result<Self> {
        let log = records.log.as_ref();
        let stderr =
            records.stderr.iter().map(|it| it.as_ref().map(RecordFile::create).transpose());
        Ok(Self {
            log: log
                .map(|log| RecordFile::create(&log.target).map(|file| (file, log.level)))
                .transpose()?,
            stderr: stderr.collect::<Result<_>>()?,
            ..Self::default()
        })
    }

    fn all(&mut self) -> impl Iterator<Item = &mut RecordFile> {
        let log = self.log.as_mut().map(|(file, _)| file);
        [self.pgn.as_mut(), self.epd.as_mut(), log]
            .into_iter()
            .flatten()
            .chain(self.stderr.iter_mut().flatten())
    }

    /// Empties the files of games that may no longer count. The log tells what happened, and stays.
    fn take_back(&mut self) {
        for slot in [&mut self.pgn, &mut self.epd] {
            if let Some(file) = slot
                && let Err(cause) = file.take_back()
            {
                let path = file.path.display();
                note!(
                    "warning: {path} keeps purged games and gets no more, as {cause}; `plyfleet export` has those that count"
                );
                *slot = None;
            }
        }
    }

    fn add(&mut self, game: &PlayedGame, style: &PgnStyle) -> Result<()> {
        let unreadable = |cause| anyhow!("game {} {cause}", game.number);
        if let Some(pgn) = &mut self.pgn {
            pgn.add(&game.to_pgn(style).map_err(unreadable)?);
        }
        if let Some(epd) = &mut self.epd {
            let board = *game.to_game().map_err(unreadable)?.board();
            let position = board.to_string().split(' ').take(4).collect::<Vec<_>>().join(" ");
            let (clock, number) = (board.halfmove_clock(), board.fullmove_number());
            epd.add(&format!("{position} hmvc {clock}; fmvn {number};\n"));
        }
        Ok(())
    }

    fn log(&mut self, game: &PlayedGame) {
        for (text, engine) in game.record.stderr.iter().zip(game.sides) {
            self.stderr.get_mut(engine).into_iter().flatten().for_each(|file| file.add(text));
        }
        if let Some((log, level)) = &mut self.log {
            log.add(&log_entry(game, *level));
        }
    }
}

fn log_entry(game: &PlayedGame, level: LogLevel) -> String {
    let mut entry = String::new();
    for (name, transcript) in game.names().into_iter().zip(&game.record.transcripts) {
        for line in transcript.lines() {
            _ = writeln!(entry, "game {} {name} {line}", game.number);
        }
    }
    if level >= LogLevel::Results {
        entry += &finished_line(game);
    }
    if level >= LogLevel::Faults {
        entry.extend(game.search_warnings().map(|warning| warning.to_string()));
    }
    let is_logged = level >= LogLevel::Faults || game.record.ending().is_breakdown();
    entry.extend(game.fault().filter(|_| is_logged).map(|fault| fault.to_string()));
    entry
}
