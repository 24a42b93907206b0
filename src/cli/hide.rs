//! `hide` and `rename`.

use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;

use clap::Args;

use super::args::{EditArgs, SelectArgs, bytes};
use crate::command::EditJob;
use crate::error::Result;
use crate::plan::{Edit, Isolation, PathChange};
use crate::select::Select;

/// Hide a bundled library's symbols, so that they cannot clash with another copy of it
///
/// A selected symbol that only one input uses is hidden. One that several inputs share gets a suffix, the tag, in all
/// of them. If they import it from a library such as libLLVM, they get a private copy of that library under a new
/// name: ship it with them. The results go to ./isolated/, unless you give -o or --in-place.
#[derive(Args)]
#[command(after_help = "\
Examples:
  elfisolate hide --origin llvm libamd_comgr.so.3
  elfisolate hide --origin llvm dist/*.whl -o wheelhouse/
  elfisolate hide --all --keep 'mylib_*' libmylib.so
  elfisolate hide --private 'libhighs*' highspy-1.15.1-*.whl")]
pub struct Hide {
    #[command(flatten)]
    select: SelectArgs,
    /// All of a needed library whose name matches, such as 'libzstd*': the inputs get their own copy of it
    #[arg(long, value_name = "GLOB", conflicts_with = "no_follow")]
    private: Vec<OsString>,
    #[command(flatten)]
    extras: Extras,
    /// Make no private copies: leave imports from other files than the inputs as they are
    #[arg(long)]
    no_follow: bool,
    /// Keep hidden symbols as named locals, for debuggers
    #[arg(long)]
    keep_names: bool,
    #[command(flatten)]
    edit: EditArgs,
}

/// Add a suffix to the selected symbols, and keep them exported
///
/// Every input that imports them gets the new names too. The names still demangle.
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
    /// The suffix of renamed symbols and private libraries [default: a hash of the files and their shared names]
    #[arg(long)]
    tag: Option<String>,
    /// Make each library call its own exported functions, like ld's -Bsymbolic-functions
    #[arg(long)]
    bind_self: bool,
    /// Put the renamed symbols under this version node. With hide and fuse, unversioned exports go there too
    #[arg(long, value_name = "NAME")]
    version_node: Option<String>,
    /// Add this suffix to the input libraries' SONAMEs, as set-soname does
    #[arg(long, value_name = "S", allow_hyphen_values = true)]
    soname_suffix: Option<String>,
    /// Add that suffix only to the libraries that match
    #[arg(long, value_name = "GLOB", requires = "soname_suffix")]
    only: Vec<OsString>,
    /// Set the search path of every file, as set-runpath --set does
    #[arg(long, value_name = "PATHS")]
    runpath: Option<OsString>,
}

impl Extras {
    fn edits(self, base: Isolation, verb: fn(Isolation) -> Edit) -> Vec<Edit> {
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
        [verb(options)].into_iter().chain(path).collect()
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
        self.edit.job("hide", self.extras.edits(base, Edit::Hide))
    }
}

impl Rename {
    pub fn job(self) -> Result<EditJob> {
        let base = Isolation {
            select: self.select.into(),
            ..Isolation::default()
        };
        self.edit
            .job("rename", self.extras.edits(base, Edit::Rename))
    }
}
