//! The command that cures a finding: which files it must take in, and what it selects.

use std::path::Path;

use indexmap::IndexSet;

use super::{Finding, Run};
use crate::loader::{ObjectId, live_entries};
use crate::paths;
use crate::text::{quote, quote_path};

const USE_COPIES: &str = "then use the copies in isolated/ in place of the originals";

impl Run<'_> {
    /// What to type for an object: its package, if it is in one.
    fn argument(&self, id: ObjectId) -> String {
        quote_path(
            self.checker
                .bundle_of(self.path(id))
                .map_or(self.path(id), |bundle| &self.checker.bundles[bundle].path),
        )
    }

    /// The flag that picks an object out of its package, after a space.
    fn inclusion(&self, id: ObjectId) -> Option<String> {
        let root = &self.checker.bundles[self.checker.bundle_of(self.path(id))?].root;
        Some(format!(
            " --include {}",
            quote_path(&paths::relative(root, &paths::resolve(self.path(id))))
        ))
    }

    fn is_origin_library(&self, id: ObjectId) -> bool {
        self.checker
            .catalogue
            .origin_of_library(self.image(id))
            .is_some()
    }

    /// The root of the dlopen that brought an object in, unless `rival` came with it or a program did.
    fn side(&self, id: ObjectId, rival: ObjectId) -> ObjectId {
        let load = &self.process.loads[self.load_of(id)];
        if Some(load.root) == self.process.program || load.list.contains(&rival) {
            id
        } else {
            load.root
        }
    }

    /// The files to edit for `id`'s sake: those that lead to it from its root, and those that `also` picks.
    /// An origin's own library is left out, since `hide` copies that by itself.
    fn editors(
        &self,
        id: ObjectId,
        rival: ObjectId,
        also: impl Fn(ObjectId) -> bool,
    ) -> Vec<ObjectId> {
        let root = self.side(id, rival);
        let path: Vec<ObjectId> = self
            .process
            .chain(id)
            .take_while(|&link| link != root)
            .chain([root])
            .collect();
        let users = self
            .closures
            .indices()
            .filter(|&user| user != rival && also(user));
        let all: IndexSet<ObjectId> = path
            .into_iter()
            .rev()
            .chain(users)
            .filter(|&id| !self.is_origin_library(id))
            .collect();
        all.into_iter().collect()
    }

    fn command(&self, verb: &str, selection: &str, inputs: &[ObjectId]) -> String {
        let inputs: IndexSet<String> = inputs.iter().map(|&id| self.argument(id)).collect();
        format!(
            "elfisolate {verb} {selection}{} {}",
            self.checker.flags,
            inputs.into_iter().collect::<Vec<_>>().join(" ")
        )
    }
}

/// The files to edit so that `id` stops sharing a finding's names with `rival`. Whoever imports what is about to be
/// hidden must be edited along with it.
fn edited_with(run: &Run, finding: &Finding, id: ObjectId, rival: ObjectId) -> Vec<ObjectId> {
    let catalogue = run.checker.catalogue;
    let names: foldhash::HashSet<&[u8]> = finding.names.iter().map(Vec::as_slice).collect();
    let imports = |user| {
        run.image(user).references().iter().any(|&reference| {
            let (symbol, key) = run.image(user).referent(reference);
            let origin = catalogue
                .marks()
                .classify(&symbol)
                .map(|class| catalogue.name(class.origin));
            let is_selected = origin.is_some() && origin == finding.origin.as_deref()
                || names.contains(symbol.name);
            let provider = || {
                run.process
                    .lookup(user, &symbol, &key, reference.usage, &run.closures[user])
            };
            is_selected
                && run.image(id).defines(&key)
                && provider().is_some_and(|found| found.object != rival)
        })
    };
    run.editors(id, rival, |user| {
        // The rival is to keep the original.
        run.side(user, id) != run.side(rival, id)
            && run.process.needs(user).any(|needed| needed == id)
            && (run.is_origin_library(id) || imports(user))
    })
}

