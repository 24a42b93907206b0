//! One part's debug sections beside their copies in the merged ones, and the two ways to adjust a
//! field. A field is always read from the original, so adjusting it twice does no harm.

use std::borrow::Cow;
use std::ops::{Index, IndexMut, RangeInclusive};

use gimli::{EndianSlice, LittleEndian, Reader};
use object::elf;

use crate::edit::PartId;
use crate::write::fuse::{DwarfCause, Layout};

pub(super) type Input<'a> = EndianSlice<'a, LittleEndian>;
pub(super) type Moved<T = ()> = Result<T, DwarfCause>;

/// The section in which something could not be adjusted.
pub(super) struct Failure(pub Kind, pub DwarfCause);

macro_rules! kinds {
    ($($kind:ident $name:literal)*) => {
        #[derive(Debug, Clone, Copy, PartialEq, Eq)]
        pub(super) enum Kind { $($kind),* }

        impl Kind {
            pub const ALL: [Self; [$($name),*].len()] = [$(Self::$kind),*];

            pub fn name(self) -> &'static str {
                match self { $(Self::$kind => concat!(".debug_", $name)),* }
            }
        }
    };
}

kinds! {
    Info "info" Types "types" Abbrev "abbrev" Str "str" LineStr "line_str" StrOffsets "str_offsets"
    Addr "addr" Line "line" Aranges "aranges" Ranges "ranges" RngLists "rnglists" Loc "loc"
    LocLists "loclists" Macro "macro" Macinfo "macinfo" Frame "frame" Names "names"
    PubNames "pubnames" PubTypes "pubtypes" GnuPubNames "gnu_pubnames" GnuPubTypes "gnu_pubtypes"
}

#[derive(Default)]
pub(super) struct PerKind<T>([T; Kind::ALL.len()]);

impl<T> Index<Kind> for PerKind<T> {
    type Output = T;

    fn index(&self, kind: Kind) -> &T {
        &self.0[kind as usize]
    }
}

impl<T> IndexMut<Kind> for PerKind<T> {
    fn index_mut(&mut self, kind: Kind) -> &mut T {
        &mut self.0[kind as usize]
    }
}

pub(super) struct Mover<'a> {
    old: &'a PerKind<Cow<'a, [u8]>>,
    new: &'a mut PerKind<Vec<u8>>,
    /// Where the part's share of each merged section starts.
    pub starts: PerKind<u64>,
    pub shift: u64,
    pub tls: u64,
    /// From the part's first code or data to its end.
    live: RangeInclusive<u64>,
}

impl<'a> Mover<'a> {
    pub fn append(
        old: &'a PerKind<Cow<'a, [u8]>>,
        new: &'a mut PerKind<Vec<u8>>,
        layout: &Layout,
        part: PartId,
    ) -> Self {
        let mut starts = PerKind::default();
        for kind in Kind::ALL {
            starts[kind] = new[kind].len() as u64;
            new[kind].extend_from_slice(&old[kind]);
        }
        let image = &layout.fusion.parts[part].image;
        let content = image.sections.iter().filter(|section| {
            section.sh_flags.contains(elf::SHF_ALLOC) && section.sh_type == elf::SHT_PROGBITS
        });
        let first = content.map(|section| section.sh_addr).min();
        let end = image.loads().map(|load| load.p_vaddr + load.p_memsz).max();
        Self {
            old,
            new,
            starts,
            shift: layout.places.shifts[part],
            tls: layout.places.tls[part],
            live: first.unwrap_or(0).max(2)..=end.unwrap_or(0),
        }
    }

    pub fn section(&self, kind: Kind) -> Input<'a> {
        Input::new(&self.old[kind], LittleEndian)
    }

    pub fn at(&self, kind: Kind, offset: usize) -> Moved<Input<'a>> {
        let mut input = self.section(kind);
        input.skip(offset)?;
        Ok(input)
    }

    /// Linkers give what they discarded the address 0, 1 or -1, by which debuggers know it. gold
    /// adds the offset within the function to the 0.
    pub fn is_live(&self, address: u64) -> bool {
        self.live.contains(&address)
    }

    /// Reads a field of the section `kind`, and adds to its copy. Returns what it held.
    pub fn add(&mut self, kind: Kind, input: &mut Input, width: u8, addend: u64) -> Moved<u64> {
        let at = self.starts[kind] as usize + input.offset_from(self.section(kind));
        let old = input.read_address(width)?;
        let new = old.wrapping_add(addend).to_le_bytes();
        let (field, excess) = new.split_at(width.into());
        if excess.iter().any(|&byte| byte != 0) {
            return Err(DwarfCause::TooLarge);
        }
        self.new[kind][at..at + field.len()].copy_from_slice(field);
        Ok(old)
    }

    pub fn offset(&mut self, kind: Kind, input: &mut Input, width: u8, into: Kind) -> Moved {
        self.add(kind, input, width, self.starts[into]).map(drop)
    }

    pub fn address(&mut self, kind: Kind, input: &mut Input) -> Moved<u64> {
        let shift = self.shift_for(input.clone().read_u64()?);
        self.add(kind, input, 8, shift)
    }

    /// A start and an end.
    pub fn range(&mut self, kind: Kind, input: &mut Input) -> Moved {
        let start = self.address(kind, input)?;
        self.add(kind, input, 8, self.shift_for(start)).map(drop)
    }

    pub fn shift_for(&self, address: u64) -> u64 {
        if self.is_live(address) { self.shift } else { 0 }
    }
}

impl From<gimli::Error> for DwarfCause {
    fn from(error: gimli::Error) -> Self {
        Self::Broken(error)
    }
}
