//! What a stub does at run time, in the language of `code.rs`. Routines call each other by name.

mod blank;
mod common;
mod namespace;
mod proxy;
mod resolve;
mod search;

use super::code::Routine;
use super::cpu::Cpu;
use crate::edit::Stub;
use crate::elf::Image;
use blank::Blank;
pub use common::STATE_SIZE;
pub use resolve::records;
pub use search::CONSTRUCTOR;

pub fn routines(library: &Image, stub: &Stub, cpu: Cpu, functions: usize) -> Vec<Routine> {
    let mut routines = common::routines(library.name());
    routines.extend(resolve::routines(library, stub, functions));
    routines.extend(search::routines(library, stub, functions));
    if stub.namespace {
        let [plain, with_tls] = [false, true].map(|has_tls| Blank::new(library, cpu, has_tls));
        routines.extend(namespace::routines(stub, &plain));
        routines.extend(proxy::routines(&plain, &with_tls, functions));
    }
    routines
}
