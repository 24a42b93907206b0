//! The control files of a Debian package, in `DEBIAN/` as `dpkg-deb --raw-extract` leaves them.

use std::io;
use std::ops::Range;
use std::path::Path;

use super::listing::{Listing, Names, Syntax, present, read};
use super::rows::{Rows, lines, push_line};
use crate::package::content::{Content, hex};
use crate::package::revision::{AddedKind, Revision};
use crate::package::supplier::Supplier;
use crate::package::{Form, depends};
use crate::paths;
use crate::text::show;

pub(super) const CONTROL: &str = "DEBIAN/control";
pub(super) const MANIFESTS: Names = &[
    ("md5sums", Syntax::DebSums),
    ("shlibs", Syntax::DebShlibs),
    ("symbols", Syntax::DebSymbols),
    ("control", Syntax::DebControl),
];

pub(super) fn unpacked(root: &Path) -> Option<Listing> {
    let control = read(&root.join(CONTROL)).ok()?;
    let name = lines(&control).find_map(|(line, _)| field(line, "Package:"));
    Some(Listing {
        form: Form::Deb,
        name: show(name.unwrap_or_default()),
        root: root.to_owned(),
        files: paths::files_below(root),
        manifests: present(root, &root.join("DEBIAN"), MANIFESTS),
    })
}

pub(super) fn field<'a>(line: &'a [u8], name: &str) -> Option<&'a [u8]> {
    let (start, value) = line.split_at_checked(name.len())?;
    start
        .eq_ignore_ascii_case(name.as_bytes())
        .then(|| value.trim_ascii())
}

/// A line is what `md5sum` prints: 32 digits, two characters and a path. Links are not listed.
pub(super) fn update_sums(text: &[u8], rows: &mut Rows) -> io::Result<Vec<u8>> {
    let mut out = Vec::new();
    for (line, ending) in lines(text) {
        let (sum, name) = line.split_at(line.len().min(34));
        let Some(change) = rows.change(name) else {
            push_line(&mut out, &[line], ending);
            continue;
        };
        match &change.content {
            _ if change.is_removed => {}
            Some(content) => push_sum(&mut out, content, &change.rename(name))?,
            None => push_line(&mut out, &[sum, &change.rename(name)], ending),
        }
        for added in &change.added {
            if matches!(added.kind, AddedKind::Copy { .. }) {
                push_sum(&mut out, &added.content, &added.name_beside(name))?;
            }
        }
    }
    Ok(out)
}

fn push_sum(out: &mut Vec<u8>, content: &Content, name: &[u8]) -> io::Result<()> {
    push_line(out, &[hex(&content.md5()?).as_bytes(), b"  ", name], b"\n");
    Ok(())
}

/// `Installed-Size` counts each file in whole KiB, and each link as one.
pub(super) fn update_size(text: &[u8], root: &Path, revision: &Revision) -> io::Result<Vec<u8>> {
    let mut out = Vec::new();
    for (line, ending) in lines(text) {
        let value = field(line, "Installed-Size:").and_then(|value| str::from_utf8(value).ok());
        let Some(old) = value.and_then(|value| value.parse::<u64>().ok()) else {
            push_line(&mut out, &[line], ending);
            continue;
        };
        let new = old.saturating_add_signed(growth(root, revision)?);
        let line = format!("Installed-Size: {new}");
        push_line(&mut out, &[line.as_bytes()], ending);
    }
    Ok(out)
}

fn growth(root: &Path, revision: &Revision) -> io::Result<i64> {
    let mut growth = 0;
    for (path, change) in revision.changes() {
        if !path.starts_with(root) || path.starts_with(root.join("DEBIAN")) {
            continue;
        }
        for added in &change.added {
            growth += match added.kind {
                AddedKind::Link { .. } | AddedKind::Folder => 1,
                AddedKind::Copy { .. } => kibibytes(added.content.size()?),
            };
        }
        let takes_room = !change.is_link && change.hard_link_to.is_none();
        if let Some(content) = change.content.as_ref().filter(|_| takes_room) {
            growth += kibibytes(content.size()?) - kibibytes(path.metadata()?.len());
        }
    }
    Ok(growth)
}

fn kibibytes(bytes: u64) -> i64 {
    bytes.div_ceil(1024) as i64
}

