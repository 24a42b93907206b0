//! SONAMEs, and everything that repeats them.

use std::collections::BTreeMap;

use foldhash::HashMap;
use indexmap::IndexSet;

use crate::edit::FileId;
use crate::error::{Error, Result};
use crate::name::Glob;
use crate::origin::is_module_entry;
use crate::plan::distributions::Owner;
use crate::plan::draft::Draft;
use crate::plan::model::Aspect;
use crate::plan::remarks::{Problem, Warning};
use crate::plan::{FilePlan, SonameChange};
use crate::remark::Remark;
use crate::text::{bytes_of, file_name, path_of, show};
use crate::world::{Member, Setting};

/// A library's name without any folder, cut before `.so`.
struct Parts<'a> {
    stem: &'a [u8],
    extension: &'a [u8],
}

impl<'a> Parts<'a> {
    fn of(file: &'a FilePlan) -> Self {
        let soname = file.edits.linkage.soname.as_deref();
        let name = file_name(soname.map_or(&file.member.path, path_of));
        let mut candidates = memchr::memmem::find_iter(name, b".so");
        let at = candidates.find(|&at| matches!(name.get(at + 3), None | Some(b'.')));
        let (stem, extension) = name.split_at(at.unwrap_or(name.len()));
        Self { stem, extension }
    }

    fn with(&self, suffix: &str) -> Vec<u8> {
        [self.stem, suffix.as_bytes(), self.extension].concat()
    }
}

/// `libfoo.so.1` with `x` is `libfoo-x.so.1`. A name that has the suffix already stays.
fn add_suffix(file: &mut FilePlan, suffix: &str) {
    let parts = Parts::of(file);
    let suffix = format!("-{}", suffix.strip_prefix('-').unwrap_or(suffix));
    let name = parts.with(if parts.stem.ends_with(suffix.as_bytes()) {
        ""
    } else {
        &suffix
    });
    file.edits.linkage.set_soname(name);
}

/// Gives each private library a SONAME that neither its original nor another build has: by its
/// distribution's tag, unless it has a new one already, and then by a number.
pub(in crate::plan) fn name_private(draft: &mut Draft, tags: &BTreeMap<Owner, String>) {
    let mut builds: HashMap<_, IndexSet<FileId>> = HashMap::default();
    for id in draft.ids() {
        let library = draft.plan.library(id);
        let file = &mut draft.plan.files[id];
        if !file.private || draft.settled.contains(&id) {
            continue;
        }
        let mut suffix = String::new();
        if file.new_soname().is_none() {
            suffix = format!("-{}", tags[&file.member.distribution]);
        }
        let parts = Parts::of(file);
        let namesakes = builds.entry((file.member.image.machine.name, parts.with(&suffix)));
        let (earlier, _) = namesakes.or_default().insert_full(library);
        if earlier > 0 {
            suffix += &format!("-{}", earlier + 1);
        }
        let name = parts.with(&suffix);
        file.edits.linkage.set_soname(name);
    }
}

pub(in crate::plan) fn set(
    draft: &mut Draft,
    change: &SonameChange,
    only: &[Vec<u8>],
) -> Result<()> {
    let globs: Vec<Glob> = only.iter().map(|pattern| Glob::new(pattern)).collect();
    let mut chosen = draft.targets();
    let plugins = draft.plugins();
    chosen.retain(|file| {
        is_chosen(draft, *file, &globs) && !(globs.is_empty() && plugins.contains(file))
    });
    let chosen = draft.take_up(chosen, Aspect::Soname);
    if chosen.is_empty() {
        let names = draft
            .images()
            .iter()
            .map(|image| show(image.name()))
            .collect();
        return draft.nothing_selected(Problem::NoLibrary(names));
    }
    for (glob, pattern) in globs.iter().zip(only) {
        if !chosen.iter().any(|&file| is_named(draft.file(file), glob)) && !draft.is_repeated() {
            draft
                .plan
                .warnings
                .push(Remark::of(Warning::IdleOnly(show(pattern))));
        }
    }
    if let SonameChange::Name(name) = change
        && chosen.len() > 1
    {
        let files = chosen.iter().map(|&file| draft.label(file)).collect();
        return Err(Error::of(Problem::OneNameForMany {
            files,
            name: show(name),
        }));
    }
    for file in chosen {
        let keeps_name = is_opened_by_path(draft, file);
        let file = &mut draft.plan.files[file];
        file.keeps_name |= keeps_name;
        match change {
            SonameChange::Name(name) => file.edits.linkage.set_soname(name.clone()),
            SonameChange::Suffix(suffix) => add_suffix(file, suffix),
        }
    }
    Ok(())
}

