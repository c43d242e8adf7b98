//! A fleet of unlike workers: whose fault a failure is, who gets what, and what is bounded.

mod blame;
mod bounds;
mod purges;
mod waiting;

use crate::{
    revisions::{Engine, Play},
    support::Home,
};

/// A repository whose candidate is stronger than its base, and whose build begins with `guard`.
fn guarded<'a>(home: &'a Home, guard: &str) -> Engine<'a> {
    let engine = Engine::create(home, Play::Random);
    home.write(
        "src/Makefile",
        home.read("src/Makefile").replace("all:\n", &format!("all:\n\t{guard}\n")),
    );
    engine.commit(Play::Random, "Guard");
    engine.commit(Play::Strong, "Search");
    engine
}
