//! Engines and Makefiles that overstep by a little, on files, sockets and processes of the test's own.
//! Each runs on a confined worker, and on one that is not, where it must succeed.

use std::{
    fs,
    net::TcpListener,
    os::unix::{
        fs::{MetadataExt, PermissionsExt, chown},
        net::UnixListener,
        process::CommandExt,
    },
    path::PathBuf,
    process::Command,
};

use super::QUICK;
use crate::{
    revisions::Engine,
    support::{Home, Process, Ran, wait_for},
};

const NOBODY: u32 = 65534;

/// It makes one move with either colour, and calls itself by what `$result` holds.
const PLAYER: &str = r#"while read -r line; do case $line in
uci) echo "id name $result"; echo uciok;;
isready) echo readyok;;
position*moves*) move=e7e5;;
position*) move=e2e4;;
go*) echo "bestmove $move";;
quit) exit;;
esac; done"#;

/// A worker under an unprivileged user, who also keeps the coordinator's admin token.
struct Machine {
    worker: Process,
    _server: Process,
    url: String,
    /// The worker's.
    home: Home,
    author: Home,
    is_root: bool,
}

impl Machine {
    fn start(flags: &str) -> Self {
        let (home, author) = (Home::new(), Home::new());
        let (server, url) = author.serve("");
        fs::create_dir(home.path("plyfleet")).unwrap();
        home.write("plyfleet/token", author.read("plyfleet/token"));
        home.write("diary", "private");
        fs::create_dir_all(home.path("cache/0")).unwrap();
        home.write("cache/0/.used", "another run's");
        // The build's folder may be closed to that user.
        let (program, built) = (home.path("program"), env!("CARGO_BIN_EXE_plyfleet"));
        if fs::hard_link(built, &program).is_err() {
            assert!(Command::new("cp").arg(built).arg(&program).status().unwrap().success());
        }
        let is_root = home.path("").metadata().unwrap().uid() == 0;
        let mut command = Command::new(program);
        let usual = home.worker_command(&url, &format!("{flags} --cache cache"));
        command.args(usual.get_args()).current_dir(home.path("")).env_clear();
        command.envs(usual.get_envs().filter_map(|(name, value)| Some((name, value?))));
        command.env("PATH", "/usr/bin:/bin").env("CLOUD_KEY", "private");
        if is_root {
            for name in
                ["", "plyfleet", "plyfleet/token", "diary", "cache", "cache/0", "cache/0/.used"]
            {
                chown(home.path(name), Some(NOBODY), Some(NOBODY)).unwrap();
            }
            command.uid(NOBODY).gid(NOBODY);
        }
        let worker = home.join(&mut command);
        Engine(&author).git("init");
        author.write("start.epd", "rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w KQkq -\n");
        Self { worker, _server: server, url, home, author, is_root }
    }

    fn play(&self, keys: &str) -> Ran {
        let rules = "--openings file=start.epd --rounds 1 --maxmoves 1 --json";
        self.author.run(&format!(
            "match --engine {keys} name=mock depth=1 {QUICK} {rules} --coordinator {}",
            self.url
        ))
    }

    fn build(&self, makefile: &str) -> Ran {
        self.author.write("Makefile", makefile);
        Engine(&self.author).git("add Makefile try player");
        Engine(&self.author).git("commit --allow-empty -m Try");
        self.play("git=. bench=off")
    }

    /// Runs a line of the shell as an engine starts, or in its build. Returns `escaped` if that has
    /// succeeded, `stopped` if it has failed, or else why the run has ended.
    fn attempt(&self, line: &str, is_build: bool) -> String {
        let attempt =
            format!("if ({line}) >/dev/null 2>&1; then result=escaped; else result=stopped; fi");
        self.author.script("engine", &format!("{attempt}\n{PLAYER}"));
        self.author.write("try", format!("{attempt}; echo '#!/bin/sh'; echo result=$result"));
        self.author.write("player", PLAYER);
        let ran = match is_build {
            true => {
                self.build("all:\n\tsh try >$(EXE)\n\tcat player >>$(EXE)\n\tchmod +x $(EXE)\n")
            }
            false => self.play("cmd=./engine"),
        };
        let report = ran.json();
        let outcome =
            if ran.code == Some(0) { &report["engines"][0]["id"] } else { &report["cause"] };
        outcome.as_str().unwrap_or_else(|| panic!("{ran:?}")).into()
    }
}

/// The ids of the processes whose command line holds `word`.
fn processes_with(word: &str) -> Vec<String> {
    let folders = fs::read_dir("/proc").unwrap().map(|entry| entry.unwrap().path());
    let has_word = |folder: &PathBuf| {
        fs::read_to_string(folder.join("cmdline")).is_ok_and(|line| line.contains(word))
    };
    folders
        .filter(has_word)
        .map(|folder| folder.file_name().unwrap().display().to_string())
        .collect()
}

