//! The loads that failed in a run, as far as the model of the loader has not explained them.
//!
//! The model knows files. It cannot know which name a program will open, how much static TLS was
//! left by then, or that the program was started through another loader than the one that it names.

use std::sync::Arc;

use memchr::memmem;

use super::checker::Checker;
use super::cure::{Change, Cure};
use super::files::File;
use super::finding::{Detail, Finding};
use super::gravity::Confidence;
use super::symptoms::{Refusal, Symptoms, says};
use super::{relink, static_tls};
use crate::elf::Action;
use crate::loader::{LoadFault, ObjectId, Process};
use crate::text::{file_name, path_of};

/// `known` is what the model has found.
pub(super) fn find(checker: &Checker, symptoms: &Symptoms, known: &[Finding]) -> Vec<Finding> {
    let mut findings = Vec::new();
    for refusal in &symptoms.refusals {
        let message = refusal.message();
        let mut finding = if says(message, &["static TLS"]) {
            out_of_static_tls(checker, symptoms, refusal)
        } else if says(message, &["executable stack"]) {
            let file = subject(checker, refusal);
            Finding {
                cures: vec![Cure::relink(&file, Change::ClearStack)],
                ..Finding::new(
                    Detail::Refused(LoadFault::ExecutableStack),
                    Confidence::Certain,
                    &file,
                )
            }
        } else if is_explained(refusal, known) || was_found_later(symptoms, refusal) {
            continue;
        } else {
            let detail = match missing_name(refusal) {
                Some(name) => Detail::MissingLibrary(name.to_vec()),
                None => Detail::LoaderSaid(message.to_vec()),
            };
            Finding::new(detail, Confidence::Certain, refusal.root())
        };
        finding.confidence = symptoms.weigh(&finding.words_of_complaint(), refusal.is_last);
        if let Detail::MissingLibrary(name) = finding.detail.clone() {
            relink::find_elsewhere(checker, &mut finding, &name);
            // Most programs try for some library that is not installed.
            if finding.confidence == Confidence::Possible && finding.cures.is_empty() {
                finding.confidence = Confidence::Remote;
            }
        }
        findings.push(finding);
    }
    findings
}

fn is_explained(refusal: &Refusal, known: &[Finding]) -> bool {
    let mut failures = known.iter().filter(|finding| finding.is_load_failure());
    failures.any(|finding| {
        let mut files = refusal.files.iter();
        files.any(|file| file.image.file.inode() == finding.library.image.file.inode())
    })
}

/// A program may try several folders and several versions in turn.
fn was_found_later(symptoms: &Symptoms, refusal: &Refusal) -> bool {
    let name = file_name(path_of(&refusal.name));
    let stem = &name[..memmem::find(name, b".so").unwrap_or(name.len())];
    let is_printed = symptoms.weigh(&[name.to_vec()], false) != Confidence::Possible;
    // Qt tries libqxcb.so.avx2 before libqxcb.so, which may then fail for a reason of its own.
    let others = symptoms
        .refusals
        .iter()
        .filter(|_| refusal.files.is_empty());
    let mut found = others
        .flat_map(|other| &other.files)
        .chain(&symptoms.loaded);
    !is_printed && found.any(|file| file.image.stem() == stem)
}

/// musl and old glibc give their reason only to a program that asks.
fn missing_name(refusal: &Refusal) -> Option<&[u8]> {
    let is_unexplained = refusal
        .failure
        .message
        .as_ref()
        .is_none_or(|message| memmem::find(message, b"No such file").is_some());
    let name = refusal.failure.missing.as_deref();
    name.or((is_unexplained && refusal.files.is_empty()).then_some(&refusal.name))
}

/// The file that the loader's message starts with. One that it refuses to map is never listed.
fn subject(checker: &Checker, refusal: &Refusal) -> Arc<File> {
    let message = refusal.message();
    let name = file_name(path_of(
        &message[..memmem::find(message, b": ").unwrap_or(0)],
    ));
    let mut listed = refusal.files.iter();
    let listed = listed.find(|file| file_name(&file.path) == name);
    let root = refusal.root();
    let found = listed.cloned().or_else(|| {
        let process = Process::of(checker.loader, &root.path, &root.image).ok()?;
        let mut objects = process.objects.iter();
        if let Some(object) = objects.find(|object| file_name(&object.path) == name) {
            return Some(checker.files.get(&object.path, &object.image));
        }
        let found = process.search(ObjectId::FIRST, name)?;
        Some(checker.files.get(&found.path, &found.image))
    });
    found.unwrap_or_else(|| Arc::clone(root))
}

/// No edit of the library helps, since its code has the distances built in. glibc before 2.32 has
/// no tunable, and there the library must be loaded at start-up.
fn out_of_static_tls(checker: &Checker, symptoms: &Symptoms, refusal: &Refusal) -> Finding {
    let file = subject(checker, refusal);
    let size = static_tls::size(&file.image);
    let images = symptoms
        .loaded
        .iter()
        .chain(&refusal.files)
        .map(|file| &file.image);
    let others = images.filter(|image| {
        static_tls::uses(image, Action::TlsStatic) || static_tls::uses(image, Action::TlsDescriptor)
    });
    let room = others
        .map(|image| static_tls::size(image))
        .fold(size, u64::saturating_add);
    let tunable = format!(
        "glibc.rtld.optional_static_tls={}",
        room.clamp(4096, 1 << 30).next_power_of_two()
    );
    Finding {
        cures: vec![
            Cure::set("GLIBC_TUNABLES", tunable.as_bytes()),
            Cure::preload(&file),
        ],
        ..Finding::new(Detail::StaticTls(size), Confidence::Certain, &file)
    }
}
