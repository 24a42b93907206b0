//! What planning has to say. `report/plan.rs` puts it into words.

use std::path::PathBuf;

use crate::remark::Remark;
use crate::select::Nothing;
use crate::text::Text;

#[derive(Debug)]
pub enum Problem {
    /// A word of the request would make a file that tools or loaders cannot use.
    Unusable {
        kind: WordKind,
        word: Text,
        why: BadWord,
    },
    /// The request selects nothing. The warnings so far may tell why.
    Empty {
        why: Box<Problem>,
        has_members: bool,
        warnings: Vec<Remark>,
    },
    NoSymbol(Nothing),
    NoExportForNode {
        node: String,
        why: Nothing,
    },
    NoExportForScript,
    /// The names of the files among which none is to get a SONAME.
    NoLibrary(Vec<Text>),
    OneNameForMany {
        files: Vec<Text>,
        name: Text,
    },
    PrivateNotFound(Text),
    PrivateCLibrary(Text),
    ImportsFromOutside {
        number: usize,
        example: Text,
        source: Source,
    },
    /// A plugin's import that several copies of a library could answer.
    SeveralHosts(Text),
    TooManyVersions,
    /// A step of a recipe would have to change a file that it leaves out.
    LeftOutOfStep,
    /// A library would have to differ for a fused file and for its other users.
    FuseApart,
    UneditableMember {
        cause: String,
    },
}

/// Where a selected import comes from, if not from a member.
#[derive(Debug)]
pub enum Source {
    Outside {
        label: PathBuf,
        soname: Text,
    },
    /// Perhaps from one of these libraries, which are not found.
    Missing(Vec<Text>),
    Nobody,
}

#[derive(Debug, Clone, Copy)]
pub enum WordKind {
    Tag,
    Node,
    Suffix,
    Soname,
    Folder,
    Library,
}

#[derive(Debug, Clone, Copy)]
pub enum BadWord {
    Empty,
    TooLong {
        most: usize,
    },
    /// It has more than letters, digits and these.
    OddCharacter {
        allowed: &'static str,
    },
    StartsLikeNumber,
    IsPath,
}

#[derive(Debug)]
pub enum Warning {
    /// Under `--no-follow`, selected imports stay as they are.
    StillCrosses(Problem),
    /// A part of a package lacks a library here, and so could not be edited in full.
    NeverLoaded(Problem),
    NoExportLeft,
    CommonSoname(Text),
    /// A spared variable that the library now reaches without a lookup.
    OwnVariable(Text),
    IdlePrivate(Text),
    IdleOnly(Text),
    /// The filter of a step leaves no file.
    IdleStep,
    NobodyNeeds(Text),
    RelativeEntry(Text),
    Departs {
        library: Text,
        departure: Departure,
    },
    NodeIsNoCure,
    NodeIsTaken(Vec<Text>),
    LeavesNodes(Vec<Text>),
    /// A UNIQUE symbol that members share, and that a node therefore does not guard.
    StaysUnique(Text),
    ScriptLeavesUnique(usize),
    AbsentCxxNames(Vec<Text>),
}

#[derive(Debug)]
pub enum Note {
    NothingSelected(Problem),
    AlreadyDone,
    ScriptPassesOver,
    VersionIsLookedUp { from: Text, names: Vec<Text> },
}

/// Why a file is edited.
#[derive(Debug)]
pub enum Reason {
    /// It is private as `--private` names it.
    Named { user: Text },
    /// It is private as it provides the selected origin.
    Provides { user: Text, origin: String },
    /// It is private as it uses a private library.
    Uses { library: Text },
    /// It is a copy, as the set opens it by name and it uses a private library.
    Follows { library: Text },
    /// It is private as another file of its SONAME could take its place.
    CommonSoname(Text),
    /// Its search path gains an entry for this library.
    Finds(Text),
    /// It is a copy in a package, and these entries of its search path lead to the build machine.
    LosesLocalEntries(Text),
}

/// An entry that leads out of its file's package.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Departure {
    OutOfTree,
    ToOtherArchive,
}
