//! A library that Python's `find_library` did not find.
//!
//! It asks ldconfig and the linker, so no `dlopen` fails. What is left is a traceback through a
//! source file that calls it, and a message, such as "Unable to find zbar shared library", that
//! repeats one of that file's strings.

use std::fs;

use memchr::memmem;

use super::checker::Checker;
use super::finding::{Detail, Finding};
use super::gravity::Confidence;
use super::relink;
use super::symptoms::Symptoms;
use crate::elf::strings::is_word;
use crate::paths;
use crate::text::{file_name, path_of};

pub(super) fn find(checker: &Checker, symptoms: &Symptoms) -> Option<Finding> {
    let complaint = symptoms.complaint().to_ascii_lowercase();
    memmem::find(&complaint, b"lib")?;
    let words = Vec::from_iter(complaint.split(|&byte| !is_word(byte)));
    let mut quoted = symptoms.output.rsplit(|&byte| byte == b'"');
    let innermost = quoted.find(|text| text.ends_with(b".py"))?;
    let source = fs::read(path_of(innermost)).ok()?;
    let call = memmem::rfind(&source, b"find_library(")?;

    let mut strings = strings_of(&source);
    strings.sort_by_key(|(place, _)| place.abs_diff(call));
    let (_, name) = strings.into_iter().find(|(_, name)| {
        let name = name.to_ascii_lowercase();
        let mut words = words.iter();
        words.any(|word| *word == name || word.strip_prefix(b"lib") == Some(&name))
    })?;
    let stem = [b"lib", name].concat();
    let mut loaded = symptoms.loaded.iter();
    if loaded.any(|file| relink::stem(file.image.name()) == stem) {
        return None;
    }
    let python = symptoms.loaded.iter().find(|file| file.is_python())?;
    let name = [&stem[..], b".so"].concat();
    let detail = Detail::NotFoundByPython {
        name: name.clone(),
        source: checker.files.label(path_of(innermost)),
    };
    let mut finding = Finding::new(detail, Confidence::Certain, python);
    relink::find_elsewhere(checker, &mut finding, &name);
    // `pip install --prefix` puts mkl into a lib/ that is not Python's.
    let above = path_of(innermost)
        .ancestors()
        .filter(|it| it.ends_with("lib"));
    let copies = above
        .flat_map(paths::children)
        .filter(|it| relink::stem(file_name(it)) == stem);
    for copy in copies.map(|it| checker.files.label(&it)) {
        if !finding.alike.contains(&copy) {
            finding.alike.push(copy);
        }
    }
    // No search path of a file has a say in it.
    finding.cures.retain(|cure| cure.files().is_empty());
    Some(finding)
}

/// The strings of one word, each with its place.
fn strings_of(source: &[u8]) -> Vec<(usize, &[u8])> {
    let mut strings = Vec::new();
    for place in memchr::memchr2_iter(b'"', b'\'', source) {
        let rest = &source[place + 1..];
        let length = rest.iter().take_while(|&&byte| is_word(byte)).count();
        if length > 1 && rest.get(length) == Some(&source[place]) {
            strings.push((place, &rest[..length]));
        }
    }
    strings
}
