//! The check on a small workspace, whose library is changed or moved into a new crate.

use std::{
    fs,
    process::{Command, Output},
};

use tempfile::TempDir;

const RELEASED: &str = "
pub mod report {
    mod hidden {
        #[derive(Clone)]
        pub struct Report { pub games: u32 }
        impl Report { pub fn elo(&self) -> f64 { 0.0 } }
    }
    pub use hidden::Report;
    pub enum Verdict { Passed, Failed }
    #[non_exhaustive]
    pub enum Kind { Perft }
    pub trait Render { fn text(&self, report: &Report) -> String; }
    pub fn verdict(_: &Report) -> Verdict { Verdict::Passed }
}";

struct Workspace(TempDir);

impl Workspace {
    fn released() -> Self {
        let workspace = Self(TempDir::new().unwrap());
        workspace.write("Cargo.toml", "[workspace]\nresolver = '3'\nmembers = ['crates/*']");
        workspace.library("old", "", RELEASED);
        assert!(workspace.run("write").status.success());
        workspace
    }

    fn write(&self, name: &str, text: &str) {
        let path = self.0.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    fn library(&self, name: &str, dependencies: &str, source: &str) {
        let package = format!("[package]\nname = '{name}'\nedition = '2024'");
        let manifest = format!("{package}\n[dependencies]\n{dependencies}");
        self.write(&format!("crates/{name}/Cargo.toml"), &manifest);
        self.write(&format!("crates/{name}/src/lib.rs"), source);
    }

    fn run(&self, action: &str) -> Output {
        let run = |program: &str, arguments: [&str; 2]| {
            let mut command = Command::new(program);
            command.args(arguments).current_dir(&self.0).env_remove("CARGO_TARGET_DIR");
            command.output().unwrap()
        };
        assert!(run("cargo", ["generate-lockfile", "--offline"]).status.success());
        run(env!("CARGO_BIN_EXE_api-check"), [action, "api.txt"])
    }

    /// The check passes if `loss` is `None`, and otherwise fails and names it.
    #[track_caller]
    fn assert_loses(&self, loss: Option<&str>) {
        let output = self.run("check");
        assert_eq!(output.status.success(), loss.is_none(), "{loss:?}: {output:?}");
        let printed = String::from_utf8_lossy(&output.stdout);
        assert!(printed.contains(loss.unwrap_or("hold")), "{loss:?}: {output:?}");
    }
}

#[test]
fn additions_pass_and_breaks_fail() {
    let workspace = Workspace::released();
    for (from, to, loss) in [
        ("pub fn verdict", "pub fn new() {} pub const fn verdict", None),
        ("Perft", "Perft, Match", None),
        ("fn text", "fn html(&self) {} fn text", None),
        ("pub fn verdict", "fn verdict", Some("pub fn verdict(&Report) -> Verdict")),
        ("-> f64", "-> f32", Some("pub fn elo(&self) -> f64")),
        ("#[derive(Clone)]", "", Some("impl Clone for Report")),
        ("games: u32", "games: u32, pub wins: u32", Some("exhaustive")),
        ("games: u32", "games: u32, wins: u32", Some("exhaustive")),
        ("Failed", "Failed, Undecided", Some("exhaustive")),
        ("pub enum Verdict", "#[non_exhaustive] pub enum Verdict", Some("exhaustive")),
        ("fn text", "fn html(&self); fn text", Some("requires")),
    ] {
        workspace.library("old", "", &RELEASED.replace(from, to));
        workspace.assert_loses(loss);
    }
}

#[test]
fn a_move_into_a_new_crate_passes_unless_something_is_left_behind() {
    let workspace = Workspace::released();
    let items = "pub mod report { pub use new::report::{Kind, Render, Report, Verdict, verdict}; }";
    let glob = "pub mod report { pub use new::report::*; }";
    let without_elo = &RELEASED.replace("pub fn elo", "fn elo");
    for (old, new, loss) in [
        ("pub use new::report;", RELEASED, None),
        (glob, RELEASED, None),
        (items, RELEASED, None),
        (&items.replace("Kind, ", ""), RELEASED, Some("old::report::Kind no longer has")),
        ("pub use new::report;", without_elo, Some("pub fn elo")),
        (glob, without_elo, Some("pub fn elo")),
        (items, without_elo, Some("pub fn elo")),
    ] {
        workspace.library("new", "", new);
        workspace.library("old", "new.path = '../new'", old);
        workspace.assert_loses(loss);
    }
}
