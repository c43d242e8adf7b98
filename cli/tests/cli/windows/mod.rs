//! What is different on Windows: names of programs, paths, folders, builds and the ends of processes.

mod processes;

use std::{fs, process::Command};

use serde_json::json;

use crate::support::Home;

const FOLDER: &str = "My Engines é шах 象棋";

/// Copies plyfleet, which is a UCI engine too, and returns the copy's whole path.
fn install_engine(home: &Home) -> String {
    fs::create_dir(home.path(FOLDER)).unwrap();
    let path = home.path(FOLDER).join("möve gen.exe");
    fs::copy(env!("CARGO_BIN_EXE_plyfleet"), &path).unwrap();
    path.display().to_string()
}

fn one_pair(keys: &str) -> String {
    format!(
        "match --engine {keys} arg=uci --engine cmd=builtin --each depth=1 option.Hash=1 \
         --rounds 1 --maxmoves 3 --json"
    )
}

#[track_caller]
fn assert_plays(home: &Home, line: &str) {
    let report = home.run(line).exits(0).json();
    assert_eq!((&report["games"], &report["faults"]), (&json!(2), &json!([])), "{line}");
}

#[test]
fn an_engine_is_found_by_every_spelling_of_its_path() {
    let home = Home::new();
    let path = install_engine(&home);
    assert_eq!(&path[1..3], r":\");
    for keys in [
        format!("'cmd={path}'"),
        format!("'cmd={}'", path.replace('\\', "/")),
        format!(r"'cmd=\\?\{path}'"),
        format!(r"'cmd=.\{FOLDER}\möve gen'"),
        format!("'cmd=möve gen' 'dir={FOLDER}'"),
    ] {
        assert_plays(&home, &one_pair(&keys));
    }
}

#[test]
fn an_exe_travels_to_a_worker_without_its_ending_being_named() {
    let (home, far) = (Home::new(), Home::new());
    install_engine(&home);
    let (_server, url) = home.serve("");
    let line = one_pair(&format!("'cmd={FOLDER}/möve gen'"));
    home.run(&format!("{line} --coordinator {url} --detach")).exits(0);
    fs::remove_dir_all(home.path(FOLDER)).unwrap();
    let cache = far.path(FOLDER);
    let _worker = home.worker(&url, &format!("--allow-external --cache '{}'", cache.display()));
    assert_plays(&home, &format!("watch 1 --json --coordinator {url}"));
}

#[test]
fn stores_games_and_tablebases_may_be_in_any_folder() {
    let home = Home::new();
    let folder = home.path(FOLDER).display().to_string();
    fs::create_dir(&folder).unwrap();
    // Fathom finds a table by its name and size, and these games end before it is read.
    home.write(&format!("{FOLDER}/KQvK.rtbw"), [0; 16]);
    let db = format!(r"--db '{folder}\50% #1.db'");
    let files = format!(r"{db} --tb '{folder};{folder}' --pgnout 'file={folder}\partie é.pgn'");
    let line = "match --engine cmd=builtin --engine cmd=builtin --each depth=1 --maxmoves 2";
    assert_plays(&home, &format!("{line} --rounds 1 --json {files}"));
    assert_eq!(home.read(&format!("{FOLDER}/partie é.pgn")).matches("[Result ").count(), 2);
    assert!(home.path(&format!("{FOLDER}/50% #1.db")).is_file());
    // The hint is quoted for cmd.exe.
    home.run(&format!("perft 12 --hash 0 --max-time 1s {db}"))
        .exits(3)
        .notes(&format!(r#"--db "{folder}\50% #1.db""#));
}

#[test]
fn the_store_is_in_appdata() {
    let home = Home::new();
    let mut perft = home.command("perft 2");
    home.spawn(perft.env("APPDATA", home.path(FOLDER))).wait().exits(0).prints("400");
    assert!(home.path(FOLDER).join(r"plyfleet\plyfleet.db").is_file());
}

#[test]
#[ignore = "needs git"]
fn a_build_gets_evalfile_with_forward_slashes_and_its_sources_unchanged() {
    let home = Home::new();
    let engine = install_engine(&home);
    let here = home.path("").display().to_string();
    fs::create_dir(home.path("my engine")).unwrap();
    let script = [
        &format!("echo %EVALFILE%>\"{here}evalfile.txt\""),
        &format!("copy /b source.txt \"{here}source.txt\""),
        "copy /b \"%ENGINE%\" %EXE%.exe\r\n",
    ];
    home.write("my engine/build.bat", script.join("\r\n"));
    home.write("my engine/source.txt", "one\ntwo\n");
    home.write("net.nnue", "weights");
    for line in ["init", "add .", "-c user.name=a -c user.email=a@example.com commit -m Start"] {
        let mut git = Command::new("git");
        git.args(["-c", "core.autocrlf=false"]).args(line.split(' '));
        home.spawn(git.current_dir(home.path("my engine"))).wait().exits(0);
    }
    // This is how Git for Windows is installed.
    home.write("gitconfig", "[core]\nautocrlf = true\n");

    let keys = r"'git=my engine' rev=HEAD 'build=.\build.bat' net=net.nnue bench=off";
    let mut command = home.command(&one_pair(keys));
    command.env("ENGINE", engine).env("GIT_CONFIG_GLOBAL", home.path("gitconfig"));
    let report = home.spawn(&mut command).wait().exits(0).json();
    assert_eq!((&report["games"], &report["faults"]), (&json!(2), &json!([])));
    let net = home.read("evalfile.txt");
    assert!(&net[1..3] == ":/" && !net.contains('\\'), "{net}");
    assert_eq!(fs::read_to_string(net.trim()).unwrap(), "weights");
    assert_eq!(home.read("source.txt"), "one\ntwo\n");
}
