//! Manual pages and shell completions, from the same definitions as `--help`.

use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Args, Command};
use clap_complete::Shell;

use super::console::Console;
use crate::error::{Context, Result};

/// Write the manual pages
#[derive(Args)]
#[command(after_help = "Example:\n  elfisolate manual ~/.local/share/man/man1")]
pub struct Manual {
    /// The folder to write them in
    folder: PathBuf,
}

/// Print a shell's completion script
#[derive(Args)]
#[command(
    after_help = "Example:\n  elfisolate completions bash > ~/.local/share/bash-completion/completions/elfisolate"
)]
pub struct Completions {
    /// The shell
    shell: Shell,
}

impl Manual {
    pub fn run(self, command: Command) -> Result<ExitCode> {
        std::fs::create_dir_all(&self.folder)
            .and_then(|()| clap_mangen::generate_to(command, &self.folder))
            .at(&self.folder, "write in it")?;
        Ok(ExitCode::SUCCESS)
    }
}

impl Completions {
    pub fn run(self, mut command: Command, console: &Console) -> Result<ExitCode> {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut command, "elfisolate", &mut script);
        console.print(&script).map(|()| ExitCode::SUCCESS)
    }
}
