//! Strings that are part of a path, and that the code completes as it runs.

use std::path::{Component, Path, PathBuf};

use indexmap::IndexSet;
use memchr::memmem;

use crate::elf::Image;
use crate::elf::strings::{self, is_in_file_name, is_word};
use crate::name::Glob;
use crate::paths;
use crate::text::{file_name, path_of};

/// An optimiser keeps so many bytes of a literal together.
pub(super) const VECTOR: usize = 16;
/// Linux takes no longer path.
pub(super) const LONGEST_PATH: usize = 4096;
const LONGEST_FILE_NAME: usize = 255;
/// Fewer letters are in too many names.
pub(super) const FEWEST_LETTERS: usize = 3;
/// Every prefix has these, so that a string names one says nothing of a library's own files.
const COMMON_FOLDERS: [&str; 12] = [
    "cmake",
    "pkgconfig",
    "bin",
    "etc",
    "include",
    "lib",
    "lib32",
    "lib64",
    "libexec",
    "sbin",
    "share",
    "usr",
];

pub(super) fn is_in_template(byte: u8) -> bool {
    is_in_file_name(byte) || b"%${}*".contains(&byte)
}

pub(super) fn is_in_path(byte: u8) -> bool {
    is_in_template(byte) || b"/@~".contains(&byte) || !byte.is_ascii()
}

/// `libdep_*.so` for "libdep_%s.so" and "libdep_{}.so", and `libdep_*` for "libdep_".
pub(super) fn as_glob(mut text: &[u8]) -> Vec<u8> {
    let mut glob = Vec::new();
    let is_unfinished = text.ends_with(b".so.") || text.ends_with(b"-") || text.ends_with(b"_");
    while let [first, rest @ ..] = text {
        let run = |is_part: fn(u8) -> bool| rest.iter().take_while(|&&byte| is_part(byte)).count();
        let blank = match (first, rest) {
            (b'%', _) => run(|byte| byte.is_ascii_digit() || b"-.*lzj".contains(&byte)) + 1,
            (b'{', _) | (b'$', [b'{', ..]) => run(|byte| byte != b'}') + 1,
            (b'$', _) => run(is_word),
            _ => 0,
        };
        glob.push(if blank > 0 { b'*' } else { *first });
        text = rest.get(blank..).unwrap_or_default();
    }
    glob.extend(is_unfinished.then_some(b'*'));
    glob.dedup_by(|one, other| [*one, *other] == *b"**");
    glob
}

/// Whether the glob of a file name says which files are meant. `lib*.so` could be any library, and `*.log`
/// is rather written than read.
pub(super) fn is_telling(glob: &[u8]) -> bool {
    if matches!(glob, b"*.log" | b"*.txt" | b"*.tmp" | b"*.out" | b"*.csv") {
        return false;
    }
    let stem = &glob[..memmem::find(glob, b".so").unwrap_or(glob.len())];
    let own = stem.strip_prefix(b"lib").unwrap_or(stem).iter();
    own.filter(|byte| byte.is_ascii_alphanumeric()).count() >= FEWEST_LETTERS
}

/// `library/*.dat` for "%s/library/%s.dat", "$ORIGIN/library/*.dat" and "/library/{}.dat".
pub(super) fn relative_glob(string: &[u8]) -> Vec<u8> {
    let glob = as_glob(string);
    let mut rest = glob.strip_prefix(b"*/").unwrap_or(&glob);
    while let Some(shorter) = rest.strip_prefix(b"/").or(rest.strip_prefix(b"./")) {
        rest = shorter;
    }
    rest.strip_suffix(b"/").unwrap_or(rest).to_vec()
}

