//! What planning has to say.

use std::fmt;

use super::codes::code_of;
use super::loader::SAY_WHERE;
use crate::code::Code;
use crate::error::{self, Explanation, Problem as _};
use crate::name::readable;
use crate::plan::{
    BadWord, Departure, Forcible, Keeper, Kept, Note, Problem, Reason, Source, Warning, WordKind,
};
use crate::remark::Remark;
use crate::text::{Text, count, list, list_some, quote, quote_path, show};
use crate::world::Evidence;

impl<P: error::Problem> error::Problem for Forcible<P> {
    fn explain(&self) -> Explanation {
        let Explanation { cause, next } = self.0.explain();
        let code = self.code();
        Explanation::new(
            cause,
            format!("{next}; --allow {code} or --force makes the edit anyway"),
        )
    }
}

impl<P: error::Problem> Forcible<P> {
    pub fn code(&self) -> Code {
        code_of(&self.0).unwrap_or(Code::Refused)
    }
}

impl<P: error::Problem> fmt::Display for Forcible<P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.explain().cause)
    }
}

impl error::Problem for Problem {
    fn explain(&self) -> Explanation {
        match self {
            Self::Unusable { kind, word, why } => unusable(*kind, word, *why),
            Self::Empty {
                why,
                has_members,
                warnings,
            } => empty(why, *has_members, warnings),
            Self::NoSymbol(nothing) => nothing.explain(),
            Self::NoExportForNode { node, why } => {
                let Explanation { cause, next } = why.explain();
                Explanation::new(format!("no export can go under {node}: {cause}"), next)
            }
            Self::NoExportForScript => Explanation::new(
                "the script matches no export",
                "compare it with `elfisolate inspect --list`",
            ),
            Self::LeftOutOfStep => Explanation::new(
                "an edit of the recipe leaves it out, but changes a name or a file that it shares with the others",
                "change that edit's include or exclude so that it is edited too, or run that edit as a command of its own",
            ),
            Self::FuseApart => Explanation::new(
                "`fuse` would change what the recipe's other edits make of it, and its other users could not follow",
                "run the fuse as a command of its own, and a recipe of the other edits after it",
            ),
            Self::NoLibrary(names) => Explanation::new(
                format!(
                    "no shared library is selected for a new SONAME among {}",
                    list_some(names)
                ),
                "name a library, or widen --only",
            ),
            Self::OneNameForMany { files, name } => Explanation::new(
                format!("{} cannot all be named {name}", list_some(files)),
                "choose one with --only GLOB",
            ),
            Self::PrivateNotFound(name) => {
                Explanation::new(format!("its dependency {name} was not found"), SAY_WHERE)
            }
            Self::PrivateCLibrary(name) => Explanation::new(
                format!(
                    "cannot have a private {name}: it is part of the C runtime, of which a process has one"
                ),
                "narrow the glob of --private",
            ),
            Self::ImportsFromOutside {
                number,
                example,
                source,
            } => imports_from_outside(*number, example, source),
            Self::SeveralHosts(name) => Explanation::new(
                format!(
                    "it imports {name}, which several libraries define, and would work with the first of those inputs alone"
                ),
                "say which it goes with by `set-needed --add LIB`",
            ),
            Self::TooManyVersions => Explanation::new(
                "would have more than ELF's 32,767 versions",
                "use fewer nodes",
            ),
            Self::UneditableMember { cause } => {
                Explanation::new(cause, "relink it, or leave it out with --exclude")
            }
        }
    }
}

fn unusable(kind: WordKind, word: &Text, why: BadWord) -> Explanation {
    let (what, harm) = match kind {
        WordKind::Tag => ("tag", "renamed symbols would not demangle"),
        WordKind::Node => ("version node", "linkers and rpm could not name it"),
        WordKind::Suffix => ("suffix", "it becomes part of a file name"),
        WordKind::Soname => ("SONAME", "it is also the file's name"),
        WordKind::Folder => ("folder", "no loader could search it"),
        WordKind::Library => ("library name", "no loader could find it"),
    };
    let (cause, next) = match why {
        BadWord::Empty => (
            "it is empty",
            "check that your shell variable is set".to_owned(),
        ),
        BadWord::TooLong { most } => ("it is too long", format!("use at most {most} characters")),
        BadWord::OddCharacter { allowed } => {
            (harm, format!("use only letters, digits and {allowed}"))
        }
        BadWord::StartsLikeNumber => (
            "no version script can name it",
            "start it with a letter".to_owned(),
        ),
        BadWord::IsPath => (harm, "give a name with no folder".to_owned()),
    };
    Explanation::new(format!("the {what} '{word}' is unusable: {cause}"), next)
}

fn empty(why: &Problem, has_members: bool, warnings: &[Remark]) -> Explanation {
    let Explanation {
        mut cause,
        mut next,
    } = why.explain();
    for warning in warnings {
        cause += &format!("\n  {warning}");
    }
    if !has_members {
        next = "check the path, --include and --exclude".into();
    }
    Explanation::new(cause, format!("{next}; --allow-empty makes a plain copy"))
}

