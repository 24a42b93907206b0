//! `set-needed`.

use std::ffi::OsString;

use clap::{ArgGroup, Args};

use super::args::{EditArgs, bytes};
use crate::command::{EditJob, UsageProblem};
use crate::error::{Error, Result};
use crate::plan::{Edit, NeededChange};
use crate::text::show;

/// Edit the list of needed libraries (DT_NEEDED)
///
/// Removals come first, then replacements, then additions. The required symbol versions are updated to match.
#[derive(Args)]
#[command(group(ArgGroup::new("change").required(true).multiple(true)))]
#[command(
    after_help = "Example:\n  elfisolate set-needed --add libtorch_hip.so --in-place libmyops.so"
)]
pub struct SetNeeded {
    /// Need LIB too, after the others: the cure for a backend that --as-needed dropped
    #[arg(long, value_name = "LIB", group = "change")]
    add: Vec<OsString>,
    /// No longer need LIB
    #[arg(long, value_name = "LIB", group = "change")]
    remove: Vec<OsString>,
    /// Need NEW in the place of OLD
    #[arg(long, value_name = "OLD=NEW", group = "change")]
    replace: Vec<OsString>,
    #[command(flatten)]
    edit: EditArgs,
}

impl SetNeeded {
    pub fn job(self) -> Result<EditJob> {
        let pair = |text: &Vec<u8>| match memchr::memchr(b'=', text) {
            Some(at @ 1..) => Ok((text[..at].to_vec(), text[at + 1..].to_vec())),
            _ => Err(Error::of(UsageProblem::NotAPair(show(text)))),
        };
        let replaced = NeededChange::Replace(
            bytes(self.replace)
                .iter()
                .map(pair)
                .collect::<Result<_>>()?,
        );
        let (removed, added) = (
            bytes(self.remove).into_iter().map(NeededChange::Remove),
            bytes(self.add).into_iter().map(NeededChange::Append),
        );
        self.edit.job(
            "set-needed",
            removed
                .chain([replaced])
                .chain(added)
                .map(Edit::Needed)
                .collect(),
        )
    }
}
