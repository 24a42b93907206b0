//! What the loader would not find: libraries, versions and symbols.

use indexmap::{IndexMap, IndexSet};
use object::elf;

use super::finding::EXAMPLES;
use super::{Finding, Kind, Run, Severity, nearest, python};
use crate::elf::{Key, Symbol, SymbolId, Use};
use crate::loader::{ObjectId, When};
use crate::origin::OriginId;
use crate::text::{count, list, show};

/// The nodes that are needed and not defined, by requester and provider.
type MissingVersions<'a> = IndexMap<(ObjectId, ObjectId), Vec<&'a [u8]>>;

pub(super) fn find(run: &Run) -> Vec<Finding> {
    let (process, mut findings) = (&run.process, Vec::new());
    for (id, name) in process.missing() {
        findings.push(missing_library(run, id, name));
    }
    if let Some((id, path)) = process
        .program
        .and_then(|id| Some((id, run.image(id).interpreter()?)))
        .filter(|_| process.interpreter.is_none())
    {
        findings.push(missing_library(run, id, path));
    }
    let mut versions = MissingVersions::new();
    for id in process.objects.indices() {
        missing_versions(run, id)
            .for_each(|(provider, node)| versions.entry((id, provider)).or_default().push(node));
    }
    findings.extend(
        versions
            .iter()
            .map(|(&(id, provider), nodes)| missing_version(run, id, provider, nodes)),
    );
    let imports = unresolved_imports(run, &versions);
    findings.extend(
        imports
            .into_iter()
            .map(|((id, origin), indices)| unresolved(run, id, origin, indices)),
    );
    findings
}

/// The symbols that nothing defines, by importer and origin.
fn unresolved_imports(
    run: &Run,
    versions: &MissingVersions,
) -> IndexMap<(ObjectId, Option<OriginId>), IndexSet<SymbolId>> {
    let process = &run.process;
    // A plugin takes symbols from the program that it ships with.
    let hosts: Vec<_> = run
        .checker
        .shipped
        .iter()
        .filter(|image| process.program.is_none() && image.is_program())
        .collect();
    let is_hosts = |name| hosts.iter().any(|host| host.defines(&Key::new(name)));
    let has_python = python::interpreter(run).is_some();
    let mut groups: IndexMap<_, IndexSet<SymbolId>> = IndexMap::new();
    for binding in run
        .bindings
        .iter()
        .filter(|binding| binding.provider.is_none())
    {
        let (id, image) = (binding.requester, run.image(binding.requester));
        let symbol = image.symbol(binding.reference.symbol);
        // Each of these is either no fault, or the echo of one that is reported above.
        let is_explained = symbol.bind() == elf::STB_WEAK
            || symbol.is_defined() && binding.reference.usage != Use::Copy
            || !has_python && python::provides(run, id, symbol.name)
            || is_hosts(symbol.name)
            || process
                .missing()
                .any(|(requester, _)| run.closures[id].contains(&requester))
            || image.version(symbol.versym).node().is_some_and(|node| {
                versions
                    .iter()
                    .any(|(pair, nodes)| pair.0 == id && nodes.contains(&node))
            });
        let is_lazy = binding.reference.usage == Use::Call && !image.binds_now() && !process.musl;
        let binds_later = || {
            is_lazy
                && process
                    .lookup(
                        id,
                        &symbol,
                        &Key::new(symbol.name),
                        Use::Call,
                        &process.scope(id, When::Late),
                    )
                    .is_some()
        };
        if !is_explained && !binds_later() {
            let origin = run
                .checker
                .catalogue
                .marks()
                .classify(&symbol)
                .map(|class| class.origin);
            groups.entry((id, origin)).or_default().insert(symbol.index);
        }
    }
    groups
}

