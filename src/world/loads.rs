//! The loads of a set as it is today, and where each file is in them.

use foldhash::{HashMap, HashSet};
use indexmap::IndexSet;
use oxc_index::{IndexVec, index_vec};
use rayon::prelude::*;

use super::files::{Entrance, Member, Set};
use super::hosts::{self, Alone};
use super::lookups::Lookups;
use super::scenario::{Root, Scenario};
use crate::edit::FileId;
use crate::elf::{Image, Inode};
use crate::error::Result;
use crate::loader::{Loader, ObjectId, Process};
use crate::origin::Catalogue;
use crate::text::file_name;

/// Above this many libraries, it is worth asking whether a load would show anything new.
const LARGE_LOAD: usize = 256;

oxc_index::define_index_type! {
    pub struct LoadId = u32;
}

pub struct World<'a> {
    pub set: &'a Set,
    /// The set's own: see `Set::loader`.
    pub loader: &'a Loader,
    pub lookups: &'a Lookups<'a>,
    pub loads: IndexVec<LoadId, Load<'a>>,
    pub(super) has_program_with_rpath: bool,
    pub homes: IndexVec<FileId, Option<Home>>,
    /// For each file that is loaded at all, where it is, in the order of the loads.
    sightings: HashMap<Inode, Vec<Home>>,
}

pub struct Load<'a> {
    /// The member that it is about: the plugin, if one is opened within a program.
    pub root: FileId,
    pub scenario: Scenario,
    pub process: Process<'a>,
}

/// A file as an object of a load. A file's own home is the load that shows best what it needs.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Home {
    pub load: LoadId,
    pub object: ObjectId,
}

impl Load<'_> {
    /// Its objects, less a plugin's program and that one's libraries: those have a load of their own.
    pub fn own_objects(&self) -> impl Iterator<Item = ObjectId> {
        let first = usize::from(self.scenario.is_hosting());
        let objects = self.process.objects.iter_enumerated();
        objects.filter_map(move |(id, object)| (object.load >= first).then_some(id))
    }
}

impl<'a> World<'a> {
    pub fn new(set: &'a Set, loader: &'a Loader, lookups: &'a Lookups<'a>) -> Result<Self> {
        let mut world = Self {
            set,
            loader,
            lookups,
            loads: IndexVec::new(),
            has_program_with_rpath: set
                .members
                .iter()
                .chain(set.excluded())
                .any(is_program_with_rpath),
            homes: index_vec![None; set.members.len()],
            sightings: HashMap::default(),
        };
        let named = names_that_are_needed(set);
        world.add_roots(|_, file| {
            let member = &set.members[file];
            !named.contains(member.image.name()) && !named.contains(file_name(&member.path))
        })?;
        // Playing each library of a chain of 5,000 would cost the square of that, and show nothing.
        let loads = world.loads.iter();
        let is_plain: IndexVec<LoadId, bool> = loads.map(|load| is_plain(&load.process)).collect();
        world.add_roots(
            |world, file| match world.sightings(&set.members[file].image) {
                [] => true,
                [first, ..] => !is_plain[first.load] || world.has_small_closure(*first),
            },
        )?;
        let mut side_entrances = set.side_entrances.clone();
        side_entrances.retain(|entrance| world.homes[entrance.file].is_some());
        world.add_entrances(side_entrances)?;
        world.add_plugins()?;
        for (file, member) in set.members.iter_enumerated() {
            world.homes[file] = world.best_home(&member.image, world.homes[file]);
        }
        Ok(world)
    }

