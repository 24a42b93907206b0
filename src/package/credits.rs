//! Declaring what was copied in: in each file's record, in a wheel's SBOM, and by the licences of its packages.

use std::io;
use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use serde_json::{Value, json};

use super::content::sha256_of;
use super::naming::{NewFile, Source, Tree, absorbed_by};
use super::problem::{PackageNote, PackageProblem};
use super::supplier::Supplier;
use super::{Arrangement, Distributions, Entry, EntryId, Form, Kind, Package, manifest};
use crate::elf::{Absorbed, Image};
use crate::error::{Context, Error, Result};
use crate::paths;
use crate::plan::Plan;
use crate::remark::Remark;
use crate::text::{file_name, path_of, show};

/// Adds to the record of each file what it absorbs.
pub fn record_absorbed(plan: &mut Plan, distributions: &Distributions) {
    for file in plan.files.iter_mut().filter(|file| !file.is_linked_in) {
        let mut record = file.edits.record(&file.member.image).map(<[u8]>::to_vec);
        let sources = absorbed_by(file);
        if sources.is_empty() {
            continue;
        }
        for Source { image, .. } in sources {
            let (mut own, supplier) = rayon::join(
                || Absorbed::of(image),
                || distributions.supplier(&image.file.path),
            );
            own.package = supplier.map(|supplier| supplier.purl());
            for library in [own].into_iter().chain(image.absorbed()) {
                record = Some(library.added_to(record.as_deref()));
            }
        }
        file.edits.new_record = record;
    }
}

/// A library from outside the package.
struct Foreign<'a> {
    image: &'a Image,
    supplier: Option<Supplier>,
    /// The entry that holds its copy, or beside which that lands.
    entry: EntryId,
}

pub(super) fn add(tree: &Tree, arrangement: &mut Arrangement) -> Result<()> {
    let Some((package, form)) = tree.package.and_then(|it| Some((it, it.shipped_as()?))) else {
        return Ok(());
    };
    let foreign = foreign_libraries(tree, package, arrangement);
    let Some(first) = foreign.first() else {
        return Ok(());
    };
    let Some(shelf) = Shelf::of(package, form, first.entry) else {
        return Ok(());
    };
    for library in &foreign {
        let supplier = library.supplier.as_ref();
        let Some(supplier) = supplier.filter(|it| !it.licence_files.is_empty()) else {
            let note = PackageNote::NoLicence(show(library.image.name()));
            arrangement.notes.push(Remark::about(&package.path, note));
            continue;
        };
        for (name, source) in &supplier.licence_files {
            let text = manifest::read(source).at(source, "read it")?;
            shelf.put(tree, shelf.licence(supplier, name), text, arrangement);
        }
    }
    if form == Form::Wheel {
        let path = shelf.folder.with_file_name(manifest::SBOM);
        let text = sbom(&path, &foreign).map_err(|error| {
            Error::about(
                &tree.label(&path),
                PackageProblem::BadManifest(error.to_string()),
            )
        })?;
        match tree.entries.rposition(|entry| entry.path == path) {
            Some(old) => _ = arrangement.texts.insert(old, text),
            None => shelf.put(tree, path, text, arrangement),
        }
    }
    Ok(())
}

fn foreign_libraries<'a>(
    tree: &Tree<'a>,
    package: &Package,
    arrangement: &Arrangement,
) -> Vec<Foreign<'a>> {
    let members = tree.entries.iter_enumerated();
    let members = members.filter_map(|(id, entry)| Some((id, entry.file?)));
    let added = arrangement.added.iter().map(|it| (it.beside, it.file));
    let mut foreign = IndexMap::new();
    for (entry, file) in members.chain(added) {
        for Source { image, .. } in absorbed_by(&tree.plan.files[file]) {
            if !image.file.path.starts_with(&package.root) {
                foreign
                    .entry(image.file.inode())
                    .or_insert_with(|| Foreign {
                        image,
                        supplier: tree.distributions.supplier(&image.file.path),
                        entry,
                    });
            }
        }
    }
    foreign.into_values().collect()
}

/// Where a package keeps licences.
struct Shelf {
    form: Form,
    folder: PathBuf,
    /// New members follow this one in the archive and in the manifests.
    after: EntryId,
}

