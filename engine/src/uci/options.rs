//! The engine's UCI options: one table declares them and sets them.

use std::ops::RangeInclusive;

use super::error::{CommandError, ExpectedValue};
use crate::eval::Classical;
use crate::notation::excerpt;
use crate::search::Settings;

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(super) struct Options {
    pub(super) search: Settings,
    pub(super) classical: Classical,
    pub(super) material_only: bool,
    pub(super) random_mover: bool,
    pub(super) seed: u32,
    pub(super) own_book: bool,
    pub(super) chess960: bool,
    /// Declared so that a GUI knows that it may send `go ponder`.
    ponder: bool,
}

/// Where an option's value is kept.
enum Field<'a> {
    Check(&'a mut bool),
    Spin(&'a mut u16, RangeInclusive<u16>),
    WideSpin(&'a mut u32, RangeInclusive<u32>),
    /// A choice between two names, for `false` and `true`.
    Combo(&'a mut bool, [&'static str; 2]),
}

impl Options {
    fn fields(&mut self) -> impl Iterator<Item = (&'static str, Field<'_>)> {
        use Field::{Check, Combo, Spin, WideSpin};
        let Self { search, classical, .. } = self;
        [
            ("Hash", WideSpin(&mut search.hash_mib, 0..=65_536)),
            ("Threads", Spin(&mut search.threads, 1..=256)),
            ("Move Overhead", Spin(&mut search.move_overhead_ms, 0..=5000)),
            ("Ponder", Check(&mut self.ponder)),
            ("UCI_Chess960", Check(&mut self.chess960)),
            ("OwnBook", Check(&mut self.own_book)),
            ("Search", Combo(&mut self.random_mover, ["AlphaBeta", "Random"])),
            ("Evaluation", Combo(&mut self.material_only, ["Classical", "Material"])),
            ("Seed", WideSpin(&mut self.seed, 0..=i32::MAX as u32)),
            ("History", Check(&mut search.history)),
            ("Quiescence", Check(&mut search.quiescence)),
            ("PVS", Check(&mut search.principal_variation_search)),
            ("NullMove", Check(&mut search.null_move)),
            ("LMR", Check(&mut search.late_move_reductions)),
            ("Futility", Check(&mut search.futility_pruning)),
            ("PieceSquares", Check(&mut classical.piece_squares)),
            ("Mobility", Check(&mut classical.mobility)),
            ("KingSafety", Check(&mut classical.king_safety)),
            ("PawnStructure", Check(&mut classical.pawn_structure)),
            ("AspirationWindow", Spin(&mut search.aspiration_window, 1..=1000)),
            ("NullMoveReduction", Spin(&mut search.null_move_reduction, 1..=8)),
            ("LMRBase", Spin(&mut search.reduction_base, 0..=300)),
            ("LMRDivisor", Spin(&mut search.reduction_divisor, 50..=1000)),
            ("FutilityMargin", Spin(&mut search.futility_margin, 0..=1000)),
            ("ReverseFutilityMargin", Spin(&mut search.reverse_futility_margin, 0..=1000)),
        ]
        .into_iter()
    }

    /// The `option` lines of the answer to `uci`.
    pub(super) fn declarations() -> String {
        fn spin<T: std::fmt::Display>(value: &T, range: &RangeInclusive<T>) -> String {
            format!("spin default {value} min {} max {}", range.start(), range.end())
        }
        let declare = |(name, field)| {
            let kind = match field {
                Field::Check(value) => format!("check default {value}"),
                Field::Spin(value, range) => spin(value, &range),
                Field::WideSpin(value, range) => spin(value, &range),
                Field::Combo(_, [usual, other]) => {
                    format!("combo default {usual} var {usual} var {other}")
                }
            };
            format!("option name {name} type {kind}\n")
        };
        Self::default().fields().map(declare).collect()
    }

    /// Applies the arguments of `setoption`.
    pub(super) fn set(&mut self, arguments: &str) -> Result<(), CommandError> {
        let mut words =
            arguments.split_whitespace().skip_while(|word| word.eq_ignore_ascii_case("name"));
        let name =
            Vec::from_iter(words.by_ref().take_while(|word| !word.eq_ignore_ascii_case("value")))
                .join(" ");
        let text = Vec::from_iter(words).join(" ");
        let (name, field) = self
            .fields()
            .find(|(known, _)| known.eq_ignore_ascii_case(&name))
            .ok_or_else(|| CommandError::UnknownOption(excerpt(&name)))?;
        match field {
            Field::Check(value) => choose(&text, ["false", "true"]).map(|new| *value = new),
            Field::Combo(value, names) => choose(&text, names).map(|new| *value = new),
            Field::Spin(value, range) => number(&text, range).map(|new| *value = new),
            Field::WideSpin(value, range) => number(&text, range).map(|new| *value = new),
        }
        .map_err(|expected| CommandError::BadValue {
            name,
            value: excerpt(&text),
            expected,
        })
    }
}

fn choose(text: &str, names: [&'static str; 2]) -> Result<bool, ExpectedValue> {
    let index = names.iter().position(|name| name.eq_ignore_ascii_case(text));
    index.map(|index| index == 1).ok_or(ExpectedValue::Either(names[0], names[1]))
}

fn number<T: std::str::FromStr + Into<u32> + PartialOrd>(
    text: &str,
    range: RangeInclusive<T>,
) -> Result<T, ExpectedValue> {
    let value = text.parse().ok().filter(|value| range.contains(value));
    let (min, max) = range.into_inner();
    value.ok_or(ExpectedValue::Number { min: min.into(), max: max.into() })
}
