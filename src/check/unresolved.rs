//! What the loader would not find: libraries, versions and symbols.

use indexmap::{IndexMap, IndexSet};
use object::elf;

use super::finding::EXAMPLES;
use super::{Finding, Kind, Severity, Stage, python};
use crate::elf::{Key, Symbol, Use};
use crate::loader::ObjectId;
use crate::name::{self, readable};
use crate::text::{Text, count, list, show};

pub(super) fn find(stage: &Stage) -> Vec<Finding> {
    let (process, mut findings) = (&stage.process, Vec::new());
    for (id, name) in process.missing() {
        findings.push(missing_library(stage, id, name));
    }
    if let Some((id, path)) = process
        .program
        .and_then(|id| Some((id, stage.image(id).interpreter()?)))
        .filter(|_| process.interpreter.is_none())
    {
        findings.push(missing_library(stage, id, path));
    }
    let mut versions: IndexMap<(ObjectId, ObjectId), Vec<&[u8]>> = IndexMap::new();
    for id in 0..process.objects.len() {
        missing_versions(stage, id).for_each(|(provider, node)| versions.entry((id, provider)).or_default().push(node));
    }
    findings.extend(versions.iter().map(|(&(id, provider), nodes)| missing_version(stage, id, provider, nodes)));

    // A plugin takes symbols from the program that it ships with.
    let hosts: Vec<_> =
        stage.checker.shipped.iter().filter(|image| process.program.is_none() && image.is_program()).collect();
    let is_hosts = |name| hosts.iter().any(|host| host.defines(&Key::new(name)));
    let has_python = python::interpreter(stage).is_some();
    let mut groups: IndexMap<_, IndexSet<usize>> = IndexMap::new();
    for binding in stage.bindings.iter().filter(|binding| binding.provider.is_none()) {
        let (id, image) = (binding.requester, stage.image(binding.requester));
        let symbol = image.symbol(binding.reference.symbol);
        // Each of these is either no fault, or the echo of one that is reported above.
        let is_explained = symbol.bind() == elf::STB_WEAK
            || symbol.is_defined() && binding.reference.usage != Use::Copy
            || !has_python && python::is_api(symbol.name)
            || is_hosts(symbol.name)
            || process.missing().any(|(requester, _)| stage.closures[id].contains(&requester))
            || image
                .version(symbol.versym)
                .node()
                .is_some_and(|node| versions.iter().any(|(pair, nodes)| pair.0 == id && nodes.contains(&node)));
        let is_lazy = binding.reference.usage == Use::Call && !image.binds_now() && !process.musl;
        let binds_later = || {
            is_lazy
                && process.lookup(id, &symbol, &Key::new(symbol.name), Use::Call, &process.scope(id, true)).is_some()
        };
        if !is_explained && !binds_later() {
            let origin = stage.checker.catalogue.marks().classify(&symbol).map(|class| class.origin);
            groups.entry((id, origin)).or_default().insert(symbol.index);
        }
    }
    findings.extend(groups.into_iter().map(|((id, origin), indices)| {
        let symbols: Vec<Symbol> = indices.into_iter().map(|index| stage.image(id).symbol(index)).collect();
        let names: Vec<&[u8]> = symbols.iter().map(|symbol| symbol.name).collect();
        let near = symbols.iter().take(EXAMPLES).find_map(|symbol| nearest(stage, id, symbol));
        Finding {
            origin: origin.map(|origin| stage.checker.catalogue.name(origin).to_owned()),
            summary: format!("{} imports {} that nothing defines", stage.name(id), count(names.len(), "symbol")),
            next: match &near {
                Some((other, _)) => {
                    format!("use the {} that it was built against, or rebuild it against this one", stage.name(*other))
                }
                None => {
                    "load the file that defines them first, or add that with `elfisolate set-needed --add LIB`".into()
                }
            },
            why: near.as_ref().map_or("no file in its scope defines anything like them".into(), |near| near.1.clone()),
            ..Finding::new(Kind::Unresolved, stage.label(id), near.map(|near| stage.label(near.0))).with_symbols(&names)
        }
    }));
    findings
}

fn missing_library(stage: &Stage, id: ObjectId, name: &[u8]) -> Finding {
    let (object, text) = (&stage.process.objects[id], show(name));
    let path = object
        .image
        .linkage
        .search_path()
        .map_or("it has no search path".into(), |path| format!("its search path is {}", show(path)));
    let finding = Finding {
        summary: format!("{} needs {text}, which is not found", stage.name(id)),
        why: format!(
            "{path}, and neither the library path nor the system's folders hold one for {}",
            object.image.machine.name
        ),
        next: "install it, or say where it is with --library-path DIR or --sysroot DIR".into(),
        ..Finding::new(Kind::MissingLibrary, stage.label(id), Some(text))
    };
    // A program's RPATH, or the place where the packages are installed, may yet lead to it.
    let is_shipped = stage.process.program.is_none() && stage.checker.shipped.iter().any(|image| image.name() == name);
    let finding = if is_shipped { Finding { severity: Severity::Warning, ..finding } } else { finding };
    let lies_beside = !name.contains(&b'/')
        && stage.checker.loader.open(&object.origin.join(crate::text::path_of(name)), object.image.machine).is_some();
    if lies_beside { super::cure::look_beside(stage, finding, id) } else { finding }
}

