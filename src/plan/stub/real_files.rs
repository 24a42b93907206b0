//! The real file that goes with a stub: for a new one, and for an earlier one that any edit copies.

use std::sync::Arc;

use super::remarks::{StubNote, StubRefusal};
use crate::edit::{FileId, Location, Stub};
use crate::error::{Error, Result};
use crate::loader::Loader;
use crate::paths;
use crate::plan::model::{FilePlan, Plan};
use crate::remark::Remark;
use crate::text::{file_name, path_of, show};
use crate::world::{Member, Setting};

/// ldconfig takes only names that start with "lib", so it never points the SONAME's link at this one.
pub(super) fn name_for(library: &Member) -> Vec<u8> {
    [b"real-", file_name(&library.path)].concat()
}

pub fn add_real_files(plan: &mut Plan, loader: &Loader) -> Result<()> {
    for id in plan.files.indices() {
        if let Some(stub) = plan.files[id].edits.stub.clone() {
            add_for_new(plan, id, Arc::unwrap_or_clone(stub))?;
        } else if let Some(stub) = Stub::of(&plan.files[id].member.image) {
            follow(plan, id, &stub, loader)?;
        }
    }
    Ok(())
}

fn add_for_new(plan: &mut Plan, id: FileId, mut stub: Stub) -> Result<()> {
    let FilePlan { member, edits, .. } = &mut plan.files[id];
    // A later step of a recipe may have renamed what it imports.
    let (old, new) = (&member.image.linkage, &edits.linkage);
    let has_new_names = (&old.soname, &old.needed) != (&new.soname, &new.needed);
    if edits.touches_symbols() || has_new_names || edits.fusion.is_some() {
        if !stub.ships_target {
            return Err(Error::refused(&member.label, StubRefusal::Combined));
        }
        (stub.is_edited, stub.original, stub.opens_first) = (true, None, Vec::new());
        edits.stub = Some(Arc::new(stub.clone()));
    }
    if stub.ships_target {
        let path = member.path.with_file_name(path_of(stub.target.text()));
        let mut real = FilePlan::unchanged(Member {
            path,
            ..member.clone()
        });
        if stub.is_edited {
            real.edits = edits.clone();
            real.edits.stub = None;
        }
        add(plan, id, real);
    }
    Ok(())
}

fn add(plan: &mut Plan, stub: FileId, mut file: FilePlan) {
    file.keeps_name = true;
    file.beside = Some(stub);
    file.reasons.push(Remark::of(StubNote::OpenedBy(show(
        plan.files[stub].member.image.name(),
    ))));
    plan.files.push(file);
}

fn follow(plan: &mut Plan, id: FileId, stub: &Stub, loader: &Loader) -> Result<()> {
    let FilePlan { member, edits, .. } = &plan.files[id];
    // The stub would go on asking its library for the old names.
    if edits.renames() || plan.files[id].private {
        return Err(Error::refused(&member.label, StubRefusal::EditOfStub));
    }
    let (member, Location::Relative(target)) = (member.clone(), &stub.target) else {
        return Ok(());
    };
    let from = paths::folder(&paths::resolve(&member.path)).to_owned();
    if member.setting != Setting::Loose || member.folders.contains(&from) {
        return Ok(());
    }
    let mut ways: Vec<_> = stub.original.iter().chain(&stub.opens_first).collect();
    let path = from.join(path_of(target));
    match loader
        .open(&path, member.image.machine)
        .filter(|_| stub.ships_target)
    {
        Some(image) if plan.file_of(&image, member.distribution).is_some() => {}
        Some(image) => {
            let label = paths::for_display(&path);
            add(
                plan,
                id,
                FilePlan::unchanged(Member {
                    image,
                    path,
                    label,
                    ..member.clone()
                }),
            );
        }
        None => ways.push(target),
    }
    for way in ways.into_iter().map(|way| path_of(way)) {
        if from.join(way).exists() && !paths::resolve(&member.folders[0].join(way)).exists() {
            plan.warnings
                .push(Remark::about(&member.label, StubNote::LosesPath(show(way))));
        }
    }
    Ok(())
}
