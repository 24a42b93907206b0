//! The editing commands.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::{Files, Report, Selection, bytes, on_own_threads};
use crate::command::{Destination, EditJob, UsageProblem, require_selectors};
use crate::edit::Attributes;
use crate::edit::PathKind;
use crate::error::Error;
use crate::plan::{self, Allowance, NeededChange, PathChange, SonameChange};
use crate::progress::Silent;
use crate::script::Script;
use crate::typed::read_typed;

/// One editing command, with its output flags. Copies go to `./isolated/` unless you say otherwise.
///
/// ```
/// # let work = elfisolate_example()?;
/// use elfisolate::{Edit, Files, Selection};
///
/// // libapp.so needs libzstd.so.1. Afterwards it is one file, which has zstd inside.
/// let fuse = Edit::fuse(Selection::new().origin("zstd")).output("fused/");
/// let report = fuse.run(&Files::new(["libapp.so"]))?;
/// let fused = &report.files()[0];
/// assert_eq!(fused.linked_in.len(), 1);
/// assert!(!fused.after.needed.contains(&"libzstd.so.1".into()));
#[doc = include_str!("example.md")]
/// ```
#[derive(Debug, Clone)]
#[must_use]
pub struct Edit(EditJob);

/// A selection, with what [`Edit::hide`], [`Edit::rename`] and [`Edit::fuse`] can do in the same pass.
///
/// Each method stands for the flag of its name.
#[derive(Debug, Clone)]
#[must_use]
pub struct Isolation {
    options: plan::Isolation,
    runpath: Option<Vec<u8>>,
}

/// A step of [`Edit::set_runpath`].
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum PathEdit {
    /// Replaces the search path with this colon-separated list.
    Set(OsString),
    /// Appends a folder, unless it is there.
    Add(OsString),
    /// Removes the entries that match a glob.
    Remove(OsString),
    /// Removes the search path.
    Clear,
    /// Writes it as DT_RPATH, which dependencies inherit.
    AsRpath,
    /// Writes it as DT_RUNPATH.
    AsRunpath,
}

/// A step of [`Edit::set_needed`].
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum NeededEdit {
    /// Needs this library too, after the others.
    Add(OsString),
    /// No longer needs this library.
    Remove(OsString),
    /// Needs the second library in the place of the first.
    Replace(OsString, OsString),
}

impl From<Selection> for Isolation {
    fn from(selection: Selection) -> Self {
        Self::new(selection)
    }
}

impl Isolation {
    /// The selection may be empty only with [`bind_self`](Self::bind_self).
    pub fn new(selection: Selection) -> Self {
        let options = plan::Isolation {
            select: selection.0,
            ..plan::Isolation::default()
        };
        Self {
            options,
            runpath: None,
        }
    }

    /// The suffix of renamed symbols and private libraries, in place of a hash.
    pub fn tag(mut self, tag: &str) -> Self {
        self.options.tag = Some(tag.into());
        self
    }

    /// Keeps each library's calls to its own exported functions inside it.
    pub fn bind_self(mut self) -> Self {
        self.options.bind_self = true;
        self
    }

    /// Puts the renamed symbols, and after hiding the API that has no version, under this node.
    pub fn version_node(mut self, node: &str) -> Self {
        self.options.node = Some(node.into());
        self
    }

    /// Gives the libraries this suffix: those that match a glob of `only`, or all if it is empty.
    pub fn soname_suffix(mut self, suffix: &str, only: &[&str]) -> Self {
        self.options.soname_suffix = Some(suffix.into());
        self.options.only = only.iter().map(bytes).collect();
        self
    }

    /// Sets the search path of every file to this colon-separated list.
    pub fn runpath(mut self, list: impl Into<OsString>) -> Self {
        self.runpath = Some(bytes(list));
        self
    }

    /// Makes no private copies, and leaves imports from outside the set as they are.
    pub fn no_follow(mut self) -> Self {
        self.options.no_follow = true;
        self
    }

