//! What a wheel's platform tag promises, and whether a file keeps that.
//!
//! `manylinux_2_17` says that the wheel loads on any system with glibc 2.17. Such a system has only so new a
//! libstdc++, and only a few other libraries. The limits are those that auditwheel applies.

use std::collections::BTreeSet;

use foldhash::HashSet;

use super::depends::{Number, number};
use super::{Form, Package, manifest};
use crate::elf::Linkage;
use crate::text::{Text, file_name, show};

/// The C library's own files, by how their names start.
const LIBC: [&str; 12] = [
    "ld-",
    "ld64.",
    "libanl.",
    "libc.",
    "libdl.",
    "libm.",
    "libmvec.",
    "libnsl.so.1",
    "libpthread.",
    "libresolv.",
    "librt.",
    "libutil.",
];

/// What every manylinux system has beside them.
const SYSTEM_LIBRARIES: [&str; 14] = [
    "libGL.so.1",
    "libICE.so.6",
    "libSM.so.6",
    "libX11.so.6",
    "libXext.so.6",
    "libXrender.so.1",
    "libatomic.so.1",
    "libexpat.so.1",
    "libgcc_s.so.1",
    "libglib-2.0.so.0",
    "libgobject-2.0.so.0",
    "libgthread-2.0.so.0",
    "libstdc++.so.6",
    "libz.so.1",
];

const FAMILIES: [&str; 4] = ["GLIBCXX", "CXXABI", "GCC", "ZLIB"];

/// From each minor version of glibc on, the newest node of each family. GCC's are the same as the compiler's, which
/// adds nodes on different machines in different releases.
const NEWEST: [(u32, [&str; 4]); 10] = [
    (5, ["3.4.8", "1.3.1", "4.2.0", "0"]),
    (12, ["3.4.13", "1.3.3", "4.5.0", "1.2.2.4"]),
    (17, ["3.4.19", "1.3.7", "4.8.0", "1.2.5.2"]),
    (24, ["3.4.22", "1.3.10", "4.8.0", "1.2.5.2"]),
    (27, ["3.4.24", "1.3.11", "7.0.0", "1.2.9"]),
    (31, ["3.4.28", "1.3.12", "7.0.0", "1.2.9"]),
    (34, ["3.4.29", "1.3.13", "11.0", "1.2.9"]),
    (35, ["3.4.30", "1.3.13", "12.0.0", "1.2.9"]),
    (37, ["3.4.30", "1.3.13", "12.0.0", "1.2.12"]),
    (39, ["3.4.33", "1.3.15", "14.0.0", "1.2.12"]),
];
/// Systems with a later glibc have later libraries than the table knows.
const LAST_KNOWN: u32 = 41;

#[derive(Debug, Clone)]
pub struct Platform {
    pub tag: String,
    /// The minor version. `None` is musl.
    glibc: Option<u32>,
}

/// Something that a file needs, and that the platform lacks.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Breach {
    Version { node: Text, library: Text },
    Library(Text),
}

pub(super) fn is_libc(name: &[u8]) -> bool {
    LIBC.iter().any(|start| name.starts_with(start.as_bytes()))
}

/// `GLIBC_2.17` is `GLIBC` and 2.17.
fn split(node: &[u8]) -> Option<(&str, Number)> {
    let node = match str::from_utf8(node).ok()? {
        "GLIBC_ABI_DT_RELR" => "GLIBC_2.36",
        "CXXABI_TM_1" => "CXXABI_1.3.6",
        "CXXABI_FLOAT128" => "CXXABI_1.3.9",
        node => node,
    };
    let (family, version) = node.rsplit_once('_')?;
    // As in GLIBCXX_LDBL_3.4.21.
    Some((family.split('_').next()?, number(version)?))
}

/// The oldest glibc that loads a file.
pub(super) fn glibc_of(linkage: &Linkage) -> Option<Number> {
    let needs = linkage.needs.iter().filter(|need| is_libc(&need.file));
    let nodes = needs.flat_map(|need| &need.versions);
    let nodes = nodes.filter_map(|version| split(&version.name));
    (nodes.filter_map(|(family, number)| (family == "GLIBC").then_some(number))).max()
}

impl Platform {
    /// Of a wheel's tags, the one that promises the most. `linux_x86_64` promises nothing.
    pub fn of(package: &Package) -> Option<Self> {
        if package.shipped_as() != Some(Form::Wheel) {
            return None;
        }
        let tags = manifest::wheel_tags(package);
        let platforms = tags.iter().filter_map(|tag| tag.rsplit('-').next());
        let platforms = platforms.flat_map(|set| set.split('.'));
        (platforms.filter_map(Self::parse)).min_by_key(|platform| platform.glibc)
    }

    fn parse(tag: &str) -> Option<Self> {
        let glibc = match tag.split('_').collect::<Vec<_>>()[..] {
            ["manylinux1", ..] => Some(5),
            ["manylinux2010", ..] => Some(12),
            ["manylinux2014", ..] => Some(17),
            ["manylinux", "2", minor, ..] => Some(minor.parse().ok()?),
            ["musllinux", ..] => None,
            _ => return None,
        };
        let tag = tag.to_owned();
        Some(Self { tag, glibc })
    }

    /// `held` are the names of the libraries that come with the file. Of each family, only the newest node is given.
    pub fn breaches(&self, linkage: &Linkage, held: &HashSet<&[u8]>) -> BTreeSet<Breach> {
        let is_held = |name: &[u8]| held.contains(file_name(crate::text::path_of(name)));
        let mut breaches = BTreeSet::new();
        for name in linkage.needed.iter().filter(|name| !is_held(name)) {
            if !self.has_library(name) {
                breaches.insert(Breach::Library(show(name)));
            }
        }
        for need in &linkage.needs {
            if is_held(&need.file) || !self.has_library(&need.file) {
                continue;
            }
            let nodes = need.versions.iter().map(|version| &version.name);
            let lacking = nodes.filter(|node| !self.has_node(node));
            if let Some(node) = lacking.max_by_key(|node| split(node).map(|it| it.1)) {
                let (node, library) = (show(node), show(&need.file));
                breaches.insert(Breach::Version { node, library });
            }
        }
        breaches
    }

    fn has_library(&self, name: &[u8]) -> bool {
        let is_listed = SYSTEM_LIBRARIES.iter().any(|it| it.as_bytes() == name);
        is_libc(name) || name == b"libz.so.1" || is_listed && self.glibc.is_some()
    }

    fn has_node(&self, node: &[u8]) -> bool {
        let Some((family, version)) = split(node) else {
            return true;
        };
        let Some(minor) = self.glibc else {
            return family != "GLIBC";
        };
        if family == "GLIBC" {
            return version <= vec![2, minor];
        }
        let row = NEWEST.iter().rfind(|row| row.0 <= minor);
        let column = FAMILIES.iter().position(|known| *known == family);
        match row.zip(column).filter(|_| minor <= LAST_KNOWN) {
            Some((row, column)) => Some(version) <= number(row.1[column]),
            None => true,
        }
    }
}
