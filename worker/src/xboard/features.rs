//! The handshake of xboard's protocol 2: what an engine says that it can do.

use std::{collections::HashMap, time::Duration};

use plyfleet_proto::v1::{Ending, EngineSpec};

use crate::{
    channel::{Channel, Wait},
    player::{EngineError, Stop},
    uci::{engine::MAX_OPTIONS, options::DeclaredOption},
};

/// The protocol's wait for more features from an engine that has not sent `done=0`.
const PAUSE: Duration = Duration::from_secs(2);

const KNOWN: [&str; 21] = [
    "ping",
    "setboard",
    "playother",
    "san",
    "usermove",
    "time",
    "draw",
    "sigint",
    "sigterm",
    "reuse",
    "analyze",
    "myname",
    "variants",
    "colors",
    "name",
    "pause",
    "debug",
    "memory",
    "smp",
    "egt",
    "done",
];

#[derive(Default)]
pub(super) struct Features {
    values: HashMap<&'static str, String>,
    /// With `Hash`, `Threads` and `SyzygyPath`, if it has the commands for those.
    pub(super) options: Vec<DeclaredOption>,
}

impl Features {
    /// Asks for them. `limit` is for the first, and for the last after `done=0`.
    pub(super) fn read(
        channel: &mut Channel,
        spec: &EngineSpec,
        limit: Duration,
        stop: Stop,
    ) -> Result<Self, EngineError> {
        let lines: String = spec.init_lines.iter().flat_map(|line| [line, "\n"]).collect();
        channel.send(&(lines + "xboard\nprotover 2\n"), limit, stop)?;
        let (mut features, mut wait, mut answers) =
            (Self::default(), Wait::new("feature", limit, stop), String::new());
        while features.text("done") != "1" {
            let may_end = !answers.is_empty() && features.text("done").is_empty();
            let line = match channel.line(&mut wait) {
                Err(EngineError::Failed(Ending::Stall, _)) if may_end => break,
                line => String::from_utf8_lossy(line?).replace(char::is_control, " "),
            };
            let Some(rest) = line.strip_prefix("feature ") else { continue };
            let answered = answers.len();
            for (name, value) in pairs(rest) {
                let is_taken = features.take(name, value);
                answers += &format!("{} {name}\n", if is_taken { "accepted" } else { "rejected" });
            }
            // It may wait for these before it goes on.
            channel.interrupt(&answers[answered..]);
            if answers.len() > 1 << 20 {
                return Err(EngineError::Failed(
                    Ending::Flood,
                    "it sends features without end".into(),
                ));
            }
            wait = Wait::new(
                "feature done=1",
                if features.text("done") == "0" { limit } else { PAUSE },
                stop,
            );
        }
        for (name, kind, is_there) in [
            ("Hash", "spin", features.has("memory")),
            ("Threads", "spin", features.has("smp")),
            ("SyzygyPath", "string", features.text("egt").contains("syzygy")),
        ] {
            features.options.retain(|option| !is_there || !option.name.eq_ignore_ascii_case(name));
            features.options.extend(is_there.then(|| DeclaredOption {
                name: name.into(),
                kind: kind.into(),
                ..<_>::default()
            }));
        }
        Ok(features)
    }

    pub(super) fn has(&self, name: &str) -> bool {
        self.text(name) == "1"
    }

    /// For one that an engine has unless it says otherwise.
    pub(super) fn lacks(&self, name: &str) -> bool {
        self.text(name) == "0"
    }

    pub(super) fn text(&self, name: &str) -> &str {
        self.values.get(name).map_or("", String::as_str)
    }

    /// The command for an option that has been checked. A button has no value.
    pub(super) fn option_command(&self, name: &str, value: Option<&str>) -> String {
        let is_check = self.options.iter().any(|it| it.name == name && it.kind == "check");
        match (name, value) {
            ("Hash", Some(size)) if self.has("memory") => format!("memory {size}\n"),
            ("Threads", Some(cores)) if self.has("smp") => format!("cores {cores}\n"),
            ("SyzygyPath", Some(path)) if self.text("egt").contains("syzygy") => {
                format!("egtpath syzygy {path}\n")
            }
            (_, Some(value)) if is_check => {
                format!("option {name}={}\n", u8::from(value == "true"))
            }
            (_, Some(value)) => format!("option {name}={value}\n"),
            (_, None) => format!("option {name}\n"),
        }
    }

    fn take(&mut self, name: &str, value: &str) -> bool {
        if name == "option" {
            let option = option(value).filter(|_| self.options.len() < MAX_OPTIONS);
            return option.map(|option| self.options.push(option)).is_some();
        }
        KNOWN
            .into_iter()
            .find(|&known| known == name)
            .map(|name| self.values.insert(name, value.into()))
            .is_some()
    }
}

/// The `NAME=VALUE` and `NAME="VALUE"` of a line.
fn pairs(mut rest: &str) -> impl Iterator<Item = (&str, &str)> {
    std::iter::from_fn(move || {
        let (name, after) = rest.split_once('=')?;
        let (after, end) = after.strip_prefix('"').map_or((after, ' '), |quoted| (quoted, '"'));
        let value;
        (value, rest) = after.split_once(end).unwrap_or((after, ""));
        Some((name.trim(), value))
    })
}

/// Reads one such as `Resign Threshold -spin 800 200 1200`.
fn option(text: &str) -> Option<DeclaredOption> {
    let controls = [
        ("spin", "spin"),
        ("slider", "spin"),
        ("check", "check"),
        ("combo", "combo"),
        ("string", "string"),
        ("file", "string"),
        ("path", "string"),
        ("button", "button"),
        ("save", "button"),
        ("reset", "button"),
    ];
    let find = |(control, kind)| {
        Some((format!("{text} ").find(&format!(" -{control} "))?, str::len(control), kind))
    };
    let (at, length, kind) = controls.into_iter().filter_map(find).min()?;
    let rest = text[at + 2 + length..].trim();
    let number = |place| rest.split_whitespace().nth(place)?.parse().ok();
    let mut option =
        DeclaredOption { name: text[..at].trim().into(), kind: kind.into(), ..<_>::default() };
    match kind {
        "spin" => {
            (option.default, option.min, option.max) =
                (rest.split(' ').next()?.into(), number(1), number(2))
        }
        "combo" => {
            option.choices =
                rest.split("///").map(|it| it.trim().trim_start_matches('*').into()).collect()
        }
        _ => {}
    }
    Some(option)
}
