//! What a package needs of its system once it holds a private copy, or `set-needed` has given a file a new library.
//!
//! A wheel's tag and conda's `__glibc` are promises that only the packager can change, so an edit that breaks one is
//! refused. conda's `depends` and Debian's `Depends` grow: for each library that a copy needs, by what the copy's own
//! package asked of that library's. None is ever dropped, since a script may use what no library does.

use std::collections::BTreeSet;
use std::path::Path;

use foldhash::{HashMap, HashSet};
use indexmap::IndexSet;

use super::depends::{self, Number, named};
use super::naming::{Tree, sources};
use super::needs::{self, Holdings, Need};
use super::platform::{self, Platform};
use super::problem::{Gain, PackageNote, PackageProblem, PackageWarning};
use super::siblings::Siblings;
use super::supplier::Supplier;
use super::{Arrangement, Form, Package, manifest};
use crate::edit::FileId;
use crate::elf::Linkage;
use crate::error::{Error, Result};
use crate::plan::FilePlan;
use crate::remark::Remark;
use crate::text::{file_name, list, path_of, show};

const CONDA_GLIBC: &str = "__glibc";
const DEBIAN_GLIBC: &str = "libc6";

pub(super) fn follow(
    tree: &Tree,
    siblings: &Siblings,
    arrangement: &mut Arrangement,
) -> Result<()> {
    let Some(package) = tree.package else {
        return Ok(());
    };
    let form = package.shipped_as();
    let mut files = arrangement.files_with_copies(tree);
    if form.is_some() && tree.request.sets_needed() {
        files.extend(tree.entries.iter().filter_map(|entry| entry.file));
    }
    if files.is_empty() && arrangement.followed.is_empty()
        || !package.is_archive() && form.is_none()
    {
        return Ok(());
    }
    let originals = tree.entries.iter().filter_map(|entry| entry.file);
    let originals = originals.map(|file| &tree.plan.files[file].member.image.linkage);
    let needs = Needs {
        tree,
        package,
        siblings,
        holdings: Holdings::new(tree, package, arrangement),
        originals: originals.collect(),
    };
    let mut gained = HashSet::default();
    for &file in &files {
        for need in needs.of(file) {
            if needs.is_new(need.name) && gained.insert(need.name) {
                arrangement.gains.push(Gain {
                    library: show(need.name),
                    distribution: needs
                        .owner(file, &need)
                        .map(|it| show(depends::split(&it).0)),
                });
            }
        }
    }
    if let Some(form @ (Form::Conda | Form::Deb)) = form {
        return needs.declare(form, &files, arrangement);
    }
    if let Some(platform) = Platform::of(package) {
        return needs.keep_to(&platform, &files, arrangement);
    }
    if !arrangement.gains.is_empty() {
        let warning = PackageWarning::Gains(arrangement.gains.clone());
        (arrangement.warnings).push(Remark::about(&package.path, warning));
    }
    Ok(())
}

struct Needs<'a> {
    tree: &'a Tree<'a>,
    package: &'a Package,
    siblings: &'a Siblings<'a>,
    holdings: Holdings<'a>,
    /// Its files as they were.
    originals: Vec<&'a Linkage>,
}

fn spelled(number: &Number) -> String {
    list(number).replace(", ", ".")
}

