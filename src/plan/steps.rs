//! A step of a recipe edits no file that its `include` and `exclude` leave out.
//!
//! A file that every step leaves out is no member, as under the flags. One that only some leave out is
//! a member, and planning would have it follow the others. So after each edit it is put back as it
//! was, and the comparison judges what that breaks. New names are the exception: the plan has no way
//! to give one to a library and not to its user, so that is refused here.

use std::path::Path;

use oxc_index::IndexVec;

use super::draft::Draft;
use super::model::Mark;
use super::remarks::{Problem, Warning};
use super::repeats;
use super::{FilePlan, Step};
use crate::edit::{Edits, FileId};
use crate::error::{Error, Result};
use crate::remark::Remark;
use crate::text::{file_name, path_of, show};

/// What is held against the plan after an edit. It is empty if no file is left out.
#[derive(Default)]
pub(super) struct Before {
    left_out: Vec<(FileId, Edits)>,
    sonames: IndexVec<FileId, Option<Vec<u8>>>,
}

impl<'a> Draft<'a> {
    pub(super) fn begin_step(&mut self, step: &'a Step) -> Result<()> {
        self.step = Some(step);
        self.passed_over.clear();
        if step.filter.is_empty() {
            return Ok(());
        }
        let word = repeats::word_of_omission(self.request, &step.filter);
        for file in self.ids() {
            let image = self.image(file);
            let had_other_name = word.iter().any(|word| image.has_had_edit(word.as_bytes()));
            if had_other_name || !self.admits(step, file)? {
                self.passed_over.insert(file);
                let marks = &mut self.plan.files[file].marks;
                marks.extend(word.clone().map(Mark::LeftOut));
            }
        }
        let is_idle = !self.passed_over.is_empty() && self.targets().is_empty();
        if is_idle && !step.allow_empty && !self.request.allow_empty && !self.is_repeated() {
            self.plan.warnings.push(Remark::of(Warning::IdleStep));
        }
        Ok(())
    }

    fn admits(&self, step: &Step, id: FileId) -> Result<bool> {
        let file = self.file(id);
        let paths = |file: &FilePlan| {
            let paths = self.request.paths.get(&file.member.image.file.inode());
            paths.map_or(&[][..], Vec::as_slice)
        };
        let admits = |path: &Path| step.admits(file, path);
        if let Some(user) = file.beside {
            // A part goes with the file that it is linked into, and a copy with the step that made it.
            if self.request.fuses() || step.is_resumed {
                return Ok(!self.is_passed_over(user));
            }
            let mut users = paths(self.file(user)).iter();
            let name = path_of(file.member.image.name());
            return Ok(users.any(|user| admits(&user.with_file_name(name))));
        }
        // One plan serves a file's hard links, and the copies that a wheel has in place of links.
        match paths(file).iter().find(|path| !admits(path)) {
            Some(path) if paths(file).iter().any(|path| admits(path)) => {
                Err(Error::refused(show(path), Problem::LeftOutOfStep))
            }
            left_out => Ok(left_out.is_none()),
        }
    }

    /// Whether the step that is being planned leaves a file out.
    pub(super) fn is_passed_over(&self, file: FileId) -> bool {
        self.passed_over.contains(&file)
    }

    /// Whether a file takes no edit of its own. The users that `fuse` takes along do, in other steps.
    pub(super) fn only_follows(&self, file: FileId) -> bool {
        let member = &self.file(file).member;
        let fuse = self.request.fuse.as_ref();
        let is_input = fuse.is_some_and(|it| it.followers.contains(&member.image.file.inode()));
        member.is_brought_in && !(is_input && self.step.is_some_and(|step| !step.fuses))
    }

    pub(super) fn before_edit(&self) -> Before {
        let mut before = Before::default();
        if self.passed_over.is_empty() {
            return before;
        }
        for (id, file) in self.plan.files.iter_enumerated() {
            before.sonames.push(file.edits.linkage.soname.clone());
            if self.is_passed_over(id) {
                before.left_out.push((id, file.edits.clone()));
            }
        }
        before
    }

    pub(super) fn restore_left_out(&mut self, before: Before) -> Result<()> {
        for (file, mut old) in before.left_out {
            let is_renamed = |id: FileId| self.file(id).edits.linkage.soname != before.sonames[id];
            let new = &self.file(file).edits;
            let mut symbols = self.image(file).symbol_ids();
            if is_renamed(file)
                || self.direct_needs(file).any(is_renamed)
                || symbols.any(|symbol| new.symbol(symbol).fate != old.symbol(symbol).fate)
            {
                return Err(Error::refused(self.label(file), Problem::LeftOutOfStep));
            }
            old.tags = new.tags.clone();
            *self.edits(file) = old;
        }
        Ok(())
    }
}

impl Step {
    /// Whether it takes a path of a file that the steps so far may have renamed. With `libx.so.1`, they
    /// rename `libx.so.1.2`.
    pub(super) fn admits(&self, file: &FilePlan, path: &Path) -> bool {
        let Some(new) = file.new_name() else {
            return self.filter.admits(path);
        };
        let rest = file_name(path).strip_prefix(file.member.image.name());
        let rest = rest
            .filter(|rest| rest.starts_with(b"."))
            .unwrap_or_default();
        let renamed = path.with_file_name(path_of(&[new, rest].concat()));
        self.filter.admits_renamed(path, &renamed)
    }
}
