//! Which bytes carry out a file's edits, and are they right?
//!
//! `layout` writes, and `verify` checks what was written. They share no code, so that a mistake in
//! one shows in the other.

pub mod layout;
pub mod verify;
