//! `hide` and `rename`: the pipeline from a selection to each symbol's fate.

use rayon::prelude::*;
use sha2::{Digest, Sha256};

use super::draft::Draft;
use super::follow::{self, Follow};
use super::select::{Choice, Selector};
use super::share::{self, Place, Sharing};
use super::{Fate, Isolation, Member, SonameChange, bind, lookups, soname, variants, versions};
use crate::elf::Table;
use crate::error::Result;
use crate::name::{Glob, readable};
use crate::text::{count, file_name, list, quote, show};

pub(super) fn hide(draft: &mut Draft, options: &Isolation, on_copy: &dyn Fn(&Member)) -> Result<()> {
    let selector = Selector::new(&options.select, draft.catalogue)?;
    if !options.no_follow {
        let private: Vec<_> = options.select.private.iter().map(|pattern| Glob::new(pattern)).collect();
        refuse_missing_private(draft, &private)?;
        Follow { selector: &selector, private: private.clone(), on_copy }.run(draft)?;
        variants::share_privacy(draft);
        for (glob, pattern) in private.iter().zip(&options.select.private) {
            let names = draft
                .files
                .iter()
                .filter(|file| file.private)
                .flat_map(|file| [file.member.image.name(), file_name(&file.member.path)]);
            if !{ names }.any(|name| glob.matches(name)) {
                draft.warnings.push(format!("--private {} matches no library that an input needs", quote(pattern)));
            }
        }
    }
    isolate(draft, options, &selector, Fate::Hide)
}

pub(super) fn rename(draft: &mut Draft, options: &Isolation) -> Result<()> {
    isolate(draft, options, &Selector::new(&options.select, draft.catalogue)?, Fate::Rename(0))
}

/// `lone` is the fate of a selected definition that no other file uses.
fn isolate(draft: &mut Draft, options: &Isolation, selector: &Selector, lone: Fate) -> Result<()> {
    draft.notes.extend(selector.notes.iter().cloned());
    let choices: Vec<_> =
        (0..draft.files.len()).into_par_iter().map(|file| follow::choose(draft, selector, file)).collect();
    let mut sharing = share::analyse(draft, &choices);
    settle_outside_imports(draft, &mut sharing, options.no_follow)?;
    let fates = sharing.lone.iter().map(|&place| (place, lone));
    for (place, fate) in fates.chain(sharing.shared.iter().map(|&(place, copy)| (place, Fate::Rename(copy)))) {
        let is_unique = draft.image(place.file).unnamed_symbol(place.symbol).is_unique();
        let edit = draft.files[place.file].edits.symbol_mut(place.symbol);
        (edit.fate, edit.weaken) = (fate, is_unique && fate != Fate::Hide);
    }
    for place in sharing.deferred.iter().filter(|_| lone == Fate::Hide) {
        let edit = draft.files[place.file].edits.symbol_mut(place.symbol);
        (edit.defer, edit.versym) = (true, Some(1));
    }
    variants::share_fates(draft);
    let binds_only = options.bind_self && !options.select.has_selector();
    if !binds_only && draft.files.iter().all(|file| !file.private && !file.edits.touches_symbols()) {
        let (cause, next) = selector.explain_nothing(draft.files.iter().map(|file| &*file.member.image));
        let cause = draft.warnings.iter().fold(cause, |cause, warning| format!("{cause}\n  {warning}"));
        draft.nothing_selected(cause, next)?;
    }
    apply_tag(draft, options);
    bind::spared(draft, selector, &choices);
    bind::entry_points(draft);
    if options.bind_self {
        bind::functions(draft);
    }
    if let Some(suffix) = &options.soname_suffix {
        soname::set(draft, &SonameChange::Suffix(suffix.clone()), &[])?;
    }
    if let Some(node) = &options.node {
        put_under_node(draft, node, &choices, lone == Fate::Hide)?;
    }
    warn(draft, &sharing);
    Ok(())
}

fn refuse_missing_private(draft: &mut Draft, globs: &[Glob]) -> Result<()> {
    for file in 0..draft.files.len() {
        let missing = draft.views[file].missing().find(|name| globs.iter().any(|glob| glob.matches(name)));
        if let Some(cause) = missing.map(|name| format!("its dependency {} was not found", show(name))) {
            draft.refuse(
                draft.label(file),
                cause,
                "say where it is with --library-path DIR or --sysroot DIR".into(),
            )?;
        }
    }
    Ok(())
}

fn settle_outside_imports(draft: &mut Draft, sharing: &mut Sharing, tolerate: bool) -> Result<()> {
    let mut outside: Vec<Vec<usize>> = vec![Vec::new(); draft.files.len()];
    for place in std::mem::take(&mut sharing.outside) {
        let view = &draft.views[place.file];
        let is_null = draft.image(place.file).unnamed_symbol(place.symbol).is_vague()
            && view.import(place.symbol).is_some_and(|import| import.provider.is_none())
            // A foreign machine's C library is often not at hand, and defines nothing that was selected.
&& view.missing().all(|name| draft.catalogue.names_runtime_library(name));
        // A weak import that is null today must stay null beside a library that defines it.
        if is_null && !tolerate { sharing.shared.push((place, 0)) } else { outside[place.file].push(place.symbol) }
    }
    let mut files = outside.iter().enumerate();
    files.try_for_each(|(file, imports)| follow::check_outside_imports(draft, file, imports, tolerate))
}

