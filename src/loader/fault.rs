//! Why the loader would refuse a process whose libraries are all there.

use object::elf;

use super::admit::{self, Rejection};
use super::id::ObjectId;
use super::process::Process;
use super::view::View;
use crate::elf::{Image, Use, VersionNeed};

/// glibc's mark for a loader that applies DT_RELR. An older one would skip those relocations.
pub const RELR_VERSION: &[u8] = b"GLIBC_ABI_DT_RELR";

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum LoadFault {
    /// It needs a version node that the library does not define.
    MissingVersion {
        provider: ObjectId,
        node: Vec<u8>,
    },
    /// It needs versions of a library that nobody has asked for by that name. ld.so asserts.
    VersionsOfUnloaded {
        library: Vec<u8>,
    },
    RelrWithoutVersion,
    /// dlopen is given a file that is no library to this loader.
    Rejected(Rejection),
    /// It was linked with `-z nodlopen`.
    NoDlopen,
    /// From glibc 2.41, dlopen no longer makes the stack executable.
    ExecutableStack,
    /// musl keeps no spare static TLS for libraries that are opened later.
    InitialExecTls,
}

impl Process<'_> {
    pub fn faults_of(&self, id: ObjectId) -> Vec<LoadFault> {
        let mut faults = Vec::new();
        if !self.musl {
            for need in &self.view(id).linkage().needs {
                faults.extend(self.version_faults(id, need));
            }
            faults
                .extend(lacks_relr_version(self.view(id)).then_some(LoadFault::RelrWithoutVersion));
        }
        if self.is_opened(id) {
            faults.extend(self.dlopen_fault(id));
        }
        faults
    }

    /// Whether `dlopen` brings it in. With no program, a library may as well be meant for linking
    /// against, but a Python module is not.
    pub fn is_opened(&self, id: ObjectId) -> bool {
        let load = self.objects[id].load;
        match self.program {
            Some(_) => load > 0,
            None => self.image(self.loads[load].root).is_python_module(),
        }
    }

    fn version_faults(&self, id: ObjectId, need: &VersionNeed) -> Vec<LoadFault> {
        let provider = match self.dependency(id, &need.file) {
            Some(dependency) => dependency.object,
            None if self.by_request.contains_key(&need.file) => self.named(id, &need.file),
            // It may be among the needs of a library that is not found.
            None if self.missing().next().is_some() => None,
            None => {
                return vec![LoadFault::VersionsOfUnloaded {
                    library: need.file.clone(),
                }];
            }
        };
        let Some(provider) = provider else {
            return Vec::new();
        };
        let linkage = self.view(provider).linkage();
        // A library with no nodes draws a warning alone, unless it has no version table at all.
        if linkage.definitions.is_empty()
            && !(linkage.needs.is_empty() && self.trips_assertion(id, need, provider))
        {
            return Vec::new();
        }
        let required = need
            .versions
            .iter()
            .filter(|version| !version.flags.contains(elf::VER_FLG_WEAK));
        let missing = required.filter(|version| {
            linkage
                .definitions
                .iter()
                .all(|node| node.name != version.name)
        });
        missing
            .map(|version| LoadFault::MissingVersion {
                provider,
                node: version.name.clone(),
            })
            .collect()
    }

    /// Whether a reference under one of these versions binds to `provider`, and the loader aborts at that.
    fn trips_assertion(&self, id: ObjectId, need: &VersionNeed, provider: ObjectId) -> bool {
        let asserts = self
            .system
            .as_ref()
            .is_some_and(|system| system.traits.asserts_on_unversioned_provider);
        if !asserts {
            return false;
        }
        let view = self.view(id);
        for symbol in view.image.symbol_ids() {
            let versym = view.symbol(symbol).versym;
            if need.versions.iter().any(|version| version.index == versym)
                && let Some(found) = self.bind(id, symbol, Use::Copy)
                && found.object == provider
            {
                return true;
            }
        }
        false
    }

    fn dlopen_fault(&self, id: ObjectId) -> Option<LoadFault> {
        let image = self.image(id);
        let system = self.system.as_ref()?;
        if let Some(why) = admit::rejection(image.bytes(), Some(image), system) {
            return Some(LoadFault::Rejected(why));
        }
        if self.musl {
            return has_initial_exec_tls(image).then_some(LoadFault::InitialExecTls);
        }
        if admit::has_flag_1(image, elf::DF_1_NOOPEN) {
            return Some(LoadFault::NoDlopen);
        }
        let mut at_start = self.loads[0].list.iter().filter(|_| self.program.is_some());
        let is_refused = system.refuses_executable_stack()
            && wants_executable_stack(self.view(id))
            && !at_start.any(|&other| wants_executable_stack(self.view(other)));
        is_refused.then_some(LoadFault::ExecutableStack)
    }
}

/// glibc demands the mark of a file that has DT_RELR, needs libc, and needs any version at all.
pub fn lacks_relr_version(view: View) -> bool {
    let linkage = view.linkage();
    let mut versions = linkage.needs.iter().flat_map(|need| &need.versions);
    // Fusing unpacks DT_RELR.
    view.image.tag(elf::DT_RELR).is_some()
        && view.edits.is_none_or(|edits| edits.fusion.is_none())
        && !linkage.needs.is_empty()
        && linkage
            .needed
            .iter()
            .any(|name| name.starts_with(b"libc.so."))
        && !versions.any(|version| version.name == RELR_VERSION)
}

/// With no PT_GNU_STACK, the older machines take the stack to be executable.
fn wants_executable_stack(view: View) -> bool {
    let planned = view
        .edits
        .and_then(|edits| edits.attributes.has_executable_stack);
    let is_older = matches!(
        view.image.machine.name,
        "x86_64" | "i686" | "armv7" | "s390x"
    );
    planned
        .or(view.image.has_executable_stack())
        .unwrap_or(is_older)
}

fn has_initial_exec_tls(image: &Image) -> bool {
    let is_flagged = image
        .tag(elf::DT_FLAGS)
        .is_some_and(|flags| flags & elf::DF_STATIC_TLS.0 != 0);
    is_flagged
        && image
            .segments
            .iter()
            .any(|segment| segment.p_type == elf::PT_TLS && segment.p_memsz > 0)
}
