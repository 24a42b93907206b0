//! A finding in words: what happens, why, and what to do if no edit cures it.

use std::fmt;

use super::failure::{alike, missing_library, missing_version, refused, rejection, unresolved};
use super::wording::{Wording, name_of, name_of_other, party_name};
use crate::check::{Detail, File, Finding, Misdirection, When};
use crate::compare::Precedence;
use crate::loader::Mode;
use crate::name::readable;
use crate::paths;
use crate::text::{count, list, list_some, quote, quote_path, show};

impl Wording {
    pub fn of(finding: &Finding) -> Self {
        let library = name_of(&finding.library);
        let other = name_of_other(finding);
        let symbols = count(finding.symbols.len(), "symbol");
        let owner = party_name(&finding.library);
        let rival = finding.other.as_deref().map(party_name).unwrap_or_default();
        match &finding.detail {
            Detail::Captured(precedence) | Detail::OwnTemplates(precedence) => {
                capture(finding, *precedence)
            }
            Detail::StdCode {
                precedence,
                is_other_abi,
            } => {
                let difference = match is_other_abi {
                    true => "were built for the two ABIs of std::string",
                    false => "compiled it differently",
                };
                Self::new(
                    format!("{other} captures {symbols} of {library}'s std:: code"),
                    format!("the two {difference}, and {}", how(finding, *precedence)),
                    "",
                )
            }
            Detail::RuntimeCaptured(runtime) => runtime_captured(finding, runtime),
            Detail::StaticRuntime => Self::new(
                format!(
                    "{library} has a C++ runtime linked in, and shares {symbols} of it with {other}"
                ),
                "each runtime has its own locales and pools, and half of one then works with half \
                 of the other",
                "",
            ),
            Detail::OwnAllocator => Self::new(
                format!("{library} has its own operator new and delete, beside those of {other}"),
                "the one that is loaded first serves both, and then frees what the other has allocated",
                "",
            ),
            Detail::DeepBound => Self::new(
                format!(
                    "{library} is opened with RTLD_DEEPBIND, and so misses {other}'s {}",
                    list_some(&Vec::from_iter(finding.symbols.iter().map(show)))
                ),
                "it gets the original, which the rest of the process has left for that replacement",
                "open it without RTLD_DEEPBIND",
            ),
            Detail::TwoCopies(name) => Self::new(
                format!("{library} and {other} each have their own {}", show(name)),
                "no symbol crosses, but one copy meets the objects or the data of the other, and the command complains of their releases",
                format!(
                    "install releases of {owner} and {rival} that have the same {}, or build both from source against one",
                    show(name)
                ),
            ),
            Detail::OtherRelease => Self::new(
                format!("{library} was built for another release of {rival}"),
                "every symbol is there, but one of the two checks what the other was built with, and refuses it",
                format!(
                    "install the release of {rival} that {owner} was built against, or the {owner} for this one"
                ),
            ),
            Detail::EnteredTwice(name) => Self::new(
                format!("{library} and {other} both register {}", show(name)),
                "no symbol crosses, but they share a table that takes each name once",
                "use the two in separate processes, or install another release of either",
            ),
            Detail::SharedTable(key) => Self::new(
                format!(
                    "{library} and {other} share the table {} through Python",
                    show(key)
                ),
                "it holds C++ objects, and the two were built for the two ABIs of libstdc++",
                "install a later release of either, build both from source with one compiler, or use them in separate processes",
            ),
            Detail::Misled(variable, path) => Self::new(
                format!("{variable} leads {library} to {}", show(path)),
                "that variable holds for every copy of the library, whichever installation set it",
                "",
            ),
            Detail::PassedOn(path) => Self::new(
                format!(
                    "{other} sets LD_LIBRARY_PATH, so the system's {library} loads {}",
                    show(path)
                ),
                "the variable holds for every program that is started from there, whichever build that was made for",
                format!(
                    "have {other} restore LD_LIBRARY_PATH for the programs that it starts, or start {library} through `env -u LD_LIBRARY_PATH`"
                ),
            ),
            Detail::SecondRuntime(family) => Self::new(
                format!("{library} is a second {family} in the process, beside {other}"),
                "each has its own state, such as threads or locales; that often works, and can hang \
                 or crash where the two meet",
                "if it does, install builds that share one, or use them in separate processes",
            ),
            Detail::SameSoname { user, name, split } => {
                same_soname(finding, user, name, split.as_deref())
            }
            Detail::MixedBuild { name, why } => mixed_build(finding, name, *why),
            Detail::ForeignPlugin(copy) => Self::new(
                format!(
                    "{other} opens the plugin {}, which is linked to another copy of it, {}",
                    show(&finding.library.label),
                    show(copy)
                ),
                "the plugin hands the objects of one copy to the other",
                format!(
                    "install a build of {owner} without its own {}, or undo the setting that leads to its plugins",
                    show(copy)
                ),
            ),
            Detail::Overwritten([first, second]) => Self::new(
                format!(
                    "{first} and {second} both install {}",
                    show(&finding.library.label)
                ),
                "the later one overwrote it, so the other runs with a file of another build",
                format!("uninstall both, and install only one of {first} and {second}"),
            ),
            Detail::Imposed(variable) => Self::new(
                format!(
                    "{variable} makes the command load {}",
                    show(&finding.library.label)
                ),
                "that variable holds for every program, whichever build it was made for",
                "",
            ),
            Detail::NotFoundByPython { name, source } => Self::new(
                format!(
                    "{} asks find_library for {}, which is not found",
                    show(source),
                    show(name)
                ),
                format!(
                    "it goes by ldconfig's cache and the linker, and by no search path of a file{}",
                    alike(finding)
                ),
                match finding.alike.first() {
                    Some(copy) => format!(
                        "make a link {} to {}, and put its folder in LD_LIBRARY_PATH",
                        show(name),
                        show(copy)
                    ),
                    None => format!(
                        "install the system's package of {}, or run ldconfig if it is there",
                        show(name)
                    ),
                },
            ),
            Detail::SharedRegistry(registry) => Self::new(
                format!(
                    "{other} and {library} both register options in one {}",
                    name_of(registry)
                ),
                "no symbol is captured, but if both register one name the process aborts",
                "",
            ),
            Detail::MissingLibrary(name) => missing_library(finding, name),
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
                format!(
                    "replace or remove {}; if a package brought it, reinstall that",
                    quote_path(path)
                ),
            ),
            Detail::MissingVersion { nodes, nearest } => {
                missing_version(finding, nodes, nearest.as_deref())
            }
            Detail::StaticTls(bytes) => Self::new(
                format!("{library} needs {bytes} bytes of static TLS, which are not left"),
                "glibc sizes that block at start-up, with about 1,700 bytes to spare for all that is opened later",
                format!(
                    "set GLIBC_TUNABLES=glibc.rtld.optional_static_tls={}, or before glibc 2.32 put it in LD_PRELOAD",
                    (*bytes).clamp(2048, 1 << 30).next_power_of_two() * 2
                ),
            ),
            Detail::LoaderSaid(message) => Self::new(
                format!("a dlopen fails, at {library}: {}", show(message)),
                "those are the loader's own words",
                "replace the file that it names with a sound build for this machine",
            ),
            Detail::MissingFile(path) => Self::new(
                format!(
                    "{}, which belongs with {library}, does not exist",
                    show(path)
                ),
                format!(
                    "the command asked for it before it failed{}",
                    alike(finding)
                ),
                "reinstall the package, or install the build or the data package that has this file",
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

fn capture(finding: &Finding, precedence: Precedence) -> Wording {
    let library = name_of(&finding.library);
    let other = name_of_other(finding);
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
    Wording::new(summary, how(finding, precedence), next)
}

fn runtime_captured(finding: &Finding, runtime: &File) -> Wording {
    let captor = name_of_other(finding);
    let noun = if finding.data == 0 {
        "function"
    } else {
        "symbol"
    };
    let symbols = count(finding.symbols.len(), noun);
    let is_itself = finding.library.path == runtime.path;
    let (library, runtime) = (name_of(&finding.library), name_of(runtime));
    Wording::new(
        match is_itself {
            true => format!(
                "{captor} exports {symbols} of {runtime}, which then uses those in place of its own"
            ),
            false => {
                format!("{captor} captures {symbols} that {library} would take from {runtime}")
            }
        },
        "it exports its own build of part of the runtime, and the rest of the runtime then \
         works on objects that it did not make",
        "",
    )
}

fn how(finding: &Finding, precedence: Precedence) -> String {
    let loser = name_of(&finding.library);
    let winner = name_of_other(finding);
    match precedence {
        Precedence::UniqueTable => {
            "the loader keeps one STB_GNU_UNIQUE symbol of a name for the whole \
                               process, whatever the scope or version"
                .into()
        }
        Precedence::Program => "the program comes first in every scope".into(),
        Precedence::LazyCall => {
            format!("a lazy call made after {winner} is opened with RTLD_GLOBAL finds that first")
        }
        Precedence::NeededOrder => {
            format!("{winner} comes before {loser} in the order in which their user needs them")
        }
        Precedence::GlobalScope => {
            format!("{winner} is in the global scope, which is searched before the library's own")
        }
    }
}

fn same_soname(finding: &Finding, user: &File, name: &[u8], split: Option<&[u8]>) -> Wording {
    let mut why = format!(
        "the first {} to be loaded serves everyone who needs that name",
        show(name)
    );
    if let Some(symbol) = finding.symbols.first() {
        why += &format!(", and this one lacks {}", readable(symbol));
    } else if let Some(library) = split {
        why += &format!(", and this one is not linked to {}", show(library));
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
