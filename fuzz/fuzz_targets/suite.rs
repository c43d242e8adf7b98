//! A suite that is read, in any form, has the same positions and counts when it is written as EPD.
#![no_main]

use plyfleet_suites::suite::Suite;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let Ok(suite) = Suite::parse(text) else { return };
    for case in suite.cases {
        let counts = case.counts.iter().map(|(depth, nodes)| format!(" ;D{depth} {nodes}"));
        let line = format!("{}{}", case.board, counts.collect::<String>());
        let again = &Suite::parse(&line).unwrap().cases[0];
        assert_eq!((again.board.pack(), &again.counts), (case.board.pack(), &case.counts));
    }
});
