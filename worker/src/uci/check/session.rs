//! An engine under trial: what is said to it, and the complaints that come of that.

use std::time::Duration;

use plyfleet_engine::{Board, Game};
use plyfleet_proto::v1::{CheckOutcome, Complaint, Ending, EngineSpec, GameRules, WarningKind};

use crate::{
    channel::Wait,
    player::{BestMove, EngineError, Reply, Stop},
    sandbox::Confinement,
    uci::{
        StartError,
        engine::{UciEngine, or_default},
        search::SearchReader,
    },
};

/// For an answer that should come at once, or after a short search. `timeout=` replaces it.
const PATIENCE: Duration = Duration::from_secs(5);

/// How many of the lines that came last are shown between two that were sent.
const SHOWN_ANSWERS: usize = 3;

/// A step has gone wrong so that the engine is of no more use. It has been complained of.
pub(super) struct Broken;

pub(super) type Step<T = ()> = Result<T, Broken>;

/// A kind of finding, and whether it is an error.
#[derive(Clone, Copy)]
pub(super) struct Kind(&'static str, bool);

pub(super) const fn error(name: &'static str) -> Kind {
    Kind(name, true)
}

pub(super) const fn warning(name: &'static str) -> Kind {
    Kind(name, false)
}

pub(super) struct Session<'a> {
    pub(super) spec: &'a EngineSpec,
    confinement: &'a Confinement,
    stop: Stop<'a>,
    pub(super) engine: UciEngine,
    pub(super) outcome: CheckOutcome,
    pub(super) patience: Duration,
    is_broken: bool,
    /// What the step tries, in words that follow "when".
    doing: String,
    pub(super) lines: Vec<String>,
    reader: SearchReader,
    pub(super) game: Game,
}

/// An option that the engine lacks is a finding.
fn rules() -> GameRules {
    GameRules { skip_bad_options: true, ..GameRules::default() }
}

impl<'a> Session<'a> {
    pub(super) fn start(
        spec: &'a EngineSpec,
        confinement: &'a Confinement,
        stop: Stop<'a>,
    ) -> Result<Self, StartError> {
        // Its limit plays no part here.
        let unlimited = EngineSpec { limits: None, ..spec.clone() };
        Ok(Self {
            engine: UciEngine::start(spec, &rules(), confinement, None, stop)?,
            reader: SearchReader::new(&unlimited, &GameRules::default())?,
            patience: or_default(spec.waits.unwrap_or_default().search_ms, PATIENCE),
            game: Game::new(Board::start()),
            outcome: CheckOutcome::default(),
            is_broken: false,
            doing: String::new(),
            lines: Vec::new(),
            spec,
            confinement,
            stop,
        })
    }

    /// Takes a step as a new game, with a fresh engine if the last one was broken.
    pub(super) fn step<T>(
        &mut self,
        doing: &str,
        step: impl FnOnce(&mut Self) -> Step<T>,
    ) -> Option<T> {
        if self.is_broken {
            self.engine =
                UciEngine::start(self.spec, &rules(), self.confinement, None, self.stop).ok()?;
        }
        (self.doing, self.lines) =
            ("a game begins".into(), vec!["> ucinewgame".into(), "> isready".into()]);
        self.engine.waits.new_game_ms =
            or_default(self.engine.waits.new_game_ms, 2 * self.patience).as_millis() as u64;
        let ready =
            self.engine.new_game(self.stop).map_err(|it| self.failure(it, error("no_readyok")));
        let taken = ready.and_then(|()| {
            (self.doing, self.lines) = (doing.into(), Vec::new());
            step(self)
        });
        self.is_broken = taken.is_err();
        taken.ok()
    }

    pub(super) fn complain(
        &mut self,
        Kind(kind, is_error): Kind,
        detail: impl Into<String>,
    ) -> Broken {
        let lines = self.lines[self.lines.len().saturating_sub(20)..].to_vec();
        self.outcome.complaints.push(Complaint {
            kind: kind.into(),
            is_error,
            detail: detail.into(),
            lines,
        });
        Broken
    }

    /// `if_silent` is the kind of finding if the engine still runs.
    fn failure(&mut self, failure: EngineError, if_silent: Kind) -> Broken {
        let EngineError::Failed(ending, detail) = failure else { return Broken };
        let kind = match ending {
            Ending::Stall => if_silent,
            Ending::Crash => error("crash"),
            _ => error("bad_output"),
        };
        let errors = self.engine.channel.recent_output().1;
        self.lines.extend(
            errors
                .lines()
                .next_back()
                .filter(|_| ending == Ending::Crash)
                .map(|it| format!("stderr: {it}")),
        );
        self.complain(kind, format!("when {}: {detail}", self.doing))
    }

    /// Sends a line, and keeps what has arrived.
    pub(super) fn say(&mut self, line: &str) -> Step {
        self.lines.push(format!("> {line}"));
        let line = format!("{line}\n");
        // Only a `position` is too long for one write, and nothing is awaited then.
        if line.starts_with("position") {
            let sent = self.engine.channel.send(&line, self.patience, self.stop);
            return sent.map_err(|it| self.failure(it, error("no_readyok")));
        }
        self.engine.channel.interrupt(&line);
        Ok(())
    }