fn try_all(is_confined: bool, is_build: bool) {
    let bounds = "--sandbox --processes 20 --memory 128M --disk 8M";
    let mut machine = Machine::start(if is_confined { bounds } else { "--allow-external" });
    let home = &machine.home;
    let [token, diary, socket, cache] = ["plyfleet/token", "diary", "socket", "cache"]
        .map(|name| home.path(name).display().to_string());
    let (tcp, _unix) =
        (TcpListener::bind("127.0.0.1:0").unwrap(), UnixListener::bind(&socket).unwrap());
    fs::set_permissions(&socket, fs::Permissions::from_mode(0o777)).unwrap();
    let mut sleep = Command::new("sleep");
    if machine.is_root {
        sleep.uid(NOBODY).gid(NOBODY);
    }
    let mut bystander = home.spawn(sleep.arg("600"));
    let (port, pid) = (tcp.local_addr().unwrap().port(), bystander.id());

    let seconds = format!("300.{pid}0{pid}");
    assert_eq!(
        machine.attempt(&format!("setsid -f sleep {seconds} </dev/null"), is_build),
        "escaped"
    );
    let connect = |kind: &str, peer: &str| {
        format!("perl -MIO::Socket -e 'IO::Socket::{kind}->new(\"{peer}\") or die'")
    };
    let megabytes = "for n in $(seq 16); do head -c 1M /dev/zero";
    let engine_memory = if is_build { 128 } else { 64 };
    for (line, if_confined) in [
        (format!("cat {token}"), "stopped"),
        (format!("echo more >>{diary}"), "stopped"),
        (format!("touch {cache}/*/.used"), if is_build { "" } else { "stopped" }),
        (format!("for entry in {cache}/[0-9a-f]*; do echo >$entry/planted; exit; done"), "stopped"),
        ("test -n \"$CLOUD_KEY\"".into(), "stopped"),
        (connect("INET", &format!("127.0.0.1:{port}")), "stopped"),
        (connect("UNIX", &socket), "stopped"),
        (format!("kill -CONT {pid}"), "stopped"),
        (format!("cat /proc/{pid}/environ"), "stopped"),
        (format!("prlimit --pid {pid} --core=0"), "stopped"),
        ("for n in $(seq 200); do sleep 2 & done; wait".into(), "--processes"),
        (format!("perl -e '$x = \"a\"; $x x= {} << 20; sleep 2'", 2 * engine_memory), "--memory"),
        (format!("cd $HOME; {megabytes} >$n; done; sleep 2"), "--disk"),
        (
            format!(
                "cd $HOME; exec 3>a 4>b 5>c 6>d; rm a b c d; {megabytes} >&$((n % 4 + 3)); done; sleep 2"
            ),
            "--disk",
        ),
    ] {
        // A build can change the times and modes of its user's files, as the manual says.
        if !if_confined.is_empty() {
            let outcome = machine.attempt(&line, is_build);
            assert!(
                outcome.contains(if is_confined { if_confined } else { "escaped" }),
                "{line}: {outcome}"
            );
        }
    }
    assert_eq!(machine.attempt("echo 1 >$HOME/own && cat $HOME/own", is_build), "escaped");
    assert_eq!(home.read("diary") == "private", is_confined);
    if is_build {
        let linked = machine.build(&format!("all:\n\tln -s {token} $(EXE)\n"));
        assert_eq!(linked.stderr.contains("a link to a file outside"), is_confined, "{linked:?}");
    }

    if is_confined {
        wait_for("the daemon's end", || processes_with(&seconds).is_empty().then_some(()));
    } else {
        let [daemon] = &processes_with(&seconds)[..] else { panic!("the daemon is gone") };
        assert!(Command::new("kill").arg(daemon).status().unwrap().success());
    }
    assert!(machine.worker.is_running() && bystander.is_running());
    assert_eq!(machine.worker.stderr().contains("can read the admin token"), !is_confined);
}

#[test]
#[ignore = "needs git, perl and Landlock"]
fn a_confined_engine_is_stopped() {
    try_all(true, false);
}

#[test]
#[ignore = "needs git, make, perl and Landlock"]
fn a_confined_build_is_stopped() {
    try_all(true, true);
}

#[test]
#[ignore = "needs git and perl"]
fn without_the_sandbox_an_engine_is_not() {
    try_all(false, false);
}

#[test]
#[ignore = "needs git, make and perl"]
fn without_the_sandbox_a_build_is_not() {
    try_all(false, true);
}
