//! `fuse`.

use std::ffi::OsString;

use clap::Args;

use super::args::bytes;
use super::hide::Hide;
use crate::command::EditJob;
use crate::error::Result;
use crate::plan::FuseOptions;

#[derive(Args)]
pub struct Fuse {
    /// In a folder or archive, link into the libraries that match, and leave all other files as they are [default: the only library that uses the dependency]
    #[arg(long, value_name = "GLOB")]
    into: Vec<OsString>,
    #[command(flatten)]
    hide: Hide,
}

pub const EXAMPLES: &str = "\
Examples:
  elfisolate fuse --origin llvm libamd_comgr.so.3
  elfisolate fuse --private 'libzstd*' libmylib.so
  elfisolate fuse --origin llvm --into 'libamd_comgr*' --in-place /opt/rocm";

impl Fuse {
    pub fn job(self) -> Result<EditJob> {
        let mut job = self.hide.job()?;
        job.command = "fuse";
        job.request.fuse = Some(FuseOptions {
            into: bytes(self.into),
            ..FuseOptions::default()
        });
        Ok(job)
    }
}
