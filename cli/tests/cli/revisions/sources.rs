//! Sources that a commit only points to, and clones that lack history.

use std::fs;

use super::{Engine, Play, stages};
use crate::support::{Home, wait_for};

/// The build fails unless the submodule, the one within it and the file in Git LFS are there.
const MAKEFILE: &str = "all:\n\tgrep -q outer ../lib/name\n\tgrep -q inner ../lib/deep/name\n\
    \tgrep -q weights ../big.net\n\tinstall -m 755 engine.sh $(EXE)\n";

fn library(home: &Home, name: &str) -> String {
    let library = Engine(home);
    library.git("init --initial-branch=main");
    home.write("name", name);
    library.git("add name");
    library.git("commit -m Start");
    home.path("").display().to_string()
}

/// An engine with all of that, and the homes of its submodules.
fn origin(home: &Home) -> [Home; 2] {
    let [outer, inner] = [Home::new(), Home::new()];
    let add = "-c protocol.file.allow=always submodule add";
    let outer_url = library(&outer, "outer");
    Engine(&outer).git(&format!("{add} {} deep", library(&inner, "inner")));
    Engine(&outer).git("commit -m Nest");
    let engine = Engine::create(home, Play::Strong);
    let neighbour = outer_url.trim_end_matches('/').rsplit('/').next().unwrap();
    engine.git(&format!("{add} ../{neighbour} lib"));
    engine.git("lfs install");
    home.write(".gitattributes", "*.net filter=lfs -text\n");
    home.write("big.net", "weights");
    home.write("src/Makefile", MAKEFILE);
    home.write("plyfleet.toml", "");
    engine.git("add .gitattributes big.net plyfleet.toml");
    engine.commit(Play::Strong, "Add a network");
    assert!(engine.git("show HEAD:big.net").contains("oid sha256:"));
    [outer, inner]
}

#[test]
#[ignore = "needs git, git-lfs and make"]
fn a_shallow_clone_with_submodules_and_git_lfs_is_built_here_and_on_a_cluster() {
    let (upstream, home) = (Home::new(), Home::new());
    let libraries = origin(&upstream);
    let git = |line: &str| Engine(&home).git(line);
    git("lfs install --skip-repo");
    git(&format!("clone --depth 1 file://{} clone", upstream.path("").display()));
    git("-C clone commit --allow-empty -m Change");
    let test = |flags: &str| {
        let mut command = home.command(&format!("test --json {flags}"));
        home.spawn(command.current_dir(home.path("clone"))).wait()
    };
    assert_eq!(stages(&test("").exits(0).json()), ["build passed"]);

    // The worker can reach none of the repositories.
    let (_server, url) = home.serve("");
    test(&format!("--coordinator {url} --detach")).exits(0);
    drop(libraries);
    let _worker = home.worker(&url, "--allow-external --cache fresh");
    home.run(&format!("watch 2 --coordinator {url}")).exits(0);
    fs::remove_dir_all(home.path("plyfleet")).ok();
    test("--db other.db").exits(1).notes("lib is left out of the build: cannot clone");
}

#[test]
#[ignore = "needs git, git-lfs and make"]
fn a_schedule_fetches_submodules_and_git_lfs_with_its_branch() {
    let home = Home::new();
    let _libraries = origin(&home);
    let (_server, url) = home.serve("");
    let _worker = home.worker(&url, "--allow-external");
    home.run(&format!("schedule add nightly --branch main --cron '0 3 1 1 *' --coordinator {url}"))
        .exits(0);
    Engine(&home).commit(Play::Strong, "Later");
    home.run(&format!("schedule run nightly --coordinator {url}")).exits(0);
    wait_for("its run", || {
        (home.run(&format!("show 1 --coordinator {url}")).code != Some(2)).then_some(())
    });
    home.run(&format!("watch 1 --coordinator {url}")).exits(0).prints("Later");
}
