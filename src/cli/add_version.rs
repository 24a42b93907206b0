//! `add-version`.

use clap::Args;

use super::args::{EditArgs, SelectArgs};
use crate::command::EditJob;
use crate::error::Result;
use crate::plan::Edit;

/// Put the selected exports under a version node
///
/// Inputs that use them then require that version, and UNIQUE symbols become WEAK. An unversioned copy can still
/// capture the symbols, and musl ignores versions, so use `hide` to isolate them completely.
#[derive(Args)]
#[command(
    after_help = "Example:\n  elfisolate add-version --node ROCM_LLVM_20.0 --origin llvm libLLVM.so.20.0git libamd_comgr.so.3"
)]
pub struct AddVersion {
    /// The node's name
    #[arg(long, value_name = "NAME")]
    node: String,
    #[command(flatten)]
    select: SelectArgs,
    #[command(flatten)]
    edit: EditArgs,
}

impl AddVersion {
    pub fn job(self) -> Result<EditJob> {
        let (node, select) = (self.node, self.select.into());
        self.edit
            .job("add-version", vec![Edit::AddVersion { node, select }])
    }
}
