//! `hide` and `rename`: the pipeline from a selection to each symbol's fate.

use foldhash::HashSet;
use oxc_index::IndexVec;
use rayon::prelude::*;

use super::draft::Draft;
use super::follow::{self, Follow};
use super::share::{self, Place, Sharing};
use super::{Isolation, Member, SonameChange, bind, lookups, soname, tag, twins, versions};
use crate::edit::{Fate, TagId};
use crate::elf::{Symbol, SymbolId, VERSYM_GLOBAL};
use crate::error::Result;
use crate::name::readable;
use crate::select::{Choice, Selector};
use crate::text::{count, list};

pub(super) fn hide(
    draft: &mut Draft,
    options: &Isolation,
    on_copy: &dyn Fn(&Member),
) -> Result<()> {
    let selector = Selector::new(&options.select, draft.catalogue)?;
    if !options.no_follow {
        Follow::new(&selector, &options.select.private, on_copy).run(draft)?;
        twins::share_privacy(draft);
    }
    isolate(draft, options, &selector, Fate::Hide)
}

pub(super) fn rename(draft: &mut Draft, options: &Isolation) -> Result<()> {
    isolate(
        draft,
        options,
        &Selector::new(&options.select, draft.catalogue)?,
        Fate::Rename(TagId::new(0)),
    )
}

/// `lone` is the fate of a selected definition that no other file uses.
fn isolate(draft: &mut Draft, options: &Isolation, selector: &Selector, lone: Fate) -> Result<()> {
    draft.notes.extend(selector.notes.iter().cloned());
    let choices: Vec<_> = (0..draft.files.len())
        .into_par_iter()
        .map(|file| follow::choose(draft, selector, file))
        .collect();
    let mut sharing = share::analyse(draft, &choices);
    settle_outside_imports(draft, &mut sharing, options.no_follow)?;
    assign_fates(draft, &sharing, lone);
    twins::share_fates(draft);
    if options.soname_suffix.is_none() {
        soname::guard_common(draft, lone == Fate::Hide && !options.no_follow);
    }

    let binds_only = options.bind_self && !options.select.has_selector();
    if !binds_only
        && draft
            .files
            .iter()
            .all(|file| !file.private && !file.edits.touches_symbols())
    {
        let (cause, next) = selector.explain_nothing(draft.images());
        let cause = draft
            .warnings
            .iter()
            .fold(cause, |cause, warning| format!("{cause}\n  {warning}"));
        draft.nothing_selected(cause, next)?;
    } else {
        draft
            .warnings
            .extend(selector.idle_arguments(draft.images()));
    }

    draft
        .files
        .iter_mut()
        .for_each(|file| file.edits.keep_names = options.keep_names);
    tag::apply(draft, options);
    bind::spared(draft, selector, &choices);
    bind::entry_points(draft);
    if options.bind_self {
        bind::functions(draft);
    }
    if let Some(suffix) = &options.soname_suffix {
        soname::set(draft, &SonameChange::Suffix(suffix.clone()), &[])?;
    }
    soname::set_private(draft);
    if let Some(node) = &options.node {
        put_under_node(draft, node, &choices, &sharing, lone == Fate::Hide)?;
    }
    warn(draft, &sharing);
    Ok(())
}

fn settle_outside_imports(draft: &mut Draft, sharing: &mut Sharing, tolerate: bool) -> Result<()> {
    let mut outside: Vec<Vec<SymbolId>> = vec![Vec::new(); draft.files.len()];
    for place in std::mem::take(&mut sharing.outside) {
        // A weak import that is null today must stay null beside a library that defines it.
        if is_null(draft, place) && !tolerate {
            sharing.shared.push((place, 0));
        } else {
            outside[place.file].push(place.symbol);
        }
    }
    let mut files = outside.iter().enumerate();
    files.try_for_each(|(file, imports)| {
        follow::check_outside_imports(draft, file, imports, tolerate)
    })
}

