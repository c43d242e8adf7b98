//! Opening, copying, backing up and pruning stores, and stores that fail.

use crate::{
    stores::{TestStore, on_both_stores, share_postgres},
    support::{Home, KIWIPETE},
};

on_both_stores!(
    a_store_of_a_later_release_is_refused_and_left_alone,
    pruning_keeps_reports_and_what_unfinished_runs_need,
    coordinators_that_start_together_serve_each_others_runs,
);

fn a_store_of_a_later_release_is_refused_and_left_alone(store: &TestStore) {
    let (home, db) = (Home::new(), store.db());
    home.run(&format!("perft 2 {db}")).exits(0);
    store.execute("UPDATE _sqlx_migrations SET version = version + 9000");
    let before = std::fs::read(&store.location).ok();
    home.run(&format!("perft 2 {db}")).exits(4).notes("upgrade plyfleet");
    assert!(std::fs::read(&store.location).ok() == before);
    store.execute("UPDATE _sqlx_migrations SET version = version - 9000");
    home.run(&format!("show 1 {db}")).exits(0).prints("400");
    home.run(&format!("show 2 {db}")).exits(2);
}

fn pruning_keeps_reports_and_what_unfinished_runs_need(store: &TestStore) {
    let (home, db) = (Home::new(), store.db());
    let run = |line: &str| home.run(&format!("{line} {db}"));
    home.write("done.epd", format!("{KIWIPETE} ;D1 48"));
    home.write("paused.epd", format!("{KIWIPETE} ;D2 2039"));
    run("perft 3").exits(0);
    run("suite done.epd").exits(0);
    run("suite paused.epd --max-time 0s --listen 127.0.0.1:0 --threads 0").exits(3);
    run("store prune --older-than 1d").exits(0).prints("pruned 0 runs and 0 artifacts");
    run("store prune --older-than 0s").exits(0).prints("pruned 2 runs and 1 artifacts");
    assert_eq!(store.execute("SELECT 1 FROM results"), 0);
    run("show 1").exits(0).prints("8902");
    run("export 1").exits(2).notes("pruned");
    run("resume 3").exits(0);
}

fn coordinators_that_start_together_serve_each_others_runs(store: &TestStore) {
    let home = Home::new();
    let [(_first, first_url), (_second, second_url)] = std::thread::scope(|scope| {
        [(); 2].map(|()| scope.spawn(|| home.serve(&store.db()))).map(|start| start.join().unwrap())
    });
    let _worker = home.worker(&first_url, "");
    home.run(&format!("perft 5 --expect 4865609 --coordinator {second_url}")).exits(0);
    // A local run on the same store keeps its jobs to itself.
    home.run(&format!("perft 5 --listen 127.0.0.1:0 --threads 0 --max-time 1s {}", store.db()))
        .exits(3);
}

#[test]
fn a_backup_of_a_live_store_opens_whole() {
    let home = Home::new();
    let (_server, _) = home.serve("");
    let report = home.run("perft 4 --divide --json").exits(0).json();
    home.run("store backup \"it's saved.db\"").exits(0);
    assert_eq!(home.run("show 1 --json --db \"it's saved.db\"").exits(0).json(), report);
    home.run("store backup \"it's saved.db\"").exits(2).notes("exists already");
    home.run("store backup other.db --db missing.db").exits(2).notes("no store");
}

#[test]
#[ignore = "needs Postgres"]
fn a_copy_into_postgres_is_whole_and_goes_on_working() {
    let _server = share_postgres();
    let (home, target) = (Home::new(), TestStore::postgres());
    home.write("suite.epd", format!("{KIWIPETE} ;D3 97862"));
    home.run("perft 5").exits(0);
    home.run("suite suite.epd --max-time 0s --listen 127.0.0.1:0 --threads 0").exits(3);
    home.run("token create old --role work").exits(0);
    let copy = format!("store copy {}", target.location);
    home.run(&copy).exits(0);
    for line in ["runs --json", "show 1 --json", "export 1", "token list"] {
        assert_eq!(
            home.run(&format!("{line} {}", target.db())).exits(0).stdout,
            home.run(line).stdout
        );
    }
    home.run(&copy).exits(2).notes("not empty");
    home.run(&format!("resume 2 {}", target.db())).exits(0);
    assert_eq!(home.run(&format!("perft 1 --json {}", target.db())).exits(0).json()["run"], 3);
}

