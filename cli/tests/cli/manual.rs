//! The commands in the manual and in `--help`.

use std::{fs, path::Path};

use crate::support::Home;

/// The `plyfleet` lines of each shell block of the manual, and whether the block is marked `tested`.
fn blocks() -> Vec<(Vec<String>, bool)> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    let pages = fs::read_dir(root.join("docs")).unwrap().map(|page| page.unwrap().path());
    let pages = pages.filter(|page| page.extension().is_some_and(|ending| ending == "md"));
    let mut blocks = Vec::new();
    for page in pages.chain(["README.md", "CONTRIBUTING.md"].map(|name| root.join(name))) {
        let text = fs::read_to_string(page).unwrap().replace("\\\n", " ");
        for block in text.split("```").skip(1).step_by(2).filter(|block| block.starts_with("sh")) {
            blocks.push((commands(block), block.starts_with("sh tested")));
        }
    }
    blocks
}

fn commands(text: &str) -> Vec<String> {
    let lines = text.split(['\n', '|']).filter_map(|line| line.trim().strip_prefix("plyfleet "));
    lines.map(|line| line.split('>').next().unwrap().to_owned()).collect()
}

/// The parser stops at the first word that it does not know, so it names this one only if it has
/// accepted all before it.
fn assert_parses(home: &Home, line: &str) {
    if !line.starts_with('-') {
        let options = line.split(" -- ").next().unwrap().split(" #").next().unwrap();
        home.run(&format!("{options} --the-end")).exits(2).notes("'--the-end'");
    }
}

#[test]
fn the_manuals_tested_commands_run_and_all_others_parse() {
    let blocks = blocks();
    assert!(blocks.iter().filter(|(_, is_tested)| *is_tested).count() >= 4);
    for (lines, is_tested) in blocks {
        let home = Home::new();
        for line in lines {
            if is_tested {
                home.run(&line).exits(0);
            } else {
                assert_parses(&home, &line);
            }
        }
    }
}

fn examples(home: &Home, name: &str) -> Vec<String> {
    let help = home.run(&format!("{name} --help")).exits(0).stdout.replace("\\\n", " ");
    commands(help.split("Example").nth(1).unwrap_or_default())
}

/// The others need a cluster, a repository or the user's engines.
#[test]
fn the_examples_that_need_only_a_store_run() {
    let home = Home::new();
    home.write("games.pgn", "1. e4 *");
    home.write("params.txt", "FutilityMargin, int, 90, 0, 200, 10, 0.002");
    let names = "perft export audit show watch resume rerun prioritize pause cancel runs report \
        suite tune stats board pgn store token workers init completions man doctor webhook";
    for example in names.split(' ').flat_map(|name| examples(&home, name)) {
        home.run(&example).exits(0);
    }
}

#[test]
fn every_commands_help_has_an_example_that_parses() {
    let home = Home::new();
    let help = home.run("--help").exits(0).stdout;
    let list = help.split("Commands:\n").nth(1).unwrap().split("\n\n").next().unwrap();
    for name in list
        .lines()
        .filter_map(|line| line.split_whitespace().next())
        .filter(|&name| name != "help")
    {
        let examples = examples(&home, name);
        assert!(!examples.is_empty(), "{name} has no example");
        examples.iter().for_each(|example| assert_parses(&home, example));
    }
    home.run("match --help").prints("A capture or a pawn move starts the count again");
    home.run("completions bash").exits(0).prints("--each-depth");
    home.run("man pages").exits(0);
    assert!(home.read("pages/plyfleet-perft.1").contains("divide"));
    home.run("doctor").exits(0).prints("works, with 0 live workers");
}

#[cfg(unix)]
#[test]
fn a_closed_pipe_is_no_error() {
    let home = Home::new();
    for line in ["perft 3 --divide", "export 1", "runs --json", "completions zsh", "board"] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        assert!(
            home.command(line)
                .stdout(writer.try_clone().unwrap())
                .stderr(writer)
                .status()
                .unwrap()
                .success(),
            "{line}"
        );
    }
}
