//! Time controls, in the notation of fastchess and cutechess-cli.

use std::fmt;

use crate::{
    KeyError, Setting,
    keys::milliseconds,
    v1::{ClockStage, EngineSpec, SearchLimits},
};

impl SearchLimits {
    /// Whether a clock runs from move to move.
    pub fn has_clock(&self) -> bool {
        self.base_ms > 0 || self.increment_ms > 0
    }

    /// Whether an engine can lose on time.
    pub fn is_timed(&self) -> bool {
        self.has_clock() || self.move_ms > 0
    }

    /// The time control as PGN's tag has it, such as `40/60+0.6`; `-` if there is none.
    pub fn time_control(&self) -> String {
        let seconds = |ms: u64| ms as f64 / 1000.0;
        if self.move_ms > 0 {
            return format!("{}/move", seconds(self.move_ms));
        } else if !self.has_clock() {
            return "-".into();
        }
        let mut text = seconds(self.base_ms).to_string();
        if self.period_moves > 0 {
            text = format!("{}/{text}", self.period_moves);
        }
        if self.increment_ms > 0 {
            text = format!("{text}+{}", seconds(self.increment_ms));
        }
        text
    }

    /// Takes the clock from `tc=[MOVES/][MINUTES:]SECONDS[+INCREMENT]` or `tc=inf`. More stages may follow
    /// after commas, and are returned.
    pub(crate) fn set_clock(&mut self, tc: Setting) -> Result<Vec<ClockStage>, KeyError> {
        if tc.value.starts_with("hg") {
            return Err(tc.refuse("UCI cannot tell an engine of an hourglass"));
        }
        let stage = |text: &str| {
            let (moves, base_ms, increment_ms) =
                parse_clock(text.trim()).filter(|it| it.1 + it.2 > 0)?;
            Some(ClockStage { moves, base_ms, increment_ms })
        };
        let stages = match tc.value {
            "inf" | "infinite" => Some(vec![ClockStage::default()]),
            text => text.split(',').map(stage).collect(),
        };
        let mut stages = stages.ok_or_else(|| {
            tc.refuse("expected [MOVES/]SECONDS[+INCREMENT] above zero, such as 8+0.08, or inf")
        })?;
        if stages.iter().rev().skip(1).any(|stage| stage.moves == 0) {
            return Err(
                tc.refuse("a stage cannot follow one without MOVES/; write a point for decimals")
            );
        }
        self.begin_stage(stages.remove(0));
        Ok(stages)
    }

    /// Makes its clock that of a stage.
    pub fn begin_stage(&mut self, stage: ClockStage) {
        (self.period_moves, self.base_ms, self.increment_ms) =
            (stage.moves, stage.base_ms, stage.increment_ms);
    }
}

impl EngineSpec {
    /// The stages of its clock, from the first.
    pub fn stages(&self) -> impl Iterator<Item = ClockStage> {
        let SearchLimits { period_moves: moves, base_ms, increment_ms, .. } =
            self.limits.unwrap_or_default();
        [ClockStage { moves, base_ms, increment_ms }]
            .into_iter()
            .chain(self.later_stages.iter().copied())
    }

    /// Its time control as PGN's tag has it, with colons between the stages.
    pub fn time_control(&self) -> String {
        let text = |stage| {
            let mut limits = self.limits.unwrap_or_default();
            limits.begin_stage(stage);
            limits.time_control()
        };
        Vec::from_iter(self.stages().map(text)).join(":")
    }

    /// The limit that matters most, as a result block names it.
    pub fn limit_text(&self) -> String {
        if self.later_stages.is_empty() {
            self.limits.unwrap_or_default().to_string()
        } else {
            self.time_control()
        }
    }
}

fn parse_clock(text: &str) -> Option<(u32, u64, u64)> {
    let seconds = |text: &str| milliseconds(text.strip_suffix('s').unwrap_or(text), 1.0);
    let (moves, text) = text.split_once('/').unwrap_or(("0", text));
    let moves = if matches!(moves, "inf" | "infinite") { "0" } else { moves };
    let (base, increment) = text.split_once('+').unwrap_or((text, "0"));
    let (minutes, base) = base.split_once(':').unwrap_or(("0", base));
    Some((moves.parse().ok()?, milliseconds(minutes, 60.0)? + seconds(base)?, seconds(increment)?))
}

/// The limit that matters most, as a result block names it.
impl fmt::Display for SearchLimits {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self { depth: 1.., .. } if !self.is_timed() => write!(f, "{} plies", self.depth),
            Self { nodes: 1.., .. } if !self.is_timed() => write!(f, "{} nodes", self.nodes),
            _ => f.write_str(&self.time_control()),
        }
    }
}
