//! A conda package's `info/`, and the copy of it that the installer keeps in `conda-meta/`.
//!
//! conda installs only what `paths.json` lists, and verifies each size and hash. Where a file has a
//! `prefix_placeholder`, it replaces that string with the prefix that it installs into.

use std::io;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};

use super::listing::{Listing, Manifest, Names, Syntax, named_below, present, read};
use super::rows::{Places, Rows, lines, push_line, without_bom};
use crate::package::Form;
use crate::package::content::{Content, hex};
use crate::package::revision::{Added, AddedKind};
use crate::package::supplier::Supplier;
use crate::paths;
use crate::text::{bytes_of, show};

pub(super) const INDEX: &str = "info/index.json";
pub(super) const MANIFESTS: Names = &[
    ("paths.json", Syntax::CondaPaths),
    ("files", Syntax::CondaList),
    ("no_link", Syntax::CondaList),
    ("no_softlink", Syntax::CondaList),
    ("has_prefix", Syntax::CondaPrefixes),
];

/// The fields that `index.json` and a file of `conda-meta/` have in common.
#[derive(Deserialize)]
struct Summary {
    name: String,
    #[serde(default)]
    files: Vec<String>,
}

fn document<T: DeserializeOwned>(path: &Path) -> Option<T> {
    serde_json::from_slice(without_bom(&read(path).ok()?)).ok()
}

pub(super) fn installed(prefix: &Path) -> Vec<Listing> {
    let mut listings = Vec::new();
    let mut places = Places::new(prefix);
    for path in paths::children(&prefix.join("conda-meta")) {
        if !bytes_of(&path).ends_with(b".json") {
            continue;
        }
        let Some(Summary { name, files }) = document(&path) else {
            continue;
        };
        let files = files.iter().map(|name| places.of(name.as_bytes()));
        listings.push(Listing {
            form: Form::Conda,
            name: show(&name),
            root: prefix.to_owned(),
            files: files.collect(),
            manifests: vec![Manifest {
                path,
                root: prefix.to_owned(),
                syntax: Syntax::CondaMeta,
            }],
        });
    }
    listings
}

pub(super) fn unpacked(root: &Path) -> Option<Listing> {
    if !root.join(INDEX).is_file() {
        return None;
    }
    let name = document(&root.join(INDEX)).map(|index: Summary| show(&index.name));
    Some(Listing {
        form: Form::Conda,
        name: name.unwrap_or_default(),
        root: root.to_owned(),
        files: paths::files_below(root),
        manifests: present(root, &root.join("info"), MANIFESTS),
    })
}

pub fn is_noarch_python(root: &Path) -> bool {
    let index: Value = document(&root.join(INDEX)).unwrap_or_default();
    let link: Value = document(&root.join("info/link.json")).unwrap_or_default();
    index["noarch"] == "python"
        || index["noarch"]["type"] == "python"
        || link["noarch"]["type"] == "python"
}

/// The package that is unpacked in `root`, or that these manifests say is installed there. A prefix has no licences:
/// they stay in the installer's cache.
pub fn conda_supplier(root: &Path, manifests: &[Manifest]) -> Option<Supplier> {
    let meta = manifests.iter().find(|it| it.syntax == Syntax::CondaMeta);
    let record: Value = document(&meta.map_or(root.join(INDEX), |meta| meta.path.clone()))?;
    let text = |value: &Value| value.as_str().map(str::to_owned);
    let unpacked = match meta {
        Some(_) => text(&record["extracted_package_dir"])
            .or(text(&record["link"]["source"]))
            .map(PathBuf::from),
        None => Some(root.to_owned()),
    };
    let licences = unpacked.map(|folder| {
        let mut files = named_below(&folder.join("info/licenses"));
        let older = folder.join("info/LICENSE.txt");
        files.extend(older.is_file().then(|| ("LICENSE.txt".into(), older)));
        files
    });
    let depends = record["depends"].as_array().into_iter().flatten();
    Some(Supplier {
        form: Form::Conda,
        name: text(&record["name"])?,
        version: text(&record["version"])?,
        depends: depends.filter_map(text).collect(),
        licence: text(&record["license"]),
        licence_files: licences.unwrap_or_default(),
    })
}

