//! A file that stands in for a library, and opens it at the first call.
//!
//! The stub carries this description in a note, as `key=value` strings that each end in a NUL. That is how a later
//! run knows a stub, and where its library lies.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use object::elf::{self, NoteType};

use crate::elf::{Image, Inode, Linkage, Symbol};
use crate::paths;
use crate::text::path_of;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Stub {
    pub target: Location,
    /// Whether the target is the library, written beside the stub.
    pub ships_target: bool,
    /// Whether that has a recipe's other edits. Otherwise it keeps its bytes.
    pub is_edited: bool,
    /// The original's path from the stub's folder, where a copy would miss what lies beside it. It is tried first.
    pub original: Option<Vec<u8>>,
    /// What the target needs and would not find, as paths from the stub's folder. Each comes after its own needs.
    pub opens_first: Vec<Vec<u8>>,
    pub namespace: bool,
    /// The dependencies of which the namespace uses the program's copy. Each comes after its own needs.
    pub shared: Vec<Vec<u8>>,
    /// The versions of `SHARED_RUNTIMES` that the library and its dependencies need, each after its runtime's name.
    pub runtime_versions: Vec<(Vec<u8>, Vec<u8>)>,
    /// What each call returns while the library or the function is missing. `None` aborts.
    pub if_missing: Option<i64>,
    /// The functions that it does not export. The note does not have these.
    pub left_out: BTreeSet<Vec<u8>>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Location {
    /// A path from the stub's folder.
    Relative(Vec<u8>),
    Absolute(Vec<u8>),
    /// A name that is searched for.
    Name(Vec<u8>),
}

impl Location {
    pub fn text(&self) -> &[u8] {
        match self {
            Self::Relative(text) | Self::Absolute(text) | Self::Name(text) => text,
        }
    }
}

impl Stub {
    /// The version of the note, and of the code that goes with it.
    pub const FORMAT: u32 = 1;
    pub const NOTE_OWNER: &[u8] = b"elfisolate";
    pub const NOTE_TYPE: NoteType = NoteType(u32::from_le_bytes(*b"STUB"));

    /// A namespace shares the program's copy of these, if that is new enough.
    pub const SHARED_RUNTIMES: [&str; 2] = ["libgcc_s.so.1", "libstdc++.so.6"];

    /// What a stub calls in any C library.
    pub const IMPORTS: [&str; 15] = [
        "__errno_location",
        "abort",
        "asprintf",
        "calloc",
        "dl_iterate_phdr",
        "dprintf",
        "free",
        "memcpy",
        "memmem",
        "mkstemp",
        "realpath",
        "secure_getenv",
        "strlen",
        "strncmp",
        "strrchr",
    ];
    /// These are in libdl before glibc 2.34, and musl lacks two.
    pub const LOADER_IMPORTS: [&str; 7] = [
        "dladdr", "dlerror", "dlinfo", "dlmopen", "dlopen", "dlsym", "dlvsym",
    ];
    /// Only some C libraries have these.
    pub const OPTIONAL_IMPORTS: [&str; 4] = [
        "__libc_dlopen_mode",
        "__libc_dlsym",
        "__register_atfork",
        "pthread_atfork",
    ];

    pub fn carries(&self, library: &Image, symbol: &Symbol) -> bool {
        Self::can_carry(library, symbol) && !self.left_out.contains(symbol.name)
    }

    /// Whether it is an exported function. Assembly often leaves a function without a type.
    pub fn can_carry(library: &Image, symbol: &Symbol) -> bool {
        let is_code = || {
            let load = library.load_at(symbol.entry.st_value);
            symbol.has_plain_address() && load.is_some_and(|load| load.p_flags.contains(elf::PF_X))
        };
        library.is_export(symbol)
            && (symbol.is_function() || symbol.kind() == elf::STT_NOTYPE && is_code())
    }

    /// A stub's own, from its library's. It needs only libc, and keeps the search path for what it opens by name.
    pub fn linkage(library: &Linkage) -> Linkage {
        // musl takes any such name for its own.
        let libc = library
            .needed
            .iter()
            .find(|name| name.starts_with(b"libc."));
        Linkage {
            needed: vec![libc.cloned().unwrap_or_else(|| b"libc.so.6".into())],
            filtees: Vec::new(),
            auxiliaries: Vec::new(),
            needs: Vec::new(),
            ..library.clone()
        }
    }

    /// The paths at which a stub in `folder` looks for its library, in order. None if it searches by name.
    pub fn paths(&self, folder: &Path) -> Vec<PathBuf> {
        let target = match &self.target {
            Location::Relative(path) | Location::Absolute(path) => Some(path),
            Location::Name(_) => None,
        };
        let paths = self.original.iter().chain(target);
        paths.map(|path| folder.join(path_of(path))).collect()
    }

    /// The real file that lies beside a stub, if this is one.
    pub fn library_of(path: &Path, image: &Image) -> Option<Inode> {
        let stub = Self::of(image).filter(|stub| stub.ships_target)?;
        Inode::at(&paths::resolve(path).with_file_name(path_of(stub.target.text())))
    }

    /// What a stub in `folder` opens among the program's own libraries, as names for `dlopen`.
    pub fn opened_from(&self, folder: &Path) -> Vec<Vec<u8>> {
        let from_origin = |path: &Vec<u8>| [b"$ORIGIN/", &path[..]].concat();
        let is_there = |path: &&Vec<u8>| folder.join(path_of(path)).is_file();
        match (&self.target, self.original.as_ref().filter(is_there)) {
            _ if self.namespace => Vec::new(),
            (_, Some(original)) => vec![from_origin(original)],
            (Location::Relative(path), None) => self
                .opens_first
                .iter()
                .chain([path])
                .map(from_origin)
                .collect(),
            (Location::Absolute(name) | Location::Name(name), None) => vec![name.clone()],
        }
    }

    pub fn note(&self) -> Vec<u8> {
        let mut note = Vec::new();
        let mut add =
            |key: &str, value: &[u8]| note.extend([key.as_bytes(), b"=", value, b"\0"].concat());
        add("format", Self::FORMAT.to_string().as_bytes());
        match &self.target {
            Location::Relative(path) => add("relative", path),
            Location::Absolute(path) => add("absolute", path),
            Location::Name(name) => add("name", name),
        }
        if self.ships_target {
            add("shipped", b"yes");
        }
        if self.is_edited {
            add("edited", b"yes");
        }
        for name in &self.shared {
            add("shared", name);
        }
        if let Some(path) = &self.original {
            add("original", path);
        }
        for path in &self.opens_first {
            add("first", path);
        }
        if self.namespace {
            add("namespace", b"yes");
        }
        for (runtime, node) in &self.runtime_versions {
            add("version", &[runtime, &b"="[..], node].concat());
        }
        if let Some(value) = self.if_missing {
            add("return", value.to_string().as_bytes());
        }
        note
    }

    /// `None` if the file is no stub. A later format may add keys, which are passed over.
    pub fn of(image: &Image) -> Option<Self> {
        let groups = image.segments.iter().filter(|s| s.p_type == elf::PT_NOTE);
        let (.., note) = groups
            .flat_map(|group| image.notes(Image::segment_range(group), group.p_align))
            .find(|&(owner, kind, _)| owner == Self::NOTE_OWNER && kind == Self::NOTE_TYPE)?;
        let all = |wanted: &'static str| {
            let pairs = note.split(|&byte| byte == 0).filter_map(key_and_value);
            pairs.filter_map(move |(key, value)| (key == wanted.as_bytes()).then_some(value))
        };
        let one = |key| all(key).next();
        let target = (one("relative").map(Location::Relative))
            .or_else(|| one("absolute").map(Location::Absolute))
            .or_else(|| one("name").map(Location::Name))?;
        Some(Self {
            target,
            ships_target: one("shipped").is_some(),
            left_out: BTreeSet::new(),
            is_edited: one("edited").is_some(),
            shared: all("shared").collect(),
            original: one("original"),
            opens_first: all("first").collect(),
            namespace: one("namespace").is_some(),
            runtime_versions: (all("version").filter_map(|pair| key_and_value(&pair))).collect(),
            if_missing: one("return").and_then(|text| str::from_utf8(&text).ok()?.parse().ok()),
        })
    }
}

fn key_and_value(text: &[u8]) -> Option<(Vec<u8>, Vec<u8>)> {
    let at = memchr::memchr(b'=', text)?;
    Some((text[..at].to_vec(), text[at + 1..].to_vec()))
}