    /// Keeps hidden symbols as named locals, for debuggers.
    pub fn keep_names(mut self) -> Self {
        self.options.keep_names = true;
        self
    }

    fn into_edit(self, command: &'static str, verb: fn(plan::Isolation) -> plan::Edit) -> Edit {
        let mut edits = vec![verb(self.options)];
        edits.extend(self.runpath.map(|list| plan::Edit::SearchPath {
            change: PathChange::Set(list),
            kind: None,
        }));
        Edit::new(command, edits)
    }
}

impl Edit {
    pub(super) fn new(command: &'static str, edits: Vec<plan::Edit>) -> Self {
        let mut job = EditJob {
            command,
            ..EditJob::default()
        };
        job.request.edits = edits;
        Self(job)
    }

    /// Makes the selected symbols private to the files.
    ///
    /// ```
    /// # let work = elfisolate_example()?;
    /// use elfisolate::{Edit, Files, Isolation, Selection};
    ///
    /// let zstd = Isolation::new(Selection::new().origin("zstd")).tag("app");
    /// let report = Edit::hide(zstd).run(&Files::new(["libapp.so"]))?;
    /// let copy = &report.files()[1];
    /// assert!(copy.private);
    /// assert!(copy.output.ends_with("libzstd-app.so.1"));
    #[doc = include_str!("example.md")]
    /// ```
    pub fn hide(isolation: impl Into<Isolation>) -> Self {
        isolation.into().into_edit("hide", plan::Edit::Hide)
    }

    /// Links what hiding would make a private copy into its user. See [`Edit`] for an example.
    pub fn fuse(isolation: impl Into<Isolation>) -> Self {
        Self::fuse_into(isolation, &[])
    }

    /// The same for a folder or package with several users: these globs name those that take the copies.
    pub fn fuse_into(isolation: impl Into<Isolation>, globs: &[&str]) -> Self {
        let mut edit = isolation.into().into_edit("fuse", plan::Edit::Hide);
        edit.0.request.fuse = Some(plan::FuseOptions {
            into: globs.iter().map(bytes).collect(),
            ..plan::FuseOptions::default()
        });
        edit
    }

    /// Gives the selected symbols a tag, and keeps them exported.
    ///
    /// ```
    /// # let work = elfisolate_example()?;
    /// use elfisolate::{Edit, Files, Selection};
    ///
    /// let files = Files::new(["libapp.so", "libzstd.so.1"]);
    /// let report = Edit::rename(Selection::new().prefix("ZSTD_")).run(&files)?;
    /// assert!(report.files().iter().all(|file| file.renamed == 1));
    #[doc = include_str!("example.md")]
    /// ```
    pub fn rename(isolation: impl Into<Isolation>) -> Self {
        isolation.into().into_edit("rename", plan::Edit::Rename)
    }

    /// Puts the selected exports under a version node.
    ///
    /// ```
    /// # let work = elfisolate_example()?;
    /// use elfisolate::{Edit, Files, Selection};
    ///
    /// let report = Edit::add_version("APP_1", Selection::new().all()).run(&Files::new(["libapp.so"]))?;
    /// assert_eq!(report.files()[0].after.version_nodes, ["APP_1"]);
    #[doc = include_str!("example.md")]
    /// ```
    pub fn add_version(node: &str, selection: Selection) -> Self {
        let edit = plan::Edit::AddVersion {
            node: node.into(),
            select: selection.0,
        };
        Self::new("add-version", vec![edit])
    }

    /// Applies a GNU ld version script, which is read now.
    ///
    /// ```
    /// # let work = elfisolate_example()?;
    /// use elfisolate::{Edit, Files};
    ///
    /// std::fs::write("exports.map", "{ global: other; local: *; };")?;
    /// let report = Edit::apply_script("exports.map")?.run(&Files::new(["libother.so"]))?;
    /// assert_eq!(report.hidden(), 1);
    #[doc = include_str!("example.md")]
    /// ```
    ///
    /// # Errors
    /// If the script cannot be read or parsed.
    pub fn apply_script(script: impl AsRef<Path>) -> Result<Self, Error> {
        let path = script.as_ref();
        let script = on_own_threads(|| Script::parse(path, &read_typed(path)?))?;
        Ok(Self::new("apply-script", vec![plan::Edit::Script(script)]))
    }

