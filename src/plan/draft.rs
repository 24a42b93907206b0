//! A plan in the making: the files so far, and how each of them loads today.

use std::sync::{Arc, OnceLock};

use foldhash::HashMap;
use rayon::prelude::*;

use super::{FilePlan, Member, Plan, Request, Set, Setting};
use crate::edit::{Edits, FileId};
use crate::elf::{Image, Key, SymbolId, Use};
use crate::error::{Error, Result};
use crate::loader::{Definition, Loader, ObjectId, Process};
use crate::origin::Catalogue;
use crate::text::{Text, show};

pub(super) struct Draft<'a> {
    pub request: &'a Request,
    pub set: &'a Set,
    pub loader: &'a Loader,
    pub catalogue: &'a Catalogue,
    pub files: Vec<FilePlan>,
    /// One for each file. None in a verbatim request, which looks at no dependency.
    pub views: Vec<View<'a>>,
    pub tag: Option<String>,
    pub notes: Vec<String>,
    pub warnings: Vec<String>,
    by_image: HashMap<usize, usize>,
}

/// A file as the loader meets it before the edit.
pub(super) struct View<'a> {
    pub process: Arc<Process<'a>>,
    pub id: ObjectId,
    /// The file and all that it needs.
    pub scope: Vec<ObjectId>,
    imports: OnceLock<Vec<Import>>,
}

/// An undefined symbol, or a program's copy of a variable.
#[derive(Clone, Copy)]
pub(super) struct Import {
    pub symbol: SymbolId,
    pub provider: Option<Definition>,
}

impl<'a> View<'a> {
    pub fn new(process: Arc<Process<'a>>, id: ObjectId) -> Self {
        Self {
            scope: process.closure(id),
            process,
            id,
            imports: OnceLock::new(),
        }
    }

    pub fn image(&self, id: ObjectId) -> &Image {
        self.process.image(id)
    }

    /// In the order of their symbols.
    pub fn imports(&self) -> &[Import] {
        self.imports.get_or_init(|| {
            let image = self.image(self.id);
            let copies = image.copied_addresses();
            let import = |index| {
                let bare = image.unnamed_symbol(index);
                let is_copy = bare.is_defined()
                    && bare.is_data()
                    && copies.binary_search(&bare.entry.st_value).is_ok();
                let symbol = (is_copy || !bare.is_defined()).then(|| image.symbol(index))?;
                let usage = if is_copy { Use::Copy } else { Use::Call };
                let provider = || {
                    self.process.lookup(
                        self.id,
                        &symbol,
                        &Key::new(symbol.name),
                        usage,
                        &self.scope,
                    )
                };
                (!symbol.is_local() && !symbol.name.is_empty()).then(|| Import {
                    symbol: index,
                    provider: provider(),
                })
            };
            image.symbol_ids().filter_map(import).collect()
        })
    }

    pub fn import(&self, symbol: SymbolId) -> Option<Import> {
        self.imports()
            .binary_search_by_key(&symbol, |import| import.symbol)
            .ok()
            .map(|at| self.imports()[at])
    }

    pub fn missing(&self) -> impl Iterator<Item = &[u8]> {
        self.process
            .missing()
            .filter(|(id, _)| self.scope.contains(id))
            .map(|(_, name)| name)
    }
}

