//! Which files can ask the loader for something as they run?
//!
//! Many leave the call to a library: GLib's users to `g_module_open` and `g_module_symbol`, Qt's to `QLibrary`.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use foldhash::HashSet;
use indexmap::IndexMap;

use super::files::Member;
use super::loads::World;
use super::lookups::{Learning, Lookup, Seeker};
use crate::elf::{Image, Inode};
use crate::loader::{ObjectId, Process};

impl World<'_> {
    /// Whether one of these libraries makes such calls for its users.
    fn any_helps(
        &self,
        process: &Process,
        mut libraries: impl Iterator<Item = ObjectId>,
        makes_call: fn(&Image) -> bool,
    ) -> bool {
        libraries.any(|id| {
            makes_call(process.image(id)) && self.lookups.has_own_strings(process.image(id))
        })
    }

    /// Whether a library that it names itself does.
    fn has_helper(&self, image: &Image, makes_call: fn(&Image) -> bool) -> bool {
        self.sightings(image).first().is_some_and(|&home| {
            let process = self.process(home);
            self.any_helps(process, process.needs(home.object), makes_call)
        })
    }

    /// Whether it is a program, and any library that it loads does. One that is not edited has no load of the world's.
    fn is_helped_program(&self, file: &Member, makes_call: fn(&Image) -> bool) -> bool {
        file.image.is_program()
            && Process::of(self.loader, &file.path, &file.image)
                .is_ok_and(|it| self.any_helps(&it, it.objects.indices().skip(1), makes_call))
    }

    /// The files that may hand a name to `dlsym`: any that imports it, and a member that is loaded with one.
    /// glad holds the names, and its program gives it the function that looks them up.
    pub fn seekers(&self) -> Vec<Seeker<'_>> {
        let mut files: IndexMap<Inode, Seeker> = IndexMap::new();
        let others = self.set.bystanders.iter().chain(&self.set.onlookers);
        for member in self.set.members.iter().chain(others.clone()) {
            let image = &*member.image;
            let mut seeker = Seeker::new(self.catalogue(), &member.label, image);
            seeker.is_near_dlsym =
                seeker.is_near_dlsym || self.has_helper(image, Image::looks_up_symbols);
            seeker.is_given = true;
            files.entry(image.file.inode()).or_insert(seeker);
        }
        let mut reaching = HashSet::default();
        for load in &self.loads {
            let mut has_caller = false;
            for object in &load.process.objects {
                let new = || Seeker::new(self.catalogue(), &object.path, &object.image);
                has_caller |= files
                    .entry(object.image.file.inode())
                    .or_insert_with(new)
                    .is_near_dlsym;
            }
            let objects = load.process.objects.iter().filter(|_| has_caller);
            reaching.extend(objects.map(|object| object.image.file.inode()));
        }
        let members = self
            .set
            .members
            .iter()
            .map(|member| member.image.file.inode());
        let mut reaching: HashSet<Inode> =
            members.filter(|inode| reaching.contains(inode)).collect();

        let helped = others.filter(|it| self.is_helped_program(it, Image::looks_up_symbols));
        reaching.extend(helped.map(|it| it.image.file.inode()));
        files.retain(|inode, file| file.is_near_dlsym || reaching.contains(inode));
        files.into_values().collect()
    }

    pub fn may_open_libraries(&self, image: &Image) -> bool {
        image.opens_libraries() || self.has_helper(image, Image::opens_libraries)
    }

    /// Who may open a library by one of these file names: one of `files`, a bystander, a text or a recorded run.
    pub fn openers<'m>(
        &'m self,
        files: impl Iterator<Item = &'m Member>,
        names: &BTreeSet<&[u8]>,
    ) -> Vec<Lookup> {
        let mut holders: Vec<&Member> = files.chain(&self.set.bystanders).collect();
        holders.retain(|holder| {
            self.may_open_libraries(&holder.image)
                || self.is_helped_program(holder, Image::opens_libraries)
        });
        self.lookups.of_libraries(&holders, names)
    }

    /// The relative paths that a file may follow from its own place, and that lead somewhere from `folder`.
    pub fn paths_from(&self, image: &Image, folder: &Path) -> Vec<PathBuf> {
        let has_helper = self.has_helper(image, Image::can_learn_its_path);
        self.lookups.paths_from(
            image,
            Learning::InAnyWay { has_helper },
            folder,
            self.loader,
        )
    }

    /// The same for a file that plainly asks for its place. It is enough for a reminder.
    pub fn likely_paths_from(&self, image: &Image, folder: &Path) -> Vec<PathBuf> {
        self.lookups
            .paths_from(image, Learning::ByItself, folder, self.loader)
    }
}
