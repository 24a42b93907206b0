//! Writes a stub: a new file with a library's name, functions and versions, which opens the library at the first call.
//!
//! `cpu/` has the entries and the first call, `runtime/` all that follows, and `synth` makes the file. The stub's
//! imports have no versions, so that it asks nothing of glibc that 2.17 lacks, and serves on musl as it is.

mod code;
mod cpu;
mod runtime;

use foldhash::HashMap;
use object::elf::{self, NoteType};

use super::synth::{self, Export, GotWord, Library, Note, Piece, Spots};
use crate::edit::Stub;
use crate::elf::{Image, Linkage, Symbol};
use code::{Place, Routine, Step};
use cpu::{Cpu, ENTRY_SIZE, Source};

/// `linkage` is the stub's own.
pub fn write(library: &Image, stub: &Stub, linkage: &Linkage) -> Vec<u8> {
    let cpu = Cpu::of(library);
    let symbols = library.symbols();
    let functions: Vec<Symbol> = symbols.filter(|s| stub.carries(library, s)).collect();
    let routines = runtime::routines(library, stub, cpu, functions.len());
    let data = Data::of(&routines, runtime::records(library, &functions));

    let built = synth::build(|spots| {
        let start = spots.address(Piece::Text);
        let text = cpu.assemble(&Source {
            start,
            entries: functions.len(),
            routines: &routines,
            address_of: &|place| data.address(place, spots),
        });
        let [eh_frame, eh_frame_hdr] = synth::unwind_tables(&text.convention, &text.frames, spots);
        Library {
            notes: notes(library, stub, cpu),
            exports: exports(library, &functions, start),
            got: data.imports.iter().copied().map(import).collect(),
            rodata: data.bytes.clone(),
            text: text.bytes,
            eh_frame,
            eh_frame_hdr,
            bss_size: runtime::STATE_SIZE + 8 * functions.len() as u64,
            dynamic: vec![
                (elf::DT_INIT, text.routines[runtime::CONSTRUCTOR]),
                (elf::DT_FLAGS, elf::DF_BIND_NOW.0),
                // The library, a handler for `fork` and the unwinder come to hold addresses in the stub.
                (elf::DT_FLAGS_1, elf::DF_1_NOW.0 | elf::DF_1_NODELETE.0),
            ],
            // Since glibc 2.41 only what is loaded at the start can have one.
            has_executable_stack: library.has_executable_stack() == Some(true),
            ..Library::empty(library, cpu.page(), linkage)
        }
    });
    built.bytes
}

/// What the routines refer to.
struct Data {
    /// The records come first.
    bytes: Vec<u8>,
    imports: Vec<&'static str>,
    offsets: HashMap<Place, u64>,
}

impl Data {
    fn of(routines: &[Routine], records: Vec<u8>) -> Self {
        let mut data = Self {
            bytes: records,
            imports: Vec::new(),
            offsets: HashMap::default(),
        };
        for step in routines.iter().flat_map(|routine| &routine.steps) {
            if let Step::Address(place) = step
                && !data.offsets.contains_key(place)
            {
                data.add(place);
            }
        }
        data
    }

    fn add(&mut self, place: &Place) {
        let offset = match place {
            Place::Bytes(bytes) => {
                self.bytes.extend(bytes.iter().chain(&[0]));
                self.bytes.len() - bytes.len() - 1
            }
            Place::Import(name) => {
                self.imports.push(name);
                8 * (self.imports.len() - 1)
            }
            _ => return,
        };
        self.offsets.insert(place.clone(), offset as u64);
    }

    fn address(&self, place: &Place, spots: &Spots) -> u64 {
        match place {
            Place::Bytes(_) => spots.address(Piece::Rodata) + self.offsets[place],
            Place::Import(_) => spots.address(Piece::Got) + self.offsets[place],
            Place::State(offset) => spots.address(Piece::Bss) + offset,
            Place::Slots => spots.address(Piece::Bss) + runtime::STATE_SIZE,
            Place::Records => spots.address(Piece::Rodata),
            Place::Entries | Place::Routine(_) => spots.address(Piece::Text),
        }
    }
}

fn import(name: &'static str) -> GotWord {
    let bind = match Stub::IMPORTS.contains(&name) {
        true => elf::STB_GLOBAL,
        false => elf::STB_WEAK,
    };
    GotWord::Import { name, bind }
}

fn exports<'a>(library: &'a Image, functions: &[Symbol<'a>], start: u64) -> Vec<Export<'a>> {
    let mut exports = Vec::new();
    for (index, function) in functions.iter().enumerate() {
        let bind = match function.is_vague() {
            true => elf::STB_WEAK,
            false => elf::STB_GLOBAL,
        };
        exports.push(Export {
            name: function.name,
            info: bind | elf::STT_FUNC,
            other: function.entry.st_other,
            versym: function.versym,
            code: Some((start + index as u64 * ENTRY_SIZE, ENTRY_SIZE)),
        });
    }
    let markers = library.symbols().filter(|s| library.is_version_marker(s));
    exports.extend(markers.map(|marker| Export {
        name: marker.name,
        info: marker.entry.st_info,
        other: marker.entry.st_other,
        versym: marker.versym,
        code: None,
    }));
    exports
}

/// Our own comes first, where another stub looks for it.
fn notes(library: &Image, stub: &Stub, cpu: Cpu) -> Vec<Note> {
    const NT_FDO_DLOPEN_METADATA: NoteType = NoteType(0x407c_0c0a);
    let opened = serde_json::json!([{
        "soname": [String::from_utf8_lossy(stub.target.text())],
        "feature": String::from_utf8_lossy(library.stem()),
        "description": "Opened by this stub at the first call",
        "priority": if stub.if_missing.is_some() { "recommended" } else { "required" },
    }]);
    let mut notes = vec![Note {
        section: ".note.elfisolate.stub",
        owner: Stub::NOTE_OWNER,
        kind: Stub::NOTE_TYPE,
        content: stub.note(),
    }];
    notes.extend(cpu.property_note());
    notes.push(Note {
        section: ".note.dlopen",
        owner: b"FDO",
        kind: NT_FDO_DLOPEN_METADATA,
        content: format!("{opened}\0").into_bytes(),
    });
    notes
}
