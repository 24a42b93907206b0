//! `set-soname`.

use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;

use clap::{ArgGroup, Args};

use super::args::{EditArgs, bytes};
use crate::command::EditJob;
use crate::error::Result;
use crate::plan::{Edit, SonameChange};

/// Give libraries another SONAME
///
/// The file's name, its base version, and every input's DT_NEEDED and version needs change with it.
#[derive(Args)]
#[command(group(ArgGroup::new("change").required(true)))]
#[command(
    after_help = "Example:\n  elfisolate set-soname --suffix rocm --only 'libLLVM*' libLLVM.so.20.0git libamd_comgr.so.3"
)]
pub struct SetSoname {
    /// Turn libfoo.so.1 into libfoo-S.so.1
    #[arg(long, value_name = "S", group = "change", allow_hyphen_values = true)]
    suffix: Option<String>,
    /// The whole new name, for one library
    #[arg(long, group = "change")]
    name: Option<OsString>,
    /// Rename only the libraries whose SONAME or file name matches
    #[arg(long, value_name = "GLOB")]
    only: Vec<OsString>,
    #[command(flatten)]
    edit: EditArgs,
}

impl SetSoname {
    pub fn job(self) -> Result<EditJob> {
        let change = self.suffix.map_or_else(
            || SonameChange::Name(self.name.unwrap_or_default().into_vec()),
            SonameChange::Suffix,
        );
        self.edit.job(
            "set-soname",
            vec![Edit::Soname {
                change,
                only: bytes(self.only),
            }],
        )
    }
}
