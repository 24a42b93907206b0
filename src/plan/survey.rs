//! How the set loads today.
//!
//! A *load* is one file, its *root*, with all that the loader brings in for it. Each program and
//! each library that nothing needs is a root. So is each other library, since a package's users
//! link against it too; but not one that has hundreds below it, or a chain of 5,000 libraries would
//! cost the square of that.

use std::path::PathBuf;

use foldhash::{HashMap, HashSet};
use indexmap::IndexSet;
use oxc_index::{IndexVec, index_vec};
use rayon::prelude::*;

use super::{Entrance, Member, Request, Set};
use crate::edit::FileId;
use crate::elf::{Image, Inode};
use crate::error::Result;
use crate::loader::{Loader, ObjectId, Process};
use crate::text::file_name;

/// A needed library with more than this below it is looked at only within its users' loads.
const LARGEST_INNER_LOAD: usize = 256;

oxc_index::define_index_type! {
    pub struct LoadId = u32;
}

pub struct Survey<'a> {
    pub loader: &'a Loader,
    pub loads: IndexVec<LoadId, Load<'a>>,
    pub has_program_with_rpath: bool,
    pub(super) homes: IndexVec<FileId, Option<Home>>,
    /// For each file that is loaded at all, where it is, in the order of the loads.
    sightings: HashMap<Inode, Vec<Home>>,
}

pub struct Load<'a> {
    pub root: FileId,
    /// The root's `$ORIGIN` once the plan is written.
    pub planned_folder: PathBuf,
    pub process: Process<'a>,
}

/// A file as an object of a load. A file's own home is the load that shows best what it needs.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Home {
    pub load: LoadId,
    pub object: ObjectId,
}

impl<'a> Survey<'a> {
    /// `loader` is the set's own: see `Set::loader`.
    pub fn new(request: &Request, set: &Set, loader: &'a Loader) -> Result<Self> {
        let mut survey = Self {
            loader,
            loads: IndexVec::new(),
            has_program_with_rpath: set.members.iter().any(is_program_with_rpath),
            homes: index_vec![None; set.members.len()],
            sightings: HashMap::default(),
        };
        if request.verbatim && !request.sets_needed() {
            return Ok(survey);
        }
        let named = names_that_are_needed(set);
        survey.add_roots(set, |_, file| {
            let member = &set.members[file];
            !named.contains(member.image.name()) && !named.contains(file_name(&member.path))
        })?;
        survey.add_roots(set, |survey, file| {
            match survey.sightings(&set.members[file].image) {
                [] => true,
                [first, ..] => survey.has_small_closure(*first),
            }
        })?;
        let mut side_entrances = set.side_entrances.clone();
        side_entrances.retain(|entrance| survey.homes[entrance.file].is_some());
        survey.add_loads(set, side_entrances)?;
        for (file, member) in set.members.iter_enumerated() {
            survey.homes[file] = survey.best_home(&member.image, survey.homes[file]);
        }
        Ok(survey)
    }

    fn add_roots(&mut self, set: &Set, is_root: impl Fn(&Self, FileId) -> bool) -> Result<()> {
        let mut entrances = Vec::new();
        for file in set.members.indices() {
            if self.homes[file].is_none() && is_root(self, file) {
                entrances.push(set.main_entrance(file));
            }
        }
        self.add_loads(set, entrances)
    }

    fn add_loads(&mut self, set: &Set, entrances: Vec<Entrance>) -> Result<()> {
        let loader = self.loader;
        let loads = entrances.into_par_iter().map(|entrance| {
            let image = &set.members[entrance.file].image;
            Ok(Load {
                root: entrance.file,
                process: Process::of(loader, &entrance.path, image)?,
                planned_folder: entrance.planned_folder,
            })
        });
        for new in loads.collect::<Result<Vec<_>>>()? {
            let load = self.loads.next_idx();
            for (object, loaded) in new.process.objects.iter_enumerated() {
                let sightings = self.sightings.entry(loaded.image.file.inode());
                sightings.or_default().push(Home { load, object });
            }
            let object = ObjectId::FIRST;
            self.homes[new.root].get_or_insert(Home { load, object });
            self.loads.push(new);
        }
        Ok(())
    }

    fn has_small_closure(&self, home: Home) -> bool {
        let process = self.process(home);
        let mut closure: IndexSet<ObjectId, foldhash::fast::RandomState> = IndexSet::default();
        closure.insert(home.object);
        for next in 0..LARGEST_INNER_LOAD {
            let Some(&object) = closure.get_index(next) else {
                return true;
            };
            closure.extend(process.needs(object));
        }
        false
    }

    /// A library with no search path of its own may rely on the RPATH of the program that loads it.
    fn best_home(&self, image: &Image, own: Option<Home>) -> Option<Home> {
        let mut sightings = self.sightings(image).iter().copied();
        let Some(own) = own else {
            return sightings.next();
        };
        let missing: Vec<&[u8]> = self.process(own).missing().map(|(_, name)| name).collect();
        if missing.is_empty() {
            return Some(own);
        }
        let finds_more = |home: &Home| {
            let process = self.process(*home);
            missing
                .iter()
                .any(|name| process.named(home.object, name).is_some())
        };
        sightings.find(finds_more).or(Some(own))
    }

    pub fn process(&self, home: Home) -> &Process<'a> {
        &self.loads[home.load].process
    }

    pub fn sightings(&self, image: &Image) -> &[Home] {
        let sightings = self.sightings.get(&image.file.inode());
        sightings.map_or(&[], Vec::as_slice)
    }

    /// Whether another file needs this one.
    pub fn is_needed(&self, image: &Image) -> bool {
        let mut sightings = self.sightings(image).iter();
        sightings.any(|home| home.object != ObjectId::FIRST)
    }

    /// Whether some load has both. A program may open any library, so it meets them all.
    pub fn may_meet(&self, one: &Image, other: &Image) -> bool {
        if one.is_program() || other.is_program() {
            return one.is_program() != other.is_program();
        }
        let mut lists = [self.sightings(one), self.sightings(other)];
        lists.sort_by_key(|list| list.len());
        let [few, many] = lists;
        few.iter().any(|home| {
            many.binary_search_by_key(&home.load, |other| other.load)
                .is_ok()
        })
    }
}

fn is_program_with_rpath(member: &Member) -> bool {
    let linkage = &member.image.linkage;
    member.image.is_program() && linkage.rpath.is_some() && linkage.runpath.is_none()
}

fn names_that_are_needed(set: &Set) -> HashSet<&[u8]> {
    let linkages = set.members.iter().map(|member| &member.image.linkage);
    let names = linkages.flat_map(|linkage| linkage.libraries());
    names.map(Vec::as_slice).collect()
}