/// Isolates one of two libraries from the other: the loser if that can be done, else the winner.
/// `is_inline` code is shared by the members of a set, so the rival must then be left out of it.
pub(super) fn isolate(
    run: &Run,
    finding: Finding,
    loser: ObjectId,
    winner: ObjectId,
    is_inline: bool,
) -> Finding {
    // In a package, an origin's own library is there for everyone, and the file that bundles the origin must yield.
    let bundle = |id| run.checker.bundle_of(run.path(id));
    let is_own_against_bundled = bundle(loser).is_some()
        && bundle(loser) == bundle(winner)
        && run.is_origin_library(loser) != run.is_origin_library(winner);
    let swaps = is_own_against_bundled
        && run.is_origin_library(loser)
        && Some(winner) != run.process.program;
    let mut sides = if swaps {
        [(winner, loser), (loser, winner)]
    } else {
        [(loser, winner), (winner, loser)]
    }
    .into_iter();
    let editable = sides.find_map(|(id, rival)| {
        Some((
            "hide",
            edited_with(run, &finding, id, rival),
            run.side(rival, id),
        ))
        .filter(|side| !side.1.is_empty())
    });
    let (verb, mut inputs, rival) = editable.unwrap_or(("rename", vec![loser], winner));

    let is_apart = inputs
        .iter()
        .all(|&id| run.argument(id) != run.argument(rival));
    let is_in_folder = bundle(rival).is_some_and(|index| run.checker.bundles[index].path.is_dir());
    let mut selection = match &finding.origin {
        // What two releases of a library have in common is their API, so only its users can be parted.
        _ if run.image(loser).stem() == run.image(winner).stem()
            && inputs.len() > 1
            && inputs.contains(&loser) =>
        {
            inputs.retain(|&id| id != loser);
            format!("--private {}", quote(run.image(loser).name()))
        }
        _ if is_apart => format!("--against {}", run.argument(rival)),
        Some(origin) => format!("--origin {}", quote(origin)),
        None if is_in_folder => format!("--against {}", quote(&run.label(rival).0)),
        None => finding
            .names
            .iter()
            .map(|name| format!("--match {}", quote(name)))
            .collect::<Vec<_>>()
            .join(" "),
    };
    if !is_apart && (is_inline || is_own_against_bundled || finding.origin.is_none()) {
        selection.extend(inputs.iter().filter_map(|&id| run.inclusion(id)));
    }
    let may_be_api = finding.origin.is_none() && !is_inline && !selection.starts_with("--private");
    let next = if may_be_api {
        format!("{USE_COPIES}; these names stop being exported, so --keep any that is API")
    } else {
        USE_COPIES.into()
    };
    Finding {
        cure: Some(run.command(verb, &selection, &inputs)),
        next,
        ..finding
    }
}

/// Gives the requester a private copy of the library in `finding.names`, which is in `folder` if that is given.
pub(super) fn make_private(
    run: &Run,
    finding: Finding,
    requester: ObjectId,
    winner: ObjectId,
    folder: Option<&Path>,
) -> Finding {
    let name = finding.names.first().cloned().unwrap_or_default();
    let rival = run.side(winner, requester);
    let is_apart = run.load_of(winner) != run.load_of(requester);
    let inputs = run.editors(requester, winner, |user| {
        let objects = &run.process.objects;
        (is_apart || run.closures[requester].contains(&user))
            && objects[user].load == run.load_of(requester)
            && run.process.needs(user).any(|id| id == winner)
    });
    let inputs = if inputs.is_empty() {
        vec![requester]
    } else {
        inputs
    };
    let mut selection = format!("--private {}", quote(&name));
    match folder {
        Some(folder) => selection += &format!(" --library-path {}", quote_path(folder)),
        // Other things may cross between the two as well, which this takes along.
        None if is_apart
            && inputs
                .iter()
                .all(|&id| run.argument(id) != run.argument(rival)) =>
        {
            selection += &format!(" --against {}", run.argument(rival))
        }
        None => {}
    }
    Finding {
        cure: Some(run.command("hide", &selection, &inputs)),
        next: USE_COPIES.into(),
        ..finding
    }
}

/// Makes the requester look in its own folder first. A copy elsewhere would have another `$ORIGIN`.
pub(super) fn look_beside(run: &Run, finding: Finding, requester: ObjectId) -> Finding {
    let others = live_entries(&run.image(requester).linkage, run.process.musl)
        .filter(|entry| *entry != b"$ORIGIN");
    let list = [&b"$ORIGIN"[..]]
        .into_iter()
        .chain(others)
        .collect::<Vec<_>>()
        .join(&b':');
    let only = run.inclusion(requester).unwrap_or_default();
    let cure = run.command(
        "set-runpath",
        &format!("--set {} --rpath --in-place{only}", quote(&list)),
        &[requester],
    );
    Finding {
        cure: Some(cure),
        next: "that edits the file itself".into(),
        ..finding
    }
}
