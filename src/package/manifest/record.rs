//! A wheel's RECORD: a row of CSV for each file, with its name, its hash and its size.

use std::io;
use std::path::{Path, PathBuf};

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;

use super::listing::{Listing, Names, Syntax, present, read};
use super::rows::{Places, Rows, push_line, without_bom};
use crate::package::Form;
use crate::package::content::Content;
use crate::text::show;

pub(super) const MANIFESTS: Names = &[
    ("RECORD.jws", Syntax::Signature),
    ("RECORD.p7s", Syntax::Signature),
    ("RECORD", Syntax::Record),
];

/// Whether a member of a zip file is a wheel's own RECORD, and not that of a vendored package.
pub fn is_record(name: &[u8]) -> bool {
    let folder = name.strip_suffix(b".dist-info/RECORD");
    folder.is_some_and(|folder| !folder.contains(&b'/'))
}

pub(super) fn info_folders(folder: &Path) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
    let mut folders: Vec<PathBuf> = entries
        .filter(|entry| {
            entry
                .file_name()
                .as_encoded_bytes()
                .ends_with(b".dist-info")
        })
        .map(|entry| entry.path())
        .collect();
    folders.sort_unstable();
    folders
}

pub(super) fn listings(folder: &Path) -> Vec<Listing> {
    let mut listings = Vec::new();
    let mut places = Places::new(folder);
    for info in info_folders(folder) {
        let stem = info.file_stem().unwrap_or_default().as_encoded_bytes();
        let Ok(text) = read(&info.join("RECORD")) else {
            continue;
        };
        let names = rows(&text).into_iter().map(|row| row.name);
        listings.push(Listing {
            form: Form::Wheel,
            name: show(stem.split(|&byte| byte == b'-').next().unwrap_or(stem)),
            root: folder.to_owned(),
            files: names.map(|name| places.of(&name)).collect(),
            manifests: present(folder, &info, MANIFESTS),
        });
    }
    listings
}

struct Row<'a> {
    name: Vec<u8>,
    /// As it is in the file, with its line ending.
    text: &'a [u8],
}

fn rows(text: &[u8]) -> Vec<Row<'_>> {
    let text = without_bom(text);
    let mut reader = csv::ReaderBuilder::new()
        .has_headers(false)
        .flexible(true)
        .from_reader(text);
    let mut rows = Vec::new();
    let mut record = csv::ByteRecord::new();
    let mut start = 0;
    while reader.read_byte_record(&mut record).unwrap_or(false) {
        // The reader stops between the CR and the LF.
        let mut end = (reader.position().byte() as usize).clamp(start, text.len());
        if text[..end].ends_with(b"\r") && text.get(end) == Some(&b'\n') {
            end += 1;
        }
        rows.push(Row {
            name: record.get(0).unwrap_or_default().to_vec(),
            text: &text[start..end],
        });
        start = end;
    }
    rows
}

pub(super) fn update(text: &[u8], changes: &mut Rows) -> io::Result<Vec<u8>> {
    let is_crlf = memchr::memmem::find(text, b"\r\n").is_some();
    let ending: &[u8] = if is_crlf { b"\r\n" } else { b"\n" };
    let mut out = Vec::new();
    for row in rows(text) {
        let Some(change) = changes.change(&row.name) else {
            out.extend(row.text);
            continue;
        };
        if change.alters_itself() && !change.is_removed {
            let fields = fields(&change.rename(&row.name), change.content.as_deref())?;
            push_line(&mut out, &[&fields], ending);
        } else if !change.is_removed {
            out.extend(row.text);
        }
        for added in &change.added {
            let fields = fields(&added.name_beside(&row.name), Some(&added.content))?;
            push_line(&mut out, &[&fields], ending);
        }
    }
    Ok(out)
}

fn fields(name: &[u8], content: Option<&Content>) -> io::Result<Vec<u8>> {
    let mut hash = String::new();
    let mut size = String::new();
    if let Some(content) = content {
        hash = format!("sha256={}", URL_SAFE_NO_PAD.encode(content.sha256()?));
        size = content.size()?.to_string();
    }
    let mut writer = csv::Writer::from_writer(Vec::new());
    writer.write_record([name, hash.as_bytes(), size.as_bytes()])?;
    let mut line = writer.into_inner().map_err(|error| error.into_error())?;
    line.pop();
    Ok(line)
}
