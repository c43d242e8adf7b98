//! Runs each `console` block of the README, the walk-throughs and the page on statistics, and
//! compares what it prints.
//!
//! A page's commands run in order, in one shell state, beginning in a copy of the checkout's
//! examples. A shown line must be printed word for word, except for what [`masked`] hides. A line
//! that is only `…` stands for any lines. A command that ends in `&` stays running, and the page
//! goes on once it has printed what is shown.

use std::{
    env, fs,
    net::TcpListener,
    os::unix::fs::symlink,
    path::{Path, PathBuf},
    process::Command,
};

use regex_lite::Regex;

use crate::support::{Home, wait_for};

/// What differs from one run or machine to the next.
const VARYING: [&str; 7] = [
    r"\b\d+(\.\d+)?(ms|s)\b|\b\d+m \d+s\b",     // times
    r"[\d.]+[kMG]? (nodes/s|games/s|a second)", // rates
    r"\d{4}-\d\d-\d\d[ T][\d:.]+Z?",            // dates
    r"\b[0-9a-f]{8}\b",                         // commits
    r"kernel=\w+",                              // the CPU's instruction set
    r"^Speed: .*",                              // the ratio of two bench speeds
    r"^wrote /\S+/",                            // the reader's folder
];

fn checkout() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..")
}

/// The lines to compare. Progress is left out: a terminal shows it as a bar, which then vanishes.
fn masked(text: &str) -> Vec<String> {
    let varying = Regex::new(&VARYING.join("|")).unwrap();
    let progress = Regex::new(r"^run \d+ (running|queued)").unwrap();
    let words = |line: &str| Vec::from_iter(line.split_whitespace()).join(" ");
    let lines = text.lines().filter(|line| !line.trim().is_empty() && !progress.is_match(line));
    lines.map(|line| varying.replace_all(&words(line), "*").into_owned()).collect()
}

fn fits(shown: &[String], printed: &[String]) -> bool {
    match shown {
        [] => printed.is_empty(),
        [line, rest @ ..] if line == "…" => {
            (0..=printed.len()).any(|at| fits(rest, &printed[at..]))
        }
        [line, rest @ ..] => printed.first() == Some(line) && fits(rest, &printed[1..]),
    }
}

/// Each command of a page, with the output that the page shows for it.
fn steps(page: &str) -> Vec<(String, String)> {
    let text = page.replace("\\\n", " ");
    let blocks = text.split("```").skip(1).step_by(2);
    let blocks = blocks.filter_map(|block| block.strip_prefix("console"));
    let steps = blocks.flat_map(|block| block.split("\n$ ").skip(1));
    let steps = steps.map(|step| step.split_once('\n').unwrap_or((step, "")));
    steps.map(|(command, shown)| (command.into(), shown.into())).collect()
}

/// A shell for one command. It takes over the folder, variables and exit code of the one before.
fn shell(home: &Home, command: &str) -> Command {
    let script = format!(
        r#"exec 2>&1; . "$HOME/.state"
        {command}
        code=$?; {{ export -p; echo "cd '$PWD'; (exit $code)"; }} >"$HOME/.state""#
    );
    let program = Path::new(env!("CARGO_BIN_EXE_plyfleet"));
    let paths = env::var_os("PATH").unwrap();
    let paths = [program.with_file_name("")].into_iter().chain(env::split_paths(&paths));
    let mut shell = home.program("sh");
    shell.args(["-c", &script]).env("PATH", env::join_paths(paths).unwrap());
    for role in ["AUTHOR", "COMMITTER"] {
        shell.env(format!("GIT_{role}_NAME"), "test");
        shell.env(format!("GIT_{role}_EMAIL"), "test@example.com");
    }
    // `rustc` may be rustup's, which looks for its toolchains in the real home.
    let rustup = env::var_os("RUSTUP_HOME").or(env::home_dir().map(|it| it.join(".rustup").into()));
    shell.envs(rustup.map(|folder| ("RUSTUP_HOME", folder))).env_remove("XDG_CONFIG_HOME");
    shell
}

fn follow(name: &str) {
    let home = Home::new();
    home.write(".state", "");
    for folder in ["cli", "docs"] {
        symlink(checkout().join(folder), home.path(folder)).unwrap();
    }
    let free = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let page = fs::read_to_string(checkout().join(name)).unwrap();
    let steps = steps(&page.replace("127.0.0.1:7878", &free.to_string()));
    assert!(!steps.is_empty(), "{name} shows no command");
    let mut running = Vec::new();
    for (command, shown) in steps {
        let printed = if let Some(command) = command.strip_suffix(" &") {
            let mut process = home.spawn(&mut shell(&home, &format!("exec env {command}")));
            let printed = wait_for(command, || {
                let printed = process.stdout();
                (fits(&masked(&shown), &masked(&printed)) || !process.is_running())
                    .then_some(printed)
            });
            running.push(process);
            printed
        } else {
            home.spawn(&mut shell(&home, &command)).wait().stdout
        };
        assert!(
            fits(&masked(&shown), &masked(&printed)),
            "{name} shows\n$ {command}\n{shown}\nbut that prints\n{printed}"
        );
    }
}

#[test]
fn the_readme_shows_what_its_commands_print() {
    follow("README.md");
}

#[test]
fn my_move_generator_is_wrong() {
    follow("docs/walkthrough-perft.md");
}

#[test]
#[ignore = "needs git and make"]
fn is_my_change_stronger() {
    follow("docs/walkthrough-sprt.md");
}

#[test]
fn from_one_machine_to_a_teams_cluster() {
    follow("docs/walkthrough-cluster.md");
}

#[test]
fn the_page_on_statistics_shows_what_its_commands_print() {
    follow("docs/statistics.md");
}

#[test]
fn only_times_and_left_out_lines_may_differ() {
    let shown = masked("depth 1: expected 11, found 12\n…\nrun 1 failed: 60 nodes in 2.58s");
    for (printed, is_same) in [
        ("depth 1: expected 11, found 12\nmore\nrun 1 failed: 60 nodes in 0.10s", true),
        ("depth 1: expected 11, found 13\nrun 1 failed: 60 nodes in 2.58s", false),
        ("depth 1: expected 11, found 12\nrun 1 passed: 60 nodes in 2.58s", false),
        ("depth 1: expected 11, found 12\nrun 1 failed: 60 nodes in 2.58s\nmore", false),
    ] {
        assert_eq!(fits(&shown, &masked(printed)), is_same, "{printed}");
    }
}
