//! What a package needs of its system once it holds a private copy, whether that is a file or linked into its user.
//!
//! A wheel's tag and conda's `__glibc` are promises that only the packager can change, so a copy that breaks one is
//! refused. conda's `depends` and Debian's `Depends` grow: for each library that the copy needs, by what the copy's own
//! package asked of that library's. None is ever dropped, since a script may use what no library does.

use std::collections::BTreeSet;
use std::path::Path;

use foldhash::HashSet;
use indexmap::IndexSet;

use super::naming::{Source, Tree, sources};
use super::platform::{self, Number, Platform};
use super::problem::{Gain, PackageNote, PackageProblem, PackageWarning};
use super::supplier::Supplier;
use super::{Arrangement, Form, Package, manifest};
use crate::elf::Linkage;
use crate::error::{Error, Result};
use crate::plan::FilePlan;
use crate::remark::Remark;
use crate::text::{file_name, list, path_of, show};

const CONDA_GLIBC: &str = "__glibc";
const DEBIAN_GLIBC: &str = "libc6";

pub(super) fn follow(tree: &Tree, arrangement: &mut Arrangement) -> Result<()> {
    let Some(package) = tree.package else {
        return Ok(());
    };
    let files = arrangement.files_with_copies(tree).into_iter();
    let files: Vec<&FilePlan> = files.map(|id| &tree.plan.files[id]).collect();
    let form = package.shipped_as();
    if files.is_empty() || form.is_none() && !package.is_archive() {
        return Ok(());
    }
    let needs = Needs::new(tree, package);
    let mut gained = HashSet::default();
    for file in &files {
        for (source, name) in needs.of(file) {
            if needs.is_new(name) && gained.insert(name) {
                let owner = needs.owner(&source, name);
                arrangement.gains.push(Gain {
                    library: show(name),
                    distribution: owner.map(|owner| show(&owner.name)),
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
    /// The names of the libraries that the package holds.
    held: HashSet<&'a [u8]>,
    /// Its files as they were.
    originals: Vec<&'a Linkage>,
}

/// The package that has a library, and how to depend on it where nobody has said more.
struct Owner {
    name: String,
    dependency: Option<String>,
}

/// The package that a dependency names. conda's `libgcc-ng` is an older name of `libgcc`.
fn named(dependency: &str) -> &str {
    let name = dependency.split(|c| " (:<>=!~[|".contains(c)).next();
    name.unwrap_or_default().trim_end_matches("-ng")
}

fn spelled(number: &Number) -> String {
    list(number).replace(", ", ".")
}

impl<'a> Needs<'a> {
    fn new(tree: &'a Tree<'a>, package: &'a Package) -> Self {
        let mut held = HashSet::default();
        let mut originals = Vec::new();
        for entry in tree.entries {
            held.insert(file_name(&entry.path));
            if let Some(file) = entry.file {
                let image = &tree.plan.files[file].member.image;
                held.insert(image.name());
                originals.push(&image.linkage);
            }
        }
        held.extend(tree.plan.files.iter().filter_map(FilePlan::new_soname));
        Self {
            tree,
            package,
            held,
            originals,
        }
    }

    /// The libraries that a file will take from outside, each with the copy that needs it.
    fn of(&self, file: &'a FilePlan) -> Vec<(Source<'a>, &'a [u8])> {
        let mut needs = Vec::new();
        for source in sources(file)
            .into_iter()
            .skip(usize::from(!file.is_added()))
        {
            for name in source.image.linkage.libraries() {
                if !self.held.contains(&name[..])
                    && file.edits.linkage.libraries().any(|it| it == name)
                {
                    needs.push((source, &name[..]));
                }
            }
        }
        needs
    }

    fn is_new(&self, name: &[u8]) -> bool {
        let mut old = self.originals.iter().flat_map(|it| it.libraries());
        !platform::is_libc(name) && !old.any(|old| old == name)
    }

    /// In a conda prefix, a library lies beside the original of the copy that needs it.
    fn owner(&self, source: &Source, library: &[u8]) -> Option<Owner> {
        let form = self.package.shipped_as();
        let original = &source.image.file.path;
        if form == Some(Form::Deb)
            && let Some(dependency) = manifest::dpkg_dependency(original, library)
        {
            let name = named(&dependency).to_owned();
            let dependency = Some(dependency);
            return Some(Owner { name, dependency });
        }
        let beside = Some(original.with_file_name(path_of(library))).filter(|it| it.exists());
        let supplier = beside.and_then(|path| self.tree.distributions.supplier(&path));
        let name = match (form, supplier, library) {
            (Some(form @ (Form::Conda | Form::Deb)), Some(it), _) if it.form == form => {
                let Supplier { name, version, .. } = it;
                let dependency = Some(match form {
                    Form::Conda => format!("{name} >={version}"),
                    _ => format!("{name} (>= {version})"),
                });
                return Some(Owner { name, dependency });
            }
            (Some(Form::Conda), _, b"libstdc++.so.6") => "libstdcxx".to_owned(),
            (Some(Form::Conda), _, b"libgcc_s.so.1") => "libgcc".to_owned(),
            (Some(Form::Conda | Form::Deb), ..) | (_, None, _) => return None,
            (_, Some(supplier), _) => supplier.name,
        };
        let dependency = None;
        Some(Owner { name, dependency })
    }

    /// What the wheel lacked before is its packager's choice, as libcuda is.
    fn keep_to(
        &self,
        platform: &Platform,
        files: &[&FilePlan],
        arrangement: &mut Arrangement,
    ) -> Result<()> {
        let breaches = |linkage| platform.breaches(linkage, &self.held);
        let old: BTreeSet<_> = self.originals.iter().flat_map(|it| breaches(it)).collect();
        for file in files {
            let new = &breaches(&file.edits.linkage) - &old;
            if new.is_empty() {
                continue;
            }
            let mut sources = sources(file).into_iter();
            let culprit = sources.find(|it| !breaches(&it.image.linkage).is_disjoint(&new));
            let problem = PackageProblem::BreaksTag {
                tag: platform.tag.clone(),
                breaches: new.into_iter().collect(),
            };
            let label = culprit.map_or(&*file.member.label, |source| source.label);
            arrangement.refuse(self.tree, label, problem)?;
        }
        Ok(())
    }

    fn declare(
        &self,
        form: Form,
        files: &[&'a FilePlan],
        arrangement: &mut Arrangement,
    ) -> Result<()> {
        let (path, own) = manifest::own_metadata(&self.package.root, form);
        let own = own.unwrap_or_default();
        let mut new = IndexSet::new();
        for file in files {
            new.extend(self.glibc(form, &own, file, arrangement)?);
            let mut unknown = IndexSet::new();
            for needs in self.of(file).chunk_by(|a, b| a.0.label == b.0.label) {
                let source = &needs[0].0;
                let supplier = self.tree.distributions.supplier(&source.image.file.path);
                let supplier = supplier.filter(|it| it.form == form && it.name != own.name);
                let theirs = supplier.map(|it| it.depends).unwrap_or_default();
                for (_, library) in needs {
                    match self.dependencies(source, library, &own, &theirs) {
                        Some(dependencies) => new.extend(dependencies),
                        None => _ = unknown.insert(show(*library)),
                    }
                }
            }
            if !unknown.is_empty() {
                let libraries = unknown.into_iter().collect();
                let problem = PackageProblem::UnknownOwner { form, libraries };
                arrangement.refuse(self.tree, &self.package.path, problem)?;
            }
        }
        new.retain(|it: &String| {
            !it.is_empty() && named(it) != own.name && !own.depends.contains(it)
        });
        self.add(&path, form, new.into_iter().collect(), arrangement)
    }

    /// What to depend on for one library. `theirs` is what the package of the copy depends on.
    fn dependencies(
        &self,
        source: &Source,
        library: &[u8],
        own: &Supplier,
        theirs: &[String],
    ) -> Option<Vec<String>> {
        let declared = self.declared(library);
        if !declared.is_empty() || platform::is_libc(library) {
            return Some(declared);
        }
        let is_new = self.is_new(library);
        let Some(owner) = self.owner(source, library) else {
            // One of them has it.
            let all = theirs
                .iter()
                .filter(|it| is_new && named(it) != CONDA_GLIBC);
            let all: Vec<String> = all.cloned().collect();
            return (!is_new || !all.is_empty()).then_some(all);
        };
        let names_owner = |dependency: &&String| named(dependency) == named(&owner.name);
        let mut found: Vec<String> = theirs.iter().filter(names_owner).cloned().collect();
        if found.is_empty() && is_new && !own.depends.iter().any(|it| names_owner(&it)) {
            found.push(owner.dependency.unwrap_or(owner.name));
        }
        Some(found)
    }

    fn declared(&self, library: &[u8]) -> Vec<String> {
        let all = self.tree.request.depends.iter();
        let given = all.filter(|(name, _)| name.as_bytes() == library);
        given.map(|(_, dependency)| dependency.clone()).collect()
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
        let Some(needed) = needed.filter(|_| self.declared(b"libc.so.6").is_empty()) else {
            return Ok(None);
        };
        let name = if form == Form::Conda {
            CONDA_GLIBC
        } else {
            DEBIAN_GLIBC
        };
        let bounds = own.depends.iter().filter(|it| named(it) == name);
        let promised = bounds.filter_map(|it| least_version(it)).max();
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

/// 2.17, of `__glibc >=2.17,<3.0.a0` and of `libc6 (>= 2.17-1)`.
fn least_version(dependency: &str) -> Option<Number> {
    let version = dependency.split_once(">=")?.1.trim_start();
    let digits = version
        .split(|c: char| c != '.' && !c.is_ascii_digit())
        .next()?;
    platform::number(digits.trim_end_matches('.'))
}
