//! `inspect`'s hazards, notes and suggested command.

use std::fmt;

use crate::command::{Common, Hazard, InspectNote, Suggestion};
use crate::elf::Absorbed;
use crate::text::{count, quote, quote_path};

impl fmt::Display for Hazard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Imports { origin, library } => write!(
                f,
                "it takes {origin} from {library}: another {origin} in the process can capture \
                 that, or share it"
            ),
            Self::Exports { origin } => write!(
                f,
                "it exports its own {origin}: that and another {origin} in the process can capture \
                 each other's symbols"
            ),
            Self::Unique(number) => write!(
                f,
                "{}: shared by the whole process, even under RTLD_LOCAL or a version node",
                count(*number, "STB_GNU_UNIQUE symbol")
            ),
            Self::MissingLibrary(name) => {
                write!(
                    f,
                    "its dependency {name} is not found; try --library-path DIR"
                )
            }
            Self::Uneditable(error) => write!(f, "it {}", error.explain().cause),
        }
    }
}

impl fmt::Display for Absorbed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.name)?;
        if let Some(package) = &self.package {
            write!(f, " from {package}")?;
        }
        if let Some(id) = &self.build_id {
            write!(f, ", build ID {id}")?;
        }
        write!(f, ", XXH128 {}", self.xxh128)
    }
}

impl fmt::Display for InspectNote {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::PassedOver(what) => write!(f, "it is {what}"),
        }
    }
}

impl fmt::Display for Suggestion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("elfisolate hide")?;
        for origin in &self.origins {
            write!(f, " --origin {}", quote(origin))?;
        }
        let flags = repeated_flags(&self.common);
        write!(f, "{flags} {}", quote_path(&self.input))
    }
}

/// The flags that a suggested command must repeat, each after a space.
pub fn repeated_flags(common: &Common) -> String {
    let mut flags = String::new();
    for (flag, paths) in [
        ("library-path", common.search.library_path.as_slice()),
        ("sysroot", common.search.sysroot.as_slice()),
        ("origins", common.origins.as_slice()),
    ] {
        for path in paths {
            flags += &format!(" --{flag} {}", quote_path(path));
        }
    }
    flags
}
