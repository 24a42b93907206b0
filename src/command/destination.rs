//! Where outputs go, and the set as the planner is to see it there.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::neighbours;
use crate::edit::FileId;
use crate::elf::{self, Inode};
use crate::error::{Error, Result};
use crate::name::Filter;
use crate::output::{self, OutputProblem};
use crate::package::{self, Form, InputFile, Inputs, Package, Places, Reach};
use crate::paths;
use crate::text::bytes_of;
use crate::world::{Entrance, Member, Set, Setting, Tree};

const DEFAULT_FOLDER: &str = "isolated";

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
    InPlace(Places),
}

impl Target {
    pub fn new(destination: &Destination, inputs: &[PathBuf]) -> Result<Self> {
        let target = match destination {
            Destination::InPlace => Self::InPlace(Places::default()),
            Destination::Default => Self::Folder(paths::resolve(Path::new(DEFAULT_FOLDER))),
            Destination::Path(path)
                if path.is_dir() || bytes_of(path).ends_with(b"/") || inputs.len() > 1 =>
            {
                Self::Folder(paths::resolve(path))
            }
            Destination::Path(path) => Self::Exact(paths::resolve_folder(path)),
        };
        if let (Destination::Path(path), [input]) = (destination, inputs)
            && !bytes_of(path).ends_with(b"/")
            && is_earlier_output(path, input)
        {
            return Err(Error::about(
                path,
                OutputProblem::EarlierOutput(input.clone()),
            ));
        }
        for folder in target.folders(inputs) {
            if let Some(nearest) = folder.ancestors().find(|path| path.exists())
                && !nearest.is_dir()
            {
                let shown = paths::for_display(nearest);
                return Err(Error::about(&shown, OutputProblem::NotAFolder));
            }
        }
        for input in inputs {
            // A library may yet get another name, so those are checked once it is known.
            if !target.is_in_place() && is_package(input) {
                refuse_same(&target.path_for(input), input)?;
            }
        }
        Ok(target)
    }

    pub fn is_in_place(&self) -> bool {
        matches!(self, Self::InPlace(_))
    }

    /// Where the output for an input goes, unless it gets a new SONAME.
    pub fn path_for(&self, input: &Path) -> PathBuf {
        match self {
            Self::Folder(folder) => folder.join(name_of(input)),
            Self::Exact(path) => path.clone(),
            Self::InPlace(places) => places.of(input),
        }
    }

    /// The folders in which something may be written.
    pub fn folders(&self, inputs: &[PathBuf]) -> Vec<PathBuf> {
        let mut folders = Vec::new();
        for input in inputs {
            let path = self.path_for(input);
            if self.is_in_place() && input.is_dir() {
                folders.push(path);
                continue;
            }
            folders.push(paths::folder(&path).to_owned());
            if self.is_in_place() {
                // A link that was typed follows a new SONAME, and may lie elsewhere than its file.
                folders.push(paths::resolve(paths::folder(input)));
            }
        }
        folders
    }

    /// Those folders, and the ones in which an edit in place may have to update a manifest.
    pub fn folders_to_recover(&self, inputs: &[PathBuf]) -> Vec<PathBuf> {
        let mut folders = self.folders(inputs);
        if self.is_in_place() {
            // Which link of a chain is replaced is decided only once the run has its turn.
            for hop in inputs
                .iter()
                .filter(|input| input.is_file())
                .flat_map(|input| package::hops(input))
            {
                folders.push(paths::folder(&hop).to_owned());
            }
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
            Self::InPlace(_) => Vec::new(),
        }
    }

    /// Where a package's files will be loaded from.
    pub fn home_of(&self, package: &Package) -> PathBuf {
        if package.is_in_scratch() {
            return package.seen_root().to_owned();
        }
        self.path_for(&package.path)
    }

    pub fn set(&self, inputs: &Inputs, with_bystanders: bool) -> Set {
        let mut set = Set::default();
        for file in &inputs.files {
            set.members.push(member(inputs, file));
        }
        for file in &inputs.excluded {
            set.bystanders.push(member(inputs, file));
        }
        for file in inputs.files.iter().chain(&inputs.excluded) {
            let is_packed = file
                .package
                .is_some_and(|it| inputs.packages[it].is_archive());
            let owner = inputs.distribution_of(file);
            let owner =
                owner.filter(|it| it.form == Form::Deb || it.form == Form::Conda && is_packed);
            set.together.extend(owner.map(|it| it.id));
        }
        for package in &inputs.packages {
            add_package(&mut set, package, self.home_of(package));
        }
        for (typed, file) in &inputs.loose {
            let member = &mut set.members[*file];
            add_place(member, &self.path_for(typed));
            // A library's `$ORIGIN` is the folder of the link that it is opened by.
            if self.is_in_place() && !member.image.is_program() {
                add_place(member, &paths::resolve_folder(typed));
                let real = self.path_for(typed);
                if paths::resolve(paths::folder(typed)) != paths::folder(&real) {
                    add_entrance(&mut set, *file, &real, &real);
                }
            }
        }
        for (path, file) in &inputs.brought_in {
            add_place(&mut set.members[*file], path);
            add_entrance(&mut set, *file, path, path);
        }
        if self.is_in_place() && with_bystanders {
            set.bystanders.extend(neighbours::bystanders(&set, inputs));
        }
        if with_bystanders {
            set.onlookers = neighbours::hosts(&set, inputs);
        }
        set
    }
}