    /// Turns `libfoo.so.1` into `libfoo-SUFFIX.so.1`: in the libraries that match a glob of `only`, or
    /// in all if it is empty. Their users follow.
    ///
    /// ```
    /// # let work = elfisolate_example()?;
    /// use elfisolate::{Edit, Files};
    ///
    /// let files = Files::new(["libapp.so", "libzstd.so.1"]);
    /// let report = Edit::suffix_soname("app", &["libzstd*"]).run(&files)?;
    /// assert!(report.files()[0].after.needed.contains(&"libzstd-app.so.1".into()));
    #[doc = include_str!("example.md")]
    /// ```
    pub fn suffix_soname(suffix: &str, only: &[&str]) -> Self {
        Self::soname(SonameChange::Suffix(suffix.into()), only)
    }

    /// The same with a whole new name, for one library.
    pub fn set_soname(name: impl Into<OsString>, only: &[&str]) -> Self {
        Self::soname(SonameChange::Name(bytes(name)), only)
    }

    fn soname(change: SonameChange, only: &[&str]) -> Self {
        let only = only.iter().map(bytes).collect();
        Self::new("set-soname", vec![plan::Edit::Soname { change, only }])
    }

    /// Edits the search path, step by step.
    ///
    /// ```
    /// # let work = elfisolate_example()?;
    /// use elfisolate::{Edit, Files, PathEdit};
    ///
    /// let edit = Edit::set_runpath([PathEdit::Add("/opt/lib".into()), PathEdit::AsRpath]);
    /// let report = edit.in_place().run(&Files::new(["libapp.so"]))?;
    /// assert_eq!(report.files()[0].after.rpath, Some("$ORIGIN:/opt/lib".into()));
    #[doc = include_str!("example.md")]
    /// ```
    pub fn set_runpath(steps: impl IntoIterator<Item = PathEdit>) -> Self {
        let edits = steps.into_iter().map(|step| {
            let (change, kind) = match step {
                PathEdit::Set(list) => (PathChange::Set(bytes(list)), None),
                PathEdit::Add(folder) => (PathChange::Add(bytes(folder)), None),
                PathEdit::Remove(glob) => (PathChange::Remove(bytes(glob)), None),
                PathEdit::Clear => (PathChange::Clear, None),
                PathEdit::AsRpath => (PathChange::Keep, Some(PathKind::Rpath)),
                PathEdit::AsRunpath => (PathChange::Keep, Some(PathKind::Runpath)),
            };
            plan::Edit::SearchPath { change, kind }
        });
        Self::new("set-runpath", edits.collect())
    }

    /// Edits the list of needed libraries, step by step.
    ///
    /// ```
    /// # let work = elfisolate_example()?;
    /// use elfisolate::{Edit, Files, NeededEdit};
    ///
    /// let edit = Edit::set_needed([NeededEdit::Remove("libzstd.so.1".into())]);
    /// let report = edit.dry_run().run(&Files::new(["libapp.so"]))?;
    /// assert!(report.warnings()[0].contains("ZSTD_versionNumber"));
    #[doc = include_str!("example.md")]
    /// ```
    pub fn set_needed(steps: impl IntoIterator<Item = NeededEdit>) -> Self {
        let changes = steps.into_iter().map(|step| match step {
            NeededEdit::Add(name) => NeededChange::Append(bytes(name)),
            NeededEdit::Remove(name) => NeededChange::Remove(bytes(name)),
            NeededEdit::Replace(old, new) => NeededChange::Replace(vec![(bytes(old), bytes(new))]),
        });
        Self::new("set-needed", changes.map(plan::Edit::Needed).collect())
    }

