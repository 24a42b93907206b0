//! How files name and find one another: SONAME, DT_NEEDED, and the search path.

mod needed;
mod opened;
mod route;
mod search_path;
mod soname;

pub use needed::settle_removed_need;
pub(super) use needed::{set as set_needed, settle_version_needs};
pub(super) use opened::note as note_opened_names;
pub use route::{Position, Route, Way};
pub(super) use search_path::{drop_local_entries, set as set_search_path};
pub(super) use soname::{carry as carry_sonames, name_private, set as set_sonames};
