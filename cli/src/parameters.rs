//! The start values of a tune, and a first file of parameters for an engine.

use anyhow::{Context, Result, ensure};
use plyfleet_proto::v1::TuneParameter;
use plyfleet_report::Spin;

/// How the names of options begin that set an engine up, and are not for tuning.
const SETTINGS: [&str; 10] = [
    "hash",
    "threads",
    "multipv",
    "moveoverhead",
    "syzygy",
    "uci",
    "skill",
    "nodestime",
    "book",
    "minimumthinking",
];

/// Gives each parameter that `values` names its value as the start.
pub(crate) fn start_from(
    parameters: &mut [TuneParameter],
    values: &[(String, String)],
) -> Result<()> {
    let mut is_used = false;
    for (name, value) in values {
        match parameters.iter_mut().find(|it| it.name.eq_ignore_ascii_case(name)) {
            Some(parameter) => {
                let number = value.parse().ok().with_context(|| {
                    format!(
                        "`{}` is no number; write a point for decimals, and no separators",
                        value.escape_debug()
                    )
                });
                (parameter.start, is_used) = (number?, true);
                parameter.check()?;
            }
            None => {
                note!("warning: `{}` is not tuned, so its value is not used", name.escape_debug())
            }
        }
    }
    ensure!(is_used, "it names none of the parameters");
    Ok(())
}

/// A file with each option that may bear on an engine's play, and the usual steps.
pub(crate) fn draft(spins: &[Spin]) -> Result<String> {
    let is_tunable = |spin: &&Spin| {
        let name = spin.name.to_lowercase().replace([' ', '_'], "");
        spin.min < spin.max
            && !spin.name.contains([',', ';', '#'])
            && !SETTINGS.iter().any(|it| name.starts_with(it))
    };
    let line = |Spin { name, integer, default, min, max, .. }: &Spin| {
        // A step of less than a half would leave a whole number as it is.
        let (kind, least) = if *integer { ("int", 0.5) } else { ("float", 0.0) };
        format!(
            "{name}, {kind}, {default}, {min}, {max}, {}, 0.002\n",
            ((max - min) / 20.0).max(least) as f32
        )
    };
    let lines = String::from_iter(spins.iter().filter(is_tunable).map(line));
    ensure!(
        !lines.is_empty(),
        "the engine lists no option to tune; many do so only in a special build"
    );
    Ok(format!("# name, type, start, min, max, c_end, r_end\n{lines}"))
}
