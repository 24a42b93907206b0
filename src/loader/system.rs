//! The rules that differ from one loader to the next, read from the loader's own file.
//!
//! Debian's ld.so searches /usr/lib and not /usr/lib64, Fedora's the reverse, and `$LIB` differs
//! likewise. Each has its folders compiled in as a run of strings, and its release in the text of
//! `--version`. Where the target's loader is not at hand, every usual folder is searched.

use std::path::{Path, PathBuf};

use memchr::memmem;

use super::processor::Processor;
use crate::elf::{Image, Machine};
use crate::text::{bytes_of, file_name, path_of};

/// The minor number of glibc 2.x from which each rule holds.
const HAS_HASWELL: u32 = 26;
const HAS_NO_OLD_SUBFOLDERS: u32 = 37;
const REFUSES_EXECUTABLE_STACK: u32 = 41;
/// Taken for a loader that does not state its release, as none before 2.27 does.
const OLDEST_RELEASE: u32 = 17;
/// Taken where there is no loader to read.
const USUAL_RELEASE: u32 = 39;

pub(super) struct System {
    pub machine: &'static Machine,
    pub musl: bool,
    /// The loader's path, and the folders that it searches last, as the target spells them.
    pub interpreter: PathBuf,
    pub default_folders: Vec<PathBuf>,
    /// What `$LIB` stands for.
    pub lib: Vec<u8>,
    release: u32,
    pub traits: Traits,
}

/// Rules that the release does not tell, since distributions backport them: Red Hat's 2.28 has the
/// glibc-hwcaps folders of 2.33. Each leaves a string in the loader.
#[derive(Default)]
pub(super) struct Traits {
    has_hwcaps_levels: bool,
    pub refuses_pie_as_library: bool,
    /// It aborts when a versioned reference binds to the named library, and that has no versions.
    pub asserts_on_unversioned_provider: bool,
}

impl Traits {
    fn of_glibc(loader: Option<&[u8]>) -> Self {
        let has =
            |text: &str| loader.is_none_or(|bytes| memmem::find(bytes, text.as_bytes()).is_some());
        Self {
            has_hwcaps_levels: has("glibc-hwcaps"),
            refuses_pie_as_library: has("load position-independent executable"),
            asserts_on_unversioned_provider: has("_dl_name_match_p (version->filename"),
        }
    }
}

pub(super) fn is_for_musl(image: &Image) -> bool {
    if let Some(interpreter) = image.interpreter() {
        return file_name(path_of(interpreter)).starts_with(b"ld-musl");
    }
    let mut needed = image.linkage.needed.iter();
    needed.any(|name| name == b"libc.so" || name.starts_with(b"libc.musl-"))
}

/// musl is one file, which answers to all of these.
pub(super) fn is_part_of_musl(name: &[u8]) -> bool {
    let parts = [
        "libc.",
        "libpthread.",
        "librt.",
        "libm.",
        "libdl.",
        "libutil.",
        "libxnet.",
    ];
    parts.iter().any(|part| name.starts_with(part.as_bytes()))
}

/// The loader that a program for this machine would name.
pub(super) fn usual_interpreter(machine: &Machine, musl: bool) -> PathBuf {
    if musl {
        return format!("/lib/ld-musl-{}.so.1", machine.musl).into();
    }
    PathBuf::from(match machine.name {
        "x86_64" => "/lib64/ld-linux-x86-64.so.2",
        "aarch64" => "/lib/ld-linux-aarch64.so.1",
        "armv7" => "/lib/ld-linux-armhf.so.3",
        "ppc64le" => "/lib64/ld64.so.2",
        "ppc64" => "/lib64/ld64.so.1",
        "s390x" => "/lib/ld64.so.1",
        "riscv64" => "/lib/ld-linux-riscv64-lp64d.so.1",
        "loongarch64" => "/lib64/ld-linux-loongarch-lp64d.so.1",
        _ => "/lib/ld-linux.so.2",
    })
}

impl System {
    /// musl at PREFIX/lib/ld-musl-ARCH.so.1 lists its folders in PREFIX/etc/ld-musl-ARCH.path.
    pub fn musl_path_file(machine: &Machine, interpreter: &Path) -> PathBuf {
        let prefix = interpreter
            .ancestors()
            .nth(2)
            .filter(|prefix| prefix.is_absolute());
        prefix
            .unwrap_or(Path::new("/"))
            .join(format!("etc/ld-musl-{}.path", machine.musl))
    }

    pub fn musl(machine: &'static Machine, interpreter: &Path, path_file: Option<&[u8]>) -> Self {
        let list = path_file.unwrap_or(b"/lib:/usr/local/lib:/usr/lib");
        let folders = list
            .split(|byte| b":\n".contains(byte))
            .filter(|folder| !folder.is_empty());
        Self {
            machine,
            musl: true,
            interpreter: interpreter.to_owned(),
            default_folders: folders.map(|folder| path_of(folder).to_owned()).collect(),
            lib: Vec::new(),
            release: 0,
            traits: Traits::default(),
        }
    }

