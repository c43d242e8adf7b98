//! The dashboard as files, for a job that has no server.

use std::{fs, io, path::Path};

use super::{
    ASSETS,
    html::PageLinks,
    pages::{
        history,
        overview::{self, Filter},
        run,
    },
    series::Series,
    view::{Problem, View},
};
use crate::store::{Holder, Store};

impl From<Problem> for io::Error {
    fn from(problem: Problem) -> Self {
        Self::other(problem.message)
    }
}

/// Writes the pages of every run and series into `folder`, and returns how many runs that is. They
/// link to each other by name, so they work at any address, and straight from the disk.
pub async fn write_dashboard(store: &Store, folder: &Path) -> io::Result<usize> {
    let holder = Holder { name: String::new(), is_local: true };
    let view = View {
        store: store.clone(),
        holder,
        token: None,
        url: String::new(),
        has_ended: false,
        is_copy: true,
    };
    let write = |name: &str, contents: &str| fs::write(folder.join(name), contents);
    fs::create_dir_all(folder)?;
    ASSETS.iter().try_for_each(|(name, _, contents)| write(name, contents))?;

    let (mut filter, mut count) = (Some(Filter::default()), 0);
    while let Some(this) = filter {
        let listing = overview::Listing::load(&view, &this).await?;
        write(&this.link(&view), &view.render(&overview::page(&view, &this, &listing)))?;
        for report in &listing.runs {
            let log = store.run_log(report.run.id).await.map_err(io::Error::other)?;
            write(&view.run_link(report.run.id), &view.render(&run::page(&view, report, &log)))?;
            write(&format!("run-{}.json", report.run.id), &format!("{:#}\n", report.to_json()))?;
        }
        count += listing.runs.len();
        filter = listing.older;
    }

    let all = Series::all(&view).await?;
    write(&view.all_series_link(), &view.render(&history::list_page(&view, &all)))?;
    for series in &all {
        write(&view.series_link(&series.name), &view.render(&history::page(&view, series)))?;
        write(&view.series_file(&series.name, "badge.svg"), &series.badge())?;
        write(&view.series_file(&series.name, "nights.csv"), &series.csv())?;
    }
    Ok(count)
}
