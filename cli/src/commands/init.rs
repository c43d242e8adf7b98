//! `plyfleet init`

use std::{
    fmt::Write,
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::{Context, Result, anyhow, ensure};
use plyfleet_client::Repository;
use plyfleet_suites::{
    suite::parse_count,
    text::{Encoding, Text},
};
use serde_json::Value;

use crate::{
    config::{Config, FILE_NAME},
    exit::Exit,
    output,
};

/// Write a plyfleet.toml for the engine whose repository this is
#[derive(clap::Args)]
#[command(after_help = "Example:\n  plyfleet init")]
pub(crate) struct Args {
    /// An OpenBench engine file to take the settings from
    #[arg(long, value_name = "FILE", visible_alias = "openbench")]
    from: Option<PathBuf>,
    /// Replace the file if there is one
    #[arg(long)]
    force: bool,
}

impl Args {
    pub(super) fn run(self) -> Result<Exit> {
        let root = Repository::here()
            .ok()
            .and_then(|it| it.work_tree().map(PathBuf::from))
            .unwrap_or_default();
        let path = root.join(FILE_NAME);
        ensure!(
            self.force || !path.exists(),
            "{} exists already; --force replaces it",
            path.display()
        );
        let engine = match &self.from {
            Some(file) => read_openbench(file).with_context(|| file.display().to_string())?,
            None => Value::Null,
        };
        let text = settings(&engine)?;
        Config::parse(&text)?;
        fs::write(&path, text).with_context(|| format!("cannot write {}", path.display()))?;
        output::print(&format!("wrote {}\n", path.display()))?;
        Ok(Exit::Success)
    }
}

fn read_openbench(file: &Path) -> Result<Value> {
    let engine: Value = serde_json::from_str(&Text::read(file, Encoding::default())?.text)?;
    ensure!(engine["build"].is_object(), "it has no \"build\", as an OpenBench engine file has");
    Ok(engine)
}

/// OpenBench names to make the first of an engine's C or C++ compilers that is installed.
fn make_command(engine: &Value) -> Option<String> {
    let compilers = engine["build"]["compilers"].as_array()?.iter().filter_map(Value::as_str);
    let mut names = compilers.filter_map(|entry| entry.split('>').next());
    // Only these are started, since the file may be a stranger's.
    let is_usable = |name: &&str| {
        ["gcc", "g++", "clang", "clang++"].contains(name)
            && Command::new(name).arg("--version").output().is_ok()
    };
    let name = names.find(is_usable)?;
    Some(format!("make {}={name}", if name.ends_with("++") { "CXX" } else { "CC" }))
}

/// The file's text. `engine` is an OpenBench engine file, of the present form or the older one.
fn settings(engine: &Value) -> Result<String> {
    let presets = engine.get("test_presets").unwrap_or(&engine["testmodes"]);
    let setting = |preset: &str, keys: &[&str]| {
        let tables = [&presets[preset], &presets["default"], engine];
        tables
            .into_iter()
            .find_map(|table| keys.iter().find_map(|&key| table[key].as_str()))
            .map(str::trim)
    };
    let quoted = |text: &str| toml::Value::from(text).to_string();
    // A setting that is not known is shown as a comment, with an example.
    let line = |key: &str, value: Option<String>, example: &str| match value {
        Some(value) => format!("{key} = {value}\n"),
        None => format!("# {key} = {example}\n"),
    };
    let rule = |key, usual| {
        let given = setting("default", &[key]).or(Some(usual));
        given.filter(|rule| rule.contains('=')).map(quoted)
    };

    let mut text = String::from("# The stages of `plyfleet test`. Paths start at this file.\n");
    text += &line("base", setting("default", &["base_branch", "base"]).map(quoted), "\"main\"");
    let book = setting("default", &["book_name", "book"]).unwrap_or("openings.epd");
    text += &line("book", Path::new(book).is_file().then(|| quoted(book)), &quoted(book));
    text += &line("draw", rule("draw_adj", "movenumber=40 movecount=8 score=10"), "\"\"");
    text += &line("resign", rule("win_adj", "movecount=3 score=400"), "\"\"");
    text +=
        "\n# Any engine key. By default the build is `make EXE=NAME`, or else cargo's.\n[engine]\n";
    text += &line(
        "dir",
        engine["build"]["path"].as_str().filter(|dir| !dir.is_empty()).map(quoted),
        "\"src\"",
    );
    text += &line("build", make_command(engine).as_deref().map(quoted), "\"./build.sh\"");
    text += &line("binary", None, "\"out/engine\"");
    text += &line("net", None, "\"best.nnue\"");
    text += "# Clocks are scaled so that every machine plays like one with this bench speed.\n";
    let nps = Some(&engine["nps"]).filter(|nps| !nps.is_null());
    let nps = nps.map(|nps| parse_count(&nps.to_string()).map_err(|cause| anyhow!("nps: {cause}")));
    text += &line("nps", nps.transpose()?.map(|nps| nps.to_string()), "1000000");
    text += "\n# Remove this if the engine has no perft command.\n[perft]\ndepth = 3\n";

    for (preset, usual_clock) in [("STC", "8+0.08"), ("LTC", "40+0.4")] {
        let clock = setting(preset, &["both_time_control", "dev_time_control", "timecontrol"])
            .unwrap_or(usual_clock);
        let limit = match clock.split_once('=') {
            Some(("N", nodes)) => format!("nodes = {}", quoted(nodes)),
            Some(("D", depth)) => format!("depth = {}", quoted(depth)),
            Some(("MT", ms)) => format!("st = {}", quoted(&format!("{ms}ms"))),
            _ => format!("tc = {}", quoted(clock)),
        };
        writeln!(
            text,
            "\n[[match]]\nname = \"{}\"\n{limit}\ntimemargin = 250",
            preset.to_lowercase()
        )?;
        let options = setting(preset, &["both_options", "dev_options", "options"]).map(|options| {
            let pairs = options.split_whitespace().filter_map(|option| option.split_once('='));
            toml::Value::Table(pairs.map(|(name, value)| (name.into(), value.into())).collect())
                .to_string()
        });
        text += &line("options", options, "{ Hash = 16 }");
        let bounds = setting(preset, &["test_bounds", "bounds"])
            .and_then(|text| serde_json::from_str(text).ok());
        writeln!(
            text,
            "sprt = {}",
            bounds.map_or("\"gainer\"".into(), |bounds: [f64; 2]| format!("{bounds:?}"))
        )?;
    }
    Ok(text)
}