fn unresolved(
    run: &Run,
    id: ObjectId,
    origin: Option<OriginId>,
    indices: IndexSet<SymbolId>,
) -> Finding {
    let symbols: Vec<Symbol> = indices
        .into_iter()
        .map(|index| run.image(id).symbol(index))
        .collect();
    let names: Vec<&[u8]> = symbols.iter().map(|symbol| symbol.name).collect();
    let near = symbols
        .iter()
        .take(EXAMPLES)
        .find_map(|symbol| nearest::definition(run, id, symbol));
    Finding {
        origin: origin.map(|origin| run.checker.catalogue.name(origin).to_owned()),
        summary: format!("{} imports {} that nothing defines", run.name(id), count(names.len(), "symbol")),
        next: match &near {
            Some((other, _))
                if run.process.scope(id, When::AtLoad).contains(other) || !run.image(*other).defines(&Key::new(names[0])) =>
            {
                format!("use the {} that it was built against, or rebuild it against this one", run.name(*other))
            }
            _ => "load the file that defines them first, or add that with `elfisolate set-needed --add LIB`".into(),
        },
        why: near.as_ref().map_or("no file in its scope defines anything like them".into(), |near| near.1.clone()),
        ..Finding::new(Kind::Unresolved, run.label(id), near.map(|near| run.label(near.0))).with_symbols(&names)
    }
}

fn missing_library(run: &Run, id: ObjectId, name: &[u8]) -> Finding {
    let (object, text) = (&run.process.objects[id], show(name));
    let path = object
        .image
        .linkage
        .search_path()
        .map_or("it has no search path".into(), |path| {
            format!("its search path is {}", show(path))
        });
    let finding = Finding {
        summary: format!("{} needs {text}, which is not found", run.name(id)),
        why: format!(
            "{path}, and neither the library path nor the system's folders hold one for {}",
            object.image.machine.name
        ),
        next: "install it, or say where it is with --library-path DIR or --sysroot DIR".into(),
        ..Finding::new(Kind::MissingLibrary, run.label(id), Some(text))
    };
    // A program's RPATH, or the place where the packages are installed, may yet lead to it.
    let is_shipped = run.process.program.is_none()
        && run.checker.shipped.iter().any(|image| image.name() == name);
    let finding = if is_shipped {
        Finding {
            severity: Severity::Warning,
            ..finding
        }
    } else {
        finding
    };
    let lies_beside = !name.contains(&b'/')
        && run
            .checker
            .loader
            .open(
                &object.origin.join(crate::text::path_of(name)),
                object.image.machine,
            )
            .is_some();
    if lies_beside {
        super::cure::look_beside(run, finding, id)
    } else {
        finding
    }
}

/// The version needs that glibc would refuse to load with: (the provider, the node that it lacks).
pub(super) fn missing_versions<'s>(
    run: &'s Run,
    id: ObjectId,
) -> impl Iterator<Item = (ObjectId, &'s [u8])> {
    let needs = run
        .image(id)
        .linkage
        .needs
        .iter()
        .filter(|_| !run.process.musl);
    needs
        .filter_map(move |need| Some((run.process.named(id, &need.file)?, need)))
        .flat_map(move |(provider, need)| {
            let linkage = &run.image(provider).linkage;
            // A provider with needs and no nodes draws a warning alone. One with no version table trips an assertion.
            let is_tolerated = linkage.definitions.is_empty() && !linkage.needs.is_empty();
            let missing = need.versions.iter().filter(move |version| {
                !is_tolerated
                    && !version.flags.contains(elf::VER_FLG_WEAK)
                    && linkage
                        .definitions
                        .iter()
                        .all(|node| node.name != version.name)
            });
            missing.map(move |version| (provider, &version.name[..]))
        })
}

fn missing_version(run: &Run, id: ObjectId, provider: ObjectId, nodes: &[&[u8]]) -> Finding {
    let (image, offered) = (run.image(id), run.image(provider).linkage.nodes());
    let users = image.imports().filter(|symbol| {
        image
            .version(symbol.versym)
            .node()
            .is_some_and(|node| nodes.contains(&node))
    });
    let closest = offered.max_by_key(|node| nearest::common_prefix(&node.name, nodes[0]));
    Finding {
        summary: format!(
            "{} needs version {} of {}",
            run.name(id),
            list(nodes.iter().map(|node| show(*node))),
            run.name(provider)
        ),
        why: closest.map_or("that file defines no versions".into(), |node| {
            format!("the nearest that this file defines is {}", show(&node.name))
        }),
        next: format!("use the {} that it was built against", run.name(provider)),
        ..Finding::new(
            Kind::MissingVersion,
            run.label(id),
            Some(run.label(provider)),
        )
        .with_symbols(&users.map(|s| s.name).collect::<Vec<_>>())
    }
}
