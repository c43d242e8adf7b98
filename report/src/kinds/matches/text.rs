//! A match in words. The result block has fastchess's lines, which people and scripts know.

use std::{
    collections::BTreeMap,
    fmt::{self, Display, Formatter},
};

use super::{EngineReport, FaultReport, MatchReport, PlayedGame, Statistics};
use crate::stats::{Counts, Decision, Estimates, SprtState};

const RULE: &str = "--------------------------------------------------";

/// A figure to so many decimals: `n/a` if it is undefined, and never `-0.00`.
fn figure(value: impl Into<Option<f64>>, decimals: usize) -> String {
    let Some(value) = value.into() else { return "n/a".into() };
    let text = format!("{value:.decimals$}");
    match text.strip_prefix('-') {
        Some(unsigned) if unsigned.chars().all(|c| matches!(c, '0' | '.')) => unsigned.into(),
        _ => text,
    }
}

fn percent(fraction: impl Into<Option<f64>>, decimals: usize) -> String {
    figure(fraction.into().map(|fraction| fraction * 100.0), decimals)
}

fn list(counts: &BTreeMap<String, u64>) -> String {
    let mut counts: Vec<_> = counts.iter().collect();
    counts.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
    let items = counts.iter().map(|(word, count)| format!("{} {count}", word.replace('_', " ")));
    items.collect::<Vec<_>>().join(", ")
}

impl SprtState {
    /// How far the LLR has come towards the bound on its side.
    fn fraction(&self) -> f64 {
        self.llr / if self.llr < 0.0 { -self.lower } else { self.upper }
    }

    fn hypotheses(&self) -> String {
        format!("[{}, {}]", figure(self.test.elo0, 2), figure(self.test.elo1, 2))
    }

    /// The line that announces a decision.
    pub fn decision_line(&self) -> Option<String> {
        (self.decision != Decision::Continue).then(|| {
            format!("SPRT ({}) completed - {:?} was accepted", self.hypotheses(), self.decision)
        })
    }

    /// What fastchess does not say: the model, and the estimate that allows for stopping.
    fn write_notes(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let test = &self.test;
        writeln!(f, "Model: {}, alpha: {}, beta: {}", test.model, test.alpha, test.beta)?;
        if let Some(stopped) = self.stopped {
            let [elo, low, high] =
                [stopped.elo, stopped.elo_low, stopped.elo_high].map(|elo| figure(elo, 2));
            writeln!(f, "Allowing for the stop: {elo} Elo, from {low} to {high} (95 %)")?;
        }
        self.decision_line().map_or(Ok(()), |line| writeln!(f, "{line}"))
    }
}

impl Statistics {
    fn write_lines(&self, f: &mut Formatter<'_>, split_pairs: Option<u64>) -> fmt::Result {
        let Estimates { elo, elo_error, nelo, nelo_error, los, draw_ratio, pairs_ratio, .. } =
            self.estimates;
        let [elo, elo_error, nelo, nelo_error] =
            [elo, elo_error, nelo, nelo_error].map(|elo| figure(elo, 2));
        writeln!(f, "Elo: {elo} +/- {elo_error}, nElo: {nelo} +/- {nelo_error}")?;
        write!(f, "LOS: {} %, DrawRatio: {} %", percent(los, 2), percent(draw_ratio, 2))?;
        if self.pentanomial.is_some() {
            write!(f, ", PairsRatio: {}", figure(pairs_ratio, 2))?;
        }
        write!(f, "\nGames: {}, ", self.games)?;
        if let (Some(wins), Some(losses), Some(draws)) = (self.wins, self.losses, self.draws) {
            write!(f, "Wins: {wins}, Losses: {losses}, Draws: {draws}, ")?;
        }
        writeln!(f, "Points: {:.1} ({} %)", self.points(), percent(self.score(), 2))?;
        if let Some(pairs) = self.pentanomial {
            write!(f, "Ptnml(0-2): {pairs:?}")?;
            if let Some(split) = split_pairs {
                let ratio = (pairs[2] > split).then(|| split as f64 / (pairs[2] - split) as f64);
                write!(f, ", WL/DD Ratio: {}", figure(ratio, 2))?;
            }
            writeln!(f)?;
        }
        if let Some(sprt) = &self.sprt {
            let [llr, lower, upper] =
                [sprt.llr, sprt.lower, sprt.upper].map(|value| figure(value, 2));
            let (way, hypotheses) = (percent(sprt.fraction(), 1), sprt.hypotheses());
            writeln!(f, "LLR: {llr} ({way}%) ({lower}, {upper}) {hypotheses}")?;
        }
        Ok(())
    }

    /// Gives the interval's ends, where the block's `+/-` would mislead.
    fn write_lopsided_range(&self, f: &mut Formatter<'_>, whose: &str) -> fmt::Result {
        let Some((low, high)) = Estimates::of(self.evidence()).lopsided_range() else {
            return Ok(());
        };
        writeln!(f, "Elo interval{whose}: from {} to {} (95 %)", figure(low, 2), figure(high, 2))
    }
}

