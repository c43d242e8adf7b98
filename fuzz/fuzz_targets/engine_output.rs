//! Lines from a UCI engine. What is kept of them is bounded and fits a game's record, a `bestmove`
//! that is read is legal, and an option is set with one line at most.
#![no_main]

// The worker keeps these readers to itself.
#[allow(dead_code)]
#[path = "../../worker/src/uci/info.rs"]
mod info;
#[allow(dead_code)]
#[path = "../../worker/src/uci/options.rs"]
mod options;

use plyfleet_engine::Board;
use plyfleet_proto::Score;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let mut board = Board::start();
    let (mut search, mut declared) = (info::SearchInfo::default(), Vec::new());
    for line in text.lines() {
        let mut words = line.split_ascii_whitespace();
        match words.next() {
            Some("info") => search.update(&info::InfoLine::parse(line), text.len() % 50),
            Some("option") => declared.push(options::DeclaredOption::parse(words)),
            Some("bestmove") => {
                let Ok(mv) = board.parse_uci(words.next().unwrap_or("")) else { continue };
                assert!(board.legal_moves().contains(&mv));
                board.play_unchecked(mv);
                search.score = search.score.map(info::flipped);
            }
            _ => {}
        }
        assert_eq!(Score::decode(Score::encode(search.score)), search.score);
        assert!(search.detail.pv.is_ascii() && search.detail.pv.len() < 200);
    }
    for option in declared.iter().take(8) {
        for (name, value) in [(&option.name, &*option.default), (&option.default, "1")] {
            if let Ok(command) = options::command(&declared, name, value) {
                assert!(command.lines().count() <= 1 && !command.contains('\r'));
            }
        }
    }
});
