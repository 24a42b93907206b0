//! The public Rust API. All of it is a promise, so no type of the layers below appears in it, and
//! every report and enum is `non_exhaustive`.

mod check;
mod diff;
mod edit;
mod files;
mod fix;
mod inspect;
mod report;
mod selection;
mod stub;
mod undo;

pub use check::{Check, CheckReport, Finding, FindingKind, Scope, Severity};
pub use diff::{Diff, DiffReport};
pub use edit::{Edit, Isolation, NeededEdit, PathEdit};
pub use files::Files;
pub use fix::{Fix, FixReport};
pub use inspect::{Inspect, InspectReport, InspectedFile, OriginCount, SymbolInfo};
pub use report::{EditedFile, Linkage, Report};
pub use selection::Selection;
pub use stub::Stub;
pub use undo::{Undo, UndoReport};

use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::path::PathBuf;

use crate::error::{Context, Result};
use crate::limits;
use crate::text::Text;

/// Runs a job on threads of our own. A deeply nested name would overflow the 2 MB of stack that the
/// caller's may have.
fn on_own_threads<T: Send>(job: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    let pool = rayon::ThreadPoolBuilder::new()
        .stack_size(limits::STACK_BYTES)
        .build();
    pool.map_err(std::io::Error::other)
        .at("elfisolate", "start its threads")?
        .install(job)
}

fn os_string(text: &Text) -> OsString {
    OsString::from_vec(text.0.clone())
}

fn path(text: &Text) -> PathBuf {
    os_string(text).into()
}

fn strings(items: &[impl ToString]) -> Vec<String> {
    items.iter().map(ToString::to_string).collect()
}

fn bytes(text: impl Into<OsString>) -> Vec<u8> {
    text.into().into_vec()
}

fn to_json(report: &impl serde::Serialize) -> String {
    serde_json::to_string_pretty(report).unwrap_or_default()
}
