//! Playing games over xboard's protocol, version 2.

mod features;
mod setup;

use std::time::Duration;

use plyfleet_engine::{Board, Color, Game, Move};
use plyfleet_proto::{
    Score,
    v1::{Ending, EngineIdentity, EngineSpec, Fault, GameResult, GameRules},
};

use crate::{
    arbiter::{GameState, Verdict},
    channel::{Channel, Streams, Wait},
    player::{BestMove, EngineError, Player, Reply, Stop},
    process::Cores,
    sandbox::Confinement,
    uci::{
        OVERRUN_GRACE, StartError,
        engine::{DEFAULT_SILENCE, DEFAULT_STARTUP, excerpt, launch, or_default, settings},
        unclocked_wait,
    },
};
use features::Features;

/// A draw may be claimed just before the move that brings it about.
const CLAIM_GRACE: Duration = Duration::from_millis(100);

/// Scores from here on are mates, in so many moves more.
const MATE: i64 = 100_000;

/// Whether a program that is silent to `uci` speaks this protocol.
pub(crate) fn answers(spec: &EngineSpec, confinement: &Confinement, stop: Stop) -> bool {
    let limit = or_default(spec.waits.unwrap_or_default().startup_ms, DEFAULT_STARTUP)
        .min(Duration::from_secs(2));
    launch(spec, confinement, None, Streams::default())
        .is_ok_and(|mut channel| Features::read(&mut channel, spec, limit, stop).is_ok())
}

/// An xboard engine as a [`Player`].
pub(crate) struct XboardPlayer {
    channel: Channel,
    spec: EngineSpec,
    identity: EngineIdentity,
    features: Features,
    /// Its options, and all that it has been sent in this game.
    settings: String,
    sent: String,
    /// How many of the game's moves it knows, and how many it takes for its own.
    known_plies: usize,
    own_moves: u32,
    side: Color,
    /// It answers the opponent's move by itself.
    is_playing: bool,
    level: String,
    pings: u32,
    /// It has refused `sd`, and may know the older `depth`.
    lacks_sd: bool,
}

impl XboardPlayer {
    pub(crate) fn start(
        spec: &EngineSpec,
        rules: &GameRules,
        confinement: &Confinement,
        cores: Option<&Cores>,
        stop: Stop,
    ) -> Result<Self, StartError> {
        let mut channel = launch(
            spec,
            confinement,
            cores,
            Streams { keeps_transcript: rules.keep_transcript, ..Streams::default() },
        )?;
        let limit = or_default(spec.waits.unwrap_or_default().startup_ms, DEFAULT_STARTUP);
        let features =
            Features::read(&mut channel, spec, limit, stop).map_err(|error| match error {
                EngineError::Stopped => StartError::Stopped,
                EngineError::Failed(ending, detail) => {
                    let ((dialogue, stderr), reproduce) =
                        (channel.recent_output(), "xboard\nprotover 2\n".into());
                    StartError::Handshake {
                        ending,
                        fault: Fault { detail, dialogue, stderr, reproduce, ..<_>::default() }
                            .into(),
                    }
                }
            })?;
        if rules.chess960
            && !(features.text("variants").split(',').any(|it| it.trim() == "fischerandom")
                && features.has("setboard"))
        {
            return Err(StartError::NoChess960);
        }
        let mut identity =
            EngineIdentity { name: excerpt(features.text("myname")), ..<_>::default() };
        // Options are checked as UCI's are, and so come back in its words.
        let checked = settings(spec, rules, &features.options, &mut identity)?;
        let command = |line: &str| {
            let line = line.trim_start_matches("setoption name ");
            let (name, value) = line
                .split_once(" value ")
                .map_or((line, None), |(name, value)| (name, Some(value)));
            features.option_command(name, value)
        };
        let settings = checked.lines().map(command).collect();
        let (sent, known_plies, own_moves, is_playing, level, pings) = <_>::default();
        let (spec, side) = (spec.clone(), Color::White);
        Ok(Self {
            channel,
            spec,
            identity,
            features,
            settings,
            sent,
            known_plies,
            own_moves,
            side,
            is_playing,
            level,
            pings,
            lacks_sd: false,
        })
    }

