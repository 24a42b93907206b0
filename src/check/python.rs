//! Extension modules: they take Python's symbols from an interpreter, which must be of their version.

use super::{Finding, Kind, Run};
use crate::elf::{Image, Key};
use crate::loader::ObjectId;
use crate::text::file_name;

/// Whether any interpreter would give `id` this name: from its API or, if `id` is part of a module, from its libraries.
pub(super) fn provides(run: &Run, id: ObjectId, name: &[u8]) -> bool {
    let defines = |library: &str| {
        let found =
            run.checker
                .loader
                .system(library.as_bytes(), run.image(id).machine, run.process.musl);
        found.is_some_and(|found| found.image.defines(&Key::new(name)))
    };
    let root = run.process.loads[run.load_of(id)].root;
    name.starts_with(b"Py")
        || name.starts_with(b"_Py")
        || is_module(run.image(root)) && ["libm.so.6", "libc.so.6"].into_iter().any(defines)
}

pub(super) fn interpreter(run: &Run) -> Option<ObjectId> {
    let key = Key::new(b"Py_GetVersion");
    run.closures
        .indices()
        .find(|&id| run.image(id).defines(&key))
}

/// Whether one import loads both out of one wheel. Its makers have run exactly that, and its user cannot avoid it.
pub(super) fn ship_as_tested(run: &Run, a: ObjectId, b: ObjectId) -> bool {
    let is_import = |load: &&crate::loader::Load| {
        load.list.contains(&a) && load.list.contains(&b) && is_module(run.image(load.root))
    };
    let Some(module) = run
        .process
        .loads
        .iter()
        .find(is_import)
        .map(|load| load.root)
    else {
        return false;
    };
    let is_metadata = |entry: std::fs::DirEntry| {
        entry
            .path()
            .extension()
            .is_some_and(|end| end == "dist-info")
    };
    // The folder that the wheel was unpacked in, and the top folder of the package: auditwheel adds `.libs` to that.
    let package = |id| {
        let path = crate::paths::resolve_folder(run.path(id));
        let top = path.ancestors().find(|top| {
            std::fs::read_dir(crate::paths::folder(top))
                .into_iter()
                .flatten()
                .flatten()
                .any(is_metadata)
        })?;
        Some(top.with_extension(""))
    };
    package(module).is_some_and(|own| {
        [a, b]
            .into_iter()
            .all(|id| package(id).as_ref() == Some(&own))
    })
}

pub fn is_module(image: &Image) -> bool {
    let stem = file_name(&image.file.path)
        .split(|&byte| byte == b'.')
        .next()
        .unwrap_or_default();
    image.defines(&Key::new(&[b"PyInit_", stem].concat()))
}

/// The minor version in a name, after a mark such as `python3.`.
fn minor_after(name: &[u8], mark: &str) -> Option<u32> {
    let rest = &name[memchr::memmem::find(name, mark.as_bytes())? + mark.len()..];
    str::from_utf8(&rest[..rest.iter().take_while(|byte| byte.is_ascii_digit()).count()])
        .ok()?
        .parse()
        .ok()
}

/// From `Py_Version`, which 3.11 added, or else from the name of the real file.
fn version_of(image: &Image) -> Option<u32> {
    let stated = image
        .find(&Key::new(b"Py_Version"), |symbol| symbol.is_defined())
        .and_then(|symbol| {
            let bytes = image.read(
                image
                    .extent(symbol.entry.st_value, image.encoder.address_size(), "")
                    .ok()?,
            );
            bytes
                .get(if image.machine.big_endian {
                    bytes.len() - 3
                } else {
                    2
                })
                .map(|&minor| minor.into())
        });
    stated
        .or_else(|| minor_after(image.name(), "python3."))
        .or_else(|| {
            minor_after(
                file_name(&crate::paths::resolve(&image.file.path)),
                "python3.",
            )
        })
}

pub(super) fn find(run: &Run) -> Vec<Finding> {
    let Some((python, minor)) =
        interpreter(run).and_then(|id| Some((id, version_of(run.image(id))?)))
    else {
        return Vec::new();
    };
    let mismatch = |id| {
        let built_for = minor_after(file_name(run.path(id)), ".cpython-3")
            .filter(|&built_for| built_for != minor)?;
        Some(Finding {
            summary: format!(
                "{} is built for Python 3.{built_for}, and {} is Python 3.{minor}",
                run.name(id),
                run.name(python)
            ),
            why: "Python's ABI changes with each minor version, even where every symbol resolves"
                .into(),
            next: format!(
                "use the module's build for Python 3.{minor}, or run it with Python 3.{built_for}"
            ),
            ..Finding::new(Kind::PythonVersion, run.label(id), Some(run.label(python)))
        })
    };
    run.closures.indices().filter_map(mismatch).collect()
}
