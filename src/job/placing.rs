//! The name and place of everything that is written.

use std::fs;
use std::path::PathBuf;

use foldhash::HashMap;

use super::destination::{Target, refuse_same};
use crate::error::{Context, Result};
use crate::output::Output;
use crate::package::{self, Arrangement, Entry, Finished, Inputs, Rewrite};
use crate::paths;
use crate::plan::{Plan, Setting};
use crate::progress::Progress;
use crate::text::path_of;

pub(super) struct Placing {
    /// One for each package.
    arrangements: Vec<Arrangement>,
    /// For `--in-place`: the loose files, and the links that lead to them.
    surroundings: Option<(Vec<Entry>, Arrangement)>,
    /// Otherwise: each copy of a loose file.
    copies: Vec<(PathBuf, usize)>,
    /// What to call each file's output.
    pub outputs: Vec<PathBuf>,
}

impl Placing {
    pub fn new(inputs: &Inputs, target: &Target, plan: &Plan) -> Result<Self> {
        let mut placing = Self {
            arrangements: Vec::new(),
            surroundings: None,
            copies: Vec::new(),
            outputs: vec![PathBuf::new(); plan.files.len()],
        };
        for package in &inputs.packages {
            let arrangement = package::arrange(&package.entries, plan, |path| package.label(path))?;
            let home = target.path_for(&package.path);
            arrangement
                .files(&package.entries)
                .for_each(|(file, path)| placing.outputs[file] = package.rebase(&path, &home));
            placing.arrangements.push(arrangement);
        }
        if matches!(target, Target::InPlace) {
            let entries = package::surroundings(&inputs.loose, plan);
            let arrangement = package::arrange(&entries, plan, paths::for_display)?;
            arrangement.files(&entries).for_each(|(file, path)| placing.outputs[file] = path);
            placing.surroundings = Some((entries, arrangement));
            return Ok(placing);
        }
        let name_of = |file: usize| plan.files[file].new_name().map(path_of);
        let named = inputs.loose.iter().map(|(typed, file)| match (target, name_of(*file)) {
            (Target::Folder(folder), Some(name)) => (folder.join(name), *file),
            _ => (target.path_for(typed), *file),
        });
        let brought = plan
            .files
            .iter()
            .enumerate()
            .filter(|(_, file)| file.beside.is_some() && file.member.setting == Setting::Loose);
        let brought = brought.map(|(index, file)| {
            (
                file.member.folders[0]
                    .join(name_of(index).unwrap_or(path_of(crate::text::file_name(&file.member.path)))),
                index,
            )
        });
        for (path, file) in named.chain(brought) {
            plan.files
                .iter()
                .filter(|_| path.exists())
                .try_for_each(|source| refuse_same(&path, &source.member.path))?;
            if !placing.copies.contains(&(path.clone(), file)) {
                placing.outputs[file] = path.clone();
                placing.copies.push((path, file));
            }
        }
        Ok(placing)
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
        let job = |arrangement| Rewrite { arrangement, finished, output, progress };
        let mut warnings = Vec::new();
        for (package, arrangement) in inputs.packages.iter().zip(&self.arrangements) {
            match target {
                Target::InPlace => warnings.extend(package.write_in_place(&job(arrangement))?),
                _ => warnings.extend(package.write(&job(arrangement), &target.path_for(&package.path))?),
            }
        }
        if let Some((entries, arrangement)) = &self.surroundings {
            package::write_in_place(entries, &job(arrangement), false)?;
        }
        let mut first: HashMap<usize, PathBuf> = HashMap::default();
        for (path, file) in &self.copies {
            let staged = output.claim(path)?;
            let moved = first
                .get(file)
                .map_or_else(|| fs::rename(&finished[file], &staged), |first| fs::copy(first, &staged).map(drop));
            moved.at(&paths::for_display(path), "write it")?;
            first.entry(*file).or_insert(staged);
        }
        Ok(warnings)
    }
}
