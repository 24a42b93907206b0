//! Why libraries are not linked into one another.

use std::fmt;

use crate::error::{Explanation, Problem};
use crate::plan::{FuseNote, FuseRefusal};
use crate::text::{Text, list, list_some, quote, show};
use crate::write::fuse::{DwarfCause, IndexLeftOut, Obstacle};

const USE_HIDE: &str = "use `elfisolate hide`, which keeps the private copy as a file of its own";

impl Problem for FuseRefusal {
    fn explain(&self) -> Explanation {
        match self {
            Self::Machine(name) => Explanation::new(
                format!("is for {name}, and only x86_64 and aarch64 libraries can be fused"),
                USE_HIDE,
            ),
            Self::Program => Explanation::new(
                "is a program, and only shared libraries can be fused",
                USE_HIDE,
            ),
            Self::TextRelocations => {
                Explanation::new("has text relocations, so it cannot be fused", USE_HIDE)
            }
            Self::StartsFirst => Explanation::new(
                "is linked with -z initfirst, which cannot go for one part of a file",
                USE_HIDE,
            ),
            Self::TwoEndings => Explanation::new(
                "is fused already, and would lose the order in which its parts end after dlopen",
                "fuse the original libraries, all in one run",
            ),
            Self::DynamicEntry(tag) => Explanation::new(
                format!("has the dynamic entry {tag:?}, which a fused library cannot keep"),
                USE_HIDE,
            ),
            Self::StaticTls { part } => Explanation::new(
                format!(
                    "{} has initial-exec TLS, so all thread-local variables of the fused library would need the \
                     loader's small static area, and dlopen could fail",
                    show(part)
                ),
                format!("{USE_HIDE}, unless the library is only ever loaded at start-up"),
            ),
            Self::Variant(variant) => Explanation::new(
                format!(
                    "the loader may choose {variant} for the processor, and only the plain build would be linked in"
                ),
                "use `elfisolate hide`, which keeps each build",
            ),
            Self::ThreadPool(part) => Explanation::new(
                format!(
                    "threadpoolctl finds {part} by its file name, and could no longer limit its threads"
                ),
                USE_HIDE,
            ),
            Self::NoTaker(glob) => Explanation::new(
                format!("{} matches no library among the inputs", quote(glob)),
                "give the file name or SONAME of the library to link into",
            ),
            Self::SeveralUsers {
                library,
                users,
                can_choose,
            } => Explanation::new(
                format!(
                    "{} libraries use {}: {}",
                    users.len(),
                    library.as_ref().map_or(
                        "this or another of the selected ones".into(),
                        Text::to_string
                    ),
                    list(users.iter().take(8))
                ),
                match can_choose {
                    true => format!(
                        "use `hide` if one process may load several of them; otherwise choose one, as in --into {}",
                        quote(&users[0])
                    ),
                    false => "use `hide`, which gives them one private copy".into(),
                },
            ),
        }
    }
}

impl fmt::Display for FuseNote {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NothingLinkedIn => f.write_str(
                "nothing is linked in; to link a library into its user, name it with --private NAME",
            ),
            Self::StaysLoaded(part) => {
                write!(f, "dlclose no longer unloads it, since {part} must stay loaded")
            }
            Self::DebugFiles(parts) => write!(
                f,
                "gdb no longer finds the debug file of {} by itself; \
                 give it `add-symbol-file FILE -o BASE+SHIFT`, with the shift from `readelf -nW`",
                list_some(parts)
            ),
            Self::DwarfPackages(files) => write!(
                f,
                "gdb looks for one .dwp file under its name; put {} into that with `llvm-dwp`",
                list_some(files)
            ),
        }
    }
}

impl Problem for Obstacle {
    fn explain(&self) -> Explanation {
        let cause = match self {
            Self::Relocation(kind) => format!("it has a relocation of the unusual type {}", kind.0),
            Self::TextRelocation(address) => format!("it has a text relocation at {address:#x}"),
            Self::OffsetFromIndirect(address) => {
                format!("the relocation at {address:#x} adds an offset to an IFUNC")
            }
            Self::FixedInitialiser => {
                "an entry of .init_array or .fini_array has no relocation".into()
            }
            Self::TooLarge => {
                "the result would span more than the 2 GB that unwind tables can reach".into()
            }
            Self::TooManySections => "the result would have more than 65,000 sections".into(),
            Self::Addresses(name) => format!(
                "its section {name} seems to hold addresses, in a format that cannot be adjusted"
            ),
            Self::Unreadable(name) => format!("its section {name} cannot be decompressed"),
            Self::Dwarf(name, DwarfCause::Broken(error)) => {
                format!("its section {name} cannot be read: {error}")
            }
            Self::Dwarf(name, DwarfCause::Unknown) => {
                format!("its section {name} uses an extension of DWARF that cannot be adjusted")
            }
            Self::Dwarf(name, DwarfCause::TooLarge) => {
                format!("its section {name} would need offsets beyond the 4 GB of 32-bit DWARF")
            }
            Self::SecondSupplement(name) => format!(
                "its section {name} names another file of shared debug information than another part's does"
            ),
            Self::Trailer => "data is appended to it, which its code would no longer find".into(),
        };
        let next = match self {
            // `--emit-relocs` leaves one for nearly every section.
            Self::Addresses(name) if name.0.starts_with(b".rela.") => format!(
                "if nothing needs the linker's relocations, remove them with `objcopy --remove-relocations='*'`; or {USE_HIDE}"
            ),
            Self::Addresses(name) | Self::Unreadable(name) => format!(
                "if nothing needs that section, remove it with `objcopy --remove-section {}`; or {USE_HIDE}",
                quote(name)
            ),
            Self::Dwarf(..) | Self::SecondSupplement(_) => format!(
                "move its debug information to a separate file, with `objcopy --only-keep-debug` and `strip --strip-debug`; or {USE_HIDE}"
            ),
            _ => USE_HIDE.into(),
        };
        Explanation::new(format!("cannot be fused: {cause}"), next)
    }
}

impl fmt::Display for IndexLeftOut {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "the index {} is left out, since it would not cover every part; debuggers do without, and `gdb-add-index` makes a new one",
            self.0
        )
    }
}
