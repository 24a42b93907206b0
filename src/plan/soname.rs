//! SONAMEs, and everything that repeats them.

use foldhash::HashMap;
use indexmap::IndexSet;

use super::draft::{Draft, Import};
use super::{FilePlan, Setting, SonameChange, needed, twins};
use crate::edit::Fate;
use crate::error::{Error, Result};
use crate::name::Glob;
use crate::text::{file_name, list, path_of, show};
use crate::{loader, paths};

/// A library's name without any folder, split before `.so`.
fn split(name: &[u8]) -> (&[u8], &[u8]) {
    let name = name.rsplit(|&byte| byte == b'/').next().unwrap_or(name);
    let is_extension = |&at: &usize| matches!(name.get(at + 3), None | Some(b'.'));
    name.split_at(
        memchr::memmem::find_iter(name, b".so")
            .find(is_extension)
            .unwrap_or(name.len()),
    )
}

fn current_name(file: &FilePlan) -> &[u8] {
    file.edits
        .linkage
        .soname
        .as_deref()
        .unwrap_or(file_name(&file.member.path))
}

/// `libfoo.so.1` with `x` is `libfoo-x.so.1`. A name that has the suffix already stays.
fn add_suffix(file: &mut FilePlan, suffix: &[u8]) {
    let (stem, extension) = split(current_name(file));
    let suffix = [b"-", suffix.strip_prefix(b"-").unwrap_or(suffix)].concat();
    let name = [
        stem,
        if stem.ends_with(&suffix) {
            b""
        } else {
            &suffix
        },
        extension,
    ]
    .concat();
    rename(file, name);
}

/// A member that keeps a SONAME such as libz.so.1 gives way to any other file of that name in the process, which lacks
/// the renamed symbols. In a package it is a bundled copy, and `may_privatise` lets it take the tag.
pub(super) fn guard_common(draft: &mut Draft, may_privatise: bool) {
    for file in 0..draft.files.len() {
        let (plan, image, catalogue) = (&draft.files[file], draft.image(file), draft.catalogue);
        let Some(soname) = image.linkage.soname.as_ref().filter(|_| !plan.private) else {
            continue;
        };
        let serves = |user: usize| {
            let is_renamed = |import: &&Import| {
                matches!(
                    draft.files[user].edits.symbol(import.symbol).fate,
                    Fate::Rename(_)
                )
            };
            draft.files[user].edits.touches_symbols()
                && draft.views[user]
                    .imports()
                    .iter()
                    .filter(is_renamed)
                    .any(|import| {
                        draft
                            .provider(user, import)
                            .is_some_and(|found| found.0 == file)
                    })
        };
        let system = || {
            draft
                .loader
                .system(soname, image.machine, draft.views[file].process.musl)
        };
        let is_common = || {
            catalogue.is_stable_library(image)
                || catalogue.origin_of_library(image).is_some()
                || system().is_some_and(|found| found.image.file.inode() != image.file.inode())
        };
        if !plan.edits.touches_symbols() || !is_common() || !(0..draft.files.len()).any(serves) {
            continue;
        }
        let risk = format!(
            "another {} in the process would take its place, and lack the renamed symbols",
            show(soname)
        );
        if may_privatise && plan.member.setting != Setting::Loose && !catalogue.is_c_library(image)
        {
            draft.files[file].private = true;
            draft.files[file]
                .reasons
                .push(format!("private copy: {risk}"));
        } else {
            draft.warn(file, format!("{risk}; --soname-suffix prevents that"));
        }
    }
    twins::share_privacy(draft);
}

/// Gives each private library a SONAME that neither its original nor another build has: by the tag, unless it has a
/// new one already, and then by a number.
pub(super) fn set_private(draft: &mut Draft) {
    let (firsts, tag) = (twins::firsts(draft), draft.tag.clone().unwrap_or_default());
    let mut builds: HashMap<_, IndexSet<usize>> = HashMap::default();
    for (file, first) in draft
        .files
        .iter_mut()
        .zip(firsts)
        .filter(|(file, _)| file.private)
    {
        let (stem, extension) = split(current_name(file));
        let stem = if file.new_soname().is_some() {
            stem.to_vec()
        } else {
            [stem, b"-", tag.as_bytes()].concat()
        };
        let namesakes = builds
            .entry((file.member.image.machine.name, [&stem, extension].concat()))
            .or_default();
        let number = match namesakes.insert_full(first).0 {
            0 => String::new(),
            earlier => format!("-{}", earlier + 1),
        };
        let name = [&stem, number.as_bytes(), extension].concat();
        rename(file, name);
    }
}

