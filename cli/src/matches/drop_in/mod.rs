//! The drop-in form: the command lines of fastchess and cutechess-cli, with their defaults, their
//! output and their exit status.

mod cutechess;
mod translation;

use std::{ffi::OsString, path::Path};

use anyhow::{Result, anyhow, ensure};
use clap::Parser;
use plyfleet_client::matches_in;
use plyfleet_proto::v1::Dialect;
use plyfleet_worker::Machine;
use translation::{Translation, flag_groups, is_option_for_clap};

use super::{MatchArgs, launch};
use crate::{
    block_on,
    exit::{self, Exit},
    local_worker::cores_per_game,
    options::RunOptions,
    output,
};

const HELP: &str = "\
Usage: plyfleet -engine cmd=A -engine cmd=B -each tc=8+0.08 [FLAG...]

This form takes the flags of fastchess, and with -dialect cutechess those of cutechess-cli.
Options of `plyfleet match` that begin with two dashes, such as --coordinator, may be added.
`plyfleet match --help` describes the keys; docs/fastchess.md lists every flag.
";

/// The options of `plyfleet match`, which clap reads before the flags are applied.
#[derive(Parser)]
#[command(
    name = "plyfleet",
    no_binary_name = true,
    override_usage = "plyfleet -engine KEY=VALUE... -engine KEY=VALUE... [FLAG...]"
)]
struct Native {
    #[command(flatten)]
    args: MatchArgs,
    #[command(flatten)]
    options: RunOptions,
}

/// Plays the match, if the command line is in this form.
pub(crate) fn run(arguments: &[OsString]) -> Option<Exit> {
    let (program, words) = arguments.split_first()?;
    let link = Path::new(program).file_stem().and_then(|name| name.to_str());
    let is_flag = |word: &OsString| {
        word.to_str()
            .is_some_and(|word| word.len() > 2 && word.starts_with('-') && !word.starts_with("--"))
    };
    let has_subcommand =
        !words.first().is_some_and(|word| word.as_encoded_bytes().starts_with(b"-"));
    let dialect = match link {
        Some("cutechess-cli") => Dialect::Cutechess,
        Some("fastchess") => Dialect::Fastchess,
        _ if !has_subcommand
            && words.iter().any(|word| is_flag(word) || word == "--compliance") =>
        {
            Dialect::Fastchess
        }
        _ => return None,
    };
    let exit = play(words, dialect).unwrap_or_else(|error| exit::report(&error, false));
    // A verdict, or the lack of one, is no failure to these programs.
    Some(match exit {
        Exit::Failed | Exit::NoVerdict => Exit::Success,
        Exit::BadInput | Exit::Error => Exit::Failed,
        exit => exit,
    })
}

fn play(words: &[OsString], dialect: Dialect) -> Result<Exit> {
    let as_text = |word: &OsString| {
        word.to_str().map(String::from).ok_or_else(|| anyhow!("{word:?} is not UTF-8"))
    };
    let words = words.iter().map(as_text).collect::<Result<Vec<_>>>()?;
    let has = |flags: [&str; 3]| words.iter().any(|word| flags.contains(&word.as_str()));
    if has(["-version", "--version", "-v"]) {
        return output::print(concat!("plyfleet ", env!("CARGO_PKG_VERSION"), "\n"))
            .map(|()| Exit::Success);
    } else if words.is_empty() || has(["-help", "--help", "-h"]) {
        return output::print(HELP).map(|()| Exit::Success);
    }

    let (options, flags): (Vec<_>, Vec<_>) =
        flag_groups(&words).partition(|group| is_option_for_clap(group));
    let native = match Native::try_parse_from(options.concat()) {
        Ok(native) => native,
        Err(usage) => return Ok(exit::report_usage(&usage, false)),
    };
    let Translation { args, mut options, script, forces_concurrency, .. } =
        Translation::new(native.args, native.options, &flags, dialect)?;
    let (submission, records) = args.request()?;
    if let Some(warning) = submission.warnings().first() {
        ensure!(!script.is_strict, "-strict: {warning}");
    }

    // These programs play as many games as they are told to, whatever the engines' threads.
    let (_, spec) = matches_in(submission.spec())[0];
    let (games, execution) = (spec.concurrency, &mut options.execution);
    ensure!(
        games <= Machine::cores() || forces_concurrency || !execution.is_local(),
        "-concurrency {games} exceeds the {} cores here; -force-concurrency allows that",
        Machine::cores()
    );
    execution.threads.get_or_insert(games.saturating_mul(cores_per_game(spec)));
    let prints_json = execution.output.result.json && execution.output.result.output.is_none();
    let script = Some(script).filter(|_| !prints_json);
    block_on(launch(submission, records, script, &options))
}