    /// Sends lines, and waits until it has dealt with them, if it can say so.
    fn synchronise(&mut self, lines: &str, limit_ms: u64, stop: Stop) -> Result<(), EngineError> {
        let limit = or_default(limit_ms, DEFAULT_SILENCE);
        self.sent += lines;
        if !self.features.has("ping") {
            self.channel.send(lines, limit, stop)?;
            // What it still says of the last game must not reach this one.
            let mut wait = Wait::new("silence", limit, stop);
            while self.channel.has_line_within(CLAIM_GRACE, stop) {
                self.channel.line(&mut wait)?;
            }
            return Ok(());
        }
        self.pings += 1;
        self.channel.send(&format!("{lines}ping {}\n", self.pings), limit, stop)?;
        let (mut wait, pong) = (Wait::new("pong", limit, stop), format!("pong {}", self.pings));
        loop {
            match self.channel.line(&mut wait)? {
                line if line.ends_with(pong.as_bytes()) => return Ok(()),
                line => {
                    let line = String::from_utf8_lossy(line);
                    if rejects_move(&line) {
                        return Err(false_claim(&line));
                    }
                    self.lacks_sd |= line.contains(": sd");
                }
            }
        }
    }

    fn user_move(&self) -> &'static str {
        if self.features.has("usermove") { "usermove " } else { "" }
    }

    /// The lines of the moves that it does not know yet.
    fn new_moves(&mut self, game: &Game) -> String {
        let mut lines = String::new();
        for (board, &mv) in game.positions().iter().zip(game.moves()).skip(self.known_plies) {
            let is_san = self.features.has("san") || board.is_chess960() && board.is_castling(mv);
            let text = if is_san { board.san(mv) } else { board.uci(mv) };
            let text =
                if self.features.has("san") { &text } else { text.trim_end_matches(['+', '#']) };
            lines += &format!("{}{text}\n", self.user_move());
            self.own_moves += u32::from(board.side_to_move() == self.side);
        }
        self.known_plies = game.moves().len();
        lines
    }

    /// Sets it thinking. Returns how many unread lines it has written before that.
    fn go(&mut self, state: &GameState, stop: Stop) -> Result<usize, EngineError> {
        let moves = self.new_moves(state.game);
        let level = setup::level(state.running_clock(), self.own_moves);
        let mut lines = moves;
        if !self.is_playing || level != self.level {
            let depth = Some(state.running_clock().limits.depth).filter(|_| self.lacks_sd);
            lines
                .extend([level.clone()].into_iter().chain(depth.map(|it| format!("depth {it}\n"))));
            // Reading the moves is not charged to the clock.
            self.synchronise(
                &format!("force\n{lines}"),
                self.spec.waits.unwrap_or_default().ping_ms,
                stop,
            )?;
            (lines, self.level, self.is_playing) = ("go\n".into(), level, true);
        }
        if state.running_clock().limits.has_clock() && !self.features.lacks("time") {
            let [own, other] = [self.side, !self.side]
                .map(|side| (state.clocks[side.index()].shown_ms() / 10).max(1));
            lines = format!("time {own}\notim {other}\n{lines}");
        }
        self.sent += &lines;
        // What it has said since its last move may be a claim.
        let pondered = if self.spec.ponder { self.channel.keep_latest() } else { 0 };
        self.channel.interrupt(&lines);
        Ok(pondered)
    }

    /// Reads up to its move, or to its word that the game is over.
    fn read_answer(
        &mut self,
        game: &Game,
        mut pondered_lines: usize,
        wait: &mut Wait,
        reply: &mut Reply,
    ) -> Result<BestMove, EngineError> {
        let (board, mut draw_claim) = (game.board(), None::<String>);
        loop {
            let line = match (self.channel.line(wait), &draw_claim) {
                (Err(EngineError::Failed(..)), Some(claim)) => return Err(false_claim(claim)),
                (line, _) => String::from_utf8_lossy(line?).into_owned(),
            };
            let is_stale = pondered_lines > 0 && reply.is_ponder_hit != Some(true);
            pondered_lines = pondered_lines.saturating_sub(1);
            let own_loss = GameResult::win_for(self.side == Color::Black).notation();
            match Vec::from_iter(line.split_ascii_whitespace())[..] {
                ["move", text, ..] | [_, "...", text] => {
                    let Some(mv) = read_move(board, text) else {
                        return Ok(BestMove::Illegal(excerpt(&line)));
                    };
                    let mut after = draw_claim.as_ref().map(|_| game.clone());
                    after.iter_mut().for_each(|game| _ = game.play(mv));
                    return match draw_claim
                        .filter(|_| after.is_some_and(|game| game.outcome().is_none()))
                    {
                        Some(claim) => Err(false_claim(&claim)),
                        None => Ok(BestMove::Legal(mv)),
                    };
                }
                ["resign", ..] => return Ok(BestMove::Resigns),
                [result, ..] if result == own_loss => return Ok(BestMove::Resigns),
                ["1/2-1/2", ..] => {
                    wait.shorten("move", CLAIM_GRACE);
                    draw_claim = Some(line.clone());
                }
                ["1-0" | "0-1", ..] => return Err(false_claim(&line)),
                _ if rejects_move(&line) => {
                    return Err(false_claim(&line));
                }
                ["Hint:", guess] if is_stale => {
                    let before = game.positions().iter().rev().nth(1);
                    let guess = before.and_then(|board| read_move(board, guess));
                    reply.is_ponder_hit = guess.map(|it| game.moves().last() == Some(&it));
                }
                [depth, score, time, nodes, ..] if !is_stale => {
                    let sign =
                        if self.spec.white_pov && self.side == Color::Black { -1 } else { 1 };
                    _ = read_thinking(
                        [depth.trim_end_matches(['.', '&']), score, time, nodes],
                        sign,
                        reply,
                    );
                }
                _ => {}
            }
        }
    }
}