impl Display for Statistics {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.write_lines(f, None)?;
        self.write_lopsided_range(f, "")?;
        self.sprt.map_or(Ok(()), |sprt| sprt.write_notes(f))
    }
}

impl MatchReport {
    /// The result block as fastchess prints it, between two rules.
    pub fn block(&self) -> impl Display {
        self.block_with(Some("NULL"))
    }

    /// The same, with `absent` for an option that an engine lacks. Without that it is left out.
    pub(crate) fn block_with(&self, absent: Option<&'static str>) -> impl Display {
        fmt::from_fn(move |f| {
            writeln!(f, "{RULE}")?;
            match &self.engines[..] {
                [first, second] => {
                    self.write_heading(f, first, second, absent)?;
                    self.statistics.write_lines(f, Some(self.split_pairs))?;
                }
                _ => self.write_table(f)?,
            }
            writeln!(f, "{RULE}")
        })
    }

    /// The `Score of` line of cutechess-cli, which a tournament does not have.
    pub fn cutechess_score(&self) -> Option<String> {
        self.cutechess_score_before(&[])
    }

    /// The same line as it stood before the last games that the report counts.
    #[doc(hidden)]
    pub fn cutechess_score_before(&self, last_games: &[PlayedGame]) -> Option<String> {
        let [first, second] = &self.engines[..] else { return None };
        let Statistics { wins, losses, draws, .. } = self.statistics;
        let mut counts = [losses?, draws?, wins?];
        for game in last_games {
            counts[game.record.result().half_points(game.sides[0] == 0)] -= 1;
        }
        let ([losses, draws, wins], then) = (counts, Statistics::default().with_games(counts));
        let (score, games) = (figure(then.score(), 3), then.games);
        let results = format!("{wins} - {losses} - {draws}");
        Some(format!("Score of {} vs {}: {results}  [{score}] {games}", first.name, second.name))
    }

    /// The result block as cutechess-cli prints it.
    pub fn cutechess_block(&self) -> impl Display {
        fmt::from_fn(|f| {
            if !self.standings.is_empty() {
                return self.write_table(f);
            }
            let Statistics { wins, losses, draws, sprt, .. } = self.statistics;
            let by_games =
                Estimates::of(Counts::Games([losses, draws, wins].map(Option::unwrap_or_default)));
            // Scripts read these as floats, so an undefined one is spelt as cutechess-cli spells it.
            let as_float = |text: String| text.replace("n/a", "nan");
            let elo = match (by_games.elo, self.statistics.score()) {
                (None, Some(1.0)) => "inf".into(),
                (None, Some(0.0)) => "-inf".into(),
                (elo, _) => as_float(figure(elo, 2)),
            };
            let error = as_float(figure(by_games.elo_error, 2));
            let [los, drawn] =
                [by_games.los, by_games.draw_ratio].map(|it| as_float(percent(it, 2)));
            writeln!(f, "Elo difference: {elo} +/- {error}, LOS: {los} %, DrawRatio: {drawn} %")?;
            let Some(sprt) = sprt else { return Ok(()) };
            let [llr, lower, upper] =
                [sprt.llr, sprt.lower, sprt.upper].map(|value| figure(value, 2));
            let way = percent(sprt.fraction().abs(), 1);
            write!(f, "SPRT: llr {llr} ({way}%), lbound {lower}, ubound {upper}")?;
            match sprt.decision {
                Decision::Continue => writeln!(f),
                decision => writeln!(f, " - {decision:?} was accepted"),
            }
        })
    }

    /// The rates of ponder hits, the options that were not sent, and the counts of each engine's warnings.
    pub(crate) fn warning_lines(&self) -> impl Iterator<Item = String> {
        let options = self.engines.iter().flat_map(|engine| {
            engine.warnings.iter().map(|warning| format!("Warning: {} {warning}", engine.name))
        });
        let searches = self.warnings.iter();
        let options = self.engines.iter().filter_map(EngineReport::ponder_line).chain(options);
        options.chain(searches.map(|(name, kinds)| format!("Warnings of {name}: {}", list(kinds))))
    }

    fn write_heading(
        &self,
        f: &mut Formatter<'_>,
        first: &EngineReport,
        second: &EngineReport,
        absent: Option<&str>,
    ) -> fmt::Result {
        let settings = |engine: &EngineReport| {
            let with_unit = |value: &Option<String>, unit| {
                value.clone().map_or(absent.unwrap_or("none").into(), |value| value + unit)
            };
            [engine.limit.clone(), with_unit(&engine.threads, "t"), with_unit(&engine.hash, "MB")]
        };
        let merge = |(a, b): (String, String)| if a == b { a } else { format!("{a} - {b}") };
        let mut parts: Vec<_> =
            settings(first).into_iter().zip(settings(second)).map(merge).collect();
        parts.retain(|part| absent.is_some() || part != "none");
        parts.extend(Some(self.book.clone()).filter(|book| !book.is_empty()));
        writeln!(f, "Results of {} vs {} ({}):", first.name, second.name, parts.join(", "))
    }

