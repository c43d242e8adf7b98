//! The files in `deploy`, as far as reading them shows. No test starts a container or a service.

use std::{fs, path::Path};

fn read(name: &str) -> String {
    fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join("../deploy").join(name)).unwrap()
}

#[test]
fn the_manifests_run_the_image_that_the_dockerfile_builds() {
    let dockerfile = read("Dockerfile");
    let tag = dockerfile.split_whitespace().skip_while(|&word| word != "-t").nth(1).unwrap();
    for manifest in ["kubernetes/coordinator.yaml", "kubernetes/workers.yaml"] {
        assert!(read(manifest).contains(&format!("image: {tag}\n")), "{manifest}");
    }
}

#[test]
fn the_image_has_what_engines_are_built_with() {
    let dockerfile = read("Dockerfile");
    let last_stage = dockerfile.rsplit("\nFROM ").next().unwrap();
    assert!(last_stage.starts_with("rust:"), "cargo comes with the base image");
    for package in ["build-essential", "clang", "cmake", "git", "git-lfs"] {
        assert!(last_stage.split_whitespace().any(|word| word == package), "{package}");
    }
}

#[test]
fn the_workers_unit_may_run_the_engines_that_it_builds_in_its_home() {
    let unit = read("systemd/plyfleet-worker.service");
    let value = |key| unit.lines().find_map(|line| line.strip_prefix(key)).expect(key);
    let (home, state) = (value("Environment=HOME="), value("StateDirectory="));
    assert_eq!(home, format!("/var/lib/{state}"));
    // For a DynamicUser, that is a link into a folder which systemd mounts `noexec`.
    let executable = Vec::from_iter(value("ExecPaths=").split(' ').map(|it| it.trim_matches('-')));
    assert_eq!(executable, [home, &format!("/var/lib/private/{state}")]);
}
