//! Runs the program in a home of its own, in the foreground or the background.

use std::{
    fs::{self, File},
    path::{Path, PathBuf},
    process::{Child, Command, Stdio},
    sync::atomic::{AtomicU32, Ordering},
    thread,
    time::{Duration, Instant},
};

use serde_json::Value;
use tempfile::TempDir;

pub(crate) const KIWIPETE: &str =
    "r3k2r/p1ppqpb1/bn2pnp1/3PN3/1p2P3/2N2Q1p/PPPBBPPP/R3K2R w KQkq - 0 1";

/// A file of the public test data.
pub(crate) fn public_data(name: &str) -> String {
    let folder = std::env::var("PLYFLEET_TEST_DATA").expect("PLYFLEET_TEST_DATA names a folder");
    Path::new(&folder).join(name).to_str().unwrap().to_owned()
}

/// Polls until `probe` gives a value. The limit only keeps a broken test from hanging.
#[track_caller]
pub(crate) fn wait_for<T>(what: &str, mut probe: impl FnMut() -> Option<T>) -> T {
    let start = Instant::now();
    loop {
        if let Some(value) = probe() {
            return value;
        }
        assert!(start.elapsed() < Duration::from_secs(300), "gave up waiting for {what}");
        thread::sleep(
            (start.elapsed() / 10).clamp(Duration::from_millis(5), Duration::from_millis(200)),
        );
    }
}

/// A folder that is the working directory and the home of every command.
pub(crate) struct Home {
    folder: TempDir,
    commands: AtomicU32,
}

impl Home {
    pub(crate) fn new() -> Self {
        Self { folder: TempDir::new().unwrap(), commands: AtomicU32::new(0) }
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub(crate) fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::write(self.path(name), contents).unwrap();
    }

    pub(crate) fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// The command for a line of arguments, which is split as a shell would.
    pub(crate) fn command(&self, line: &str) -> Command {
        let mut command = self.program(env!("CARGO_BIN_EXE_plyfleet"));
        command.args(shlex::split(line).expect("balanced quotes"));
        command
    }

    /// Any program, with this folder as its home and none of the user's settings for plyfleet.
    pub(crate) fn program(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.folder.path());
        for name in ["COORDINATOR", "DB", "TOKEN", "CA", "LOG"] {
            command.env_remove(format!("PLYFLEET_{name}"));
        }
        for name in ["HOME", "XDG_DATA_HOME", "XDG_CACHE_HOME", "APPDATA", "LOCALAPPDATA"] {
            command.env(name, self.folder.path());
        }
        // The temporary folder may lie inside a checkout, as Wine's does.
        command.env("GIT_CEILING_DIRECTORIES", std::env::temp_dir());
        command.stdin(Stdio::null());
        command
    }

    pub(crate) fn run(&self, line: &str) -> Ran {
        self.start(line).wait()
    }

    /// The same with a token.
    pub(crate) fn run_as(&self, token: &str, line: &str) -> Ran {
        self.spawn(self.command(line).env("PLYFLEET_TOKEN", token)).wait()
    }

    /// Makes a token on the coordinator at `url`, and returns its secret.
    pub(crate) fn token(&self, url: &str, name: &str, role: &str) -> String {
        let created = self.run(&format!("token create {name} --role {role} --coordinator {url}"));
        created.exits(0).stdout.trim().to_owned()
    }

    pub(crate) fn start(&self, line: &str) -> Process {
        self.spawn(&mut self.command(line))
    }

    pub(crate) fn spawn(&self, command: &mut Command) -> Process {
        let number = self.commands.fetch_add(1, Ordering::Relaxed);
        let [out, err] = ["out", "err"].map(|stream| self.path(&format!(".{number}.{stream}")));
        command.stdout(File::create(&out).unwrap()).stderr(File::create(&err).unwrap());
        Process { child: command.spawn().unwrap(), out, err }
    }

    /// Starts a coordinator, on a free port unless `options` name one, and returns its URL too.
    pub(crate) fn serve(&self, options: &str) -> (Process, String) {
        let listen = if options.contains("--listen") { "" } else { "--listen 127.0.0.1:0" };
        let mut server = self.start(&format!("serve {listen} {options}"));
        let url = wait_for("the coordinator's first line", || {
            assert!(server.is_running(), "{}", server.stderr());
            Some(server.stdout().strip_suffix('\n')?.strip_prefix("listening on ")?.to_owned())
        });
        (server, url)
    }

    /// Starts a worker of one thread, and waits until it has joined.
    pub(crate) fn worker(&self, url: &str, options: &str) -> Process {
        self.join(&mut self.worker_command(url, options))
    }

    pub(crate) fn worker_command(&self, url: &str, options: &str) -> Command {
        self.command(&format!("worker --coordinator {url} --threads 1 {options}"))
    }

    /// Starts a worker by its command, and waits until it has joined.
    pub(crate) fn join(&self, command: &mut Command) -> Process {
        let mut worker = self.spawn(command);
        wait_for("the worker to join", || {
            assert!(worker.is_running(), "{}", worker.stderr());
            worker.stderr().contains("joined").then_some(())
        });
        worker
    }

    /// Waits until the run that `show` is given has got further than `fraction`, and returns how far.
    pub(crate) fn wait_for_progress(&self, show: &str, fraction: f64) -> f64 {
        wait_for("progress", || {
            let shown = self.run(&format!("show {show} --json")).json();
            shown["progress"].as_f64().filter(|&progress| progress > fraction)
        })
    }
}

