//! The stable name of each kind of refusal and warning, for `--allow` and for programs that read the JSON.
//!
//! `report/codes.rs` says which has which. A name may be added here, and never changed.

use std::fmt;
use std::str::FromStr;

use serde::de::IntoDeserializer;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Code {
    // What the comparison of before and after finds.
    LibraryNotFound,
    OtherLibrary,
    NeedsOriginal,
    TwoCopies,
    FileNotFound,
    RefusedByLoader,
    ImportLost,
    OtherDefinition,
    StateNoLongerShared,
    OverrideEnds,
    InlineNoLongerShared,
    StillCrosses,
    StartOrder,

    // What planning finds.
    NothingSelected,
    DependencyNotFound,
    ImportsFromOutside,
    SeveralHosts,
    NoExportLeft,
    CommonSoname,
    OwnVariable,
    IdleArgument,
    RelativeSearchPath,
    LeavesPackage,
    NodeIsNoCure,
    NodeIsTaken,
    LeavesNode,
    UniqueIgnoresNode,
    StaticTls,
    CannotFuse,
    CannotStub,

    // What a package's files and manifests show.
    UsersLeftOut,
    NameTaken,
    BuildPath,
    NewDependency,
    UnknownOwner,
    PlatformTag,
    NoLongerLinkable,
    SignatureDropped,
    UnsupportedMachine,
    OutputInsideInput,
    Leftovers,

    CommandFails,
    // All else goes by its kind.
    Refused,
    BadRequest,
    BadFile,
    Io,
    Other,
}

impl fmt::Display for Code {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// The error lists them all.
impl FromStr for Code {
    type Err = serde::de::value::Error;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        Self::deserialize(text.into_deserializer())
    }
}
