//! The C names that a script takes from libraries, as Python does through ctypes in `lib.zz_version()`.
//!
//! One module opens the library and others call it, so a package's code counts as a whole. It can
//! reach its own package's libraries, those of the packages that it imports, and any other whose name it quotes.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use memchr::memmem;
use parking_lot::Mutex;

use super::compiled::Module;
use super::evidence::{Script, Texts};
use super::templates::FEWEST_LETTERS;
use crate::edit::DistributionId;
use crate::elf::Image;
use crate::elf::strings::is_word;
use crate::paths;
use crate::text::file_name;

/// Files that no distribution lists count as one package.
pub(super) struct Code(Vec<(Option<DistributionId>, Words)>);

#[derive(Default)]
struct Words {
    uses_ffi: bool,
    all: HashMap<Vec<u8>, Mention>,
    /// The names of its own Python packages, and of those that it imports.
    modules: HashSet<Vec<u8>>,
    imports: HashSet<Vec<u8>>,
    compiled: Vec<Module>,
}

#[derive(Clone)]
struct Mention {
    /// The first, by name, of the scripts that have the word. Those that use ctypes or cffi come before the others.
    script: Arc<PathBuf>,
    is_quoted: bool,
    /// A script that itself mentions ctypes or cffi has it.
    is_beside_ffi: bool,
}

/// The packages that may call into one library.
pub(super) struct Users<'a> {
    packages: Vec<&'a Words>,
    /// Any part of a module's text may pass for a name, so these are only of packages that name the library.
    compiled: Vec<&'a Module>,
    is_module: bool,
}

impl Code {
    pub fn read(texts: &dyn Texts) -> Self {
        let packages: Mutex<HashMap<Option<DistributionId>, Words>> = Mutex::default();
        let headers = Mutex::new(Vec::new());
        texts.each_script(&|script| {
            let words = Words::of(&script);
            if Script::is_header(script.label) {
                headers
                    .lock()
                    .push((script.distribution, script.label.to_owned(), words));
            } else {
                packages
                    .lock()
                    .entry(script.distribution)
                    .or_default()
                    .add(words);
            }
        });
        let mut packages = packages.into_inner();
        let mut headers = headers.into_inner();
        // As in `ffi.cdef(open("acme.h").read())`.
        headers.retain(|(distribution, label, _)| {
            let stem = file_name(label)
                .split(|&byte| !is_word(byte))
                .next()
                .unwrap_or_default();
            packages.get(distribution).is_some_and(|words| {
                words.all.contains_key(&b"cdef"[..]) && words.script_that_quotes(stem).is_some()
            })
        });
        for (distribution, _, words) in headers {
            packages.entry(distribution).or_default().add(words);
        }
        let mut packages = Vec::from_iter(packages);
        packages.sort_unstable_by_key(|&(distribution, _)| distribution);
        for (_, words) in &mut packages {
            words
                .compiled
                .sort_unstable_by(|one, other| one.label.cmp(&other.label));
        }
        Self(packages)
    }

    /// A script that may complete a library's file name, as in `CDLL("libacme" + ending)` and `find_library("acme")`.
    pub fn script_with_stem(&self, file_name: &[u8]) -> Option<&Path> {
        let stem = &file_name[..memmem::find(file_name, b".so")?];
        let mut parts = stem.split(|&byte| !is_word(byte));
        let first = parts.next()?;
        let mut packages = self.0.iter().map(|(_, words)| words);
        packages.find_map(|words| {
            let script = words.script_that_quotes(first)?;
            parts
                .clone()
                .all(|part| words.all.contains_key(part) || words.module_that_opens(part).is_some())
                .then_some(script)
        })
    }

    pub fn users_of(&self, library: &Image, distribution: Option<DistributionId>) -> Users<'_> {
        let mut parts = library.stem().split(|&byte| !is_word(byte));
        let stem = parts.next().unwrap_or_default();
        let is_module = library.is_python_module();
        let (mut packages, mut compiled) = (Vec::new(), Vec::new());
        let own = self
            .0
            .iter()
            .find(|(owner, _)| *owner == distribution)
            .map(|(_, words)| words);
        for (owner, words) in &self.0 {
            // One of the two opens the library, and the other may call it: `from acme import lib`.
            let is_near = own.is_some_and(|own| {
                (own.uses_ffi || words.uses_ffi)
                    && (*owner == distribution || !own.modules.is_disjoint(&words.imports))
            });
            let names_it = words.script_that_quotes(stem).is_some();
            if is_near || names_it {
                packages.push(words);
            }
            compiled.extend(
                words.compiled.iter().filter(|it| {
                    names_it && !it.links_to(stem) && (it.opens_libraries || !is_module)
                }),
            );
        }
        Users {
            packages,
            compiled,
            is_module,
        }
    }
}