fn read_move(board: &Board, text: &str) -> Option<Move> {
    board.parse_uci(text).or_else(|_| board.parse_move(text)).ok()
}

/// Takes in the depth, score, centiseconds and nodes that begin a line of its thinking.
fn read_thinking(words: [&str; 4], sign: i64, reply: &mut Reply) -> Option<()> {
    let [depth, score, time, nodes] =
        words.map(|word| word.parse::<i64>().ok().filter(|it| it.unsigned_abs() < 1 << 50));
    let (depth, score, time, nodes) = (
        u16::try_from(depth?).ok()?,
        sign * score?,
        u64::try_from(time?).ok()?,
        nodes?.try_into().ok()?,
    );
    let score = match u16::try_from(score.abs() - MATE) {
        Ok(moves) if score > 0 => Score::Mates(moves),
        Ok(moves) => Score::Mated(moves),
        Err(_) => Score::Centipawns(score.clamp(-MATE, MATE) as i32),
    };
    // At depth 0 it shows its own book.
    (reply.depth, reply.score) = (depth.into(), (depth > 0).then_some(score));
    (reply.reported_ms, reply.detail.nodes) = (10 * time, nodes);
    Some(())
}

/// Some engines also call a command that they lack an illegal move.
fn rejects_move(line: &str) -> bool {
    let is_square = |pair: &[u8]| matches!(pair, [b'a'..=b'h', b'1'..=b'8'] | b"O-");
    line.starts_with("Illegal move")
        && line.rsplit_once(':').is_none_or(|(_, named)| named.as_bytes().windows(2).any(is_square))
}

fn false_claim(line: &str) -> EngineError {
    EngineError::Failed(Ending::FalseClaim, format!("it sent `{}`, which is not so", excerpt(line)))
}

