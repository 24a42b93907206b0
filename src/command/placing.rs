//! The name and place of everything that is written.

use std::fs;
use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashSet};
use oxc_index::IndexVec;

use super::destination::{Target, refuse_same};
use crate::edit::{Fate, FileId};
use crate::elf::{Image, Key, Mapped};
use crate::error::{Context, Error, Result};
use crate::output::{self, Output};
use crate::package::{self, Arrangement, Entry, Finished, Inputs, Kind, Rewrite};
use crate::paths;
use crate::plan::{FilePlan, Plan, Setting};
use crate::progress::Progress;
use crate::text::{file_name, path_of, show};

pub(super) struct Placing {
    /// One for each package.
    arrangements: Vec<Arrangement>,
    /// For `--in-place`: the loose files, and the links that lead to them.
    surroundings: Option<(Vec<Entry>, Arrangement)>,
    /// Otherwise: each copy of a loose file.
    copies: Vec<(PathBuf, FileId)>,
    /// And a link to it, if members need it by another name than the one that was typed.
    links: Vec<(PathBuf, FileId)>,
    /// What to call each file's output.
    pub outputs: IndexVec<FileId, PathBuf>,
}

impl Placing {
    pub fn new(inputs: &Inputs, target: &Target, plan: &Plan) -> Result<Self> {
        let mut placing = Self {
            arrangements: Vec::new(),
            surroundings: None,
            copies: Vec::new(),
            links: Vec::new(),
            outputs: oxc_index::index_vec![PathBuf::new(); plan.files.len()],
        };
        for package in &inputs.packages {
            let arrangement =
                package::arrange(&package.entries, Some(&package.root), plan, |path| {
                    package.label(path)
                })?;
            let home = target.path_for(&package.path);
            arrangement
                .files(&package.entries)
                .for_each(|(file, path)| placing.outputs[file] = package.rebase(&path, &home));
            placing.arrangements.push(arrangement);
        }
        if matches!(target, Target::InPlace) {
            let entries = package::surroundings(&inputs.loose, plan);
            let arrangement = package::arrange(&entries, None, plan, paths::for_display)?;
            arrangement
                .files(&entries)
                .for_each(|(file, path)| placing.outputs[file] = path);
            placing.surroundings = Some((entries, arrangement));
        } else {
            placing.name_copies(inputs, target, plan)?;
            placing.add_links(plan)?;
            let mut taken = HashSet::default();
            let homes = inputs
                .packages
                .iter()
                .map(|package| target.path_for(&package.path));
            if let Some(path) = homes
                .chain(placing.copies.iter().map(|(path, _)| path.clone()))
                .find(|path| !taken.insert(path.clone()))
            {
                return Err(output::is_taken(&path));
            }
        }
        placing.refuse_shared_copies(plan).map(|()| placing)
    }

    fn name_copies(&mut self, inputs: &Inputs, target: &Target, plan: &Plan) -> Result<()> {
        let name_of = |file: FileId| plan.files[file].new_name().map(path_of);
        let named = inputs
            .loose
            .iter()
            .map(|(typed, file)| match (target, name_of(*file)) {
                (Target::Folder(folder), Some(name)) => (folder.join(name), *file),
                _ => (target.path_for(typed), *file),
            });
        let brought = plan
            .files
            .iter_enumerated()
            .filter(|(_, file)| file.beside.is_some() && file.member.setting == Setting::Loose);
        let brought = brought.map(|(index, file)| {
            (
                file.member.folders[0]
                    .join(name_of(index).unwrap_or(path_of(file_name(&file.member.path)))),
                index,
            )
        });
        for (path, file) in named.chain(brought) {
            if path.exists() {
                plan.files
                    .iter()
                    .try_for_each(|source| refuse_same(&path, &source.member.path))?;
            }
            if !self.copies.contains(&(path.clone(), file)) {
                self.outputs[file] = path.clone();
                self.copies.push((path, file));
            }
        }
        Ok(())
    }

    fn add_links(&mut self, plan: &Plan) -> Result<()> {
        let keeps_name =
            |file: &FilePlan| file.member.setting == Setting::Loose && file.new_name().is_none();
        for (index, file) in plan
            .files
            .iter_enumerated()
            .filter(|(_, file)| keeps_name(file))
        {
            for link in file
                .needed_as
                .iter()
                .map(|name| self.outputs[index].with_file_name(path_of(name)))
            {
                if self
                    .copies
                    .iter()
                    .chain(&self.links)
                    .all(|(path, _)| *path != link)
                {
                    refuse_same(&link, &file.member.path)?;
                    self.links.push((link, index));
                }
            }
        }
        Ok(())
    }

    /// With one `--tag`, two runs name their private copies alike, though each keeps only its own users' names.
    fn refuse_shared_copies(&self, plan: &Plan) -> Result<()> {
        let open = |path: &Path| Image::parse(Mapped::open(path).ok()?).ok();
        for (file, path) in plan
            .files
            .iter()
            .zip(&self.outputs)
            .filter(|(file, _)| file.beside.is_some())
        {
            let Some(earlier) = open(path) else { continue };
            let kept = file
                .member
                .image
                .exports()
                .filter(|symbol| file.edits.symbol(symbol.index).fate != Fate::Hide);
            let kept: HashSet<_> = kept.map(|symbol| file.edits.name(&symbol)).collect();
            let is_stranded = |user: Image| {
                user.linkage
                    .needed
                    .iter()
                    .any(|name| name == earlier.name())
                    && user.imports().any(|symbol| {
                        earlier.defines(&Key::new(symbol.name)) && !kept.contains(symbol.name)
                    })
            };
            let mut others = package::neighbours(paths::folder(path))
                .into_iter()
                .filter(|entry| entry.kind == Kind::File && !self.outputs.contains(&entry.path));
            if let Some(user) = others.find(|entry| open(&entry.path).is_some_and(is_stranded)) {
                let cause = format!(
                    "is the private copy of {}, which the new one would not serve",
                    show(&paths::for_display(&user.path))
                );
                return Err(Error::refusal(
                    &paths::for_display(path),
                    cause,
                    "choose another --tag, or isolate both users in one run",
                ));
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
        output: &Output,
        progress: &dyn Progress,
    ) -> Result<Vec<String>> {
        let job = |arrangement| Rewrite {
            arrangement,
            finished,
            output,
            progress,
        };
        let mut warnings = Vec::new();
        for (package, arrangement) in inputs.packages.iter().zip(&self.arrangements) {
            match target {
                Target::InPlace => warnings.extend(package.write_in_place(&job(arrangement))?),
                _ => warnings
                    .extend(package.write(&job(arrangement), &target.path_for(&package.path))?),
            }
        }
        if let Some((entries, arrangement)) = &self.surroundings {
            package::write_in_place(entries, &job(arrangement), false)?;
        }
        let mut first: HashMap<FileId, PathBuf> = HashMap::default();
        for (path, file) in &self.copies {
            let staged = output.claim(path)?;
            let moved = first.get(file).map_or_else(
                || fs::rename(&finished[file], &staged),
                |first| fs::copy(first, &staged).map(drop),
            );
            moved.at(&paths::for_display(path), "write it")?;
            first.entry(*file).or_insert(staged);
        }
        for (link, file) in &self.links {
            let target = path_of(file_name(&self.outputs[*file]));
            std::os::unix::fs::symlink(target, output.claim(link)?)
                .at(&paths::for_display(link), "create it")?;
        }
        Ok(warnings)
    }
}
