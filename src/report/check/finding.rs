//! A finding in words: what happens, why, and what to do if no edit cures it.

use std::fmt;

use crate::check::{Detail, Difference, File, Finding, Misdirection, Nearest, Route, When};
use crate::loader::{LoadFault, Mode, Rejection};
use crate::name::readable;
use crate::paths;
use crate::text::{Text, count, file_name, list, quote, quote_path, show};

pub struct Wording {
    pub summary: String,
    pub why: String,
    /// For a finding that has no cure.
    pub next: String,
}

pub fn name_of(file: &File) -> Text {
    show(file_name(&file.label))
}

/// Its package, if it has one.
pub fn party_name(file: &File) -> Text {
    match &file.distribution {
        Some(distribution) => distribution.name.clone(),
        None => name_of(file),
    }
}

impl Wording {
    fn new(summary: impl Into<String>, why: impl Into<String>, next: impl Into<String>) -> Self {
        Self {
            summary: summary.into(),
            why: why.into(),
            next: next.into(),
        }
    }

    pub fn of(finding: &Finding) -> Self {
        let library = name_of(&finding.library);
        let other = finding.other.as_deref().map(name_of).unwrap_or_default();
        let symbols = count(finding.symbols.len(), "symbol");
        match &finding.detail {
            Detail::Captured(route) | Detail::OwnTemplates(route) => capture(finding, *route),
            Detail::StdCode {
                route,
                is_other_abi,
            } => {
                let difference = match is_other_abi {
                    true => "were built for the two ABIs of std::string",
                    false => "compiled it differently",
                };
                Self::new(
                    format!("{other} captures {symbols} of {library}'s std:: code"),
                    format!("the two {difference}, and {}", how(finding, *route)),
                    "",
                )
            }
            Detail::RuntimeCaptured(runtime) => Self::new(
                format!(
                    "{other} captures {} that {library} would take from {}",
                    count(finding.symbols.len(), "function"),
                    name_of(runtime)
                ),
                "it exports its own build of part of the runtime, and the rest of the runtime then \
                 works on objects that it did not make",
                "",
            ),
            Detail::StaticRuntime => Self::new(
                format!(
                    "{library} has a C++ runtime linked in, and shares {symbols} of it with {other}"
                ),
                "each runtime has its own locales and pools, and half of one then works with half \
                 of the other",
                "",
            ),
            Detail::SecondRuntime(family) => Self::new(
                format!("{library} is a second {family} in the process, beside {other}"),
                "each has its own state, such as threads or locales; that often works, and can hang \
                 or crash where the two meet",
                "if it does, install builds that share one, or use them in separate processes",
            ),
            Detail::SameSoname { user, name } => same_soname(finding, user, name),
            Detail::MixedBuild { name, why } => mixed_build(finding, name, *why),
            Detail::SharedRegistry(registry) => Self::new(
                format!(
                    "{other} and {library} both register options in one {}",
                    name_of(registry)
                ),
                "no symbol is captured, but if both register one name the process aborts",
                "",
            ),
            Detail::MissingLibrary(name) => missing_library(&finding.library, name),
            Detail::BadLibrary { name, path, why } => Self::new(
                format!(
                    "{library} needs {}, and the search ends at a file that cannot be loaded",
                    show(name)
                ),
                format!(
                    "{} {}; the loader does not go on to the next folder",
                    show(path),
                    rejection(*why)
                ),
                format!("replace or remove {}", quote_path(path)),
            ),
            Detail::MissingVersion { nodes, nearest } => Self::new(
                format!(
                    "{library} needs version {} of {other}",
                    list(nodes.iter().map(show))
                ),
                match nearest {
                    Some(node) => format!("the nearest that this file defines is {}", show(node)),
                    None => "that file defines no versions".into(),
                },
                format!("use the {other} that it was built against"),
            ),
            Detail::Refused(fault) => refused(&finding.library, fault),
            Detail::Unresolved(nearest) => unresolved(finding, nearest.as_ref()),
            Detail::PythonVersion { built_for, actual } => Self::new(
                format!(
                    "{library} is built for Python 3.{built_for}, and {other} is Python 3.{actual}"
                ),
                "Python's ABI changes with each minor version, even where every symbol resolves",
                format!(
                    "use the module's build for Python 3.{actual}, or run it with Python 3.{built_for}"
                ),
            ),
            Detail::PlatformTag { tag, breaches } => Self::new(
                format!(
                    "{library} needs {}, which its wheel's tag {tag} does not allow",
                    list(breaches)
                ),
                "pip installs the wheel on systems that lack this",
                "`auditwheel repair` bundles the libraries, and gives the wheel a tag that is true",
            ),
            Detail::ForbiddenExport => Self::new(
                format!("{library} exports {symbols} of a forbidden origin"),
                "--forbid-exports names it",
                "",
            ),
        }
    }
}

