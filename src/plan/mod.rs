//! Which edits carry out the request?
//!
//! A request and a world become edits for each file, or a refusal. No offset appears here, and all
//! that is known of the loader comes from the world. `compare/` then judges the result, and trusts
//! none of the reasoning.

mod attributes;
mod distributions;
mod draft;
mod fuse;
mod isolate;
mod join;
mod kept;
mod leftovers;
mod linkage;
mod model;
mod remarks;
mod repeats;
mod request;
mod risks;
mod steps;
mod stub;
mod twins;
mod versions;

pub use draft::Draft;
pub use fuse::{FuseNote, FuseRefusal, Planner, Takers, sole_fusion, takers};
pub use linkage::{Position, Route, Way, settle_removed_need};
pub use model::{Cause, FilePlan, Holds, Keeper, Kept, OpenedAs, Plan, Separation};
pub use remarks::{BadWord, Departure, Note, Problem, Reason, Source, Warning, WordKind};
pub use repeats::{record_request, word_of_request};
pub use request::{
    Edit, FuseOptions, Isolation, NeededChange, PathChange, Request, SonameChange, Step,
    StubOptions, check_library_name,
};
pub use risks::{Allowance, Forcible, Risks};
pub use stub::{StubLoss, StubNote, StubRefusal, add_real_files};

use crate::error::Result;
use crate::loader::Loader;
use crate::world::{Lookups, Set, World};

/// The first step of planning: which files will there be? Copying them can start at once.
pub fn gather<'a>(
    request: &'a Request,
    world: &'a World<'a>,
    holds: &'a Holds,
) -> Result<Draft<'a>> {
    let mut draft = Draft::new(request, world, holds)?;
    for edit in &request.edits {
        match edit {
            Edit::Step(step) => draft.begin_step(step)?,
            first => {
                isolate::gather_private(&mut draft, first)?;
                break;
            }
        }
    }
    Ok(draft)
}

/// The second step: what becomes of each file?
pub fn plan(mut draft: Draft) -> Result<Plan> {
    let request = draft.request;
    let is_step = |edit: &&Edit| matches!(edit, Edit::Step(_));
    for (position, edit) in request.edits.iter().skip_while(is_step).enumerate() {
        if position > 0 {
            isolate::gather_private(&mut draft, edit)?;
        }
        carry_out(&mut draft, edit)?;
    }
    // A version need names its library, so it must follow whatever became of that.
    if request.sets_needed() {
        linkage::settle_version_needs(&mut draft);
    }

    linkage::carry_sonames(&mut draft);
    linkage::drop_local_entries(&mut draft);
    linkage::note_opened_names(&mut draft);
    versions::mark_relr(&mut draft)?;
    isolate::keep_loaded(&mut draft);
    if request.fuses() {
        fuse::link_in(&mut draft)?;
    }
    draft.plan.leftovers = leftovers::find(&draft);
    Ok(draft.finish())
}

/// Adds the edits that `Request::split` has put last to a plan that is corrected already.
pub fn amend(request: &Request, world: &World, plan: Plan) -> Result<Plan> {
    let holds = Holds::new();
    let mut draft = Draft::resume(request, world, &holds, plan)?;
    for edit in &request.edits {
        carry_out(&mut draft, edit)?;
    }
    if request.sets_needed() {
        linkage::settle_version_needs(&mut draft);
    }
    Ok(draft.plan)
}

fn carry_out<'a>(draft: &mut Draft<'a>, edit: &'a Edit) -> Result<()> {
    let before = edit.changes_names().then(|| draft.before_edit());
    match edit {
        Edit::Step(step) => draft.begin_step(step)?,
        Edit::Hide(options) => isolate::run(draft, options, isolate::Verb::Hide)?,
        Edit::Rename(options) => isolate::run(draft, options, isolate::Verb::Rename)?,
        Edit::AddVersion { node, select } => versions::add_version(draft, node, select)?,
        Edit::Script(script) => versions::apply_script(draft, script)?,
        Edit::Soname { change, only } => linkage::set_sonames(draft, change, only)?,
        Edit::SearchPath { change, kind } => linkage::set_search_path(draft, change, *kind),
        Edit::Attributes(wanted) => attributes::set(draft, wanted),

        Edit::Stub(options) => stub::run(draft, options)?,
        Edit::Needed(change) => {
            // It may name a library by the SONAME that an earlier edit gave it.
            if change.names_an_entry() {
                linkage::carry_sonames(draft);
            }
            linkage::set_needed(draft, change);
        }
    }
    before.map_or(Ok(()), |before| draft.restore_left_out(before))
}

/// Both steps, for whoever needs only to see what a plan would be.
pub fn sketch(request: &Request, set: &Set, loader: &Loader, lookups: &Lookups) -> Result<Plan> {
    let loader = set.loader(loader);
    let world = World::new(set, &loader, lookups)?;
    plan(gather(request, &world, &Holds::new())?)
}

#[cfg(test)]
pub mod tests;
