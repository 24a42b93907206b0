//! A model of the dynamic loader, glibc's and musl's: which files it loads, and who binds to whom.
//! Nothing is executed, so it serves for a foreign machine too.

mod cache;
mod lookup;
mod process;
mod search;

#[cfg(fuzzing)]
pub use cache::Cache;
pub use lookup::{Binding, Definition};
pub use process::{Dependency, Load, Mode, ObjectId, Process};
pub use search::{
    Found, Loader, SAY_WHERE, SearchOptions, Via, expand, live_entries, mentions_origin,
};
