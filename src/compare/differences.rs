//! How a load or a binding would differ. `report/compare.rs` puts it into words.

use indexmap::{IndexMap, IndexSet};

use crate::elf::{Symbol, Use};
use crate::origin::has_vague_linkage;
use crate::plan::Route;
use crate::text::Text;

#[derive(Debug, Clone)]
pub struct Difference {
    pub file: Text,
    pub party: Party,
    pub weight: Weight,
    pub change: Change,
    /// The symbols that it is about, as they are mangled.
    pub names: IndexSet<Vec<u8>>,
    /// A correction that may end it.
    pub(super) route: Option<Route>,
}

impl Difference {
    pub(super) fn new(file: Text, party: Party, weight: Weight, change: Change) -> Self {
        Self {
            file,
            party,
            weight,
            change,
            names: IndexSet::new(),
            route: None,
        }
    }

    /// The file for whose sake its names should stay as they are. A neighbour or an excluded file
    /// that imports them is better edited too: keeping all that it takes would isolate nothing.
    pub(super) fn sharer(&self) -> Option<&Text> {
        match &self.change {
            _ if self.weight != Weight::Refusal => None,
            Change::Splits { other, .. } => Some(other),
            Change::LosesImports {
                gone: Gone::Local | Gone::Renamed,
                ..
            } if matches!(self.party, Party::Dependency | Party::NotFused) => Some(&self.file),
            _ => None,
        }
    }
}

/// What a file is to the set, which decides how the user can take it in.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Party {
    Member,
    /// A file of a package that `--include` or `--exclude` leaves out.
    Excluded,
    /// A file of a package that `fuse` leaves as it is.
    NotFused,
    /// A file beside one that is edited in place.
    Neighbour,
    /// A library that a member needs.
    Dependency,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Weight {
    /// It was asked for, or no program can tell.
    Note,
    /// It is for the user to make good, outside of the inputs.
    Warning,
    Refusal,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Change {
    /// The search would no longer lead to a library.
    LosesLibrary {
        library: Text,
        why: Loss,
    },
    /// It would lead to another file.
    OtherLibrary {
        library: Text,
        now: Text,
    },
    /// A library that `set-needed` adds is not found.
    MissingLibrary {
        library: Text,
    },
    /// The file is not edited, and would go on asking for a member that changes.
    NeedsOriginal {
        library: Text,
        is_renamed: bool,
    },
    /// The file is not edited, and would go on using the original of a private library.
    TwoCopies {
        library: Text,
        /// The fused file that has the other copy.
        linked_into: Option<Text>,
    },
    /// It may open the original of a private library by name.
    OpensOriginal {
        library: Text,
    },
    /// It may search the list of loaded files for the name that a library loses.
    SeeksOldName {
        library: Text,
    },
    /// It is an interpreter, and takes away names that its modules import.
    LosesModules,
    /// It moves away from a file that it may reach by this path from its own folder.
    LosesFile {
        way: Text,
        folder: Text,
        is_linked_in: bool,
    },
    /// It gets a new name, and may read a file that is named after its own.
    LosesNamesake {
        name: Text,
    },
    /// The loader prefers the build at this path from its folder, which is not edited.
    LeavesBuild {
        way: Text,
    },
    /// It is private, and may open a plugin that goes on using its original.
    LeavesUser {
        plugin: Text,
        folders: Vec<Text>,
        /// An edited copy of the plugin is written elsewhere.
        is_edited: bool,
        is_linked_in: bool,
    },
    Fault(Fault),
    /// Imports that `provider` answers would have no definition.
    LosesImports {
        provider: Text,
        gone: Gone,
        /// The file would load all the same, with null in their place.
        are_weak: bool,
    },
    /// Imports would get another definition, or another version of it.
    Rebinds {
        from: Text,
        to: Text,
    },
    /// Its `dlsym` may get another definition than today, or none.
    LooksElsewhere,
    /// Its constructors or destructors may rely on this part, and it would now start before that.
    StartsFirst {
        part: Text,
    },
    /// Names that were one between the two files would be two.
    Splits {
        other: Text,
        party: Party,
        sharing: Sharing,
    },
    /// It is `-Bsymbolic`, which RTLD_DEEPBIND overrides. Once fused, it has its own names in every mode.
    SplitsIfDeep {
        other: Text,
    },
    /// Names that the plan separates would still bind between the two files.
    StillCrosses {
        other: Text,
    },
}

impl Change {
    pub(super) fn is_of_lost_library(&self) -> bool {
        matches!(self, Self::LosesLibrary { .. } | Self::NeedsOriginal { .. })
    }
}

/// Why a lost library was not corrected.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Loss {
    /// The user set the path, or asked for a plain copy. This entry would have served.
    NotCorrected(Option<Text>),
    /// No relative path leads there, as from one archive to a loose file.
    NoRelativePath { is_private_copy: bool },
    /// It is opened by name, and is linked into another file.
    LinkedIn,
    /// It is opened by a name that its private copy cannot keep.
    NameTaken,
    /// The program is set-ID, so its `$ORIGIN` is ignored.
    SetId,
}

/// What has become of a definition that an import no longer gets.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Gone {
    Local,
    Renamed,
    OtherVersion,
    /// Its file is no longer loaded.
    Library,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Fault {
    MissingVersion {
        node: Text,
        library: Text,
    },
    VersionsOfUnloaded {
        library: Text,
    },
    /// Any other reason for which the loader would refuse it.
    Refused,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Sharing {
    /// A variable, or the identity of a type or of an inline function.
    State,
    /// One file's function took the place of the other's.
    Override,
    /// Inline code, of which any copy will do.
    Code,
}

impl Sharing {
    /// What it means that a use of `ours` gets another file's function, `theirs`.
    pub fn of_function(ours: &Symbol, usage: Use, theirs: &Symbol) -> Self {
        let is_inline =
            ours.name.starts_with(b"_Z") && has_vague_linkage(ours) && has_vague_linkage(theirs);
        match usage {
            _ if !is_inline => Self::Override,
            Use::Address => Self::State,
            _ => Self::Code,
        }
    }
}

/// One difference for each file and change, with all its names.
#[derive(Default)]
pub(super) struct Differences(IndexMap<(Text, Change, Weight), Difference>);

impl Differences {
    pub fn extend(&mut self, differences: impl IntoIterator<Item = Difference>) {
        for new in differences {
            let key = (new.file.clone(), new.change.clone(), new.weight);
            // What a.so no longer shares with b.so need not be said of b.so too.
            let mirrored = match &new.change {
                Change::Splits {
                    other,
                    party: Party::Member,
                    sharing,
                } if new.party == Party::Member => {
                    let change = Change::Splits {
                        other: new.file.clone(),
                        party: Party::Member,
                        sharing: *sharing,
                    };
                    self.0.get_index_of(&(other.clone(), change, new.weight))
                }
                _ => None,
            };
            match mirrored.or(self.0.get_index_of(&key)) {
                Some(position) => self.0[position].names.extend(new.names),
                None => _ = self.0.insert(key, new),
            }
        }
    }

    /// The weightiest come first. Within one, a guard variable comes after what it guards.
    pub fn into_list(self) -> Vec<Difference> {
        let mut list: Vec<Difference> = self.0.into_values().collect();
        list.sort_by_key(|difference| std::cmp::Reverse(difference.weight));
        for difference in &mut list {
            difference
                .names
                .sort_by_key(|name| name.starts_with(b"_ZG") || name.starts_with(b"_ZT"));
        }
        list
    }
}
