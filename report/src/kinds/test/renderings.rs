//! A test as text, as a page, as JUnit and Markdown, and in a webhook's message.

use std::fmt::{self, Write};

use plyfleet_proto::v1::RunStatus;
use quick_junit::TestCase;

use super::TestReport;
use crate::{
    Details, Findings, Listing, StageReport,
    html::{
        Html, Links, join,
        parts::{card, copyable, link, remark, row, status, tiles, warning},
    },
    junit,
    kinds::stages,
    markdown::{sign, span},
};

impl TestReport {
    /// The lines to paste into a commit message.
    fn block(&self) -> impl fmt::Display {
        fmt::from_fn(|f| {
            for stage in &self.stages {
                let Details::Match(games) = &stage.report else { continue };
                writeln!(f, "{} {}:", stage.name.to_uppercase(), stage.status.word())?;
                let block = games.block_with(None).to_string();
                block
                    .lines()
                    .filter(|line| !line.starts_with("--"))
                    .try_for_each(|line| writeln!(f, "{line}"))?;
                games
                    .statistics
                    .sprt
                    .iter()
                    .try_for_each(|sprt| writeln!(f, "Model: {}", sprt.test.model))?;
                writeln!(f)?;
            }
            self.speed().iter().try_for_each(|speed| writeln!(f, "Speed: {speed}"))?;
            let bench = self.build().and_then(|build| build.bench);
            bench.iter().try_for_each(|nodes| writeln!(f, "Bench: {nodes}"))
        })
    }
}

impl fmt::Display for TestReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "Candidate: {}\nBase:      {}", self.candidate, self.base)?;
        self.base_choice.iter().try_for_each(|choice| writeln!(f, "           ({choice})"))?;
        self.rerun_of.iter().try_for_each(|run| writeln!(f, "Rerun of:  run {run}"))?;
        self.notes.iter().try_for_each(|note| writeln!(f, "Note:      {note}"))?;
        self.bench_hint().iter().try_for_each(|hint| writeln!(f, "Note:      {hint}"))?;
        writeln!(f)?;
        self.stages
            .iter()
            .try_for_each(|stage| writeln!(f, "{:8} {}", stage.name, stage.outcome()))?;
        self.later_stages.iter().try_for_each(|name| writeln!(f, "{name:8} not run"))?;
        for stage in &self.stages {
            match &stage.report {
                Details::Match(games) => {
                    games.faults.iter().try_for_each(|fault| write!(f, "\n{fault}"))?;
                    games.warning_examples.iter().try_for_each(|it| write!(f, "\n{it}"))?;
                    for line in games.warning_lines() {
                        writeln!(f, "Stage {}: {line}", stage.name)?;
                    }
                    for (_, notice) in games.notices.iter() {
                        writeln!(f, "Warning: stage {}: {notice}", stage.name)?;
                    }
                }
                Details::Solve(suite) if stage.is_good() => {
                    writeln!(f, "Stage {}: {}", stage.name, suite.headline().join(", "))?;
                }
                report if !stage.is_good() => write!(f, "\n{report}")?,
                _ => {}
            }
        }
        for regression in self.regression_lines() {
            writeln!(f, "\nREGRESSION in {regression}")?;
        }
        write!(f, "\n{}", self.block())
    }
}

impl Findings for TestReport {
    fn headline(&self) -> Vec<String> {
        if self.is_regression() {
            return vec![format!("regression in {}", self.regression_lines().join("; in "))];
        }
        Vec::from_iter(self.stages.last().map(|stage| match stage.report.headline() {
            headline if headline.is_empty() => format!("{} {}", stage.name, stage.status.word()),
            headline => format!("{}: {headline}", stage.name),
        }))
    }

    fn html(&self, links: Links) -> Html {
        let regressions = self
            .regression_lines()
            .into_iter()
            .map(|line| warning(format!("Regression in {line}")));
        let choice = self.base_choice.iter().map(|choice| remark(format!("The base is {choice}.")));
        let notes = self
            .notes
            .iter()
            .map(String::as_str)
            .chain(self.bench_hint())
            .map(|note| remark(format!("Note: {note}.")));
        let original = self
            .rerun_of
            .map(|run| link(links.pages.run_link(run), format!("A rerun of run {run}")));
        let may_pass =
            self.regressions.is_empty() && self.stage_results().all(|(_, failed)| !failed);
        let later = self
            .later_stages
            .iter()
            .map(|name| html!(r#"<p class="later">{} <b>{}</b></p>"#, status("not run"), name));
        let series = self
            .series
            .iter()
            .map(|name| link(links.pages.series_link(name), format!("The history of {name}")));
        join([
            join(regressions),
            tiles([self.candidate.tile("Candidate"), self.base.tile("Base")]),
            join(choice.chain(notes)),
            row(series.chain(original)),
            card("Stages", join([stages::list(&self.stages, None, links), join(later)])),
            card(
                if may_pass { "For the commit message" } else { "Results" },
                copyable(&self.block().to_string()),
            ),
            card("Uncommitted changes", copyable(&self.diff)),
        ])
    }

    fn junit_cases(&self, class: &str) -> Vec<TestCase> {
        let mut cases = Vec::new();
        for stage in &self.stages {
            let (message, text) = (stage.report.headline(), stage.report.to_string());
            cases.push(junit::case(class, &stage.name, Some(stage.status), &message, &text));
            cases.extend(stage.report.findings().junit_cases(&format!("{class}.{}", stage.name)));
        }
        cases.extend(self.later_stages.iter().map(|name| junit::case(class, name, None, "", "")));
        cases
    }

    fn markdown(&self) -> String {
        let mut text = String::new();
        for StageReport { name, status, report, .. } in &self.stages {
            let found = Some(report.headline()).filter(|found| !found.is_empty());
            let found = found.map(|found| format!(": {}", span(&found))).unwrap_or_default();
            _ = writeln!(text, "- {} {} {}{found}", sign(*status), span(name), status.word());
        }
        text + "\n"
    }

    fn announcement(&self, status: RunStatus) -> Option<Vec<String>> {
        let mut lines: Vec<_> =
            self.regression_lines().iter().map(|line| format!("Regression in {line}")).collect();
        if lines.is_empty() {
            let since = self.previous_commit.as_deref();
            lines.extend(since.map(|since| format!("Commits: {}", self.range(Some(since)))));
            lines.extend(self.headline());
        }
        lines.extend(self.rerun_of.map(|run| format!("A rerun of run {run}")));
        // Only a night whose commit was tested already ends as done.
        (status != RunStatus::Done).then_some(lines)
    }

    fn is_regression(&self) -> bool {
        !self.regressions.is_empty()
    }

    fn listing(&self) -> Option<Listing> {
        if self.candidate.commit.is_empty() || self.base.commit.is_empty() || self.stages.is_empty()
        {
            return None;
        }
        let title = self.title(self.candidate.short(), self.base.short());
        let mut search = format!("{title} {}", self.candidate.commit);
        let starts = self.regression_details.iter().map(|regression| &regression.since);
        for since in starts.chain([&self.previous_commit]).flatten() {
            search += &format!(" {}", self.range(Some(since)));
        }
        Some(Listing { title, search })
    }

    fn stages(&self) -> &[StageReport] {
        &self.stages
    }
}