fn capture(finding: &Finding, route: Route) -> Wording {
    let library = name_of(&finding.library);
    let other = finding.other.as_deref().map(name_of).unwrap_or_default();
    let symbols = count(finding.symbols.len(), "symbol");
    let article = if other == library { "another " } else { "" };
    let mut summary = format!("{article}{other} captures {symbols} of {library}");
    if finding.data > 0 {
        let variables = count(finding.data, "variable");
        summary += &format!("; {variables} would be constructed and destroyed twice, or shared");
    }
    let winner = finding
        .other
        .as_ref()
        .map(|other| quote(other.image.name()));
    let next = format!(
        "if that matters, give one user its own copy: elfisolate hide --private {} USER",
        winner.unwrap_or_default()
    );
    Wording::new(summary, how(finding, route), next)
}

fn how(finding: &Finding, route: Route) -> String {
    let loser = name_of(&finding.library);
    let winner = finding.other.as_deref().map(name_of).unwrap_or_default();
    match route {
        Route::UniqueTable => "the loader keeps one STB_GNU_UNIQUE symbol of a name for the whole \
                               process, whatever the scope or version"
            .into(),
        Route::Program => "the program comes first in every scope".into(),
        Route::LazyCall => {
            format!("a lazy call made after {winner} is opened with RTLD_GLOBAL finds that first")
        }
        Route::NeededOrder => {
            format!("{winner} comes before {loser} in the order in which their user needs them")
        }
        Route::GlobalScope => {
            format!("{winner} is in the global scope, which is searched before the library's own")
        }
    }
}

fn same_soname(finding: &Finding, user: &File, name: &[u8]) -> Wording {
    let mut why = format!(
        "the first {} to be loaded serves everyone who needs that name",
        show(name)
    );
    if let Some(symbol) = finding.symbols.first() {
        why += &format!(", and this one lacks {}", readable(symbol));
    }
    let own = show(&finding.library.label);
    let summary = format!(
        "{} was built for {own}, and gets another file of that SONAME",
        name_of(user)
    );
    Wording::new(summary, why, "")
}

fn mixed_build(finding: &Finding, name: &[u8], why: Misdirection) -> Wording {
    let folder = finding
        .other
        .as_ref()
        .map(|other| show(paths::folder(&other.label)));
    let place = match why {
        Misdirection::Overridden => "on its own search path",
        _ => "beside it",
    };
    let summary = format!(
        "{} gets {} from {}, though another lies {place}",
        name_of(&finding.library),
        show(name),
        folder.unwrap_or_default()
    );
    let why = match why {
        Misdirection::AlreadyLoaded => "a file of that name was loaded already",
        Misdirection::LibraryPath => "LD_LIBRARY_PATH is searched before a RUNPATH",
        Misdirection::Overridden => {
            "LD_LIBRARY_PATH is searched before a RUNPATH, and that file lacks what it needs"
        }
        Misdirection::SearchPath => "its search path does not lead to its own folder first",
    };
    Wording::new(summary, why, "")
}

fn missing_library(user: &File, name: &[u8]) -> Wording {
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
    Wording::new(
        format!("{} needs {}, which is not found", name_of(user), show(name)),
        format!(
            "{path}, and neither the library path nor the system's folders hold one for {machine}"
        ),
        "install it, or say where it is with --library-path DIR or --sysroot DIR",
    )
}

fn rejection(why: Rejection) -> &'static str {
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

fn refused(file: &File, fault: &LoadFault) -> Wording {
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
            "fetch or build the file again",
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

fn unresolved(finding: &Finding, nearest: Option<&Nearest>) -> Wording {
    const LOAD_FIRST: &str = "load the file that defines them first, or add that with \
                              `elfisolate set-needed --add LIB`";
    let symbols = count(finding.symbols.len(), "symbol");
    let summary = format!(
        "{} imports {symbols} that nothing defines",
        name_of(&finding.library)
    );
    let (Some(nearest), Some(other)) = (nearest, finding.other.as_deref()) else {
        return Wording::new(
            summary,
            "no file in its scope defines anything like them",
            LOAD_FIRST,
        );
    };
    let other = name_of(other);
    let rebuild =
        format!("use the {other} that it was built against, or rebuild it against this one");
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
        Difference::Scope => ("is not in its scope".into(), LOAD_FIRST.into()),
    };
    let why = format!(
        "the nearest is {} in {other}, which {difference}",
        readable(&nearest.name)
    );
    Wording::new(summary, why, next)
}

impl fmt::Display for When {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (file, order, mode) = match self {
            Self::OpenedFirst(file, mode) => (file, "first", mode),
            Self::OpenedLater(file, mode) => (file, "later", mode),
            Self::Reversed => return f.write_str("they are loaded in the opposite order"),
            Self::OpenedByName(file) => {
                return write!(
                    f,
                    "{} is opened by the library that holds its name",
                    name_of(file)
                );
            }
        };
        let mode = match mode {
            Mode::Local => "RTLD_LOCAL",
            Mode::Global => "RTLD_GLOBAL",
            Mode::Deep => "RTLD_DEEPBIND",
        };
        write!(f, "{} is opened {order}, with {mode}", name_of(file))
    }
}
