//! The files that an edit leaves as they are, against the names that it takes away.
//!
//! `hide` would have edited the files that `fuse` leaves, and so kept whatever they share with a part in any load
//! order. To promise as much, each such name is held against them, as `members` does among members. Under any edit, a
//! program that opens libraries may open a member, and share a header's inline variable or a looked-up name with it.

use foldhash::{HashMap, HashSet};

use super::bystanders::{is_host, is_hosts_too, party_of};
use super::cast::Cast;
use super::differences::{Change, Difference, Party, Sharing, Weight};
use super::members::lacks_provider;
use crate::edit::{Bind, Fate, FileId};
use crate::elf::{Key, Use};
use crate::loader::ObjectId;
use crate::text::show;
use crate::world::{Member, Place, Setting};

pub(super) fn compare(cast: &Cast) -> Vec<Difference> {
    let mut differences = other_hosts(cast);
    let (left, open_imports) = left_files(cast);
    for places in cast.changed_names.iter().filter(|_| !left.is_empty()) {
        let is_taken = |&&place: &&Place| {
            let edit = cast.edit(place);
            edit.fate != Fate::Keep
                || edit.bind != Bind::None && cast.claim.plan.is_looked_up(cast.symbol(place).name)
        };
        for &ours in places.iter().filter(is_taken) {
            let member = &cast.claim.plan.files[ours.file].member;
            for &theirs in places {
                let Some(other) = left.get(&theirs.file) else {
                    continue;
                };
                let is_import = !cast.symbol(theirs).is_defined();
                let is_shared_with_host = || {
                    [ours, theirs]
                        .iter()
                        .all(|&it| is_hosts_too(cast.claim, &cast.symbol(it)))
                };
                if !is_unfused(cast, other) && !is_shared_with_host()
                    || other.distribution != member.distribution
                    || is_import
                        && (!open_imports.contains(&theirs) || cast.edit(ours).fate.has_alias())
                {
                    continue;
                }
                differences.extend(split(cast, [ours, theirs], [member, other]));
                differences.extend(split(cast, [theirs, ours], [member, other]));
            }
        }
    }
    differences
}

/// Perl's modules take its names from whoever opens them: the program that is edited, or a libperl that is excluded.
fn other_hosts(cast: &Cast) -> Vec<Difference> {
    let world = cast.claim.world;
    let hosts = Vec::from_iter(world.set.excluded().filter(|it| it.image.opens_libraries()));
    let places = cast
        .changed_names
        .iter()
        .filter(|_| !hosts.is_empty())
        .flatten();
    let imports = places.filter(|&&place| {
        cast.edit(place).fate != Fate::Keep
            && !world.is_needed(cast.image(place.file))
            && lacks_provider(cast, place)
    });
    let differences = imports.filter_map(|&import| {
        let (plugin, name) = (
            &cast.claim.plan.files[import.file].member,
            cast.symbol(import).name,
        );
        let mut hosts = hosts
            .iter()
            .filter(|it| it.distribution == plugin.distribution);
        let change = Change::Splits {
            other: show(&hosts.find(|it| it.image.defines(&Key::new(name)))?.label),
            party: Party::Excluded,
            sharing: Sharing::Override,
        };
        let mut difference =
            Difference::new(show(&plugin.label), Party::Member, Weight::Refusal, change);
        difference.names.insert(name.to_vec());
        Some(difference)
    });
    differences.collect()
}

fn is_unfused(cast: &Cast, bystander: &Member) -> bool {
    cast.claim.request.fuses() && bystander.setting != Setting::Loose
}

/// The files, and those of their imports that a part could answer: the ones that their own dependencies do not, or all
/// where some load has them with a fused file. One that loads a part's original goes on sharing with that.
fn left_files<'a>(cast: &Cast<'_, 'a>) -> (HashMap<FileId, &'a Member>, HashSet<Place>) {
    let mut left = HashMap::default();
    let mut open_imports = HashSet::default();
    let loads = cast.loads.iter().filter(|load| load.has_a_fused_file());
    let with_fused: HashSet<_> = loads
        .flat_map(|load| &load.after.objects)
        .map(|it| it.image.file.inode())
        .collect();
    for load in cast.loads {
        let Some(member) = load.bystander else {
            continue;
        };
        if !is_unfused(cast, member) && !is_host(cast.claim, member) {
            continue;
        }
        let mut objects = load.after.objects.iter();
        let has_original = objects.any(|object| {
            let file = cast.claim.plan.file_of(&object.image, member.distribution);
            object.edited.is_none() && file.is_some()
        });
        let Some(file) = cast
            .file_at(load, ObjectId::FIRST)
            .filter(|_| !has_original)
        else {
            continue;
        };
        left.insert(file, member);
        let meets_fused = with_fused.contains(&member.image.file.inode());
        for import in member.image.imports() {
            if meets_fused
                || load
                    .before()
                    .bind(ObjectId::FIRST, import.index, Use::Call)
                    .is_none()
            {
                open_imports.insert(Place::of(file, &import));
            }
        }
    }
    (left, open_imports)
}

/// What ends if `reference` could have got `definition` today.
fn split(
    cast: &Cast,
    [reference, definition]: [Place; 2],
    [member, other]: [&Member; 2],
) -> Option<Difference> {
    let theirs = cast.symbol(definition);
    let mut uses = cast.uses(reference.file).list(reference.symbol);
    // The loader unites UNIQUE symbols, however each file reaches its own.
    uses.extend((theirs.is_unique() && cast.symbol(reference).is_unique()).then_some(Use::Address));
    let sharings = uses.into_iter().filter(|_| theirs.is_defined());
    let sharings = sharings.filter_map(|usage| cast.sharing(reference, usage, definition));
    let weighed = sharings.map(|sharing| {
        let weight = cast.weight_of_split(sharing, reference, [definition, reference]);
        (weight, sharing)
    });
    let (weight, sharing) = weighed.max_by_key(|&(weight, _)| weight)?;
    let change = Change::Splits {
        other: show(&other.label),
        party: party_of(cast.claim, other),
        sharing,
    };
    let mut difference = Difference::new(show(&member.label), Party::Member, weight, change);
    difference.names.insert(theirs.name.to_vec());
    Some(difference)
}
