//! Corrections: the proof has found that a file would lose a library, and how it can keep it.

use indexmap::IndexSet;

use crate::edit::FileId;
use crate::edit::PathKind;
use crate::loader::live_entries;
use crate::plan::Plan;
use crate::plan::remarks::{Departure, Reason, Warning};
use crate::remark::Remark;
use crate::text::show;

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Route {
    /// The file that changes. With an inherited RPATH, it is not the one that needs the library.
    pub owner: FileId,
    /// The name by which the library is needed.
    pub library: Vec<u8>,
    pub way: Way,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Way {
    /// The search path gains an entry that starts at `$ORIGIN`.
    Entry {
        entry: Vec<u8>,
        position: Position,
        /// For a file that has no search path yet.
        kind: PathKind,
        musl: bool,
        departure: Option<Departure>,
    },
    /// The library is needed by a path, which gives way to this name or path.
    Name(Vec<u8>),
    /// A fused file needs the library itself, ahead of this one, so that it is searched first.
    Ahead(Vec<u8>),
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Position {
    First,
    /// Before an entry that leads to another file of the name.
    Before(Vec<u8>),
    /// It then changes what nothing else finds.
    Last,
}

impl Plan {
    pub fn follow(&mut self, route: &Route) {
        let file = &mut self.files[route.owner];
        let linkage = &mut file.edits.linkage;
        let (entry, position, kind, musl, departure) = match &route.way {
            Way::Name(name) => {
                return linkage.replace_needed(&[(route.library.clone(), name.clone())]);
            }
            Way::Ahead(other) => {
                linkage.needed.retain(|name| *name != route.library);
                let at = linkage.needed.iter().position(|name| name == other);
                return linkage
                    .needed
                    .insert(at.unwrap_or(0), route.library.clone());
            }
            Way::Entry {
                entry,
                position,
                kind,
                musl,
                departure,
            } => (entry, position, kind, musl, departure),
        };
        let mut entries: Vec<&[u8]> = live_entries(linkage, *musl).collect();
        let at = match position {
            Position::First => Some(0),
            Position::Before(other) => entries.iter().position(|entry| entry == other),
            Position::Last => None,
        };
        entries.insert(at.unwrap_or(entries.len()), entry);
        let distinct: IndexSet<&[u8]> = entries.into_iter().collect();
        let list = Vec::from_iter(distinct).join(&b':');
        if linkage.search_path() == Some(&list) {
            return;
        }
        let kind = linkage.path_kind().unwrap_or(*kind);
        linkage.set_search_path(Some(list), kind);
        let library = show(&route.library);
        file.reasons
            .push(Remark::of(Reason::Finds(library.clone())));
        if let Some(departure) = *departure {
            let warning = Warning::Departs { library, departure };
            self.warnings
                .push(Remark::about(&file.member.label, warning));
        }
    }
}
