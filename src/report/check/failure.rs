//! The words for what the loader does not find, or refuses.

use super::wording::{Wording, name_of, name_of_other, party_name};
use crate::check::{Difference, File, Finding, Nearest};
use crate::loader::{LoadFault, Rejection};
use crate::name::readable;
use crate::text::{count, list, list_some, quote, quote_path, show};

pub(super) fn missing_library(finding: &Finding, name: &[u8]) -> Wording {
    let user = &finding.library;
    if user.image.interpreter() == Some(name) {
        return Wording::new(
            format!("{} needs {}, which is not found", name_of(user), show(name)),
            "that is its loader, which the kernel takes from this path alone",
            format!(
                "install it, give --sysroot DIR, or name another with `elfisolate set-interpreter LOADER --in-place {}`",
                quote_path(&user.label)
            ),
        );
    }
    let path = match user.image.linkage.search_path() {
        Some(path) => format!("its search path is {}", show(path)),
        None => "it has no search path".into(),
    };
    let machine = user.image.machine.name;
    let is_needed = user.image.linkage.libraries().any(|own| own == name);
    let verb = if is_needed { "needs" } else { "opens" };
    let why = match name.contains(&b'/') {
        true => "there is no library at that path".into(),
        false => format!(
            "{path}, and neither the library path nor the system's folders hold one for {machine}"
        ),
    };
    let summary = format!(
        "{} {verb} {}, which is not found",
        name_of(user),
        show(name)
    );
    if name.starts_with(b"libc.musl-") {
        let next = format!(
            "install a build of {} for glibc, or check it with --sysroot DIR",
            party_name(user)
        );
        return Wording::new(
            summary,
            "it was built for musl, the C library of Alpine",
            next,
        );
    }
    let next = match &finding.other {
        Some(other) => format!(
            "install the release of {} that has {}, or a build of {} for the one that is there",
            party_name(other), show(name), party_name(user)
        ),
        None if finding.alike.is_empty() => "install it, or say where it is with --library-path DIR or --sysroot DIR".into(),
        None => "install the release that has this very name, or a build of its user for the one that is there".into(),
    };
    Wording::new(summary, why + &alike(finding), next)
}

pub(super) fn alike(finding: &Finding) -> String {
    match &finding.alike[..] {
        [] => String::new(),
        paths => format!(
            "; of a like name there is {}",
            list_some(&Vec::from_iter(paths.iter().map(show)))
        ),
    }
}

pub(super) fn missing_version(
    finding: &Finding,
    nodes: &[Vec<u8>],
    nearest: Option<&[u8]>,
) -> Wording {
    let other = name_of_other(finding);
    let place = finding
        .other
        .as_ref()
        .map(|other| show(&other.label))
        .unwrap_or_default();
    let is_glibc = nodes.iter().all(|node| node.starts_with(b"GLIBC_"));
    Wording::new(
        format!("{} needs version {} of {other}", name_of(&finding.library), list(nodes.iter().map(show))),
        match nearest {
            Some(node) => format!("the nearest that {place} defines is {}", show(node)),
            None => format!("{place} defines no versions"),
        },
        match is_glibc {
            true => "this glibc is too old for it, and no edit helps: install a build for an older glibc, or use a newer system".into(),
            false => format!("use the {other} that it was built against"),
        },
    )
}

pub(super) fn rejection(why: Rejection) -> &'static str {
    match why {
        Rejection::NotElf => {
            "is not an ELF file (a link that was unpacked as text, or a linker script)"
        }
        Rejection::OtherMachine => "is for another machine",
        Rejection::OddHeader => "has an ELF header for another operating system or ABI",
        Rejection::Program => "is a program",
        Rejection::NoLibrary => "is damaged, or no shared library",
        Rejection::MisalignedSegment => "has a segment that is not aligned to a page",
    }
}