impl<'a> Draft<'a> {
    pub fn new(
        request: &'a Request,
        set: &'a Set,
        loader: &'a Loader,
        catalogue: &'a Catalogue,
    ) -> Result<Self> {
        let members = if request.verbatim {
            &[][..]
        } else {
            &set.members.raw
        };
        let view = |member: &Member| {
            Ok(View::new(
                Arc::new(Process::of(loader, &member.path, &member.image)?),
                ObjectId::FIRST,
            ))
        };
        let mut views: Vec<View> = members.par_iter().map(view).collect::<Result<_>>()?;
        // A library with no path of its own may rely on the RPATH of the member that loads it.
        for file in 0..views.len() {
            if views[file].missing().next().is_some() {
                let inside = |other: &View<'a>| {
                    let id = other
                        .scope
                        .iter()
                        .find(|&&id| std::ptr::eq(other.image(id), &*members[file].image))?;
                    Some(View::new(Arc::clone(&other.process), *id))
                        .filter(|view| view.missing().next().is_none())
                };
                if let Some(better) = views.iter().find_map(inside) {
                    views[file] = better;
                }
            }
        }
        let mut draft = Self {
            request,
            set,
            loader,
            catalogue,
            files: Vec::new(),
            views,
            tag: None,
            notes: Vec::new(),
            warnings: Vec::new(),
            by_image: HashMap::default(),
        };
        set.members
            .iter()
            .for_each(|member| draft.push(member.clone(), None));
        Ok(draft)
    }

    fn push(&mut self, member: Member, beside: Option<usize>) {
        self.by_image
            .insert(Arc::as_ptr(&member.image) as usize, self.files.len());
        let mut edits = Edits::none(&member.image);
        edits.page_size = self.request.page_size;
        self.files.push(FilePlan {
            member,
            edits,
            private: false,
            needed_as: Vec::new(),
            opened_as: Vec::new(),
            beside: beside.map(FileId::new),
            keeps_name: self.request.verbatim,
            reasons: Vec::new(),
        });
    }

    /// The copy that lands beside `user` already, if it has the bytes of this dependency. It then stands for that too.
    pub fn share_copy(&mut self, user: usize, id: ObjectId) -> Option<usize> {
        let (image, folder) = (
            self.views[user].image(id),
            &self.files[user].member.folders[0],
        );
        let is_same = |file: &FilePlan| {
            file.beside.is_some()
                && file.member.folders[0] == *folder
                && file.member.image.name() == image.name()
                && file.member.image.file.same_bytes(&image.file)
        };
        let file = self.files.iter().position(is_same)?;
        self.by_image
            .insert(std::ptr::from_ref(image) as usize, file);
        Some(file)
    }

    /// Brings a dependency of `user` into the set, to land beside it.
    pub fn bring_in(&mut self, user: usize, id: ObjectId) -> Result<usize> {
        let process = Arc::clone(&self.views[user].process);
        let (object, beside) = (
            &process.objects[id],
            self.files[user].beside.map_or(user, FileId::index),
        );
        object
            .image
            .validate_symbols()
            .map_err(|why| why.about(&object.path))?;
        let Member {
            folders, setting, ..
        } = &self.files[beside].member;
        let (image, path, folders) = (
            Arc::clone(&object.image),
            object.path.clone(),
            folders[..1].to_vec(),
        );
        self.push(
            Member {
                image,
                label: path.clone(),
                path,
                folders,
                setting: *setting,
                distribution: None,
                is_brought_in: false,
            },
            Some(beside),
        );
        self.views.push(View::new(process, id));
        Ok(self.files.len() - 1)
    }

    pub fn image(&self, file: usize) -> &Image {
        &self.files[file].member.image
    }

    pub fn images(&self) -> impl Iterator<Item = &Image> + Clone {
        self.files.iter().map(|file| &*file.member.image)
    }

    pub fn label(&self, file: usize) -> Text {
        show(&self.files[file].member.label)
    }

    pub fn file_of(&self, image: &Image) -> Option<usize> {
        self.by_image
            .get(&(std::ptr::from_ref(image) as usize))
            .copied()
    }

    /// The member that an object of `file`'s view is.
    pub fn file_at(&self, file: usize, id: ObjectId) -> Option<usize> {
        self.file_of(self.views[file].image(id))
    }

    /// Whether `provider` is in the scope of `user`.
    pub fn needs(&self, user: usize, provider: usize) -> bool {
        self.views[user]
            .scope
            .iter()
            .any(|&id| self.file_at(user, id) == Some(provider))
    }

    /// For each file, whether another one needs it.
    pub fn needed_files(&self) -> Vec<bool> {
        let mut needed = vec![false; self.files.len()];
        for (user, view) in self.views.iter().enumerate() {
            let providers = view
                .scope
                .iter()
                .filter_map(|&id| self.file_at(user, id))
                .filter(|&file| file != user);
            providers.for_each(|file| needed[file] = true);
        }
        needed
    }

    /// The member that provides an import, and the index of its definition.
    pub fn provider(&self, file: usize, import: &Import) -> Option<(usize, SymbolId)> {
        import
            .provider
            .and_then(|found| Some((self.file_at(file, found.object)?, found.symbol)))
    }

    /// Refuses an unsafe plan, unless it is forced.
    pub fn refuse(&mut self, file: Text, cause: String, next: String) -> Result<()> {
        if !self.request.force {
            return Err(Error::refusal(
                &file,
                cause,
                format!("{next}; --force goes on regardless"),
            ));
        }
        self.warnings.push(format!("{file}: {cause}"));
        Ok(())
    }

    pub fn warn(&mut self, file: usize, text: impl AsRef<str>) {
        let warning = format!("{}: {}", self.label(file), text.as_ref());
        if !self.warnings.contains(&warning) {
            self.warnings.push(warning);
        }
    }

    /// Refuses a request that selects nothing, unless a plain copy will do.
    pub fn nothing_selected(&mut self, cause: String, next: String) -> Result<()> {
        let next = match self.set.members.len() {
            0 => "check the path, --include and --exclude".into(),
            _ => next,
        };
        let subject = match &self.set.members.raw[..] {
            [only] => show(&only.label),
            all => show(&crate::text::count(all.len(), "ELF file")),
        };
        if !self.request.allow_empty {
            return Err(Error::refusal(
                &subject,
                cause,
                format!("{next}; --allow-empty makes a plain copy"),
            ));
        }
        self.notes.push(format!("{subject}: {cause}"));
        Ok(())
    }

    pub fn finish(self) -> Result<Plan> {
        // What cannot be edited may stay in a tree, but one who names such a file should hear of it.
        let checked = |file: &&FilePlan| {
            file.member.setting == Setting::Loose && !self.request.verbatim || !file.is_unchanged()
        };
        for FilePlan { member, .. } in self.files.iter().filter(checked) {
            member
                .image
                .validate_for_editing()
                .map_err(|why| match member.setting {
                    Setting::Loose => why.about(&member.label),
                    _ => why
                        .about(&member.label)
                        .with_next("relink it, or pass it through with --exclude"),
                })?;
        }
        Ok(Plan {
            files: self.files.into(),
            tag: self.tag,
            notes: self.notes,
            warnings: self.warnings,
        })
    }
}
