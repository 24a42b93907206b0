//! The record that lets a commit of several renames be undone, by this run or, after a kill, by the next.
//!
//! A stage holds `new/`, a link to each replaced file as `old-N`, and `journal`. A run may have several stages; the
//! commit counts as done once the first of them holds `done`. Recovery knows what a step put in place by its
//! content. So it leaves a build that `cp` has written into the same inode since, and works in a copy of the tree.

use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::fs::MetadataExt;
use std::path::{Component, Path, PathBuf};
use std::time::Duration;

use super::OutputProblem;
use crate::elf::Mapped;
use crate::error::{Error, Result};
use crate::paths;
use crate::text::{bytes_of, path_of};

pub(super) const NEW: &str = "new";
const JOURNAL: &str = "journal";
const DONE: &str = "done";
/// What a journal starts with. One of version 1 starts with a slash.
const VERSION: &[u8] = b"2:";

pub(super) struct Step {
    /// From the anchor.
    pub path: PathBuf,
    pub mark: Mark,
}

/// How to know what a step put in place.
#[derive(PartialEq)]
pub(super) enum Mark {
    /// It puts nothing there.
    Removal,
    /// It is the only step, and once taken it stands.
    Unread,
    /// The kind of entry, its size and its checksum.
    Content(String),
    /// All that version 1 has.
    Inode(u64),
}

/// Whose commit is rolled back.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Run {
    This,
    /// Anything may have happened to its files since.
    Dead,
}

/// On disk these are strings that each end in NUL: the version and the way to the first stage, and then a mark and
/// a path for each step.
struct Journal {
    first_stage: PathBuf,
    steps: Vec<Step>,
}

impl Mark {
    pub fn of_content(path: &Path) -> io::Result<Self> {
        let metadata = path.symlink_metadata()?;
        Ok(if metadata.is_file() {
            let checksum = Mapped::open(path)?.checksum();
            Self::Content(format!("file {} {checksum:08x}", metadata.len()))
        } else if metadata.is_symlink() {
            let checksum = crc32fast::hash(bytes_of(&path.read_link()?));
            Self::Content(format!("link {checksum:08x}"))
        } else {
            Self::of_listing(path)?
        })
    }

    /// Names, sizes and times: for what is new as a whole, and so stands in the way of no original.
    pub fn of_listing(path: &Path) -> io::Result<Self> {
        let mut listing = crc32fast::Hasher::new();
        for file in paths::files_below(path) {
            let metadata = file.symlink_metadata()?;
            listing.update(bytes_of(&paths::relative(path, &file)));
            listing.update(&metadata.len().to_le_bytes());
            listing.update(&metadata.mtime().to_le_bytes());
            listing.update(&metadata.mtime_nsec().to_le_bytes());
        }
        Ok(Self::Content(format!("listing {:08x}", listing.finalize())))
    }

    fn text(&self) -> String {
        match self {
            Self::Removal => String::new(),
            Self::Unread => "unread".into(),
            Self::Content(text) => text.clone(),
            Self::Inode(inode) => inode.to_string(),
        }
    }

    fn parse(text: &str) -> Self {
        match text {
            "" => Self::Removal,
            "unread" => Self::Unread,
            _ => text
                .parse()
                .map_or_else(|_| Self::Content(text.into()), Self::Inode),
        }
    }
}

pub(super) fn is_real_folder(path: &Path) -> bool {
    path.symlink_metadata().is_ok_and(|found| found.is_dir())
}

pub(super) fn backup(stage: &Path, step: usize) -> PathBuf {
    stage.join(format!("old-{step}"))
}

pub(super) fn write(
    stage: &Path,
    first_stage: &Path,
    steps: &[Step],
    sync: bool,
) -> io::Result<()> {
    let way = paths::relative(stage, first_stage);
    let mut bytes = [VERSION, bytes_of(&way), b"\0"].concat();
    for Step { path, mark } in steps {
        bytes.extend([mark.text().as_bytes(), b"\0", bytes_of(path), b"\0"].concat());
    }
    let draft = stage.join("journal-draft");
    let mut file = File::create_new(&draft)?;
    file.write_all(&bytes)?;
    if sync {
        file.sync_all()?;
    }
    fs::rename(draft, stage.join(JOURNAL))
}

