//! `apply-script`.

use std::path::PathBuf;

use clap::Args;

use super::args::EditArgs;
use crate::command::EditJob;
use crate::error::Result;
use crate::plan::Edit;
use crate::script::Script;
use crate::typed::read_typed;

/// Apply a GNU ld version script, after the link
///
/// It applies to the libraries whose exports it names, and the other inputs then require the new versions.
#[derive(Args)]
#[command(after_help = "Example:\n  elfisolate apply-script exports.map libmylib.so")]
pub struct ApplyScript {
    /// The version script, as ld's --version-script takes it
    script: PathBuf,
    #[command(flatten)]
    edit: EditArgs,
}

impl ApplyScript {
    pub fn job(self) -> Result<EditJob> {
        self.edit.job(
            "apply-script",
            vec![Edit::Script(Script::parse(
                &self.script,
                &read_typed(&self.script)?,
            )?)],
        )
    }
}
