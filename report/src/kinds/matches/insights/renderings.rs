//! Insights as text, as JSON and on a page.

use std::{cmp::Reverse, fmt};

use serde_json::{Value, json};

use super::{EngineInsights, Fall, Insights, LostOpening, MoveSums};
use crate::{
    figures::{amount, counted},
    html::{
        GameSource, Html,
        chart::Chart,
        join,
        parts::{
            Column::{Figures, Words},
            card, code, columns, link, remark, row, table, text, tile, tiles,
        },
    },
    stats::Moments,
};

const COLOURS: [&str; 2] = ["White", "Black"];

/// A table has a row for each so many moves, and its last row all later ones.
const MOVES_PER_ROW: u32 = 10;
const ROWS: u32 = 9;

impl MoveSums {
    fn plus(self, other: &Self) -> Self {
        Self {
            moves: self.moves + other.moves,
            depth: self.depth + other.depth,
            ms: self.ms + other.ms,
            nodes: self.nodes + other.nodes,
            counted_ms: self.counted_ms + other.counted_ms,
            left_ms: self.left_ms + other.left_ms,
            timed_moves: self.timed_moves + other.timed_moves,
            worst_in: self.worst_in + other.worst_in,
        }
    }

    /// The mean depth, nodes a second, seconds for a move, and seconds left after it.
    fn means(&self) -> [Option<f64>; 4] {
        [
            (self.depth as f64, self.moves),
            (self.nodes * 1000.0, self.counted_ms),
            (self.ms as f64 / 1000.0, self.moves),
            (self.left_ms / 1000.0, self.timed_moves),
        ]
        .map(|(sum, count)| (count > 0).then(|| sum / count as f64))
    }
}

impl EngineInsights {
    fn rows(&self) -> impl Iterator<Item = [String; 5]> {
        (0..ROWS).filter_map(|place| {
            let (first, is_last) = (place * MOVES_PER_ROW + 1, place + 1 == ROWS);
            let last = if is_last { u32::MAX } else { first + MOVES_PER_ROW - 1 };
            let sums = self
                .by_move
                .range(first..=last)
                .fold(MoveSums::default(), |sum, it| sum.plus(it.1));
            let [depth, nps, seconds, left] = sums.means();
            let decimal =
                |it: Option<f64>, digits| it.map_or("n/a".into(), |it| format!("{it:.digits$}"));
            let name = if is_last { format!("{first}+") } else { format!("{first}-{last}") };
            let nps = nps.map_or("n/a".into(), |nps| amount(nps.round()));
            depth.map(|_| [name, decimal(depth, 1), nps, decimal(seconds, 3), decimal(left, 2)])
        })
    }

    fn worst_move(&self) -> Option<String> {
        let all: u64 = self.by_move.values().map(|sums| sums.worst_in).sum();
        let (number, sums) = self.by_move.iter().max_by_key(|it| (it.1.worst_in, Reverse(it.0)))?;
        (all > 0).then(|| {
            format!(
                "Its score most often fell furthest after move {number}: in {} of {}",
                sums.worst_in,
                counted(all, "lost game")
            )
        })
    }