pub(super) fn add_dependencies(index: &[u8], new: &[String]) -> io::Result<Vec<u8>> {
    let mut index: Map<String, Value> = serde_json::from_slice(without_bom(index))?;
    let Value::Array(depends) = index.entry("depends").or_insert(json!([])) else {
        return Err(io::Error::other("its dependencies are no list"));
    };
    depends.extend(new.iter().map(|dependency| json!(dependency)));
    Ok(serde_json::to_vec_pretty(&index)?)
}

/// The placeholder that an unpacked package lists for one of its files.
pub fn placeholder(root: &Path, file: &Path) -> Option<PathBuf> {
    let document: Value = document(&root.join("info/paths.json"))?;
    let file = paths::resolve(file);
    let name = file.strip_prefix(root).ok()?.to_str()?;
    let mut entries = document["paths"].as_array()?.iter();
    let entry = entries.find(|entry| entry["_path"] == name)?;
    let placeholder = entry["prefix_placeholder"].as_str();
    placeholder
        .filter(|text| !text.is_empty())
        .map(PathBuf::from)
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    Packaged,
    Installed,
}

pub(super) fn update_paths(text: &[u8], rows: &mut Rows) -> io::Result<Vec<u8>> {
    let mut document: Value = serde_json::from_slice(without_bom(text))?;
    let Some(Value::Array(paths)) = document.get_mut("paths") else {
        return Err(io::Error::other("it has no list of paths"));
    };
    *paths = update_entries(std::mem::take(paths), rows, State::Packaged)?;
    Ok(serde_json::to_vec_pretty(&document)?)
}

pub(super) fn update_meta(text: &[u8], rows: &mut Rows) -> io::Result<Vec<u8>> {
    let mut document: Value = serde_json::from_slice(without_bom(text))?;
    if let Some(Value::Array(paths)) = document.pointer_mut("/paths_data/paths") {
        *paths = update_entries(std::mem::take(paths), rows, State::Installed)?;
    }
    if let Some(Value::Array(files)) = document.get_mut("files") {
        for file in std::mem::take(files) {
            let name = file.as_str().unwrap_or_default().as_bytes();
            let names = new_names(name, rows, Lists::AllFiles);
            files.extend(names.iter().map(|name| json_name(name)));
        }
    }
    Ok(serde_json::to_vec_pretty(&document)?)
}

fn json_name(name: &[u8]) -> Value {
    String::from_utf8_lossy(name).into()
}

fn update_entries(entries: Vec<Value>, rows: &mut Rows, state: State) -> io::Result<Vec<Value>> {
    let mut updated = Vec::new();
    for entry in entries {
        let Value::Object(mut entry) = entry else {
            return Err(io::Error::other("one of its paths is not an object"));
        };
        let name = entry.get("_path").and_then(Value::as_str);
        let name = name.unwrap_or_default().as_bytes().to_vec();
        let Some(change) = rows.change(&name) else {
            updated.push(entry.into());
            continue;
        };
        entry.insert("_path".into(), json_name(&change.rename(&name)));
        set_placeholder(&mut entry, change.placeholder.as_deref());
        if let Some(content) = &change.content {
            set_digest(&mut entry, content, state)?;
            if !change.is_link
                && entry
                    .get("path_type")
                    .is_some_and(|kind| kind == "softlink")
            {
                entry.insert("path_type".into(), "hardlink".into());
            }
        }
        if !change.is_removed {
            updated.push(entry.into());
        }
        for added in &change.added {
            updated.push(new_entry(&added.name_beside(&name), added, state)?);
        }
    }
    Ok(updated)
}

