//! Which files depend on an RPATH's being passed on?
//!
//! A file with a RUNPATH does not search the RPATH of those that load it, and its own entries serve it alone.

use super::loads::World;
use crate::elf::Image;
use crate::loader::{Dependency, Via};

impl World<'_> {
    /// Whether it may find a dependency only through the RPATH of whoever loads it. The edit itself
    /// sees to those that are `settled`.
    pub fn relies_on_its_loader(
        &self,
        image: &Image,
        is_settled: impl Fn(&Dependency) -> bool,
    ) -> bool {
        if image.is_program() {
            return false;
        }
        // A program's RPATH also serves the plugins that it opens, and its libraries' calls of `dlopen`.
        if self.has_program_with_rpath && (!self.is_needed(image) || image.opens_libraries()) {
            return true;
        }
        self.sightings(image).iter().any(|&home| {
            let process = self.process(home);
            let mut dependencies = process.objects[home.object].dependencies.iter();
            dependencies.any(|dependency| {
                let name = &dependency.name;
                let Some(found) = &dependency.found else {
                    return dependency.object.is_none()
                        && !self.catalogue().names_runtime_library(name);
                };
                match found.via {
                    Via::SearchPath { .. } | Via::Python => found.via.is_inherited(home.object),
                    Via::LibraryPath => {
                        !is_settled(dependency)
                            && self
                                .loader
                                .system(name, image.machine, process.musl)
                                .is_none()
                    }

                    Via::Input => !is_settled(dependency),
                    Via::Path | Via::System => false,
                }
            })
        })
    }

    /// Whether there is a sign that it does, beyond a library that is missing.
    pub fn inherits_a_path(&self, image: &Image) -> bool {
        if self.has_program_with_rpath && self.relies_on_its_loader(image, |_| false) {
            return true;
        }
        self.sightings(image).iter().any(|&home| {
            let object = &self.process(home).objects[home.object];
            let dependencies = object.dependencies.iter().chain(&object.opened);
            let mut found = dependencies.filter_map(|it| it.found.as_ref());
            found.any(|it| it.via.is_inherited(home.object))
        })
    }

    /// Whether its RPATH finds a library for another file, as OpenBLAS's finds libquadmath for libgfortran.
    pub fn passes_its_path_on(&self, image: &Image) -> bool {
        image.linkage.rpath.is_some()
            && self.sightings(image).iter().any(|&home| {
                let process = self.process(home);
                let below = process
                    .closure(home.object)
                    .iter()
                    .filter(|&&id| id != home.object);
                let mut dependencies = below.flat_map(|&id| &process.objects[id].dependencies);
                dependencies.any(|dependency| {
                    let via = dependency.found.as_ref().map(|found| &found.via);
                    matches!(via, Some(Via::SearchPath { owner, .. }) if *owner == home.object)
                })
            })
    }
}
