//! Fetching a Rust engine's locked dependencies, since a confined build has no network.

use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
    time::Duration,
};

use super::disk_cache;
use crate::{
    context::Context,
    job_error::{JobError, unfit_worker},
    process,
    sandbox::{Confinement, cargo_home, cargo_settings},
};

const TIME_LIMIT: Duration = Duration::from_secs(900);

/// Makes a home for cargo beside `tree`, with the crates that a build in `dir` needs. No two builds
/// share one, since a build may write there.
pub(super) fn fetch([tree, dir]: [&Path; 2], context: &Context) -> Result<PathBuf, JobError> {
    let home = tree.with_file_name("cargo");
    fs::create_dir_all(&home).map_err(disk_cache::io_error(context))?;
    // They may name a mirror.
    for (own, copy) in
        cargo_home().iter().flat_map(|it| cargo_settings(it)).zip(cargo_settings(&home))
    {
        fs::copy(own, copy).ok();
    }
    let mut folders = dir.ancestors().take_while(|folder| folder.starts_with(tree));
    let Some(root) = folders.find(|folder| folder.join("Cargo.lock").is_file()) else {
        return Ok(home);
    };
    // It runs outside the sources, whose own settings could have it start any program.
    let mut cargo = Command::new("cargo");
    cargo.args(["fetch", "--locked", "--manifest-path"]).arg(root.join("Cargo.toml"));
    cargo.env("CARGO_HOME", &home);
    let confinement =
        Confinement::for_fetch(&context.resources.config).reading([tree.into()]).writing(&home);
    let ended =
        process::run_to_end(cargo, &confinement, None, b"", TIME_LIMIT, &|| context.is_stopped());
    context.check_stop()?;
    match ended {
        Ok(ended) if ended.succeeded() => Ok(home),
        Ok(ended) => {
            Err(unfit_worker(format!("its crates could not be fetched:\n{}", ended.log())))
        }
        Err(_) => Err(unfit_worker("cargo is not installed")),
    }
}
