//! Why a file cannot be read or edited.

use std::fmt;

use object::elf::{self, DynamicTag};

use crate::elf::{Damage, Feature, Limit, Machine, OtherElf, OtherFormat, Region, Unreadable};
use crate::error::{Explanation, Problem};

const AGAIN: &str = "fetch or build the file again";

impl Problem for Unreadable {
    fn explain(&self) -> Explanation {
        match self {
            Self::NotElf(format) => other_format(*format),
            Self::NotDynamic(what) => Explanation::new(
                format!("is {what}"),
                "name a shared library, or a dynamically linked program",
            ),
            Self::Machine(name) => Explanation::new(
                format!("is for {name}, which is not supported"),
                format!(
                    "relink it instead; the supported machines are {}",
                    Machine::supported()
                ),
            ),
            Self::Truncated(region) => {
                Explanation::new(format!("is truncated: it ends before its {region}"), AGAIN)
            }
            Self::Malformed(damage) => Explanation::new(format!("is malformed: {damage}"), AGAIN),
            Self::Unsupported(feature) => {
                let next = match feature {
                    Feature::PinnedTrailer => "edit the program before the data is appended",
                    _ => "relink it instead",
                };
                Explanation::new(format!("cannot be edited: {feature}"), next)
            }
            Self::DamagedArchive(error) => {
                Explanation::new(format!("is a damaged archive: {error}"), "build it again")
            }
        }
    }
}

fn other_format(format: OtherFormat) -> Explanation {
    match format {
        OtherFormat::Empty => Explanation::new("is empty, not an ELF file", AGAIN),
        OtherFormat::StaticArchive => Explanation::new(
            "is a static archive, not a shared library",
            "name the library that was linked from it, with --like ARCHIVE",
        ),
        OtherFormat::LfsPointer => Explanation::new(
            "is a Git LFS pointer, not the library itself",
            "run `git lfs pull`",
        ),
        OtherFormat::LinkerScript => Explanation::new(
            "is a linker script, not a shared library",
            "name the library that the script points to",
        ),
        OtherFormat::Windows => {
            Explanation::new("is a Windows file, not an ELF file", "name the Linux build")
        }
        OtherFormat::MachO => {
            Explanation::new("is a Mach-O file, not an ELF file", "name the Linux build")
        }
        OtherFormat::Unknown => Explanation::new(
            "is not an ELF file",
            "name a shared library, a program, a folder, a wheel or a tarball",
        ),
    }
}

impl fmt::Display for OtherElf {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::StaticallyLinked => "statically linked",
            Self::DebugFile => "a separate debug file",
            Self::GpuCode => "a GPU code object",
            Self::Object => "a relocatable object, not a linked file",
            Self::CoreDump => "a core dump",
            Self::Unknown => "an ELF file of an unknown type",
        })
    }
}

impl fmt::Display for Region {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::ElfHeader => "ELF header",
            Self::ProgramHeaders => "program headers",
            Self::Segments => "segments do",
            Self::SectionHeaders => "section headers",
            Self::Sections => "sections do",
        })
    }
}