/// soundfile's `libsndfile_x86_64.so` has the SONAME libsndfile.so.1, by which nothing could ever find it.
fn is_opened_by_path(draft: &Draft, file: FileId) -> bool {
    let Member {
        image,
        path,
        setting,
        ..
    } = &draft.file(file).member;
    *setting != Setting::Loose
        && !draft.world.is_needed(image)
        && !file_name(path).starts_with(image.name())
        && path
            .with_file_name(path_of(image.name()))
            .symlink_metadata()
            .is_err()
}

fn is_chosen(draft: &Draft, id: FileId, only: &[Glob]) -> bool {
    let file = draft.file(id);
    let image = draft.image(id);
    if image.is_program()
        || image.is_forwarder()
        || file.beside.is_some() && (draft.request.fuses() || !draft.settled.contains(&id))
    {
        return false;
    }
    if !only.is_empty() {
        return only.iter().any(|glob| is_named(file, glob));
    }
    file.member.setting == Setting::Loose || is_linked_by_name(draft, id)
}

fn is_named(file: &FilePlan, glob: &Glob) -> bool {
    let member = &file.member;
    let names = [
        member.image.name(),
        file.new_soname().unwrap_or_default(),
        file_name(&member.path),
        bytes_of(&member.label),
    ];
    names.iter().any(|name| glob.matches(name))
}

/// In a tree, a plugin or a module for Python, Java, Tcl or SQLite is opened by its file name, and the runtime is not ours to
/// rename.
fn is_linked_by_name(draft: &Draft, file: FileId) -> bool {
    const MODULE_ENTRIES: [&[u8]; 3] = [b"PyInit_", b"Java_", b"JNI_OnLoad"];
    let image = draft.image(file);
    let is_library = image.linkage.soname.is_some()
        && file_name(path_of(image.name())).starts_with(b"lib")
        && !image.exports().any(|symbol| {
            is_module_entry(image, symbol.name)
                || MODULE_ENTRIES
                    .iter()
                    .any(|start| symbol.name.starts_with(start))
        });
    !draft.catalogue.is_runtime_library(image) && (is_library || draft.world.is_needed(image))
}

/// Makes every member's DT_NEEDED, filtees and version needs follow the new names.
pub(in crate::plan) fn carry(draft: &mut Draft) {
    for user in draft.ids() {
        let mut renames = Vec::new();
        let mut needs = draft.added_needs.get(&user).cloned().unwrap_or_default();
        for dependency in draft.dependencies(user) {
            let provider = dependency
                .object
                .and_then(|object| draft.file_at(user, object));
            needs.extend(provider.map(|provider| (dependency.name.clone(), provider)));
        }
        for (name, provider) in needs {
            let carried = draft.carried.get(&provider);
            let provider = &mut draft.plan.files[provider];
            if let Some(new) = provider.new_soname() {
                let olds = carried.into_iter().chain([&name]);
                renames.extend(olds.map(|old| (old.clone(), new.to_vec())));
            }
            if !name.contains(&b'/') && !provider.needed_as.contains(&name) {
                provider.needed_as.push(name);
            }
        }
        renames.extend(renames_of_indirect_needs(draft, user));
        draft.edits(user).linkage.replace_needed(&renames);
    }
    for (id, file) in draft.plan.files.iter_enumerated() {
        draft
            .carried
            .extend(file.new_soname().map(|new| (id, new.to_vec())));
    }
}

/// A version need may name a library that only a dependency loads.
fn renames_of_indirect_needs(draft: &Draft, user: FileId) -> Vec<(Vec<u8>, Vec<u8>)> {
    let linkage = &draft.image(user).linkage;
    let mut renames = Vec::new();
    for need in linkage
        .needs
        .iter()
        .filter(|need| !linkage.needed.contains(&need.file))
    {
        if let Some(object) = draft
            .process(user)
            .named(draft.home(user).object, &need.file)
            && let Some(provider) = draft.file_at(user, object)
            && let Some(new) = draft.file(provider).new_soname()
        {
            renames.push((need.file.clone(), new.to_vec()));
        }
    }
    renames
}