fn apply_tag(draft: &mut Draft, options: &Isolation) {
    let renames = |file: &super::FilePlan| file.edits.count(|edit| matches!(edit.fate, Fate::Rename(_))) > 0;
    let involved: Vec<usize> =
        (0..draft.files.len()).filter(|&f| draft.files[f].private || renames(&draft.files[f])).collect();
    draft.files.iter_mut().for_each(|file| file.edits.keep_names = options.keep_names);
    if involved.is_empty() {
        return;
    }
    let tag = options.tag.clone().unwrap_or_else(|| default_tag(draft, &involved));
    for file in involved {
        draft.files[file].edits.tag.clone_from(&tag);
        // An input takes the user's own suffix instead, if there is one.
        if draft.files[file].private && (options.soname_suffix.is_none() || draft.files[file].beside.is_some()) {
            soname::add_suffix(&mut draft.files[file], tag.as_bytes());
        }
    }
    draft.tag = Some(tag);
}

/// A hash of who shares which names. Two packagers who isolate one libLLVM keep different names of it, so their
/// copies must not answer to one SONAME. It is made of letters, which every demangler takes as a suffix.
fn default_tag(draft: &Draft, involved: &[usize]) -> String {
    let identity = |&file: &usize| {
        let (image, edits, mut hash) = (draft.image(file), &draft.files[file].edits, Sha256::new());
        hash.update((image.bytes().len() as u64).to_le_bytes());
        match image.build_id() {
            Some(id) => hash.update(id),
            None => [Table::Symbols, Table::Strings].iter().for_each(|&table| hash.update(image.table_bytes(table))),
        }
        for index in (0..image.symbol_count()).filter(|&index| edits.symbol(index).fate != Fate::Hide) {
            hash.update([0, u8::from(edits.symbol(index).fate == Fate::Keep)]);
            hash.update(image.symbol(index).name);
        }
        hash.finalize()
    };
    let mut identities: Vec<_> = involved.iter().map(identity).collect();
    identities.sort_unstable();
    let digest = identities.iter().fold(Sha256::new(), Digest::chain_update).finalize();
    digest[..8].iter().map(|byte| char::from(b'a' + byte % 26)).collect()
}

/// The node takes what is still exported of the selection and, after `hide`, the inputs' unversioned API.
fn put_under_node(draft: &mut Draft, node: &str, choices: &[Vec<Choice>], with_api: bool) -> Result<()> {
    for (file, choices) in choices.iter().enumerate() {
        let (image, edits, catalogue) = (draft.image(file), &draft.files[file].edits, draft.catalogue);
        let takes_api =
            with_api && !draft.files[file].private && !catalogue.is_runtime_library(image) && edits.touches_symbols();
        let goes = |symbol: &crate::elf::Symbol| match edits.symbol(symbol.index).fate {
            Fate::Hide => false,
            Fate::Rename(_) => !edits.symbol(symbol.index).defer,
            Fate::Keep => {
                let is_api = || {
                    image.version(symbol.versym).node().is_none()
                        && !catalogue.is_left_alone(symbol.name)
                        && !catalogue.is_plain_runtime(symbol)
                };
                takes_api && (choices[symbol.index] == Choice::Spared || is_api())
            }
        };
        let symbols: Vec<usize> = image.exports().filter(goes).map(|symbol| symbol.index).collect();
        versions::put_under(draft, file, &symbols, node.as_bytes())?;
    }
    versions::carry(draft, &[])
}

fn warn(draft: &mut Draft, sharing: &Sharing) {
    for file in 0..draft.files.len() {
        let image = draft.image(file);
        let mine = sharing.overridden.iter().filter(|place| place.file == file);
        let overridden: Vec<_> = mine.map(|&Place { symbol, .. }| readable(image.symbol(symbol).name)).collect();
        let edits = &draft.files[file].edits;
        let hides = edits.count(|edit| edit.fate == Fate::Hide) > 0;
        let emptied = hides && !image.is_program() && image.exports().all(|s| edits.symbol(s.index).fate == Fate::Hide);
        if !overridden.is_empty() {
            let (number, some) = (count(overridden.len(), "name"), list(overridden.iter().take(3)));
            draft.warn(
                file,
                format!("{number} that its user defines too will stay public, to keep the override: {some}"),
            );
        }
        if emptied && !draft.files[file].private {
            draft.warn(file, "no export is left; spare its API with --keep, or name its users as inputs too");
        }
        lookups::warn(draft, file);
    }
}