impl fmt::Display for Damage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Header(error) => f.write_str(&error.to_string().to_lowercase()),
            Self::SegmentOutsideAddressSpace => {
                f.write_str("a segment lies outside the address space")
            }
            Self::MisalignedSegment => {
                f.write_str("a segment's offset and address do not agree with its alignment")
            }
            Self::SegmentsOutOfOrder => f.write_str("its segments overlap, or are out of order"),
            Self::NotLoaded(table) => write!(f, "{table} lies outside the loaded segments"),
            Self::MisplacedDynamic => {
                f.write_str("PT_DYNAMIC does not agree with the loaded segments")
            }
            Self::UnterminatedDynamic => f.write_str(".dynamic does not end in DT_NULL"),
            Self::Overlap { one, other } => write!(f, "{one} overlaps {other}"),
            Self::SectionDisagrees(table) => write!(
                f,
                "the section header of {table} does not agree with PT_DYNAMIC"
            ),
            Self::NoSectionNames => f.write_str("e_shstrndx names no section"),
            Self::NoSymbolTable => f.write_str("it has no dynamic symbol table"),
            Self::NoNullSymbol => f.write_str(".dynsym does not start with the null symbol"),
            Self::SymbolSize => f.write_str("DT_SYMENT is not the size of a symbol"),
            Self::NameOutsideStrings => f.write_str("a name lies outside .dynstr"),
            Self::SymbolNameOutsideStrings(index) => {
                write!(f, "the name of symbol {index} lies outside .dynstr")
            }
            Self::UnlistedVersion(index) => write!(
                f,
                "symbol {index} has a version that the file does not list"
            ),
            Self::VersionsLeaveSegment => f.write_str("a version table leaves its segment"),
            Self::VersionHash(name) => write!(f, "the hash of version {name} is wrong"),
            Self::NoHashTable => f.write_str("it has no hash table"),
            Self::HashCountsTooMany => {
                f.write_str("its hash table counts more symbols than it has")
            }
            Self::GnuHash => f.write_str(".gnu.hash is broken"),
            Self::SysvChain => f.write_str("a chain of .hash loops, or leaves the symbol table"),
            Self::PartialRelocation => {
                f.write_str("a relocation table ends in the middle of an entry")
            }
            Self::RelocationSymbol => {
                f.write_str("a relocation names a symbol that does not exist")
            }
            Self::Unwind => f.write_str("its unwind tables are broken"),
        }
    }
}

impl fmt::Display for Feature {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::PastLimit(limit, value) => write!(f, "it is past the limit of {value} {limit}"),
            Self::RelocatesItself => {
                f.write_str("it is a dynamic loader or a static PIE, which relocates itself")
            }
            Self::Table(tag) => write!(f, "it has {}", table_behind(*tag)),
            Self::UnlistedSection(name) => write!(
                f,
                "{name} refers to .dynsym, but PT_DYNAMIC does not list it"
            ),
            Self::UnwindEncoding => {
                f.write_str("its unwind tables hold an address in a form that cannot move")
            }
            Self::NoRoom => f.write_str(
                "its tables must grow, and there is no room: code or data follows the program headers, and the last segment cannot be made longer",
            ),
            Self::PinnedInterpreter => f.write_str("the path of its interpreter is not loaded, or overlaps something else"),
            Self::PinnedTrailer => f.write_str("its tables must grow, and the data that is appended to it states its own place in the file"),
            Self::PinnedDynamic => f.write_str("its dynamic entries must move to have room, and its code reads them where they are"),
            Self::AddressesOverflow => {
                f.write_str("its tables would not fit in 32 bits of addresses")
            }
            Self::NamesOverflow => f.write_str("its names would pass ELF's 4 GB"),
            Self::NoSectionNames => f.write_str("it has no table of section names to add to"),
            Self::Unwritable(error) => error.fmt(f),
        }
    }
}

fn table_behind(tag: DynamicTag) -> &'static str {
    match tag {
        elf::DT_ANDROID_REL | elf::DT_ANDROID_RELA => "Android's packed relocations",
        elf::DT_SYMTAB_SHNDX => "extended section indices",
        elf::DT_SYMINFO => "a DT_SYMINFO table",
        elf::DT_MOVETAB => "a DT_MOVETAB table",
        elf::DT_GNU_LIBLIST => "prelink's library list",
        elf::DT_GNU_CONFLICT => "prelink's conflict list",
        _ => "compact relocations (DT_CREL)",
    }
}

impl fmt::Display for Limit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::ProgramHeaders => "program headers",
            Self::DynamicEntries => "dynamic entries",
            Self::Symbols => "symbols",
            Self::NameBytes => "bytes in a name",
            Self::AllNameBytes => "bytes of names",
            Self::NameOverlap => "names over the same bytes",
            Self::LibraryNameBytes => "bytes of library names and paths",
            Self::SearchEntries => "entries in a search path",
            Self::VersionBytes => "bytes of version tables",
            Self::HashChain => "symbols in one hash chain",
        })
    }
}
