//! Commands and flags: those that `-h` shows, and those that it leaves out.

use std::collections::BTreeSet;

use crate::support::Home;

#[test]
fn every_command_keeps_the_arguments_in_its_help() {
    let mut facts = BTreeSet::new();
    add_command(&mut facts, &Home::new(), "");
    super::assert_keeps("flags.txt", &facts);
}

fn add_command(facts: &mut BTreeSet<String>, home: &Home, command: &str) {
    // A long description goes on in lines that are indented further.
    let help = home.run(&format!("{command} -h")).exits(0).stdout.replace("\n          ", "  ");
    let (mut own, mut heading, mut positionals) = (Vec::new(), "", 0);
    for line in help.lines().take_while(|line| !line.starts_with("Example")) {
        let (name, description) = line.trim().split_once("  ").unwrap_or((line.trim(), ""));
        if let Some(usage) = line.strip_prefix("Usage: ") {
            let required = usage.split(' ').filter(|word| word.starts_with(['<', '-']));
            own.push(format!("requires [{}]", shape(&Vec::from_iter(required).join(" "))));
        } else if !line.starts_with(' ') {
            heading = line;
        } else if heading == "Commands:" {
            if name != "help" {
                add_command(facts, home, &format!("{command} {name}"));
            }
        } else if name.starts_with('-') {
            let (short, long) = name.split_once(", ").unwrap_or(("", name));
            let flag = long.split(' ').next().unwrap();
            own.push(shape(long));
            own.extend((!short.is_empty()).then(|| format!("{flag} short {short}")));
            own.extend(notes(flag, description));
        } else {
            positionals += 1;
            let argument = format!("argument {positionals}");
            own.push(format!("{argument} {}", shape(name)));
            // What may be repeated may be given once.
            own.push(format!("{argument} {}", shape(name).trim_end_matches("...")));
            own.extend(notes(&argument, description));
        }
    }
    facts.extend(own.iter().map(|fact| format!("plyfleet{command}: {fact}")));
}

/// The text with `_` for the name of each value, on which nothing depends.
fn shape(text: &str) -> String {
    let shape = |word: &str| match word.trim_matches(['<', '>', '[', ']', '.']) {
        name if name == word => word.to_owned(),
        name => word.replace(name, "_"),
    };
    text.split(' ').map(shape).collect::<Vec<_>>().join(" ")
}

/// What a description says in brackets, such as `[env: PLYFLEET_DB]`.
fn notes(argument: &str, description: &str) -> Vec<String> {
    let mut facts = Vec::new();
    for note in description.split('[').filter_map(|rest| rest.split_once(']')?.0.split_once(": ")) {
        let (kind, list) = match note {
            ("env", variable) => ("env", variable.split('=').next().unwrap()),
            ("alias" | "aliases", list) => ("alias", list),
            ("possible values", list) => ("value", list),
            _ => continue,
        };
        facts.extend(list.split(", ").map(|word| format!("{argument} {kind} {word}")));
    }
    facts
}

#[test]
fn aliases_that_no_help_shows_still_parse() {
    let home = Home::new();
    for line in [
        "prioritise",
        "match --tournament round-robin",
        "tune --each depth=1",
        "test --preset gainer",
        "bisect --preset gainer",
        "schedule add --preset gainer",
    ] {
        // The parser stops at an unknown word before it comes to the request for help.
        home.run(&format!("{line} --help")).exits(0).prints("Usage:");
    }
}

#[test]
fn the_drop_in_form_knows_its_flags() {
    let home = Home::new();
    home.run("-no-such-flag").notes("unknown flag");
    let flags = "engine each openings sprt draw resign maxmoves tb tbpieces tbignore50 tbadjudicate \
        noswap reverse tournament seeds pgnout epdout log ratinginterval wait rounds games repeat \
        srand report output scoreinterval concurrency force-concurrency use-affinity variant recover \
        startup-ms ucinewgame-ms ping-ms event site strict testEnv crc32 quick dialect";
    for flag in flags.split(' ') {
        let stderr = home.run(&format!("-{flag}")).stderr;
        let refusals = ["unknown flag", "not supported", "unexpected argument"];
        assert!(!refusals.iter().any(|words| stderr.contains(words)), "-{flag}: {stderr}");
    }
}