/// Whether an import is weak, and nothing defines it.
fn is_null(draft: &Draft, Place { file, symbol }: Place) -> bool {
    let view = &draft.views[file];
    // A foreign machine's C library is often not at hand, and defines nothing that was selected.
    let sees_all = || {
        view.missing()
            .all(|name| draft.catalogue.names_runtime_library(name))
    };
    draft.image(file).unnamed_symbol(symbol).is_vague()
        && view
            .import(symbol)
            .is_some_and(|import| import.provider.is_none())
        && sees_all()
}

fn assign_fates(draft: &mut Draft, sharing: &Sharing, lone: Fate) {
    let shared = sharing
        .shared
        .iter()
        .map(|&(place, copy)| (place, Fate::Rename(TagId::new(copy.into()))));
    for (place, fate) in sharing
        .lone
        .iter()
        .map(|&place| (place, lone))
        .chain(shared)
    {
        draft.files[place.file].set_fate(place.symbol, fate);
    }
    for place in sharing.deferred.iter().filter(|_| lone == Fate::Hide) {
        let edit = draft.files[place.file].edits.symbol_mut(place.symbol);
        (edit.defer, edit.versym) = (true, Some(VERSYM_GLOBAL));
    }
}

/// The node takes what is still exported of the selection and, after `hide`, the inputs' unversioned API.
fn put_under_node(
    draft: &mut Draft,
    node: &str,
    choices: &[IndexVec<SymbolId, Choice>],
    sharing: &Sharing,
    with_api: bool,
) -> Result<()> {
    // Only with no version does an override fit the references of the library that it overrides.
    let name = |place: &Place| draft.image(place.file).symbol(place.symbol).name.to_vec();
    let overrides: HashSet<Vec<u8>> = sharing.overridden.iter().map(name).collect();
    for (file, choices) in choices.iter().enumerate() {
        let (image, edits, catalogue) =
            (draft.image(file), &draft.files[file].edits, draft.catalogue);
        let takes_api = with_api
            && !draft.files[file].private
            && !catalogue.is_runtime_library(image)
            && edits.touches_symbols();
        let goes = |symbol: &Symbol| match edits.symbol(symbol.index).fate {
            Fate::Hide => false,
            Fate::Rename(_) => !edits.symbol(symbol.index).defer,
            Fate::Keep => {
                let is_api = || {
                    image.version(symbol.versym).node().is_none()
                        && !catalogue.is_left_alone(symbol.name)
                        && !catalogue.is_plain_runtime(symbol)
                        && !overrides.contains(symbol.name)
                };
                takes_api && (choices[symbol.index] == Choice::Spared || is_api())
            }
        };
        let symbols: Vec<SymbolId> = image
            .exports()
            .filter(goes)
            .map(|symbol| symbol.index)
            .collect();
        versions::put_under(draft, file, &symbols, node.as_bytes())?;
    }
    versions::carry(draft, &[])
}

fn warn(draft: &mut Draft, sharing: &Sharing) {
    for file in 0..draft.files.len() {
        let image = draft.image(file);
        let mine = sharing.overridden.iter().filter(|place| place.file == file);
        let overridden: Vec<_> = mine
            .map(|&Place { symbol, .. }| readable(image.symbol(symbol).name))
            .collect();
        let edits = &draft.files[file].edits;
        let hides = edits.count(|edit| edit.fate == Fate::Hide) > 0;
        let emptied = hides
            && !image.is_program()
            && image
                .exports()
                .all(|s| edits.symbol(s.index).fate == Fate::Hide);
        if !overridden.is_empty() {
            let (number, some) = (
                count(overridden.len(), "name"),
                list(overridden.iter().take(3)),
            );
            draft.warn(
                file,
                format!("{number} that its user defines too will stay public, to keep the override: {some}"),
            );
        }
        if let Some(place) = sharing.ambiguous.iter().find(|place| place.file == file) {
            let name = readable(draft.image(file).symbol(place.symbol).name);
            let cause = "which several libraries define, and will work with the first of those inputs alone";
            draft.warn(
                file,
                format!("it imports {name}, {cause}; `set-needed --add LIB` says which is its own"),
            );
        }
        if emptied && !draft.files[file].private {
            draft.warn(
                file,
                "no export is left; spare its API with --keep, or name its users as inputs too",
            );
        }
        lookups::warn(draft, file);
    }
}
