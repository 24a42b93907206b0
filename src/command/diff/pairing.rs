//! Which member of AFTER is which of BEFORE.
//!
//! Most have the same path. A library with a new SONAME does not: `libLLVM.so.19.1` became `libLLVM-rocm.so.19.1`,
//! and its old name may be a link now. What is left after that goes by build ID, which no edit changes.

use std::collections::VecDeque;
use std::mem::Discriminant;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashSet};

use crate::elf::Image;
use crate::package::{EntryId, Filter, Form, Inputs, Kind, Package};
use crate::text::{file_name, path_of};

const PERMISSIONS: u32 = 0o7777;

pub(super) struct Item<'a> {
    /// Its path within its package.
    pub name: PathBuf,
    pub label: PathBuf,
    pub nature: Nature<'a>,
    /// `None` where its form does not say.
    pub mode: Option<u32>,
    pub hard_links: Option<usize>,
}

pub(super) enum Nature<'a> {
    Elf(&'a Image),
    /// Any other file, with where it can be read.
    File(&'a Path),
    /// With its target.
    Link(&'a Path),
    Special,
}

/// At least one side is there.
pub(super) struct Pair<'a> {
    pub before: Option<Item<'a>>,
    pub after: Option<Item<'a>>,
    pub is_renamed: bool,
}

/// What two items must have in common to be paired.
#[derive(PartialEq, Eq, Hash)]
enum Key<'a> {
    Name(PathBuf, Discriminant<Nature<'a>>),
    BuildId(&'a [u8]),
}

impl<'a> Item<'a> {
    pub fn image(&self) -> Option<&'a Image> {
        match self.nature {
            Nature::Elf(image) => Some(image),
            _ => None,
        }
    }

    fn named(&self, name: PathBuf) -> Key<'a> {
        Key::Name(name, std::mem::discriminant(&self.nature))
    }

    fn by_name(&self) -> Vec<Key<'a>> {
        vec![self.named(self.name.clone())]
    }

    /// `libfoo-2-x.so.1` may have been `libfoo-2.so.1` or `libfoo.so.1`.
    fn by_earlier_names(&self) -> Vec<Key<'a>> {
        let name = file_name(&self.name);
        let (stem, extension) = name.split_at(memchr::memmem::find(name, b".so").unwrap_or(0));
        let mut keys = Vec::new();
        for dash in memchr::memrchr_iter(b'-', stem) {
            let earlier = [&stem[..dash], extension].concat();
            keys.push(self.named(self.name.with_file_name(path_of(&earlier))));
        }
        keys
    }

    fn by_build_id(&self) -> Vec<Key<'a>> {
        Vec::from_iter(self.image().and_then(Image::build_id).map(Key::BuildId))
    }
}

/// Sorted by name.
pub(super) fn pair<'a>(before: &'a Inputs, after: &'a Inputs, filter: &Filter) -> Vec<Pair<'a>> {
    let mut pairing = Pairing {
        before: items(before, filter),
        after: items(after, filter),
        pairs: Vec::new(),
    };
    if before.packages.is_empty() && after.packages.is_empty() {
        return vec![Pair {
            before: pairing.before.pop(),
            after: pairing.after.pop(),
            is_renamed: false,
        }];
    }
    pairing.join(Item::by_name, Item::by_name);
    pairing.join(Item::by_name, Item::by_earlier_names);
    pairing.join(Item::by_build_id, Item::by_build_id);
    let mut pairs = pairing.pairs;
    pairs.extend(
        pairing
            .before
            .into_iter()
            .map(|item| Pair::new(Some(item), None)),
    );
    pairs.extend(
        pairing
            .after
            .into_iter()
            .map(|item| Pair::new(None, Some(item))),
    );
    pairs.sort_by(|a, b| a.name().cmp(&b.name()));
    pairs
}

impl<'a> Pair<'a> {
    fn new(before: Option<Item<'a>>, after: Option<Item<'a>>) -> Self {
        let is_renamed = matches!((&before, &after), (Some(a), Some(b)) if a.name != b.name);
        Self {
            before,
            after,
            is_renamed,
        }
    }

