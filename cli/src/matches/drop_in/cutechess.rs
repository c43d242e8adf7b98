//! Handles the flags that mean one thing to cutechess-cli and another to fastchess.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use plyfleet_suites::text::{Encoding, Text};
use serde::Deserialize;
use serde_json::Value;

/// The flags that decide how many games are played.
#[derive(Default)]
pub(super) struct Length {
    pub(super) engines: usize,
    pub(super) rounds: Option<u64>,
    pub(super) games: Option<u64>,
    pub(super) repeat: Option<u64>,
    /// All games of an encounter share an opening.
    pub(super) keeps_opening: bool,
    pub(super) max_games: Option<u64>,
}

/// A flag's words as fastchess would have them, or `None` if they switch a rule off.
pub(super) fn rewrite(
    flag: &str,
    mut words: Vec<String>,
    length: &mut Length,
) -> Result<Option<Vec<String>>> {
    let has = |word: &str| words.iter().any(|given| given == word);
    match flag {
        "draw" if has("movenumber=0") => return Ok(None),
        "resign" if has("movecount=0") => return Ok(None),
        "maxmoves" if has("0") => return Ok(None),
        "engine" | "each" => {
            // A stored engine comes first, so that other keys override it.
            words.sort_by_key(|word| !word.starts_with("conf="));
            words =
                words.iter().map(|word| engine_keys(word)).collect::<Result<Vec<_>>>()?.concat();
        }
        "sprt" => words.insert(0, "model=logistic".into()),
        "openings" => {
            length.keeps_opening = has("policy=round") || has("policy=encounter");
            words.retain(|word| {
                !matches!(word.strip_prefix("policy="), Some("default" | "encounter" | "round"))
            });
        }
        "pgnout" | "epdout" => {
            let (file, modes) = words.split_first().context("it takes a file's name")?;
            let mode = |word: &String| match word.as_str() {
                "min" => Some("min=true".into()),
                // No unfinished game is ever written.
                "fi" => None,
                _ => Some(word.clone()),
            };
            words =
                [format!("file={file}")].into_iter().chain(modes.iter().filter_map(mode)).collect();
        }
        _ => {}
    }
    Ok(Some(words))
}

/// `-rounds` times `-games` are played, and each opening `-repeat` times.
pub(super) fn rounds_and_games(length: &mut Length) -> Result<(u64, u64)> {
    let (rounds, games) = (length.rounds.unwrap_or(1), length.games.unwrap_or(1));
    let mut repeat = if length.keeps_opening { games } else { length.repeat.unwrap_or(1) };
    ensure!(rounds.min(games).min(repeat) > 0, "-rounds, -games and -repeat are 1 or more");
    let total = rounds.saturating_mul(games);
    if length.engines > 2 {
        repeat = repeat.min(games);
        ensure!(
            games.is_multiple_of(repeat),
            "in a tournament, -games must be a multiple of -repeat"
        );
    } else if !total.is_multiple_of(repeat) {
        length.max_games = Some(total);
    }
    Ok((total.div_ceil(repeat), repeat))
}

fn engine_keys(word: &str) -> Result<Vec<String>> {
    let (key, value) = word.split_once('=').unwrap_or((word, ""));
    let reason = match key {
        "conf" => return stored_engine(value),
        "whitepov" if value.is_empty() => return Ok(vec!["whitepov=true".into()]),
        "tscale" => {
            let scale: f64 = value.parse().with_context(|| format!("`{word}` is not a number"))?;
            return Ok(vec![format!("timeout={}", 60.0 * scale)]);
        }
        "trust" => "every claim of a result is checked",
        "debug" => "use initstr=\"debug on\"",
        _ => return Ok(vec![word.into()]),
    };
    bail!("`{key}` is not supported: {reason}")
}

/// An entry of `engines.json`.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct StoredEngine {
    name: String,
    command: String,
    working_directory: String,
    protocol: String,
    restart: String,
    stderr_file: String,
    init_strings: Vec<String>,
    whitepov: bool,
    ponder: bool,
    options: Vec<StoredOption>,
}

#[derive(Deserialize)]
struct StoredOption {
    name: String,
    #[serde(default)]
    value: Value,
}

fn stored_engine(name: &str) -> Result<Vec<String>> {
    let text = Text::read(Path::new("engines.json"), Encoding::default())
        .context("cannot read engines.json")?
        .json();
    let engines: Vec<StoredEngine> = serde_json::from_str(&text).context("engines.json")?;
    let engine = engines.into_iter().find(|engine| engine.name == name);
    let engine = engine.with_context(|| format!("engines.json has no engine `{name}`"))?;
    let fields = [
        ("name", engine.name),
        ("cmd", engine.command),
        ("dir", engine.working_directory),
        ("proto", engine.protocol),
        ("restart", engine.restart),
        ("stderr", engine.stderr_file),
        ("initstr", engine.init_strings.join("\\n")),
        ("whitepov", engine.whitepov.to_string()),
        ("ponder", engine.ponder.to_string()),
    ];
    let fields = fields
        .into_iter()
        .filter(|(_, value)| !value.is_empty())
        .map(|(key, value)| format!("{key}={value}"));
    let options = engine.options.into_iter().filter_map(|option| match option.value {
        Value::Null => None,
        Value::String(text) => Some(format!("option.{}={text}", option.name)),
        value => Some(format!("option.{}={value}", option.name)),
    });
    Ok(fields.chain(options).collect())
}
