//! Where the parts' segments go.
//!
//! Copying them takes longest, so it should start before there is a plan. Their places therefore
//! follow from the inputs alone: in a large file, the first segment is given all the room that it is
//! likely to need. Only a plan that exports much of a part, as `--keep '*'` does, moves them on.

use oxc_index::{IndexSlice, IndexVec};

use super::outline::{Input, Outline};
use super::space::Space;
use crate::edit::PartId;
use crate::elf::{Actions, Table};
use crate::error::Result;
use crate::write::Transfer;

const SMALLEST_PAGE: u64 = 4096;
/// A smaller file gets no room to spare.
const LARGE: usize = 16 << 20;
/// For the headers, the notes, the libraries' names and the runtime's names that the parts export.
const SPARE: u64 = 32 << 10;
/// What a symbol takes besides its name: its entry, its version and its share of two hash tables.
const PER_SYMBOL: u64 = 40;

type Inputs<'a> = IndexSlice<PartId, [Input<'a>]>;

pub(super) struct Frame {
    pub outlines: IndexVec<PartId, Outline>,
    pub space: Space,
    /// The largest page under which all parts load.
    pub page: u64,
}

pub(super) struct Placed {
    pub shifts: IndexVec<PartId, u64>,
    pub transfers: Vec<Transfer>,
}

/// What to copy for these parts, unless the plan needs a larger first segment than is likely.
pub fn likely_transfers(inputs: &Inputs) -> Option<Vec<Transfer>> {
    let actions = inputs.first()?.image.machine.actions()?;
    let is_sound = |input: &Input| input.image.validate_for_editing().is_ok();
    if !is_large(inputs) || !inputs.iter().all(is_sound) {
        return None;
    }
    Some(
        Frame::new(inputs, actions)
            .ok()?
            .place_parts(inputs)
            .transfers,
    )
}

impl Frame {
    pub fn new(inputs: &Inputs, actions: &Actions) -> Result<Self> {
        // Old x86-64 libraries ask for pages of 2 MB, to no purpose.
        let alignments = inputs
            .iter()
            .flat_map(|input| input.image.loads())
            .map(|load| load.p_align);
        let page = alignments
            .fold(actions.largest_page, u64::min)
            .max(SMALLEST_PAGE);
        let mut outlines = IndexVec::new();
        for &input in inputs {
            outlines.push(Outline::of(input, page)?);
        }
        let alignment = outlines.iter().map(|outline| outline.alignment).max();
        let space = Space::new(alignment.unwrap_or(page));
        Ok(Self {
            outlines,
            space,
            page,
        })
    }

    /// Call it once the first segment is complete.
    pub fn place_parts(&mut self, inputs: &Inputs) -> Placed {
        if is_large(inputs) {
            self.space.skip_to(likely_head(inputs));
        }
        let mut placed = Placed {
            shifts: IndexVec::new(),
            transfers: Vec::new(),
        };
        for (id, outline) in self.outlines.iter_mut_enumerated() {
            placed.shifts.push(outline.place(&mut self.space));
            placed
                .transfers
                .extend(outline.transfers(id, inputs[id].image));
        }
        placed
    }
}

fn is_large(inputs: &Inputs) -> bool {
    inputs
        .iter()
        .map(|input| input.image.bytes().len())
        .sum::<usize>()
        >= LARGE
}

/// The user's symbols, and the imports of the others.
fn likely_head(inputs: &Inputs) -> u64 {
    let user = inputs[PartId::USER].image;
    let mut size = SPARE
        + user.table_bytes(Table::Strings).len() as u64
        + PER_SYMBOL * user.symbol_count() as u64;
    for input in &inputs.raw[1..] {
        let imports = input.image.imports();
        size += imports
            .map(|symbol| PER_SYMBOL + symbol.name.len() as u64)
            .sum::<u64>();
    }
    size
}
