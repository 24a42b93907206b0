//! Extension modules: they take Python's symbols from an interpreter, which must be of their version.

use std::sync::Arc;

use super::finding::{Detail, Finding};
use super::gravity::Confidence;
use super::replay::Replay;
use crate::elf::{Image, Key};
use crate::loader::ObjectId;
use crate::paths;
use crate::text::file_name;

pub(super) fn interpreter(replay: &Replay) -> Option<ObjectId> {
    let key = Key::new(b"Py_GetVersion");
    replay.ids().find(|&id| replay.image(id).defines(&key))
}

/// Whether any interpreter would give `id` this name: from its API or, if `id` is part of a
/// module, from its libraries.
pub(super) fn provides(replay: &Replay, id: ObjectId, name: &[u8]) -> bool {
    if name.starts_with(b"Py") || name.starts_with(b"_Py") {
        return true;
    }
    if !replay.image(replay.load(id).root).is_python_module() {
        return false;
    }
    let loader = replay.checker.loader;
    let machine = replay.image(id).machine;
    [b"libm.so.6", b"libc.so.6"]
        .iter()
        .filter_map(|library| loader.system(*library, machine, replay.process.musl))
        .any(|found| found.image.defines(&Key::new(name)))
}

pub(super) fn find(replay: &Replay) -> Vec<Finding> {
    let mut findings = Vec::new();
    let Some(python) = interpreter(replay) else {
        return findings;
    };
    let Some(actual) = version_of(replay.image(python)) else {
        return findings;
    };
    for (id, object) in replay.process.objects.iter_enumerated() {
        if let Some(built_for) = minor_after(file_name(&object.path), ".cpython-3")
            && built_for != actual
        {
            let detail = Detail::PythonVersion { built_for, actual };
            findings.push(Finding {
                other: Some(Arc::clone(replay.file(python))),
                ..replay.finding(detail, Confidence::Certain, id)
            });
        }
    }
    findings
}

/// The minor version in a name, after a mark such as `python3.`.
fn minor_after(name: &[u8], mark: &str) -> Option<u32> {
    let rest = &name[memchr::memmem::find(name, mark.as_bytes())? + mark.len()..];
    let digits = rest.split(|byte| !byte.is_ascii_digit()).next()?;
    str::from_utf8(digits).ok()?.parse().ok()
}

fn version_of(image: &Image) -> Option<u32> {
    let real = paths::resolve(&image.file.path);
    stated_version(image)
        .or_else(|| minor_after(image.name(), "python3."))
        .or_else(|| minor_after(file_name(&real), "python3."))
}

/// From `Py_Version`, which 3.11 added: a word of the form 0x030b07f0.
fn stated_version(image: &Image) -> Option<u32> {
    let symbol = image.find(&Key::new(b"Py_Version"), |symbol| symbol.is_defined())?;
    let extent = image.extent(symbol.entry.st_value, image.encoder.address_size(), "");
    let word = image.read(extent.ok()?);
    let minor = if image.machine.big_endian {
        word.iter().nth_back(2)
    } else {
        word.get(2)
    };
    minor.map(|&minor| minor.into())
}
