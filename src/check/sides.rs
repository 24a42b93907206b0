//! Where a clash could be cured: for each of its two sides, the loaded files to edit.

use std::sync::Arc;

use indexmap::IndexSet;

use super::files::File;
use super::finding::{Finding, Side};
use super::replay::Replay;
use crate::elf::{Key, Symbol};
use crate::loader::ObjectId;

fn side(replay: &Replay, id: ObjectId, files: &[ObjectId], rival: ObjectId) -> Side {
    let is_loose = replay.file(rival).distribution.is_none();
    let named = if is_loose {
        root_of(replay, rival, id)
    } else {
        rival
    };
    Side {
        party: replay.file(id).party(replay.file(rival)),
        files: files
            .iter()
            .map(|&id| Arc::clone(replay.file(id)))
            .collect(),
        rival: Arc::clone(replay.file(named)),
        private: None,
        library_path: None,
    }
}

/// The loser's side and the winner's, the better first.
pub(super) fn of_capture(
    replay: &Replay,
    finding: &Finding,
    loser: ObjectId,
    winner: ObjectId,
) -> Vec<Side> {
    let mut pairs = vec![(loser, winner), (winner, loser)];
    // In a package, an origin's own library is there for everyone, and the file that bundles the
    // origin must yield.
    if replay.file(loser).is_in_bundle_of(replay.file(winner))
        && is_origin_library(replay, loser)
        && !is_origin_library(replay, winner)
        && !replay.is_program(winner)
    {
        pairs.swap_remove(0);
    }
    let mut sides = Vec::new();
    for (id, rival) in pairs {
        let mut files = sharers(replay, finding, id, rival);
        if files.is_empty() {
            continue;
        }
        // What two releases of a library have in common is their API, so only its users can part them.
        let is_release = replay.image(id).stem() == replay.image(rival).stem()
            && files.len() > 1
            && files.contains(&id);
        files.retain(|&file| !is_release || file != id);
        sides.push(Side {
            private: is_release.then(|| replay.image(id).name().to_vec()),
            ..side(replay, id, &files, rival)
        });
    }
    // Two of an origin's own libraries, with no user in sight.
    if sides.is_empty() {
        sides.push(of_definer(replay, loser, winner));
    }
    sides
}

/// The side of a file whose own definitions are to go.
pub(super) fn of_definer(replay: &Replay, id: ObjectId, rival: ObjectId) -> Side {
    side(replay, id, &[id], rival)
}

/// The sides on which a second file of one library could become private, each with its users.
pub(super) fn of_second_file(replay: &Replay, second: ObjectId, first: ObjectId) -> Vec<Side> {
    let mut sides = Vec::new();
    for (id, rival) in [(second, first), (first, second)] {
        sides.extend(of_bundled(replay, id, replay.file(rival)));
    }
    sides
}

/// `requester` was built for `own`, and gets `winner`. Either could become private.
pub(super) fn of_same_soname(
    replay: &Replay,
    requester: ObjectId,
    own: &Arc<File>,
    winner: ObjectId,
) -> Vec<Side> {
    let mut sides = vec![of_user(replay, requester, own, winner)];
    sides.extend(of_bundled(replay, winner, own));
    // numpy takes the system's libstdc++, as it should. The package that brings its own must yield.
    if own.is_systems(replay.checker.loader) && replay.file(winner).distribution.is_some() {
        sides.reverse();
    }
    sides
}

/// Gives `requester` a private copy of `own`, in place of `taken`.
pub(super) fn of_user(replay: &Replay, requester: ObjectId, own: &File, taken: ObjectId) -> Side {
    let load = replay.load_number(requester);
    let is_apart = replay.load_number(taken) != load;
    let members = replay.process.loads[load].list.iter().copied();
    let users = members.filter(|&user| {
        replay.load_number(user) == load
            && (is_apart || replay.needs(requester, user))
            && replay.process.needs(user).any(|needed| needed == taken)
    });
    let mut files = editors(replay, requester, taken, users);
    if files.is_empty() {
        files.push(requester);
    }
    Side {
        party: own.party(replay.file(taken)),
        private: Some(own.image.name().to_vec()),
        ..side(replay, requester, &files, taken)
    }
}