fn imports_from_outside(number: usize, example: &Text, source: &Source) -> Explanation {
    let what = format!(
        "imports {} such as {example}",
        count(number, "selected symbol")
    );
    match source {
        Source::Outside { label, soname } => Explanation::new(
            format!("{what} from {}, which is outside the set", show(label)),
            format!(
                "name {} as an input too, take a copy of it with --private {}, or spare them with --keep",
                quote_path(label),
                quote(soname)
            ),
        ),
        Source::Missing(libraries) => Explanation::new(
            format!(
                "{what}, and its dependency {} was not found",
                list(libraries)
            ),
            SAY_WHERE,
        ),
        Source::Nobody => Explanation::new(
            format!("{what}, which none of its dependencies defines"),
            "name the file that provides them as an input too, or spare them with --keep",
        ),
    }
}

impl fmt::Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&match self {
            Self::StillCrosses(problem) => format!("{}; they can still bind across", problem.explain().cause),
            Self::NeverLoaded(problem) => format!(
                "{}, so it does not load here; if it will where it is installed, {SAY_WHERE}",
                problem.explain().cause
            ),
            Self::NoExportLeft => "no export is left; spare its API with --keep, or name its users as inputs too".into(),
            Self::CommonSoname(soname) => format!("{}; --soname-suffix prevents that", common_soname(soname)),
            Self::OwnVariable(name) => format!("it now uses its own {name}; if a program copies that variable, name the program as an input too"),
            Self::IdlePrivate(glob) => format!("--private {} matches no library that an input needs", quote(glob)),
            Self::IdleOnly(glob) => format!("--only {} matches no library", quote(glob)),
            Self::IdleStep => "the include and exclude of one of the recipe's edits leave it no file".to_owned(),
            Self::NobodyNeeds(name) => format!("no input needs {name}, so nothing changes for it"),
            Self::RelativeEntry(entry) => format!("the entry '{entry}' is relative to the working folder; put '$ORIGIN' in single quotes"),
            Self::Departs { library, departure: Departure::OutOfTree } => {
                format!("it finds {library} outside the tree, and will lose it if the tree moves")
            }
            Self::Departs { library, departure: Departure::ToOtherArchive } => {
                format!("it finds {library} in another archive, which must be installed with it")
            }
            Self::NodeIsNoCure => "a version node does not stop an unversioned copy (such as an LLVM built without nodes) from \
                capturing these symbols, and musl ignores nodes; `elfisolate hide` is the full cure"
                .into(),
            Self::NodeIsTaken(names) => format!(
                "{} will not move, since the node holds an older version already: {}",
                count(names.len(), "symbol"),
                list_some(names)
            ),
            Self::LeavesNodes(nodes) => format!(
                "symbols leave {}: users outside the set that need the old node will no longer load",
                list(nodes)
            ),
            Self::StaysUnique(name) => format!(
                "{name} stays STB_GNU_UNIQUE, since other inputs share it, and the loader ignores the node of such a \
                 symbol; `elfisolate hide` isolates it"
            ),
            Self::ScriptLeavesUnique(number) => format!(
                "as after a relink, {} will ignore their nodes; `add-version` makes them WEAK",
                count(*number, "STB_GNU_UNIQUE symbol")
            ),
            Self::AbsentCxxNames(names) => format!(
                "the script has {} that no export has, such as `{}`; compare with `nm -DC`",
                count(names.len(), "C++ name"),
                names[0]
            ),
        })
    }
}

fn common_soname(soname: &Text) -> String {
    format!("another {soname} in the process would take its place, and lack the renamed symbols")
}

impl fmt::Display for Kept {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (stay, them) = match self.names.len() {
            1 => ("stays", "it"),
            _ => ("stay", "them"),
        };
        let why = match &self.keeper {
            Keeper::Lookup { from, evidence } => match evidence {
                Evidence::Run => format!("{from} looked {them} up in the run"),
                Evidence::Catalogue => format!("it looks {them} up in itself"),
                Evidence::Constant => format!("{from} may give {them} to dlsym"),
                Evidence::Script => format!("{from} may call {them} through ctypes or cffi"),
            },
            Keeper::Sharer(other) => format!("{other} shares or overrides {them}"),
        };
        let names: Vec<Text> = self.names.iter().map(|name| readable(name)).collect();
        let number = count(names.len(), "selected name");
        write!(
            f,
            "{number} {stay} exported, since {why}: {}",
            list_some(&names)
        )
    }
}

impl fmt::Display for Note {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NothingSelected(why) => f.write_str(&why.explain().cause),
            Self::AlreadyDone => {
                f.write_str("this edit has been made already, and nothing is left to do")
            }
            Self::VersionIsLookedUp { from, names } => write!(
                f,
                "{} will not move, since {from} may give `dlvsym` the old node: {}",
                count(names.len(), "symbol"),
                list_some(names)
            ),
            Self::ScriptPassesOver => {
                f.write_str("the script names none of its exports, so they stay as they are")
            }
        }
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Named { user } => {
                write!(f, "private copy: {user} needs it, and --private names it")
            }
            Self::Provides { user, origin } => {
                write!(f, "private copy: {user} takes {origin} from it")
            }
            Self::Uses { library } => write!(f, "private copy: it uses {library}"),
            Self::Follows { library } => {
                write!(
                    f,
                    "copy: the inputs may open it by name, and it uses {library}"
                )
            }
            Self::CommonSoname(soname) => write!(f, "private copy: {}", common_soname(soname)),
            Self::LosesLocalEntries(list) => write!(
                f,
                "its search path loses {list}, which exists only on this machine"
            ),
            Self::Finds(library) => write!(f, "its search path gains an entry to find {library}"),
        }
    }
}
