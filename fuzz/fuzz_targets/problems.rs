//! A test suite. Every move that is read can be written.
#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| {
    for problem in plyfleet_suites::problems::parse(text).into_iter().flat_map(|read| read.0) {
        for &mv in problem.best.iter().chain(&problem.avoid) {
            assert_eq!(problem.board.parse_uci(&problem.board.uci(mv)).ok(), Some(mv));
        }
    }
});
