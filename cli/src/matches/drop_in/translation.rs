//! Translates fastchess's flags into the options of `plyfleet match`. A flag either works or is
//! refused, and none is ignored.

use std::{num::NonZeroU32, str::FromStr};

use anyhow::{Context, Result, anyhow, bail, ensure};
use clap::ValueEnum;
use plyfleet_proto::{Setting, closest, v1::Dialect};
use plyfleet_worker::Machine;

use super::{
    super::{MatchArgs, Script},
    cutechess::{self, Length},
};
use crate::options::RunOptions;

/// Flags that are the option of the same name.
const SAME: &[&str] = &[
    "engine",
    "each",
    "openings",
    "sprt",
    "draw",
    "resign",
    "maxmoves",
    "tb",
    "tbpieces",
    "tbignore50",
    "tbadjudicate",
    "noswap",
    "reverse",
    "tournament",
    "seeds",
    "pgnout",
    "epdout",
    "log",
    "ratinginterval",
    "wait",
];

/// The other flags that [`Translation::flag`] knows.
const REWRITTEN: &[&str] = &[
    "rounds",
    "games",
    "repeat",
    "srand",
    "report",
    "output",
    "scoreinterval",
    "concurrency",
    "force-concurrency",
    "use-affinity",
    "variant",
    "recover",
    "startup-ms",
    "ucinewgame-ms",
    "ping-ms",
    "event",
    "site",
    "strict",
    "testEnv",
    "crc32",
    "quick",
    "dialect",
    "config",
    "autosaveinterval",
    "outcomeinterval",
    "debug",
    "show-latency",
    "check-mate-pvs",
    "bookmode",
];

/// Other options with two dashes, and the flag of each.
const SHARED: &[(&str, &str)] =
    &[("seed", "srand"), ("concurrency", "concurrency"), ("event", "event"), ("site", "site")];

const REFUSED: &[(&str, &str)] = &[
    ("resultformat", "the table's columns are fixed; --json has every figure"),
    ("engines", "read engines.json itself"),
];

const QUICK: &str = "-each tc=10+0.1 -rounds 25000 -concurrency -2 -recover -draw movenumber=30 movecount=8 score=8 -output format=cutechess";

/// Each flag with the words up to the next one. A negative number is a word, not a flag.
pub(super) fn flag_groups(words: &[String]) -> impl Iterator<Item = &[String]> {
    words.chunk_by(|_, next| !next.starts_with('-') || next.parse::<f64>().is_ok())
}

/// Whether it is an option with two dashes that no flag shares. A shared one is applied in its
/// turn among the flags, since the order of engines and of keys matters.
pub(super) fn is_option_for_clap(group: &[String]) -> bool {
    let is_shared = |name| SAME.contains(&name) || SHARED.iter().any(|(option, _)| *option == name);
    group[0].strip_prefix("--").is_some_and(|name| !is_shared(name))
}

/// The options of `plyfleet match` as the flags set them, and what it has no option for.
pub(super) struct Translation {
    pub(super) args: MatchArgs,
    pub(super) options: RunOptions,
    pub(super) script: Script,
    pub(super) forces_concurrency: bool,
    length: Length,
    counts_games: bool,
}

impl Translation {
    pub(super) fn new(
        mut args: MatchArgs,
        options: RunOptions,
        flags: &[&[String]],
        dialect: Dialect,
    ) -> Result<Self> {
        let named = flags.iter().find(|group| group[0] == "-dialect");
        let dialect = match named.map(|group| group.get(1).map(String::as_str)) {
            None => dialect,
            Some(Some("fastchess")) => Dialect::Fastchess,
            Some(Some("cutechess" | "cutechess-cli")) => Dialect::Cutechess,
            Some(_) => bail!("-dialect takes fastchess or cutechess"),
        };
        let is_cutechess = dialect == Dialect::Cutechess;
        (args.drop_in.dialect, args.drop_in.stop_at_fault) = (dialect, true);
        args.drop_in.skips_mate_pvs = true;
        args.concurrency.get_or_insert(1);
        args.records
            .event
            .get_or_insert(if is_cutechess { "?" } else { "Fastchess Tournament" }.into());
        args.records.ratinginterval.get_or_insert(if is_cutechess { 0 } else { 10 });
        let mut this = Self {
            args,
            options,
            script: Script::default(),
            forces_concurrency: is_cutechess,
            length: Length::default(),
            counts_games: false,
        };
        (this.script.is_cutechess, this.script.score_interval) = (is_cutechess, 1);
        flags.iter().try_for_each(|group| this.group(group))?;

        let (rounds, games) = if is_cutechess {
            cutechess::rounds_and_games(&mut this.length)?
        } else {
            this.rounds_and_games()?
        };
        let args = &mut this.args;
        (args.rounds, args.games) = (Some(rounds), games.try_into().unwrap_or(u32::MAX));
        args.trinomial |= this.counts_games || this.script.is_cutechess;
        this.script.shows_dialogue = args.drop_in.shows_dialogue;
        this.script.shows_latency = args.drop_in.shows_latency;
        args.drop_in.max_games = this.length.max_games;
        args.drop_in.skip_bad_options = !this.script.is_strict;
        Ok(this)
    }

