//! What a namespace shares with the program, beside the C library.
//!
//! It has its own copy of all else. That is wrong where objects pass between a library and its dependency through
//! their user: Python makes a certificate with libcrypto, hands it to libssl, and asks libcrypto what went wrong.

use std::collections::BTreeSet;

use foldhash::HashSet;
use memchr::memmem;
use object::elf;

use super::remarks::StubRefusal;
use crate::edit::{FileId, Stub};
use crate::elf::{Image, Key};
use crate::error::{Error, Result};
use crate::loader::{ObjectId, Process};
use crate::name::{self, Glob};
use crate::plan::draft::Draft;
use crate::plan::request::StubOptions;
use crate::text::show;

/// All that an object needs, each after its own needs.
pub(super) fn needs_first(process: &Process, root: ObjectId) -> Vec<ObjectId> {
    let mut order = Vec::new();
    let mut seen = HashSet::from_iter([root]);
    let mut path = vec![root];
    while let Some(&last) = path.last() {
        match process.needs(last).find(|&next| seen.insert(next)) {
            Some(next) => path.push(next),
            None => order.extend(path.pop()),
        }
    }
    order.pop();
    order
}

pub(super) fn libraries(
    draft: &mut Draft,
    file: FileId,
    options: &StubOptions,
    chosen: &[FileId],
) -> Result<Vec<Vec<u8>>> {
    let (library, process) = (draft.image(file), draft.process(file));
    let globs: Vec<Glob> = options
        .share
        .iter()
        .map(|pattern| Glob::new(pattern))
        .collect();
    let mut users = draft
        .ids()
        .map(|user| draft.image(user))
        .collect::<Vec<_>>();
    users.retain(|user| user.needs(library));

    let mut order = needs_first(process, draft.home(file).object);
    order.retain(|&id| !draft.catalogue.is_runtime_library(process.image(id)));
    let mut shared = HashSet::default();
    let mut doubled = Vec::new();
    for &id in &order {
        let image = process.image(id);
        let is_asked = globs.iter().any(|glob| glob.matches(image.name()));
        if is_asked && !can_be_shared(image) {
            return Err(Error::refused(
                draft.label(file),
                StubRefusal::NotShareable(show(image.name())),
            ));
        }
        let is_stub = draft
            .file_at(file, id)
            .is_some_and(|it| chosen.contains(&it))
            || Stub::of(image).is_some();
        // libssl and libcrypto both define OPENSSL_3.0.0.
        let mut nodes = image.linkage.nodes();
        let is_sibling = nodes.any(|node| library.linkage.nodes().any(|own| own.name == node.name));
        let is_used_too = users.iter().any(|user| user.needs(image));
        // Two users of one LLVM clash over its options, and pass none of it on.
        let is_to_be_apart = draft.world.lookups.is_described(image);
        if is_asked || is_stub || (is_sibling || is_used_too) && !is_to_be_apart {
            shared.extend(process.closure(id).iter().copied());
            doubled.extend((!can_be_shared(image)).then(|| show(image.name())));
        }
    }
    order.retain(|&id| shared.contains(&id) && can_be_shared(process.image(id)));
    let names = order.iter().map(|&id| process.image(id).name().to_vec());
    let names = names.collect();
    for name in doubled {
        draft.refuse(file, StubRefusal::SecondCopy(name))?;
    }
    Ok(names)
}

/// A proxy takes the library's SONAME, and cannot lead to another file's thread-local variables.
fn can_be_shared(image: &Image) -> bool {
    image.linkage.soname.is_some() && image.exports().all(|symbol| symbol.kind() != elf::STT_TLS)
}

pub(super) fn runtime_versions(draft: &Draft, file: FileId) -> Vec<(Vec<u8>, Vec<u8>)> {
    let process = draft.process(file);
    let mut versions = BTreeSet::new();
    for &object in draft.scope(file) {
        let image = process.image(object);
        if draft.catalogue.is_runtime_library(image) {
            continue;
        }
        for need in &image.linkage.needs {
            if Stub::SHARED_RUNTIMES
                .iter()
                .any(|name| name.as_bytes() == need.file)
            {
                versions.extend(
                    need.versions
                        .iter()
                        .map(|node| (need.file.clone(), node.name.clone())),
                );
            }
        }
    }
    versions.into_iter().collect()
}

/// A user of libLLVM exports the inline functions that it took from LLVM's headers. Were the stub to export them, they
/// would capture the calls of another LLVM's users, who all have their own. What a member imports stays.
pub(super) fn foreign_inlines(
    draft: &Draft,
    file: FileId,
    shared: &[Vec<u8>],
) -> BTreeSet<Vec<u8>> {
    let (library, process) = (draft.image(file), draft.process(file));
    let origin_of = |image| draft.catalogue.origin_of_library(image);
    let mut projects: Vec<&Image> = draft
        .scope(file)
        .iter()
        .map(|&id| process.image(id))
        .collect();
    projects.retain(|&image| {
        origin_of(image).is_some_and(|origin| Some(origin) != origin_of(library))
            && !draft.catalogue.is_runtime_library(image)
            && !shared.iter().any(|name| name == image.name())
    });
    let mut scopes = BTreeSet::new();
    for import in library.imports().filter(|it| it.name.starts_with(b"_Z")) {
        let (key, owner) = (Key::new(import.name), name::owner(import.name));
        if !owner.is_std() && projects.iter().any(|project| project.defines(&key)) {
            scopes.extend(owner.scope());
        }
    }
    let spelled = scopes
        .iter()
        .map(|scope| [scope.len().to_string().as_bytes(), scope].concat());
    let spelled: Vec<Vec<u8>> = spelled.collect();

    let mut inlines = BTreeSet::new();
    for symbol in library
        .exports()
        .filter(|it| it.is_vague() && it.is_function())
    {
        let owner = name::owner(symbol.name);
        let mentions_one = || {
            spelled
                .iter()
                .any(|it| memmem::find(symbol.name, it).is_some())
        };
        if owner.scope().is_some_and(|scope| scopes.contains(scope))
            || owner.is_std() && mentions_one()
        {
            inlines.insert(symbol.name.to_vec());
        }
    }
    for user in draft.ids().filter(|_| !scopes.is_empty()) {
        for import in draft.image(user).imports() {
            inlines.remove(import.name);
        }
    }
    inlines
}