fn read(stage: &Path) -> Option<Journal> {
    let bytes = fs::read(stage.join(JOURNAL)).ok()?;
    let fields: Vec<&[u8]> = bytes.split(|&byte| byte == 0).collect();
    let (first_stage, rest) = fields.split_first()?;
    let mut steps = Vec::new();
    for [mark, path] in rest.as_chunks().0 {
        let path = path_of(path).to_owned();
        if !path
            .components()
            .all(|part| matches!(part, Component::Normal(_)))
        {
            return None;
        }
        let mark = Mark::parse(&String::from_utf8_lossy(mark));
        steps.push(Step { path, mark });
    }
    let way = first_stage.strip_prefix(VERSION).unwrap_or(first_stage);
    let first_stage = stage.join(path_of(way));
    Some(Journal { first_stage, steps })
}

/// Such a stage may hold originals, and is left for the version that can put them back.
pub(super) fn is_of_later_version(stage: &Path) -> bool {
    let bytes = fs::read(stage.join(JOURNAL)).unwrap_or_default();
    bytes.first().is_some_and(u8::is_ascii_digit) && !bytes.starts_with(VERSION)
}

pub(super) fn mark_done(first_stage: &Path) -> io::Result<()> {
    File::create(first_stage.join(DONE)).map(drop)
}

/// Puts a journal out of force.
pub(super) fn close(stage: &Path) {
    _ = fs::remove_file(stage.join(JOURNAL));
}

pub(super) fn is_unfinished(stage: &Path) -> bool {
    !stage.join(DONE).exists()
        && read(stage).is_some_and(|journal| !journal.first_stage.join(DONE).exists())
}

/// Undoes the steps that were taken, and returns the paths that it put back.
pub(super) fn roll_back(stage: &Path, run: Run) -> Result<Vec<PathBuf>> {
    let steps = read(stage).map_or(Vec::new(), |journal| journal.steps);
    let mut restored = Vec::new();
    for (index, step) in steps.iter().enumerate().rev() {
        let path = paths::folder(stage).join(&step.path);
        let backup = Some(backup(stage, index)).filter(|old| old.symlink_metadata().is_ok());
        let discarded = stage.join(format!("undone-{index}"));
        match undo(stage, step, run, backup.as_deref(), &discarded) {
            Ok(true) => restored.push(path),
            Ok(false) => {}
            Err(error) => {
                let problem = OutputProblem::CannotRollBack {
                    error: Error::io(&path, "undo an unfinished edit of it", &error),
                    path: path.clone(),
                    backup,
                };
                return Err(Error::about(&path, problem));
            }
        }
    }
    close(stage);
    Ok(restored)
}

/// Returns whether it put an original back.
fn undo(
    stage: &Path,
    step: &Step,
    run: Run,
    backup: Option<&Path>,
    discarded: &Path,
) -> io::Result<bool> {
    let path = paths::folder(stage).join(&step.path);
    let staged = stage.join(NEW).join(&step.path);
    let was_put = step.mark != Mark::Removal && staged.symlink_metadata().is_err();
    if path.symlink_metadata().is_ok() {
        if !was_put || run == Run::Dead && !is_as_put(stage, step, &path)? {
            return Ok(false);
        }
        // A rename cannot replace a folder.
        if backup.is_none() || is_real_folder(&path) {
            fs::rename(&path, discarded)?;
        }
    } else if was_put && discarded.symlink_metadata().is_err() || !paths::folder(&path).is_dir() {
        // Someone has removed it since.
        return Ok(false);
    }
    if let Some(backup) = backup {
        fs::rename(backup, path)?;
    }
    Ok(backup.is_some())
}

fn is_as_put(stage: &Path, step: &Step, path: &Path) -> io::Result<bool> {
    /// Two times that one call sets may differ by a tick of the kernel's clock.
    const TICK: Duration = Duration::from_millis(10);
    let Mark::Inode(inode) = step.mark else {
        let is_listed = || Mark::of_listing(path).is_ok_and(|mark| mark == step.mark);
        return Ok(
            step.mark != Mark::Unread && (is_listed() || Mark::of_content(path)? == step.mark)
        );
    };
    // With no content to go by, it must not have been written since the journal, nor touched since it left the stage.
    let present = path.symlink_metadata()?;
    let journal = stage.join(JOURNAL).metadata()?.modified()?;
    let left = paths::folder(&stage.join(NEW).join(&step.path))
        .metadata()?
        .modified()?;
    let touched = Duration::new(present.ctime().max(0) as u64, present.ctime_nsec() as u32);
    let is_untouched =
        present.modified()? <= journal && std::time::UNIX_EPOCH + touched <= left + TICK;
    Ok(present.ino() == inode && (is_untouched || !present.is_file()))
}
