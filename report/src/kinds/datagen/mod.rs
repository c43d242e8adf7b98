//! The report of a run that makes training data.

mod selection;
mod tally;

use std::{collections::BTreeMap, fmt};

use serde::{Deserialize, Serialize};

use super::{FaultReport, Findings};
use crate::{
    figures::{counted, grouped},
    html::{
        Html, Links, join,
        parts::{
            Column::{Figures, Words},
            card, collapsible, columns, histogram, remark, table, text, tile, tiles, warning,
        },
        when,
    },
};
pub use {selection::Selection, tally::DataTally};

const LENGTH_STEP: usize = 20;
const SCORE_STEP: i32 = 100;
const SCORE_STEPS: usize = 10;

/// In a sound engine's won games, over nine in ten clear scores are for the winner.
const LEAST_AGREEMENT: f64 = 0.6;

/// What is in the games, before any filter.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct DatagenReport {
    /// The games that count.
    pub games: u64,
    /// One for each of their moves.
    pub positions: u64,
    /// Where the openings came from: `genfens` or `random plies`.
    pub openings: String,
    /// The games that are left out because their opening was used before.
    pub repeated_openings: u64,
    /// The games that White won.
    pub white_wins: u64,
    /// Those that were drawn.
    pub draws: u64,
    /// Those that Black won.
    pub black_wins: u64,
    /// The games of 0 to 19 plies, of 20 to 39, and so on. The last has all longer ones.
    pub lengths: Vec<u64>,
    /// The positions that the mover scores at about −1,000, −900 and so on up to 1,000. The ends have all beyond.
    pub scores: Vec<u64>,
    /// Those with a mate score.
    pub mate_scores: u64,
    /// The positions by their number of pieces, from 0.
    pub pieces: Vec<u64>,
    /// The positions by the square of the mover's king, from a1 as that side sees the board.
    pub king_squares: Vec<u64>,
    /// The share of positions that have come before, from a sample.
    pub duplicates: Option<f64>,
    /// With White and with Black to move, the share of clear scores in won games that are for the winner.
    pub agreement: [Option<f64>; 2],
    /// The games that are left out for a fault, by its cause.
    pub spoilt_games: BTreeMap<String, u64>,
    /// The first of each cause.
    pub faults: Vec<FaultReport>,
    /// What a reader must know to trust the data.
    pub warnings: Vec<String>,
}

impl DatagenReport {
    /// Fills in the warnings that follow from its figures.
    #[doc(hidden)]
    pub fn with_warnings(mut self) -> Self {
        let percent =
            |share: Option<f64>| share.map_or("n/a".into(), |it| format!("{:.0}%", 100.0 * it));
        let is_low = self.agreement.map(|share| share.is_some_and(|it| it < LEAST_AGREEMENT));
        let hint = if is_low == [false, true] {
            "; if the engine scores from White's side, give it whitepov=true"
        } else {
            ""
        };
        let [white, black] = self.agreement.map(percent);
        self.warnings.extend(is_low.contains(&true).then(|| {
            format!("scores and results disagree: the winner has {white} of the clear scores with White to move, and {black} with Black{hint}")
        }));
        self.warnings.extend(self.spoilt_games.iter().map(|(cause, &games)| {
            format!("{} left out for a fault: {}", counted(games, "game"), cause.replace('_', " "))
        }));
        self
    }

    fn lengths(&self) -> Vec<(String, u64)> {
        let name = |place: usize| match place + 1 == self.lengths.len() {
            true => format!("{}+", place * LENGTH_STEP),
            false => format!("{}-{}", place * LENGTH_STEP, (place + 1) * LENGTH_STEP - 1),
        };
        self.lengths.iter().enumerate().map(|(place, &games)| (name(place), games)).collect()
    }

    fn scores(&self) -> Vec<(String, u64)> {
        let scores = self
            .scores
            .iter()
            .zip(-(SCORE_STEPS as i32)..)
            .map(|(&it, step)| ((step * SCORE_STEP).to_string(), it));
        scores.chain([("mate".into(), self.mate_scores)]).collect()
    }