/// `FOLDER -o out` writes `out` the first time, and would write `out/FOLDER` the second. An output bears no mark and its
/// libraries may have any new name, so it is known by having an ELF file in a folder where the input has one.
fn is_earlier_output(output: &Path, input: &Path) -> bool {
    let (output, input) = (paths::resolve(output), paths::resolve(input));
    if !output.is_dir() || !input.is_dir() || input.starts_with(&output) {
        return false;
    }
    let is_elf = |path: &PathBuf| path.is_file() && elf::is_elf(path).unwrap_or(false);
    let mut has_elf: HashMap<PathBuf, bool> = HashMap::default();
    paths::files_below(&input).iter().any(|file| {
        let folder = has_elf.entry(output.join(paths::relative(&input, paths::folder(file))));
        *folder.or_insert_with_key(|it| paths::children(it).iter().any(is_elf)) && is_elf(file)
    })
}

/// Leaves out what a named folder holds anyway. In `prefix prefix/lib/libx.so`, the library would
/// count as two copies, and be parted from itself. So would `x-1.tar.gz`, with a link `x-latest.tar.gz`.
pub(super) fn each_once(inputs: &[PathBuf], filter: &Filter) -> Vec<PathBuf> {
    let folders = inputs.iter().filter(|input| input.is_dir());
    let folders: HashSet<PathBuf> = folders.map(|folder| paths::resolve(folder)).collect();
    let mut seen = HashSet::default();
    let mut kept = inputs.to_vec();
    let places = Places::new(inputs, Reach::Named);
    let is_archive = |input: &Path| input.is_file() && is_package(input);
    // A wheel's own name tells its tag, so that is the one to keep.
    let real = inputs
        .iter()
        .filter(|it| !it.is_symlink() && is_archive(it));
    let real: HashSet<PathBuf> = real.map(|input| places.of(input)).collect();
    kept.retain(|input| {
        if is_archive(input) {
            let place = places.of(input);
            return !(input.is_symlink() && real.contains(&place)) && seen.insert(place);
        }
        let path = paths::resolve(input);
        let Some(top) = path.ancestors().filter(|&it| folders.contains(it)).last() else {
            return true;
        };
        if input.is_dir() {
            return path == top && seen.insert(path.clone());
        }
        // A link may lie elsewhere, and has to follow a new name.
        input.is_symlink() && !paths::resolve_folder(input).starts_with(top)
            || !elf::is_elf(input).unwrap_or(false)
            || !filter.admits(&paths::relative(top, &path))
    });
    kept
}

pub(super) fn is_package(input: &Path) -> bool {
    input.is_dir() || input.is_file() && !elf::is_elf(input).unwrap_or(true)
}

/// `.` goes by the name of the folder that it stands for.
fn name_of(input: &Path) -> PathBuf {
    let resolved = paths::resolve(input);
    let name = input.file_name().or(resolved.file_name());
    name.unwrap_or("root".as_ref()).into()
}

fn member(inputs: &Inputs, file: &InputFile) -> Member {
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
}

fn add_package(set: &mut Set, package: &Package, home: PathBuf) {
    match &package.installation {
        Some(it) if it.is_depth_of_site_known() => set.exits.push(it.site.clone()),
        Some(it) => set.islands.push(it.site.clone()),
        None => {}
    }
    if package.is_shipped() || package.is_in_scratch() {
        set.islands.push(home.clone());
    }
    for entry in &package.entries {
        if let Some(file) = entry.file {
            let planned = package.planned(&entry.path, &home);
            add_place(&mut set.members[file], &planned);
            add_entrance(set, file, &package.seen(&entry.path), &planned);
            set.aliases.push((file, package.label(&entry.path)));
        }
    }
    for (file, link) in package.links_to_files() {
        set.aliases.push((file, package.label(link)));
        // A program's `$ORIGIN` is the folder of its real file.
        if !set.members[file].image.is_program() {
            add_entrance(
                set,
                file,
                &package.seen(link),
                &package.planned(link, &home),
            );
        }
    }
    set.trees.push(Tree {
        from: package.seen_root().to_owned(),
        to: home,
        is_archive: package.is_in_scratch(),
    });
}

fn add_entrance(set: &mut Set, file: FileId, path: &Path, planned: &Path) {
    if paths::folder(path) != paths::folder(&set.members[file].path) {
        let planned_folder = paths::folder(planned).to_owned();
        set.side_entrances.push(Entrance {
            file,
            path: path.to_owned(),
            planned_folder,
        });
    }
}

fn add_place(member: &mut Member, path: &Path) {
    let folder = paths::folder(path);
    if !member.folders.iter().any(|known| known == folder) {
        member.folders.push(folder.to_owned());
    }
}

pub(super) fn refuse_same(output: &Path, input: &Path) -> Result<()> {
    if Inode::at(output).is_some() && Inode::at(output) == Inode::at(input) {
        return Err(output::is_an_input(output));
    }
    Ok(())
}
