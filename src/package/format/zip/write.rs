//! Writing a zip file again, in its own order.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::Path;
use std::sync::OnceLock;

use rayon::prelude::*;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, System, ZipWriter};

use super::deflated::{Attributes, Deflated};
use super::{Archive, Zip};
use crate::package::EntryId;
use crate::package::content::{BUFFER, Content};
use crate::package::format::Writing;
use crate::package::revision::{Added, AddedKind, Change};
use crate::paths::with_last;
use crate::text::bytes_of;

const REGULAR_FILE: u32 = 0o100_000;

/// The finished files, compressed, by their paths. The three copies of a library in a wheel share one.
pub(super) type Prepared = OnceLock<BTreeMap<Box<Path>, Deflated>>;

/// A finished file that is to be compressed.
struct Task<'a> {
    content: &'a Content,
    /// The member that it replaces. A private copy has none.
    old: Option<EntryId>,
}

pub(super) fn prepare(zip: &Zip, job: &Writing) -> io::Result<()> {
    let mut tasks: BTreeMap<&Path, Task> = BTreeMap::new();
    for (id, entry) in job.package.entries.iter_enumerated() {
        if let Some(change) = job.revision.of(&entry.path)
            && zip.archive.0.by_index_data(id.index())?.compression() == CompressionMethod::Deflated
        {
            for task in tasks_of(change, id) {
                tasks.extend(task.content.path().map(|path| (path, task)));
            }
        }
    }
    let progress = job.staging.progress;
    let sizes = tasks.values().map(|task| task.content.size());
    progress.begin("packing", sizes.sum::<io::Result<u64>>()?);
    let deflated = Vec::from_iter(tasks).into_par_iter().map(|(path, task)| {
        let Archive(mut source) = zip.archive.clone();
        let old = task
            .old
            .map(|id| source.by_index_raw(id.index()))
            .transpose()?;
        let deflated = Deflated::new(task.content, old, &path.with_extension("zip"), progress)?;
        Ok((path.into(), deflated))
    });
    _ = zip.prepared.set(deflated.collect::<io::Result<_>>()?);
    Ok(())
}

fn tasks_of(change: &Change, id: EntryId) -> Vec<Task<'_>> {
    let mut tasks = Vec::new();
    if let Some(content) = change.content.as_deref().filter(|_| !change.is_link) {
        tasks.push(Task {
            content,
            old: Some(id),
        });
    }
    for Added { content, kind, .. } in &change.added {
        if matches!(kind, AddedKind::Copy { .. }) {
            tasks.push(Task { content, old: None });
        }
    }
    tasks
}

pub(super) fn write(zip: &Zip, job: &Writing, file: File) -> io::Result<()> {
    let Archive(mut source) = zip.archive.clone();
    let mut writer = Writer {
        zip: ZipWriter::new(BufWriter::with_capacity(BUFFER, file)),
        prepared: &zip.prepared,
    };
    writer.zip.set_raw_comment(source.comment().into())?;
    for (id, entry) in job.package.entries.iter_enumerated() {
        let member = source.by_index_raw(id.index())?;
        let Some(change) = job.revision.of(&entry.path) else {
            writer.zip.raw_copy_file(member)?;
            continue;
        };
        let old_name = member.name()?.into_owned();
        let name = utf8(change.rename(old_name.as_bytes()))?;
        let model = Model {
            options: member.options(),
            method: member.compression(),
            attributes: Attributes {
                system: member.system().into(),
                external: member.external_attributes(),
                time: member.last_modified().unwrap_or_default(),
            },
        };
        if let Some(target) = &change.target {
            writer.add_link(&name, target, &model)?;
        } else if let Some(content) = change.content.as_ref().filter(|_| !change.is_link) {
            writer.add_file(&name, content, &model)?;
        } else if !change.is_removed {
            writer.zip.raw_copy_file_rename(member, name)?;
        }
        for added in &change.added {
            let name = utf8(with_last(old_name.as_bytes(), &added.name))?;
            writer.add_new(&name, added, model)?;
        }
    }
    writer.zip.finish()?.flush()
}

fn utf8(name: Vec<u8>) -> io::Result<String> {
    String::from_utf8(name).map_err(io::Error::other)
}

/// What a written member takes from the one that it replaces or follows.
#[derive(Clone, Copy)]
struct Model {
    options: SimpleFileOptions,
    method: CompressionMethod,
    attributes: Attributes,
}

struct Writer<'a> {
    zip: ZipWriter<BufWriter<File>>,
    prepared: &'a Prepared,
}

impl Writer<'_> {
    fn add_file(&mut self, name: &str, content: &Content, model: &Model) -> io::Result<()> {
        let prepared = self.prepared.get().zip(content.path());
        if let Some(deflated) = prepared.and_then(|(prepared, path)| prepared.get(path))
            && model.method != CompressionMethod::Stored
        {
            return deflated.copy_into(&mut self.zip, name, model.attributes);
        }
        let is_large = content.size()? >= u32::MAX.into();
        (self.zip).start_file(name, model.options.large_file(is_large))?;
        io::copy(&mut content.open()?, &mut self.zip).map(drop)
    }

    fn add_link(&mut self, name: &str, target: &Path, model: &Model) -> io::Result<()> {
        let options = SimpleFileOptions::default().last_modified_time(model.attributes.time);
        let target = utf8(bytes_of(target).to_vec())?;
        Ok(self.zip.add_symlink(name, target, options)?)
    }

    fn add_new(&mut self, name: &str, added: &Added, mut model: Model) -> io::Result<()> {
        match &added.kind {
            AddedKind::Link { target } => self.add_link(name, target, &model),
            AddedKind::Copy { mode, .. } => {
                let external = (REGULAR_FILE | mode) << 16;
                model.attributes.system = System::Unix.into();
                model.attributes.external = external;
                model.options = (model.options.system(System::Unix)).external_attributes(external);
                self.add_file(name, &added.content, &model)
            }
        }
    }
}
