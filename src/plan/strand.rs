//! Refusing to break a file that is not edited but will live with those that are.

use std::sync::Arc;

use foldhash::HashSet;

use super::draft::{Draft, View};
use super::{Member, Setting};
use crate::edit::Fate;
use crate::elf::{Image, Key, Symbol};
use crate::error::Result;
use crate::loader::{ObjectId, Process};
use crate::name::readable;
use crate::text::{file_name, path_of, quote_path, show};

pub(super) fn check(draft: &mut Draft) -> Result<()> {
    let changes_interface =
        |file: &super::FilePlan| file.edits.touches_symbols() || file.new_soname().is_some();
    let changed: Vec<usize> = (0..draft.files.len())
        .filter(|&file| changes_interface(&draft.files[file]))
        .collect();
    if changed.is_empty() {
        return Ok(());
    }
    changed
        .iter()
        .for_each(|&file| warn_of_split_variables(draft, file));
    let mut faults = Vec::new();
    let mut seen = HashSet::default();
    for (file, view) in draft.views.iter().enumerate() {
        for &id in view
            .scope
            .iter()
            .filter(|&&id| draft.file_at(file, id).is_none())
        {
            let (image, path) = (view.image(id), &view.process.objects[id].path);
            if !draft.catalogue.is_runtime_library(image) && seen.insert(image.file.inode()) {
                let harm = harm(
                    draft,
                    &changed,
                    &View::new(Arc::clone(&view.process), id),
                    false,
                );
                faults.extend(harm.map(|harm| {
                    (
                        show(path),
                        harm,
                        format!("name {} as an input too", quote_path(path)),
                    )
                }));
            }
        }
    }
    for bystander in draft
        .set
        .bystanders
        .iter()
        .filter(|other| may_be_harmed(draft, &changed, other))
    {
        let process = Process::of(draft.loader, &bystander.path, &bystander.image)?;
        let next = match bystander.setting {
            Setting::Loose => format!(
                "name {} as an input too, or write copies with -o",
                quote_path(&bystander.path)
            ),
            _ => "let --include and --exclude take it in".into(),
        };
        faults.extend(
            harm(
                draft,
                &changed,
                &View::new(Arc::new(process), ObjectId::FIRST),
                true,
            )
            .map(|h| (show(&bystander.label), h, next)),
        );
    }
    faults.into_iter().try_for_each(|(file, harm, next)| {
        draft.refuse(file, format!("would be stranded: {harm}"), next)
    })
}

/// A quick test that spares a folder of thousands the search for everyone's dependencies.
fn may_be_harmed(draft: &Draft, changed: &[usize], other: &Member) -> bool {
    draft.file_of(&other.image).is_none()
        && (changed
            .iter()
            .any(|&file| is_needed_by(other, &draft.files[file].member))
            || other
                .image
                .imports()
                .any(|symbol| loser(draft, changed, &symbol).is_some()))
}

fn is_needed_by(user: &Member, library: &Member) -> bool {
    let names = [library.image.name(), file_name(&library.path)];
    user.image
        .linkage
        .libraries()
        .any(|needed| names.contains(&&needed[..]) || names.contains(&file_name(path_of(needed))))
}

/// An inline function's static variable is one for all the files that define it, until it goes private in one of them,
/// or stops being UNIQUE.
fn warn_of_split_variables(draft: &mut Draft, file: usize) {
    let (plan, view) = (&draft.files[file], &draft.views[file]);
    let dependencies = view.process.needs(view.id).map(|id| view.image(id));
    let users = draft
        .set
        .bystanders
        .iter()
        .filter(|other| plan.beside.is_none() && is_needed_by(other, &plan.member));
    let (members, outsiders): (Vec<_>, Vec<_>) = dependencies
        .chain(users.map(|other| &*other.image))
        .partition(|other| draft.file_of(other).is_some());
    let image = &plan.member.image;
    let split = |bare: Symbol| {
        let edit = plan.edits.symbol(bare.index);
        let is_candidate = bare.is_defined()
            && bare.is_data()
            && bare.is_vague()
            && (edit.fate != Fate::Keep || edit.weaken);
        let symbol = is_candidate
            .then(|| image.symbol(bare.index))
            .filter(|symbol| symbol.is_variable() && !draft.catalogue.is_plain_runtime(symbol))?;
        let (key, name) = (Key::new(symbol.name), || readable(symbol.name));
        let sharer = |others: &[&Image]| {
            others
                .iter()
                .find(|other| other.defines(&key))
                .map(|other| show(other.name()))
        };
        if let Some(other) = sharer(&outsiders).filter(|_| edit.fate != Fate::Keep) {
            return Some(format!(
                "it no longer shares {} with {other}; if they must, name that as an input too",
                name()
            ));
        }
        let other =
            sharer(&members).filter(|_| edit.weaken && !edit.defer && !image.is_program())?;
        Some(format!(
            "as WEAK, {} may differ between it and other users of {other} under RTLD_LOCAL",
            name()
        ))
    };
    let warning = image.unnamed_symbols().find_map(split);
    if let Some(warning) = warning {
        draft.warn(file, warning);
    }
}

/// The member that exports an import's name, and will not.
fn loser(draft: &Draft, changed: &[usize], import: &Symbol) -> Option<usize> {
    let key = Key::new(import.name);
    changed
        .iter()
        .copied()
        .filter(|&file| draft.files[file].beside.is_none())
        .find(|&file| {
            let (image, edits) = (draft.image(file), &draft.files[file].edits);
            image
                .find(&key, |symbol| {
                    image.is_export(symbol) && edits.symbol(symbol.index).fate != Fate::Keep
                })
                .is_some()
        })
}

/// What the plan would do to the file that `view` shows. If it `shares_folder`, the originals will be gone.
fn harm(draft: &Draft, changed: &[usize], view: &View, shares_folder: bool) -> Option<String> {
    let image = view.image(view.id);
    let member_at = |id| {
        draft
            .file_of(view.image(id))
            .filter(|&file| draft.files[file].beside.is_none())
    };
    let needed: Vec<usize> = view.process.needs(view.id).filter_map(member_at).collect();
    // A dependency elsewhere still finds the original under the old name, which is then loaded twice.
    if let Some(&file) = needed
        .iter()
        .find(|&&file| draft.files[file].new_soname().is_some())
    {
        return Some(format!(
            "it needs {}, which gets another name",
            show(draft.image(file).name())
        ));
    }
    for import in view.imports() {
        let symbol = image.symbol(import.symbol);
        let lost = match import.provider {
            Some(found) => member_at(found.object).filter(|&file| {
                let edit = draft.files[file].edits.symbol(found.symbol);
                edit.fate != Fate::Keep
                    || edit.versym.is_some() && image.version(symbol.versym).node().is_some()
            }),
            None => loser(draft, changed, &symbol).filter(|_| view.missing().next().is_none()),
        };
        if let Some(file) = lost {
            return Some(format!(
                "it imports {} from {}",
                readable(symbol.name),
                draft.label(file)
            ));
        }
    }
    // It would get the original through its own DT_NEEDED, and the private copy through the member's.
    let private = |id| {
        draft
            .file_of(view.image(id))
            .filter(|&file| draft.files[file].private)
    };
    let provider = view
        .process
        .needs(view.id)
        .find_map(private)
        .filter(|_| shares_folder)?;
    let user = needed
        .into_iter()
        .find(|&file| draft.needs(file, provider))?;
    Some(format!(
        "it uses both {} and {}, of which that gets a private copy",
        draft.label(user),
        show(draft.image(provider).name())
    ))
}
