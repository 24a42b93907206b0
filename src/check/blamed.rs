//! Two packages that meet through Python or a data file, with no symbol in common.
//!
//! lxml and xmlsec each hide a libxml2, and refuse each other for its release. Two pybind11 modules
//! enter one C++ type in a table that the interpreter keeps. Only the command's complaint shows either,
//! and the files that hold its words are the two parties. If they crash over that table, its key tells.

use std::sync::Arc;

use memchr::memmem;

use super::checker::Checker;
use super::files::File;
use super::finding::{Detail, Finding};
use super::gravity::Confidence;
use super::relink::stem;
use super::string_abi::string_abi;
use super::symptoms::{Symptoms, says};
use crate::elf::strings::is_word;
use crate::record::Ending;

const OF_TWO_RELEASES: [&str; 4] = ["mismatch", "incompatible", "not match", "from another"];
const OF_TWO_ENTRIES: [&str; 3] = ["already registered", "already defined", "already exists in"];
const OF_ANOTHER_BUILD: [&str; 3] = ["binary incompatib", "compiled against", "compiled using"];

pub(super) fn find(checker: &Checker, symptoms: &Symptoms, known: &[Finding]) -> Option<Finding> {
    if known.iter().any(|it| it.confidence == Confidence::Certain) {
        return None;
    }
    let complaint = symptoms.complaint();
    let mut files = symptoms.loaded.clone();
    files.retain(|file| file.distribution.is_some() && !file.is_python());
    // The packages that it names come first, and then the latest.
    files.sort_by_key(|file| {
        let mut own = file.distribution.iter();
        !own.any(|own| symptoms.complains_of(&own.name.0))
    });
    let (detail, [library, other]) = if says(complaint, &OF_TWO_ENTRIES) {
        entered_twice(complaint, &files)?
    } else if says(complaint, &OF_TWO_RELEASES)
        && let Some(found) = copied(complaint, &files)
    {
        found
    } else {
        let mut stack = symptoms.crash.iter();
        let refusal = stack.find_map(|library| refused_user(symptoms, library));
        refusal
            .or_else(|| refusing_module(symptoms, &files))
            .or_else(|| shared_table(&crashed_in(checker, symptoms)?, &files))?
    };
    Some(Finding {
        other: Some(other),
        ..Finding::new(detail, Confidence::Likely, &library)
    })
}

/// The innermost file of a crash that is neither the runtime nor Python: under `-Werror`, libsbml's module
/// crashes within a call to Python. An abort has none: its frames are large, and hold the addresses of calls
/// that have long returned.
pub fn crashed_in(checker: &Checker, symptoms: &Symptoms) -> Option<Arc<File>> {
    let aborts = [
        Ending::Killed(libc::SIGABRT),
        Ending::Exited(128 + libc::SIGABRT),
    ];
    if !symptoms.ending.is_violent() || aborts.contains(&symptoms.ending) {
        return None;
    }
    let mut stack = symptoms.crash.iter();
    stack
        .find(|file| !checker.catalogue.is_runtime_library(&file.image) && !file.is_python())
        .cloned()
}

type Pair = [Arc<File>; 2];

/// HDF5 aborts with "HDF5 library version mismatched" and a page more, if its caller saw other headers.
fn refused_user(symptoms: &Symptoms, library: &Arc<File>) -> Option<(Detail, Pair)> {
    let name = stem(library.image.name()).to_ascii_lowercase();
    let name = name.strip_prefix(b"lib")?;
    let output = symptoms.output.to_ascii_lowercase();
    let mut lines = output.split(|&byte| byte == b'\n');
    lines.find(|line| {
        says(line, &OF_TWO_RELEASES) && line.split(|&byte| !is_word(byte)).any(|word| word == name)
    })?;
    let mut stack = symptoms.crash.iter();
    let user = stack
        .find(|file| file.image.needs(&library.image) && !file.is_in_distribution_of(library))?;
    Some((Detail::OtherRelease, [user, library].map(Arc::clone)))
}

