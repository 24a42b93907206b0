//! Property tests of the command, and tests of the project's shape. The worked examples are in tests/scenarios.
//! Truth comes from the real loader, real linkers, readelf and eu-elflint.

mod api;
mod bindings;
mod inputs;
mod patchelf;
mod project;
mod scripts;
mod search;
mod sequences;
mod sets;
mod support;