    pub fn catalogue(&self) -> &'a Catalogue {
        self.lookups.catalogue
    }

    /// Plays a scenario, with the libraries that its files open by name.
    pub fn play(&self, scenario: &Scenario) -> Result<Process<'a>> {
        let mut process = scenario.play(self.loader)?;
        process.open_by_names(|process, object| self.lookups.opened_by(process, object))?;
        Ok(process)
    }

    fn add_roots(&mut self, is_root: impl Fn(&Self, FileId) -> bool) -> Result<()> {
        let mut entrances = Vec::new();
        for file in self.set.members.indices() {
            if self.homes[file].is_none() && is_root(self, file) {
                entrances.push(self.set.main_entrance(file));
            }
        }
        self.add_entrances(entrances)
    }

    fn add_entrances(&mut self, entrances: Vec<Entrance>) -> Result<()> {
        let first = self.loads.next_idx();
        let scenarios = entrances.into_iter().map(|entrance| {
            let root = Root {
                planned_folder: Some(entrance.planned_folder),
                ..Root::new(&entrance.path, &self.set.members[entrance.file].image)
            };
            (entrance.file, Scenario::alone(root))
        });
        self.add_loads(scenarios.collect())?;
        for (load, new) in self.loads.iter_enumerated().skip(first.index()) {
            let object = ObjectId::FIRST;
            self.homes[new.root].get_or_insert(Home { load, object });
        }
        Ok(())
    }

    fn add_plugins(&mut self) -> Result<()> {
        let members = self.set.members.iter();
        let members: HashSet<Inode> = members.map(|member| member.image.file.inode()).collect();
        let mut programs = Vec::new();
        let mut plugins = Vec::new();
        for load in &self.loads {
            let Some(root) = load.scenario.roots().next() else {
                continue;
            };
            let alone = Alone {
                file: Some(load.root),
                root,
                process: &load.process,
            };
            // A program may leave `dlopen` to a library of its own.
            let mut images = load.process.objects.iter().map(|object| &object.image);
            if !root.image.is_program() {
                plugins.extend((!self.is_needed(&root.image)).then_some(alone));
            } else if images
                .any(|image| members.contains(&image.file.inode()) && image.opens_libraries())
            {
                programs.push(alone);
            }
        }
        if programs.is_empty() {
            return Ok(());
        }
        let mut excluded = Vec::new();
        for member in self.set.excluded() {
            if !member.image.is_program() && !self.is_needed(&member.image) {
                let process = Process::of(self.loader, &member.path, &member.image)?;
                excluded.push((Root::new(&member.path, &member.image), process));
            }
        }
        plugins.extend(excluded.iter().map(|(root, process)| Alone {
            file: None,
            root,
            process,
        }));
        let scenarios = hosts::scenarios(self.set, self.catalogue(), &programs, &plugins);
        self.add_loads(scenarios)
    }

    fn add_loads(&mut self, scenarios: Vec<(FileId, Scenario)>) -> Result<()> {
        let loads = scenarios.into_par_iter().map(|(root, scenario)| {
            Ok(Load {
                root,
                process: self.play(&scenario)?,
                scenario,
            })
        });
        for new in loads.collect::<Result<Vec<_>>>()? {
            let load = self.loads.next_idx();
            for object in new.own_objects() {
                let sightings = self.sightings.entry(new.process.image(object).file.inode());
                sightings.or_default().push(Home { load, object });
            }
            self.loads.push(new);
        }
        Ok(())
    }

    fn has_small_closure(&self, home: Home) -> bool {
        let process = self.process(home);
        let mut closure: IndexSet<ObjectId, foldhash::fast::RandomState> = IndexSet::default();
        closure.insert(home.object);
        for next in 0..LARGE_LOAD {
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
        sightings.any(|home| self.process(*home).is_needed(home.object))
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

/// Whether each library of a process finds what it would find alone, so that its own load is just
/// a part of this one.
fn is_plain(process: &Process) -> bool {
    process.objects.iter_enumerated().all(|(id, object)| {
        object.dependencies.iter().all(|dependency| {
            let (Some(taken), Some(found)) = (dependency.object, &dependency.found) else {
                return true;
            };
            let alone = if found.via.is_inherited(id) {
                process.search_alone(id, &dependency.name)
            } else {
                Some(found.clone())
            };
            alone.is_none_or(|alone| std::ptr::eq(&*alone.image, process.image(taken)))
        })
    })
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