impl Users<'_> {
    pub fn is_empty(&self) -> bool {
        self.packages.is_empty()
    }

    /// Python reaches an extension module through its method table, so `module.compress` is no
    /// lookup of zlib's `compress`. Only code that uses ctypes itself could make it one.
    pub fn script_with(&self, name: &[u8]) -> Option<&Path> {
        let mut mentions = self.packages.iter().filter_map(|words| words.all.get(name));
        match mentions.find(|mention| !self.is_module || mention.is_beside_ffi) {
            Some(mention) => Some(&mention.script),
            None => Some(&self.compiled.iter().find(|it| it.holds(name))?.label),
        }
    }
}

impl Words {
    /// `CDLL("libmagic.so.1")`, or `find_library("magic")`.
    fn script_that_quotes(&self, library: &[u8]) -> Option<&Path> {
        let names = [library, library.strip_prefix(b"lib").unwrap_or(library)];
        let mut mentions = names.iter().filter_map(|&name| self.all.get(name));
        match mentions.find(|it| it.is_quoted && it.is_beside_ffi) {
            Some(mention) => Some(&mention.script),
            // The "z" of libz is in any text.
            None => self.module_that_opens(if names[1].len() < FEWEST_LETTERS {
                library
            } else {
                names[1]
            }),
        }
    }

    fn module_that_opens(&self, word: &[u8]) -> Option<&Path> {
        let mut modules = self.compiled.iter();
        Some(
            &modules
                .find(|it| it.opens_libraries && !it.links_to(word) && it.holds(word))?
                .label,
        )
    }

    /// A name counts as an attribute or as a string: `lib.f`, `lib["f"]` and `c_int.in_dll(lib, 'v')`. In a script
    /// that uses ctypes or cffi itself, any word does, as in `ffi.cdef("int f(void);")`.
    fn of(script: &Script) -> Self {
        let extension = script.label.extension().and_then(OsStr::to_str);
        if extension == Some("so") {
            let module = Module::new(script);
            return Self {
                uses_ffi: module.opens_libraries,
                compiled: vec![module],
                ..Self::default()
            };
        }
        let signs: &[&str] = match extension {
            Some("jl") => &["ccall", "dlsym", "cglobal"],
            Some("lua") => &["ffi.cdef"],
            Some("rb") => &["attach_function", "Fiddle"],
            Some("scm") => &["load-extension", "dynamic-func", "foreign-library"],
            // GtkBuilder looks up each signal's handler.
            Some("ui" | "glade") => &[" handler="],
            // So do the bindings each function that a typelib describes.
            Some("typelib") => &["GOBJ"],
            _ => &["ctypes", "cffi"],
        };
        let is_python = signs[0] == "ctypes";
        let code = &match extension {
            Some("pyc") => quoted_texts(script.code),
            Some("typelib") => Vec::from_iter(script.code.split(|&byte| byte == 0)).join(&b'"'),
            _ => without_comments(script.code),
        };
        let uses_ffi = Script::is_header(script.label)
            || signs.iter().any(|sign| {
                // NumPy's `array.ctypes.data` is only an address, and "zmq.backend.cffi" a module.
                memmem::find_iter(code, sign).any(|at| {
                    let goes_on = code.get(at + sign.len()).is_some_and(|&next| is_word(next));
                    !(is_python && code[..at].ends_with(b".") && !goes_on)
                })
            });
        // ctypes itself says "z" for a type, and a script that builds with cffi has `libraries=["git2"]`.
        let has = |word: &str| memmem::find(code, word.as_bytes()).is_some();
        let finds_libraries = has("find_library");
        let opens_libraries = match extension {
            Some("lua") => has("ffi.load"),
            _ => {
                !is_python
                    || uses_ffi
                        && ["DLL", "dll", "dlopen", "load", "Load"]
                            .into_iter()
                            .any(has)
            }
        };
        let mut quoted: HashMap<&[u8], bool> = HashMap::default();
        let is_mark = |byte: &u8| b".\"'/".contains(byte) || uses_ffi && !is_word(*byte);
        for (at, &mark) in code.iter().enumerate().filter(|(_, byte)| is_mark(byte)) {
            // cffi's generated modules have `b'\x00\x23acme_start'`.
            let escaped = match code[at..] {
                [b'\\', b'x', ..] => 3,
                [b'\\', ..] => 1,
                _ => 0,
            };
            let mut words = code
                .get(at + 1 + escaped..)
                .unwrap_or_default()
                .split(|&byte| !is_word(byte));
            if let Some(word) = words.next().filter(|word| !word.is_empty()) {
                // A slash or a star is within a path, as in `f"{folder}/libacme.so"`.
                let is_name = finds_libraries
                    || word.starts_with(b"lib")
                    || opens_libraries && word.len() > 1;
                *quoted.entry(word).or_default() |= is_name && b"\"'/*".contains(&mark);
            }
        }
        let label = Arc::new(script.label.to_owned());
        let mut all = HashMap::default();
        for (word, is_quoted) in quoted {
            let mention = Mention {
                script: Arc::clone(&label),
                is_quoted,
                is_beside_ffi: uses_ffi,
            };
            all.insert(word.to_vec(), mention);
        }
        let is_package = file_name(script.label) == b"__init__.py";
        let modules = is_package.then(|| file_name(paths::folder(script.label)).to_vec());
        Self {
            uses_ffi,
            all,
            modules: modules.into_iter().collect(),
            imports: imports(code),
            compiled: Vec::new(),
        }
    }