    /// `loader` is the content of the interpreter, if that is at hand.
    pub fn glibc(
        machine: &'static Machine,
        interpreter: &Path,
        loader: Option<&[u8]>,
        is_multiarch: bool,
    ) -> Self {
        let mut default_folders = compiled_in_folders(loader.unwrap_or_default());
        if default_folders.is_empty() {
            default_folders = usual_folders(machine, is_multiarch);
        }
        // `lib/x86_64-linux-gnu` on Debian, `lib64` on Fedora, and `lib` for Arch's /usr/lib.
        let first = default_folders[0].iter();
        let lib: PathBuf = first
            .skip_while(|part| !part.as_encoded_bytes().starts_with(b"lib"))
            .collect();
        Self {
            machine,
            musl: false,
            interpreter: interpreter.to_owned(),
            lib: bytes_of(&lib).to_vec(),
            default_folders,
            traits: Traits::of_glibc(loader),
            release: loader.map_or(USUAL_RELEASE, |bytes| {
                stated_release(bytes).unwrap_or(OLDEST_RELEASE)
            }),
        }
    }

    /// Whether a path of the target lies in or below a default folder.
    pub fn is_trusted(&self, path: &Path) -> bool {
        self.default_folders
            .iter()
            .any(|folder| path.starts_with(folder))
    }

    pub fn refuses_executable_stack(&self) -> bool {
        self.release >= REFUSES_EXECUTABLE_STACK
    }

    /// What `$PLATFORM` stands for.
    pub fn platform(&self, processor: &Processor) -> &'static str {
        if self.is_tuned_for_x86_64() && processor.is_haswell() {
            "haswell"
        } else {
            self.machine.name
        }
    }

    fn is_tuned_for_x86_64(&self) -> bool {
        self.machine.name == "x86_64" && self.release >= HAS_HASWELL
    }

    pub fn hwcaps_levels(&self, processor: &Processor) -> Vec<&'static str> {
        if self.traits.has_hwcaps_levels {
            processor.levels(self.machine)
        } else {
            Vec::new()
        }
    }

    /// What is tried within each folder of a search, before the folder itself.
    pub fn subfolders(&self, processor: &Processor) -> Vec<PathBuf> {
        let levels = self.hwcaps_levels(processor).into_iter();
        let mut subfolders: Vec<PathBuf> = levels
            .map(|level| Path::new("glibc-hwcaps").join(level))
            .collect();
        if self.musl || self.release >= HAS_NO_OLD_SUBFOLDERS {
            return subfolders;
        }
        let mut parts = vec!["tls", self.platform(processor)];
        if self.is_tuned_for_x86_64() {
            parts.extend(processor.is_avx512_1().then_some("avx512_1"));
            parts.push("x86_64");
        }
        // Every choice of the parts, counting down: tls/haswell/x86_64, tls/haswell, tls/x86_64...
        for choice in (1..1u32 << parts.len()).rev() {
            let mut subfolder = PathBuf::new();
            for (position, part) in parts.iter().enumerate() {
                if choice >> (parts.len() - 1 - position) & 1 == 1 {
                    subfolder.push(part);
                }
            }
            subfolders.push(subfolder);
        }
        subfolders
    }
}

/// The first run of strings such as `/lib64/`.
fn compiled_in_folders(loader: &[u8]) -> Vec<PathBuf> {
    for end in memmem::find_iter(loader, b"/\0") {
        let start = loader[..end]
            .iter()
            .rposition(|byte| !byte.is_ascii_graphic())
            .map_or(0, |at| at + 1);
        let strings = loader[start..].split(|&byte| byte == 0);
        let folders: Vec<PathBuf> = strings
            .take_while(|text| is_library_folder(text))
            .map(|text| path_of(text).to_owned())
            .collect();
        if !folders.is_empty() {
            return folders;
        }
    }
    Vec::new()
}

fn is_library_folder(text: &[u8]) -> bool {
    text.starts_with(b"/") && text.ends_with(b"/") && memmem::find(text, b"/lib").is_some()
}

fn usual_folders(machine: &Machine, is_multiarch: bool) -> Vec<PathBuf> {
    let mut names = Vec::new();
    names.extend(is_multiarch.then(|| format!("lib/{}", machine.triplet)));
    names.extend(machine.is_64.then(|| "lib64".to_owned()));
    names.push("lib".to_owned());
    names
        .iter()
        .flat_map(|name| [Path::new("/").join(name), Path::new("/usr").join(name)])
        .collect()
}

fn stated_release(loader: &[u8]) -> Option<u32> {
    const BEFORE: &[u8] = b"release version 2.";
    let rest = &loader[memmem::find(loader, BEFORE)? + BEFORE.len()..];
    let digits = rest.iter().take_while(|byte| byte.is_ascii_digit()).count();
    str::from_utf8(&rest[..digits]).ok()?.parse().ok()
}
