//! Whose machines have done how much.

use axum::response::Response;
use plyfleet_proto::v1::{Contributor, Role};
use plyfleet_report::html;

use crate::{
    report::figures::{amount, counted},
    web::{
        html::{Html, join, when},
        parts::{
            Column::{Figures, Words},
            card, grouped, remark, table, text, warning,
        },
        view::{Page, Problem, View},
    },
};

pub(in crate::web) async fn get(view: View) -> Result<Response, Problem> {
    let contributors = view.store.contributors(view.token.as_ref()).await?;
    let names = [
        Words("Name"),
        Figures("Games"),
        Figures("Perft nodes"),
        Figures("Core-hours"),
        Words("Now"),
    ];
    let listing = match &contributors[..] {
        [] => remark("Nobody has worked yet."),
        all => table(names, all.iter().map(cells)),
    };
    // Others find this on the page of the workers.
    let is_own = matches!(view.role(), Some(Role::Lend | Role::Work));
    let assignments =
        contributors.iter().filter(|_| is_own).flat_map(|it| &it.assignments).map(|it| {
            let task = match it.run {
                0 => text("nothing"),
                run => html!("{}<small>{} {}, by {}</small>", it.title, it.kind, run, it.owner),
            };
            [text(&it.worker), task]
        });
    let body = join([
        html!("<h1>Contributors</h1>"),
        card(
            "Credit",
            join([
                listing,
                remark(
                    "The workers that share a token are one contributor. Only results that runs have counted are credited.",
                ),
            ]),
        ),
        card("Your workers", table([Words("Name"), Words("At work on")], assignments)),
        when(is_own, || super::workers::invitation(&view)),
    ]);
    Ok(view.respond(&Page { title: "Contributors".into(), body, is_live: true }))
}

fn cells(contributor: &Contributor) -> [Html; 5] {
    let mut workers = Vec::from_iter(contributor.assignments.iter().map(|it| &it.worker));
    workers.dedup();
    [
        text(&contributor.name),
        text(grouped(contributor.games)),
        text(amount(contributor.perft_nodes)),
        text(format!("{:.2}", contributor.core_hours)),
        match contributor.set_aside.as_str() {
            "" => text(counted(workers.len() as u64, "worker")),
            cause => warning(format!("Set aside: {cause}")),
        },
    ]
}
