//! One search as its lines come in: what is recorded of it, and what is wrong with it.

use plyfleet_engine::{Board, Color, Game, Move};
use plyfleet_proto::{
    Score,
    v1::{Choice, Dialect, EngineSpec, GameRules, SearchWarning, WarningKind},
};
use regex_lite::Regex;

use super::{
    engine::excerpt,
    info::{InfoLine, SearchInfo, flipped},
};
use crate::{
    arbiter::VariationCheck,
    player::{BestMove, Reply},
};

const MAX_UNREAD_BYTES: usize = 4096;

/// The latest so many choices of a search are kept.
const MAX_CHOICES: usize = 100;

/// The most that is kept of an engine's line.
const MAX_LINE_BYTES: usize = 1024;

/// Engines look at a node limit only now and then, or between two depths. One that goes on to
/// another depth beyond this many times the limit, and as many nodes more, does not look at all.
const NODE_FACTOR: u64 = 10;
const NODE_SLACK: u64 = 100_000;

/// Reads an engine's searches, one after another.
#[derive(Default)]
pub(super) struct SearchReader {
    pub(super) keeps_choices: bool,
    keeps_pv: bool,
    checks_mates: bool,
    white_pov: bool,
    /// Castling may be sent as the king taking its rook, as in Chess960.
    takes_either_castling: bool,
    node_limit: u64,
    patterns: Vec<Regex>,
    variations: VariationCheck,
    /// The latest line with the best variation, unless its score was a bound.
    best_line: String,
    /// `info` lines that are yet to be read.
    unread: String,
    search: Search,
}

#[derive(Default)]
struct Search {
    info: SearchInfo,
    warnings: Vec<SearchWarning>,
    choices: Vec<Choice>,
    /// The most nodes and time that any line has had.
    effort: (u64, u64),
    /// For each pattern, the latest line that it has found.
    matches: Vec<Option<String>>,
    /// The first depth at which the engine was far beyond its node limit.
    excess_depth: Option<u32>,
}

impl SearchReader {
    pub(super) fn new(spec: &EngineSpec, rules: &GameRules) -> Result<Self, regex_lite::Error> {
        Ok(Self {
            keeps_pv: rules.keep_details,
            checks_mates: !rules.skip_mate_check,
            white_pov: spec.white_pov,
            takes_either_castling: rules.dialect() == Dialect::Cutechess,
            node_limit: spec.limits.unwrap_or_default().nodes,
            patterns: rules
                .line_patterns
                .iter()
                .map(|it| Regex::new(it))
                .collect::<Result<_, _>>()?,
            ..Self::default()
        })
    }

    pub(super) fn begin(&mut self) {
        self.search = Search { matches: vec![None; self.patterns.len()], ..Search::default() };
        self.variations.begin();
        self.best_line.clear();
        self.unread.clear();
    }

    /// Keeps any line of the search for the patterns that find it.
    pub(super) fn match_line(&mut self, line: &[u8]) {
        for (pattern, found) in self.patterns.iter().zip(&mut self.search.matches) {
            let line = String::from_utf8_lossy(line);
            if pattern.is_match(&line) {
                *found = Some(kept(&line));
            }
        }
    }

    /// Takes in a whole `info` line of a search of `game`. Between two lines the engine empties the
    /// CPU's caches, so they are read together, unless one may show that it ignores its node limit.
    pub(super) fn add_info(&mut self, text: &str, game: &Game) {
        self.unread.extend([text, "\n"]);
        if self.node_limit > 0 || self.unread.len() > MAX_UNREAD_BYTES {
            self.read_unread(game);
        }
    }

    /// Takes in the lines that were put aside.
    pub(super) fn read_unread(&mut self, game: &Game) {
        let mut unread = std::mem::take(&mut self.unread);
        unread.lines().for_each(|line| self.read_info(line, game));
        unread.clear();
        self.unread = unread;
    }

