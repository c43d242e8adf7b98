//! A file of UCI options, a file of parameters to tune, and the amounts that flags take.
#![no_main]

macro_rules! note {
    ($($format:tt)*) => {
        _ = format!($($format)*)
    };
}

// The program is no library, so its readers are compiled here again.
#[allow(dead_code)]
#[path = "../../cli/src/parameters.rs"]
mod parameters;
#[path = "../../cli/src/units.rs"]
mod units;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, text).unwrap();
    let options = plyfleet_client::read_options(&file).unwrap_or_default();
    if let Ok(mut parameters) = plyfleet_client::parse_parameters(text) {
        assert!(parameters.iter().all(|it| (it.min..=it.max).contains(&it.start)));
        _ = parameters::start_from(&mut parameters, &options);
    }
    if let Ok(amount) = units::parse_amount(text) {
        assert_eq!(units::parse_amount(&amount.to_string()).unwrap(), amount);
    }
    _ = (units::parse_size(text), units::parse_duration(text));
});