    fn write_table(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let width = self.standings.iter().map(|row| row.name.chars().count()).fold(25, usize::max);
        let mut write_row =
            |rank: &str, name: &str, cells: [&str; 7], pairs: &str, [rating, error]: [&str; 2]| {
                write!(f, "{rank:>4} {name:<width$}")?;
                cells.iter().try_for_each(|cell| write!(f, " {cell:>10}"))?;
                writeln!(f, " {pairs:>20} {rating:>10} {error:>10}")
            };
        let pairs = if self.statistics.pentanomial.is_some() { "Ptnml(0-2)" } else { "" };
        write_row(
            "Rank",
            "Name",
            ["Elo", "+/-", "nElo", "+/-", "Games", "Score", "Draw"],
            pairs,
            ["Rating", "+/-"],
        )?;
        for (row, rank) in self.standings.iter().zip(1..) {
            let Statistics { games, estimates, pentanomial, .. } = row.statistics;
            let elos = [estimates.elo, estimates.elo_error, estimates.nelo, estimates.nelo_error];
            let [elo, elo_error, nelo, nelo_error] = elos.map(|elo| figure(elo, 2));
            let [score, drawn] =
                [row.statistics.score(), estimates.draw_ratio].map(|share| percent(share, 1) + "%");
            let cells = [&elo, &elo_error, &nelo, &nelo_error, &games.to_string(), &score, &drawn];
            let pairs = pentanomial.map(|pairs| format!("{pairs:?}")).unwrap_or_default();
            write_row(
                &rank.to_string(),
                &row.name,
                cells.map(String::as_str),
                &pairs,
                [
                    &figure(row.rating, 2),
                    &if row.is_anchor { "anchor".into() } else { figure(row.rating_error, 2) },
                ],
            )?;
        }
        Ok(())
    }
}

impl Display for MatchReport {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        if self.terminations.is_empty() {
            return Ok(());
        }
        self.warning_examples.iter().try_for_each(|warning| writeln!(f, "{warning}"))?;
        self.faults.iter().try_for_each(|fault| writeln!(f, "{fault}"))?;
        write!(f, "{}", self.block())?;
        if self.standings.is_empty() {
            self.statistics.write_lopsided_range(f, "")?;
        }
        for row in &self.standings {
            row.statistics.write_lopsided_range(f, &format!(" of {}", row.name))?;
        }
        if self.standings.is_empty() && self.statistics.evidence().games() < self.statistics.games {
            writeln!(f, "Evidence: {:?}", self.statistics.evidence().cells())?;
        }
        self.notices.iter().try_for_each(|(_, notice)| writeln!(f, "Warning: {notice}"))?;
        self.speed.iter().try_for_each(|speed| writeln!(f, "Speed: {speed}"))?;
        writeln!(f, "Endings: {}", list(&self.terminations))?;
        for engine in self.engines.iter().filter(|engine| !engine.faults.is_empty()) {
            writeln!(f, "Faults of {}: {}", engine.name, list(&engine.faults))?;
        }
        self.warning_lines().try_for_each(|line| writeln!(f, "{line}"))?;
        for worker in
            self.workers.iter().filter(|worker| self.workers.len() > 1 && !worker.faults.is_empty())
        {
            writeln!(
                f,
                "Faults on {}, in {} games: {}",
                worker.name,
                worker.counts.games(),
                list(&worker.faults)
            )?;
        }
        if let Some(p) =
            self.worker_check.p.filter(|&p| p < 0.001 || self.worker_check.flagged.is_some())
        {
            let odd = self.worker_check.flagged.and_then(|place| self.workers.get(place));
            let blame =
                odd.map(|worker| format!("; {} stands out", worker.name)).unwrap_or_default();
            writeln!(f, "The workers' results disagree (p = {p:.1e}){blame}")?;
        }
        self.statistics.sprt.map_or(Ok(()), |sprt| sprt.write_notes(f))
    }
}

impl FaultReport {
    /// Who did what, on one line.
    pub fn summary(&self) -> String {
        let cause = self.cause.replace('_', " ");
        format!("{} forfeits game {} ({cause}): {}", self.engine, self.game, self.detail)
    }
}

impl Display for FaultReport {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}", self.summary())?;
        for (heading, text, most_lines) in [
            ("Last lines", &self.dialogue, 8),
            ("Standard error", &self.stderr, 12),
            ("To reproduce", &self.reproduce, usize::MAX),
        ] {
            if !text.is_empty() {
                writeln!(f, "  {heading}:")?;
            }
            let skipped = text.lines().count().saturating_sub(most_lines);
            text.lines().skip(skipped).try_for_each(|line| writeln!(f, "    {line}"))?;
        }
        Ok(())
    }
}
