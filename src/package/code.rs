//! The texts around the inputs that a running program may read: scripts, and files that register a
//! library, such as OpenCL's `.icd` and Vulkan's JSON.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{Cursor, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use memchr::memmem;
use rayon::prelude::*;

use super::{EntryId, Inputs, Kind, manifest, texts};
use crate::elf::{Image, Mapped};
use crate::text::{file_name, path_of};
use crate::world::{Evidence, Lookup, Script, Texts, texts_of_compiled_python};
use crate::{limits, paths};

/// By its name alone, since a stream is read only once. Other commands in `bin/` then mention no ctypes.
pub(super) fn is_script(path: &Path) -> bool {
    let folders = ["bin", "sbin", "libexec", "scripts", "python-scripts"];
    // `tool` and `tool-1.2`, but not `model.onnx`.
    let is_bare = path
        .extension()
        .is_none_or(|it| it.as_encoded_bytes().iter().all(u8::is_ascii_digit));
    has_scripts_extension(path)
        || is_bare
            && folders
                .iter()
                .any(|name| paths::folder(path).ends_with(name))
}

fn has_scripts_extension(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default();
    extension == "pyc" && !paths::folder(path).ends_with("__pycache__")
        || [
            "py", "pth", "jl", "lua", "rb", "scm", "ui", "glade", "typelib",
        ]
        .iter()
        .any(|known| extension == *known)
}

/// A command that lies elsewhere, where the file can be looked at.
fn is_command(path: &Path) -> bool {
    let mut start = [0; 2];
    path.extension().is_none()
        && path.is_file()
        && File::open(path)
            .and_then(|mut file| file.read_exact(&mut start))
            .is_ok()
        && start == *b"#!"
}

/// OpenCL's `.icd`, or Vulkan's and EGL's JSON. Other texts beside a named file may be a build's, or our own reports.
fn registers_driver(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default();
    let has_key = |file: Arc<Mapped>| memmem::find(file.bytes(), b"\"library_path\"").is_some();
    extension == "icd" || extension == "json" && Mapped::open(path).is_ok_and(has_key)
}

/// cffi may read its declarations from a header. One in `include/` is for compilers.
pub(super) fn may_name_symbols(path: &Path) -> bool {
    is_script(path)
        || is_zipped_code(path)
        || Script::is_header(path) && !path.iter().any(|folder| folder == "include")
}

/// pandas has `lib.cpython-311-x86_64-linux-gnu.so`, and `libz.so` is none.
fn may_be_module(path: &Path) -> bool {
    file_name(path)
        .strip_suffix(b".so")
        .is_some_and(|stem| !stem.starts_with(b"lib") || stem.contains(&b'.'))
}

/// Python imports from these, as from cx_Freeze's `library.zip`.
fn is_zipped_code(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default();
    ["pyz", "pex", "egg", "zip"]
        .iter()
        .any(|known| extension == *known)
}

/// Calls `visit` with the path and the bytes of each script in a zip file.
fn each_zipped_script(bytes: &[u8], visit: impl Fn(&Path, &[u8])) -> zip::result::ZipResult<()> {
    let mut archive = zip::ZipArchive::new(Cursor::new(bytes))?;
    for index in 0..archive.len() {
        let path = path_of(archive.by_index_raw(index)?.name_raw()).to_owned();
        if has_scripts_extension(&path) {
            let mut code = Vec::new();
            archive
                .by_index(index)?
                .take(limits::TEXT_BYTES)
                .read_to_end(&mut code)?;
            visit(&path, &code);
        }
    }
    Ok(())
}

/// Whether only people, compilers and installers read it.
fn is_never_run(inner: &Path) -> bool {
    const FOLDERS: [&str; 8] = [
        "DEBIAN",
        "conda-meta",
        "doc",
        "docs",
        "include",
        "info",
        "lintian",
        "man",
    ];
    const EXTENSIONS: [&str; 11] = [
        "c",
        "cc",
        "cpp",
        "dist-info",
        "egg-info",
        "h",
        "hpp",
        "html",
        "log",
        "md",
        "rst",
    ];
    const NAMES: [&str; 6] = ["CHANGE", "COPYING", "LICEN", "NEWS", "NOTICE", "README"];
    // libblas3's `postinst` gives its library's path to update-alternatives.
    if ["preinst", "postinst", "prerm", "postrm"]
        .iter()
        .any(|it| inner == Path::new("DEBIAN").join(it))
    {
        return false;
    }
    let name = file_name(inner).to_ascii_uppercase();
    NAMES.iter().any(|start| name.starts_with(start.as_bytes()))
        || inner.iter().map(Path::new).any(|part| {
            let extension = part.extension().unwrap_or_default();
            FOLDERS.iter().any(|folder| part == Path::new(folder))
                || EXTENSIONS.iter().any(|known| extension == *known)
        })
        || texts::is_development_file(inner)
        || manifest::is_manifest(inner)
}

/// `acme/` for `acme/lib/` and `acme/lib/libacme.so`. A folder of libraries has no `__init__.py` of its own.
fn python_package_around(input: &Path) -> Option<PathBuf> {
    let input = paths::resolve_folder(input);
    let mut near = input.ancestors().skip(1).take(3);
    near.find_map(paths::python_package).map(Path::to_owned)
}

