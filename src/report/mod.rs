//! The wording of every error, warning, note and cure: a file for each layer.
//!
//! The layers say what happened as types. Here those implement `Problem` or `Display`, so that all
//! that a user reads can be reviewed in one place.

mod elf;
mod front;
mod fusion;
mod output;
mod package;
mod script;
mod write;

pub mod check;
mod codes;
mod compare;
pub mod fix;
mod inspect;
mod loader;
mod origin;
pub mod os_abi;
mod plan;
mod recipe;
mod select;
mod stub;
mod trial;
mod usage;
