//! Where outputs go, and the set as the planner is to see it there.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::HashSet;
use rayon::prelude::*;

use crate::edit::FileId;
use crate::elf::{Image, Inode, Mapped};
use crate::error::{Error, Result};
use crate::package::{self, InputFile, Inputs, Kind, Package};
use crate::paths;
use crate::plan::{Member, Set, Setting};
use crate::text::bytes_of;

const DEFAULT_FOLDER: &str = "isolated";
/// Archives of one set are taken to be unpacked together, here.
const ARCHIVE_ROOT: &str = "/\0unpacked";

#[derive(Debug, Clone, Default)]
pub enum Destination {
    #[default]
    Default,
    Path(PathBuf),
    InPlace,
}

/// A destination, made absolute.
pub(super) enum Target {
    Folder(PathBuf),
    /// The path of the one output.
    Exact(PathBuf),
    InPlace,
}

impl Target {
    pub fn new(destination: &Destination, inputs: &[PathBuf]) -> Result<Self> {
        let target = match destination {
            Destination::InPlace => Self::InPlace,
            Destination::Default => Self::Folder(paths::resolve(Path::new(DEFAULT_FOLDER))),
            Destination::Path(path)
                if path.is_dir() || bytes_of(path).ends_with(b"/") || inputs.len() > 1 =>
            {
                Self::Folder(paths::resolve(path))
            }
            Destination::Path(path) => Self::Exact(paths::resolve_folder(path)),
        };
        for folder in target.folders(inputs) {
            if let Some(file) = folder
                .ancestors()
                .find(|path| path.exists())
                .filter(|path| !path.is_dir())
            {
                return Err(Error::input(
                    &paths::for_display(file),
                    "is not a folder, and outputs would go into it",
                    "give -o another path",
                ));
            }
        }
        for input in inputs.iter().filter(|_| !matches!(target, Self::InPlace)) {
            // A library may yet get another name, so those are checked once it is known.
            if input.is_dir() || input.is_file() && !crate::elf::is_elf(input).unwrap_or(true) {
                refuse_same(&target.path_for(input), input)?;
            }
        }
        Ok(target)
    }

    /// Where the output for an input goes, unless it gets a new SONAME.
    pub fn path_for(&self, input: &Path) -> PathBuf {
        match self {
            Self::Folder(folder) => folder.join(
                input
                    .file_name()
                    .or(paths::resolve(input).file_name())
                    .unwrap_or("root".as_ref()),
            ),
            Self::Exact(path) => path.clone(),
            Self::InPlace => paths::resolve(input),
        }
    }

    /// The folders in which something may be written.
    pub fn folders(&self, inputs: &[PathBuf]) -> Vec<PathBuf> {
        let folders = |input: &PathBuf| match self {
            Self::InPlace if input.is_dir() => vec![paths::resolve(input)],
            Self::InPlace => {
                vec![
                    paths::folder(&paths::resolve(input)).to_owned(),
                    paths::resolve(paths::folder(input)),
                ]
            }
            _ => vec![paths::folder(&self.path_for(input)).to_owned()],
        };
        inputs.iter().flat_map(folders).collect()
    }

    /// Those folders, and the ones in which an edit in place may have to update a manifest.
    pub fn folders_to_recover(&self, inputs: &[PathBuf]) -> Vec<PathBuf> {
        let mut folders = self.folders(inputs);
        if matches!(self, Self::InPlace) {
            let mut own = folders.clone();
            own.sort_unstable();
            own.dedup();
            folders.extend(own.iter().flat_map(|folder| package::sites_above(folder)));
        }
        folders
    }

    /// What a walk through an input folder must not take for input.
    pub fn own_paths(&self) -> Vec<PathBuf> {
        match self {
            Self::Folder(path) | Self::Exact(path) => vec![path.clone()],
            Self::InPlace => Vec::new(),
        }
    }