    fn pieces(&self) -> Vec<(String, u64)> {
        let fours = self.pieces.get(1..).unwrap_or_default().chunks(4).zip((1..).step_by(4));
        fours
            .map(|(counts, first)| (format!("{first}-{}", first + 3), counts.iter().sum()))
            .collect()
    }

    /// Each rank from the eighth down: its number, and the shares of its squares in percent.
    fn king_ranks(&self) -> impl Iterator<Item = [String; 9]> {
        let share =
            |count: u64| format!("{:.1}", 100.0 * count as f64 / self.positions.max(1) as f64);
        let ranks = self.king_squares.chunks_exact(8).enumerate().rev();
        ranks.map(move |(rank, counts)| {
            std::array::from_fn(|file| {
                if file == 0 { (rank + 1).to_string() } else { share(counts[file - 1]) }
            })
        })
    }

    fn results(&self) -> String {
        format!(
            "{} won by White, {} drawn, {} won by Black",
            grouped(self.white_wins),
            grouped(self.draws),
            grouped(self.black_wins)
        )
    }

    fn duplicates_text(&self) -> String {
        self.duplicates.map_or("n/a".into(), |share| format!("{:.1}%", 100.0 * share))
    }
}

impl fmt::Display for DatagenReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.faults.iter().try_for_each(|fault| writeln!(f, "{fault}"))?;
        writeln!(f, "{}: {}", self.headline().join(" in "), self.results())?;
        if self.games > 0 {
            writeln!(
                f,
                "Openings:   {}; {} left out as repeats",
                self.openings, self.repeated_openings
            )?;
            writeln!(f, "Duplicates: {} of the positions", self.duplicates_text())?;
            for (name, counts) in
                [("Plies:", self.lengths()), ("Scores:", self.scores()), ("Pieces:", self.pieces())]
            {
                let total = counts.iter().map(|it| it.1).sum::<u64>().max(1) as f64;
                let shares =
                    counts.iter().map(|(name, count)| (name, 100.0 * *count as f64 / total));
                let shares = shares
                    .filter(|it| it.1 >= 0.5)
                    .map(|(name, share)| format!("{name} {share:.0}%"));
                writeln!(f, "{name:11} {}", Vec::from_iter(shares).join(", "))?;
            }
            writeln!(f, "The mover's king, in percent:")?;
            self.king_ranks().try_for_each(|cells| {
                writeln!(f, "{}", cells.map(|it| format!("{it:>5}")).concat())
            })?;
        }
        self.warnings.iter().try_for_each(|warning| writeln!(f, "Warning: {warning}"))
    }
}

impl Findings for DatagenReport {
    fn headline(&self) -> Vec<String> {
        vec![counted(self.positions, "position"), counted(self.games, "game")]
    }

    fn html(&self, _: Links) -> Html {
        let faults = self.faults.iter().map(|it| collapsible(text(it.summary()), it.html(), false));
        let files = ["Rank", "a", "b", "c", "d", "e", "f", "g", "h"]
            .map(|it| if it == "Rank" { Words(it) } else { Figures(it) });
        let kings = table(files, self.king_ranks().map(|cells| cells.map(text)));
        join([
            join(self.warnings.iter().map(|it| warning(format!("Warning: {it}.")))),
            tiles([
                tile("Positions", grouped(self.positions), "before any filter"),
                tile("Games", grouped(self.games), self.results()),
                tile("Duplicates", self.duplicates_text(), "of the positions"),
                tile(
                    "Openings",
                    &self.openings,
                    format!("{} left out as repeats", self.repeated_openings),
                ),
            ]),
            when(self.games > 0, || {
                columns([
                    card(
                        "Scores of the side to move",
                        histogram(["Centipawns", "Positions"], &self.scores()),
                    ),
                    card("Game lengths", histogram(["Plies", "Games"], &self.lengths())),
                    card("Pieces on the board", histogram(["Pieces", "Positions"], &self.pieces())),
                    card(
                        "The mover's king",
                        join([kings, remark("In percent, as that side sees the board.")]),
                    ),
                ])
            }),
            card("Faults", join(faults)),
        ])
    }

    fn faults(&self) -> &[FaultReport] {
        &self.faults
    }
}