    fn to_json(&self) -> Value {
        let score =
            |it: &Moments| json!({ "games": it.count(), "score": it.mean(), "error": it.error() });
        let by_move = self.by_move.iter().map(|(number, sums)| {
            let [depth, nps, seconds, left] = sums.means();
            json!({
                "move": number, "games": sums.moves, "depth": depth, "nps": nps, "seconds": seconds,
                "seconds_left": left, "largest_falls": sums.worst_in,
            })
        });
        let opening = |LostOpening { fen, moves, games }: &LostOpening| json!({ "fen": fen, "moves": moves, "games": games });
        let fall = |it: &Fall| {
            let [before, after] = it.scores.map(|score| score.to_string());
            json!({ "game": it.game, "ply": it.ply, "move": it.number, "played": it.r#move, "before": before, "after": after })
        };
        json!({
            "name": self.name,
            "white": score(&self.scores[0]),
            "black": score(&self.scores[1]),
            "by_move": Vec::from_iter(by_move),
            "lost_with_both_colours": self.lost_openings,
            "lost_openings": Vec::from_iter(self.first_lost_openings.iter().map(opening)),
            "falls": Vec::from_iter(self.falls.iter().map(fall)),
        })
    }

    fn html(&self, source: GameSource) -> Html {
        let scores = COLOURS.iter().zip(&self.scores).map(|(colour, score)| {
            tile(&format!("With {colour}"), percent(score), counted(score.count(), "game"))
        });
        let charts = [("Depth", 0), ("Seconds left", 3)].map(|(name, place)| {
            let points = self
                .by_move
                .iter()
                .filter_map(|(&it, sums)| Some((f64::from(it), sums.means()[place]?)));
            let description = format!("{name} of {} by move number", self.name);
            let chart = Chart { description, line: points.collect(), ..Chart::default() };
            card(
                &format!("{name} by move"),
                crate::html::when(!chart.line.is_empty(), || chart.draw()),
            )
        });
        let names = [
            Words("Moves"),
            Figures("Depth"),
            Figures("Nodes/s"),
            Figures("Seconds"),
            Figures("Seconds left"),
        ];
        let falls = self.falls.iter().map(|it| {
            let target = format!("{}&ply={}", source.game_link(it.game), it.ply + 1);
            let played = link(target, format!("Game {}, move {}", it.game, it.number));
            [played, code(&it.r#move), text(it.scores[0]), text(it.scores[1])]
        });
        let falls = table(
            [Words("Where"), Words("Played"), Figures("Its score"), Figures("A move later")],
            falls,
        );
        let openings = self.first_lost_openings.iter().map(|it| {
            [
                row(it
                    .games
                    .iter()
                    .map(|&game| link(source.game_link(game), format!("Game {game}")))),
                code(it),
            ]
        });
        join([
            html!("<h2>{}</h2>", self.name),
            tiles(scores.chain([tile("Openings lost with both colours", self.lost_openings, "")])),
            card("Where its score fell most", join([join(self.worst_move().map(remark)), falls])),
            columns(charts),
            card("By move number", table(names, self.rows().map(|cells| cells.map(text)))),
            card("Lost with both colours", table([Words("Games"), Words("Opening")], openings)),
        ])
    }
}

fn percent(score: &Moments) -> String {
    let error = score.error().map(|error| format!(" ± {:.1}", 100.0 * error)).unwrap_or_default();
    score.mean().map_or("n/a".into(), |mean| format!("{:.1}%{error}", 100.0 * mean))
}

impl fmt::Display for LostOpening {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{}{}{}",
            self.fen,
            if self.moves.is_empty() { "" } else { " moves " },
            self.moves
        )
    }
}

impl Insights {
    /// The object that `show --insights --json` prints for a match.
    pub fn to_json(&self) -> Value {
        json!({ "games": self.games, "engines": Vec::from_iter(self.engines.values().map(EngineInsights::to_json)) })
    }

    /// Its part of a page.
    #[doc(hidden)]
    pub fn html(&self, source: GameSource) -> Html {
        let basis =
            format!("From {}, without replays. Error bars are 95%.", counted(self.games, "game"));
        join([remark(basis), join(self.engines.values().map(|engine| engine.html(source)))])
    }
}

impl fmt::Display for Insights {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for engine in self.engines.values() {
            writeln!(f, "\n{}", engine.name)?;
            for (colour, score) in COLOURS.iter().zip(&engine.scores) {
                writeln!(
                    f,
                    "  With {colour}: {} in {}",
                    percent(score),
                    counted(score.count(), "game")
                )?;
            }
            let header = ["Moves", "Depth", "Nodes/s", "Seconds", "Seconds left"].map(String::from);
            for [moves, depth, nps, seconds, left] in [header].into_iter().chain(engine.rows()) {
                writeln!(f, "  {moves:6} {depth:>6} {nps:>9} {seconds:>8} {left:>13}")?;
            }
            writeln!(
                f,
                "  It lost {} with both colours",
                counted(engine.lost_openings, "opening")
            )?;
            for opening in &engine.first_lost_openings {
                writeln!(f, "    games {:?}: {opening}", opening.games)?;
            }
            engine.worst_move().iter().try_for_each(|line| writeln!(f, "  {line}"))?;
            for Fall { game, number, r#move, scores: [before, after], .. } in &engine.falls {
                writeln!(f, "    game {game}, move {number}, {move}: from {before} to {after}")?;
            }
        }
        Ok(())
    }
}
