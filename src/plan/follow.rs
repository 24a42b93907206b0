//! Following the selection into the libraries that provide it, which become private copies.

use oxc_index::IndexVec;

use super::Member;
use super::draft::{Draft, Import};
use crate::elf::{Image, SymbolId};
use crate::error::{Error, Result};
use crate::loader::ObjectId;
use crate::name::{Glob, readable};
use crate::select::{Choice, Selector};
use crate::text::{count, file_name, list, quote, quote_path, show};

pub(super) struct Follow<'a> {
    selector: &'a Selector<'a>,
    /// Each `--private`, with its text.
    private: Vec<(Glob, &'a [u8])>,
    on_copy: &'a dyn Fn(&Member),
}

impl<'a> Follow<'a> {
    pub fn new(
        selector: &'a Selector<'a>,
        private: &'a [Vec<u8>],
        on_copy: &'a dyn Fn(&Member),
    ) -> Self {
        Self {
            selector,
            private: private
                .iter()
                .map(|text| (Glob::new(text), &text[..]))
                .collect(),
            on_copy,
        }
    }

    /// Marks or brings in every private library. Each of those may need another.
    pub fn run(&self, draft: &mut Draft) -> Result<()> {
        self.refuse_missing(draft)?;
        let mut file = 0;
        while file < draft.files.len() {
            for (id, reason) in self.wanted_by(draft, file) {
                self.make_private(draft, file, id, reason)?;
            }
            file += 1;
            // What else uses a private library must move too, or one program gets two of it.
            if file == draft.files.len() {
                for (user, id, provider) in outside_users(draft) {
                    if self.is_origin_library(draft, draft.views[user].image(id)) {
                        self.make_private(
                            draft,
                            user,
                            id,
                            format!("it uses {}", show(draft.image(provider).name())),
                        )?;
                    }
                }
            }
        }
        for (user, id, provider) in outside_users(draft) {
            let path = draft.views[user].process.objects[id].path.clone();
            let provider = show(draft.image(provider).name());
            let cause = format!(
                "needs {}, which also uses {provider}: one program would get two of it",
                show(&path)
            );
            draft.refuse(
                draft.label(user),
                cause,
                format!("name {} as an input too", quote_path(&path)),
            )?;
        }
        self.warn_of_idle_globs(draft);
        Ok(())
    }

    fn is_named(&self, name: &[u8]) -> bool {
        self.private.iter().any(|(glob, _)| glob.matches(name))
    }

    fn refuse_missing(&self, draft: &mut Draft) -> Result<()> {
        for file in 0..draft.files.len() {
            let missing = draft.views[file].missing().find(|name| self.is_named(name));
            if let Some(cause) =
                missing.map(|name| format!("its dependency {} was not found", show(name)))
            {
                draft.refuse(
                    draft.label(file),
                    cause,
                    "say where it is with --library-path DIR or --sysroot DIR".into(),
                )?;
            }
        }
        Ok(())
    }

    fn warn_of_idle_globs(&self, draft: &mut Draft) {
        for (glob, text) in &self.private {
            let mut private = draft
                .files
                .iter()
                .filter(|file| file.private)
                .map(|file| &file.member);
            if !private.any(|member| {
                glob.matches(member.image.name()) || glob.matches(file_name(&member.path))
            }) {
                draft.warnings.push(format!(
                    "--private {} matches no library that an input needs",
                    quote(*text)
                ));
            }
        }
    }

    fn is_origin_library(&self, draft: &Draft, image: &Image) -> bool {
        !draft.catalogue.is_runtime_library(image)
            && draft
                .catalogue
                .origin_of_library(image)
                .is_some_and(|origin| self.selector.origins.contains(&origin))
    }

    /// The objects that `file` needs a private copy of, each with the reason.
    fn wanted_by(&self, draft: &Draft, file: usize) -> Vec<(ObjectId, String)> {
        let (view, catalogue, user) = (
            &draft.views[file],
            draft.catalogue,
            show(draft.image(file).name()),
        );
        let mut wanted = Vec::new();
        for &id in view.scope.iter().filter(|&&id| id != view.id) {
            let (image, path) = (view.image(id), &view.process.objects[id].path);
            if self.is_named(image.name()) || self.is_named(file_name(path)) {
                wanted.push((id, format!("{user} needs it, and it is to be private")));
            } else if let Some(origin) = catalogue
                .origin_of_library(image)
                .filter(|_| !catalogue.is_runtime_library(image))
            {
                let is_needed = || view.process.needs(view.id).any(|needed| needed == id);
                let imports = || {
                    view.imports()
                        .iter()
                        .filter(|import| import.provider.is_some_and(|p| p.object == id))
                };
                let is_selected = |import: &Import| {
                    self.selector
                        .takes_import(&draft.image(file).symbol(import.symbol))
                };
                if self.selector.origins.contains(&origin) && is_needed()
                    || imports().any(is_selected)
                {
                    wanted.push((
                        id,
                        format!("{user} takes {} from it", catalogue.name(origin)),
                    ));
                }
            }
        }
        wanted
    }

