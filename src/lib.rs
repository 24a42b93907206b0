//! Isolates the symbols of finished ELF libraries.
mod elf;
mod error;
mod limits;
mod paths;
mod text;
mod loader;
mod name;
mod origin;
mod plan;
mod script;
mod layout;
mod verify;
mod output;
mod package;
mod progress;
