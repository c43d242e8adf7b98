//! Charts as SVG. Places are percentages, so a chart fits any width and its type keeps its size.

use super::{Html, join};
use crate::figures::amount;

/// What is to be drawn, in the data's own units.
#[derive(Default)]
pub struct Chart {
    /// For those who cannot see it.
    pub description: String,
    pub line: Vec<(f64, f64)>,
    pub levels: Vec<Level>,
    pub marks: Vec<Mark>,
    /// Names along the bottom; round numbers if there are none.
    pub names: Vec<(f64, String)>,
}

/// A dashed line across the chart.
pub struct Level {
    pub y: f64,
    pub name: String,
    /// A class of the style sheet.
    pub tone: &'static str,
}

/// A measurement with its interval, which links to its run.
pub struct Mark {
    pub x: f64,
    pub y: Height,
    pub target: String,
    pub name: String,
    pub is_alarm: bool,
}

#[derive(Clone, Copy)]
pub enum Height {
    /// The interval's low end, the value and the high end.
    At([f64; 3]),
    Bottom,
    Top,
}

impl Height {
    pub fn interval(self) -> Option<[f64; 3]> {
        if let Self::At(interval) = self { Some(interval) } else { None }
    }
}

struct Axis {
    low: f64,
    high: f64,
}

impl Axis {
    /// Spans the values, with `margin` of that span to spare at each end.
    fn over(values: impl Iterator<Item = f64>, margin: f64) -> Self {
        let ends = values.map(|value| (value, value)).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)));
        let (low, high) = ends.unwrap_or_default();
        let spare = if high - low > 1e-9 { (high - low) * margin } else { 1.0 };
        Self { low: low - spare, high: high + spare }
    }

    fn percent(&self, value: f64) -> f64 {
        100.0 * (value - self.low) / (self.high - self.low)
    }

    /// At most six round values, with their names.
    fn ticks(&self) -> Vec<(f64, String)> {
        let least_step = (self.high - self.low) / 5.0;
        let unit = 10f64.powf(least_step.log10().floor());
        let steps = [1.0, 2.0, 5.0].map(|factor| factor * unit);
        let step = steps.into_iter().find(|&step| step >= least_step).unwrap_or(10.0 * unit);
        let decimals = (-step.log10().floor()).clamp(0.0, 12.0) as usize;
        let values = (0..6).map(|tick| ((self.low / step).ceil() + f64::from(tick)) * step);
        let name = |value: f64| match value {
            1e6.. => amount(value),
            _ => format!("{:.decimals$}", value + 0.0),
        };
        values.filter(|&value| value <= self.high).map(|value| (value, name(value))).collect()
    }
}

impl Chart {
    pub fn draw(&self) -> Html {
        let xs = self.line.iter().map(|point| point.0).chain(self.names.iter().map(|name| name.0));
        let xs = xs.chain(self.marks.iter().map(|mark| mark.x));
        let across = Axis::over(xs, if self.marks.is_empty() { 0.0 } else { 0.05 });
        let ys = self.line.iter().map(|point| point.1).chain(self.levels.iter().map(|it| it.y));
        let up = Axis::over(
            ys.chain(self.marks.iter().filter_map(|mark| mark.y.interval()).flatten()),
            0.12,
        );
        let x = |value| format!("{:.2}", across.percent(value));
        let y = |value| format!("{:.2}", 100.0 - up.percent(value));

        let levels = self.levels.iter().map(|level| {
            html!(
                r#"<g class="level {0}"><line x2="100%" y1="{1}%" y2="{1}%"/><text x="6" y="{1}%" dy="-5">{2}</text></g>"#,
                level.tone,
                y(level.y),
                level.name
            )
        });
        // Half the height of a mark, which has to stay inside the chart.
        let inset = 0.065 * (up.high - up.low);
        let marks = self.marks.iter().map(|mark| {
            let interval = match mark.y {
                Height::At(interval) => interval,
                Height::Bottom => [up.low + inset; 3],
                Height::Top => [up.high - inset; 3],
            };
            let [low, value, high] = interval.map(y);
            let dot = match mark.is_alarm {
                true => html!(r#"<text class="alarm" x="{}%" y="{}%">▼</text>"#, x(mark.x), value),
                false => html!(r#"<circle cx="{}%" cy="{}%" r="4"/>"#, x(mark.x), value),
            };
            let whisker =
                html!(r#"<line x1="{0}%" x2="{0}%" y1="{1}%" y2="{2}%"/>"#, x(mark.x), low, high);
            // The table below has the same links, so the keyboard passes these over.
            html!(
                r#"<a class="mark" tabindex="-1" href="{}"><title>{}</title>{}{}</a>"#,
                mark.target,
                mark.name,
                whisker,
                dot
            )
        });
        let names = if self.names.is_empty() { across.ticks() } else { self.names.clone() };
        let x_ticks = names.into_iter().map(|(value, name)| {
            html!(r#"<text x="{}%" y="100%" dy="18">{}</text>"#, x(value), name)
        });
        let y_ticks = up.ticks().into_iter().map(|(value, name)| {
            html!(
                r#"<line x2="100%" y1="{0}%" y2="{0}%"/><text x="-8" y="{0}%">{1}</text>"#,
                y(value),
                name
            )
        });
        let points = self.line.iter().map(|point| html!("{},{} ", x(point.0), y(point.1)));
        html!(
            r#"<div class="chart"><svg role="img" aria-label="{}">
<g class="y-axis">{}</g>
<g class="x-axis"><line x2="100%" y1="100%" y2="100%"/>{}</g>
<svg viewBox="0 0 100 100" preserveAspectRatio="none"><polyline points="{}"/></svg>
<g>{}</g>
<g>{}</g>
</svg></div>"#,
            self.description,
            join(y_ticks),
            join(x_ticks),
            join(points),
            join(levels),
            join(marks)
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ticks_are_round_and_lie_on_the_axis() {
        let names = |low, high| {
            let ticks = Axis { low, high }.ticks().into_iter();
            ticks.map(|(_, name)| name).collect::<Vec<_>>().join(" ")
        };
        assert_eq!(names(-3.6, 3.6), "-2 0 2");
        assert_eq!(names(0.0, 200_000.0), "0 50000 100000 150000 200000");
        assert_eq!(names(-0.01, 0.07), "0.00 0.02 0.04 0.06");
    }
}
