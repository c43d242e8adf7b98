//! The workspace's libraries, as rustdoc describes them.

use std::{
    collections::{BTreeMap, HashMap},
    env, fs,
    path::Path,
    process::{Command, Stdio},
};

use anyhow::{Context, Result, ensure};
use rustdoc_types::{Crate, Id};
use serde_json::Value;

/// Every library, by its crate's name.
pub type Libraries = BTreeMap<String, Library>;

pub struct Library {
    pub docs: Crate,
    /// The declaration of each public item, with full paths.
    pub declarations: HashMap<Id, String>,
}

pub fn document() -> Result<Libraries> {
    cargo("doc --workspace --lib --no-deps --locked")?;
    let metadata: Value = serde_json::from_slice(&cargo("metadata --no-deps --format-version 1")?)?;
    let folder = metadata["target_directory"].as_str().context("cargo names no target folder")?;
    let list = |value: &Value| value.as_array().cloned().unwrap_or_default();
    list(&metadata["packages"])
        .iter()
        .flat_map(|package| list(&package["targets"]))
        .filter(|target| target["kind"][0] == "lib")
        .map(|target| {
            let name = target["name"].as_str().context("a library has no name")?;
            let file = Path::new(folder).join(format!("doc/{name}.json"));
            Ok((name.to_owned(), read(&file).with_context(|| file.display().to_string())?))
        })
        .collect()
}

fn cargo(line: &str) -> Result<Vec<u8>> {
    let mut cargo = Command::new("cargo");
    // `cargo run` sets these for this package, and some build scripts run again when they change.
    for (name, _) in env::vars_os() {
        let text = name.to_string_lossy();
        if text.starts_with("CARGO_PKG_") || text.starts_with("CARGO_MANIFEST_") {
            cargo.env_remove(&name);
        }
    }
    let output = cargo
        .args(line.split(' '))
        .env("RUSTDOC", concat!(env!("CARGO_MANIFEST_DIR"), "/rustdoc"))
        .env("RUSTDOCFLAGS", "-Z unstable-options --output-format json --cap-lints allow")
        .stderr(Stdio::inherit())
        .output()?;
    ensure!(output.status.success(), "`cargo {line}` failed");
    Ok(output.stdout)
}

fn read(file: &Path) -> Result<Library> {
    let docs = serde_json::from_slice(&fs::read(file)?)
        .context("this rustdoc needs other versions of public-api and rustdoc-types")?;
    let api = public_api::Builder::from_rustdoc_json(file).omit_blanket_impls(true).build()?;
    let declarations = api.items().map(|item| (item.id(), item.to_string())).collect();
    Ok(Library { docs, declarations })
}
