//! The `KEY=VALUE` lists of a match's options, other than an engine's.

use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use plyfleet_client::Openings;
use plyfleet_proto::{
    KeyError, Setting,
    v1::{CommentField, DrawRule, Notation, PgnStyle, ResignRule, SprtModel, SprtSpec},
};
use plyfleet_suites::book::BookFormat;

/// The usual bounds, in normalized Elo.
const PRESETS: [(&str, [f64; 2]); 6] = [
    ("gainer", [0.0, 5.0]),
    ("non-regression", [-5.0, 0.0]),
    ("beginner", [0.0, 10.0]),
    ("fishtest-stc", [0.0, 2.0]),
    ("fishtest-ltc", [0.5, 2.5]),
    ("fishtest-non-regression", [-1.75, 0.25]),
];

/// Hands each word to `take`, and names the option in any error.
fn read(
    option: &str,
    words: &[String],
    mut take: impl FnMut(Setting) -> Result<(), KeyError>,
) -> Result<()> {
    words.iter().try_for_each(|word| take(Setting::parse(word)?)).context(option.to_owned())
}

pub(crate) fn sprt(words: &[String]) -> Result<SprtSpec> {
    let mut sprt = SprtSpec::new(0.0, 5.0);
    let words = words.iter().cloned().map(expand_preset).collect::<Result<Vec<_>>>()?.concat();
    read("--sprt", &words, |setting| {
        match setting.key {
            "elo0" => sprt.elo0 = setting.decimal()?,
            "elo1" => sprt.elo1 = setting.decimal()?,
            "alpha" => sprt.alpha = setting.decimal()?,
            "beta" => sprt.beta = setting.decimal()?,
            "model" => sprt.set_model(setting.choice(&[
                ("normalized", SprtModel::Normalized),
                ("logistic", SprtModel::Logistic),
                ("bayesian", SprtModel::Bayesian),
            ])?),
            _ => return Err(setting.unknown(&["elo0", "elo1", "alpha", "beta", "model"])),
        }
        Ok(())
    })?;
    Ok(sprt)
}

fn expand_preset(word: String) -> Result<Vec<String>> {
    match PRESETS.iter().find(|(name, _)| name.eq_ignore_ascii_case(&word)) {
        Some((_, [elo0, elo1])) => Ok(vec![format!("elo0={elo0}"), format!("elo1={elo1}")]),
        None if word.contains('=') => Ok(vec![word]),
        None => {
            bail!(
                "`{word}` is not an SPRT preset; the presets are {}",
                PRESETS.map(|(name, _)| name).join(", ")
            )
        }
    }
}

pub(crate) fn draw(words: &[String]) -> Result<DrawRule> {
    let mut rule = DrawRule { after_move: 0, moves: 1, centipawns: 0 };
    read("--draw", words, |setting| {
        match setting.key {
            "movenumber" => rule.after_move = setting.whole()?,
            "movecount" => rule.moves = setting.positive()?,
            "score" => rule.centipawns = setting.whole()?,
            _ => return Err(setting.unknown(&["movenumber", "movecount", "score"])),
        }
        Ok(())
    })?;
    Ok(rule)
}

pub(crate) fn resign(words: &[String]) -> Result<ResignRule> {
    let mut rule = ResignRule { moves: 1, centipawns: 0, two_sided: false };
    read("--resign", words, |setting| {
        match setting.key {
            "movecount" => rule.moves = setting.positive()?,
            "score" => rule.centipawns = setting.whole()?,
            "twosided" => rule.two_sided = setting.switch()?,
            _ => return Err(setting.unknown(&["movecount", "score", "twosided"])),
        }
        Ok(())
    })?;
    Ok(rule)
}

pub(crate) fn openings(words: &[String]) -> Result<Openings> {
    let mut openings = Openings::default();
    read("--openings", words, |setting| {
        let formats = [
            ("epd", BookFormat::Epd),
            ("fen", BookFormat::Epd),
            ("pgn", BookFormat::Pgn),
            ("polyglot", BookFormat::Polyglot),
        ];
        match setting.key {
            "file" => openings.file = Some(setting.text()?.into()),
            "format" => openings.options.format = Some(setting.choice(&formats)?),
            "order" => {
                openings.sequential =
                    Some(setting.choice(&[("sequential", true), ("random", false)])?)
            }
            "plies" if setting.value == "-1" => openings.options.plies = None,
            "plies" => openings.options.plies = Some(setting.whole()?),
            "start" => openings.skip = setting.positive::<u64>()? - 1,
            "policy" => setting.choice(&[("round", ())])?,
            _ => return Err(setting.unknown(&["file", "format", "order", "plies", "start"])),
        }
        Ok(())
    })?;
    let describes_file = openings.options.format.is_some() || openings.options.plies.is_some();
    ensure!(
        openings.file.is_some() || !describes_file,
        "--openings: format= and plies= need file="
    );
    Ok(openings)
}