fn new_entry(name: &[u8], added: &Added, state: State) -> io::Result<Value> {
    let mut entry = Map::new();
    entry.insert("_path".into(), json_name(name));
    let path_type = match added.kind {
        AddedKind::Link { .. } => "softlink",
        AddedKind::Copy { .. } => "hardlink",
        AddedKind::Folder => "directory",
    };
    entry.insert("path_type".into(), path_type.into());
    if let AddedKind::Copy { placeholder, .. } = &added.kind {
        set_placeholder(&mut entry, placeholder.as_deref());
    }
    set_digest(&mut entry, &added.content, state)?;
    Ok(entry.into())
}

fn set_placeholder(entry: &mut Map<String, Value>, placeholder: Option<&Path>) {
    if let Some(prefix) = placeholder {
        entry.insert("file_mode".into(), "binary".into());
        entry.insert("prefix_placeholder".into(), json_name(bytes_of(prefix)));
    }
}

fn set_digest(entry: &mut Map<String, Value>, content: &Content, state: State) -> io::Result<()> {
    let sha256 = json!(hex(content.sha256()?));
    // Once installed, `sha256` is still that of the file with its placeholder, which we do not have.
    if state == State::Packaged || !entry.contains_key("prefix_placeholder") {
        entry.insert("sha256".into(), sha256.clone());
    }
    if state == State::Installed {
        entry.insert("sha256_in_prefix".into(), sha256);
    }
    entry.insert("size_in_bytes".into(), content.size()?.into());
    Ok(())
}

/// Whether a list takes the files that a package gains.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Lists {
    AllFiles,
    Some,
}

fn new_names(name: &[u8], rows: &mut Rows, lists: Lists) -> Vec<Vec<u8>> {
    let Some(change) = rows.change(name) else {
        return vec![name.to_vec()];
    };
    let mut names = Vec::new();
    if !change.is_removed {
        names.push(change.rename(name));
    }
    if lists == Lists::AllFiles {
        let added = change.added.iter();
        names.extend(added.map(|added| added.name_beside(name)));
    }
    names
}

pub(super) fn update_list(text: &[u8], rows: &mut Rows, lists: Lists) -> Vec<u8> {
    let mut out = Vec::new();
    for (line, ending) in lines(text) {
        for name in new_names(line, rows, lists) {
            push_line(&mut out, &[&name], ending);
        }
    }
    out
}

/// A line is `PLACEHOLDER MODE PATH`, or a path alone. A path with a space in it is quoted.
pub(super) fn update_prefixes(text: &[u8], rows: &mut Rows) -> Vec<u8> {
    let mut out = Vec::new();
    for (line, ending) in lines(text) {
        let quote: &[u8] = if line.ends_with(b"\"") { b"\"" } else { b"" };
        let line = &line[..line.len() - quote.len()];
        let separator = quote.first().copied().unwrap_or(b' ');
        let start = memchr::memrchr(separator, line).map_or(0, |at| at + 1);
        if rows
            .change(&line[start..])
            .is_some_and(|change| change.placeholder.is_some())
        {
            continue;
        }
        for name in new_names(&line[start..], rows, Lists::Some) {
            push_line(&mut out, &[&line[..start], &name, quote], ending);
        }
    }
    for (path, change) in rows.revision.changes() {
        let Ok(name) = path.strip_prefix(rows.places.root).map(bytes_of) else {
            continue;
        };
        let mut add = |name: Vec<u8>, placeholder: &Option<PathBuf>| {
            let quote: &[u8] = if name.contains(&b' ') { b"\"" } else { b"" };
            if let Some(prefix) = placeholder {
                push_line(
                    &mut out,
                    &[bytes_of(prefix), b" binary ", quote, &name, quote],
                    b"\n",
                );
            }
        };
        add(change.rename(name), &change.placeholder);
        for added in &change.added {
            if let AddedKind::Copy { placeholder, .. } = &added.kind {
                add(added.name_beside(name), placeholder);
            }
        }
    }
    out
}
