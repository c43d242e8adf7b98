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
    fn sizes_are_binary_and_a_bare_number_is_mib() {
        for text in ["512", "512M", "512mb", "512 MiB", "0.5G", "524288k", "536870912B"] {
            assert_eq!(parse_size(text).unwrap(), 512 << 20, "{text}");
        }
        for text in ["", "-1", "M", "12x", "1e30", "nan", "inf"] {
            assert!(parse_size(text).is_err(), "{text}");
        }
    }
}
