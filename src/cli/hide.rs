//! `hide` and `rename`.

use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;

use clap::Args;

use super::args::{EditArgs, SelectArgs, bytes};
use crate::command::{EditJob, require_selector};
use crate::error::Result;
use crate::plan::{Edit, Isolation, PathChange};
use crate::select::Select;

/// Make the selected symbols private to the inputs
///
/// What the inputs define is hidden, and what they share among themselves is renamed with a tag. What they import
/// from one of an origin's own libraries, such as libLLVM, gives them a private copy of that library.
#[derive(Args)]
#[command(after_help = "\
Examples:
  elfisolate hide --prefix llvm:: libamd_comgr.so.3
  elfisolate hide --all --keep 'mylib_*' libmylib.so
  elfisolate hide --private 'libhighs*' highspy-1.15.1-*.whl")]
pub struct Hide {
    #[command(flatten)]
    select: SelectArgs,
    /// A needed library, whole, as a private copy
    #[arg(long, value_name = "GLOB", conflicts_with = "no_follow")]
    private: Vec<OsString>,
    #[command(flatten)]
    extras: Extras,
    /// Make no private copies: leave imports from outside the set as they are
    #[arg(long)]
    no_follow: bool,
    /// Keep hidden symbols as named locals, for debuggers
    #[arg(long)]
    keep_names: bool,
    #[command(flatten)]
    edit: EditArgs,
}

/// Tag the selected names, and keep them exported
///
/// Every input that imports them follows. The tag is a suffix that still demangles.
#[derive(Args)]
#[command(
    after_help = "Example:\n  elfisolate rename --origin msgpack --tag v3 libcore.so libplugin.so"
)]
pub struct Rename {
    #[command(flatten)]
    select: SelectArgs,
    #[command(flatten)]
    extras: Extras,
    #[command(flatten)]
    edit: EditArgs,
}

#[derive(Args)]
#[command(next_help_heading = "In the same pass")]
struct Extras {
    /// The suffix of renamed symbols and private libraries [default: a hash of who shares what]
    #[arg(long)]
    tag: Option<String>,
    /// Keep each library's calls to its own exported functions inside it
    #[arg(long)]
    bind_self: bool,
    /// Put the renamed symbols, and after hide the unversioned API too, under this version node
    #[arg(long, value_name = "NAME")]
    version_node: Option<String>,
    /// Give the input libraries this suffix, as set-soname does
    #[arg(long, value_name = "S", allow_hyphen_values = true)]
    soname_suffix: Option<String>,
    /// Give that suffix only to the libraries that match
    #[arg(long, value_name = "GLOB", requires = "soname_suffix")]
    only: Vec<OsString>,
    /// Set the search path of every file, as set-runpath --set does
    #[arg(long, value_name = "PATHS")]
    runpath: Option<OsString>,
}

impl Extras {
    fn edits(self, base: Isolation, verb: fn(Isolation) -> Edit) -> Result<Vec<Edit>> {
        if !self.bind_self {
            require_selector(&base.select)?;
        }
        let options = Isolation {
            tag: self.tag,
            bind_self: self.bind_self,
            node: self.version_node,
            soname_suffix: self.soname_suffix,
            only: bytes(self.only),
            ..base
        };
        let path = self.runpath.map(|list| Edit::SearchPath {
            change: PathChange::Set(list.into_vec()),
            kind: None,
        });
        Ok([verb(options)].into_iter().chain(path).collect())
    }
}

impl Hide {
    pub fn job(self) -> Result<EditJob> {
        let select = Select {
            private: bytes(self.private),
            ..self.select.into()
        };
        let base = Isolation {
            select,
            no_follow: self.no_follow,
            keep_names: self.keep_names,
            ..Isolation::default()
        };
        self.edit.job("hide", self.extras.edits(base, Edit::Hide)?)
    }
}

impl Rename {
    pub fn job(self) -> Result<EditJob> {
        self.edit.job(
            "rename",
            self.extras.edits(
                Isolation {
                    select: self.select.into(),
                    ..Isolation::default()
                },
                Edit::Rename,
            )?,
        )
    }
}
