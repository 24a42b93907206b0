//! Selected imports that no member provides.

use foldhash::HashSet;

use super::Choices;
use super::classes::Classes;
use super::fates::{Sides, set_fate};
use crate::edit::FileId;
use crate::error::Result;
use crate::name::readable;
use crate::plan::Isolation;
use crate::plan::draft::{Draft, Provider};
use crate::plan::remarks::{Problem, Source, Warning};
use crate::select::Choice;
use crate::text::show;
use crate::world::Place;

/// Renames those that can be, and refuses the others or, under `--no-follow`, warns that they stay.
pub(super) fn settle_outside(
    draft: &mut Draft,
    options: &Isolation,
    classes: &Classes,
    choices: &Choices,
    sides: &mut Sides,
) -> Result<()> {
    let divisions = classes.divisions.iter().flatten();
    let from_outside: HashSet<Place> = divisions
        .flat_map(|division| division.from_outside.iter().copied())
        .collect();
    for file in draft.ids() {
        let mut imports: Vec<Place> = choices.with(file, Choice::Yes).collect();
        imports.retain(|&place| {
            draft.is_import(place) && (!classes.is_shared(place) || from_outside.contains(&place))
        });
        let (renamed, left): (Vec<Place>, Vec<Place>) = imports.into_iter().partition(|&import| {
            draft.provider(import) == Provider::Nobody
                && (is_provided_with_tag(draft, import, options)
                    || !options.no_follow && is_null(draft, import))
        });
        if !renamed.is_empty() {
            let fate = sides.rename_alone(draft, file);
            set_fate(draft, &renamed, fate);
        }
        let Some(problem) = problem_with(draft, file, &left) else {
            continue;
        };
        if options.no_follow {
            draft.warn(file, Warning::StillCrosses(problem));
        } else if let Problem::ImportsFromOutside {
            source: Source::Missing(_),
            ..
        } = problem
        {
            draft.refuse_missing(file, problem)?;
        } else {
            draft.refuse(file, problem)?;
        }
    }
    Ok(())
}

/// libLLVM was renamed with `--tag rocm` in an earlier run, and its user was built later.
fn is_provided_with_tag(draft: &Draft, import: Place, options: &Isolation) -> bool {
    options.tag.as_ref().is_some_and(|tag| {
        let name = [draft.symbol(import).name, b".", tag.as_bytes()].concat();
        draft.definition(import, &name).is_some()
    })
}

/// A weak import that is null today must stay null beside a library that defines it.
fn is_null(draft: &Draft, import: Place) -> bool {
    // A foreign machine's C library is often not at hand, and defines nothing that was selected.
    let is_runtime = |name: &&[u8]| draft.catalogue.names_runtime_library(name);
    draft.symbol(import).is_vague() && draft.missing(import.file).iter().all(is_runtime)
}

/// Of imports from several libraries, the first library's are named.
fn problem_with(draft: &Draft, file: FileId, imports: &[Place]) -> Option<Problem> {
    let &first = imports.first()?;
    let provider = draft.provider(first);
    let missing = draft.missing(file);
    let source = match provider {
        Provider::Outside(home) => {
            let object = &draft.world.process(home).objects[home.object];
            Source::Outside {
                label: draft.set.label_of(&object.path, &object.image).to_owned(),
                soname: show(object.image.name()),
            }
        }
        _ if missing.is_empty() => Source::Nobody,
        _ => Source::Missing(missing.into_iter().map(show).collect()),
    };
    Some(Problem::ImportsFromOutside {
        number: imports
            .iter()
            .filter(|&&import| draft.provider(import) == provider)
            .count(),
        example: readable(draft.symbol(first).name),
        source,
    })
}