fn rename(file: &mut FilePlan, name: Vec<u8>) {
    let linkage = &mut file.edits.linkage;
    if linkage.soname.as_ref() != Some(&name) {
        // RPM's Provides reads the base version.
        linkage
            .definitions
            .iter_mut()
            .filter(|node| node.is_base())
            .for_each(|base| base.name.clone_from(&name));
        linkage.soname = Some(name);
    }
}

pub(super) fn set(draft: &mut Draft, change: &SonameChange, only: &[Vec<u8>]) -> Result<()> {
    let only: Vec<_> = only.iter().map(|pattern| Glob::new(pattern)).collect();
    let needed = draft.needed_files();
    let is_chosen = |&file: &usize| {
        let FilePlan { member, beside, .. } = &draft.files[file];
        let names = [
            member.image.name(),
            file_name(&member.path),
            crate::text::bytes_of(&member.label),
        ];
        match member.setting {
            _ if draft.request.verbatim => member.image.header.e_type == object::elf::ET_DYN,
            _ if member.image.is_program() || beside.is_some() => false,
            _ if !only.is_empty() => only
                .iter()
                .any(|glob| names.iter().any(|name| glob.matches(name))),
            Setting::Loose => true,
            _ => is_linked_by_name(draft, file, needed[file]),
        }
    };
    let chosen: Vec<usize> = (0..draft.files.len()).filter(is_chosen).collect();
    match change {
        _ if chosen.is_empty() && !draft.request.verbatim => {
            let names = list(
                draft
                    .files
                    .iter()
                    .take(8)
                    .map(|file| show(file.member.image.name())),
            );
            let cause = format!("no shared library is selected for a new SONAME among {names}");
            return draft.nothing_selected(cause, "name a library, or widen --only".into());
        }
        SonameChange::Name(name) if chosen.len() > 1 && !draft.request.verbatim => {
            let names = list(chosen.iter().take(8).map(|&file| draft.label(file)));
            return Err(Error::usage(
                format!("{names} cannot all be named {}", show(name)),
                "choose one with --only GLOB",
            ));
        }
        SonameChange::Name(name) => chosen
            .iter()
            .for_each(|&file| rename(&mut draft.files[file], name.clone())),
        SonameChange::Suffix(suffix) => chosen
            .iter()
            .for_each(|&file| add_suffix(&mut draft.files[file], suffix.as_bytes())),
    }
    Ok(())
}

/// In a tree, a plugin or a Python module is opened by its file name, and the runtime is not ours to rename.
fn is_linked_by_name(draft: &Draft, file: usize, is_needed: bool) -> bool {
    let image = draft.image(file);

    let is_library = image.linkage.soname.is_some()
        && file_name(path_of(image.name())).starts_with(b"lib")
        && !image
            .exports()
            .any(|symbol| symbol.name.starts_with(b"PyInit_"));
    !draft.catalogue.is_runtime_library(image) && (is_library || is_needed)
}

/// Makes every member's DT_NEEDED, filtees and version needs follow the new names.
pub(super) fn carry(draft: &mut Draft) {
    for file in 0..draft.files.len() {
        let (view, linkage) = (&draft.views[file], &draft.files[file].edits.linkage);
        let new_name = |old: &Vec<u8>| {
            let id = view.process.named(view.id, old)?;
            let provider = &draft.files[draft.file_at(file, id)?];
            // A path, which a library with no SONAME leaves in its users, would still lead to the original.
            let is_stale_path = || {
                old.contains(&b'/')
                    && !loader::mentions_origin(old)
                    && provider.edits.touches_symbols()
                    && !provider
                        .member
                        .folders
                        .contains(&paths::resolve(paths::folder(
                            &view.process.objects[id].path,
                        )))
            };
            let new = provider
                .new_soname()
                .or_else(|| is_stale_path().then(|| file_name(&provider.member.path)))?;
            Some((old.clone(), new.to_vec()))
        };
        let renames: Vec<_> = linkage
            .libraries()
            .chain(linkage.needs.iter().map(|need| &need.file))
            .filter_map(new_name)
            .collect();
        let dependencies = view.process.objects[view.id]
            .dependencies
            .iter()
            .filter(|needed| !needed.name.contains(&b'/'));
        let names: Vec<_> = dependencies
            .filter_map(|needed| Some((draft.file_at(file, needed.object?)?, needed.name.clone())))
            .collect();
        names
            .into_iter()
            .for_each(|(provider, name)| draft.files[provider].needed_as.push(name));
        needed::replace(&mut draft.files[file].edits.linkage, &renames);
    }
}
