//! Which libraries become private: comgr gets a libLLVM of its own, under a SONAME with the tag.

use std::path::Path;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::Choices;
use crate::edit::FileId;
use crate::elf::{Image, Inode};
use crate::error::{Error, Result};
use crate::loader::ObjectId;
use crate::name::Glob;
use crate::origin::OriginId;
use crate::paths;
use crate::plan::distributions::{Distributions, Owner};
use crate::plan::draft::{Draft, Provider};
use crate::plan::remarks::{Problem, Reason, Warning};
use crate::plan::{Edit, FilePlan, twins};
use crate::remark::Remark;
use crate::select::{Choice, Selector};
use crate::text::{file_name, show};
use crate::world::{Home, Load, Member, Namesakes, Place, Setting};

struct Gathering<'g, 'a> {
    draft: &'g mut Draft<'a>,
    selector: Selector<'g>,
    globs: Vec<Glob>,
    distributions: Distributions,
    /// The origin of each library that has been looked at, if it is an origin's own.
    origins: HashMap<Inode, Option<OriginId>>,
}

/// Marks or brings in every private library.
pub(in crate::plan) fn gather(draft: &mut Draft, edit: &Edit) -> Result<()> {
    let select = match edit {
        Edit::Hide(options) if !options.no_follow => &options.select,
        _ => return Ok(()),
    };
    let of_fuse = draft.request.fuse.iter().flat_map(|fuse| &fuse.private);
    let globs = select.private.iter().chain(of_fuse);
    let mut gathering = Gathering {
        selector: Selector::new(select, draft.catalogue)?,
        globs: globs.map(|text| Glob::new(text)).collect(),
        distributions: Distributions::new(draft),
        origins: HashMap::default(),
        draft,
    };
    gathering.take_named()?;
    // A private libclang-cpp takes llvm from libLLVM in its turn, so the list grows as it is read.
    let mut next = FileId::new(0);
    while next < gathering.draft.plan.files.len() {
        gathering.take_providers(next)?;
        next += 1;
        if next == gathering.draft.plan.files.len() {
            gathering.take_other_users()?;
        }
    }
    for (glob, text) in gathering.globs.iter().zip(&select.private) {
        let mut private = gathering
            .draft
            .plan
            .files
            .iter()
            .filter(|file| file.private);
        if !private.any(|file| is_named(glob, &file.member.image, &file.member.path))
            && !gathering.draft.is_repeated()
        {
            let warning = Remark::of(Warning::IdlePrivate(show(text)));
            gathering.draft.plan.warnings.push(warning);
        }
    }
    Ok(())
}

fn is_named(glob: &Glob, image: &Image, path: &Path) -> bool {
    glob.matches(image.name()) || glob.matches(file_name(path))
}

impl Gathering<'_, '_> {
    /// What `--private` names, in any load.
    fn take_named(&mut self) -> Result<()> {
        if self.globs.is_empty() {
            return Ok(());
        }
        for file in self.draft.ids() {
            for needed in self.draft.dependencies(file) {
                if needed.object.is_none()
                    && self.globs.iter().any(|glob| glob.matches(&needed.name))
                {
                    self.draft
                        .refuse_missing(file, Problem::PrivateNotFound(show(&needed.name)))?;
                }
            }
        }
        let plugins = self.draft.plugins();
        for (load_id, load) in self.draft.world.loads.iter_enumerated() {
            for object in load.own_objects().filter(|&id| load.process.is_needed(id)) {
                let loaded = &load.process.objects[object];
                let member = self.draft.plan.file_of(&loaded.image, None);
                let is_plugin = member.is_some_and(|file| plugins.contains(&file));
                // `libgv*` means libgvc, and not the plugins that it opens.
                let mut globs = self
                    .globs
                    .iter()
                    .filter(|glob| !is_plugin || glob.pattern() == loaded.image.name());
                if globs.any(|glob| is_named(glob, &loaded.image, &loaded.path))
                    && self.is_linked_by_set(load, object)
                {
                    let loaders = load
                        .process
                        .chain(object)
                        .skip(1)
                        .map(|loader| load.process.image(loader));
                    let distribution = self.draft.file(load.root).member.distribution;
                    let mut users =
                        loaders.filter_map(|image| self.draft.plan.file_of(image, distribution));
                    let nearest = users.next().unwrap_or(load.root);
                    drop(users);
                    let user = show(self.draft.image(nearest).name());
                    let library = Home {
                        load: load_id,
                        object,
                    };
                    self.make_private(nearest, library, Reason::Named { user })?;
                }
            }
        }
        Ok(())
    }

    /// What only a library needs that the set may open by name is none of the set's dependencies.
    fn is_linked_by_set(&self, load: &Load, object: ObjectId) -> bool {
        let process = &load.process;
        let root = process.loads[process.objects[object].load].root;
        let distribution = self.draft.file(load.root).member.distribution;
        let file = self.draft.plan.file_of(process.image(root), distribution);
        file.is_some()
    }

