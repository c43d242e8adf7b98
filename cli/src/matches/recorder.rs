//! What a command writes while its match goes on.

use std::{
    fmt::Write,
    mem,
    time::{Duration, Instant},
};

use anyhow::{Result, anyhow};
use plyfleet_coordinator::report::{Details, PlayedGame, Report, Scoreboard};
use plyfleet_proto::{
    Connection,
    v1::{MatchSpec, PgnStyle, Run},
};

use super::{Request, Script, files::Journal, keys::LogLevel, script::finished_line};
use crate::{
    follow::{JobReader, Observer},
    options::Execution,
};

const FIRST_BLOCK: Duration = Duration::from_secs(10);

/// Follows a match. By default it only warns of faults, and shows the result block now and then.
pub(crate) struct Recorder {
    /// Its own count of the games, where something is written for each.
    scoreboard: Option<Scoreboard>,
    reader: Option<JobReader>,
    /// How many jobs the run had folded when it was last seen. The reader may be further.
    folded_jobs: u64,
    sheets: Sheets,
    began: Instant,
    next_block: Duration,
    faults_told: usize,
}

/// All that is written game by game.
#[derive(Default)]
struct Sheets {
    style: PgnStyle,
    pgn: Option<Journal>,
    epd: Option<Journal>,
    log: Option<(Journal, LogLevel)>,
    /// The samples between two result blocks; 0 for none.
    interval: u64,
    script: Option<Script>,
}

impl Default for Recorder {
    fn default() -> Self {
        let (sheets, began) = (Sheets::default(), Instant::now());
        Self {
            scoreboard: None,
            reader: None,
            folded_jobs: 0,
            sheets,
            began,
            next_block: FIRST_BLOCK,
            faults_told: 0,
        }
    }
}

impl Recorder {
    /// Opens a new match's files, and notes them in its spec.
    pub(super) fn new(
        request: &mut Request,
        interval: u64,
        script: Option<Script>,
    ) -> Result<Self> {
        let log = request
            .log
            .as_ref()
            .map(|log| Journal::create(&log.target).map(|file| (file, log.level)));
        let sheets = Sheets {
            pgn: request.pgn.as_ref().map(Journal::create).transpose()?,
            epd: request.epd.as_ref().map(Journal::create).transpose()?,
            log: log.transpose()?,
            interval,
            script,
            ..Sheets::default()
        };
        request.spec.pgn_file = sheets.pgn.as_ref().and_then(Journal::place);
        request.spec.epd_file = sheets.epd.as_ref().and_then(Journal::place);
        Self::with(&request.spec, sheets)
    }

    /// Goes on with the files of a match that was stopped.
    pub(super) fn resumed(spec: &MatchSpec) -> Result<Self> {
        let pgn = spec
            .pgn_file
            .as_ref()
            .map(|file| Journal::reopen(file, |line| line.starts_with(b"[Event ")));
        let epd = spec.epd_file.as_ref().map(|file| Journal::reopen(file, |_| true));
        // A folder that is gone must not keep the match from going on.
        let warn =
            |error: &anyhow::Error| note!("warning: {error:#}; `plyfleet export` has the games");
        let [pgn, epd] = [pgn, epd].map(|journal| journal?.inspect_err(warn).ok());
        Self::with(spec, Sheets { pgn, epd, ..Sheets::default() })
    }

    fn with(spec: &MatchSpec, mut sheets: Sheets) -> Result<Self> {
        sheets.style = spec.pgn.clone().unwrap_or_default();
        let needs_games =
            sheets.journals().count() > 0 || sheets.interval > 0 || sheets.script.is_some();
        let scoreboard = needs_games
            .then(|| Scoreboard::new(spec))
            .transpose()
            .map_err(|cause| anyhow!(cause))?;
        Ok(Self { scoreboard, sheets, ..Self::default() })
    }

    fn tell_news(&mut self, run: &Run) {
        let Some(Details::Match(report)) = Report::from(run.clone()).details else { return };
        for fault in report.faults.iter().skip(self.faults_told) {
            note!("warning: {}", fault.summary());
        }
        self.faults_told = report.faults.len();
        let elapsed = self.began.elapsed();
        if self.sheets.interval == 0 && elapsed >= self.next_block && report.statistics.games > 0 {
            note!("{}", report.block().to_string().trim_end());
            self.next_block = elapsed + (elapsed / 2).clamp(FIRST_BLOCK, 6 * FIRST_BLOCK);
        }
    }
}