    fn name(&self) -> Option<&Path> {
        let item = self.before.as_ref().or(self.after.as_ref())?;
        Some(&item.name)
    }
}

/// `before` and `after` hold what has no partner yet.
struct Pairing<'a> {
    before: Vec<Item<'a>>,
    after: Vec<Item<'a>>,
    pairs: Vec<Pair<'a>>,
}

type Keys<'a> = fn(&Item<'a>) -> Vec<Key<'a>>;

impl<'a> Pairing<'a> {
    fn join(&mut self, of_before: Keys<'a>, of_after: Keys<'a>) {
        let mut waiting: HashMap<Option<Key>, VecDeque<Item>> = HashMap::default();
        for item in std::mem::take(&mut self.before) {
            let key = of_before(&item).pop();
            waiting.entry(key).or_default().push_back(item);
        }
        for item in std::mem::take(&mut self.after) {
            let mut keys = of_after(&item).into_iter();
            match keys.find_map(|key| waiting.get_mut(&Some(key))?.pop_front()) {
                Some(partner) => self.pairs.push(Pair::new(Some(partner), Some(item))),
                None => self.after.push(item),
            }
        }
        self.before = waiting.into_values().flatten().collect();
        self.before.sort_by(|a, b| a.name.cmp(&b.name));
    }
}

fn items<'a>(inputs: &'a Inputs, filter: &Filter) -> Vec<Item<'a>> {
    let mut items = Vec::new();
    for (typed, file) in &inputs.loose {
        items.push(Item {
            name: path_of(file_name(typed)).to_owned(),
            label: typed.clone(),
            nature: Nature::Elf(&inputs.files[*file].image),
            mode: Some(inputs.files[*file].image.file.metadata.mode() & PERMISSIONS),
            hard_links: None,
        });
    }
    for package in &inputs.packages {
        let first = |id: EntryId| match package.entries[id].kind {
            Kind::HardLink(first) => first,
            _ => id,
        };
        let mut names: HashMap<EntryId, HashSet<&Path>> = HashMap::default();
        for (id, entry) in package.entries.iter_enumerated() {
            names.entry(first(id)).or_default().insert(&entry.path);
        }
        let has_hard_links = !matches!(package.form, Form::Zip | Form::Wheel);
        for (id, entry) in package.entries.iter_enumerated() {
            let name = package.rebase(&entry.path, Path::new(""));
            if entry.kind != Kind::Folder && filter.admits(&name) {
                items.push(Item {
                    name,
                    label: package.label(&entry.path),
                    nature: nature(inputs, package, id),
                    mode: mode(package, first(id)),
                    hard_links: has_hard_links.then(|| names[&first(id)].len()),
                });
            }
        }
    }
    items.sort_by(|a, b| a.name.cmp(&b.name));
    // `tar --append` adds a second member of one name, and only one is on disk.
    items.dedup_by(|a, b| a.name == b.name);
    items
}

/// A link has none that counts.
fn mode(package: &Package, id: EntryId) -> Option<u32> {
    let entry = &package.entries[id];
    let mode = match entry.kind {
        Kind::Link(_) => return None,
        _ if package.is_archive() => entry.mode?,
        _ => entry.path.metadata().ok()?.mode(),
    };
    Some(mode & PERMISSIONS)
}

fn nature<'a>(inputs: &'a Inputs, package: &'a Package, id: EntryId) -> Nature<'a> {
    let entry = &package.entries[id];
    if let Some(file) = entry.file {
        return Nature::Elf(&inputs.files[file].image);
    }
    match &entry.kind {
        Kind::Elf | Kind::File => Nature::File(&entry.path),
        Kind::HardLink(first) => nature(inputs, package, *first),
        Kind::Link(target) => Nature::Link(target),
        Kind::Folder | Kind::Special | Kind::Packed => Nature::Special,
    }
}
