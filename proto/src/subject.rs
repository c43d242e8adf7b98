//! An engine whose move generator is to be checked, from the keys that describe it.

use std::{fs::FileType, path::Path};

use crate::{
    KeyError, Setting,
    engine::file_type_here,
    v1::{EngineSpec, PerftDialect, Protocol, Subject},
};

impl Subject {
    /// [`parse_keys`](Self::parse_keys), with the files of this machine.
    pub fn from_keys<'a>(words: impl IntoIterator<Item = &'a str>) -> Result<Self, KeyError> {
        Self::parse_keys(words, &file_type_here)
    }

    /// Reads an engine's keys as [`EngineSpec::parse_keys`] does, and `perft=go|total|fen|script`,
    /// `perftcmd=` and `perftpattern=`.
    pub fn parse_keys<'a>(
        words: impl IntoIterator<Item = &'a str>,
        file_type: &dyn Fn(&Path) -> Option<FileType>,
    ) -> Result<Self, KeyError> {
        let (mut dialect, mut keys) = (PerftDialect::Unknown, Vec::new());
        let (mut command, mut pattern) = (String::new(), String::new());
        // Nothing ponders during a perft.
        for word in words.into_iter().filter(|word| !word.starts_with("ponder")) {
            match Setting::parse(word)? {
                setting if setting.key == "perft" => {
                    dialect = setting.choice(&[
                        ("auto", PerftDialect::Unknown),
                        ("go", PerftDialect::Go),
                        ("total", PerftDialect::Total),
                        ("script", PerftDialect::Script),
                        ("fen", PerftDialect::Fen),
                    ])?;
                }
                setting if setting.key == "perftcmd" => {
                    if !setting.value.contains("{depth}") {
                        return Err(setting.refuse("it needs {depth}, as in `divide {depth}`"));
                    }
                    command = setting.value.into();
                }
                setting if setting.key == "perftpattern" => {
                    if !setting.value.contains('(') {
                        return Err(setting.refuse(r"it needs a group, as in `leaves (\d+)`"));
                    }
                    pattern = setting.pattern()?.into();
                }
                _ => keys.push(word),
            }
        }
        let engine = Some(EngineSpec::parse_keys(keys, file_type)?);
        Ok(Self { engine, dialect: dialect.into(), command, pattern, ..Self::default() })
    }

    /// Refuses an engine that cannot be started as described. It needs no search limit.
    pub fn check(&self) -> Result<(), KeyError> {
        if self.command.contains(char::is_control) {
            return Err(KeyError("perftcmd= holds a control character".into()));
        }
        let engine = self.engine.clone().unwrap_or_default();
        if engine.protocol() == Protocol::Xboard && self.dialect() != PerftDialect::Script {
            return Err(KeyError(
                "an engine with proto=xboard can count a perft only by perft=script".into(),
            ));
        }
        engine.check_without_limit()
    }
}
