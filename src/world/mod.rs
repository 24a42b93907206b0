//! Which files are there, what do they look up as they run, and which processes can they make?
//!
//! A `Scenario` says how a process comes about, and playing it through the loader's model gives a
//! *load*. Each program and each library of the set is played alone, since a package's users link
//! against its libraries too. A plugin that relies on its program is also played within one
//! (`hosts`). Every load then opens the libraries that its files name (`lookups`).
//!
//! Nothing here knows of a plan. `compare/` plays the same scenarios among the planned files.

mod askers;
mod files;
mod hosts;
mod inheritance;
mod loads;
mod lookups;
mod namesakes;
mod scenario;
mod sieve;

pub use files::{Entrance, Member, Set, Setting, Tree};
pub use loads::{Home, Load, LoadId, World};
pub use lookups::{
    Call, Evidence, Lookup, Lookups, Plugin, Script, Seeker, Seen, Stake, Texts, library_names,
};
pub use lookups::{NoTexts, texts_of_compiled_python};
pub use namesakes::{Namesakes, Place};
pub use scenario::{Basis, LastCall, Open, Root, Scenario};
pub use sieve::Sieve;

#[cfg(test)]
mod miniature;
#[cfg(test)]
mod tests;
#[cfg(test)]
pub use miniature::Miniature;