/// The version needs that glibc would refuse to load with: (the provider, the node that it lacks).
pub(super) fn missing_versions<'s>(stage: &'s Stage, id: ObjectId) -> impl Iterator<Item = (ObjectId, &'s [u8])> {
    let needs = stage.image(id).linkage.needs.iter().filter(|_| !stage.process.musl);
    needs.filter_map(move |need| Some((stage.process.named(id, &need.file)?, need))).flat_map(
        move |(provider, need)| {
            let linkage = &stage.image(provider).linkage;
            // A provider with needs and no nodes draws a warning alone. One with no version table trips an assertion.
            let is_tolerated = linkage.definitions.is_empty() && !linkage.needs.is_empty();
            let missing = need.versions.iter().filter(move |version| {
                !is_tolerated
                    && !version.flags.contains(elf::VER_FLG_WEAK)
                    && linkage.definitions.iter().all(|node| node.name != version.name)
            });
            missing.map(move |version| (provider, &version.name[..]))
        },
    )
}

fn missing_version(stage: &Stage, id: ObjectId, provider: ObjectId, nodes: &[&[u8]]) -> Finding {
    let (image, offered) = (stage.image(id), stage.image(provider).linkage.nodes());
    let users =
        image.imports().filter(|symbol| image.version(symbol.versym).node().is_some_and(|node| nodes.contains(&node)));
    let closest = offered.max_by_key(|node| common_prefix(&node.name, nodes[0]));
    Finding {
        summary: format!(
            "{} needs version {} of {}",
            stage.name(id),
            list(nodes.iter().map(|node| show(*node))),
            stage.name(provider)
        ),
        why: closest.map_or("that file defines no versions".into(), |node| {
            format!("the nearest that this file defines is {}", show(&node.name))
        }),
        next: format!("use the {} that it was built against", stage.name(provider)),
        ..Finding::new(Kind::MissingVersion, stage.label(id), Some(stage.label(provider)))
            .with_symbols(&users.map(|s| s.name).collect::<Vec<_>>())
    }
}

fn common_prefix(a: &[u8], b: &[u8]) -> usize {
    a.iter().zip(b).take_while(|(a, b)| a == b).count()
}

/// The lengths of the longest common start, and of the longest common end of the rest.
fn common_ends(a: &[u8], b: &[u8]) -> (usize, usize) {
    let start = common_prefix(a, b);
    (start, a[start..].iter().rev().zip(b[start..].iter().rev()).take_while(|(a, b)| a == b).count())
}

/// The file with the definition that is most like an import, and how the two differ.
fn nearest(stage: &Stage, id: ObjectId, import: &Symbol) -> Option<(ObjectId, String)> {
    let wanted = name::owner(import.name);
    let candidates = (0..stage.closures.len())
        .filter(|&other| other != id)
        .flat_map(|other| stage.image(other).exports().map(move |s| (other, s)));
    let scored = candidates.filter_map(|(other, symbol)| {
        let (start, end) = common_ends(import.name, symbol.name);
        let is_namesake = (start > 2 || !import.name.starts_with(b"_Z") || !symbol.name.starts_with(b"_Z")) && {
            let owner = name::owner(symbol.name);
            !wanted.parts().is_empty() && owner.parts() == wanted.parts()
        };
        let is_alike = 10 * (start + end) >= 8 * import.name.len().max(symbol.name.len())
            || start == import.name.len() && symbol.name.get(start) == Some(&b'.');
        (is_namesake || is_alike).then_some(((symbol.name == import.name, is_namesake, start + end), other, symbol))
    });
    let (_, other, symbol) = scored.max_by_key(|candidate| candidate.0)?;
    let version = |id, symbol: &Symbol| {
        stage
            .image(id)
            .version(symbol.versym)
            .node()
            .map_or("no version".into(), |node| format!("version {}", show(node)))
    };
    let difference = if symbol.name != import.name {
        let (theirs, ours) = match (name::demangle(symbol.name), name::demangle(import.name)) {
            (Some(theirs), Some(ours)) if theirs != ours => difference(theirs.as_bytes(), ours.as_bytes()),
            _ => difference(symbol.name, import.name),
        };
        format!("it has `{theirs}` where the import has `{ours}`")
    } else if stage.process.scope(id, true).contains(&other) {
        format!("it has {} where the import wants {}", version(other, &symbol), version(id, import))
    } else {
        "it is the same, but that file is not in the importer's scope".into()
    };
    Some((
        other,
        format!(
            "the nearest definition is {} in {}: {difference}",
            abridged(&readable(symbol.name).0),
            stage.name(other)
        ),
    ))
}

/// The parts of two names that differ, widened to whole words.
fn difference(a: &[u8], b: &[u8]) -> (Text, Text) {
    const CONTEXT: usize = 24;
    let (start, end) = common_ends(a, b);
    let in_word = |byte: &&u8| byte.is_ascii_alphanumeric() || **byte == b'_';
    // Step back over one word even from a boundary, so that an insertion is shown with its neighbour.
    let boundary = a[..start].iter().rev().take(CONTEXT).take_while(|byte| !in_word(byte)).count();
    let start = start - boundary - a[..start - boundary].iter().rev().take(CONTEXT).take_while(in_word).count();
    let end = end - a[a.len() - end..].iter().take(CONTEXT).take_while(in_word).count().max(end.min(1));
    (abridged(&a[start..a.len() - end]), abridged(&b[start..b.len() - end]))
}

fn abridged(text: &[u8]) -> Text {
    const MOST: usize = 160;
    Text(if text.len() > MOST { [&text[..MOST], b"..."].concat() } else { text.to_vec() })
}
