//! What can go wrong with a package, and what is worth saying of one. `report/package.rs` has the wording.

use serde::Serialize;

use super::{Breach, Form};
use crate::elf::Unreadable;
use crate::plan::OpenedAs;
use crate::text::Text;

#[derive(Debug)]
pub enum PackageProblem {
    /// It lies behind this link to a folder.
    Borrowed(Text),
    /// With what its reader said.
    Damaged(Form, String),
    Rpm,
    /// Of this part of a `.deb`.
    UnknownCompression(Text),
    /// This member of a zip file is neither stored nor deflated.
    NotDeflated(Text),
    NotATarball,
    NoRecord,
    DuplicateMember,
    /// This member would land outside.
    Escapes(Text),
    ExpandsTooFar,
    NoRoomToUnpack(String),
    BadMember(Unreadable),
    BadManifest(String),
    /// The output's name is that of another format than the input's, which is `None` for an ELF file.
    WrongExtension(Option<Form>),
    /// A renamed library would replace the file.
    NameTaken,
    /// An earlier run's private copy has this name, and `user` needs symbols that the new one lacks.
    ServesAnother {
        user: Text,
    },
    /// These files of an input's distribution would go on using the original of a private copy.
    LeavesUsers {
        users: Vec<Text>,
        folder: Text,
    },
    /// A private copy holds this prefix, and no installer would replace it.
    HoldsBuildPath(Text),
    /// A private copy, or a file that `set-needed` edits, needs what the systems of its wheel's tag lack.
    BreaksTag {
        tag: String,
        breaches: Vec<Breach>,
        is_of_copy: bool,
    },
    DependsConflict {
        have: Text,
        wanted: Text,
    },
    /// A private copy needs a newer glibc than its conda package's `__glibc`.
    NeedsNewerGlibc {
        needed: String,
        promised: String,
    },
    /// The package comes to need these, and nothing says which packages have them.
    UnknownOwner {
        form: Form,
        libraries: Vec<Text>,
        is_of_copy: bool,
    },
    /// The installer could not parse what `--depends` gives.
    BadDependency(Form, Text),
    /// An excluded file is a hard link to this one, which changes.
    ExcludedLink(Text),
    /// The folder at an output's place holds these, which the output does not.
    Leftovers(Vec<Text>),
}

#[derive(Debug)]
pub enum PackageWarning {
    OutputInsideInput {
        input: Text,
    },
    UnsupportedMachine(String),
    SignatureDropped(Text),
    /// Development files lead to this library, whose exports are hidden or tagged now.
    NoLongerLinkable {
        files: Vec<Text>,
    },
    Gains(Vec<Gain>),
    /// Files of its distribution need what it loses, and are not among the copies.
    UsersLeftOut {
        distribution: Text,
        users: Vec<Text>,
    },
}

#[derive(Debug)]
pub enum PackageNote {
    /// A development file names libraries by their new names.
    Follows { names: Vec<Text> },
    /// A link keeps the old name working.
    NameKept(OpenedAs),
    /// In a wheel, a library does.
    NameForwarded(OpenedAs),
    /// These were added to the package's dependencies.
    NowDepends(Vec<Text>),
    /// None was found for this library, of which the package gains a copy.
    NoLicence(Text),
    /// The library is linked into all that used it in its package.
    NoLongerNeeded,
    /// The same in a wheel, which it leaves.
    Dropped,
    /// A wheel has it twice, since something needs or may open the original.
    StaysToo,
}

/// A library that a package needs only because of the edit.
#[derive(Debug, Clone, Serialize)]
pub struct Gain {
    pub library: Text,
    /// Who provides it where the copy came from, if that is known.
    pub distribution: Option<Text>,
}
