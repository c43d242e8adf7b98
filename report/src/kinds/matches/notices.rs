//! What a reader must know to trust a match's figures.

use plyfleet_proto::v1::WarningKind;
use serde::{Deserialize, Serialize};

use super::scoreboard::{KeepsReplays, Scoreboard};
use crate::figures::{counted, grouped};

/// Warnings about a match as a whole. None of them ends it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Notices {
    #[serde(skip_serializing_if = "Option::is_none")]
    book_wrapped: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    replays: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    same_moves: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    node_limit: Option<String>,
}

impl Notices {
    pub(super) fn of(scoreboard: &Scoreboard) -> Self {
        let has_book = scoreboard.spec.book.as_ref().is_some_and(|book| !book.name.is_empty());
        let book_wrapped = scoreboard.tally.wrapped_book.filter(|_| has_book).map(|size| {
            format!("the book of {} was used up, so openings repeat", counted(size, "opening"))
        });
        Self {
            book_wrapped,
            replays: replays(scoreboard),
            same_moves: same_moves(scoreboard),
            node_limit: node_limit(scoreboard),
        }
    }

    /// The two sides of a tune are one engine, and nobody needs to hear that they are alike.
    #[doc(hidden)]
    pub fn without_likeness(self) -> Self {
        Self { same_moves: None, ..self }
    }

    /// The key and the text of each.
    pub fn iter(&self) -> impl Iterator<Item = (&'static str, &str)> {
        let Self { book_wrapped, replays, same_moves, node_limit } = self;
        [
            ("book_wrapped", book_wrapped),
            ("replays", replays),
            ("same_moves", same_moves),
            ("node_limit", node_limit),
        ]
        .into_iter()
        .filter_map(|(key, text)| Some((key, text.as_deref()?)))
    }
}

fn replays(scoreboard: &Scoreboard) -> Option<String> {
    let tally = &scoreboard.tally;
    let (repeated, played) = (tally.repeated_games, tally.games);
    if repeated == 0 {
        return None;
    }
    let evidence: u64 = tally.evidence.iter().flat_map(|results| results.games).sum();
    let mut encounters = scoreboard.schedule.encounters.iter();
    let kept = encounters.find_map(|&engines| scoreboard.keeps_replays_of(engines));
    let effect = match kept.filter(|_| evidence == played) {
        None => format!("the estimates rest on {}", counted(evidence, "game")),
        Some(KeepsReplays::Timed) => {
            "timed games all count, so the error bars may be too narrow".into()
        }
        Some(KeepsReplays::Tune) => "a tune counts them all".into(),
        Some(KeepsReplays::DropIn) => {
            "the drop-in form counts them all, so the error bars are too narrow".into()
        }
    };
    Some(format!(
        "{} of {} replayed an earlier game move for move; {effect}",
        grouped(repeated),
        counted(played, "game")
    ))
}

fn node_limit(scoreboard: &Scoreboard) -> Option<String> {
    let kind = WarningKind::NodeLimitIgnored.word();
    let engines = scoreboard.tally.warnings.iter().filter(|(_, kinds)| kinds.contains_key(&kind));
    let names: Vec<_> = engines.map(|(name, _)| name.as_str()).collect();
    (!names.is_empty()).then(|| {
        format!(
            "nodes= is ignored by {}, as its own `info nodes` shows, so these are no results at \
             that limit; use depth= or tc=",
            names.join(" and ")
        )
    })
}

fn same_moves(scoreboard: &Scoreboard) -> Option<String> {
    let encounters = scoreboard.schedule.encounters.iter().zip(&scoreboard.tally.likeness);
    let alike: Vec<_> = encounters
        .filter(|(_, likeness)| likeness.openings > 0 && likeness.identical == likeness.openings)
        .map(|(engines, likeness)| {
            let [first, second] = engines.map(|place| &scoreboard.spec.engines[place].name);
            format!("{first} and {second} ({})", counted(likeness.openings, "pair"))
        })
        .collect();
    (!alike.is_empty()).then(|| {
        format!(
            "{} played the same moves in both games of every pair, so they may not differ",
            alike.join(", ")
        )
    })
}
