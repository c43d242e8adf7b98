//! An engine whose move generator is to be checked, from the keys that describe it.

use std::{fs::FileType, path::Path};

use crate::{
    KeyError, Setting,
    engine::file_type_here,
    v1::{EngineSpec, PerftDialect, Subject},
};

impl Subject {
    /// [`parse_keys`](Self::parse_keys), with the files of this machine.
    pub fn from_keys<'a>(words: impl IntoIterator<Item = &'a str>) -> Result<Self, KeyError> {
        Self::parse_keys(words, &file_type_here)
    }

    /// Reads an engine's keys as [`EngineSpec::parse_keys`] does, and `perft=go|total|fen|script`.
    pub fn parse_keys<'a>(
        words: impl IntoIterator<Item = &'a str>,
        file_type: &dyn Fn(&Path) -> Option<FileType>,
    ) -> Result<Self, KeyError> {
        let (mut dialect, mut keys) = (PerftDialect::Unknown, Vec::new());
        for word in words {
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
                _ => keys.push(word),
            }
        }
        let engine = Some(EngineSpec::parse_keys(keys, file_type)?);
        Ok(Self { engine, dialect: dialect.into(), ..Self::default() })
    }

    /// Refuses an engine that cannot be started as described. It needs no search limit.
    pub fn check(&self) -> Result<(), KeyError> {
        let mut engine = self.engine.clone().unwrap_or_default();
        engine.limits.get_or_insert_default().depth = 1;
        engine.check()
    }
}
