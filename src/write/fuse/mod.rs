//! Linking finished libraries into one file, without reading their code.
//!
//! A library's code reaches its data by distance, so each part moves whole, by one shift. All that
//! the loader reads is made anew for the file as a whole:
//!
//! ```text
//! R    the headers, the notes, the symbols and their versions
//! ...  the segments of each part, less its old tables
//! R X  the guard, which makes each part's RELRO read-only, and the stubs of lazy calls
//! R W  the TLS template, the initialisers and finalisers, .dynamic: the one PT_GNU_RELRO
//! R    the unwind tables and the relocations
//!      what only tools read: debug information, probes, .symtab
//! ```
//!
//! The parts' places are known long before the last tables are made, so copying starts early.

mod data;
mod dwarf;
mod dynamic;
mod frame;
mod guard;
mod headers;
mod layout;
mod notes;
mod obstacle;
mod outline;
mod own_dynamic;
mod plt;
mod probes;
mod relocations;
mod reorder;
mod roster;
mod sections;
mod space;
mod stream;
mod symbols;
mod symtab;
mod unloaded;
mod unwind;

use object::elf;
use oxc_index::IndexVec;

use super::Places;
use crate::edit::{Edits, Fusion, PartId};
use crate::error::Result;
use data::Data;
use frame::Frame;
pub use frame::likely_transfers;
use layout::{Code, Head};
pub use layout::{Contents, Layout};
pub use obstacle::{DwarfCause, IndexLeftOut, Obstacle};
pub use outline::Input;
pub use roster::{Resident, residents_of};
use sections::Sections;
pub use stream::Sink;
use symbols::Symbols;

impl<'a> Layout<'a> {
    pub fn new(fusion: &'a Fusion, edits: &'a Edits) -> Result<Self> {
        let inputs = fusion.parts.iter().map(|part| Input {
            image: &part.image,
            label: &part.label,
        });
        let inputs: IndexVec<PartId, Input> = inputs.collect();
        let mut frame = Frame::new(&inputs, fusion.actions)?;
        let symbols = Symbols::new(fusion, edits);
        let space = &mut frame.space;

        // `ldconfig` before 2.31 finds the SONAME only if .dynstr lies in the first segment.
        space.take(headers::room(fusion, &frame.outlines), 8);
        let property = notes::property(fusion);
        let head = Head {
            property: property.map(|note| space.take(note.len() as u64, 8)),
            build_id: space.take(notes::BUILD_ID_SIZE, 4),
            roster: space.take(roster::encode(&roster::of(fusion, |_| 0)).len() as u64, 4),
            tables: symbols.place(space),
        };

        let placed = frame.place_parts(&inputs);
        let Frame {
            outlines,
            mut space,
            page,
        } = frame;
        let mut places = Places {
            shifts: placed.shifts,
            ..Places::default()
        };

        let code = Code::place(fusion, &mut space, &mut places);
        let data = Data::place(
            fusion,
            &edits.linkage,
            code.lazy_calls > 0,
            page,
            &mut space,
            &mut places,
        )?;
        Ok(Self {
            fusion,
            edits,
            outlines,
            symbols,
            head,
            code,
            data,
            space,
            places,
            transfers: placed.transfers,
        })
    }

    /// Makes the tables. Those of the last segment go to `sink`, and their sizes decide the rest of
    /// the file.
    pub fn contents(&self, sink: Sink) -> Result<Contents> {
        let fusion = self.fusion;
        let mut space = self.space.clone();
        space.begin(elf::PF_R, 8);
        let unwind = unwind::Tables::place(&self.outlines, &mut space);
        let start = space.take(0, 8);
        let (encoded, relocations) = rayon::join(
            || unwind.encode(self, sink),
            || relocations::translate(self, sink, start),
        );
        let relocations = relocations?;
        encoded?;
        let placed = relocations.placed;
        space.take(placed.eager.size + placed.lazy.size, 8);

        let mut sections = Sections::new(self, &unwind, placed)?;
        let mut contents = Contents {
            len: space.end(),
            ..Contents::default()
        };
        let tables = self.symbols.encode(fusion, &self.places, &sections);
        let dynamic = dynamic::encode(&dynamic::entries(self, placed));
        let build_id = notes::build_id(fusion, &tables, &dynamic);
        let writes = &mut contents.writes;
        writes.push((self.head.build_id.offset, build_id));
        writes.push((self.head.roster.offset, roster::encode(&self.residents())));
        if let Some((extent, note)) = self.head.property.zip(notes::property(fusion)) {
            writes.push((extent.offset, note));
        }
        for (table, bytes) in tables {
            writes.push((self.place_of(table).offset, bytes));
        }
        writes.extend(self.encode_code());
        writes.push((self.data.dynamic.offset, dynamic));
        writes.extend(self.data.tls_template(fusion, &self.places));
        // After the template, in which some may lie.
        writes.extend(relocations.constants);

        unloaded::append(self, &mut sections, &mut contents)?;
        symtab::append(self, &mut sections, &mut contents)?;
        headers::append(self, &space, &unwind, sections, &mut contents);
        Ok(contents)
    }

    pub fn residents(&self) -> Vec<Resident> {
        roster::of(self.fusion, |part| self.places.shifts[part])
    }

    fn encode_code(&self) -> Vec<(u64, Vec<u8>)> {
        let (fusion, code, data) = (self.fusion, &self.code, &self.data);
        let guard = code.guard.offset + (self.places.guard.code - code.guard.address);
        let mut writes = vec![(guard, guard::encode(fusion, &self.places, data.late_relro))];
        if let Some(opened) = &data.opened_finalisers {
            let to = data.finalisers.extent;
            let bytes = reorder::encode(fusion, code.guard.address, opened.extent, to);
            writes.push((code.guard.offset, bytes));
        }
        if code.lazy_calls > 0 {
            let bytes = plt::encode(fusion, code.lazy_calls, code.plt.address, data.got.address);
            writes.push((code.plt.offset, bytes));
        }
        writes
    }
}
