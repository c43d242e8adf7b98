//! A time control that is accepted is read back from the form that PGN's tag gives it.
#![no_main]

use plyfleet_proto::v1::{EngineSpec, SearchLimits};

fn limits(tc: &str) -> Option<SearchLimits> {
    let engine = EngineSpec::from_keys(["cmd=builtin", &format!("tc={tc}")]).ok()?;
    engine.check().ok().and(engine.limits)
}

libfuzzer_sys::fuzz_target!(|text: &str| {
    if let Some(read) = limits(text) {
        assert_eq!(limits(&read.time_control()), Some(read));
    }
});
