//! Why a library gets no stub, and what its stub does.

use std::fmt;

use crate::code::Code;
use crate::edit::{Location, Stub};
use crate::error::{Explanation, Problem};
use crate::plan::{StubLoss, StubNote, StubRefusal};
use crate::text::{Text, count, list, list_some, quote, show};

const USE_HIDE: &str = "use `elfisolate hide` or `elfisolate fuse`, which keep it a library";

impl StubRefusal {
    pub(super) fn code(&self) -> Code {
        match self {
            Self::NoLibrary | Self::NoMatch(_) => Code::NothingSelected,
            Self::StaticTls(_) => Code::StaticTls,
            Self::Loses { loss, .. } => match loss {
                StubLoss::Variable | StubLoss::VariableByName | StubLoss::Indirect => {
                    Code::ImportLost
                }
                StubLoss::SearchPath => Code::LibraryNotFound,
                StubLoss::SharedVariable => Code::StateNoLongerShared,
                StubLoss::Hook => Code::OverrideEnds,
                StubLoss::Order | StubLoss::Next => Code::OtherDefinition,
            },
            Self::SecondCopy(_) => Code::TwoCopies,
            _ => Code::CannotStub,
        }
    }
}

impl Problem for StubRefusal {
    fn explain(&self) -> Explanation {
        match self {
            Self::NoLibrary => Explanation::new(
                "no shared library is here, and only a library can have a stub",
                "name the library, and its users along with it",
            ),
            Self::NoMatch(glob) => Explanation::new(
                format!("no library matches --only {}", quote(glob)),
                "give its SONAME or its file name; `elfisolate inspect` lists them",
            ),
            Self::SeveralLibraries(names) => Explanation::new(
                format!("several libraries could get a stub: {}", list_some(names)),
                "choose with --only GLOB",
            ),
            Self::OneTargetForMany => Explanation::new(
                "--target names one library, and several would get a stub",
                "choose one with --only GLOB",
            ),
            Self::EmptyTarget => Explanation::new("--target is empty", "give a path or a SONAME"),
            Self::TargetIsStub(target) => Explanation::new(
                format!("the target {target} is where its stub would lie"),
                "leave out --target, and the real file is kept beside the stub",
            ),
            Self::Machine(name) => Explanation::new(
                format!("is for {name}, and stubs are written only for x86_64 and aarch64"),
                "use `elfisolate hide`",
            ),
            Self::NoFunctions => Explanation::new(
                "exports no function, so nothing would ever load it through a stub",
                USE_HIDE,
            ),
            Self::NamespaceOnMusl => Explanation::new(
                "is built for musl, which has no dlmopen and so no namespaces",
                "leave out --namespace, or use `elfisolate hide`",
            ),
            Self::PartOfRuntime(names) => Explanation::new(
                format!(
                    "defines {}, which a stub needs in order to open it",
                    list_some(names)
                ),
                "hide those names first, with `elfisolate hide --match NAME`",
            ),
            Self::Filter => Explanation::new(
                "is a filter, so other libraries may answer its calls",
                "give those libraries stubs instead",
            ),
            Self::CannotBeOpened(library) => Explanation::new(
                format!("{library} was linked with -z nodlopen, so a stub could not open it"),
                USE_HIDE,
            ),
            Self::StaticTls(size) => Explanation::new(
                format!(
                    "with its dependencies it has {size} bytes of initial-exec TLS, for which the loader has room only at a program's start"
                ),
                USE_HIDE,
            ),
            Self::HardLinks => Explanation::new(
                "has hard links in several folders, and its real file would lie in only one",
                "make them symbolic links, or give --target",
            ),
            Self::OtherStub { target } => Explanation::new(
                format!("is a stub of {target} already, made with other options"),
                "put the real library back in its place, and make the stub from that",
            ),
            Self::Combined => Explanation::new(
                "would be edited too, but with --target its stub opens a file that is not",
                "leave out --target, or leave this library out of the other edits",
            ),
            Self::EditOfStub => Explanation::new(
                "is a stub, which would go on asking its library for the old names",
                "edit the real library, and make the stub from the result",
            ),
            Self::NotShareable(name) => Explanation::new(
                format!(
                    "its namespace cannot share {name}, which exports thread-local variables or has no SONAME"
                ),
                "leave it out of --share, or leave out --namespace",
            ),
            Self::SecondCopy(name) => Explanation::new(
                format!(
                    "its namespace would get a second copy of {name}, which the program uses too, and which cannot be shared: it exports thread-local variables or has no SONAME"
                ),
                "leave out --namespace, or use `elfisolate hide`",
            ),
            Self::Loses { loss, user, names } => lost(*loss, user, &list_some(names)),
            Self::NeverCalled { user, library } => Explanation::new(
                format!(
                    "{user} loads it and never calls it, so behind a stub the constructors of {library} would never run"
                ),
                USE_HIDE,
            ),
        }
    }
}