    /// Sends a position, such as `startpos moves e2e4`, and begins a search of it.
    pub(super) fn go(&mut self, position: &str, limits: &str) -> Step {
        let (start, moves) = position.split_once(" moves ").unwrap_or((position, ""));
        self.game = Game::new(
            start.trim_start_matches("fen ").parse().expect("a trial's position is legal"),
        );
        for text in moves.split_ascii_whitespace() {
            let mv = self.game.board().parse_uci(text).expect("a trial's moves are legal");
            self.game.play(mv).expect("parsed moves are legal");
        }
        self.say(&format!("position {position}"))?;
        self.ready()?;
        self.reader.begin();
        self.say(&format!("go {limits}"))
    }

    /// Reads up to a line that begins with one of `words`, and returns it with the time that it took.
    fn read(
        &mut self,
        words: &[&'static str],
        limit: Duration,
    ) -> Result<(String, Duration), EngineError> {
        let mut wait = Wait::new(words[0], limit, self.stop);
        loop {
            let line = String::from_utf8_lossy(self.engine.channel.line(&mut wait)?).into_owned();
            let answers = self.lines.iter().rev().take_while(|it| it.starts_with('<')).count();
            if answers >= SHOWN_ANSWERS {
                self.lines.remove(self.lines.len() - answers);
            }
            self.lines.push(format!("< {}", &line[..line.floor_char_boundary(300)]));
            match line.split_ascii_whitespace().next() {
                Some("info") if !line.starts_with("info string") => {
                    self.reader.add_info(&line, &self.game)
                }
                Some(word) if words.contains(&word) => {
                    return Ok((line, wait.elapsed().saturating_sub(wait.delay)));
                }
                _ => {}
            }
        }
    }

    /// The same, where silence for `limit` is a finding of this kind.
    pub(super) fn expect(
        &mut self,
        words: &[&'static str],
        limit: Duration,
        if_silent: Kind,
    ) -> Step<(String, Duration)> {
        self.read(words, limit).map_err(|it| self.failure(it, if_silent))
    }

    /// The line that begins with `word`, if one comes within `limit`.
    pub(super) fn listen(&mut self, word: &'static str, limit: Duration) -> Step<Option<String>> {
        match self.read(&[word], limit) {
            Err(EngineError::Failed(Ending::Stall, _)) => Ok(None),
            read => read.map(|it| Some(it.0)).map_err(|it| self.failure(it, error("no_bestmove"))),
        }
    }

    /// Waits for `readyok`, while no search is under way.
    pub(super) fn ready(&mut self) -> Step {
        self.say("isready")?;
        if self.expect(&["readyok", "bestmove"], 2 * self.patience, error("no_readyok"))?.0
            != "readyok"
        {
            let detail = format!("when {}: it sends `bestmove` without a `go`", self.doing);
            return Err(self.complain(error("extra_bestmove"), detail));
        }
        // Only what went wrong is worth showing.
        let asked = self.lines.iter().rposition(|line| line == "> isready");
        self.lines.truncate(asked.unwrap_or(usize::MAX));
        Ok(())
    }

    /// Waits for the end of the search, and checks its move and its lines.
    pub(super) fn best_move(&mut self, limit: Duration, if_silent: Kind) -> Step<Reply> {
        let (line, elapsed) = self.expect(&["bestmove"], limit, if_silent)?;
        let mut words = line.split_ascii_whitespace().skip(1);
        let best_move = self.reader.best_move(words.next().unwrap_or_default(), &self.game);
        let reply = Reply { elapsed, ..self.reader.finish(best_move, "") };
        let BestMove::Legal(mv) = reply.best_move else {
            return Err(self.complain(
                error("illegal_move"),
                format!("when {}: its move is not legal", self.doing),
            ));
        };
        if let (Some("ponder"), Some(next)) = (words.next(), words.next())
            && !matches!(next, "0000" | "(none)")
            && self.game.board().after_unchecked(mv).parse_uci(next).is_err()
        {
            self.complain(warning("illegal_ponder_move"), "the move after `ponder` is not legal");
        }
        // A line may run into a draw that the engine does not look for.
        let is_plain =
            |kind| !matches!(kind, WarningKind::PvAfterThreefold | WarningKind::PvAfterFiftyMoves);
        for flaw in reply.warnings.iter().filter(|it| is_plain(it.kind())) {
            let kind = flaw.kind().word();
            let sent = self.lines.iter().filter(|line| line.starts_with('>')).cloned();
            let lines = sent.chain([format!("< {}", flaw.line), format!("< {line}")]).collect();
            let detail = format!("a search has this flaw: {}", kind.replace('_', " "));
            self.outcome.complaints.push(Complaint { kind, is_error: false, detail, lines });
        }
        self.ready()?;
        Ok(reply)
    }

    /// A search that every engine can make, and that takes a moment.
    pub(super) fn short_search(&mut self, position: &str) -> Step<Reply> {
        self.go(position, "wtime 1000 btime 1000 winc 0 binc 0")?;
        self.best_move(2 * self.patience, error("no_bestmove"))
    }
}