impl Shelf {
    fn of(package: &Package, form: Form, library: EntryId) -> Option<Self> {
        let find = |path: &Path| package.entries.rposition(|entry| entry.path == path);
        let (metadata, own) = manifest::own_metadata(&package.root, form);
        let mut folder = metadata.with_file_name("licenses");
        let after = match form {
            Form::Deb => {
                let name = own?.name;
                let name = Path::new(Path::new(&name).file_name()?);
                folder = package.root.join("usr/share/doc").join(name);
                // That folder may be a link to the one of another package.
                let is_link = |id: EntryId| matches!(package.entries[id].kind, Kind::Link(_));
                if find(&folder).is_some_and(is_link) {
                    folder = package.root.join("usr/share/licenses").join(name);
                }
                let copyright = find(&folder.join("copyright"));
                copyright
                    .filter(|&id| package.entries[id].kind == Kind::File)
                    .unwrap_or(library)
            }
            _ => find(&metadata).or_else(|| find(&metadata.with_file_name("RECORD")))?,
        };
        Some(Self {
            form,
            folder,
            after,
        })
    }

    fn licence(&self, supplier: &Supplier, name: &Path) -> PathBuf {
        if self.form == Form::Deb && name == Path::new("copyright") {
            return self.folder.join(format!("copyright.{}", supplier.name));
        }
        self.folder.join(&supplier.name).join(name)
    }

    /// A file that is there already stays.
    fn put(&self, tree: &Tree, path: PathBuf, text: Vec<u8>, arrangement: &mut Arrangement) {
        let neighbour = paths::folder(&tree.entries[self.after].path);
        let mut add = |path: &Path, text| {
            let name = paths::relative(neighbour, path);
            if arrangement.new_files.iter().all(|known| known.name != name) {
                let beside = self.after;
                arrangement.new_files.push(NewFile { beside, name, text });
            }
        };
        let is_in_the_way = |entry: &Entry| {
            entry.path == path || entry.kind != Kind::Folder && path.starts_with(&entry.path)
        };
        if tree.entries.iter().any(is_in_the_way) {
            return;
        }
        // dpkg makes no folder that the archive has not listed by then.
        if self.form == Form::Deb && tree.package.is_some_and(Package::is_archive) {
            let earlier = &tree.entries.raw[..self.after.index()];
            let is_missing = |folder: &&Path| {
                !neighbour.starts_with(folder) && earlier.iter().all(|it| it.path != *folder)
            };
            let folders: Vec<&Path> = path.ancestors().skip(1).take_while(is_missing).collect();
            folders.iter().rev().for_each(|folder| add(folder, None));
        }
        add(&path, Some(text));
    }
}

/// CycloneDX, with the components of earlier runs. It has no time and no serial number, so that it is reproducible.
fn sbom(path: &Path, libraries: &[Foreign]) -> io::Result<Vec<u8>> {
    let mut components = Vec::new();
    if path.is_file() {
        let old: Value = serde_json::from_slice(&manifest::read(path)?)?;
        components.extend(old["components"].as_array().into_iter().flatten().cloned());
    }
    for library in libraries {
        let new = component(library)?;
        if components
            .iter()
            .all(|old| old["bom-ref"] != new["bom-ref"])
        {
            components.push(new);
        }
    }
    let document = json!({
        "bomFormat": "CycloneDX",
        "specVersion": "1.5",
        "version": 1,
        "metadata": { "tools": { "components": [{ "type": "application", "name": "elfisolate" }] } },
        "components": components,
    });
    Ok(serde_json::to_vec_pretty(&document)?)
}

fn component(
    Foreign {
        image, supplier, ..
    }: &Foreign,
) -> io::Result<Value> {
    let library = show(file_name(path_of(image.name()))).to_string();
    let sha256 = sha256_of(&image.file.path)?;
    let mut properties = vec![json!({ "name": "elfisolate:library", "value": library })];
    if let Some(id) = image.build_id_text() {
        properties.push(json!({ "name": "elfisolate:build-id", "value": id }));
    }
    let mut component = json!({
        "type": "library",
        "bom-ref": format!("{library}#{sha256}"),
        "name": library,
        "hashes": [{ "alg": "SHA-256", "content": sha256 }],
        "properties": properties,
    });
    if let Some(supplier) = supplier {
        component["name"] = json!(supplier.name);
        component["version"] = json!(supplier.version);
        component["purl"] = json!(supplier.purl());
        if let Some(licence) = &supplier.licence {
            component["licenses"] = json!([{ "license": { "name": licence } }]);
        }
    }
    Ok(component)
}
