//! Trials of what an engine says of itself, and of its options.

use plyfleet_proto::v1::SpinOption;

use super::session::{Session, error, warning};
use crate::uci::options::DeclaredOption;

/// A tuning build has thousands.
const MOST_TRIED: usize = 60;

/// Beyond this, a bound was not read exactly.
const LARGEST: f64 = 9e15;

/// An option with one of these words in its name is not raised further, since this machine may lack
/// the memory or the cores.
const CEILINGS: [(&[&str], f64); 2] = [
    (&["hash", "cache", "memory", "size", "table", " mb", "(mb"], 256.0),
    (&["thread", "cores", "cpu", "worker", "helper"], 4.0),
];

pub(super) fn handshake(session: &mut Session) {
    let (identity, declared) = (session.engine.identity.clone(), session.engine.declared.clone());
    session.outcome.name = identity.name.clone();
    for (field, value) in [("name", identity.name), ("author", identity.author)] {
        if value.is_empty() {
            session.lines = vec!["> uci".into(), "< uciok".into()];
            session.complain(warning("no_id"), format!("it sends no `id {field}` before `uciok`"));
        }
    }
    for missing in identity.warnings {
        session.lines = vec!["> uci".into(), "< uciok".into()];
        session.complain(warning("option_not_set"), format!("it {missing}"));
    }
    let mut names = std::collections::HashSet::new();
    for option in &declared {
        let repeat = (!names.insert(option.name.to_lowercase())).then_some("is declared twice");
        if let Some(flaw) = flaw(option).or(repeat) {
            session.lines = vec!["> uci".into(), format!("< {}", declaration(option))];
            session.complain(warning("bad_option"), format!("the option `{}` {flaw}", option.name));
        }
        session.outcome.spins.extend(spin(option));
    }
    session.step("it is sent a command that it does not know", |it| {
        it.say("xyzzy")?;
        it.ready()
    });
    session.step("it is told to quit", |it| {
        it.lines.push("> quit".into());
        if !it.engine.channel.exits_on("quit\n", it.patience) {
            it.complain(warning("quit_ignored"), "it does not exit after `quit`");
        }
        Ok(())
    });
}

fn spin(option: &DeclaredOption) -> Option<SpinOption> {
    Some(SpinOption {
        name: Some(option.name.clone()).filter(|_| option.kind == "spin")?,
        default: option.default.parse().ok()?,
        min: option.min?,
        max: option.max?,
        is_integer: !option.has_fractions(),
    })
}

fn flaw(option: &DeclaredOption) -> Option<&'static str> {
    let is_default = |value: &str| value.eq_ignore_ascii_case(&option.default);
    match (option.kind.as_str(), spin(option)) {
        ("spin", None) => Some("lacks a number for its default, min or max"),
        ("spin", Some(it)) => (it.default < it.min || it.default > it.max)
            .then_some("has a default outside its range"),
        ("check", _) => (!is_default("true") && !is_default("false"))
            .then_some("has a default that is neither true nor false"),
        ("combo", _) => (!option.choices.iter().any(|it| is_default(it)))
            .then_some("has a default that is none of its choices"),
        ("button" | "string", _) => None,
        _ => Some("has no type that UCI knows"),
    }
}

fn declaration(
    DeclaredOption { name, kind, default, min, max, choices }: &DeclaredOption,
) -> String {
    let bounds =
        [("min", min), ("max", max)].map(|(word, bound)| Some(format!(" {word} {}", (*bound)?)));
    let rest = bounds.into_iter().flatten().chain(choices.iter().map(|it| format!(" var {it}")));
    format!("option name {name} type {kind} default {default}{}", String::from_iter(rest))
}

/// Each value gets a search, and the option then its own again.
pub(super) fn options(session: &mut Session) {
    let declared = session.engine.declared.clone();
    for option in declared.iter().filter(|option| flaw(option).is_none()).take(MOST_TRIED) {
        let name = option.name.to_lowercase().replace("score", "");
        let ceilings =
            CEILINGS.iter().filter(|(words, _)| words.iter().any(|word| name.contains(word)));
        let ceiling = ceilings.map(|it| it.1).fold(LARGEST, f64::min);
        let values = match (option.kind.as_str(), spin(option)) {
            (_, Some(it)) => {
                [it.min.max(-LARGEST), it.max.min(ceiling.max(it.default)).min(LARGEST)]
                    .map(|it| it.to_string())
                    .into()
            }
            // Such an option writes a file.
            ("check", _) if name.contains("log") => Vec::new(),
            ("check", _) => vec!["true".into(), "false".into()],
            _ => option.choices.iter().take(8).cloned().collect(),
        };
        let set = |value: &str| format!("setoption name {} value {value}", option.name);
        for value in values.iter().filter(|value| !value.eq_ignore_ascii_case(&option.default)) {
            session.step(&format!("`{}` is {value}", option.name), |it| {
                it.say(&set(value))?;
                it.ready()?;
                it.go("startpos", "wtime 1000 btime 1000 winc 0 binc 0")?;
                // An option may well ask for a long search.
                let line = it.listen("bestmove", it.patience / 2)?;
                if line.is_none() {
                    it.say("stop")?;
                    it.best_move(it.patience, error("no_bestmove"))?;
                } else if !line.iter().any(|line| is_legal_from_the_start(line)) {
                    it.complain(
                        error("illegal_move"),
                        format!("when `{}` is {value}: its move is not legal", option.name),
                    );
                }
                it.say(&set(it.spec.option(&option.name).unwrap_or(&option.default)))?;
                it.ready()
            });
        }
    }
}

fn is_legal_from_the_start(line: &str) -> bool {
    line.split_ascii_whitespace()
        .nth(1)
        .is_some_and(|mv| plyfleet_engine::Board::start().parse_uci(mv).is_ok())
}