    fn origin_of(&mut self, image: &Image) -> Option<OriginId> {
        let catalogue = self.draft.catalogue;
        *self.origins.entry(image.file.inode()).or_insert_with(|| {
            let origin = catalogue.origin_of_library(image);
            origin.filter(|_| !catalogue.is_runtime_library(image))
        })
    }

    fn is_selected_whole(&mut self, image: &Image) -> bool {
        let origin = self.origin_of(image);
        origin.is_some_and(|origin| self.selector.origins.contains(&origin))
    }

    /// The origins' own libraries from which a file takes what is selected.
    fn take_providers(&mut self, file: FileId) -> Result<()> {
        let process = self.draft.process(file);
        let home = self.draft.home(file);
        let mut providers: Vec<ObjectId> = process.needs(home.object).collect();
        providers.retain(|&object| self.is_selected_whole(process.image(object)));
        providers.extend(self.providers_of_selected_imports(file));
        providers.sort_unstable();
        providers.dedup();
        for object in providers {
            if let Some(origin) = self
                .origin_of(process.image(object))
                .filter(|_| object != home.object)
            {
                let reason = Reason::Provides {
                    user: show(self.draft.image(file).name()),
                    origin: self.draft.catalogue.name(origin).to_owned(),
                };
                self.make_private(file, Home { object, ..home }, reason)?;
            }
        }
        Ok(())
    }

    fn providers_of_selected_imports(&self, file: FileId) -> HashSet<ObjectId> {
        let draft = &*self.draft;
        let mut providers = HashSet::default();
        for import in draft.imports(file) {
            if self.selector.takes_import(&draft.symbol(import)) {
                providers.extend(
                    draft
                        .definition(import, draft.symbol(import).name)
                        .map(|found| found.object),
                );
            }
        }
        providers
    }

    /// A private library takes its other users along, or one program would get two of it: an
    /// origin's own, as libclang-cpp is to libLLVM, and a backend that the set opens by name.
    fn take_other_users(&mut self) -> Result<()> {
        for (load_id, load) in self.draft.world.loads.iter_enumerated() {
            let process = &load.process;
            let distribution = self.draft.file(load.root).member.distribution;
            for object in load.own_objects() {
                let plan = &self.draft.plan;
                let file_of = |object| plan.file_of(process.image(object), distribution);
                let mut needs = process.needs(object).filter_map(file_of);
                let taken = needs.find(|&file| plan.files[file].is_for_set_alone());
                let Some(taken) = taken.filter(|_| file_of(object).is_none()) else {
                    continue;
                };
                let library = show(self.draft.image(taken).name());
                let home = Home {
                    load: load_id,
                    object,
                };
                let root = process.loads[process.objects[object].load].root;
                let opener = process.objects[root].loaded_by.and_then(file_of);
                let is_opened = process.objects[object].load >= load.scenario.roots().count();
                if self.is_selected_whole(process.image(object)) {
                    if !is_opened || opener.is_some() {
                        self.make_private(load.root, home, Reason::Uses { library })?;
                    }
                } else if let Some(opener) = opener.filter(|_| is_opened)
                    && !self.draft.request.fuses()
                {
                    let file = self.bring_in(opener, home)?;
                    self.draft.plan.files[file].member.is_brought_in = true;
                    self.draft.give_reason(file, Reason::Follows { library });
                }
            }
        }
        Ok(())
    }

    fn make_private(&mut self, user: FileId, library: Home, reason: Reason) -> Result<()> {
        let image = self.draft.world.process(library).image(library.object);
        let is_musls_unwinder =
            self.draft.world.process(library).musl && image.stem() == b"libgcc_s";
        if self.draft.catalogue.is_c_library(image) && !is_musls_unwinder {
            let problem = Problem::PrivateCLibrary(show(image.name()));
            return Err(Error::refused(self.draft.label(user), problem));
        }
        if self.draft.is_made_by_this_edit(image) || self.draft.is_passed_over(user) {
            return Ok(());
        }
        let distribution = self.draft.file(user).member.distribution;
        let file = match self.draft.plan.file_of(image, distribution) {
            Some(file) => file,
            None => self.bring_in(user, library)?,
        };
        if !std::mem::replace(&mut self.draft.plan.files[file].private, true) {
            self.draft.give_reason(file, reason);
        }
        Ok(())
    }

    /// Makes a library from outside a file of the plan, for the user's distribution and for all that
    /// work with that.
    fn bring_in(&mut self, user: FileId, library: Home) -> Result<FileId> {
        let world = self.draft.world;
        let object = &world.process(library).objects[library.object];
        let beside = self.host_of_copy(user, library);
        let host = &self.draft.file(beside).member;
        let mut copies = self
            .draft
            .plan
            .files
            .iter_enumerated()
            .skip(self.draft.set.members.len());
        let same = copies.find(|(_, copy)| {
            copy.member.folders[0] == host.folders[0]
                && copy.member.distribution == host.distribution
                && copy.member.image.name() == object.image.name()
                && copy.member.image.file.same_bytes(&object.image.file)
        });
        let file = match same {
            Some((file, _)) => file,
            None => {
                let symbols = object.image.validate_symbols();
                symbols.map_err(|why| why.about(&object.path))?;
                let mut copy = FilePlan::unchanged(Member {
                    image: Arc::clone(&object.image),
                    path: object.path.clone(),
                    label: self
                        .draft
                        .set
                        .label_of(&object.path, &object.image)
                        .to_owned(),
                    folders: host.folders[..1].to_vec(),
                    setting: host.setting,
                    distribution: host.distribution,
                    is_brought_in: false,
                });
                copy.beside = Some(beside);
                copy.home = Some(library);
                self.draft.push(copy, &object.image)
            }
        };
        for owner in self.owners_that_share(user, &object.image) {
            self.draft
                .plan
                .copies
                .insert((object.image.file.inode(), owner), file);
        }
        Ok(file)
    }

