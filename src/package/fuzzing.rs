//! Fuzz targets for the parsers of this layer. They work in memory, and write nothing.

use std::path::{Path, PathBuf};

use super::content::Content;
use super::manifest::{Manifest, Syntax};
use super::revision::{Added, AddedKind, Change, Revision};
use super::texts;

pub use super::format::fuzz_tar as tar;

const ROOT: &str = "/nonexistent";
const SYNTAXES: [Syntax; 9] = [
    Syntax::Record,
    Syntax::CondaMeta,
    Syntax::CondaPaths,
    Syntax::CondaList,
    Syntax::CondaPrefixes,
    Syntax::DebControl,
    Syntax::DebSums,
    Syntax::DebShlibs,
    Syntax::DebSymbols,
];

/// lib/libx.so.1 gets a new name and new bytes, and a private copy lands beside it.
fn revision() -> Revision {
    let added = Added {
        name: "libcopy.so".into(),
        content: Content::text(b"copy".to_vec()),
        kind: AddedKind::Copy {
            mode: 0o755,
            placeholder: Some("/placeholder".into()),
        },
    };
    let change = Change {
        name: Some("libx-new.so.1".into()),
        content: Some(Content::text(b"new".to_vec())),
        // Installed-Size would otherwise ask the disk for the old size.
        is_link: true,
        added: vec![added],
        ..Change::default()
    };
    let mut revision = Revision::default();
    revision
        .changes
        .insert(Path::new(ROOT).join("lib/libx.so.1"), change);
    revision
        .sonames
        .insert(b"libx.so.1".to_vec(), b"libx-new.so.1".to_vec());
    revision
}

/// The text, read as each kind of manifest and as a text file.
pub fn manifest(text: &[u8]) {
    let revision = revision();
    for syntax in SYNTAXES {
        let manifest = Manifest {
            path: PathBuf::from("files"),
            root: ROOT.into(),
            syntax,
        };
        if let Ok(new) = manifest.update(text, &revision) {
            let again = manifest.update(&new, &Revision::default());
            assert!(again.is_ok(), "{syntax:?} cannot read what it wrote");
        }
    }
    for name in texts::library_names(text).unwrap() {
        assert!(memchr::memmem::find(text, &name).is_some());
    }
}