#[test]
#[ignore = "needs Postgres"]
fn a_read_only_store_is_a_clear_error_and_the_run_resumes_afterwards() {
    let _server = share_postgres();
    let (home, store) = (Home::new(), TestStore::postgres());
    let run = |line: &str| home.run(&format!("{line} {}", store.db()));
    run("perft 5 --max-time 0s --listen 127.0.0.1:0 --threads 0").exits(3);
    let name = store.location.rsplit('/').next().unwrap();
    let set = |value| {
        let alter = format!("ALTER DATABASE {name} SET default_transaction_read_only = {value}");
        store.execute(&format!("BEGIN READ WRITE; {alter}; COMMIT"));
    };
    set("on");
    run("resume 1").exits(4).notes("read-only");
    run("show 1").exits(0).prints("paused");
    set("off");
    run("resume 1").exits(0).prints("4865609");
}

#[cfg(unix)]
#[test]
fn a_store_that_cannot_grow_is_a_clear_error_and_the_run_resumes_afterwards() {
    let home = Home::new();
    home.run("perft 1 --db full.db").exits(0);
    let limited = "trap '' XFSZ; ulimit -f 400; exec \"$0\" perft 7 --db full.db";
    let mut command = std::process::Command::new("sh");
    command.args(["-c", limited, env!("CARGO_BIN_EXE_plyfleet")]).current_dir(home.path(""));
    home.spawn(&mut command).wait().exits(4).notes("disk full").notes("plyfleet resume 2");
    home.run("resume 2 --db full.db").exits(0).prints("3195901860");
}

#[cfg(target_os = "linux")]
#[test]
#[ignore = "needs unshare, nsenter and setpriv, and user namespaces"]
fn a_run_resumes_after_a_full_disk_a_read_only_disk_and_a_read_only_file() {
    use std::process::Command;

    let home = Home::new();
    let mount =
        "mkdir disk && mount -t tmpfs -o size=8m none disk && echo mounted && exec sleep 1h";
    let mut keeper = Command::new("unshare");
    let keeper = home.spawn(keeper.args(["-rm", "sh", "-c", mount]).current_dir(home.path("")));
    crate::support::wait_for("the mount", || {
        assert_eq!(keeper.stderr(), "");
        keeper.stdout().contains("mounted").then_some(())
    });
    let shell = |script: &str| {
        let mut inside = Command::new("nsenter");
        inside.args(["-U", "-m", "-w", "--preserve-credentials", "-t", &keeper.id().to_string()]);
        home.spawn(inside.args(["sh", "-c", script, env!("CARGO_BIN_EXE_plyfleet")])).wait()
    };
    // With its capabilities, root would write to a read-only file.
    let run =
        |line| shell(&format!("setpriv --bounding-set -all \"$0\" {line} --db disk/store.db"));

    run("perft 7 --max-time 0s --listen 127.0.0.1:0 --threads 0").exits(3);
    for (harm, mend) in [
        ("mount -o remount,ro disk", "mount -o remount,rw disk"),
        ("chmod a-w disk/store.db", "chmod u+w disk/store.db"),
    ] {
        shell(harm).exits(0);
        run("resume 1").exits(4).notes("read-only");
        run("show 1").exits(0).prints("paused");
        shell(mend).exits(0);
    }
    // There is room to begin, but not to finish.
    shell("cat /dev/zero >disk/filler; truncate -s -128K disk/filler").exits(0);
    run("resume 1").exits(4).notes("disk is full");
    shell("rm disk/filler").exits(0);
    run("resume 1").exits(0).prints("3195901860");
}