    fn make_private(
        &self,
        draft: &mut Draft,
        user: usize,
        id: ObjectId,
        reason: String,
    ) -> Result<()> {
        let image = draft.views[user].image(id);
        if draft.catalogue.is_c_library(image) {
            let cause = format!(
                "cannot have a private {}: a process has one C library",
                show(image.name())
            );
            return Err(Error::refusal(
                draft.label(user),
                cause,
                "narrow the glob of --private",
            ));
        }
        let file = match draft
            .file_at(user, id)
            .or_else(|| draft.share_copy(user, id))
        {
            Some(file) => file,
            None => {
                let file = draft.bring_in(user, id)?;
                (self.on_copy)(&draft.files[file].member);
                file
            }
        };
        if !std::mem::replace(&mut draft.files[file].private, true) {
            draft.files[file]
                .reasons
                .push(format!("private copy: {reason}"));
        }
        Ok(())
    }
}

/// The choice for each symbol of a file.
pub(super) fn choose(
    draft: &Draft,
    selector: &Selector,
    file: usize,
) -> IndexVec<SymbolId, Choice> {
    let view = &draft.views[file];
    let public = view.scope.iter().filter(|&&id| {
        draft
            .file_at(file, id)
            .is_none_or(|other| !draft.files[other].private)
    });
    selector.choose(
        draft.image(file),
        public.map(|&id| view.image(id)),
        draft.files[file].private,
    )
}

/// Dependencies outside the set that need a private library: (a member that loads it, it, the private one).
fn outside_users(draft: &Draft) -> Vec<(usize, ObjectId, usize)> {
    let mut seen = foldhash::HashSet::default();
    let mut users = Vec::new();
    for (file, view) in draft.views.iter().enumerate() {
        for &id in view
            .scope
            .iter()
            .filter(|&&id| draft.file_at(file, id).is_none())
        {
            let mut needs = view
                .process
                .needs(id)
                .filter_map(|needed| draft.file_at(file, needed));
            if let Some(provider) = needs.find(|&provider| draft.files[provider].private)
                && seen.insert(view.image(id).file.inode())
            {
                users.push((file, id, provider));
            }
        }
    }
    users
}

/// Refuses selected imports that no member provides, or with `tolerate` warns that they stay.
pub(super) fn check_outside_imports(
    draft: &mut Draft,
    file: usize,
    imports: &[SymbolId],
    tolerate: bool,
) -> Result<()> {
    let view = &draft.views[file];
    let provider_of = |symbol: SymbolId| {
        view.import(symbol)
            .and_then(|import| import.provider)
            .map(|found| found.object)
    };
    let Some(&first) = imports.first() else {
        return Ok(());
    };
    let provider = provider_of(first);
    let number = imports
        .iter()
        .filter(|&&symbol| provider_of(symbol) == provider)
        .count();
    let what = format!(
        "imports {} such as {}",
        count(number, "selected symbol"),
        readable(draft.image(file).symbol(first).name)
    );
    let missing: Vec<_> = view.missing().map(show).collect();
    let (cause, next) = match provider.map(|id| &view.process.objects[id].path) {
        Some(path) => (
            format!("{what} from {}, which is outside the set", show(path)),
            format!(
                "name {} as an input too, or spare them with --keep",
                quote_path(path)
            ),
        ),
        None if !missing.is_empty() => (
            format!("{what}, and its dependency {} was not found", list(missing)),
            "say where it is with --library-path DIR or --sysroot DIR".into(),
        ),
        None => (
            format!("{what}, which none of its dependencies defines"),
            "name the file that provides them as an input too, or spare them with --keep".into(),
        ),
    };
    if tolerate {
        draft.warn(file, format!("{cause}; they can still bind across"));
        return Ok(());
    }
    draft.refuse(draft.label(file), cause, next)
}
