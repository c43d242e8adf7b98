//! Sizes and times on the command line.

use std::time::Duration;

use anyhow::{Context, Result, anyhow};

/// Sizes are binary however they are spelt, and a bare number is MiB.
pub(crate) fn parse_size(text: &str) -> Result<u64> {
    let lower = text.trim().to_lowercase();
    let number = lower.trim_end_matches(char::is_alphabetic);
    let shift = match lower[number.len()..].trim_end_matches("ib").trim_end_matches('b') {
        "" if lower.ends_with('b') => Some(0),
        "k" => Some(10),
        "" | "m" => Some(20),
        "g" => Some(30),
        "t" => Some(40),
        _ => None,
    };
    let bytes = number.trim().parse::<f64>().ok().zip(shift);
    let bytes = bytes.map(|(number, shift)| number * (1u64 << shift) as f64);
    let bytes = bytes.filter(|bytes| (0.0..1e16).contains(bytes));
    bytes.map(|bytes| bytes as u64).context("expected a size such as 512M or 4G")
}

/// A whole number, perhaps with k, M or G for powers of ten.
pub(crate) fn parse_amount(text: &str) -> Result<u64> {
    let text = text.trim().replace('_', "");
    let units = [("k", 1e3), ("K", 1e3), ("M", 1e6), ("m", 1e6), ("G", 1e9), ("g", 1e9), ("", 1.0)];
    let scaled = |(unit, scale): (&str, f64)| {
        Some(text.strip_suffix(unit)?.trim_end().parse::<f64>().ok()? * scale)
    };
    let amount = units
        .into_iter()
        .find_map(scaled)
        .filter(|it| (1.0..1e15).contains(it) && (it - it.round()).abs() < 1e-3);
    amount
        .map(|it| it.round() as u64)
        .context("expected a whole number above 0, such as 5000, 250k or 1.5G")
}

/// A bare number is seconds.
pub(crate) fn parse_duration(text: &str) -> Result<Duration> {
    let bare = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    let time = bare.map_or_else(|| humantime::parse_duration(text), Ok);
    let time = time.map_err(|error| anyhow!("{error}; expected a time such as 30s, 5m or 2h"))?;
    // A time that can be added to any clock.
    Ok(time.min(Duration::from_secs(1 << 32)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn amounts_are_in_powers_of_ten() {
        for text in ["1500000", "1_500_000", "1500k", "1.5M", "0.0015G", "1.5e6"] {
            assert_eq!(parse_amount(text).unwrap(), 1_500_000, "{text}");
        }
        assert!(
            ["", "0", "1.5", "1,5M", "-1k", "M", "inf"]
                .iter()
                .all(|text| parse_amount(text).is_err())
        );
    }

    #[test]
    fn sizes_are_binary_and_a_bare_number_is_mib() {
        for text in ["512", "512M", "512mb", "512 MiB", "0.5G", "524288k", "536870912B"] {
            assert_eq!(parse_size(text).unwrap(), 512 << 20, "{text}");
        }
        for text in ["", "-1", "M", "12x", "1e30", "nan", "inf"] {
            assert!(parse_size(text).is_err(), "{text}");
        }
    }
}