    fn group(&mut self, group: &[String]) -> Result<()> {
        let name = group[0]
            .strip_prefix('-')
            .with_context(|| format!("`{}` does not follow a flag", group[0]))?;
        let values = &group[1..];
        let applied = match name.strip_prefix('-') {
            None => self.flag(name, values),
            Some(option) => match SHARED.iter().find(|(shared, _)| *shared == option) {
                Some((_, flag)) => self.flag(flag, values),
                None => self.set(option, values.to_vec()),
            },
        };
        applied.with_context(|| group[0].clone())
    }

    fn flag(&mut self, name: &str, values: &[String]) -> Result<()> {
        let is_cutechess = self.args.drop_in.dialect == Dialect::Cutechess;
        let (only, bare) = (|| only(values), || bare(values));
        let number = || number::<u64>(values);
        let key = |known: &str| {
            let setting = Setting::parse(only()?)?;
            if setting.key == known {
                anyhow::Ok(setting)
            } else {
                Err(setting.unknown(&[known]).into())
            }
        };
        match name {
            "rounds" => self.length.rounds = Some(number()?),
            "games" => self.length.games = Some(number()?),
            "repeat" => {
                let games =
                    if is_cutechess { &mut self.length.repeat } else { &mut self.length.games };
                *games = Some(if values.is_empty() { 2 } else { number()? });
            }
            "srand" => self.options.seed = Some(number()?),
            "report" => self.counts_games = !key("penta")?.switch()?,
            "output" => {
                self.script.is_cutechess =
                    key("format")?.choice(&[("fastchess", false), ("cutechess", true)])?
            }
            "scoreinterval" => self.script.score_interval = number()?,
            "concurrency" => match only()?.parse::<i32>().context("it takes a whole number")? {
                games @ 1.. => self.args.concurrency = Some(games.unsigned_abs()),
                spare => {
                    let games = Machine::cores().saturating_sub(spare.unsigned_abs());
                    self.args.concurrency = Some(games.max(1));
                }
            },
            "force-concurrency" => self.forces_concurrency = bare()?,
            "use-affinity" => self.args.pin = Some(values.join(",")),
            "variant" => match only()? {
                "standard" => self.args.drop_in.is_standard = true,
                "fischerandom" => self.args.chess960 = true,
                other => bail!("only standard and fischerandom are played, not {other}"),
            },
            "recover" => self.args.drop_in.stop_at_fault = !bare()?,
            "startup-ms" => self.args.drop_in.waits_ms[0] = Some(number()?),
            "ucinewgame-ms" => self.args.drop_in.waits_ms[1] = Some(number()?),
            "ping-ms" => self.args.drop_in.waits_ms[2] = Some(number()?),
            "event" => self.args.records.event = Some(values.join(" ")),
            "site" => self.args.records.site = values.join(" "),
            "strict" => self.script.is_strict = bare()?,
            "crc32" => self.script.shows_checksum = key("pgn")?.switch()?,
            "quick" => self.quick(values)?,
            "outcomeinterval" => self.script.outcome_interval = Some(number()?),
            "debug" => self.args.drop_in.shows_dialogue = values == ["all"] || bare()?,
            "show-latency" => self.args.drop_in.shows_latency = bare()?,
            "check-mate-pvs" => self.args.drop_in.skips_mate_pvs = !bare()?,
            // Warnings always have one line, every game is stored at once, and the dialect is known.
            "testEnv" => _ = bare()?,
            "autosaveinterval" => _ = number()?,
            "dialect" => _ = only()?,
            // A book gives the same moves either way.
            "bookmode" => ensure!(["ram", "disk"].contains(&only()?), "it takes ram or disk"),
            _ if SAME.contains(&name) => self.same(name, values)?,
            _ => match REFUSED.iter().find(|(refused, _)| *refused == name) {
                Some((_, reason)) => bail!("not supported: {reason}"),
                None => {
                    let near = closest(name, SAME.iter().chain(REWRITTEN).copied());
                    bail!(
                        "unknown flag{}",
                        near.map(|near| format!("; did you mean -{near}?")).unwrap_or_default()
                    );
                }
            },
        }
        Ok(())
    }