/// A file that a match writes.
#[derive(Debug)]
pub(super) struct Target {
    pub(super) path: PathBuf,
    pub(super) append: bool,
    /// It is written as gzip.
    pub(super) is_compressed: bool,
}

impl Target {
    pub(super) fn appending(path: impl Into<PathBuf>) -> Self {
        Self { path: path.into(), append: true, is_compressed: false }
    }
}

/// Reads `file=` and `append=`, and hands any other word to `other`.
fn target(
    option: &str,
    words: &[String],
    mut other: impl FnMut(Setting) -> Result<(), KeyError>,
) -> Result<Target> {
    let (mut path, mut append) = (None::<PathBuf>, true);
    read(option, words, |setting| {
        match setting.key {
            "file" => path = Some(setting.text()?.into()),
            "append" => append = setting.switch()?,
            _ => other(setting)?,
        }
        Ok(())
    })?;
    let path = path.with_context(|| format!("{option} needs file="))?;
    Ok(Target { append, ..Target::appending(path) })
}

const COMMENT_FIELDS: [(&str, CommentField); 8] = [
    ("timeleft", CommentField::Timeleft),
    ("latency", CommentField::Latency),
    ("nodes", CommentField::Nodes),
    ("seldepth", CommentField::Seldepth),
    ("nps", CommentField::Nps),
    ("hashfull", CommentField::Hashfull),
    ("tbhits", CommentField::Tbhits),
    ("pv", CommentField::Pv),
];

pub(super) fn pgnout(
    words: &[String],
    style: &mut PgnStyle,
    patterns: &mut Vec<String>,
) -> Result<Target> {
    target("--pgnout", words, |setting| {
        let notations = [("san", Notation::San), ("lan", Notation::Lan), ("uci", Notation::Uci)];
        match (setting.key, COMMENT_FIELDS.iter().find(|(name, _)| *name == setting.key)) {
            (_, Some(&(_, field))) => {
                style.fields.retain(|&known| known != i32::from(field));
                style.fields.extend(setting.switch()?.then_some(i32::from(field)));
                style.fields.sort();
            }
            ("notation", _) => style.set_notation(setting.choice(&notations)?),
            ("min", _) => style.minimal = setting.switch()?,
            ("match_line", _) => patterns.push(setting.pattern()?.into()),
            _ => {
                let fields = COMMENT_FIELDS.map(|(name, _)| name);
                return Err(setting.unknown(
                    &[&["file", "append", "notation", "min", "match_line"], &fields[..]].concat(),
                ));
            }
        }
        Ok(())
    })
}

pub(super) fn epdout(words: &[String]) -> Result<Target> {
    target("--epdout", words, |setting| Err(setting.unknown(&["file", "append"])))
}

/// What a log holds, besides the UCI lines that it may be asked for.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub(super) enum LogLevel {
    Breakdowns,
    Faults,
    Results,
}

#[derive(Debug)]
pub(super) struct Log {
    pub(super) target: Target,
    pub(super) level: LogLevel,
    pub(super) has_dialogue: bool,
}

pub(super) fn log(words: &[String]) -> Result<Log> {
    let (mut level, mut has_dialogue) = (LogLevel::Faults, false);
    let mut is_compressed = false;
    let mut target = target("--log", words, |setting| {
        match setting.key {
            "engine" => has_dialogue = setting.switch()?,
            "level" => {
                level = setting.choice(&[
                    ("trace", LogLevel::Results),
                    ("info", LogLevel::Results),
                    ("warn", LogLevel::Faults),
                    ("err", LogLevel::Breakdowns),
                    ("fatal", LogLevel::Breakdowns),
                ])?;
            }
            "compress" => is_compressed = setting.switch()?,
            // Each game is written as soon as it counts.
            "realtime" => _ = setting.switch()?,
            _ => return Err(setting.unknown(&["file", "append", "level", "engine", "compress"])),
        }
        Ok(())
    })?;
    if is_compressed && target.path.extension().is_none_or(|ending| ending != "gz") {
        target.path.add_extension("gz");
    }
    target.is_compressed = is_compressed;
    Ok(Log { target, level, has_dialogue })
}

/// A list such as `3,5,7-11`.
pub(super) fn cores(list: &str) -> Result<Vec<u32>> {
    let mut cores = Vec::new();
    for item in list.split(',').map(str::trim).filter(|item| !item.is_empty()) {
        let (first, last) = item.split_once('-').unwrap_or((item, item));
        match (first.parse::<u16>(), last.parse()) {
            (Ok(first), Ok(last)) if first <= last => cores.extend((first..=last).map(u32::from)),
            _ => bail!("--pin: `{item}` is neither a core nor a range such as 7-11"),
        }
    }
    Ok(cores)
}
