//! The form of each kind of run. [`builds`] makes a run of what was typed.

mod builds;

use std::collections::BTreeMap;

use plyfleet_proto::random_secret;
use plyfleet_report::html;

use super::{
    html::{Html, join, when},
    parts::remark,
    view::{Problem, hidden},
};
pub(super) use builds::Typed;

pub(super) struct RunForm {
    pub(super) kind: &'static str,
    purpose: &'static str,
    fields: &'static [Field],
    pub(super) build: fn(&Typed) -> builds::Built,
}

/// Its name, label and shape, its first value, and what an empty one means.
struct Field(&'static str, &'static str, Shape, &'static str, &'static str);

#[derive(PartialEq)]
enum Shape {
    Line,
    /// A line of an engine's keys.
    Keys,
    Lines,
    Check,
    Repository,
}
use Shape::*;

const ELO0: Field = Field("elo0", "SPRT elo0", Line, "0", "no SPRT");
const ELO1: Field = Field("elo1", "SPRT elo1", Line, "5", "no SPRT");
const PAIRS: Field = Field("rounds", "Most pairs", Line, "", "until the SPRT decides");
const REPOSITORY: Field = Field("repository", "Repository", Repository, "", "");
const BUILD: Field =
    Field("build", "Build", Keys, "", "make, cargo or CMake; or such as dir=src build='make pgo'");
const LIMIT: Field = Field("each", "Both engines", Keys, "tc=8+0.08", "");
const PERFT_STAGE: Field =
    Field("depth", "Perft depth", Line, "", "no check of the move generator");
const SUBJECT: Field = Field("engine", "Engine", Keys, "", "plyfleet counts by itself");
const VERIFY: Field = Field("verify", "Count twice", Check, "", "");
const PRIORITY: Field = Field("priority", "Priority", Line, "", "0");

pub(super) static FORMS: [RunForm; 10] = [
    RunForm {
        kind: "match",
        purpose: "Two engines play each other.",
        fields: &[
            Field("candidate", "Candidate", Keys, "depth=4", ""),
            Field("base", "Base", Keys, "depth=3", ""),
            ELO0,
            ELO1,
            PAIRS,
        ],
        build: builds::games,
    },
    RunForm {
        kind: "test",
        purpose: "Workers build a revision and its base, and play them against each other.",
        fields: &[
            REPOSITORY,
            Field("rev", "Revision", Line, "", "a branch or a commit"),
            Field("base", "Base", Line, "", "where it forked from the main branch"),
            BUILD,
            PERFT_STAGE,
            LIMIT,
            ELO0,
            ELO1,
            PAIRS,
        ],
        build: builds::test,
    },
    RunForm {
        kind: "tune",
        purpose: "SPSA tunes an engine's UCI options.",
        fields: &[
            Field("engine", "Engine", Keys, "nodes=5000", ""),
            Field(
                "parameters",
                "Parameters",
                Lines,
                "",
                "name, int, start, min, max, c_end, r_end",
            ),
            Field("rounds", "Pairs", Line, "1000", ""),
        ],
        build: builds::tune,
    },
    RunForm {
        kind: "bisect",
        purpose: "Workers find the first commit that counts wrongly, or that fails the SPRT against the good one.",
        fields: &[
            REPOSITORY,
            Field("good", "Good revision", Line, "", ""),
            Field("bad", "Bad revision", Line, "", ""),
            BUILD,
            PERFT_STAGE,
            LIMIT,
            Field("elo0", "SPRT elo0", Line, "-10", "no match"),
            Field("elo1", "SPRT elo1", Line, "0", "no match"),
            PAIRS,
        ],
        build: builds::bisect,
    },
    RunForm {
        kind: "perft",
        purpose: "Workers count the nodes below a position.",
        fields: &[
            Field("fen", "Position", Line, "", "startpos, or a FEN"),
            Field("depth", "Depth", Line, "6", ""),
            Field("expect", "Expected count", Line, "", "none"),
            SUBJECT,
            VERIFY,
        ],
        build: builds::perft,
    },
    RunForm {
        kind: "suite",
        purpose: "Workers check the counts of a perft suite.",
        fields: &[
            Field("positions", "Positions", Lines, "", "the bundled suite"),
            Field("depth", "Depth", Line, "4", ""),
            SUBJECT,
            VERIFY,
        ],
        build: builds::suite,
    },
    RunForm {
        kind: "solve",
        purpose: "An engine searches test positions.",
        fields: &[
            Field("engine", "Engine", Keys, "nodes=100000", ""),
            Field("positions", "Positions", Lines, "", "EPD lines with bm, am or dm"),
        ],
        build: builds::solve,
    },
    RunForm {
        kind: "speed",
        purpose: "Workers run two engines' benches in pairs, until it is settled which is faster.",
        fields: &[
            Field("candidate", "Candidate", Keys, "", "git=URL rev=REV, or cmd=PROGRAM"),
            Field("base", "Base", Keys, "", "git=URL rev=REV, or cmd=PROGRAM"),
            Field("rounds", "Most rounds", Line, "500", ""),
        ],
        build: builds::speed,
    },
    RunForm {
        kind: "check",
        purpose: "Workers try whether an engine keeps to UCI.",
        fields: &[Field("engine", "Engine", Keys, "", "the built-in engine")],
        build: builds::check,
    },
    RunForm {
        kind: "datagen",
        purpose: "An engine plays itself for training data, which `plyfleet export` then writes.",
        fields: &[
            Field("engine", "Engine", Keys, "nodes=5000", ""),
            Field("games", "Games", Line, "1000", ""),
        ],
        build: builds::datagen,
    },
];