pub(super) fn refused(file: &File, fault: &LoadFault) -> Wording {
    let refused = format!("the loader refuses {}", name_of(file));
    let unopenable = format!("dlopen refuses {}", name_of(file));
    match fault {
        LoadFault::MissingVersion { node, .. } => Wording::new(
            refused,
            format!("version {} is not found", show(node)),
            "use the libraries that it was built against",
        ),
        LoadFault::VersionsOfUnloaded { library } => Wording::new(
            refused,
            format!(
                "it needs versions of {}, which no DT_NEEDED entry names",
                show(library)
            ),
            format!(
                "elfisolate set-needed --add {} {}",
                quote(library),
                quote_path(&file.label)
            ),
        ),
        LoadFault::RelrWithoutVersion => Wording::new(
            refused,
            "it has packed relocations (DT_RELR), and does not need the version GLIBC_ABI_DT_RELR",
            "link it with -z pack-relative-relocs, not with --pack-dyn-relocs=relr",
        ),
        LoadFault::Rejected(why) => Wording::new(
            unopenable,
            format!("it {}", rejection(*why)),
            match why {
                Rejection::OtherMachine => "install the build for this machine",
                _ => "fetch or build the file again",
            },
        ),
        LoadFault::NoDlopen => Wording::new(
            unopenable,
            "it was linked with -z nodlopen",
            "link the program to it, or put it in LD_PRELOAD",
        ),
        LoadFault::ExecutableStack => Wording::new(
            unopenable,
            "it asks for an executable stack, which dlopen no longer grants from glibc 2.41",
            format!(
                "elfisolate set-stack --no-exec --in-place {}",
                quote_path(&file.label)
            ),
        ),
        LoadFault::InitialExecTls => Wording::new(
            unopenable,
            "it uses initial-exec TLS, for which musl keeps no room",
            "put it in LD_PRELOAD, or build it with -ftls-model=global-dynamic",
        ),
    }
}

pub(super) fn unresolved(finding: &Finding, nearest: Option<&Nearest>) -> Wording {
    const LOAD_FIRST: &str = "load the file that defines them first, or add that with \
                              `elfisolate set-needed --add LIB`";
    let symbols = count(finding.symbols.len(), "symbol");
    let summary = format!(
        "{} imports {symbols} that nothing defines",
        name_of(&finding.library)
    );
    let (Some(nearest), Some(other)) = (nearest, finding.other.as_deref()) else {
        let mut names = finding.symbols.iter();
        if let Some(name) = names.find(|name| name.starts_with(b"Py") || name.starts_with(b"_Py")) {
            return Wording::new(
                summary,
                format!("no Python in its scope has {}", show(name)),
                format!(
                    "install a release of {} that supports this Python, or use the Python that it was made for",
                    party_name(&finding.library)
                ),
            );
        }
        // bchlib's wheel calls `htobe32`, which is a macro. No file will ever define it.
        let next = match &finding.library.distribution {
            Some(own) => format!(
                "install another release or build of {}, or {LOAD_FIRST}",
                own.name
            ),
            None => LOAD_FIRST.into(),
        };
        return Wording::new(
            summary,
            "no file in its scope defines anything like them",
            next,
        );
    };
    let packages = finding
        .library
        .distribution
        .as_ref()
        .zip(other.distribution.as_ref());
    let place = show(&other.label);
    let other = name_of(other);
    let rebuild = match packages.filter(|(ours, theirs)| ours.name != theirs.name) {
        Some((ours, theirs)) => format!(
            "install the build of {} that {} was built against, or the {} for this one",
            theirs.name, ours.name, ours.name
        ),
        None => {
            format!("use the {other} that it was built against, or rebuild it against this one")
        }
    };
    let (difference, next) = match &nearest.difference {
        Difference::Spelling { found, wanted } => (
            format!("has `{found}` where the import has `{wanted}`"),
            rebuild,
        ),
        Difference::Version { found, wanted } => {
            let [found, wanted] = [found, wanted].map(|node| node.clone().unwrap_or(show("none")));
            (
                format!("has version {found} where the import has {wanted}"),
                rebuild,
            )
        }
        Difference::Build => {
            return Wording::new(
                format!(
                    "{} imports {symbols} that {place} lacks",
                    name_of(&finding.library)
                ),
                format!("another {other} has them, and the loader takes this one"),
                rebuild,
            );
        }
        Difference::Scope => ("is not in its scope".into(), LOAD_FIRST.into()),
    };
    let why = format!(
        "the nearest is {} in {other}, which {difference}",
        readable(&nearest.name)
    );
    Wording::new(summary, why, next)
}