/// pandas takes numpy's structs through Python, and raises "numpy.dtype size changed, may indicate binary
/// incompatibility". As a warning those words are common, and harmless.
fn refusing_module(symptoms: &Symptoms, files: &[Arc<File>]) -> Option<(Detail, Pair)> {
    let output = symptoms.output.to_ascii_lowercase();
    let mut lines = output.split(|&byte| byte == b'\n');
    let line = lines.rfind(|line| says(line, &OF_ANOTHER_BUILD) && !says(line, &["warning"]))?;
    files.iter().find_map(|library| {
        let name = &library.distribution.as_ref()?.name.0;
        let mut words = line.split(|&byte| !is_word(byte));
        words.find(|word| word.eq_ignore_ascii_case(name) && symptoms.complains_of(name))?;
        let mut users = files
            .iter()
            .filter(|file| !file.is_in_distribution_of(library));
        let user = users.find(|file| symptoms.point_at(file) && file.holds(name))?;
        Some((Detail::OtherRelease, [user, library].map(Arc::clone)))
    })
}

/// The first two that pass the test and are of two packages.
fn pair(files: &[Arc<File>], test: impl Fn(&File) -> bool) -> Option<Pair> {
    let mut holders = files.iter().filter(|file| test(file));
    let first = holders.next()?;
    let second = holders.find(|file| !file.is_in_distribution_of(first))?;
    Some([first, second].map(Arc::clone))
}

/// `PROJ` stands for two files libproj, and `libxml2` also for two that have it linked in.
fn copied(complaint: &[u8], files: &[Arc<File>]) -> Option<(Detail, Pair)> {
    let complaint = complaint.to_ascii_lowercase();
    complaint.split(|&byte| !is_word(byte)).find_map(|word| {
        let name = [b"lib", word.strip_prefix(b"lib").unwrap_or(word)].concat();
        let is_library = name == word && name.len() > 4 && !name.starts_with(b"librar");
        let parties = pair(files, |file| {
            let linkage = &file.image.linkage;
            // rasterio's is libproj-rasterio-d76c87e1.so.25.
            let mut parts = file.image.stem().split(|&byte| byte == b'-');
            parts
                .next()
                .is_some_and(|own| own.eq_ignore_ascii_case(&name))
                || is_library
                    && linkage.needed.iter().all(|own| stem(own) != name)
                    && file.holds(&name)
        })?;
        Some((Detail::TwoCopies(name), parties))
    })
}

/// The name is in quotes, or else the last word. Python's `gptj_gpt_params` is C++'s `gpt_params`.
fn entered_twice(complaint: &[u8], files: &[Arc<File>]) -> Option<(Detail, Pair)> {
    let quoted = complaint.split(|&byte| byte == b'"').nth(1);
    let name = quoted.or(complaint.rsplit(|&byte| byte == b' ').next())?;
    let starts = memchr::memchr_iter(b'_', name).map(|place| place + 1);
    let tails = [0].into_iter().chain(starts).map(|start| &name[start..]);
    tails.filter(|tail| tail.len() > 3).find_map(|tail| {
        let parties = pair(files, |file| file.holds(tail))?;
        Some((Detail::EnteredTwice(tail.to_vec()), parties))
    })
}

/// The key was once `__pybind11_internals_v2__`, whichever compiler had laid the table out. A later
/// one names the compiler after the number, and keeps such builds apart.
fn shared_table(crashed: &Arc<File>, files: &[Arc<File>]) -> Option<(Detail, Pair)> {
    let bytes = crashed.image.bytes();
    let middle = memmem::find(bytes, b"_internals_v")?;
    let start = bytes[..middle].iter().rposition(|&byte| !is_word(byte))? + 1;
    let key = bytes[start..].split(|&byte| byte == 0).next()?;
    key.strip_suffix(b"__")?
        .last()
        .filter(|byte| byte.is_ascii_digit())?;
    let abi = string_abi(&crashed.image)?;
    let other = files.iter().find(|file| {
        !file.is_in_distribution_of(crashed)
            && string_abi(&file.image).is_some_and(|own| own != abi)
            && file.holds(key)
    })?;
    let detail = Detail::SharedTable(key.to_vec());
    Some((detail, [Arc::clone(crashed), Arc::clone(other)]))
}
