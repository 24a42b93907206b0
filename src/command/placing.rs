//! The name and place of everything that is written.

use std::fs;
use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashSet};
use indexmap::IndexMap;
use oxc_index::{IndexVec, index_vec};

use super::destination::{Target, refuse_same};
use crate::edit::FileId;
use crate::elf::{Image, Inode, Key, Mapped};
use crate::error::{Context, Error, Result};
use crate::output;
use crate::package::{
    self, Arrangement, Arranging, Depth, Entries, Finished, Inputs, Kind, Package, PackageProblem,
    Places, Revision, Staging, Times,
};
use crate::paths;
use crate::plan::{FilePlan, Plan};
use crate::remark::Remark;
use crate::text::{file_name, path_of, show};
use crate::world::Setting;

pub(super) struct Placing {
    /// One for each package.
    pub arrangements: Vec<Arrangement>,
    /// For `--in-place`: the loose files, and the links that lead to them.
    pub surroundings: Option<(Entries, Arrangement)>,
    /// Otherwise: each copy of a loose file.
    pub copies: IndexMap<PathBuf, FileId>,
    /// And a link to it, if members need or open it by another name than the one that it has.
    pub links: IndexMap<PathBuf, FileId>,
    /// What to call each file's output.
    pub outputs: IndexVec<FileId, PathBuf>,
}

impl Placing {
    pub fn new(inputs: &Inputs, target: &Target, job: &Arranging) -> Result<Self> {
        let Arranging { plan, depth, .. } = *job;
        inputs.refuse_to_change_excluded(plan)?;
        let mut placing = Self {
            arrangements: Vec::new(),
            surroundings: None,
            copies: IndexMap::new(),
            links: IndexMap::new(),
            outputs: index_vec![PathBuf::new(); plan.files.len()],
        };
        placing.arrange_packages(inputs, target, job)?;
        if let Target::InPlace(places) = target {
            placing.arrange_surroundings(inputs, places, job)?;
        } else {
            placing.name_copies(inputs, target, plan)?;
            placing.add_links(plan)?;
            placing.refuse_namesakes(inputs, target)?;
        }
        for (file, path) in plan.files.iter().zip(&placing.outputs) {
            if file.is_added() && depth == Depth::Contents {
                placing.refuse_shared_copy(file, path)?;
            }
        }
        Ok(placing)
    }

    /// Those of the packages, and of the files that are edited in place.
    pub fn all_arrangements(&self) -> impl Iterator<Item = &Arrangement> {
        let loose = self.surroundings.iter().map(|(_, arrangement)| arrangement);
        self.arrangements.iter().chain(loose)
    }

    fn arrange_packages(
        &mut self,
        inputs: &Inputs,
        target: &Target,
        job: &Arranging,
    ) -> Result<()> {
        let arrangements = job.of_packages(&inputs.packages)?;
        for (package, mut arrangement) in inputs.packages.iter().zip(arrangements) {
            let home = target.path_for(&package.path);
            if matches!(target, Target::Exact(_)) {
                package.check_name(&home)?;
            }
            if job.depth == Depth::Contents && !target.is_in_place() && !package.is_archive() {
                let warning = refuse_leftovers(package, &arrangement, &home, job)?;
                arrangement.warnings.extend(warning);
            }
            for (file, path) in arrangement.files(&package.entries) {
                self.outputs[file] = package.rebase(&path, &home);
            }
            self.arrangements.push(arrangement);
        }
        Ok(())
    }

    fn arrange_surroundings(
        &mut self,
        inputs: &Inputs,
        places: &Places,
        job: &Arranging,
    ) -> Result<()> {
        let entries = package::surroundings(inputs, places, job.plan);
        let arrangement = job.of_loose(&entries)?;
        for (file, path) in arrangement.files(&entries) {
            self.outputs[file] = path;
        }
        self.surroundings = Some((entries, arrangement));
        Ok(())
    }

    fn name_copies(&mut self, inputs: &Inputs, target: &Target, plan: &Plan) -> Result<()> {
        let mut copies = Vec::new();
        for (typed, id) in &inputs.loose {
            if plan.files[*id].is_linked_in {
                continue;
            }
            let path = match (target, plan.files[*id].new_name()) {
                (Target::Folder(folder), Some(name)) => folder.join(path_of(name)),
                _ => target.path_for(typed),
            };
            if matches!(target, Target::Exact(_)) {
                package::check_name_of_file(typed, &path)?;
            }
            copies.push((path, *id));
        }
        for (id, file) in plan.files.iter_enumerated() {
            if file.is_added() && file.member.setting == Setting::Loose {
                let name = file.new_name().unwrap_or(file_name(&file.member.path));
                copies.push((file.member.folders[0].join(path_of(name)), id));
            }
        }
        let files = plan.files.iter();
        let sources: HashSet<Inode> = files.map(|file| file.member.image.file.inode()).collect();
        for (path, id) in copies {
            if Inode::at(&path).is_some_and(|inode| sources.contains(&inode)) {
                return Err(output::is_an_input(&path));
            }
            match self.copies.insert(path.clone(), id) {
                None => self.outputs[id] = path,
                Some(other) if other != id => return Err(output::is_taken(&path)),
                Some(_) => {}
            }
        }
        Ok(())
    }

