//! Guesses how to build an engine from the files in its repository.

use plyfleet_proto::v1::Recipe;

/// Each try may take minutes.
const MAX_BUILDS: usize = 4;
const MAX_SCRIPTS: usize = 6;

/// The files that describe a build, the likeliest first, and its command.
const BUILD_FILES: [(&str, &str); 8] = [
    ("Makefile", "make"),
    ("makefile", "make"),
    ("GNUmakefile", "make"),
    ("Cargo.toml", "cargo"),
    ("CMakeLists.txt", "cmake"),
    ("build.sh", "bash build.sh"),
    ("compile.sh", "bash compile.sh"),
    ("make.sh", "bash make.sh"),
];

/// The endings of scripts, and what runs each.
const INTERPRETERS: [(&str, &str); 7] = [
    ("py", "python3"),
    ("js", "node"),
    ("mjs", "node"),
    ("rb", "ruby"),
    ("pl", "perl"),
    ("lua", "lua"),
    ("sh", "bash"),
];

/// The names of scripts that start an engine whose protocol is in another file.
const ENTRY_POINTS: [&str; 4] = ["main", "__main__", "uci", "index"];

/// Folders that hold something other than the engine.
const OTHER_FOLDERS: [&str; 14] = [
    "doc",
    "docs",
    "test",
    "tests",
    "tools",
    "scripts",
    "tuner",
    "tuning",
    "external",
    "extern",
    "vendor",
    "third_party",
    "old",
    "old_versions",
];

/// The likeliest first. `uci_files` are those of `files` that have `uciok` in them.
pub(super) fn guesses(files: &[String], uci_files: &[String]) -> Vec<Recipe> {
    let mut builds: Vec<_> = (files.iter())
        .filter_map(|path| {
            let (dir, name) = path.rsplit_once('/').unwrap_or(("", path));
            let place = BUILD_FILES.iter().position(|(file, _)| *file == name)?;
            // A script in the root is more often one that makes releases, than the usual build.
            let is_script = name.ends_with(".sh");
            let holds_engine = uci_files.iter().any(|file| file.starts_with(dir));
            Some(((!holds_engine, is_aside(path), is_script, depth(path), place), dir))
        })
        .collect();
    builds.sort();
    let builds = builds.into_iter().take(MAX_BUILDS).map(|((.., place), dir)| Recipe {
        dir: dir.into(),
        command: BUILD_FILES[place].1.split(' ').map(String::from).collect(),
        ..Recipe::default()
    });

    let ending = |path: &str| path.rsplit_once('.').map(|(_, ending)| ending.to_owned());
    let is_entry = |path: &&String| {
        let stem = path.rsplit('/').next().and_then(|name| name.split('.').next());
        stem.is_some_and(|stem| ENTRY_POINTS.contains(&stem))
            && uci_files.iter().any(|file| ending(file) == ending(path))
    };
    let mut scripts: Vec<_> = (uci_files.iter().chain(files.iter().filter(is_entry)))
        .filter_map(|path| {
            let (_, interpreter) =
                INTERPRETERS.iter().find(|it| Some(it.0) == ending(path).as_deref())?;
            Some((is_aside(path), depth(path), path, *interpreter))
        })
        .collect();
    scripts.sort();
    scripts.dedup();
    // A script in the root that speaks UCI needs no build, whatever else is there.
    let is_script_engine = scripts.first().is_some_and(|it| it.1 == 0 && it.3 != "bash");
    let scripts = scripts.into_iter().take(MAX_SCRIPTS).map(|(.., path, interpreter)| Recipe {
        run: vec![interpreter.into(), path.clone()],
        ..Recipe::default()
    });
    if is_script_engine { scripts.chain(builds).collect() } else { builds.chain(scripts).collect() }
}

fn depth(path: &str) -> usize {
    path.matches('/').count()
}

fn is_aside(path: &str) -> bool {
    path.split('/').any(|part| OTHER_FOLDERS.contains(&&*part.to_lowercase()))
}

#[cfg(test)]
mod tests {
    fn first(files: &str, uci_file: &str) -> String {
        let files: Vec<_> = files.split(' ').chain([uci_file]).map(String::from).collect();
        super::super::describe(&super::guesses(&files, &[uci_file.into()])[0])
    }

    #[test]
    fn the_build_nearest_to_the_root_that_holds_the_engine_comes_first() {
        assert_eq!(first("CMakeLists.txt Makefile", "src/uci.cpp"), "`make`");
        assert_eq!(
            first("build.sh book/Makefile v2/src/makefile", "v2/src/uci.c"),
            "`make` in v2/src"
        );
        assert_eq!(first("Cargo.toml gen/Makefile", "src/uci.rs"), "`cargo`");
        assert_eq!(first("build.sh", "main.go"), "`bash build.sh`");
        assert_eq!(first("Makefile main.py", "lib/protocol.py"), "`python3 main.py`");
    }
}
