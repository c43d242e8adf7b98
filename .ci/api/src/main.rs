//! `api-check check|write SNAPSHOT`, in the root of a workspace.
//!
//! A snapshot has each public path on a line, and below it, indented, the facts that a caller may
//! rely on. The check fails if one of them no longer holds.

mod facts;
mod libraries;

use std::{env, fs};

use anyhow::{Context, Result, bail, ensure};

use facts::Facts;

fn main() -> Result<()> {
    let arguments: Vec<_> = env::args().skip(1).collect();
    let current = || libraries::document().and_then(|libraries| facts::of(&libraries));
    match &arguments[..] {
        [action, file] if action == "write" => Ok(fs::write(file, snapshot(&current()?))?),
        [action, file] if action == "check" => {
            let released = fs::read_to_string(file).with_context(|| file.clone())?;
            check(&released, &current()?)
        }
        _ => bail!("usage: api-check check|write SNAPSHOT"),
    }
}

fn snapshot(facts: &Facts) -> String {
    let mut text = String::new();
    for (path, facts) in facts {
        text += &format!("{path}\n");
        text.extend(facts.iter().map(|fact| format!("  {fact}\n")));
    }
    text
}

fn check(snapshot: &str, current: &Facts) -> Result<()> {
    let (mut path, mut kept, mut lost) = ("", 0, 0);
    for line in snapshot.lines() {
        match line.strip_prefix("  ") {
            None => path = line,
            Some(fact) if current.get(path).is_some_and(|facts| facts.contains(fact)) => kept += 1,
            Some(fact) => {
                println!("{path} no longer has: {fact}");
                lost += 1;
            }
        }
    }
    ensure!(lost == 0, "the released API has lost {lost} of its {} facts", kept + lost);
    ensure!(kept > 0, "the snapshot is empty");
    println!("All {kept} facts of the released API hold.");
    Ok(())
}
