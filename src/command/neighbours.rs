//! The ELF files that nobody has named, and that lie near the inputs.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::HashSet;
use rayon::prelude::*;

use crate::elf::{Image, Mapped};
use crate::package::{self, Inputs, Kind};
use crate::paths;
use crate::text::file_name;
use crate::world::{Member, Set, Setting, library_names};

/// The other ELF files in the folders of loose members.
pub(super) fn bystanders(set: &Set, inputs: &Inputs) -> Vec<Member> {
    let mut folders = BTreeSet::new();
    for member in &set.members {
        if member.setting == Setting::Loose {
            folders.extend(&member.folders);
        }
    }
    let mut entries = Vec::new();
    for folder in folders {
        entries.extend(package::neighbours(folder));
    }
    entries.retain(|entry| entry.kind == Kind::File);
    let known = set.members.iter().chain(&set.bystanders);
    // By path, since another hard link to a member keeps its old bytes.
    let mut known: HashSet<PathBuf> = known.map(|member| paths::resolve(&member.path)).collect();
    // One member stands for a wheel's libhelics.so and libhelics.so.3, and both are written.
    let copies = inputs.brought_in.iter();
    known.extend(copies.map(|(path, _)| paths::resolve(path)));
    let entries = entries.par_iter();
    entries
        .filter_map(|entry| bystander(&entry.path, &known))
        .collect()
}

fn bystander(path: &Path, known: &HashSet<PathBuf>) -> Option<Member> {
    if known.contains(path) {
        return None;
    }
    let file = Mapped::open(path).ok()?;
    let image = Image::parse(file).ok()?;
    image.file.release();
    let label = paths::for_display(path);
    Some(Member {
        image: Arc::new(image),
        path: label.clone(),
        label,
        folders: Vec::new(),
        setting: Setting::Loose,
        distribution: None,
        is_brought_in: false,
    })
}

/// A plugin's host names it, and lies beside it, in the folder above, or in `../bin`. The system's own programs
/// are left out, so that an edit gives the same bytes on any machine.
pub(super) fn hosts(set: &Set, inputs: &Inputs) -> Vec<Member> {
    let loose = inputs
        .loose
        .iter()
        .map(|(typed, _)| paths::resolve(paths::folder(typed)));
    let mut homes = BTreeSet::from_iter(loose);
    let trees = inputs
        .packages
        .iter()
        .filter(|it| !it.is_archive() && paths::is_library_folder(&it.root));
    homes.extend(trees.map(|it| it.root.clone()));
    let mut folders = homes.clone();
    for above in homes.iter().filter_map(|home| home.parent()) {
        folders.extend([above.to_owned(), paths::resolve(&above.join("bin"))]);
    }
    folders.retain(|folder| !package::is_systems_place(folder));

    let known = set.members.iter().chain(&set.bystanders);
    let known: HashSet<PathBuf> = known.map(|member| paths::resolve(&member.path)).collect();
    let mut files = Vec::from_iter(folders.iter().flat_map(|folder| paths::children(folder)));
    files.retain(|path| {
        memchr::memmem::find(file_name(path), b".so").is_none() && !path.is_symlink()
    });
    let names = HashSet::from_iter(set.members.iter().flat_map(Member::names));
    let is_host = |file: &Member| {
        let image = &file.image;
        image.is_program()
            && image.opens_libraries()
            && library_names(image)
                .iter()
                .any(|name| names.contains(&name[..]))
    };
    files
        .par_iter()
        .filter_map(|path| bystander(path, &known).filter(is_host))
        .collect()
}