impl RunForm {
    pub(super) fn of(kind: &str) -> Result<&'static Self, Problem> {
        let form = FORMS.iter().find(|form| form.kind == kind);
        form.ok_or_else(|| Problem::not_found(format!("there is no kind of run `{kind}`")))
    }

    /// The form as it was `typed`, or else with its first values.
    pub(super) fn html(
        &self,
        typed: Option<&BTreeMap<String, String>>,
        repositories: &[String],
    ) -> Html {
        let field = |Field(name, label, shape, first, hint): &Field| {
            let first = repositories
                .first()
                .filter(|_| *shape == Repository)
                .map_or(*first, String::as_str);
            let value = typed.map_or(first, |typed| typed.get(*name).map_or("", String::as_str));
            let input = match shape {
                Check => html!(
                    r#"<input name="{}" type="checkbox"{}>"#,
                    name,
                    if value.is_empty() { "" } else { " checked" }
                ),
                Lines => html!(
                    "<textarea name=\"{}\" rows=\"6\" placeholder=\"{}\">\n{}</textarea>",
                    name,
                    hint,
                    value
                ),
                _ => html!(r#"<input name="{}" value="{}" placeholder="{}">"#, name, value, hint),
            };
            html!("<label>{} {}</label>\n", label, input)
        };
        let has = |shape| self.fields.iter().any(|field| field.2 == shape);
        let keys = "An engine is described by keys, such as tc=8+0.08, nodes=5000 and option.Hash=16. \
            It is the built-in engine, unless cmd= names a program that the workers have, or git= and rev= a revision.";
        let allowed = match repositories {
            [] => "Pages can name no repository yet. An admin allows one with `plyfleet serve --repository URL`.".into(),
            _ => format!("Pages can name these repositories, and those below them: {}", repositories.join(", ")),
        };
        let has_sprt = self.kind != "bisect" && self.fields.iter().any(|field| field.0 == "elo0");
        html!(
            r#"<form id="{0}" class="card fields" method="post" action="/new/{0}">{1}{2}{3}{4}<div class="row"><button class="primary">Start</button>{5}</div></form>"#,
            self.kind,
            hidden("key", random_secret()),
            html!("<h2>{}</h2>", self.purpose),
            join(self.fields.iter().chain([&PRIORITY]).map(field)),
            join([when(!has(Repository), || remark(keys)), remark(allowed)]),
            when(has_sprt, || html!(
                r#"<button name="estimate" value="1">Estimate its length</button>"#
            ))
        )
    }
}