fn lost(loss: StubLoss, user: &Text, names: &str) -> Explanation {
    match loss {
        StubLoss::Variable => Explanation::new(
            format!("{user} imports {names} from it, and a stub cannot carry a variable"),
            USE_HIDE,
        ),
        StubLoss::VariableByName => Explanation::new(
            format!("{user} may look up {names} in it, and a stub cannot carry a variable"),
            USE_HIDE,
        ),
        StubLoss::SearchPath => Explanation::new(
            format!(
                "may open {names} through the RPATH of {user}, which it would not inherit behind a stub"
            ),
            "give it a search path of its own first, with `elfisolate set-runpath --add`",
        ),
        StubLoss::SharedVariable => Explanation::new(
            format!(
                "shares the variable {names} with {user}, and behind a stub each would have its own"
            ),
            USE_HIDE,
        ),
        StubLoss::Hook => Explanation::new(
            format!("takes {names} from {user}, which it would not see from behind a stub"),
            USE_HIDE,
        ),
        StubLoss::Next => Explanation::new(
            format!(
                "RTLD_NEXT leads to {names} between it and {user}, and would not through a stub"
            ),
            USE_HIDE,
        ),
        StubLoss::Order => Explanation::new(
            format!(
                "{user} has {names} too, and would come first once this library and its dependencies load late"
            ),
            "add --namespace to keep them apart, or `hide` those names first",
        ),
        StubLoss::Indirect => Explanation::new(
            format!(
                "{user} takes {names} from one of its dependencies, which a stub does not load"
            ),
            "have that file need the dependency itself, with `elfisolate set-needed --add`",
        ),
    }
}

impl fmt::Display for StubNote {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::AlreadyStub => f.write_str("it is such a stub already"),
            Self::VariablesLeftOut(names) => write!(
                f,
                "a stub carries only functions, so it leaves out {}: {}",
                count(names.len(), "variable"),
                list_some(names)
            ),
            Self::InlinesLeftOut(names) => write!(
                f,
                "the stub leaves out {} of its dependencies, which would lead others into the namespace: {}",
                count(names.len(), "inline function"),
                list_some(names)
            ),
            Self::Shares(names) => write!(f, "its namespace shares the program's {}", list(names)),
            Self::PrefersOriginal(path) => write!(
                f,
                "it may use files that lie beside it, so the stub opens {path} while that exists, and else the copy"
            ),
            Self::OpensFirst(paths) => write!(
                f,
                "the real file would not find {}, so the stub opens that first",
                list_some(paths)
            ),
            Self::LosesPath(path) => write!(
                f,
                "this stub opens {path}, which is not there from its new folder; make it again from the real library"
            ),
            Self::OpenedBy(stub) => write!(f, "the real library, which the stub {stub} opens"),
        }
    }
}

impl fmt::Display for Stub {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let origin = match self.target {
            Location::Relative(_) => "$ORIGIN/",
            Location::Absolute(_) | Location::Name(_) => "",
        };
        write!(
            f,
            "a stub: opens {origin}{} at the first call",
            show(self.target.text())
        )?;
        if self.namespace {
            f.write_str(", in a namespace of its own")?;
        }
        match self.if_missing {
            Some(value) => write!(f, "; if that is missing, each call returns {value}"),
            None => Ok(()),
        }
    }
}
