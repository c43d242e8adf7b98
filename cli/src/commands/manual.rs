//! `plyfleet completions` and `plyfleet man`, both made from the commands' own help.

use std::{fs, path::PathBuf};

use anyhow::{Context, Result};
use clap::CommandFactory;
use clap_complete::Shell;

use crate::{Arguments, exit::Exit, output};

/// Print a shell's completion script
#[derive(clap::Args)]
#[command(after_help = "Example:\n  plyfleet completions bash")]
pub(crate) struct Completions {
    shell: Shell,
}

impl Completions {
    pub(super) fn run(self) -> Result<Exit> {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Arguments::command(), "plyfleet", &mut script);
        output::print(&String::from_utf8_lossy(&script))?;
        Ok(Exit::Success)
    }
}

/// Print the man page, or write one for every command into a folder
#[derive(clap::Args)]
#[command(after_help = "Example:\n  plyfleet man man1")]
pub(crate) struct Man {
    /// A folder such as /usr/local/share/man/man1
    folder: Option<PathBuf>,
}

impl Man {
    pub(super) fn run(self) -> Result<Exit> {
        if let Some(folder) = &self.folder {
            fs::create_dir_all(folder)
                .and_then(|()| clap_mangen::generate_to(Arguments::command(), folder))
                .with_context(|| format!("cannot write into {}", folder.display()))?;
        } else {
            let mut page = Vec::new();
            clap_mangen::Man::new(Arguments::command()).render(&mut page)?;
            output::print(&String::from_utf8_lossy(&page))?;
        }
        Ok(Exit::Success)
    }
}
