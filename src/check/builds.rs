//! Faults in which files get loaded, though no symbol is captured.

use indexmap::IndexMap;

use super::{Finding, Kind, Run, cure};
use crate::elf::{Image, Key, Use};
use crate::loader::{Dependency, ObjectId, Via};
use crate::name::readable;
use crate::paths;
use crate::text::{path_of, show};

pub(super) fn find(run: &Run) -> Vec<Finding> {
    let mut findings = Vec::new();
    for (requester, object) in run.process.objects.iter_enumerated() {
        let found = object.dependencies.iter().filter_map(|needed| {
            same_soname(run, requester, needed).or_else(|| mixed(run, requester, needed))
        });
        findings.extend(found);
    }
    // Of the users of one library, the one that lacks most speaks for all.
    findings.sort_by_key(|finding| std::cmp::Reverse(finding.count));
    findings.extend(shared_registries(run));
    findings
}

fn are_different(a: &Image, b: &Image) -> bool {
    // One build may be stripped in one place, and have another RUNPATH in the other.
    let is_one_build = a.build_id().is_some()
        && a.build_id() == b.build_id()
        && a.symbol_count() == b.symbol_count();
    !std::ptr::eq(a, b) && !is_one_build && !a.file.same_bytes(&b.file)
}

/// The requester would find one file, and gets another that was loaded under that name.
fn same_soname(run: &Run, requester: ObjectId, dependency: &Dependency) -> Option<Finding> {
    let (winner, own) = (dependency.object?, dependency.found.as_ref()?);
    // A library with no path of its own is meant to take what its user has loaded.
    let is_by_design = run.process.preloads.contains(&winner)
        || own.via == Via::System && run.are_kin(requester, winner);
    if is_by_design
        || run.checker.catalogue.is_c_library(&own.image)
        || !are_different(&own.image, run.image(winner))
    {
        return None;
    }
    let (image, name) = (run.image(requester), show(&dependency.name));
    let is_lacking = |symbol: &crate::elf::Symbol| {
        let key = Key::new(symbol.name);
        let is_served = || {
            run.process
                .lookup(requester, symbol, &key, Use::Call, &run.closures[requester])
                .is_some()
        };
        !symbol.is_vague() && own.image.defines(&key) && !is_served()
    };
    let lacking: Vec<&[u8]> = image
        .imports()
        .filter(is_lacking)
        .map(|symbol| symbol.name)
        .collect();
    let lacks_version =
        super::unresolved::missing_versions(run, requester).any(|(provider, _)| provider == winner);
    if run.checker.catalogue.is_stable_library(&own.image) && lacking.is_empty() && !lacks_version {
        return None;
    }
    let catalogue = run.checker.catalogue;
    let lacks = lacking.first().map_or(String::new(), |symbol| {
        format!(", and this one lacks {}", readable(symbol))
    });
    let finding = Finding {
        origin: catalogue
            .origin_of_library(&own.image)
            .filter(|&id| !catalogue.is_runtime_origin(id))
            .map(|id| catalogue.name(id).to_owned()),
        summary: format!(
            "{} was built for {}, and gets another file of that SONAME",
            run.name(requester),
            run.checker.label(&own.path)
        ),
        why: format!("the first {name} to be loaded serves everyone who needs that name{lacks}"),
        names: vec![own.image.name().to_vec()],
        ..Finding::new(
            Kind::SameSoname,
            run.checker.label(&own.path),
            Some(run.label(winner)),
        )
        .with_symbols(&lacking)
    };
    Some(cure::make_private(run, finding, requester, winner, None))
}

/// The requester gets its dependency from one folder, while another file of that name lies beside it.
fn mixed(run: &Run, requester: ObjectId, dependency: &Dependency) -> Option<Finding> {
    let (taken, object) = (dependency.object?, &run.process.objects[requester]);
    let path = object.origin.join(path_of(
        Some(&dependency.name).filter(|name| !name.contains(&b'/'))?,
    ));
    let beside = run.checker.loader.open(&path, object.image.machine)?;
    let is_variant = run.path(taken).iter().any(|part| part == "glibc-hwcaps")
        || run.process.preloads.contains(&taken);
    if is_variant
        || run.checker.catalogue.is_stable_library(&beside)
        || !are_different(&beside, run.image(taken))
    {
        return None;
    }
    let was_loaded = run.process.objects[taken].loaded_by != Some(requester);
    let why = match dependency.found.as_ref().map(|found| &found.via) {
        _ if was_loaded => "a file of that name was loaded already",
        Some(Via::LibraryPath) => "LD_LIBRARY_PATH is searched before a RUNPATH",
        _ => "its search path does not lead to its own folder first",
    };
    let finding = Finding {
        summary: format!(
            "{} gets {} from {}, though another lies beside it",
            run.name(requester),
            show(&dependency.name),
            run.checker.label(paths::folder(run.path(taken)))
        ),
        why: why.into(),
        names: vec![beside.name().to_vec()],
        ..Finding::new(
            Kind::MixedBuild,
            run.label(requester),
            Some(run.label(taken)),
        )
    };
    Some(if was_loaded {
        cure::make_private(run, finding, requester, taken, Some(&object.origin))
    } else {
        cure::look_beside(run, finding, requester)
    })
}

/// Users that know nothing of each other, and enter their options in one shared library.
fn shared_registries(run: &Run) -> Vec<Finding> {
    let mut findings = Vec::new();
    for (id, origin) in run.checker.catalogue.iter() {
        let mut users: IndexMap<ObjectId, Vec<ObjectId>> = IndexMap::new();
        for name in origin.registries.iter().map(String::as_bytes) {
            let hash = Key::gnu_hash(name);
            for binding in run
                .bindings
                .iter()
                .filter(|binding| binding.reference.gnu_hash == hash)
            {
                let (user, provider) = (
                    binding.requester,
                    binding.provider.map(|found| found.object),
                );
                let is_import = run.image(user).symbol(binding.reference.symbol).name == name
                    && provider != Some(user);
                if let Some(provider) =
                    provider.filter(|provider| is_import && run.closures[user].contains(provider))
                {
                    users.entry(provider).or_default().push(user);
                }
            }
        }
        let root = |id| run.label(run.process.loads[run.load_of(id)].root);
        for (provider, users) in users {
            let strangers = |&later: &ObjectId| {
                Some((
                    later,
                    *users
                        .iter()
                        .find(|&&first| first < later && !run.are_kin(first, later))?,
                ))
            };
            findings.extend(users.iter().filter_map(strangers).map(|(later, first)| {
                let finding = Finding {
                    origin: Some(run.checker.catalogue.name(id).to_owned()),
                    summary: format!(
                        "{} and {} both register options in one {}",
                        run.name(first),
                        run.name(later),
                        run.name(provider)
                    ),
                    why: "no symbol is captured, but if both register one name the process aborts"
                        .into(),
                    ..Finding::new(Kind::SharedRegistry, root(later), Some(root(first)))
                };
                cure::isolate(run, finding, later, first, false)
            }));
        }
    }
    findings
}