/// A line is `[TYPE: ]NAME VERSION DEPENDENCIES`.
pub(super) fn update_shlibs(text: &[u8], root: &Path, revision: &Revision) -> Vec<u8> {
    let own = deb_supplier(root).unwrap_or_default();
    let mut out = Vec::new();
    for (line, ending) in lines(text) {
        let words = line.split(u8::is_ascii_whitespace);
        let words: Vec<&[u8]> = words.filter(|word| !word.is_empty()).collect();
        let at = usize::from(words.first().is_some_and(|word| word.ends_with(b":")));
        let grown = (revision.exports.iter()).filter(|(_, exports)| exports.has_new());
        let mut edited = (revision.sonames.iter()).chain(grown.map(|(name, _)| (name, name)));
        let library = words.get(at..at + 2);
        let new = edited
            .find(|(old, _)| name_and_version(old).is_some_and(|old| Some(&old[..]) == library))
            .map(|(_, new)| name_and_version(new));
        match new {
            None => push_line(&mut out, &[line], ending),
            // dpkg-shlibdeps looks up no library whose SONAME has no version.
            Some(None) => {}
            Some(Some(new)) => {
                let list = raised(&String::from_utf8_lossy(&words[at + 2..].join(&b' ')), &own);
                let words = [&words[..at], &new, &[list.as_bytes()]].concat();
                push_line(&mut out, &[&words.join(&b' ')], ending);
            }
        }
    }
    out
}

/// A program that is linked to the edited library does not run with an earlier version of its package.
fn raised(list: &str, own: &Supplier) -> String {
    let mut items = depends::items(Form::Deb, list);
    for item in &mut items {
        let choices = item.split('|').map(|choice| {
            let (name, bound) = depends::split(choice);
            let is_open = bound.is_empty() || bound.contains('>');
            match name == own.name && is_open {
                true => own.at_least(),
                false => choice.trim().to_owned(),
            }
        });
        *item = choices.collect::<Vec<_>>().join(" | ");
    }
    items.join(", ")
}

/// As dpkg-shlibdeps splits a SONAME: `libfoo.so.1.2` and `libfoo-1.2.so` are both `libfoo` and `1.2`.
pub(super) fn name_and_version(soname: &[u8]) -> Option<[&[u8]; 2]> {
    if let Some(at) = memchr::memmem::rfind(soname, b".so.") {
        return Some([&soname[..at], &soname[at + 4..]]);
    }
    let stem = soname.strip_suffix(b".so")?;
    let dash = (stem.windows(2)).rposition(|pair| pair[0] == b'-' && pair[1].is_ascii_digit())?;
    Some([&stem[..dash], &stem[dash + 1..]])
}

/// Where a field's value lies, with the lines that continue it.
fn span(control: &[u8], name: &str) -> Option<Range<usize>> {
    let mut span: Option<Range<usize>> = None;
    let mut start = 0;
    for (line, ending) in lines(control) {
        match &mut span {
            None if field(line, name).is_some() => {
                span = Some(start + name.len()..start + line.len())
            }
            Some(span) if line.starts_with(b" ") || line.starts_with(b"\t") => {
                span.end = start + line.len()
            }
            Some(_) => break,
            None => {}
        }
        start += line.len() + ending.len();
    }
    span
}

pub fn deb_supplier(root: &Path) -> Option<Supplier> {
    described(&read(&root.join(CONTROL)).ok()?, root)
}

/// The package of a control file, whose own files are below `root`.
pub(super) fn described(control: &[u8], root: &Path) -> Option<Supplier> {
    let value = |name| {
        let text = String::from_utf8_lossy(&control[span(control, name)?]);
        Some(text.split_whitespace().collect::<Vec<_>>().join(" "))
    };
    let name = value("Package:")?;
    let lists = [value("Pre-Depends:"), value("Depends:")];
    let depends = lists.iter().flatten().flat_map(|list| list.split(','));
    let copyright = Path::new("/usr/share/doc").join(&name).join("copyright");
    let copyright = paths::resolve_within(root, &copyright).filter(|path| path.is_file());
    Some(Supplier {
        form: Form::Deb,
        version: value("Version:")?,
        depends: depends.map(|it| it.trim().to_owned()).collect(),
        licence: None,
        licence_files: Vec::from_iter(copyright.map(|path| ("copyright".into(), path))),
        name,
    })
}

pub(super) fn add_dependencies(control: &[u8], new: &[String]) -> Vec<u8> {
    let new = new.join(", ");
    let (at, text) = match span(control, "Depends:") {
        Some(old) => match control[old.clone()].trim_ascii().last() {
            None | Some(b',') => (old.end, format!(" {new}")),
            Some(_) => (old.end, format!(", {new}")),
        },
        None => {
            let version = span(control, "Version:").map(|version| version.end);
            (
                version.unwrap_or(control.trim_ascii_end().len()),
                format!("\nDepends: {new}"),
            )
        }
    };
    [&control[..at], text.as_bytes(), &control[at..]].concat()
}
