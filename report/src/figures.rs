//! Numbers as people read them, the same in the terminal and on a page.

use crate::stats::Estimates;

/// A share, rounded down so that it is never 100% too early.
pub fn percent(fraction: f64) -> String {
    format!("{:.1}%", (fraction * 1000.0).floor() / 10.0)
}

/// A search limit. JSON and the result block keep fastchess's "1 plies", which programs read.
pub fn limit(text: &str) -> &str {
    match text {
        "1 plies" => "1 ply",
        "1 nodes" => "1 node",
        other => other,
    }
}

/// A number with a metric prefix once it is long.
pub fn amount(number: f64) -> String {
    match number {
        _ if number < 100.0 && number.fract() != 0.0 => format!("{number:.2}"),
        ..1e6 => format!("{number:.0}"),
        ..1e21 => {
            let thousands = number.log10() as usize / 3;
            let prefix = ["", "k", "M", "G", "T", "P", "E", "Z"][thousands];
            format!("{:.2}{prefix}", number / 1000f64.powi(thousands as i32))
        }
        _ => format!("{number:.2e}"),
    }
}

/// A time in its two largest units.
pub fn duration(seconds: f64) -> String {
    let whole = seconds as u64;
    match whole {
        ..60 if seconds.fract() == 0.0 => format!("{whole}s"),
        ..60 => format!("{seconds:.2}s"),
        60..3600 => format!("{}m {}s", whole / 60, whole % 60),
        3600..86_400 => format!("{}h {}m", whole / 3600, whole / 60 % 60),
        86_400..63_115_200 => format!("{}d {}h", whole / 86_400, whole / 3600 % 24),
        _ => format!("{} years", amount((seconds / 31_557_600.0).round())),
    }
}

/// An estimate with half the width of its interval, such as `+3.2 ± 4.1`.
#[doc(hidden)]
pub fn elo(value: Option<f64>, error: Option<f64>) -> String {
    let error = error.map(|error| format!(" ± {error:.1}")).unwrap_or_default();
    value.map_or("n/a".into(), |value| signed(value, 1) + &error)
}

/// A number with its sign, which is never `-0.0`.
#[doc(hidden)]
pub fn signed(value: f64, decimals: u8) -> String {
    let scale = 10f64.powi(decimals.into());
    // Adding zero turns -0 into 0.
    format!("{:+.*}", decimals.into(), (value * scale).round() / scale + 0.0)
}

/// An SPRT's estimate, to two digits, since it is good for no more.
#[doc(hidden)]
pub fn games_left(games: f64) -> String {
    format!("about {} to go", counted(roughly(games), "game"))
}

pub(crate) fn roughly(number: f64) -> u64 {
    let unit = 10f64.powf((number.max(1.0).log10().floor() - 1.0).max(0.0));
    ((number / unit).round() * unit) as u64
}

impl Estimates {
    /// Such as `+3.2 ± 4.1`, or `+337.7 (+166.1 to +1199.8)` where that would mislead.
    pub(crate) fn elo_text(&self) -> String {
        match self.lopsided_range() {
            Some((low, high)) => format!("{} ({})", elo(self.elo, None), elo_range(low, high)),
            None => elo(self.elo, self.elo_error),
        }
    }
}

pub(crate) fn elo_range(low: f64, high: f64) -> String {
    format!("{} to {}", elo(Some(low), None), elo(Some(high), None))
}

/// Such as `4,865,609`.
#[doc(hidden)]
pub fn grouped(number: impl Into<u128>) -> String {
    let digits = number.into().to_string();
    let groups = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy);
    groups.collect::<Vec<_>>().join(",")
}

/// Such as `1 game` or `1,200 games`.
#[doc(hidden)]
pub fn counted(number: u64, noun: &str) -> String {
    format!("{} {noun}{}", grouped(number), if number == 1 { "" } else { "s" })
}