    pub fn set(&self, inputs: &Inputs, with_bystanders: bool) -> Set {
        let home = |package: &Package| {
            if package.is_archive() {
                ARCHIVE_ROOT.into()
            } else {
                self.path_for(&package.path)
            }
        };
        let mut set = Set {
            trees: inputs
                .packages
                .iter()
                .map(|package| (package.root.clone(), home(package)))
                .collect(),
            ..Set::default()
        };
        set.islands.push(ARCHIVE_ROOT.into());
        set.islands.extend(
            inputs
                .packages
                .iter()
                .flat_map(Package::islands)
                .map(|inner| Path::new(ARCHIVE_ROOT).join(inner)),
        );
        let unpacked = inputs
            .packages
            .iter()
            .filter(|package| !package.is_archive());
        let shipped = unpacked.filter(|package| package.is_shipped());
        set.islands.extend(shipped.map(home));
        let member = |file: &InputFile| {
            let setting = match file.package {
                Some(package) => inputs.packages[package].setting(),
                None if file.is_brought_in => Setting::Folder,
                None => Setting::Loose,
            };
            Member {
                image: Arc::clone(&file.image),
                path: file.path.clone(),
                label: file.label.clone(),
                folders: Vec::new(),
                setting,
                distribution: inputs.distribution_of(file).map(|owner| owner.id),
                is_brought_in: file.is_brought_in,
            }
        };
        set.members = inputs.files.iter().map(member).collect();
        set.bystanders = inputs.excluded.iter().map(member).collect();
        let mut add_folder = |file: FileId, path: &Path| {
            let folders = &mut set.members[file].folders;
            folders.extend(
                Some(paths::folder(path).to_owned()).filter(|folder| !folders.contains(folder)),
            );
        };
        for package in &inputs.packages {
            let (home, entries) = (home(package), package.entries.iter());
            entries
                .filter_map(|entry| Some((entry.file?, package.rebase(&entry.path, &home))))
                .for_each(|(file, path)| add_folder(file, &path));
        }
        for (typed, file) in &inputs.loose {
            add_folder(*file, &self.path_for(typed));
            // A library's `$ORIGIN` is the folder of the link that it is opened by.
            if matches!(self, Self::InPlace) && !inputs.files[*file].image.is_program() {
                add_folder(*file, &paths::resolve_folder(typed));
            }
        }
        for (path, file) in &inputs.brought_in {
            add_folder(*file, path);
        }
        if matches!(self, Self::InPlace) && with_bystanders {
            set.bystanders.extend(neighbours(&set));
        }
        set
    }
}

pub(super) fn refuse_same(output: &Path, input: &Path) -> Result<()> {
    if Inode::at(output).is_some() && Inode::at(output) == Inode::at(input) {
        Err(crate::output::is_an_input(output))
    } else {
        Ok(())
    }
}

/// The other ELF files in the folders of loose members.
fn neighbours(set: &Set) -> Vec<Member> {
    let mut folders: Vec<_> = set
        .members
        .iter()
        .filter(|member| member.setting == Setting::Loose)
        .flat_map(|member| &member.folders)
        .collect();
    folders.sort_unstable();
    folders.dedup();
    let entries: Vec<_> = folders
        .into_iter()
        .flat_map(|folder| package::neighbours(folder))
        .filter(|entry| entry.kind == Kind::File)
        .collect();
    let known = set.members.iter().chain(&set.bystanders);
    let known: HashSet<Inode> = known.map(|member| member.image.file.inode()).collect();
    let neighbour = |entry: package::Entry| {
        let file = Mapped::open(&entry.path).ok();
        let file = file.filter(|file| !known.contains(&file.inode()))?;
        let (image, label) = (
            Arc::new(Image::parse(file).ok()?),
            paths::for_display(&entry.path),
        );
        image.file.release();
        Some(Member {
            image,
            path: label.clone(),
            label,
            folders: Vec::new(),
            setting: Setting::Loose,
            distribution: None,
            is_brought_in: false,
        })
    };
    entries.into_par_iter().filter_map(neighbour).collect()
}