impl Inputs {
    /// What comes with the files that were named alone: the rest of their distribution, or else the Python
    /// code beside them. So does a Python package that holds an input. Each has its path within that.
    fn around_inputs(&self) -> Vec<(PathBuf, PathBuf)> {
        let mut distributions = BTreeSet::new();
        let mut folders = BTreeSet::new();
        let mut files = Vec::new();
        for (typed, _) in &self.loose {
            match self.distributions.owner(typed) {
                Some(own) if distributions.insert(own.id) => {
                    let inner = |path| paths::relative(&own.root, path);
                    files.extend(own.files.iter().map(|path| (path.clone(), inner(path))));
                }
                None if folders.insert(paths::resolve(paths::folder(typed))) => {
                    let beside = paths::children(paths::folder(typed)).into_iter();
                    files.extend(
                        beside
                            .filter(|path| {
                                may_name_symbols(path)
                                    || may_be_module(path)
                                    || registers_driver(path)
                            })
                            .map(|path| (path, PathBuf::new())),
                    );
                }
                _ => {}
            }
        }
        let loose = self
            .loose
            .iter()
            .map(|(typed, _)| typed)
            .filter(|typed| self.distributions.owner(typed).is_none());
        let trees = self
            .packages
            .iter()
            .filter(|it| !it.is_archive())
            .map(|it| &it.root);
        let packages: BTreeSet<PathBuf> = loose
            .chain(trees)
            .filter_map(|input| python_package_around(input))
            .collect();
        for path in packages
            .iter()
            .flat_map(|package| paths::files_below(package))
        {
            if (may_name_symbols(&path) || may_be_module(&path))
                && !self
                    .packages
                    .iter()
                    .any(|package| path.starts_with(&package.root))
            {
                files.push((path, PathBuf::new()));
            }
        }
        files.retain(|(path, _)| path.is_file());
        files
    }
}

/// A text that cannot be read looks nothing up.
impl Texts for Inputs {
    fn each_script(&self, visit: &(dyn Fn(Script) + Sync)) {
        let visit_code = |path: &Path, label: &Path, code: &[u8], needed: &[Vec<u8>]| {
            visit(Script {
                label,
                distribution: self.distributions.owner(path).map(|owner| owner.id),
                code,
                needed,
            });
        };
        let visit_module = |path: &Path, label: &Path, image: &Image| {
            if may_be_module(label)
                && let Some(texts) = texts_of_compiled_python(image)
            {
                visit_code(path, label, &texts, &image.linkage.needed);
            }
        };
        let visit = |path: &Path, label: &Path, code: &[u8]| {
            if is_zipped_code(path) {
                _ = each_zipped_script(code, |inner, code| {
                    visit_code(path, &label.join(inner), code, &[])
                });
            } else if has_scripts_extension(path)
                || Script::is_header(path)
                || code.starts_with(b"#!")
            {
                visit_code(path, label, code, &[]);
            }
        };
        let visit_file = |path: &Path, label: &Path| {
            if !is_zipped_code(path) {
                visit(path, label, &manifest::read(path).unwrap_or_default());
            } else if let Ok(file) = Mapped::open(path) {
                visit(path, label, file.bytes());
            }
        };
        for package in &self.packages {
            let mut scripts: Vec<EntryId> = package.entries.indices().collect();
            scripts.retain(|&id| package.entries[id].kind != Kind::Elf);
            let is_wanted = |path: &Path| {
                may_name_symbols(path) || !is_never_run(package.inner(path)) && is_command(path)
            };
            let scripts = scripts
                .into_par_iter()
                .filter(|&id| is_wanted(&package.entries[id].path));
            scripts.for_each(|id| {
                let path = &package.entries[id].path;
                let label = package.label(path);
                match package.entries[id].kind {
                    Kind::Packed => {
                        visit(path, &label, &package.read_packed(id).unwrap_or_default())
                    }
                    _ if path.is_file() => visit_file(path, &label),
                    _ => {}
                }
            });
        }
        let files = self.files.raw.par_iter().chain(&self.excluded);
        files.for_each(|file| visit_module(&file.path, &file.label, &file.image));
        self.around_inputs().par_iter().for_each(|(path, _)| {
            if may_name_symbols(path) {
                visit_file(path, &paths::for_display(path));
            } else if may_be_module(path)
                && let Ok(file) = Mapped::open(path)
                && let Ok(image) = Image::parse(file)
            {
                visit_module(path, &paths::for_display(path), &image);
            }
        });
    }

    fn library_names(&self) -> Vec<Lookup> {
        let mut lookups = Vec::new();
        let mut add = |names: texts::Names, label: &Path| {
            lookups.extend(
                names
                    .iter()
                    .map(|name| Lookup::new(name, label, Evidence::Script)),
            );
        };
        for package in &self.packages {
            for (id, names) in package.format.mentions(package) {
                let path = &package.entries[id].path;
                if !is_never_run(&package.rebase(path, Path::new(""))) {
                    add(names, &package.label(path));
                }
            }
        }
        for (path, inner) in self.around_inputs() {
            if !is_never_run(&inner)
                && let Ok(names) = File::open(&path).and_then(texts::library_names)
            {
                add(names, &paths::for_display(&path));
            }
        }
        lookups
    }
}