impl<'a> Needs<'a> {
    /// What a file comes to take from outside.
    fn of(&self, file: FileId) -> Vec<Need<'a>> {
        let mut needs = needs::brought(&self.tree.plan.files[file], self.tree.request);
        needs.retain(|need| !self.holdings.answers(file, need));
        needs
    }

    /// Whether the package took no library of this name from outside before.
    fn is_new(&self, name: &[u8]) -> bool {
        let mut old = self.originals.iter().flat_map(|it| it.libraries());
        !platform::is_libc(name) && (self.holdings.has(name) || !old.any(|old| old == name))
    }

    /// How to depend on the package that holds this file of the edit.
    fn on_sibling(&self, library: FileId) -> Option<String> {
        let sibling = self.siblings.home(self.tree, library)?;
        let (_, metadata) = manifest::own_metadata(&sibling.root, sibling.shipped_as()?);
        Some(metadata?.at_least())
    }

    /// How to depend on the package that has a library, where nobody has said more.
    fn owner(&self, file: FileId, need: &Need) -> Option<String> {
        let Tree {
            plan,
            distributions,
            loader,
            ..
        } = *self.tree;
        let sibling = self
            .siblings
            .library(self.tree, &plan.files[file], need.name);
        if let Some(dependency) = sibling.and_then(|library| self.on_sibling(library)) {
            return Some(dependency);
        }
        let mut providers = need.providers(loader);
        let form = self.package.shipped_as();
        if form == Some(Form::Conda) {
            // Reading dpkg's database takes time, and would tell nothing.
            providers.retain(|path| distributions.owner(path).is_some());
        }
        let mut suppliers = providers.iter().filter_map(|it| distributions.supplier(it));
        let Some(form @ (Form::Conda | Form::Deb)) = form else {
            return suppliers.next().map(|supplier| supplier.name);
        };
        let mut of_form = || Some(suppliers.find(|it| it.form == form)?.at_least());
        if form == Form::Deb {
            let near = providers.first().unwrap_or(&need.source.image.file.path);
            return manifest::dpkg_dependency(near, need.name).or_else(of_form);
        }
        of_form().or(match need.name {
            b"libstdc++.so.6" => Some("libstdcxx".into()),
            b"libgcc_s.so.1" => Some("libgcc".into()),
            _ => None,
        })
    }

    /// What the wheel lacked before is its packager's choice, as libcuda is.
    fn keep_to(
        &self,
        platform: &Platform,
        files: &BTreeSet<FileId>,
        arrangement: &mut Arrangement,
    ) -> Result<()> {
        let files_of_plan = self.tree.plan.files.iter();
        let renamed: HashSet<&[u8]> = files_of_plan.filter_map(FilePlan::new_soname).collect();
        let breaches = |linkage: &Linkage, outside: &[Need]| {
            let names = linkage
                .libraries()
                .chain(linkage.needs.iter().map(|it| &it.file));
            let held = names.filter(|&name| {
                self.holdings.has(name) && outside.iter().all(|need| need.name != name)
                    || renamed.contains(&name[..])
            });
            platform.breaches(linkage, &held.map(|it| file_name(path_of(it))).collect())
        };
        let old: BTreeSet<_> = self
            .originals
            .iter()
            .flat_map(|it| breaches(it, &[]))
            .collect();
        for &id in files {
            let (file, outside) = (&self.tree.plan.files[id], self.of(id));
            let new = &breaches(&file.edits.linkage, &outside) - &old;
            if new.is_empty() {
                continue;
            }
            let mut sources = sources(file).into_iter();
            let culprit =
                sources.find(|it| !breaches(&it.image.linkage, &outside).is_disjoint(&new));
            let problem = PackageProblem::BreaksTag {
                tag: platform.tag.clone(),
                breaches: new.into_iter().collect(),
                is_of_copy: culprit.is_some(),
            };
            let label = culprit.map_or(&*file.member.label, |source| source.label);
            arrangement.refuse(self.tree, label, problem)?;
        }
        Ok(())
    }

    fn declare(
        &self,
        form: Form,
        files: &BTreeSet<FileId>,
        arrangement: &mut Arrangement,
    ) -> Result<()> {
        let (path, own) = manifest::own_metadata(&self.package.root, form);
        let own = own.unwrap_or_default();
        let mut new = IndexSet::new();
        let mut unknown = IndexSet::new();
        let mut is_of_copy = true;
        for &file in files {
            new.extend(self.glibc(form, &own, &self.tree.plan.files[file], arrangement)?);
            let mut theirs = HashMap::default();
            for need in self.of(file) {
                let declared = self.declared(form, need.name)?;
                let found = declared.or_else(|| {
                    let theirs = theirs.entry(need.source.label);
                    let theirs = theirs.or_insert_with(|| self.of_source(form, &own, &need));
                    self.dependencies(form, file, &need, &own, theirs)
                });
                if found.is_none() {
                    unknown.insert(show(need.name));
                    is_of_copy &= !need.is_asked_for;
                }
                new.extend(found.unwrap_or_default());
            }
        }
        if !unknown.is_empty() {
            let problem = PackageProblem::UnknownOwner {
                form,
                libraries: unknown.into_iter().collect(),
                is_of_copy,
            };
            arrangement.refuse(self.tree, &self.package.path, problem)?;
        }
        let followed = arrangement.followed.iter();
        new.extend(followed.filter_map(|&library| self.on_sibling(library)));
        new.retain(|it: &String| {
            named(it) != own.name && !own.depends.iter().any(|have| depends::implies(have, it))
        });
        for wanted in &new {
            if let Some(have) = own
                .depends
                .iter()
                .find(|have| depends::excludes(have, wanted))
            {
                let problem = PackageProblem::DependsConflict {
                    have: show(have),
                    wanted: show(wanted),
                };
                arrangement.refuse(self.tree, &self.package.path, problem)?;
            }
        }
        self.add(&path, form, new.into_iter().collect(), arrangement)
    }

    /// What the package of a copy depends on.
    fn of_source(&self, form: Form, own: &Supplier, need: &Need) -> Vec<String> {
        let supplier = (self.tree.distributions).supplier(&need.source.image.file.path);
        let supplier = supplier.filter(|it| it.form == form && it.name != own.name);
        supplier.map(|it| it.depends).unwrap_or_default()
    }

    /// What to depend on for one library, if that is known. `theirs` is what the package of the copy depends on.
    fn dependencies(
        &self,
        form: Form,
        file: FileId,
        need: &Need,
        own: &Supplier,
        theirs: &[String],
    ) -> Option<Vec<String>> {
        if platform::is_libc(need.name) {
            return Some(Vec::new());
        }
        let is_new = self.is_new(need.name);
        let Some(owner) = self.owner(file, need) else {
            return (!is_new).then(Vec::new);
        };
        let found = theirs.iter().filter(|it| named(it) == named(&owner));
        let found: Vec<String> = found.cloned().collect();
        // A copy may need a later version of what the package has always needed.
        let may_be_too_old = need.is_foreign(self.package)
            && own.depends.iter().any(|it| depends::requires(it, &owner));
        if found.is_empty() && (is_new || may_be_too_old) {
            return Some(depends::items(form, &owner));
        }
        Some(found)
    }

    /// What `--depends` says of a library.
    fn declared(&self, form: Form, library: &[u8]) -> Result<Option<Vec<String>>> {
        let mut declared: Option<Vec<String>> = None;
        for (name, spec) in &self.tree.request.depends {
            if name.as_bytes() != library {
                continue;
            }
            let items = depends::items(form, spec);
            if !items.iter().all(|item| depends::is_valid(form, item)) {
                let problem = PackageProblem::BadDependency(form, show(spec));
                return Err(Error::about(&self.package.path, problem));
            }
            declared.get_or_insert_default().extend(items);
        }
        Ok(declared)
    }

    /// The dependency on glibc, if the file needs a newer one than the package did.
    fn glibc(
        &self,
        form: Form,
        own: &Supplier,
        file: &FilePlan,
        arrangement: &mut Arrangement,
    ) -> Result<Option<String>> {
        let before = self
            .originals
            .iter()
            .filter_map(|it| platform::glibc_of(it));
        let before = before.max();
        let needed =
            platform::glibc_of(&file.edits.linkage).filter(|it| Some(it) > before.as_ref());
        let declared = self.declared(form, b"libc.so.6")?;
        let Some(needed) = needed.filter(|_| declared.is_none()) else {
            return Ok(None);
        };
        let name = if form == Form::Conda {
            CONDA_GLIBC
        } else {
            DEBIAN_GLIBC
        };
        let bounds = own.depends.iter().filter(|it| depends::requires(it, name));
        let promised = bounds.filter_map(|it| depends::least_version(it)).max();
        let version = spelled(&needed);
        match promised {
            Some(promised) if promised >= needed => Ok(None),
            _ if form == Form::Deb => Ok(Some(format!("{name} (>= {version})"))),
            None => Ok(Some(format!("{name} >={version}"))),
            Some(promised) => {
                let mut sources = sources(file).into_iter();
                let culprit = sources
                    .rfind(|it| platform::glibc_of(&it.image.linkage).as_ref() == Some(&needed));
                let problem = PackageProblem::NeedsNewerGlibc {
                    needed: version,
                    promised: spelled(&promised),
                };
                let label = culprit.map_or(&*file.member.label, |source| source.label);
                arrangement.refuse(self.tree, label, problem).map(|()| None)
            }
        }
    }

    fn add(
        &self,
        path: &Path,
        form: Form,
        new: Vec<String>,
        arrangement: &mut Arrangement,
    ) -> Result<()> {
        let entry = self.tree.entries.rposition(|entry| entry.path == path);
        let Some(entry) = entry.filter(|_| !new.is_empty()) else {
            return Ok(());
        };
        let text = manifest::add_dependencies(path, form, &new).map_err(|error| {
            Error::about(
                &self.tree.label(path),
                PackageProblem::BadManifest(error.to_string()),
            )
        })?;
        arrangement.texts.insert(entry, text);
        let note = PackageNote::NowDepends(new.iter().map(show).collect());
        (arrangement.notes).push(Remark::about(&self.package.path, note));
        Ok(())
    }
}