    fn same(&mut self, name: &str, values: &[String]) -> Result<()> {
        self.length.engines += usize::from(name == "engine");
        let mut values = values.to_vec();
        if self.args.drop_in.dialect == Dialect::Cutechess {
            let Some(rewritten) = cutechess::rewrite(name, values, &mut self.length)? else {
                return Ok(());
            };
            values = rewritten;
        }
        match name {
            "pgnout" | "epdout" if values.first().is_some_and(|word| !word.contains('=')) => {
                values[0].insert_str(0, "file=");
            }
            "pgnout" | "epdout" if !values.iter().any(|word| word.starts_with("file=")) => {
                let now = chrono::Local::now().format("%Y%m%d_%H%M%S");
                values.push(format!("file=fastchess_{now}.{}", &name[..3]));
            }
            // These programs forgive no overrun by default, even with `st=`.
            "engine" => values.insert(0, "timemargin=0".into()),
            // These have defaults for all their keys.
            "draw" | "resign" => values.insert(0, "movecount=1".into()),
            _ => {}
        }
        self.set(name, values)
    }

    /// Sets one of the options in [`SAME`].
    fn set(&mut self, name: &str, values: Vec<String>) -> Result<()> {
        let may_be_bare = ["sprt", "tbignore50", "noswap", "reverse"].contains(&name);
        ensure!(may_be_bare || !values.is_empty(), "it needs a value");
        let args = &mut self.args;
        let MatchArgs { adjudication, records, .. } = args;
        let add =
            |keys: &mut Option<Vec<String>>| keys.get_or_insert_default().extend(values.clone());
        match name {
            "engine" => args.engines.0.push(values),
            "each" => args.each.extend(values),
            "openings" => args.openings.extend(values),
            "sprt" => add(&mut args.sprt),
            "draw" => add(&mut adjudication.draw),
            "resign" => add(&mut adjudication.resign),
            "maxmoves" => adjudication.maxmoves = Some(number(&values)?),
            "tb" => adjudication.tb = Some(only(&values)?.into()),
            "tbpieces" => adjudication.tbpieces = Some(number(&values)?),
            "tbignore50" => adjudication.tbignore50 = bare(&values)?,
            "tbadjudicate" => adjudication.tbadjudicate = Some(choice(&values)?),
            "noswap" => args.noswap = bare(&values)?,
            "reverse" => args.reverse = bare(&values)?,
            "tournament" if values == ["knockout"] || values == ["pyramid"] => {
                bail!("not supported: only round robins and gauntlets are played");
            }
            "tournament" => args.tournament = choice(&values)?,
            "seeds" => args.seeds = Some(number::<NonZeroU32>(&values)?.get()),
            "pgnout" => add(&mut records.pgnout),
            "epdout" => add(&mut records.epdout),
            "log" => add(&mut records.log),
            "ratinginterval" => records.ratinginterval = Some(number(&values)?),
            "wait" => args.wait = number(&values)?,
            _ => unreachable!("-{name} is in SAME"),
        }
        Ok(())
    }

    fn quick(&mut self, values: &[String]) -> Result<()> {
        let mut words: Vec<String> = QUICK.split(' ').map(String::from).collect();
        for word in values {
            let setting = Setting::parse(word)?;
            match setting.key {
                "cmd" => words.extend(["-engine".into(), word.clone()]),
                "book" => words.extend([
                    "-openings".into(),
                    format!("file={}", setting.value),
                    "order=random".into(),
                ]),
                _ => return Err(setting.unknown(&["cmd", "book"]).into()),
            }
        }
        flag_groups(&words).try_for_each(|group| self.group(group))
    }

    fn rounds_and_games(&self) -> Result<(u64, u64)> {
        let (rounds, games) = (self.length.rounds.unwrap_or(2), self.length.games.unwrap_or(2));
        ensure!(
            rounds <= 2 || games <= 2,
            "-games is 1 or 2; -rounds sets the length of the match"
        );
        let (rounds, games) = if games > 2 { (games, rounds) } else { (rounds, games) };
        let is_open = rounds == 0 && self.args.sprt.is_some();
        Ok((if is_open { 500_000 } else { rounds }, games))
    }
}

fn only(values: &[String]) -> Result<&str> {
    match values {
        [value] => Ok(value),
        _ => bail!("it takes one value, not {}", values.len()),
    }
}

fn bare(values: &[String]) -> Result<bool> {
    ensure!(values.is_empty(), "it takes no value");
    Ok(true)
}

fn number<T: FromStr>(values: &[String]) -> Result<T> {
    only(values)?.parse().map_err(|_| anyhow!("`{}` is not a whole number in its range", values[0]))
}

fn choice<T: ValueEnum>(values: &[String]) -> Result<T> {
    T::from_str(only(values)?, true).map_err(|_| {
        let choices = T::value_variants().iter().filter_map(T::to_possible_value);
        let names: Vec<_> = choices.map(|choice| choice.get_name().to_owned()).collect();
        anyhow!("`{}` is none of {}", values[0], names.join(", "))
    })
}