    fn add_links(&mut self, plan: &Plan) -> Result<()> {
        for (id, file) in plan.files.iter_enumerated() {
            if file.member.setting != Setting::Loose || file.is_linked_in {
                continue;
            }
            let mut names: Vec<&Vec<u8>> =
                file.opened_as.iter().map(|opened| &opened.name).collect();
            if file.new_name().is_none() {
                names.extend(&file.needed_as);
            }
            for name in names {
                let link = self.outputs[id].with_file_name(path_of(name));
                if !self.copies.contains_key(&link) && !self.links.contains_key(&link) {
                    refuse_same(&link, &file.member.path)?;
                    self.links.insert(link, id);
                }
            }
        }
        Ok(())
    }

    fn refuse_namesakes(&self, inputs: &Inputs, target: &Target) -> Result<()> {
        let mut homes = HashSet::default();
        for package in &inputs.packages {
            let home = target.path_for(&package.path);
            if self.copies.contains_key(&home) || !homes.insert(home.clone()) {
                return Err(output::is_taken(&home));
            }
        }
        Ok(())
    }

    /// With one `--tag`, two runs name their private copies alike, though each keeps only its own users' names.
    fn refuse_shared_copy(&self, copy: &FilePlan, path: &Path) -> Result<()> {
        let Some(earlier) = open(path) else {
            return Ok(());
        };
        let mut kept = HashSet::default();
        for symbol in copy.member.image.exports() {
            kept.extend(copy.edits.names(&symbol));
        }
        let ours: HashSet<&PathBuf> = self.outputs.iter().collect();
        for entry in package::neighbours(paths::folder(path)) {
            if entry.kind != Kind::File || ours.contains(&entry.path) {
                continue;
            }
            let Some(user) = open(&entry.path).filter(|user| needs(user, &earlier)) else {
                continue;
            };
            let mut imports = user.imports().map(|symbol| symbol.name);
            if imports.any(|name| earlier.defines(&Key::new(name)) && !kept.contains(name)) {
                let user = show(&paths::for_display(&entry.path));
                let problem = PackageProblem::ServesAnother { user };
                return Err(Error::refused(&paths::for_display(path), problem));
            }
        }
        Ok(())
    }

    /// The last change to the finished files, so it comes before any is hashed.
    pub fn unify_placeholders(&self, plan: &Plan, finished: &Finished) -> Result<()> {
        for (file, placeholders) in self.arrangements.iter().flat_map(|it| &it.placeholders) {
            if let Some(path) = finished.get(file) {
                placeholders
                    .unify(path)
                    .at(&plan.files[*file].member.label, "write its copy")?;
            }
        }
        Ok(())
    }

    /// Gives the finished files their names in the stage. Returns warnings.
    pub fn write(
        &self,
        inputs: &Inputs,
        target: &Target,
        finished: &Finished,
        staging: &Staging,
    ) -> Result<Vec<Remark>> {
        let is_in_place = target.is_in_place();
        let mut warnings = Vec::new();
        // One revision for all that is on disk, since two inputs may share a RECORD.
        let mut on_disk = Revision::default();
        for (package, arrangement) in inputs.packages.iter().zip(&self.arrangements) {
            if is_in_place && !package.is_archive() {
                on_disk.add(&package.entries, arrangement, finished, Times::Kept);
                continue;
            }
            let mut revision = Revision::default();
            revision.add(&package.entries, arrangement, finished, Times::Kept);
            if !is_in_place || !revision.is_empty() {
                let destination = target.path_for(&package.path);
                warnings.extend(package.write(&revision, &destination, staging)?);
            }
        }
        if let Some((entries, arrangement)) = &self.surroundings {
            on_disk.add(entries, arrangement, finished, Times::Renewed);
            warnings.extend(package::write_in_place(&on_disk, staging)?);
        }
        self.write_copies(finished, staging)?;
        Ok(warnings)
    }

    fn write_copies(&self, finished: &Finished, staging: &Staging) -> Result<()> {
        let mut firsts: HashMap<FileId, PathBuf> = HashMap::default();
        for (path, file) in &self.copies {
            let staged = staging.output.claim(path)?;
            let shown = paths::for_display(path);
            if let Some(first) = firsts.get(file) {
                fs::copy(first, &staged).at(&shown, "write it")?;
            } else {
                fs::rename(&finished[file], &staged).at(&shown, "write it")?;
                firsts.insert(*file, staged);
            }
        }
        for (link, file) in &self.links {
            let target = path_of(file_name(&self.outputs[*file]));
            std::os::unix::fs::symlink(target, staging.output.claim(link)?)
                .at(&paths::for_display(link), "create it")?;
        }
        Ok(())
    }
}

/// A folder is merged into what is at its place. An earlier output there would keep a file that has since been deleted,
/// and a private copy under its old tag. Nothing tells those from the user's own files, so none is removed.
fn refuse_leftovers(
    package: &Package,
    arrangement: &Arrangement,
    home: &Path,
    job: &Arranging,
) -> Result<Option<Remark>> {
    if home.is_symlink() || !home.is_dir() {
        return Ok(None);
    }
    let new = arrangement.paths(&package.entries);
    let mut leftovers = Vec::new();
    for path in paths::files_below(home) {
        let inner = paths::relative(home, &path);
        if !new.contains(&package.root.join(&inner)) && !inner.iter().any(output::is_own_folder) {
            leftovers.push(show(&inner));
        }
    }
    if leftovers.is_empty() {
        return Ok(None);
    }
    let problem = PackageProblem::Leftovers(leftovers);
    let risks = &job.request.risks;
    risks.judge(&paths::for_display(home), problem).map(Some)
}

fn open(path: &Path) -> Option<Image> {
    Image::parse(Mapped::open(path).ok()?).ok()
}

fn needs(user: &Image, library: &Image) -> bool {
    let mut needed = user.linkage.needed.iter();
    needed.any(|name| name == library.name())
}
