//! An xboard engine's `feature` lines, and an engine's answer to a perft command.
//!
//! The worker keeps these readers to itself. They are compiled here again, over a channel that
//! replays the input.
#![no_main]
#![allow(dead_code)]

#[path = "../../worker/src/uci/perft/answer.rs"]
mod answer;
#[path = "../../worker/src/xboard/features.rs"]
mod features;
#[path = "../../worker/src/uci/options.rs"]
mod options;

use std::time::Duration;

use channel::Channel;

struct PerftReply {
    total: u128,
    rows: Vec<(String, u128)>,
}

mod uci {
    pub(crate) mod options {
        pub(crate) use crate::options::DeclaredOption;
    }

    pub(crate) mod engine {
        pub(crate) const MAX_OPTIONS: usize = 100;
    }
}

mod player {
    pub(crate) type Stop<'a> = &'a dyn Fn() -> bool;

    #[derive(Debug)]
    pub(crate) enum EngineError {
        Failed(plyfleet_proto::v1::Ending, String),
        Stopped,
    }
}

mod channel {
    use std::{str::Lines, time::Duration};

    use plyfleet_proto::v1::Ending;

    use crate::player::{EngineError, Stop};

    pub(crate) struct Channel<'a>(pub(crate) Lines<'a>);

    impl Channel<'_> {
        pub(crate) fn line(&mut self, _: &mut Wait) -> Result<&[u8], EngineError> {
            let line = self.0.next().map(str::as_bytes);
            line.ok_or(EngineError::Failed(Ending::Stall, String::new()))
        }

        pub(crate) fn has_line_within(&mut self, _: Duration, _: Stop) -> bool {
            self.0.clone().next().is_some_and(|line| !line.is_empty())
        }

        pub(crate) fn unfinished_line(&mut self) -> String {
            String::new()
        }

        pub(crate) fn send(&mut self, _: &str, _: Duration, _: Stop) -> Result<(), EngineError> {
            Ok(())
        }

        pub(crate) fn interrupt(&mut self, _: &str) {}
    }

    pub(crate) struct Wait;

    impl Wait {
        pub(crate) fn new(_: &str, _: Duration, _: Stop) -> Self {
            Self
        }

        pub(crate) fn elapsed(&self) -> Duration {
            Duration::ZERO
        }

        pub(crate) fn shorten(&mut self, _: &str, _: Duration) {}
    }
}

libfuzzer_sys::fuzz_target!(|text: &str| {
    let (limit, stop) = (Duration::ZERO, &|| false);
    let channel = || Channel(text.lines());
    if let Ok(features) = features::Features::read(&mut channel(), &<_>::default(), limit, stop) {
        for option in &features.options {
            let command = features.option_command(&option.name, Some(&option.default));
            assert_eq!(command.lines().count(), 1);
        }
    }
    if let Ok(reading) = answer::learn(&mut channel(), true, limit, stop) {
        _ = answer::read(&mut channel(), &reading, answer::SAMPLE_DEPTH, limit, stop);
    }
});
