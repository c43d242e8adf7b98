//! The client library against a real `serve`.

use std::{env, path::Path, process::Command};

use plyfleet_client::{Client, Engine, Error, Event, Match, Perft, Suite, report::Details};
use plyfleet_proto::v1::{RunStatus, SprtSpec};

use crate::{
    stores::block_on,
    support::{Home, Process, wait_for},
};

const TOKEN: &str = "a-token-for-the-client-tests";

fn serve(home: &Home) -> (Process, Process, String) {
    let mut server = home.command("serve --listen 127.0.0.1:0");
    let server = home.spawn(server.env("PLYFLEET_TOKEN", TOKEN));
    let url = wait_for("the coordinator's first line", || {
        Some(server.stdout().strip_suffix('\n')?.strip_prefix("listening on ")?.to_owned())
    });
    let mut worker = home.command(&format!("worker --coordinator {url} --threads 1"));
    (server, home.spawn(worker.env("PLYFLEET_TOKEN", TOKEN)), url)
}

#[test]
#[ignore = "needs the examples, which a plain `cargo test --workspace` builds"]
fn the_example_plays_a_match_and_prints_its_elo() {
    let home = Home::new();
    let (_server, _worker, url) = serve(&home);
    let name = format!("examples/play_match{}", env::consts::EXE_SUFFIX);
    let mut example = Command::new(Path::new(env!("CARGO_BIN_EXE_plyfleet")).with_file_name(name));
    let ran = home.spawn(example.arg(&url).env("PLYFLEET_TOKEN", TOKEN)).wait().exits(0);

    let mut show = home.command(&format!("show 1 --json --coordinator {url}"));
    let report = home.spawn(show.env("PLYFLEET_TOKEN", TOKEN)).wait().json();
    let elo = report["elo"].as_f64().unwrap();
    assert!(elo > 0.0, "{report}");
    ran.prints(&format!("20 games, {elo:+.1}"));
}

#[test]
fn the_events_hold_each_game_that_counts_once_and_end_with_the_verdict() {
    let home = Home::new();
    let (_server, _worker, url) = serve(&home);
    let engine = |nodes| Engine::builtin().nodes(nodes).option("Hash", 1);
    let games = Match::new().engine(engine(600)).engine(engine(1)).sprt(SprtSpec::new(0.0, 100.0));
    block_on(async {
        let client = Client::connect(&url, Some(TOKEN)).unwrap();
        let run = client.submit(games.build().unwrap().seed(1)).await.unwrap();
        let (mut follower, mut numbers, mut last) = (client.follow(run).with_games(), vec![], None);
        while let Some(event) = follower.next().await.unwrap() {
            if let Event::Games(batch) = &event {
                numbers.extend(batch.openings().iter().flatten().map(|game| game.number));
            }
            last = Some(event);
        }
        let Some(Event::Progress(report)) = last else { panic!("{last:?}") };
        assert_eq!(report.run.status(), RunStatus::Passed);
        let Some(Details::Match(found)) = report.details else { panic!("it is a match") };
        assert_eq!(numbers, Vec::from_iter(1..=found.statistics.games));
        assert_eq!(found.engines[1].name, "builtin_2");

        let run = client.submit(Perft::new(4).build().unwrap()).await.unwrap();
        let Some(Details::Perft(found)) = client.follow(run).wait().await.unwrap().details else {
            panic!("it is a perft")
        };
        assert_eq!(found.nodes.unwrap().0, 197_281);
    });
}

#[test]
fn a_builder_refuses_what_the_coordinator_would() {
    let one_engine = Match::new().engine(Engine::builtin().depth(1));
    assert!(matches!(one_engine.clone().build(), Err(Error::Match(_))));
    let no_limit = one_engine.engine(Engine::builtin()).build().unwrap_err();
    assert!(no_limit.to_string().contains("has no limit"), "{no_limit}");
    assert!(matches!(Perft::new(999).build(), Err(Error::Invalid(_))));
    assert!(matches!(Suite::new().file("no such file").build(), Err(Error::Read { .. })));
}
