//! Each line is a key. An engine that passes its check has no text that could start another UCI line.
#![no_main]

use plyfleet_proto::v1::EngineSpec;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let Ok(engine) = EngineSpec::from_keys(text.split('\n')) else { return };
    if engine.check().is_ok() {
        let options = engine.options.iter().flat_map(|option| [&option.name, &option.value]);
        assert!(options.chain(&engine.init_lines).all(|text| !text.contains(['\r', '\n'])));
    }
});
