//! The command, tested from outside. Truth comes from the real loader, real linkers, readelf and eu-elflint.

#[macro_use]
mod support;

mod bindings;
mod check;
mod classify;
mod faults;
mod inputs;
mod layouts;
mod linkage;
mod machines;
mod packages;
mod patchelf;
mod project;
mod reach;
mod real;
mod reports;
mod scripts;
mod sequences;
mod sets;
mod versions;