#[cfg(target_os = "linux")]
#[test]
#[ignore = "needs unshare, and user namespaces"]
fn a_reader_who_cannot_write_waits_for_the_writer_of_a_store_with_a_rollback_journal() {
    use std::{fs, os::unix::fs::PermissionsExt, process::Command};

    use sqlx::Connection;

    let home = Home::new();
    home.run("perft 1 --db store.db").exits(0);
    crate::stores::block_on(async {
        sqlx::any::install_default_drivers();
        let url = format!("sqlite:{}", home.path("store.db").display());
        let mut writer = sqlx::AnyConnection::connect(&url).await.unwrap();
        let begin = "PRAGMA journal_mode = delete; BEGIN EXCLUSIVE";
        sqlx::raw_sql(begin).execute(&mut writer).await.unwrap();
        fs::set_permissions(home.path("store.db"), fs::Permissions::from_mode(0o444)).unwrap();

        // In a namespace that maps no user, even root obeys the permissions.
        let mut reader = Command::new("unshare");
        reader.args(["-U", env!("CARGO_BIN_EXE_plyfleet"), "runs", "--db", "store.db"]);
        let reader = home.spawn(reader.current_dir(home.path("")));
        tokio::time::sleep(std::time::Duration::from_secs(1)).await;
        let commit = "UPDATE runs SET title = 'changed'; COMMIT";
        sqlx::raw_sql(commit).execute(&mut writer).await.unwrap();
        reader.wait().exits(0).prints("changed");
    });
}

#[test]
fn a_file_that_is_no_store_is_an_error_and_stays_as_it_is() {
    let home = Home::new();
    let text = "These are somebody's notes, and no database at all.\n".repeat(20);
    home.write("notes.txt", &text);
    home.run("perft 1 --db notes.txt").exits(4).notes("notes.txt").notes("not a plyfleet store");
    assert_eq!(home.read("notes.txt"), text);
}

fn store_of_format_3() -> TestStore {
    let store = TestStore::sqlite();
    std::fs::write(&store.location, "").unwrap();
    store.execute(include_str!("../data/format-3.sql"));
    store
}

/// Migrating compares the checksums of the earlier steps, so this also fails if one was edited.
#[test]
fn a_store_that_lacks_the_last_migration_gets_it() {
    let store = store_of_format_3();
    store.execute("DROP TABLE sessions; DELETE FROM _sqlx_migrations WHERE version = 3");
    Home::new().run(&format!("show 1 {}", store.db())).exits(0).prints("8902");
    assert_eq!(store.execute("SELECT COUNT(*) FROM sessions"), 1);
}

#[test]
#[ignore = "needs Postgres"]
fn a_store_of_format_3_that_cannot_be_migrated_is_still_read() {
    let _server = crate::stores::share_postgres();
    let (home, store) = (Home::new(), TestStore::postgres());
    home.run(&format!("perft 3 {}", store.db())).exits(0);
    let name = store.location.rsplit('/').next().unwrap();
    store.execute("DELETE FROM _sqlx_migrations WHERE version > 3");
    store.execute(&format!("ALTER DATABASE {name} SET default_transaction_read_only = on"));
    home.run(&format!("show 1 {}", store.db())).exits(0).prints("8902");
}

#[test]
fn a_store_of_format_3_opens_whole_and_its_runs_go_on() {
    let (home, store) = (Home::new(), store_of_format_3());
    let run = |line: &str| home.run(&format!("{line} {}", store.db())).exits(0);
    run("runs night=1").prints("depth 3 of the start position");
    run("show 1").prints("e2e4: 600").prints("Nodes searched: 8902").prints("Verified");
    run("export 1").prints("verified_by");
    run("show 2").prints("expected 67, found 66");
    home.run(&format!("rerun 2 {}", store.db())).exits(1).prints("suite.epd:1");
    run("show 3").prints("Games: 4");
    assert_eq!(run("export 3").stdout.matches("[Result ").count(), 4);
    run("resume 3 --rounds 3").prints("Games: 6");
    run("show 4").prints("Hash, 2");
    assert!(run("show 5 --json").json()["progress"].as_f64().unwrap() > 0.0);
    run("resume 5").prints("3195901860");
    run("token list").prints("ci    read");
}

#[test]
#[ignore = "needs Postgres"]
fn a_user_who_may_not_create_tables_is_told_the_grant() {
    let _server = crate::stores::share_postgres();
    let (store, role) =
        (TestStore::postgres(), format!("role_{}", plyfleet_proto::random_secret()));
    store.execute(&format!("CREATE ROLE {role}; REVOKE CREATE ON SCHEMA public FROM PUBLIC"));
    let name = store.location.rsplit('/').next().unwrap();
    store.execute(&format!("ALTER DATABASE {name} SET role = {role}"));
    Home::new().run(&format!("runs {}", store.db())).exits(4).notes("GRANT CREATE ON SCHEMA");
}
