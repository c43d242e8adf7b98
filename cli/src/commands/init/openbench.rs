//! Reads the settings of an OpenBench engine file, in its present form or the older one.

use std::{path::Path, process::Command};

use anyhow::{Result, anyhow, ensure};
use plyfleet_proto::v1::Recipe;
use plyfleet_suites::{
    suite::parse_count,
    text::{Encoding, Text},
};
use serde_json::Value;

/// By default there is none, and nothing is set.
#[derive(Default)]
pub(super) struct OpenBench(Value);

impl OpenBench {
    pub(super) fn read(file: &Path) -> Result<Self> {
        let engine: Value = serde_json::from_str(&Text::read(file, Encoding::default())?.json())?;
        ensure!(
            engine["build"].is_object(),
            "it has no \"build\", as an OpenBench engine file has"
        );
        Ok(Self(engine))
    }

    pub(super) fn is_given(&self) -> bool {
        !self.0.is_null()
    }

    /// The first of `keys` that a preset has, or else the default preset, or else the file.
    pub(super) fn setting(&self, preset: &str, keys: &[&str]) -> Option<&str> {
        let presets = self.0.get("test_presets").unwrap_or(&self.0["testmodes"]);
        let mut tables = [&presets[preset], &presets["default"], &self.0].into_iter();
        tables.find_map(|table| keys.iter().find_map(|&key| table[key].as_str())).map(str::trim)
    }

    /// A setting of the form `[0.00, 5.00]`.
    pub(super) fn pair(&self, preset: &str, keys: &[&str]) -> Option<[f64; 2]> {
        serde_json::from_str(self.setting(preset, keys)?).ok()
    }

    pub(super) fn nps(&self) -> Result<Option<u128>> {
        let nps = Some(&self.0["nps"]).filter(|nps| !nps.is_null());
        nps.map(|nps| parse_count(&nps.to_string()).map_err(|cause| anyhow!("nps: {cause}")))
            .transpose()
    }

    /// OpenBench names to make the first of an engine's C or C++ compilers that is installed.
    pub(super) fn recipe(&self) -> Option<Recipe> {
        let build = self.0.get("build")?;
        let compilers =
            build["compilers"].as_array().into_iter().flatten().filter_map(Value::as_str);
        let mut names = compilers.filter_map(|entry| entry.split('>').next());
        // Only these are started, since the file may be a stranger's.
        let is_usable = |name: &&str| {
            ["gcc", "g++", "clang", "clang++"].contains(name)
                && Command::new(name).arg("--version").output().is_ok()
        };
        let variable =
            |name: &str| format!("{}={name}", if name.ends_with("++") { "CXX" } else { "CC" });
        Some(Recipe {
            dir: build["path"].as_str().unwrap_or_default().into(),
            command: ["make".into()]
                .into_iter()
                .chain(names.find(is_usable).map(variable))
                .collect(),
            ..Recipe::default()
        })
    }
}
