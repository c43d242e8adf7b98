//! The files, variables and bounds that a confined program is given.

use std::{
    env,
    ffi::OsString,
    path::{Path, PathBuf},
    process::Command,
};

use crate::Config;

/// Programs, libraries, and what runtimes read about the machine. No user's files are among them.
const SYSTEM: &[&str] = &[
    "/bin",
    "/sbin",
    "/lib",
    "/lib32",
    "/lib64",
    "/usr",
    "/nix/store",
    "/etc/ld.so.cache",
    "/etc/ld.so.conf",
    "/etc/ld.so.conf.d",
    "/etc/localtime",
    "/etc/os-release",
    "/etc/ssl/openssl.cnf",
    "/dev/random",
    "/dev/urandom",
    "/dev/zero",
    "/proc/cpuinfo",
    "/proc/meminfo",
    "/proc/stat",
    "/sys/devices/system/cpu",
    "/sys/devices/system/node",
    "/sys/kernel/mm/transparent_hugepage",
];

/// Folders of `/etc` that begin so hold parts of a runtime.
const RUNTIMES: [&str; 3] = ["java", "python", "mono"];

/// Variables that begin so are passed on. Any other may hold a secret.
const ENGINE_VARIABLES: &[&str] = &["LANG", "LC_", "TZ", "LD_LIBRARY_PATH", "JAVA_HOME"];
const BUILD_VARIABLES: &[&str] =
    &["CC=", "CXX=", "CFLAGS", "CXXFLAGS", "LDFLAGS", "RUSTFLAGS", "RUSTUP_TOOLCHAIN", "GOROOT"];
const FETCH_VARIABLES: &[&str] =
    &["HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY", "SSL_CERT_", "GIT_SSL_", "CARGO_HTTP_"];

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Purpose {
    Engine,
    Build,
    Fetch,
}

#[derive(Clone, Debug)]
#[cfg_attr(not(target_os = "linux"), expect(dead_code, reason = "only Linux confines"))]
pub(super) struct Policy {
    pub(super) purpose: Purpose,
    pub(super) reads: Vec<PathBuf>,
    pub(super) writes: Vec<PathBuf>,
    pub(super) scratch_root: PathBuf,
    pub(super) memory_bytes: u64,
    /// For all that it may write.
    pub(super) disk_bytes: u64,
    pub(super) processes: u32,
}

impl Policy {
    /// `None` for a worker that has no sandbox.
    pub(super) fn new(purpose: Purpose, config: &Config) -> Option<Self> {
        let (sandbox, bounds) = (config.sandbox.as_ref()?, config.bounds());
        let mut reads = Vec::from_iter(SYSTEM.iter().map(PathBuf::from));
        let is_runtime = |name: &str| RUNTIMES.iter().any(|runtime| name.starts_with(runtime));
        let settings = Path::new("/etc").read_dir().into_iter().flatten().flatten();
        let settings = settings.filter(|it| is_runtime(&it.file_name().to_string_lossy()));
        reads.extend(settings.map(|entry| entry.path()).chain(sandbox.readable.clone()));
        if purpose != Purpose::Engine {
            reads.extend(toolchains(&config.cache_folder));
        }
        if purpose == Purpose::Fetch {
            // The resolver's settings may be a link into /run.
            reads.extend(["/etc", "/etc/resolv.conf"].map(PathBuf::from));
            reads.extend(["SSL_CERT_FILE", "GIT_SSL_CAINFO"].into_iter().filter_map(variable));
            let folders = config.repositories.iter().map(|url| url.trim_start_matches("file://"));
            reads.extend(folders.map(PathBuf::from).filter(|path| path.is_absolute()));
        }
        // A compiler takes a few processes for each core.
        let compilers = if purpose == Purpose::Engine { 0 } else { 4 * config.threads };
        Some(Self {
            purpose,
            reads,
            writes: Vec::new(),
            scratch_root: config.cache_folder.clone(),
            memory_bytes: bounds.memory_bytes,
            disk_bytes: bounds.disk_bytes,
            processes: sandbox.processes.saturating_add(compilers),
        })
    }

    pub(super) fn can_read(&self, path: &Path) -> bool {
        let real = |path: &Path| path.canonicalize().unwrap_or_else(|_| path.into());
        let path = real(path);
        path == Path::new("/dev/null")
            || self.reads.iter().chain(&self.writes).any(|root| path.starts_with(real(root)))
    }

    /// Replaces the worker's variables, and keeps those that were set for this command.
    pub(super) fn set_variables(&self, command: &mut Command, scratch: &Path) {
        let own = command.get_envs().filter_map(|(name, value)| Some((name.into(), value?.into())));
        let own: Vec<(OsString, OsString)> = own.collect();
        let lists = match self.purpose {
            Purpose::Engine => &[ENGINE_VARIABLES][..],
            Purpose::Build => &[ENGINE_VARIABLES, BUILD_VARIABLES],
            Purpose::Fetch => &[ENGINE_VARIABLES, BUILD_VARIABLES, FETCH_VARIABLES],
        };
        let passed = env::vars_os().filter(|(name, _)| {
            let name = name.to_string_lossy().to_uppercase() + "=";
            lists.iter().copied().flatten().any(|start| name.starts_with(start))
        });
        // A tool that cannot be read must not hide the system's of the same name.
        let path = env::var_os("PATH").unwrap_or_default();
        let path = env::split_paths(&path).filter(|it| it.is_absolute() && self.can_read(it));
        command.env_clear().envs(passed).env("PATH", env::join_paths(path).unwrap_or_default());
        command.env("HOME", scratch).env("TMPDIR", scratch);
        command.envs(rustup_home().map(|folder| ("RUSTUP_HOME", folder))).envs(own);
    }
}

fn variable(name: &str) -> Option<PathBuf> {
    env::var_os(name).map(PathBuf::from).filter(|path| path.is_absolute())
}

fn rustup_home() -> Option<PathBuf> {
    variable("RUSTUP_HOME").or_else(|| Some(env::home_dir()?.join(".rustup")))
}

pub(crate) fn cargo_home() -> Option<PathBuf> {
    variable("CARGO_HOME").or_else(|| Some(env::home_dir()?.join(".cargo")))
}

/// The files of a folder from which cargo takes settings. Its credentials are in another.
pub(crate) fn cargo_settings(folder: &Path) -> [PathBuf; 2] {
    ["config", "config.toml"].map(|name| folder.join(name))
}

fn toolchains(cache_folder: &Path) -> Vec<PathBuf> {
    let homes = [variable("JAVA_HOME"), variable("GOROOT"), rustup_home()];
    let mut paths = Vec::from_iter(homes.into_iter().flatten());
    paths.extend(cargo_home().map(|home| home.join("bin")));
    // Cargo fails if it finds settings above its folder and cannot read them.
    paths.extend(cache_folder.ancestors().flat_map(|it| cargo_settings(&it.join(".cargo"))));
    paths
}
