//! The drop-in form: the command lines of fastchess and cutechess-cli, with their defaults, their
//! output and their exit status.

mod config;
mod cutechess;
mod translation;

use std::{ffi::OsString, path::Path};

use anyhow::{Context, Result, anyhow, ensure};
use clap::Parser;
pub(super) use config::ConfigFile;
use config::{ConfigKeys, SavedMatch, settings_of};
use plyfleet_client::{Client, Submission, matches_in};
use plyfleet_proto::{
    Connection, rpc,
    v1::{Dialect, ResumeRequest},
};
use plyfleet_worker::Machine;
use translation::{Translation, flag_groups, is_option_for_clap};

use super::{MatchArgs, Recorder, Records, Script, launch};
use crate::{
    block_on,
    exit::{self, Exit},
    follow::follow,
    local_worker::{self, cores_per_game},
    options::{Execution, RunOptions},
    output,
    session::Session,
};

const HELP: &str = "\
Usage: plyfleet -engine cmd=A -engine cmd=B -each tc=8+0.08 [FLAG...]

This form takes the flags of fastchess, and with -dialect cutechess those of cutechess-cli.
Options of `plyfleet match` that begin with two dashes, such as --coordinator, may be added.
`plyfleet match --help` describes the keys; docs/fastchess.md lists every flag.
";

/// The fastchess whose flags and output these are, as it names itself. OpenBench reads the first
/// number, and fishtest the commit at the end of the line.
const STAND_IN: &str = "stands in for fastchess alpha 1.8.1 20260606-58072f23\n";
const VERSION: &str = concat!("plyfleet ", env!("FULL_VERSION"), "\n");

/// The options of `plyfleet match`, which clap reads before the flags are applied.
#[derive(Parser)]
#[command(
    name = "plyfleet",
    args_override_self = true,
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
    let is_link = link.is_some_and(|name| name.starts_with("fastchess"));
    let dialect = match link {
        Some("cutechess-cli") => Dialect::Cutechess,
        Some("fastchess" | "fastchess-ob") => Dialect::Fastchess,
        _ if !has_subcommand
            && words.iter().any(|word| is_flag(word) || word == "--compliance") =>
        {
            Dialect::Fastchess
        }
        _ => return None,
    };
    let exit = play(words, dialect, is_link).unwrap_or_else(|error| exit::report(&error, false));
    // A verdict, or the lack of one, is no failure to these programs.
    Some(match exit {
        Exit::Failed | Exit::NoVerdict => Exit::Success,
        Exit::BadInput | Exit::Error => Exit::Failed,
        exit => exit,
    })
}

fn play(words: &[OsString], dialect: Dialect, is_fastchess_link: bool) -> Result<Exit> {
    let as_text = |word: &OsString| {
        word.to_str().map(String::from).ok_or_else(|| anyhow!("{word:?} is not UTF-8"))
    };
    let words = words.iter().map(as_text).collect::<Result<Vec<_>>>()?;
    let has = |flags: [&str; 3]| words.iter().any(|word| flags.contains(&word.as_str()));
    if has(["-version", "--version", "-v"]) {
        let lines = match dialect {
            Dialect::Cutechess => [VERSION, ""],
            _ if is_fastchess_link => [STAND_IN, VERSION],
            _ => [VERSION, STAND_IN],
        };
        return output::print(&lines.concat()).map(|()| Exit::Success);
    } else if words.is_empty() || has(["-help", "--help", "-h"]) {
        return output::print(HELP).map(|()| Exit::Success);
    } else if let Some(rest) = words.strip_prefix(&["--compliance".to_owned()]) {
        let (program, arguments) =
            rest.split_first().context("--compliance needs an engine's program")?;
        let engine = [format!("cmd={program}"), format!("args={}", arguments.join(" "))].into();
        // Here a finding is a failure, and not a verdict.
        let exit = block_on(crate::commands::check::Args { engine, ..<_>::default() }.run())?;
        return Ok(if exit == Exit::Failed { Exit::Error } else { exit });
    }

    let (keys, own): (Vec<_>, Vec<_>) =
        flag_groups(&words).partition(|group| group[0] == "-config");
    let config = ConfigKeys::read(keys.iter().flat_map(|group| &group[1..])).context("-config")?;
    // A command line with engines of its own says everything again.
    let has_engines =
        own.iter().any(|group| matches!(&*group[0], "-engine" | "--engine" | "-quick"));
    let earlier = config.loaded.iter().filter(|_| !has_engines).flat_map(|saved| &saved.arguments);
    let words: Vec<_> = earlier.chain(own.into_iter().flatten()).cloned().collect();

    let (options, flags): (Vec<_>, Vec<_>) =
        flag_groups(&words).partition(|group| is_option_for_clap(group));
    let native = match Native::try_parse_from(options.concat()) {
        Ok(native) => native,
        Err(usage) => return Ok(exit::report_usage(&usage, false)),
    };
    let Translation { args, mut options, mut script, forces_concurrency, .. } =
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

    let ConfigKeys { loaded, drops_games, outname } = config;
    // A database's address may hold a password.
    let kept = flag_groups(&words)
        .filter(|it| !(it[0].starts_with("--db") && it.concat().contains("://")));
    let arguments = kept.flatten().cloned().collect();
    let saved = SavedMatch { arguments, settings: settings_of(spec), ..SavedMatch::default() };
    let continued = loaded.filter(|_| !drops_games);
    ensure!(
        continued.as_ref().is_none_or(|earlier| earlier.settings == saved.settings),
        "-config: only -rounds and -concurrency may change while a match goes on; stats=false starts a new one"
    );
    if outname.is_some() || args.drop_in.dialect == Dialect::Fastchess {
        script.config = Some(ConfigFile { outname, saved });
    }
    let script = Some(script).filter(|_| !prints_json);
    match continued {
        Some(earlier) => {
            block_on(go_on(&earlier, &submission, &records, script, &options.execution))
        }
        None => block_on(launch(submission, records, script, &options)),
    }
}

/// Continues the stored run that a `-config` file names, up to the rounds of `wanted`.
async fn go_on(
    saved: &SavedMatch,
    wanted: &Submission,
    records: &Records,
    mut script: Option<Script>,
    execution: &Execution,
) -> Result<Exit> {
    let find = async |connection: &Connection| {
        let client = Client::from(connection.clone());
        Ok((client.report(saved.run).await?.run, client.spec(saved.run).await?))
    };
    let (run, spec) = Session::ask(&execution.place, find).await.context("-config")?;
    ensure!(
        run.created_ms == saved.created_ms,
        "-config: its match is in another store; name that with --db"
    );
    let [stored, asked] = [&spec, wanted.spec()].map(|spec| matches_in(spec)[0].1);
    if let Some(script) = &mut script {
        script.earlier_games = run.progress.as_ref().map_or(0, |progress| progress.amount as u64);
    }
    let mut recorder = Recorder::continued(&run, stored, records, script)?;
    let rounds = asked.rounds.filter(|_| asked.rounds != stored.rounds);
    let request = ResumeRequest { run: run.id, max_time_ms: execution.max_time_ms(), rounds };
    let resume = async |client: &Client| Ok(rpc!(client.connection(), runs.resume(request)).await?);
    let session =
        Session::for_run(execution, local_worker::for_run(wanted.spec(), execution)?).await?;
    follow(session, execution, resume, &mut recorder).await
}