impl Player for XboardPlayer {
    fn identity(&self) -> &EngineIdentity {
        &self.identity
    }

    fn cannot_start_from(&self, start: &Board) -> Option<&'static str> {
        (!self.features.has("setboard") && !setup::can_edit(start))
            .then_some("has no `setboard`, and cannot be told these castling rights; use a PGN or Polyglot book")
    }

    fn is_reusable(&self) -> bool {
        !self.features.lacks("reuse")
    }

    fn new_game(&mut self, side: Color, state: &GameState, stop: Stop) -> Result<(), EngineError> {
        (self.sent, self.known_plies, self.own_moves, self.is_playing, self.level) = <_>::default();
        self.side = side;
        let (start, limits) = (state.game.start(), self.spec.limits.unwrap_or_default());
        let variant = if start.is_chess960() { "variant fischerandom\n" } else { "" };
        let pondering = if self.spec.ponder { "hard" } else { "easy" };
        let mut lines = format!("{}new\n{variant}force\npost\n{pondering}\n", self.settings);
        // A position that is set up has the number 1, so if Black moves in it, White's first move is its second.
        self.own_moves = u32::from(side == Color::White && start.side_to_move() == Color::Black);
        if self.features.has("setboard") && *start != Board::start() {
            lines += &format!("setboard {}\n", setup::fen(start));
        } else if start.pack() != Board::start().pack() {
            let (edit, step) = setup::edit(start, self.user_move());
            lines += &edit;
            lines.extend(step.map(|mv| format!("{}{}{}\n", self.user_move(), mv.from(), mv.to())));
            self.own_moves += u32::from(step.is_some() && start.side_to_move() == Color::White);
        }
        if limits.depth > 0 {
            lines += &format!("sd {}\n", limits.depth);
        }
        self.synchronise(&lines, self.spec.waits.unwrap_or_default().new_game_ms, stop)
    }

    fn search(&mut self, state: &GameState, stop: Stop) -> Result<Reply, EngineError> {
        let pondered = self.go(state, stop)?;
        let allowed = state.running_clock().allowed();
        let mut wait = match allowed {
            Some(allowed) => Wait::new("move", allowed + OVERRUN_GRACE, stop),
            None => unclocked_wait("move", self.spec.waits.unwrap_or_default(), stop),
        };
        let mut reply = Reply::default();
        let best_move = match self.read_answer(state.game, pondered, &mut wait, &mut reply) {
            Err(EngineError::Failed(Ending::Stall, _)) if allowed.is_some() => BestMove::Missing,
            answer => answer?,
        };
        (self.known_plies, self.own_moves) = (self.known_plies + 1, self.own_moves + 1);
        Ok(Reply { best_move, elapsed: wait.elapsed(), delay: wait.delay, ..reply })
    }

    fn while_waiting(&mut self) {
        if self.spec.ponder {
            self.channel.keep_latest();
        }
    }

    fn game_over(&mut self, verdict: Verdict, _: Stop) {
        let reason = verdict.ending.word().replace('_', " ");
        self.channel
            .interrupt(&format!("result {} {{{reason}}}\nforce\n", verdict.result.notation()));
    }

    fn fault_evidence(&mut self, _: Option<&GameState>) -> Fault {
        let (dialogue, stderr) = self.channel.recent_output();
        let init_lines =
            String::from_iter(self.spec.init_lines.iter().flat_map(|line| [line, "\n"]));
        Fault {
            dialogue,
            stderr,
            reproduce: format!("{init_lines}xboard\nprotover 2\n{}", self.sent),
            ..Fault::default()
        }
    }

    fn take_transcript(&mut self) -> Option<String> {
        self.channel.take_transcript()
    }

    fn take_stderr(&mut self) -> String {
        self.channel.take_stderr()
    }

    fn quit(self: Box<Self>) {
        self.channel.close("quit\n");
    }
}