/// A program in the background, which is killed when this is dropped.
pub(crate) struct Process {
    child: Child,
    out: PathBuf,
    err: PathBuf,
}

impl Process {
    pub(crate) fn stdout(&self) -> String {
        String::from_utf8_lossy(&fs::read(&self.out).unwrap()).into_owned()
    }

    pub(crate) fn stderr(&self) -> String {
        String::from_utf8_lossy(&fs::read(&self.err).unwrap()).into_owned()
    }

    pub(crate) fn id(&self) -> u32 {
        self.child.id()
    }

    pub(crate) fn is_running(&mut self) -> bool {
        self.child.try_wait().unwrap().is_none()
    }

    /// Sends a signal such as `INT`.
    #[cfg(unix)]
    pub(crate) fn signal(&self, name: &str) {
        let kill = format!("kill -s {name} {}", self.id());
        assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
    }

    pub(crate) fn wait(mut self) -> Ran {
        let status = wait_for("the program to end", || self.child.try_wait().unwrap());
        Ran { code: status.code(), stdout: self.stdout(), stderr: self.stderr() }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.child.kill().ok();
        self.child.wait().ok();
    }
}

/// What a finished program left.
#[derive(Debug)]
pub(crate) struct Ran {
    pub(crate) code: Option<i32>,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

impl Ran {
    #[track_caller]
    pub(crate) fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "\n{}\n{}", self.stdout, self.stderr);
        self
    }

    /// Checks that standard output holds `text`.
    #[track_caller]
    pub(crate) fn prints(self, text: &str) -> Self {
        assert!(self.stdout.contains(text), "no `{text}` in:\n{}\n{}", self.stdout, self.stderr);
        self
    }

    /// Checks that standard error holds `text`.
    #[track_caller]
    pub(crate) fn notes(self, text: &str) -> Self {
        assert!(self.stderr.contains(text), "no `{text}` in:\n{}", self.stderr);
        self
    }

    #[track_caller]
    pub(crate) fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {self:?}"))
    }
}

#[cfg(unix)]
impl Home {
    /// Writes a shell script that can be started.
    pub(crate) fn script(&self, name: &str, body: &str) {
        use std::os::unix::fs::PermissionsExt;
        self.write(name, format!("#!/bin/sh\n{body}\n"));
        fs::set_permissions(self.path(name), fs::Permissions::from_mode(0o755)).unwrap();
    }

    /// Writes the built-in engine behind two filters: `cases` of the shell for each `$line` that it is
    /// sent, and a `sed` script for what it says. What a case writes to 3 passes it by.
    pub(crate) fn filtered_engine(&self, name: &str, cases: &str, sed: &str) {
        let input = format!(
            "while read -r line; do case $line in\n{cases}\nesac; echo \"$line\"; [ \"$line\" = quit ] && break; done"
        );
        let program = env!("CARGO_BIN_EXE_plyfleet");
        self.script(name, &format!("exec 3>&1\n{input} | '{program}' uci | sed -u '{sed}'"));
    }
}
