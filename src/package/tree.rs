//! Staging files that are on disk: a copy of a whole tree, or what changes in place.

use std::fs::{self, File};
use std::io;
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use rustix::fs::{CWD, FileType, Mode};

use super::Staging;
use super::content::Content;
use super::revision::{Added, AddedKind, Change, Revision, Times};
use crate::error::{Context, Result};
use crate::output::{self, Replica};
use crate::paths;
use crate::remark::Remark;

/// A file, a link or a special file to write.
pub(super) struct Item<'a> {
    pub path: &'a Path,
    /// The earlier name of the same file.
    pub hard_link_to: Option<&'a Path>,
    /// False for a link that stands for a file.
    pub is_link: bool,
}

/// Stages what changes and the manifests that list it, and marks the old names for removal. Returns warnings.
pub fn write_in_place(revision: &Revision, staging: &Staging) -> Result<Vec<Remark>> {
    let (revision, warnings) = revision.with_manifests(staging.distributions, None)?;
    let mut items = Vec::new();
    for (path, change) in revision.changes() {
        if let Some(stamp) = change.stamp {
            staging.output.expect(path, stamp);
        }
        if change.name.is_some() || change.is_removed {
            staging.output.remove(path);
        }
        if change.alters_member() && !change.is_removed {
            let hard_link_to = change.hard_link_to.as_deref();
            items.push(Item {
                path,
                hard_link_to,
                is_link: change.is_link,
            });
        }
    }
    stage(&items, &revision, staging, &Path::to_owned)?;
    stage_additions(&revision, staging, &Path::to_owned)?;
    Ok(warnings)
}

/// `place` says where a path of the input is in the output.
pub(super) fn stage(
    items: &[Item],
    revision: &Revision,
    staging: &Staging,
    place: &(dyn Fn(&Path) -> PathBuf + Sync),
) -> Result<()> {
    let output = staging.output;
    let is_untouched_link = |item: &Item| {
        revision
            .of(item.path)
            .is_none_or(|change| change.content.is_none())
            && item.path.is_symlink()
    };
    let (firsts, seconds): (Vec<&Item>, Vec<&Item>) = items.iter().partition(|item| {
        item.hard_link_to
            .is_none_or(|first| revision.parts(first, item.path))
            || is_untouched_link(item)
    });
    let copied = firsts.iter().map(|item| copied_bytes(item, revision));
    staging.progress.begin("copying", copied.sum());
    firsts.par_iter().with_max_len(1).try_for_each(|item| {
        let change = revision.of(item.path).cloned().unwrap_or_default();
        if change.is_removed {
            return Ok(());
        }
        let destination = place(&revision.new_path(item.path));
        let content = revision.content_of(item.path);
        // A link that stands for a file becomes one if that changes, or if the link would lead astray from its copy.
        let is_link =
            item.is_link || is_untouched_link(item) && leads_alike(item.path, &destination);
        stage_item(
            item.path,
            is_link,
            &change,
            content,
            &output.claim(&destination)?,
            staging,
        )
        .at(&paths::for_display(&destination), "write it")
    })?;
    for item in seconds {
        let Some(first) = item.hard_link_to else {
            continue;
        };
        let first = output.staged(&place(&revision.new_path(first)))?;
        let destination = place(&revision.new_path(item.path));
        fs::hard_link(first, output.claim(&destination)?)
            .at(&paths::for_display(&destination), "link it")?;
    }
    Ok(())
}

/// Stages the private copies and the links that the revision adds.
pub(super) fn stage_additions(
    revision: &Revision,
    staging: &Staging,
    place: &dyn Fn(&Path) -> PathBuf,
) -> Result<()> {
    let output = staging.output;
    for (neighbour, change) in revision.changes() {
        for added in &change.added {
            let destination = place(&paths::normalize(&neighbour.with_file_name(&added.name)));
            stage_added(added, neighbour, &output.claim(&destination)?)
                .at(&paths::for_display(&destination), "write it")?;
        }
    }
    Ok(())
}

fn leads_alike(link: &Path, copy: &Path) -> bool {
    let target = link.read_link().unwrap_or_default();
    paths::resolve(&paths::folder(copy).join(target)) == paths::resolve(link)
}

fn copied_bytes(item: &Item, revision: &Revision) -> u64 {
    let is_replaced = revision.content_of(item.path).is_some();
    match item.path.symlink_metadata() {
        Ok(metadata) if metadata.is_file() && !is_replaced => metadata.len(),
        _ => 0,
    }
}

fn stage_item(
    path: &Path,
    is_link: bool,
    change: &Change,
    content: Option<&Content>,
    staged: &Path,
    staging: &Staging,
) -> io::Result<()> {
    if is_link {
        let metadata = path.symlink_metadata()?;
        match &change.target {
            Some(target) => symlink(target, staged)?,
            None => symlink(fs::read_link(path)?, staged)?,
        }
        output::copy_link_metadata(staged, &metadata);
        return Ok(());
    }
    let metadata = path.metadata()?;
    if !metadata.is_file() {
        let kind = FileType::from_raw_mode(metadata.mode());
        let mode = Mode::from_raw_mode(metadata.mode());
        rustix::fs::mknodat(CWD, staged, kind, mode, metadata.rdev())?;
        output::copy_link_metadata(staged, &metadata);
        return fs::set_permissions(staged, metadata.permissions());
    }
    let file = match content {
        Some(content) => create(content, staged)?,
        None => {
            staging.progress.advance(metadata.len());
            Replica::copy(path, staged.to_owned())?.file
        }
    };
    output::copy_metadata(&file, path, &metadata, change.times == Times::Kept)
}

fn create(content: &Content, staged: &Path) -> io::Result<File> {
    if let Some(finished) = content.take()
        && fs::hard_link(finished, staged).is_ok()
    {
        return File::open(staged);
    }
    if let Some(path) = content.path() {
        return Ok(Replica::copy(path, staged.to_owned())?.file);
    }
    let mut file = File::create_new(staged)?;
    io::copy(&mut content.open()?, &mut file)?;
    Ok(file)
}

fn stage_added(added: &Added, neighbour: &Path, staged: &Path) -> io::Result<()> {
    match &added.kind {
        AddedKind::Copy { mode, .. } => {
            create(&added.content, staged)?.set_permissions(fs::Permissions::from_mode(*mode))
        }
        AddedKind::Folder => fs::create_dir_all(staged),
        AddedKind::Link { target } => {
            symlink(target, staged)?;
            output::copy_link_metadata(staged, &neighbour.symlink_metadata()?);
            Ok(())
        }
    }
}
