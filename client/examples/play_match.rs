//! Plays a match on a cluster, and prints its Elo. It takes the coordinator's address.

use plyfleet_client::{Client, Engine, Event, Match, report::Details};

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let url = std::env::args().nth(1).ok_or("name a coordinator")?;
    let client = Client::connect(&url, std::env::var("PLYFLEET_TOKEN").ok().as_deref())?;
    let [new, old] =
        [("new", 800), ("old", 400)].map(|(name, nodes)| Engine::builtin().name(name).nodes(nodes));
    let submission = Match::new().engine(new).engine(old).rounds(10).build()?.seed(1);

    let mut follower = client.follow(client.submit(submission).await?);
    while let Some(event) = follower.next().await? {
        if let Event::Progress(report) = event {
            eprintln!("{}", report.headline());
        }
    }
    let Some(Details::Match(found)) = follower.report().details else {
        return Err("no games".into());
    };
    println!("{} games, {} Elo", found.statistics.games, found.statistics.elo_text());
    Ok(())
}
