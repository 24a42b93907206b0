//! What a new library holds, and where its parts come to lie.

use object::Endianness;
use object::elf::{self, DynamicTag, NoteType};
use object::write::elf::{Encoder, FileHeader, ProgramHeader};

use crate::elf::{Image, Linkage};

/// With code or relocations it must be 64-bit and little-endian.
pub struct Library<'a> {
    pub encoder: Encoder<Endianness>,
    pub header: FileHeader,
    /// The largest page that it must load with.
    pub page: u64,
    pub linkage: &'a Linkage,
    /// The first one follows the program headers.
    pub notes: Vec<Note>,
    pub exports: Vec<Export<'a>>,
    pub got: Vec<GotWord>,
    pub rodata: Vec<u8>,
    pub text: Vec<u8>,
    pub eh_frame: Vec<u8>,
    pub eh_frame_hdr: Vec<u8>,
    pub bss_size: u64,
    /// Thread-local bytes, all zero.
    pub tls_size: u64,
    /// Entries beside those that follow from the rest.
    pub dynamic: Vec<(DynamicTag, u64)>,
    /// Room for so many more. A file with none has its dynamic table and its GOT read-only after loading.
    pub spare_entries: usize,
    pub has_executable_stack: bool,
    /// It gets a hash table even with no exports, as musl reads that of every library in a scope.
    pub is_searched: bool,
}

#[derive(Clone)]
pub struct Note {
    pub section: &'static str,
    pub owner: &'static [u8],
    pub kind: NoteType,
    pub content: Vec<u8>,
}

pub struct Export<'a> {
    pub name: &'a [u8],
    pub info: elf::SymbolInfo,
    pub other: elf::SymbolOther,
    /// An index of the library's `linkage`.
    pub versym: u16,
    /// The address and the size of its code. A version's marker has none.
    pub code: Option<(u64, u64)>,
}

#[derive(Clone, Copy)]
pub enum GotWord {
    Zero,
    /// The address of a function, of whichever version.
    Import {
        name: &'static str,
        bind: elf::SymbolBind,
    },
    /// The distance from the thread pointer to the file's own thread-local bytes.
    OwnTls,
}

/// In the order of the file.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Piece {
    Note(usize),
    GnuHash,
    Symbols,
    Strings,
    Versym,
    Verdef,
    Relocations,
    Rodata,
    EhFrameHdr,
    EhFrame,
    Text,
    Dynamic,
    Got,
    Bss,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Spot {
    /// Of its section header.
    pub index: u32,
    pub offset: u64,
    pub address: u64,
    pub size: u64,
}

#[derive(Default, PartialEq, Eq)]
pub struct Spots(pub(super) Vec<(Piece, Spot)>);

impl Spots {
    /// All zero for a piece that the file lacks.
    pub fn of(&self, piece: Piece) -> Spot {
        let found = self.0.iter().find(|entry| entry.0 == piece);
        found.map(|entry| entry.1).unwrap_or_default()
    }

    pub fn address(&self, piece: Piece) -> u64 {
        self.of(piece).address
    }
}

pub struct Built {
    pub bytes: Vec<u8>,
    pub spots: Spots,
    pub segments: Vec<ProgramHeader>,
}

impl Note {
    pub(super) fn is_property(&self) -> bool {
        self.owner == b"GNU" && self.kind == elf::NT_GNU_PROPERTY_TYPE_0
    }

    pub(super) fn encode(&self, encoder: Encoder<Endianness>) -> Vec<u8> {
        let head = [
            self.owner.len() as u32 + 1,
            self.content.len() as u32,
            self.kind.0,
        ];
        let mut bytes = head
            .map(|word| object::Endian::write_u32(encoder.endian(), word))
            .concat();
        bytes.extend(self.owner);
        bytes.resize((bytes.len() + 1).next_multiple_of(4), 0);
        bytes.extend(&self.content);
        bytes.resize(bytes.len().next_multiple_of(4), 0);
        bytes
    }
}

impl<'a> Library<'a> {
    /// For the machine of `model`.
    pub fn empty(model: &Image, page: u64, linkage: &'a Linkage) -> Self {
        Self {
            encoder: model.encoder,
            header: FileHeader {
                os_abi: elf::ELFOSABI_NONE,
                abi_version: 0,
                e_type: elf::ET_DYN,
                e_entry: 0,
                ..model.header.clone()
            },
            page,
            linkage,
            notes: Vec::new(),
            exports: Vec::new(),
            got: Vec::new(),
            rodata: Vec::new(),
            text: Vec::new(),
            eh_frame: Vec::new(),
            eh_frame_hdr: Vec::new(),
            bss_size: 0,
            tls_size: 0,
            dynamic: Vec::new(),
            spare_entries: 0,
            has_executable_stack: false,
            is_searched: false,
        }
    }
}
