//! `fuse`.

use std::ffi::OsString;

use clap::Args;

use super::args::bytes;
use super::hide::Hide;
use crate::command::EditJob;
use crate::error::Result;
use crate::fusion;

#[derive(Args)]
pub struct Fuse {
    /// In a folder or archive, the libraries that take the others in. All else stays as it is [default: the sole user]
    #[arg(long, value_name = "GLOB")]
    into: Vec<OsString>,
    #[command(flatten)]
    hide: Hide,
}

pub const EXAMPLES: &str = "\
Examples:
  elfisolate fuse --prefix llvm:: libamd_comgr.so.3
  elfisolate fuse --private 'libzstd*' libmylib.so
  elfisolate fuse --origin llvm --into 'libamd_comgr*' --in-place /opt/rocm";

impl Fuse {
    pub fn job(self) -> Result<EditJob> {
        Ok(EditJob {
            command: "fuse",
            fuse: Some(fusion::Options {
                into: bytes(self.into),
            }),
            ..self.hide.job()?
        })
    }
}