    /// Says whether the files need an executable stack.
    ///
    /// ```
    /// # let work = elfisolate_example()?;
    /// use elfisolate::{Edit, Files};
    ///
    /// let report = Edit::set_executable_stack(true).run(&Files::new(["libother.so"]))?;
    /// assert_eq!(report.files()[0].after.executable_stack, Some(true));
    #[doc = include_str!("example.md")]
    /// ```
    pub fn set_executable_stack(is_executable: bool) -> Self {
        let attributes = Attributes {
            has_executable_stack: Some(is_executable),
            ..Attributes::default()
        };
        Self::new("set-stack", vec![plan::Edit::Attributes(attributes)])
    }

    /// Gives programs another dynamic loader.
    pub fn set_interpreter(loader: impl Into<OsString>) -> Self {
        let attributes = Attributes {
            interpreter: Some(bytes(loader)),
            ..Attributes::default()
        };
        Self::new("set-interpreter", vec![plan::Edit::Attributes(attributes)])
    }

    /// Adds an edit that follows this one, as the next of a recipe does: one plan, one proof and one
    /// repack. The output flags are those of `self`.
    ///
    /// ```
    /// # let work = elfisolate_example()?;
    /// use elfisolate::{Edit, Files, Selection};
    ///
    /// let hide = Edit::hide(Selection::new().origin("zstd"));
    /// let both = hide.then(Edit::add_version("OTHER_1", Selection::new().all()))?;
    /// let report = both.strict().allow("node-is-no-cure")?.run(&Files::new(["libother.so"]))?;
    /// assert_eq!((report.hidden(), report.files()[0].versioned), (1, 1));
    #[doc = include_str!("example.md")]
    /// ```
    ///
    /// # Errors
    /// If one of them fuses and the other hides or renames, or `next` edits symbols after a need was removed.
    pub fn then(mut self, next: Self) -> Result<Self, Error> {
        self.0.command = "apply";
        self.0.then(next.0)?;
        Ok(self)
    }

    /// Writes here. It is a folder if it is one, ends in `/`, or there are several inputs.
    pub fn output(mut self, path: impl Into<PathBuf>) -> Self {
        self.0.destination = Destination::Path(path.into());
        self
    }

    /// Replaces the inputs.
    pub fn in_place(mut self) -> Self {
        self.0.destination = Destination::InPlace;
        self
    }

    /// Plans, proves and reports, but writes nothing.
    pub fn dry_run(mut self) -> Self {
        self.0.dry_run = true;
        self
    }

    /// Makes a plain copy if nothing is selected.
    pub fn allow_empty(mut self) -> Self {
        self.0.request.allow_empty = true;
        self
    }

    /// If a conda or Debian package comes to need `library`, it is to depend on `spec`.
    pub fn depends(mut self, library: impl Into<String>, spec: impl Into<String>) -> Self {
        self.0.request.depends.push((library.into(), spec.into()));
        self
    }

    /// Goes on with a plan that would be refused as unsafe.
    pub fn force(mut self) -> Self {
        self.0.request.risks.force = true;
        self
    }

    /// Accepts one kind of refusal or warning, as `CODE` or `CODE:FILE`. See [`Error::code`].
    ///
    /// # Errors
    /// If there is no such code.
    pub fn allow(mut self, risk: &str) -> Result<Self, Error> {
        let unknown = |error| Error::of(UsageProblem::BadArguments(format!("{error}")));
        self.0
            .request
            .risks
            .allowed
            .push(risk.parse::<Allowance>().map_err(unknown)?);
        Ok(self)
    }

    /// Refuses at any warning that is not allowed.
    pub fn strict(mut self) -> Self {
        self.0.request.risks.strict = true;
        self
    }

    /// Writes and verifies every output, and only then moves them all into place.
    ///
    /// # Errors
    /// If an input cannot be read, nothing is selected, the plan is unsafe, or writing fails. Nothing is
    /// then written.
    pub fn run(&self, files: &Files) -> Result<Report, Error> {
        require_selectors(&self.0.request.edits)?;
        let job = EditJob {
            common: files.common()?,
            ..self.0.clone()
        };
        on_own_threads(|| job.run(&Silent)).map(Report::new)
    }
}
