//! The text of a new `plyfleet.toml`.

use std::{fmt::Write, path::Path};

use anyhow::Result;
use plyfleet_proto::v1::{PerftDialect, Subject};
use plyfleet_worker::Survey;

use super::OpenBench;

/// The table of a short game. An engine's own default may be far larger, and slow to clear.
const HASH_MB: u32 = 16;

/// The settings for an engine that was `found`, or else a file to fill in.
pub(super) fn text(
    openbench: &OpenBench,
    found: Option<&Survey>,
    branch: Option<&str>,
) -> Result<String> {
    let setting = |keys: &[&str]| openbench.setting("default", keys);
    let rule =
        |key, usual| setting(&[key]).or(Some(usual)).filter(|rule| rule.contains('=')).map(quoted);
    let mut text = String::from("# The stages of `plyfleet test`. Paths start at this file.\n");
    text += &line("base", setting(&["base_branch", "base"]).or(branch).map(quoted), "\"main\"");
    let book = setting(&["book_name", "book"]).unwrap_or("openings.epd");
    text += &line("book", Path::new(book).is_file().then(|| quoted(book)), &quoted(book));
    text += &line("draw", rule("draw_adj", "movenumber=40 movecount=8 score=10"), "\"\"");
    text += &line("resign", rule("win_adj", "movecount=3 score=400"), "\"\"");
    if openbench.is_given() {
        text += "# As in OpenBench, an option that a revision lacks is only a warning.\n";
        text += "skip_bad_options = true\n";
    }
    text += &engine(openbench, found)?;
    text += &match found.map(|found| &found.perft) {
        None => "\n# Remove this if the engine has no perft command.\n[perft]\ndepth = 3\n".into(),
        Some(Some(subject)) => perft(subject, found.is_some_and(is_script)),
        Some(None) => {
            "\n# The engine gave no perft count. If it has a command for that, name it here.\n\
            # [perft]\n# depth = 3\n# command = \"perft {depth}\"\n"
                .into()
        }
    };
    for (preset, usual_clock) in [("STC", "8+0.08"), ("LTC", "40+0.4")] {
        text += &games(openbench, preset, usual_clock);
    }
    Ok(text)
}

fn engine(openbench: &OpenBench, found: Option<&Survey>) -> Result<String> {
    let recipe = found.map_or_else(|| openbench.recipe(), |found| found.revision.recipe.clone());
    let recipe = recipe.unwrap_or_default();
    let word = |word: &str| (!word.is_empty()).then(|| quoted(word));
    let words = |words: &[String]| match words.iter().any(|word| word.contains([' ', '\''])) {
        true => Some(toml::Value::from(words.to_vec()).to_string()),
        false => word(&words.join(" ")),
    };
    let mut text = String::from("\n# Any engine key.\n[engine]\n");
    text += &line("dir", word(&recipe.dir), "\"src\"");
    text += &line("build", words(&recipe.command), "\"./build.sh\"");
    text += &line("binary", word(&recipe.binary), "\"out/engine\"");
    text += &line("run", words(&recipe.run), "\"python3 engine.py\"");
    text += &line("net", None, "\"best.nnue\"");
    let (bench, stated) = found.map_or((None, None), |found| (found.bench, found.stated_bench));
    if found.is_some() && bench.is_none() {
        text += "# The engine has no `bench` argument.\nbench = \"off\"\n";
    } else if let Some((nodes, stated)) = bench.map(|it| it.0).zip(stated).filter(|it| it.0 != it.1)
    {
        writeln!(text, "# Its bench gave {nodes} nodes, and the commit message says {stated}.")?;
        text += "bench = \"none\"\n";
    }
    if found.is_none() || bench.is_some() {
        text += "# Clocks are scaled so that every machine plays like one with this bench speed.\n";
        let here = bench.map_or(1_000_000, |(_, nps)| nps as u64);
        text += &line("nps", openbench.nps()?.map(|nps| nps.to_string()), &here.to_string());
    }
    let options = found.filter(|_| !openbench.is_given()).map(|found| {
        let is_large = found.identity.hash.parse().is_ok_and(|mb: u32| mb > HASH_MB);
        let has_more = found.identity.threads.parse().is_ok_and(|threads: u32| threads != 1);
        let options =
            [has_more.then(|| "Threads = 1".into()), is_large.then(|| format!("Hash = {HASH_MB}"))];
        options.into_iter().flatten().collect::<Vec<String>>().join(", ")
    });
    let options = options.filter(|options| !options.is_empty()).map(|it| format!("{{ {it} }}"));
    Ok(text + &line("options", options, "{ Threads = 1, Hash = 16 }"))
}

fn is_script(found: &Survey) -> bool {
    found.revision.recipe.as_ref().is_some_and(|recipe| !recipe.run.is_empty())
}

/// A script would take many minutes for the bundled suite at depth 3.
fn perft(subject: &Subject, is_script: bool) -> String {
    let dialect =
        subject.dialect().as_str_name().trim_start_matches("PERFT_DIALECT_").to_lowercase();
    let dialect = if subject.dialect() == PerftDialect::Unknown { "" } else { &dialect };
    let keys = [("dialect", dialect), ("command", &subject.command), ("pattern", &subject.pattern)];
    let keys = keys.into_iter().filter(|(_, value)| !value.is_empty());
    let keys: String = keys.map(|(key, value)| line(key, Some(quoted(value)), "")).collect();
    format!("\n[perft]\ndepth = {}\n{keys}", if is_script { 2 } else { 3 })
}

fn games(openbench: &OpenBench, preset: &str, usual_clock: &str) -> String {
    let clock =
        openbench.setting(preset, &["both_time_control", "dev_time_control", "timecontrol"]);
    let clock = clock.unwrap_or(usual_clock);
    let limit = match clock.split_once('=') {
        Some(("N", nodes)) => format!("nodes = {}", quoted(nodes)),
        Some(("D", depth)) => format!("depth = {}", quoted(depth)),
        Some(("MT", ms)) => format!("st = {}", quoted(&format!("{ms}ms"))),
        _ => format!("tc = {}", quoted(clock)),
    };
    let options =
        openbench.setting(preset, &["both_options", "dev_options", "options"]).map(|options| {
            let pairs = options.split_whitespace().filter_map(|option| option.split_once('='));
            let table = toml::Value::Table(
                pairs.map(|(name, value)| (name.into(), value.into())).collect(),
            );
            format!("options = {table}\n")
        });
    let bounds = openbench.pair(preset, &["test_bounds", "bounds"]);
    let sprt = match (bounds, openbench.pair(preset, &["test_confidence", "confidence"])) {
        (_, Some([beta, alpha])) => {
            let [elo0, elo1] = bounds.unwrap_or([0.0, 5.0]);
            quoted(&format!("elo0={elo0} elo1={elo1} alpha={alpha} beta={beta}"))
        }
        (Some(bounds), None) => format!("{bounds:?}"),
        (None, None) => quoted("gainer"),
    };
    format!(
        "\n[[match]]\nname = \"{}\"\n{limit}\ntimemargin = 250\n{}sprt = {sprt}\n",
        preset.to_lowercase(),
        options.unwrap_or_default()
    )
}

fn quoted(text: &str) -> String {
    toml::Value::from(text).to_string()
}

/// A setting that is not known is shown as a comment, with an example.
fn line(key: &str, value: Option<String>, example: &str) -> String {
    match value {
        Some(value) => format!("{key} = {value}\n"),
        None => format!("# {key} = {example}\n"),
    }
}
