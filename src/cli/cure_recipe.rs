//! `fix --print-recipe`: the cures as command lines, and so as a recipe.

use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;

use indexmap::IndexSet;

use super::edits::recipe_of;
use crate::check::{Cure, File, Isolate};
use crate::command::{Cured, EditReport, RecipeProblem};
use crate::edit::PathKind;
use crate::error::{Error, Result};
use crate::paths;
use crate::plan::{Edit, NeededChange, PathChange};
use crate::report::check::describe_cure;
use crate::text::{bytes_of, path_of};

/// With each cure, the report of the edit that made it alone, if there is one.
pub fn of<'a>(cured: impl Iterator<Item = (&'a Cured, Option<&'a EditReport>)>) -> Result<String> {
    let mut lines = IndexSet::new();
    for (Cured { cure, .. }, report) in cured {
        let commands = match &**cure {
            Cure::Isolate(isolate) => Some(vec![isolating(isolate)]),
            _ => cure.edits().iter().map(words_of).collect(),
        };
        let Some(commands) = commands.filter(|commands| !commands.is_empty()) else {
            return Err(Error::of(RecipeProblem::NoCommandFor(describe_cure(cure))));
        };
        for mut words in commands {
            words.extend(places_of(cure, report));
            words.push("INPUT".into());
            lines.insert(words);
        }
    }
    recipe_of(&Vec::from_iter(lines))
}

fn flag(name: &str, value: impl AsRef<[u8]>) -> OsString {
    OsString::from_vec([b"--", name.as_bytes(), b"=", value.as_ref()].concat())
}

/// `None` for an edit that only `fix` can make.
fn words_of(edit: &Edit) -> Option<Vec<OsString>> {
    Some(match edit {
        Edit::SearchPath { change, kind } => {
            let change = match change {
                PathChange::Set(list) => flag("set", list),
                PathChange::Add(folder) => flag("add", folder),
                _ => return None,
            };
            let mut words = vec!["set-runpath".into(), change];
            words.extend((*kind == Some(PathKind::Rpath)).then(|| "--rpath".into()));
            words
        }
        Edit::Needed(NeededChange::Append(name)) => vec!["set-needed".into(), flag("add", name)],
        Edit::Needed(NeededChange::Replace(pairs)) => {
            let pairs = pairs
                .iter()
                .map(|(old, new)| flag("replace", [old, &b"="[..], new].concat()));
            std::iter::once("set-needed".into()).chain(pairs).collect()
        }
        Edit::Attributes(wanted) if wanted.has_executable_stack == Some(false) => {
            vec!["set-stack".into(), "--no-exec".into()]
        }
        _ => return None,
    })
}

fn isolating(cure: &Isolate) -> Vec<OsString> {
    let mut words = vec![cure.verb.command().into()];
    let flags = cure.selection.flags().into_iter();
    words.extend(flags.map(|(name, value)| flag(name, value)));
    words.extend(cure.selection.binds_self.then(|| "--bind-self".into()));
    words
}

/// A path within an installed package is the same within its wheel, where the recipe is likely to be used.
fn places_of(cure: &Cure, report: Option<&EditReport>) -> Vec<OsString> {
    let inner = |file: &File| {
        let installed = file.distribution.as_ref().map(|it| &it.root);
        let root = file.bundle.as_ref().map(|it| &it.root).or(installed);
        let root = root.map_or(paths::folder(&file.path), |root| root);
        flag("include", bytes_of(&paths::relative(root, &file.path)))
    };
    let mut words = IndexSet::<OsString>::from_iter(cure.files().iter().map(|file| inner(file)));
    // The package's other modules have followed, which under `include` they do only if it names them.
    for edited in report
        .iter()
        .flat_map(|it| &it.files)
        .filter(|it| it.changed && !it.is_loose)
    {
        let path = paths::resolve_folder(path_of(&edited.input.0));
        let mut owners = cure
            .files()
            .iter()
            .filter_map(|file| file.distribution.as_ref());
        let inner = owners.find_map(|owner| path.strip_prefix(&owner.root).ok());
        words.extend(inner.map(|inner| flag("include", bytes_of(inner))));
    }
    words.extend(
        cure.library_path()
            .map(|it| flag("library-path", bytes_of(it))),
    );
    words.into_iter().collect()
}
