//! Where the stub finds its library, and that one its own surroundings.
//!
//! The real file lies beside the stub. In place, or in a folder or a package that moves whole, it then has all that it
//! had. A file that is copied alone loses its `$ORIGIN`, and cannot be edited to make up for that. So the stub opens
//! first what it needs from there. If it may look for more as it runs, the stub prefers the original while that exists.

use std::path::{Path, PathBuf};

use super::remarks::StubRefusal;
use super::sharing::needs_first;
use crate::edit::{FileId, Location, Stub};
use crate::elf::{Key, Symbol};
use crate::error::{Error, Result};
use crate::loader::{Found, Via, mentions_origin};
use crate::paths;
use crate::plan::draft::Draft;
use crate::text::{bytes_of, file_name, path_of, show};
use crate::world::Setting;

/// A relative path counts from the stub, unless it leads to a file only from the working folder.
pub(super) fn of_target(draft: &Draft, file: FileId, typed: &[u8]) -> Result<Location> {
    if typed.trim_ascii().is_empty() {
        return Err(Error::of(StubRefusal::EmptyTarget));
    } else if !typed.contains(&b'/') {
        return Ok(Location::Name(typed.to_vec()));
    }
    let member = &draft.file(file).member;
    let folder = &member.folders[0];
    let origins: [&[u8]; 2] = [b"$ORIGIN/", b"${ORIGIN}/"];
    let path = path_of(typed);
    let location = if let Some(rest) = origins.iter().find_map(|it| typed.strip_prefix(*it)) {
        Location::Relative(rest.to_vec())
    } else if path.is_absolute() {
        Location::Absolute(typed.to_vec())
    } else if member.setting != Setting::Archive && path.is_file() && !folder.join(path).exists() {
        Location::Relative(way(folder, &paths::resolve_folder(path)))
    } else {
        Location::Relative(typed.to_vec())
    };
    let own = folder.join(path_of(file_name(&member.path)));
    if paths::resolve(&folder.join(path_of(location.text()))) == paths::resolve(&own) {
        return Err(Error::refused(
            &member.label,
            StubRefusal::TargetIsStub(show(typed)),
        ));
    }
    Ok(location)
}

fn way(from: &Path, to: &Path) -> Vec<u8> {
    bytes_of(&paths::relative(from, to)).to_vec()
}

pub(super) fn keep_surroundings(draft: &Draft, file: FileId, stub: &mut Stub) -> Result<()> {
    let member = &draft.file(file).member;
    let folder = &member.folders[0];
    if member.setting != Setting::Loose && member.folders.iter().any(|other| other != folder) {
        return Err(Error::refused(&member.label, StubRefusal::HardLinks));
    }
    // A file that is edited anyway is given a search path, like any other.
    if stub.is_edited {
        return Ok(());
    }
    let process = draft.process(file);
    let library = draft.home(file).object;
    let scope = draft.scope(file);
    let old_folder = paths::resolve(paths::folder(&member.path));
    let moves = member.setting == Setting::Loose && !member.folders.contains(&old_folder);

    let mut needs_original = false;
    for object in needs_first(process, library) {
        let mut dependencies = scope
            .iter()
            .flat_map(|&user| &process.objects[user].dependencies);
        let Some(dependency) = dependencies.find(|it| it.object == Some(object)) else {
            continue;
        };
        let Some(found) = &dependency.found else {
            continue;
        };
        let is_missed = match &found.via {
            Via::SearchPath { owner, entry } if *owner == library => {
                moves && mentions_origin(entry)
            }
            // What is opened inherits no RPATH from the library that needed it.
            Via::SearchPath { owner, .. } => {
                !scope.contains(owner) && Some(*owner) != process.program
            }
            Via::Path => moves && mentions_origin(&dependency.name),
            Via::Input | Via::Python | Via::LibraryPath | Via::System => false,
        };
        let path = planned_path(draft, file, found);
        if !is_missed || draft.set.island_of(&path) != draft.set.island_of(folder) {
            continue;
        }
        // The loader must know it by its name afterwards, and it must load without the library.
        let image = &found.image;
        let mut references = image.references().iter().map(|&it| image.referent(it));
        let is_tied = |(symbol, key): (Symbol, Key)| {
            (symbol.is_variable() || !symbol.is_defined()) && member.image.defines(&key)
        };
        needs_original |= process.musl
            || image.linkage.soname.as_ref() != Some(&dependency.name)
            || references.any(is_tied);
        stub.opens_first.push(way(folder, &path));
    }

    let image = &member.image;
    let lookups = draft.world.lookups;
    let looks_around = || {
        image.opens_libraries() && image.linkage.search_entries().any(mentions_origin)
            || image.can_learn_its_path() && !lookups.is_described(image)
            || !draft.world.paths_from(image, &old_folder).is_empty()
    };
    if moves && (needs_original || looks_around()) {
        stub.original = Some(way(folder, &paths::resolve_folder(&member.path)));
    }
    Ok(())
}

fn planned_path(draft: &Draft, user: FileId, found: &Found) -> PathBuf {
    let today = paths::resolve_folder(&found.path);
    let member = draft
        .plan
        .file_of(&found.image, draft.file(user).member.distribution);
    match member.map(|member| &draft.file(member).member) {
        Some(member) if member.setting == Setting::Loose => {
            member.folders[0].join(path_of(file_name(&today)))
        }
        _ => draft.set.moved(&today).unwrap_or(today),
    }
}
