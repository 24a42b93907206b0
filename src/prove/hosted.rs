//! Plugins within the programs that may open them.
//!
//! plugin.so may find its library through its program's RPATH, or take a name from the program's
//! libc, and neither shows while it is loaded alone. Nothing says which program opens which plugin,
//! so each that calls `dlopen` is tried with each library that nothing needs. For the same reason
//! what differs there is warned of, and never refused.

use super::Claim;
use crate::loader::{Binary, ObjectId};
use crate::plan::{Load, Member};

/// The objects that these loads may hold in all, beyond twice those of the set's own loads. It keeps
/// an environment of 300 programs and 3,000 modules from costing their product.
const FREE_OBJECTS: usize = 20_000;

pub(super) struct Hosting<'a> {
    pub host: &'a Load<'a>,
    pub plugin: &'a Member,
    /// The plugin as planned, and its own load if it is a member.
    pub binary: Binary,
    pub own: Option<&'a Load<'a>>,
}

pub(super) fn pairs<'a>(claim: Claim<'a>) -> Vec<Hosting<'a>> {
    let survey = claim.survey;
    let all_objects: usize = survey
        .loads
        .iter()
        .map(|load| load.process.objects.len())
        .sum();
    let mut budget = FREE_OBJECTS + 2 * all_objects;
    let mut pairs = Vec::new();
    for host in survey.loads.iter().filter(|load| is_host(claim, load)) {
        let machine = host.process.image(ObjectId::FIRST).machine;
        for pair in plugins(claim, host).filter(|pair| pair.plugin.image.machine == machine) {
            let size =
                host.process.objects.len() + pair.own.map_or(1, |own| own.process.objects.len());
            let Some(rest) = budget.checked_sub(size) else {
                return pairs;
            };
            budget = rest;
            pairs.push(pair);
        }
    }
    pairs
}

/// A program may leave `dlopen` to a library of its own.
fn is_host(claim: Claim, load: &Load) -> bool {
    let images = load.process.objects.iter().map(|object| &object.image);
    let mut members = images.filter(|image| claim.plan.file_of(image, None).is_some());
    load.process.program.is_some() && members.any(|image| image.opens_libraries())
}

fn plugins<'a>(claim: Claim<'a>, host: &'a Load<'a>) -> impl Iterator<Item = Hosting<'a>> {
    let members = claim.survey.loads.iter().map(move |own| Hosting {
        host,
        plugin: &claim.set.members[own.root],
        binary: claim.binaries[own.root].clone(),
        own: Some(own),
    });
    let excluded = claim.set.excluded().map(move |plugin| Hosting {
        host,
        plugin,
        binary: Binary::as_it_is(&plugin.image),
        own: None,
    });
    let all = members.chain(excluded);
    all.filter(move |pair| {
        !pair.plugin.image.is_program() && !claim.survey.is_needed(&pair.plugin.image)
    })
}
