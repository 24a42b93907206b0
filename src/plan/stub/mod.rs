//! Which libraries become stubs, and what does each stub need to know?
//!
//! To the loader's model a planned stub is its library, as it is once the first call has opened it. So the comparison
//! holds it to the same libraries as any other file. What cannot pass through a stub is refused before (`limits`), and
//! the real file joins the plan afterwards (`real_files`), so that no correction can edit it.

mod limits;
mod place;
mod real_files;
mod remarks;
mod sharing;

use std::collections::BTreeSet;
use std::sync::Arc;

pub use real_files::add_real_files;
pub use remarks::{StubLoss, StubNote, StubRefusal};

use super::draft::Draft;
use super::request::StubOptions;
use crate::edit::{FileId, Location, Stub};
use crate::error::{Error, Result};
use crate::name::Glob;
use crate::remark::Remark;
use crate::text::{file_name, show};
use crate::world::Setting;

pub(super) fn run(draft: &mut Draft, options: &StubOptions) -> Result<()> {
    let chosen = choose(draft, options)?;
    if options.target.is_some() && chosen.len() > 1 {
        return Err(Error::of(StubRefusal::OneTargetForMany));
    }
    for &file in &chosen {
        match Stub::of(draft.image(file)) {
            Some(earlier) => keep(draft, file, &earlier, options)?,
            None => plan_one(draft, file, options, &chosen)?,
        }
    }
    Ok(())
}

fn choose(draft: &Draft, options: &StubOptions) -> Result<Vec<FileId>> {
    let members = draft.set.members.iter();
    let real_files: Vec<_> = members
        .filter_map(|it| Stub::library_of(&it.path, &it.image))
        .collect();
    let mut libraries = draft.targets();
    libraries.retain(|&file| {
        let image = draft.image(file);
        !image.is_program()
            && draft.file(file).beside.is_none()
            && !real_files.contains(&image.file.inode())
    });
    let subject = match draft.targets()[..] {
        [only] => draft.label(only),
        _ => show("the inputs"),
    };
    let allows_empty = draft.request.allow_empty || draft.step.is_some_and(|step| step.allow_empty);
    let mut chosen = Vec::new();
    for pattern in &options.only {
        let glob = Glob::new(pattern);
        let matches = |file: &&FileId| {
            let member = &draft.file(**file).member;
            glob.matches(member.image.name()) || glob.matches(file_name(&member.label))
        };
        let known = chosen.len();
        chosen.extend(libraries.iter().filter(matches));
        if chosen.len() == known && !allows_empty {
            return Err(Error::refused(
                &subject,
                StubRefusal::NoMatch(show(pattern)),
            ));
        }
    }
    if options.only.is_empty() {
        // Beside a library that is named, a folder holds its users.
        chosen.clone_from(&libraries);
        chosen.retain(|&file| draft.file(file).member.setting == Setting::Loose);
        if chosen.is_empty() && libraries.len() > 1 {
            let names = libraries.iter().map(|&file| show(draft.image(file).name()));
            return Err(Error::refused(
                &subject,
                StubRefusal::SeveralLibraries(names.collect()),
            ));
        } else if libraries.is_empty() && !allows_empty {
            return Err(Error::refused(&subject, StubRefusal::NoLibrary));
        } else if chosen.is_empty() {
            chosen = libraries;
        }
    }
    chosen.sort_unstable();
    chosen.dedup();
    Ok(chosen)
}

/// A stub that is as it is asked to be stays.
fn keep(draft: &mut Draft, file: FileId, earlier: &Stub, options: &StubOptions) -> Result<()> {
    let has_target = match &options.target {
        Some(typed) => place::of_target(draft, file, typed)? == earlier.target,
        None => matches!(earlier.target, Location::Relative(_)),
    };
    let label = draft.label(file);
    if !has_target
        || (earlier.namespace, earlier.if_missing) != (options.namespace, options.if_missing)
    {
        let target = show(earlier.target.text());
        return Err(Error::refused(&label, StubRefusal::OtherStub { target }));
    }
    draft
        .plan
        .notes
        .push(Remark::about(&label, StubNote::AlreadyStub));
    Ok(())
}

fn plan_one(
    draft: &mut Draft,
    file: FileId,
    options: &StubOptions,
    chosen: &[FileId],
) -> Result<()> {
    limits::of_file(draft, file, options)?;
    let mut stub = Stub {
        target: match &options.target {
            Some(typed) => place::of_target(draft, file, typed)?,
            None => Location::Relative(real_files::name_for(&draft.file(file).member)),
        },
        ships_target: options.target.is_none(),
        is_edited: !draft.file(file).is_unchanged(),
        original: None,
        opens_first: Vec::new(),
        namespace: options.namespace,
        shared: Vec::new(),
        runtime_versions: Vec::new(),
        if_missing: options.if_missing,
        left_out: BTreeSet::new(),
    };
    if stub.namespace {
        stub.shared = sharing::libraries(draft, file, options, chosen)?;
        stub.left_out = sharing::foreign_inlines(draft, file, &stub.shared);
        stub.runtime_versions = sharing::runtime_versions(draft, file);
    }
    if stub.ships_target {
        place::keep_surroundings(draft, file, &mut stub)?;
    }
    limits::of_users(draft, file, &stub)?;

    let image = draft.image(file);
    let variables = image.exports().filter(|symbol| symbol.is_data());
    let mut variables: Vec<_> = variables.map(|symbol| show(symbol.name)).collect();
    variables.sort();
    let shown = |names: &[Vec<u8>]| names.iter().map(show).collect::<Vec<_>>();
    let notes = [
        (!variables.is_empty()).then_some(StubNote::VariablesLeftOut(variables)),
        (!stub.left_out.is_empty())
            .then(|| StubNote::InlinesLeftOut(stub.left_out.iter().map(show).collect())),
        (!stub.shared.is_empty()).then(|| StubNote::Shares(shown(&stub.shared))),
        (stub.original.as_ref()).map(|path| StubNote::PrefersOriginal(show(path))),
        (!stub.opens_first.is_empty()).then(|| StubNote::OpensFirst(shown(&stub.opens_first))),
    ];
    let label = draft.label(file);
    let notes = notes.into_iter().flatten();
    draft
        .plan
        .notes
        .extend(notes.map(|note| Remark::about(&label, note)));
    draft.edits(file).stub = Some(Arc::new(stub));
    Ok(())
}