impl Observer for Recorder {
    async fn update(&mut self, connection: &Connection, run: &Run) -> Result<()> {
        if self.sheets.script.is_none() && run.status().is_active() {
            self.tell_news(run);
        }
        let Some(scoreboard) = &mut self.scoreboard else { return Ok(()) };
        let reader = self.reader.get_or_insert_with(|| JobReader::new(run.id, 0));
        // A purge takes the run back, but it may have caught up again before we hear of it.
        let went_back = run.folded_jobs < mem::replace(&mut self.folded_jobs, run.folded_jobs);
        let is_level = run.folded_jobs >= reader.position() || !run.status().is_active();
        if went_back || is_level && lost_a_worker(run, scoreboard) {
            note!("warning: a worker was purged, so the games are counted again from the first");
            *reader = JobReader::new(run.id, 0);
            scoreboard.reset();
            self.sheets.take_back();
        }
        while reader.position() < run.folded_jobs {
            let jobs = reader.next_page(connection).await?;
            if jobs.is_empty() {
                break;
            }
            let mut written = Ok(());
            for job in &jobs {
                scoreboard.add_job(job, |scoreboard, games| {
                    if written.is_ok() {
                        written = self.sheets.add(scoreboard, games);
                    }
                });
            }
            self.sheets.journals().try_for_each(Journal::flush)?;
            self.sheets.script.as_mut().map_or(Ok(()), Script::flush)?;
            written?;
        }
        Ok(())
    }

    fn conclude(&mut self, report: &Report, execution: &Execution) -> Result<()> {
        match &mut self.sheets.script {
            Some(script) => script.conclude(report, self.sheets.pgn.as_ref(), execution),
            None => ().conclude(report, execution),
        }
    }

    fn has_shown_notices(&self, report: &Report, execution: &Execution) -> bool {
        self.sheets.script.is_none() && ().has_shown_notices(report, execution)
    }
}

impl Sheets {
    fn journals(&mut self) -> impl Iterator<Item = &mut Journal> {
        let log = self.log.as_mut().map(|(journal, _)| journal);
        [self.pgn.as_mut(), self.epd.as_mut(), log].into_iter().flatten()
    }

    /// Empties the files of games that may no longer count. The log tells what happened, and stays.
    fn take_back(&mut self) {
        for slot in [&mut self.pgn, &mut self.epd] {
            if let Some(journal) = slot
                && let Err(cause) = journal.take_back()
            {
                let path = journal.path.display();
                note!(
                    "warning: {path} keeps purged games and gets no more, as {cause}; `plyfleet export` has those that count"
                );
                *slot = None;
            }
        }
    }

    /// Takes in one opening's games.
    fn add(&mut self, scoreboard: &Scoreboard, games: &[PlayedGame]) -> Result<()> {
        for game in games {
            let unreadable = |cause| anyhow!("game {} {cause}", game.number);
            if let Some(pgn) = &mut self.pgn {
                pgn.add(&game.pgn(&self.style).map_err(unreadable)?);
            }
            if let Some(epd) = &mut self.epd {
                let board = *game.moves().map_err(unreadable)?.board();
                let position = board.to_string().split(' ').take(4).collect::<Vec<_>>().join(" ");
                let (clock, number) = (board.halfmove_clock(), board.fullmove_number());
                epd.add(&format!("{position} hmvc {clock}; fmvn {number};\n"));
            }
            if let Some((log, level)) = &mut self.log {
                log.add(&log_entry(game, *level));
            }
        }

        let interval = self.interval.saturating_mul(if scoreboard.counts_pairs() { 2 } else { 1 });
        let is_due = games.iter().any(|game| interval > 0 && game.number.is_multiple_of(interval));
        match &mut self.script {
            Some(script) => script.add(scoreboard, games, is_due)?,
            None if is_due => note!("{}", scoreboard.report().block().to_string().trim_end()),
            None => {}
        }
        Ok(())
    }
}

fn lost_a_worker(run: &Run, counted: &Scoreboard) -> bool {
    let details = Report::from(run.clone()).details;
    matches!(details, Some(Details::Match(report)) if counted.has_workers_beyond(&report))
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
    let is_logged = level >= LogLevel::Faults || game.record.ending().is_breakdown();
    entry.extend(game.fault().filter(|_| is_logged).map(|fault| fault.to_string()));
    entry
}