    fn read_info(&mut self, text: &str, game: &Game) {
        let mut line = InfoLine::parse(text);
        if self.white_pov && game.board().side_to_move() == Color::Black {
            line.score = line.score.map(flipped);
        }
        let mut sound_moves = usize::MAX;
        if !line.pv.is_empty() {
            let either = self.takes_either_castling;
            let exact_score = line.score.filter(|_| self.checks_mates && !line.is_bound);
            let read = |board: &Board, word: &str| read_move(board, word, either);
            if let Some(flaw) = self.variations.flaw(game, line.pv, read, exact_score) {
                sound_moves = flaw.bad_move.unwrap_or(sound_moves);
                let word = flaw.bad_move.and_then(|it| line.pv.split_ascii_whitespace().nth(it));
                self.warn(flaw.kind, word, text);
            }
            if !line.is_alternative {
                self.best_line.clear();
                self.best_line.push_str(if line.is_bound { "" } else { text });
            }
        }
        let excess = self.node_limit.saturating_mul(NODE_FACTOR).saturating_add(NODE_SLACK);
        if self.node_limit > 0
            && line.nodes > excess
            && line.depth > 0
            && line.depth > *self.search.excess_depth.get_or_insert(line.depth)
        {
            self.warn(WarningKind::NodeLimitIgnored, None, text);
        }
        self.search.info.update(&line, if self.keeps_pv { sound_moves } else { 0 });
        let effort = &mut self.search.effort;
        *effort = (effort.0.max(line.nodes), effort.1.max(line.time_ms));
        if self.keeps_choices && !line.is_alternative && !line.is_bound {
            self.add_choice(&line);
        }
    }

    fn add_choice(&mut self, line: &InfoLine) {
        let Search { choices, info, .. } = &mut self.search;
        let Some(mv) = line.pv.split_ascii_whitespace().next() else { return };
        let mate = |score: Option<Score>| score.filter(|it| !matches!(it, Score::Centipawns(_)));
        if choices
            .last()
            .is_none_or(|it| it.r#move != mv || mate(Score::decode(it.score)) != mate(info.score))
        {
            choices.drain(..choices.len().saturating_sub(MAX_CHOICES - 1));
            choices.push(Choice {
                r#move: mv.into(),
                score: Score::encode(info.score),
                nodes: line.nodes,
                time_ms: line.time_ms,
            });
        }
    }

    pub(super) fn ignores_node_limit(&self) -> bool {
        self.search.warnings.iter().any(|it| it.kind() == WarningKind::NodeLimitIgnored)
    }

    /// Reads the word after `bestmove`. Control characters in it are ignored.
    pub(super) fn best_move(&mut self, word: &str, game: &Game) -> BestMove {
        self.read_unread(game);
        let board = game.board();
        let read = |word: &str| read_move(board, word, self.takes_either_castling);
        let Some(mv) = read(word).or_else(|| read(&excerpt(word))) else {
            return BestMove::Illegal(format!("bestmove {}", excerpt(word)).trim_end().into());
        };
        let first = InfoLine::parse(&self.best_line).pv.split_ascii_whitespace().next();
        if first.is_some_and(|first| first != word && read(first) != Some(mv)) {
            let line = std::mem::take(&mut self.best_line);
            self.warn(WarningKind::BestmoveNotFirstInPv, Some(&board.uci(mv)), &line);
        }
        BestMove::Legal(mv)
    }

    /// The reply of the search that `go` began, as yet without its times.
    pub(super) fn finish(&mut self, best_move: BestMove, go: &str) -> Reply {
        let Search { mut info, mut warnings, matches, choices, effort, .. } =
            std::mem::take(&mut self.search);
        if self.keeps_choices {
            (info.detail.nodes, info.time_ms) = effort;
        }
        info.detail.lines = matches.into_iter().flatten().collect();
        warnings.iter_mut().for_each(|warning| warning.go = go.trim_end().into());
        let SearchInfo { score, depth, detail, time_ms, .. } = info;
        Reply {
            best_move,
            score,
            depth,
            detail,
            reported_ms: time_ms,
            warnings,
            choices,
            ..Reply::default()
        }
    }

    pub(super) fn warn(&mut self, kind: WarningKind, mv: Option<&str>, line: &str) {
        let warnings = &mut self.search.warnings;
        if warnings.iter().all(|known| known.kind() != kind) {
            let (r#move, line) = (mv.unwrap_or_default().into(), kept(line));
            warnings.push(SearchWarning { kind: kind.into(), r#move, line, ..<_>::default() });
        }
    }
}

fn read_move(board: &Board, word: &str, takes_either_castling: bool) -> Option<Move> {
    let as_in_chess960 = || board.with_chess960(true).parse_uci(word).ok();
    board.parse_uci(word).ok().or_else(|| takes_either_castling.then(as_in_chess960)?)
}

fn kept(line: &str) -> String {
    line[..line.floor_char_boundary(MAX_LINE_BYTES)].replace(char::is_control, " ")
}