/// Makes a library private to the distribution that brings it, or else to the file that asked for it.
fn of_bundled(replay: &Replay, id: ObjectId, rival: &Arc<File>) -> Option<Side> {
    let library = replay.file(id);
    let editor = if library.distribution.is_some() {
        Some(id).filter(|_| has_user(replay, id))?
    } else if library.is_systems(replay.checker.loader) {
        return None;
    } else {
        let first = replay.process.objects[id].loaded_by;
        first.filter(|&user| replay.users(id).contains(&user))?
    };
    Some(Side {
        party: library.party(rival),
        files: vec![Arc::clone(replay.file(editor))],
        rival: Arc::clone(rival),
        private: Some(library.image.name().to_vec()),
        library_path: None,
    })
}

/// Whether a file of its own distribution needs it. One that is only opened by its path has nobody
/// to be private to.
fn has_user(replay: &Replay, id: ObjectId) -> bool {
    let library = replay.file(id);
    let mut loaded = replay.users(id).iter();
    if loaded.any(|&user| replay.file(user).is_in_distribution_of(library)) {
        return true;
    }
    let checker = replay.checker;
    let relatives = checker.files.distributed_with(library, checker.loader);
    let mut needed = relatives
        .iter()
        .flat_map(|file| file.image.linkage.libraries());
    needed.any(|name| name == library.image.name())
}

fn is_origin_library(replay: &Replay, id: ObjectId) -> bool {
    let catalogue = replay.checker.catalogue;
    catalogue.origin_of_library(replay.image(id)).is_some()
}

/// The root of the dlopen that brought an object in, unless `rival` came with it or a program did.
fn root_of(replay: &Replay, id: ObjectId, rival: ObjectId) -> ObjectId {
    let root = replay.load(id).root;
    if replay.is_program(root) || replay.is_in_load(rival, replay.load_number(id)) {
        id
    } else {
        root
    }
}

/// The files to edit so that `id` stops sharing a finding's names with `rival`. Whoever imports
/// what is about to be hidden must be edited along with it.
fn sharers(replay: &Replay, finding: &Finding, id: ObjectId, rival: ObjectId) -> Vec<ObjectId> {
    // The users within a distribution are found from its list of files, loaded or not.
    if replay.file(id).distribution.is_some() && !is_origin_library(replay, id) {
        return vec![id];
    }
    let rivals_root = root_of(replay, rival, id);
    let users = replay.users(id).iter().copied().filter(|&user| {
        // The rival is to keep the original.
        root_of(replay, user, id) != rivals_root
            && (is_origin_library(replay, id) || imports(replay, finding, user, [id, rival]))
    });
    editors(replay, id, rival, users)
}

/// Whether `user` takes from `library`, and not from `rival`, something that a cure would select.
fn imports(
    replay: &Replay,
    finding: &Finding,
    user: ObjectId,
    [library, rival]: [ObjectId; 2],
) -> bool {
    let image = replay.image(user);
    image.references().iter().any(|&reference| {
        let (symbol, key): (Symbol, Key) = image.referent(reference);
        if !replay.image(library).defines(&key) || !is_concerned(replay, finding, &symbol) {
            return false;
        }
        let found = replay
            .process
            .lookup_alone(user, &symbol, &key, reference.usage);
        found.is_some_and(|found| found.object != rival)
    })
}

fn is_concerned(replay: &Replay, finding: &Finding, symbol: &Symbol) -> bool {
    let catalogue = replay.checker.catalogue;
    let origin = match catalogue.marks().classify(symbol) {
        Some(class) => Some(catalogue.name(class.origin).to_owned()),
        None => crate::origin::infer(symbol.name).map(|inferred| inferred.to_string()),
    };
    let wanted = finding.origin_name();
    finding.symbols.contains(symbol.name) || origin.is_some() && origin.as_deref() == wanted
}

/// `users`, and the files that lead to `id` from its root, since a copy in isolated/ must be found
/// from there. An origin's own library is left out: `hide` copies that by itself.
fn editors(
    replay: &Replay,
    id: ObjectId,
    rival: ObjectId,
    users: impl Iterator<Item = ObjectId>,
) -> Vec<ObjectId> {
    let root = root_of(replay, id, rival);
    let mut files = IndexSet::new();
    if replay.file(id).distribution.is_none() && replay.file(root).distribution.is_none() {
        files.extend(replay.process.chain(id).take_while(|&link| link != root));
        files.insert(root);
        files.reverse();
    }
    files.insert(id);
    files.extend(users.filter(|&user| user != rival));
    files.retain(|&file| !is_origin_library(replay, file));
    files.into_iter().collect()
}