/// The relative paths that a glob stands for in a folder. They end before a component that could be any file.
pub(super) fn expand(glob: &[u8], folder: &Path) -> Vec<PathBuf> {
    let mut ways = vec![PathBuf::new()];
    for component in glob.split(|&byte| byte == b'/') {
        if !component.contains(&b'*') {
            ways.iter_mut().for_each(|way| way.push(path_of(component)));
            continue;
        } else if !is_telling(component) {
            break;
        }
        let component = Glob::new(component);
        let mut longer = Vec::new();
        for way in ways {
            let children = paths::children(&folder.join(&way));
            let names = children.iter().map(|child| file_name(child));
            longer.extend(
                names
                    .filter(|name| component.matches(name))
                    .map(|name| way.join(path_of(name))),
            );
        }
        ways = longer;
    }
    ways.retain(|way| !names_only_common_folders(way) && folder.join(way).exists());
    ways
}

/// The file names such as `libx.so` and `libx.so.1.2` with which strings end, and globs for those with blanks.
pub fn library_names(image: &Image) -> IndexSet<Vec<u8>> {
    const MARK: &[u8] = b".so";
    let mut names = IndexSet::new();
    strings::in_constants(image, |bytes, stretch| {
        let end = bytes.len().min(stretch.end + MARK.len() - 1);
        for found in memmem::find_iter(&bytes[stretch.start..end], MARK) {
            let (before, rest) = bytes.split_at(stretch.start + found);
            // OpenVINO goes through its folder for "_frontend.so.2651", of which an optimiser leaves 16 bytes together.
            if let Some(piece) = bytes[before.len() / VECTOR * VECTOR..].get(..VECTOR)
                && is_ending(piece)
                && memmem::find(piece, MARK).is_some()
                && piece.iter().all(|&byte| is_in_file_name(byte))
            {
                names.insert([b"*", piece, b"*"].concat());
            }
            let after = rest[MARK.len()..].iter().take(LONGEST_FILE_NAME);
            let version = after.take_while(|&&byte| is_in_template(byte)).count();
            let (extension, after) = rest.split_at(MARK.len() + version);
            let is_library = extension.get(MARK.len()).is_none_or(|&next| next == b'.');
            if !is_library || after.first() != Some(&0) {
                continue;
            }
            // What precedes a name need not be a string.
            for is_part in [is_in_file_name, is_in_template] {
                let stem = strings::tail(before, LONGEST_FILE_NAME, is_part);
                let glob = as_glob(&[stem, extension].concat());
                let whole = [b"*", &glob[..]].concat();
                if is_ending(stem) && !glob.contains(&b'*') && is_telling(&whole) {
                    names.insert(whole);
                }
                if !stem.is_empty() && (!glob.contains(&b'*') || is_telling(&glob)) {
                    names.insert(glob);
                }
            }
        }
    });
    names
}

/// Whether a text is rather the end of some libraries' names, as "_frontend.so" is.
fn is_ending(text: &[u8]) -> bool {
    text.starts_with(b"_") || text.starts_with(b"-")
}

pub(super) fn names_only_common_folders(way: &Path) -> bool {
    way.components().all(|part| match part {
        Component::Normal(name) => COMMON_FOLDERS.iter().any(|common| name == *common),
        _ => true,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_kind_of_blank_becomes_a_star() {
        for (string, glob) in [
            ("%s/libdep_%s.so.%d", "libdep_*.so.*"),
            ("%.*s/../share/acme-%zu/", "../share/acme-*"),
            ("{}/kernels/{0}{1}.dat", "kernels/*.dat"),
            ("${ORIGIN}/./backends", "backends"),
            ("$ORIGIN/plugins/*.so", "plugins/*.so"),
            ("/libggml-", "libggml-*"),
            ("libcpu.so.", "libcpu.so.*"),
            ("100%", "100*"),
        ] {
            assert_eq!(
                relative_glob(string.as_bytes()),
                glob.as_bytes(),
                "{string}"
            );
        }
    }

    #[test]
    fn a_glob_for_any_library_tells_nothing() {
        let globs = ["lib*.so", "*.so.*", "libq*.so", "libcpu.so.*", "*.icd"];
        assert_eq!(
            globs.map(|glob| is_telling(glob.as_bytes())),
            [false, false, false, true, true]
        );
    }
}
