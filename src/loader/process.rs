//! The objects of one process, in load order.

use std::sync::Arc;

use foldhash::HashMap;
use indexmap::IndexSet;
use oxc_index::IndexVec;

use super::found::{Found, Rejected};
use super::id::ObjectId;
use super::index::ScopeIndex;
use super::members::Asker;
use super::object::{Dependency, Load, Object};
use super::search::{Loader, Search};
use super::system::System;
use super::tokens::live_entries;
use super::view::{Identity, View};
use crate::elf::Image;
use crate::error::Result;

pub(super) type ObjectSet = IndexSet<ObjectId, foldhash::fast::RandomState>;

pub struct Process<'a> {
    pub(super) loader: &'a Loader,
    /// The first file decides it.
    pub(super) system: Option<Arc<System>>,
    pub objects: IndexVec<ObjectId, Object>,
    pub loads: Vec<Load>,
    pub global: Vec<ObjectId>,
    pub program: Option<ObjectId>,
    pub interpreter: Option<ObjectId>,
    pub preloads: Vec<ObjectId>,
    pub musl: bool,
    /// The program is set-ID, or has file capabilities.
    pub is_secure: bool,
    /// By the names that were asked for, and by SONAME.
    pub(super) by_request: HashMap<Vec<u8>, ObjectId>,
    pub(super) by_soname: HashMap<Vec<u8>, ObjectId>,
    pub(super) by_identity: HashMap<Identity, ObjectId>,
    pub(super) global_index: ScopeIndex,
    pub(super) has_filters: bool,
}

impl<'a> Process<'a> {
    pub fn new(loader: &'a Loader) -> Self {
        Self {
            loader,
            system: None,
            objects: IndexVec::new(),
            loads: Vec::new(),
            global: Vec::new(),
            program: None,
            interpreter: None,
            preloads: Vec::new(),
            musl: false,
            is_secure: false,
            by_request: HashMap::default(),
            by_soname: HashMap::default(),
            by_identity: HashMap::default(),
            global_index: ScopeIndex::default(),
            has_filters: false,
        }
    }

    /// The object that a file is, if it is loaded with no edits.
    pub fn object_of(&self, image: &Image) -> Option<ObjectId> {
        self.by_identity.get(&(image.file.inode(), None)).copied()
    }

    pub fn image(&self, id: ObjectId) -> &Image {
        &self.objects[id].image
    }

    #[inline]
    pub fn view(&self, id: ObjectId) -> View<'_> {
        self.objects[id].view()
    }

    /// Whether an object is here as another one's dependency, and was not started or opened.
    pub fn is_needed(&self, id: ObjectId) -> bool {
        self.loads[self.objects[id].load].root != id
    }

    /// The object that the loader knows: a part's fused file, or else the object itself.
    pub fn whole(&self, id: ObjectId) -> ObjectId {
        self.objects[id].fused_into.map_or(id, |(user, _)| user)
    }

    /// `id`, the object that loaded it, and so on.
    pub fn chain(&self, id: ObjectId) -> impl Iterator<Item = ObjectId> + Clone {
        std::iter::successors(Some(id), |&id| self.objects[id].loaded_by).map(|id| self.whole(id))
    }

    fn search_for<'s>(&'s self, name: &'s [u8]) -> Option<Search<'s>> {
        Some(Search {
            loader: self.loader,
            system: self.system.as_ref()?,
            is_secure: self.is_secure,
            name,
        })
    }

    /// The file that `requester` would get for a name, if none of that name were loaded.
    pub fn search(&self, requester: ObjectId, name: &[u8]) -> Option<Found> {
        self.search_or_reject(self.chain(requester), name)?.ok()
    }

    /// The same, if nothing had loaded `requester`, so that it inherited no search path.
    pub fn search_alone(&self, requester: ObjectId, name: &[u8]) -> Option<Found> {
        let chain = std::iter::once(requester);
        self.search_or_reject(chain, name)?.ok()
    }

    pub(super) fn search_or_reject(
        &self,
        chain: impl Iterator<Item = ObjectId> + Clone,
        name: &[u8],
    ) -> Option<Result<Found, Rejected>> {
        let requester = chain.clone().next()?;
        let chain = chain.map(|id| (id, &self.objects[id]));
        let outcome = self.search_for(name)?.run(chain);
        let object = &self.objects[requester];
        let asker = Asker {
            inode: object.image.file.inode(),
            machine: object.image.machine,
            origin: &object.origin,
        };
        let found = outcome.as_ref().and_then(|outcome| outcome.as_ref().ok());
        self.loader
            .members
            .answer(name, &asker, found.cloned())
            .map(Ok)
            .or(outcome)
    }

    /// The first entry of an object's own search path that has a file of this name.
    pub fn first_entry_with(&self, owner: ObjectId, name: &[u8]) -> Option<&[u8]> {
        let search = self.search_for(name)?;
        let object = &self.objects[owner];
        let mut entries = live_entries(object.view().linkage(), self.musl);
        entries.find(|entry| search.in_entry(owner, object, entry).is_some())
    }

    pub(super) fn loaded_as(&self, name: &[u8]) -> Option<ObjectId> {
        self.by_request
            .get(name)
            .or_else(|| self.by_soname.get(name))
            .copied()
    }

    /// The objects that `id` names itself.
    pub fn needs(&self, id: ObjectId) -> impl Iterator<Item = ObjectId> + Clone {
        self.objects[id]
            .dependencies
            .iter()
            .filter_map(|dependency| dependency.object)
    }

    pub(super) fn with_filtees_first(&self, mut objects: ObjectSet) -> Vec<ObjectId> {
        let filters: Vec<_> = objects
            .iter()
            .copied()
            .filter(|&id| !self.objects[id].filtees.is_empty())
            .collect();
        for filter in filters {
            for filtee in &self.objects[filter].filtees {
                if let Some(to) = objects.get_index_of(&filter)
                    && let Some(from) = objects.get_index_of(filtee)
                    && from > to
                {
                    objects.move_index(from, to);
                }
            }
        }
        let with_parts = |id: ObjectId| {
            let linked_in = self.objects[id].parts.iter().skip(1).copied();
            std::iter::once(id).chain(linked_in)
        };
        objects.into_iter().flat_map(with_parts).collect()
    }

    /// `id` and all that it needs, breadth first: its scope if it were alone.
    pub fn closure(&self, id: ObjectId) -> &[ObjectId] {
        self.objects[id].closure.get_or_init(|| {
            let mut list = ObjectSet::from_iter([id]);
            let mut next = 0;
            while let Some(&id) = list.get_index(next) {
                next += 1;
                list.extend(self.needs(id));
            }
            self.with_filtees_first(list)
        })
    }

    /// The DT_NEEDED entries that nothing answers, with their requesters.
    pub fn missing(&self) -> impl Iterator<Item = (ObjectId, &[u8])> {
        self.objects.iter_enumerated().flat_map(|(id, object)| {
            let missing = object
                .dependencies
                .iter()
                .filter(|dependency| dependency.object.is_none());
            missing.map(move |dependency| (id, &dependency.name[..]))
        })
    }

    /// The loaded object that answers to a name.
    pub fn named(&self, requester: ObjectId, name: &[u8]) -> Option<ObjectId> {
        match self.dependency(requester, name) {
            Some(dependency) => dependency.object,
            None => self.loaded_as(name),
        }
    }

    pub fn dependency(&self, requester: ObjectId, name: &[u8]) -> Option<&Dependency> {
        self.objects[requester]
            .dependencies
            .iter()
            .find(|dependency| dependency.name == name)
    }
}
