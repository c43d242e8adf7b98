//! The options of the games that an engine plays against itself, in `tune` and `datagen`.

use anyhow::Result;
use plyfleet_client::Match;

use crate::{config::Rules, matches::keys};

#[derive(clap::Args)]
#[command(next_help_heading = "As for `match`")]
pub(super) struct Games {
    /// The opening book: file=F
    #[arg(long, num_args = 1.., value_name = "KEY=VALUE")]
    openings: Vec<String>,
    /// End a level game as a draw, such as movenumber=40 movecount=8 score=10
    #[arg(long, num_args = 1.., value_name = "KEY=VALUE")]
    draw: Option<Vec<String>>,
    /// End a lost game, such as movecount=3 score=400
    #[arg(long, num_args = 1.., value_name = "KEY=VALUE")]
    resign: Option<Vec<String>>,
    /// End a game as a draw after this many moves by each engine
    #[arg(long, value_name = "N")]
    maxmoves: Option<u32>,
    /// Play Chess960
    #[arg(long)]
    pub(super) chess960: bool,
}

impl Games {
    /// Its book and rules, or where it has none, those of a project.
    pub(super) fn over(self, rules: Rules) -> Result<Match> {
        let Self { openings, draw, resign, maxmoves, chess960 } = self;
        let mut openings = keys::openings(&openings)?;
        openings.file = openings.file.or(rules.book.map(Into::into));
        let rules = Rules {
            book: None,
            draw: draw.or(rules.draw),
            resign: resign.or(rules.resign),
            ..rules
        };
        Ok(rules.games()?.openings(openings).max_moves(maxmoves).chess960(chess960))
    }
}
