//! What became of a file's exports and imports, counted by origin.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use crate::elf::{Image, Symbol};
use crate::name::demangle;
use crate::origin::{self, Catalogue, OriginId};
use crate::text::Text;

#[derive(Debug, Default, Serialize)]
pub struct OriginDiff {
    /// `None` is what stays unclassified.
    pub origin: Option<String>,
    pub exports: Tally,
    pub imports: Tally,
}

/// It counts names. One with several versions counts once.
#[derive(Debug, Default, Serialize)]
pub struct Tally {
    pub before: usize,
    pub after: usize,
    pub removed: usize,
    pub added: usize,
    /// They gained a tag, or lost one.
    pub renamed: usize,
    /// They have another version, renamed or not.
    pub versioned: usize,
    /// They have another binding, type or visibility.
    pub altered: usize,
}

#[derive(Debug, Serialize)]
pub struct SymbolChange {
    /// "export" or "import".
    pub direction: &'static str,
    pub origin: Option<String>,
    /// The name, with its versions as `nm -D` gives them.
    pub before: Option<Text>,
    pub after: Option<Text>,
    pub demangled: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Direction {
    Export,
    Import,
}

/// All the symbols of one name in one file.
#[derive(Default)]
struct Name<'a> {
    name: &'a [u8],
    origin: Option<OriginId>,
    /// Such as `@@LLVM_19`, sorted.
    versions: Vec<Vec<u8>>,
    /// `st_info` and `st_other`.
    attributes: BTreeSet<[u8; 2]>,
}

type Names<'a> = BTreeMap<&'a [u8], Name<'a>>;

/// One name on both sides, or on one.
struct Fate<'a> {
    before: Option<Name<'a>>,
    after: Option<Name<'a>>,
}

/// The origins in which anything changed, and with `list` each name that did.
pub(super) fn compare(
    before: Option<&Image>,
    after: Option<&Image>,
    catalogue: &Catalogue,
    list: bool,
) -> (Vec<OriginDiff>, Vec<SymbolChange>) {
    let mut rows: BTreeMap<Option<OriginId>, OriginDiff> = BTreeMap::new();
    let mut changes = Vec::new();
    let mut before = names(before, catalogue);
    let mut after = names(after, catalogue);
    for direction in [Direction::Export, Direction::Import] {
        let old = before.remove(&direction).unwrap_or_default();
        let new = after.remove(&direction).unwrap_or_default();
        for fate in fates(old, new) {
            let origin = fate.either().and_then(|name| name.origin);
            let row = rows.entry(origin).or_insert_with(|| OriginDiff {
                origin: origin.map(|id| catalogue.name(id).to_owned()),
                ..OriginDiff::default()
            });
            let (tally, direction) = match direction {
                Direction::Export => (&mut row.exports, "export"),
                Direction::Import => (&mut row.imports, "import"),
            };
            let earlier = tally.changes();
            tally.add(&fate);
            if list && tally.changes() > earlier {
                changes.push(SymbolChange {
                    direction,
                    origin: row.origin.clone(),
                    before: fate.before.as_ref().map(Name::spelled),
                    after: fate.after.as_ref().map(Name::spelled),
                    demangled: fate.either().and_then(|name| demangle(name.name)),
                });
            }
        }
    }
    let mut rows: Vec<OriginDiff> = rows.into_values().collect();
    rows.retain(|row| row.changes() > 0);
    rows.sort_by_key(|row| (row.origin.is_none(), Reverse(row.changes())));
    (rows, changes)
}

fn names<'a>(image: Option<&'a Image>, catalogue: &Catalogue) -> BTreeMap<Direction, Names<'a>> {
    let mut names: BTreeMap<Direction, Names> = BTreeMap::new();
    let Some(image) = image else {
        return names;
    };
    let classes = origin::classify(catalogue, image);
    for symbol in image.symbols().filter(|symbol| image.is_linkable(symbol)) {
        let direction = match symbol.is_defined() {
            true => Direction::Export,
            false => Direction::Import,
        };
        let name = names
            .entry(direction)
            .or_default()
            .entry(symbol.name)
            .or_default();
        name.name = symbol.name;
        name.origin = classes[symbol.index].map(|class| class.origin);
        name.versions.extend(version(image, &symbol));
        name.versions.sort_unstable();
        name.attributes
            .insert([symbol.entry.st_info.0, symbol.entry.st_other.0]);
    }
    names
}

fn version(image: &Image, symbol: &Symbol) -> Option<Vec<u8>> {
    let node = image.version(symbol.versym).node()?;
    let is_default = symbol.is_defined() && !symbol.is_compat();
    let mark: &[u8] = if is_default { b"@@" } else { b"@" };
    Some([mark, node].concat())
}

/// `f` that is gone and `f.tag` that is new are one name, renamed.
fn fates<'a>(before: Names<'a>, mut after: Names<'a>) -> Vec<Fate<'a>> {
    let mut fates = Vec::new();
    for (name, old) in before {
        fates.push(Fate {
            before: Some(old),
            after: after.remove(name),
        });
    }
    let mut new: BTreeMap<&[u8], Vec<Name>> = BTreeMap::new();
    for (name, unpaired) in after {
        new.entry(origin::untagged(name))
            .or_default()
            .push(unpaired);
    }
    for fate in &mut fates {
        if let (Some(old), None) = (&fate.before, &fate.after) {
            fate.after = new.get_mut(origin::untagged(old.name)).and_then(Vec::pop);
        }
    }
    for added in new.into_values().flatten() {
        fates.push(Fate {
            before: None,
            after: Some(added),
        });
    }
    fates
}

impl Fate<'_> {
    fn either(&self) -> Option<&Name<'_>> {
        self.before.as_ref().or(self.after.as_ref())
    }
}

impl Name<'_> {
    fn spelled(&self) -> Text {
        Text([self.name, &self.versions.concat()].concat())
    }
}

impl OriginDiff {
    fn changes(&self) -> usize {
        self.exports.changes() + self.imports.changes()
    }
}

impl Tally {
    fn add(&mut self, fate: &Fate) {
        self.before += usize::from(fate.before.is_some());
        self.after += usize::from(fate.after.is_some());
        match (&fate.before, &fate.after) {
            (None, _) => self.added += 1,
            (_, None) => self.removed += 1,
            (Some(old), Some(new)) => {
                self.renamed += usize::from(old.name != new.name);
                self.versioned += usize::from(old.versions != new.versions);
                self.altered += usize::from(old.attributes != new.attributes);
            }
        }
    }

    pub fn changes(&self) -> usize {
        self.removed + self.added + self.renamed + self.versioned + self.altered
    }
}
