//! What the program needs before it is compiled: its commit, and its settings for Windows.

use std::{env, fs, path::Path, process::Command};

use embed_manifest::{embed_manifest, empty_manifest, manifest};

fn main() {
    println!("cargo::rerun-if-env-changed=PLYFLEET_COMMIT");
    let version = env::var("CARGO_PKG_VERSION").expect("cargo sets it");
    let stated = env::var("PLYFLEET_COMMIT").ok().filter(|commit| !commit.is_empty());
    match stated.or_else(commit_of_package).or_else(commit_of_checkout) {
        Some(commit) => println!("cargo::rustc-env=FULL_VERSION={version} ({commit:.10})"),
        None => println!("cargo::rustc-env=FULL_VERSION={version}"),
    }
    if env::var_os("CARGO_CFG_WINDOWS").is_some() {
        configure_for_windows();
    }
}

/// `cargo package` notes the commit in this file.
fn commit_of_package() -> Option<String> {
    let info = fs::read_to_string(".cargo_vcs_info.json").ok()?;
    Some(info.split_once("\"sha1\"")?.1.split('"').nth(1)?.to_owned())
}

fn commit_of_checkout() -> Option<String> {
    // Sources that were only unpacked inside some other repository have no commit.
    git(&["ls-files", "--error-unmatch", "Cargo.toml"])?;
    let branch = git(&["rev-parse", "--symbolic-full-name", "HEAD"])?;
    for name in ["HEAD", "logs/HEAD", &branch] {
        let path = git(&["rev-parse", "--git-path", name])?;
        // A missing file would count as changed at every build.
        if Path::new(&path).exists() {
            println!("cargo::rerun-if-changed={path}");
        }
    }
    git(&["rev-parse", "HEAD"])
}

fn git(arguments: &[&str]) -> Option<String> {
    let output = Command::new("git").args(arguments).output().ok()?;
    output.status.success().then(|| String::from_utf8_lossy(&output.stdout).trim().to_owned())
}

fn configure_for_windows() {
    // Fathom opens files by names in the process's code page, and is given them in UTF-8.
    let settings = empty_manifest()
        .active_code_page(manifest::ActiveCodePage::Utf8)
        .long_path_aware(manifest::Setting::Enabled)
        .requested_execution_level(manifest::ExecutionLevel::AsInvoker);
    embed_manifest(settings).expect("OUT_DIR is writable");

    // The main thread would get 1 or 2 MiB of stack, where Linux and macOS give it 8.
    let is_msvc = env::var("CARGO_CFG_TARGET_ENV").is_ok_and(|name| name == "msvc");
    let flag = if is_msvc { "/STACK:" } else { "-Wl,--stack," };
    println!("cargo::rustc-link-arg-bins={flag}{}", 8 << 20);
}
