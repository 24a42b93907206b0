//! Thread-local storage that must lie at a fixed distance from each thread's pointer.
//!
//! glibc sizes that block at start-up, with a little to spare for libraries that are opened later.
//! jemalloc alone wants more. On aarch64 ordinary libraries use up part of the spare too, as their
//! descriptors take it while it lasts, and libgomp may then find none.

use object::elf;
use oxc_index::IndexVec;

use super::finding::{Detail, Finding};
use super::gravity::Confidence;
use super::replay::Replay;
use crate::elf::{Action, Image, SymbolId};
use crate::loader::ObjectId;
use crate::world::Basis;

/// The spare bytes, with what rounding the block up to its alignment may add.
const SPARE: u64 = 1664 + 64;
/// How much of that descriptors may take: `glibc.rtld.optional_static_tls`.
const OPTIONAL: u64 = 512;

/// The libraries that would not fit. A run has shown which did not, with its own tunables.
pub(super) fn find(replay: &Replay) -> Vec<(ObjectId, Finding)> {
    let process = &replay.process;
    let mut failures = Vec::new();
    if process.musl || replay.order.is_traced() {
        return failures;
    }
    let demands: IndexVec<ObjectId, Demand> = replay
        .ids()
        .map(|id| Demand::of(replay.image(id)))
        .collect();

    // All that is supposed may never be opened together, so each such load also counts alone.
    let mut together = Block::default();
    let mut given = Block::default();
    for (number, load) in process.loads.iter().enumerate() {
        if !process.is_opened(load.root) {
            continue;
        }
        let mut alone = Block::default();
        for &id in load.list.iter().filter(|&&id| process.is_opened(id)) {
            let demand = demands[id];
            let is_new = replay.load_number(id) == number;
            let is_sure = !alone.take(demand)
                || is_new && replay.basis(number) == Basis::Given && !given.take(demand);
            if is_sure || is_new && !together.take(demand) {
                let confidence = if is_sure {
                    Confidence::Certain
                } else {
                    Confidence::Possible
                };
                failures.push((
                    id,
                    replay.finding(Detail::StaticTls(demand.size), confidence, id),
                ));
            }
        }
    }
    failures
}

/// What one library asks of the block.
#[derive(Clone, Copy)]
struct Demand {
    size: u64,
    is_static: bool,
    is_optional: bool,
}

impl Demand {
    fn of(image: &Image) -> Self {
        let size = size(image);
        Self {
            size,
            is_static: uses(image, Action::TlsStatic),
            is_optional: size <= OPTIONAL && uses(image, Action::TlsDescriptor),
        }
    }
}

#[derive(Default)]
struct Block {
    used: u64,
    optional: u64,
}

impl Block {
    /// Returns whether the library loads.
    fn take(&mut self, demand: Demand) -> bool {
        let size = demand.size;
        let fits = self.used.saturating_add(size) <= SPARE;
        if demand.is_static {
            self.used += if fits { size } else { 0 };
            return fits;
        }
        if fits && self.optional + size <= OPTIONAL && demand.is_optional {
            self.used += size;
            self.optional += size;
        }
        true
    }
}

pub(super) fn size(image: &Image) -> u64 {
    let segment = image.segment(elf::PT_TLS);
    segment.map_or(0, |tls| {
        tls.p_memsz.next_multiple_of(tls.p_align.clamp(1, 4096))
    })
}

/// Whether it reaches its own variables in this way. aarch64's linkers set no flag for it.
pub(super) fn uses(image: &Image, action: Action) -> bool {
    let Some(actions) = image.machine.actions().filter(|_| size(image) > 0) else {
        return false;
    };
    image.relocations.iter().any(|table| {
        let mut relocations = image.decode_relocations(image.symbolic_part(table), table.is_rela);
        relocations.any(|relocation| {
            actions.of(relocation.r_type) == Some(action)
                && (relocation.r_sym == 0
                    || image.unnamed_symbol(SymbolId::of(&relocation)).is_defined())
        })
    })
}
