//! Who loads and binds to whom, in files as they are or as they will be once edited?
//!
//! This is a model of the dynamic loader, glibc's and musl's. Nothing is executed, so it serves for
//! a foreign machine too. docs/loader.md lists its rules, and what it leaves out.

mod admit;
mod bindings;
mod cache;
mod definers;
mod disk;
mod fault;
mod found;
mod id;
mod index;
mod loading;
mod lookup;
mod members;
mod object;
mod planned;
mod process;
mod processor;
mod search;
mod system;
mod tokens;
mod view;

pub use admit::Rejection;
pub use bindings::Binding;
#[cfg(fuzzing)]
pub use cache::Cache;
pub use fault::{LoadFault, RELR_VERSION, lacks_relr_version};
pub use found::{Found, Via};
pub use id::ObjectId;
pub use lookup::{Definition, Wanted, When};
pub use members::Members;
pub use object::{Dependency, Load, Mode, Object};
pub use planned::PlannedTree;
pub use process::Process;
pub use search::{Loader, Problem, SearchOptions};
pub use tokens::{expand, live_entries, mentions_origin};
pub use view::{Binary, Edited, View};