    /// The member beside which a copy lands. If torchvision and the torch that it needs both use the
    /// library, it must be torch's, or torch would come to depend on torchvision.
    fn host_of_copy(&self, user: FileId, library: Home) -> FileId {
        let draft = &*self.draft;
        let mut host = draft.file(user).beside.unwrap_or(user);
        let process = draft.world.process(library);
        for (object, loaded) in process.objects.iter_enumerated() {
            if let Some(&member) = draft.plan.members.get(&loaded.image.file.inode())
                && draft.file(member).member.distribution != draft.file(host).member.distribution
                && draft.all_needs(host).any(|needed| needed == member)
                && process.closure(object).contains(&library.object)
            {
                host = member;
            }
        }
        host
    }

    fn owners_that_share(&mut self, user: FileId, library: &Image) -> Vec<Owner> {
        let draft = &*self.draft;
        let sightings = draft.world.sightings(library).iter();
        let users = sightings.map(|home| draft.world.loads[home.load].root);
        let leaders = self.distributions.leaders(draft, users.chain([user]));
        let own = leaders[&draft.file(user).member.distribution];
        let sharing = leaders.iter().filter(|&(_, &leader)| leader == own);
        sharing.map(|(&owner, _)| owner).collect()
    }
}

/// A member that keeps a SONAME such as libz.so.1 gives way to any other file of that name in the
/// process, which lacks the renamed symbols. In a package it is a bundled copy, and may take the tag.
pub(super) fn guard_common_sonames(
    draft: &mut Draft,
    namesakes: &Namesakes,
    choices: &Choices,
    may_privatise: bool,
) {
    let mut common: Vec<FileId> = providers_of_selected(draft, namesakes, choices);
    let in_several = libraries_of_several_distributions(draft);
    common.retain(|&file| {
        let has_namesake = in_several.contains(&draft.plan.library(file))
            || is_vendored(&draft.file(file).member)
            || has_common_soname(draft, file);
        !draft.file(file).private && has_namesake
    });
    for file in common {
        let image = draft.image(file);
        let soname = show(image.name());
        let is_bundled = draft.file(file).member.setting != Setting::Loose;
        if may_privatise && is_bundled && !draft.catalogue.is_c_library(image) {
            draft.plan.files[file].private = true;
            draft.give_reason(file, Reason::CommonSoname(soname));
        } else {
            draft.warn(file, Warning::CommonSoname(soname));
        }
    }
    twins::find(draft);
}

/// The members from which another one imports a selected name.
fn providers_of_selected(draft: &Draft, namesakes: &Namesakes, choices: &Choices) -> Vec<FileId> {
    let mut providers = HashSet::default();
    for places in &namesakes.lists {
        let is_news = |place: &Place| {
            choices.of(*place) == Choice::Yes
                && !draft.file(place.file).private
                && !providers.contains(&place.file)
                && !draft.is_import(*place)
        };
        if !places.iter().any(is_news) {
            continue;
        }
        for &place in places.iter().filter(|&&place| draft.is_import(place)) {
            if let Provider::Member(definition) = draft.provider(place)
                && choices.of(definition) == Choice::Yes
            {
                providers.insert(definition.file);
            }
        }
    }
    draft
        .ids()
        .filter(|file| providers.contains(file))
        .collect()
}

fn libraries_of_several_distributions(draft: &Draft) -> HashSet<FileId> {
    let mut libraries = HashSet::default();
    for file in &draft.plan.files {
        if let Some(first) = file.twin_of
            && draft.file(first).member.distribution != file.member.distribution
        {
            libraries.insert(first);
        }
    }
    libraries
}

/// auditwheel copies a library to `NAME.libs/`, and names it by a hash of its bytes. So two wheels
/// that were built in one container bring the same `libgfortran-040039e1.so.5`.
fn is_vendored(member: &Member) -> bool {
    member.distribution.is_some() && file_name(paths::folder(&member.path)).ends_with(b".libs")
}

fn has_common_soname(draft: &Draft, file: FileId) -> bool {
    let image = draft.image(file);
    let Some(soname) = &image.linkage.soname else {
        return false;
    };
    if draft.catalogue.is_stable_library(image)
        || draft.catalogue.origin_of_library(image).is_some()
    {
        return true;
    }
    let system = draft
        .world
        .loader
        .system(soname, image.machine, draft.process(file).musl);
    system.is_some_and(|found| found.image.file.inode() != image.file.inode())
}
