//! `set-runpath`.

use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;

use clap::{ArgGroup, Args};

use super::args::{EditArgs, bytes};
use crate::command::EditJob;
use crate::edit::PathKind;
use crate::error::Result;
use crate::plan::{Edit, PathChange};

/// Edit the library search path (RUNPATH or RPATH)
///
/// An RPATH stays an RPATH unless you ask, and a new path is a RUNPATH. You get a warning if a dependency
/// would no longer be found.
#[derive(Args)]
#[command(group(ArgGroup::new("change").required(true).multiple(true)))]
#[command(
    after_help = "Example:\n  elfisolate set-runpath --set '$ORIGIN:$ORIGIN/../lib' --in-place libmylib.so"
)]
pub struct SetRunpath {
    /// Replace it with this colon-separated list
    #[arg(long, value_name = "PATHS", group = "change", conflicts_with_all = ["add", "remove", "clear"])]
    set: Option<OsString>,
    /// Append a folder, unless it is there
    #[arg(long, value_name = "DIR", group = "change")]
    add: Vec<OsString>,
    /// Remove the entries that match
    #[arg(long, value_name = "GLOB", group = "change")]
    remove: Vec<OsString>,
    /// Remove the whole search path
    #[arg(long, group = "change", conflicts_with_all = ["add", "remove"])]
    clear: bool,
    /// Write it as DT_RPATH, which dependencies inherit and which comes before LD_LIBRARY_PATH
    #[arg(long, group = "change", conflicts_with = "runpath")]
    rpath: bool,
    /// Write it as DT_RUNPATH
    #[arg(long, group = "change")]
    runpath: bool,
    #[command(flatten)]
    edit: EditArgs,
}

impl SetRunpath {
    pub fn job(self) -> Result<EditJob> {
        let kind = self
            .rpath
            .then_some(PathKind::Rpath)
            .or(self.runpath.then_some(PathKind::Runpath));
        let whole = self
            .set
            .map(|list| PathChange::Set(list.into_vec()))
            .or(self.clear.then_some(PathChange::Clear));
        let (removed, added) = (
            bytes(self.remove).into_iter().map(PathChange::Remove),
            bytes(self.add).into_iter().map(PathChange::Add),
        );
        let changes = whole
            .into_iter()
            .chain(removed)
            .chain(added)
            .chain([PathChange::Keep]);
        self.edit.job(
            "set-runpath",
            changes
                .map(|change| Edit::SearchPath { change, kind })
                .collect(),
        )
    }
}