    fn add(&mut self, other: Self) {
        self.uses_ffi |= other.uses_ffi;
        self.modules.extend(other.modules);
        self.imports.extend(other.imports);
        self.compiled.extend(other.compiled);
        for (word, new) in other.all {
            let known = self.all.entry(word).or_insert_with(|| new.clone());
            if (!new.is_beside_ffi, &new.script) < (!known.is_beside_ffi, &known.script) {
                known.script = new.script;
            }
            known.is_quoted |= new.is_quoted;
            known.is_beside_ffi |= new.is_beside_ffi;
        }
    }
}

/// `a` and `b` for `import a.x, b`, and `c` for `from c import d`.
fn imports(code: &[u8]) -> HashSet<Vec<u8>> {
    let lines = code
        .split(|&byte| byte == b'\n')
        .map(<[u8]>::trim_ascii_start);
    let lists = lines.filter_map(|line| {
        line.strip_prefix(b"import ")
            .or(line.strip_prefix(b"from "))
    });
    let items = lists.flat_map(|list| list.split(|&byte| byte == b','));
    items
        .filter_map(|item| {
            Some(
                item.trim_ascii_start()
                    .split(|&byte| !is_word(byte))
                    .next()?
                    .to_vec(),
            )
        })
        .collect()
}

/// Only whole lines: a `#` after other text may be within a string.
fn without_comments(code: &[u8]) -> Vec<u8> {
    let mut lines = Vec::from_iter(code.split_inclusive(|&byte| byte == b'\n'));
    lines.retain(|line| !line.trim_ascii_start().starts_with(b"# "));
    lines.concat()
}

/// The names and strings of a .pyc file, each in quotes. Since Python 3.4, marshal stores a short ASCII text as its
/// type, a byte of length and its letters, and a long one with four bytes of length.
fn quoted_texts(compiled: &[u8]) -> Vec<u8> {
    const IS_REFERRED_TO: u8 = 0x80;
    let mut code = Vec::new();
    let mut rest = compiled;
    while let [kind, tail @ ..] = rest {
        let (len, texts) = match (kind & !IS_REFERRED_TO, tail) {
            (b'z' | b'Z', [len, texts @ ..]) => (usize::from(*len), texts),
            (b'a' | b'A', [low, high, 0, 0, texts @ ..]) => {
                (u16::from_le_bytes([*low, *high]).into(), texts)
            }
            _ => (0, tail),
        };
        let is_text = |text: &[u8]| {
            text.iter()
                .all(|byte| byte.is_ascii_graphic() || byte.is_ascii_whitespace())
        };
        match texts.split_at_checked(len) {
            Some((text, after)) if len > 0 && is_text(text) => {
                code.extend([b"'", text, b"'"].concat());
                rest = after;
            }
            _ => rest = tail,
        }
    }
    code
}
