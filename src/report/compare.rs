//! What the proof has to say.

use std::fmt;

use crate::compare::{Change, Difference, Fault, Gone, Loss, Party, Sharing, Weight};
use crate::error::{self, Explanation, Problem as _};
use crate::name::readable;
use crate::text::{Text, count, list, list_some, quote};

const BREAKS: &str = "it would no longer load";
const TWO: &str = "one program would get two of it";

impl error::Problem for Difference {
    fn explain(&self) -> Explanation {
        let names: Vec<Text> = self
            .names
            .iter()
            .take(20)
            .map(|name| readable(name))
            .collect();
        let examples = match self.names.len() {
            0..=3 => list(&names),
            number => format!("{} and {} more", list(&names[..2]), number - 2),
        };
        match &self.change {
            Change::LosesLibrary { library, why } => loses_library(library, why),
            Change::OtherLibrary { library, now } => Explanation::new(
                format!(
                    "as written, its search path also leads to another {library} than it had, {now}, and it takes that one"
                ),
                "write the output elsewhere with -o, or run `set-runpath` on it",
            ),
            Change::MissingLibrary { library } => Explanation::new(
                format!("its new dependency {library} is not found"),
                "`set-runpath --add DIR` gives it a path",
            ),
            Change::NeedsOriginal {
                library,
                is_renamed: true,
            } => Explanation::new(
                format!(
                    "{BREAKS} with the edited files: it needs {library}, which gets another name"
                ),
                take_in(self.party, &self.file),
            ),
            Change::NeedsOriginal {
                library,
                is_renamed: false,
            } => Explanation::new(
                format!("{BREAKS} with the edited files: its path leads to the original {library}"),
                take_in(self.party, &self.file),
            ),
            Change::TwoCopies {
                library,
                linked_into: None,
            } => Explanation::new(
                format!("it also uses {library}, of which the inputs get a private copy: {TWO}"),
                take_in(self.party, &self.file),
            ),
            Change::TwoCopies {
                library,
                linked_into: Some(user),
            } => Explanation::new(
                format!("it also uses {library}, which is to be linked into {user}: {TWO}"),
                match self.party {
                    Party::Dependency => format!(
                        "link it in too with --private, or name {} as an input too; \
                         if it is only opened by name, use `elfisolate hide`, which takes it along",
                        quote(&self.file)
                    ),
                    _ => "use `elfisolate hide`, which gives them one copy to share; \
                          or, if that file needs it, link it in too with --private"
                        .into(),
                },
            ),
            Change::OpensOriginal { library } => Explanation::new(
                format!("it may open {library} by name, and would not get the private one: {TWO}"),
                "use `elfisolate hide` on a folder that holds the library too, so that its old name leads to the new",
            ),
            Change::SeeksOldName { library } => Explanation::new(
                format!(
                    "it may search the loaded files for {library}, which would no longer have that name"
                ),
                "keep the library's name: give it as an input of `hide`, and select its symbols with --prefix or --origin; for `set-soname`, name the others with --only",
            ),
            Change::LosesNamesake { name } => Explanation::new(
                format!("it may find {name} by its own name, which changes"),
                "accept that, and rename that file along with it",
            ),
            Change::LeavesBuild { way } => Explanation::new(
                format!("the loader may take {way} in its place, and that is not edited"),
                "name that file as an input too, and do not exclude it",
            ),
            Change::LosesModules => Explanation::new(
                "its modules take its names from whoever loads them, and would no longer find them",
                "leave it out with --exclude, or out of --private, or give it only a new SONAME with --private and --keep '*'",
            ),
            Change::LosesFile { way, folder, .. } if self.weight == Weight::Warning => {
                Explanation::new(
                    format!("it may look for {way} from its own folder"),
                    format!("install the output in {folder}, or use --in-place"),
                )
            }
            Change::LosesFile {
                way,
                folder,
                is_linked_in,
            } => {
                let with = if *is_linked_in {
                    "use `elfisolate hide`, and "
                } else {
                    ""
                };
                Explanation::new(
                    format!(
                        "it may look for {way} from its own folder, and would no longer lie in {folder}"
                    ),
                    format!(
                        "{with}name a folder that holds {folder} and the inputs, so that it stays beside its files"
                    ),
                )
            }
            Change::LeavesUser {
                plugin,
                folders,
                is_edited,
                is_linked_in,
            } => leaves_user(plugin, folders, *is_edited, *is_linked_in, self.weight),
            Change::Fault(fault) => Explanation::new(
                format!("{BREAKS}: {fault}"),
                take_in(self.party, &self.file),
            ),
            Change::LosesImports {
                provider,
                gone,
                are_weak,
            } => {
                let outcome = if *are_weak {
                    "its weak imports would be null"
                } else {
                    BREAKS
                };
                self.loses_imports(outcome, provider, *gone, &names)
            }
            Change::Rebinds { from, to } if from == to => Explanation::new(
                format!("it would get another version of {examples} from {from}"),
                "keep the library among its dependencies",
            ),
            Change::Rebinds { from, to } => Explanation::new(
                format!("it would get {examples} from {to}, and no longer from {from}"),
                "keep the order of its dependencies; `hide` does, where `fuse` cannot",
            ),
            Change::StartsFirst { part } => Explanation::new(
                format!(
                    "it may use {examples} as it starts or ends, and would now start before {part} and end after it"
                ),
                "use `hide`, which keeps the order in which libraries start",
            ),
            Change::LooksElsewhere => Explanation::new(
                format!(
                    "it may look up {examples} with dlsym, and would get another answer once the libraries are one file"
                ),
                "use `hide`, which keeps them separate files",
            ),
            Change::Splits {
                other,
                party,
                sharing,
            } => splits(&examples, other, *party, *sharing),
            Change::SplitsIfDeep { other } => Explanation::new(
                format!(
                    "it is -Bsymbolic, yet under RTLD_DEEPBIND it gets {examples} from {other}, and would now have its own"
                ),
                "use `hide`, which keeps them separate files, unless nothing opens these with RTLD_DEEPBIND",
            ),
            Change::StillCrosses { other } => Explanation::new(
                format!("{examples} would still bind between it and {other}"),
                "to isolate them from each other, run `hide` on each one separately",
            ),
        }
    }
}

impl Difference {
    fn loses_imports(
        &self,
        outcome: &str,
        provider: &Text,
        gone: Gone,
        names: &[Text],
    ) -> Explanation {
        let number = count(self.names.len(), "symbol");
        let what = match gone {
            Gone::Local => format!(
                "it imports {number} that the edit makes local in {provider}: {}",
                list(names)
            ),
            Gone::Renamed => format!(
                "it imports {number} that the edit renames in {provider}: {}",
                list_some(names)
            ),
            Gone::OtherVersion => format!(
                "it imports {number} to which {provider} gives another version: {}",
                list_some(names)
            ),
            Gone::Library => {
                let library = provider
                    .0
                    .rsplit(|&byte| byte == b'/')
                    .next()
                    .unwrap_or_default();
                format!(
                    "it loses {}, and with it {number} that it imports: {}",
                    Text::from(library),
                    list_some(names)
                )
            }
        };
        let next = match (self.party, gone) {
            (_, Gone::Library) => {
                "give it a library that defines them with `set-needed --add`".to_owned()
            }
            (Party::Member, _) => {
                "keep them exported: list them under global: in a script, or use --keep".to_owned()
            }
            (party, _) => take_in(party, &self.file),
        };
        Explanation::new(format!("{outcome}: {what}"), next)
    }
}

fn loses_library(library: &Text, why: &Loss) -> Explanation {
    let cause = format!("as written, it no longer finds {library} through its search path");
    match why {
        Loss::NotCorrected(Some(entry)) => Explanation::new(
            cause,
            format!("the entry {} would lead to it", quote(entry)),
        ),
        Loss::NotCorrected(None) => Explanation::new(
            cause,
            "install the outputs where the inputs were, or use --in-place",
        ),
        Loss::NoRelativePath {
            is_private_copy: true,
        } => Explanation::new(
            format!("no relative path can lead from it to its private copy {library}"),
            "isolate that file in a run of its own, so that it gets a separate copy",
        ),
        Loss::NoRelativePath {
            is_private_copy: false,
        } => Explanation::new(
            format!("{cause}, and no relative path can lead there"),
            "give the path at which it will be installed, with --runpath or `set-runpath`",
        ),
        Loss::NameTaken => Explanation::new(
            format!(
                "it may open {library} by name, and in its folder that name belongs to the original"
            ),
            "name the package that has the library as an input too, so that the old name leads to the new",
        ),
        Loss::LinkedIn => Explanation::new(
            format!("it may open {library} by name, and would not get the one that is linked in"),
            "use `hide`, which keeps them separate files",
        ),
        Loss::SetId => Explanation::new(
            format!(
                "{BREAKS}: it is set-ID or has file capabilities, so the loader would ignore the $ORIGIN that leads to {library}"
            ),
            "give the absolute path at which the library will be installed, with --runpath or `set-runpath`",
        ),
    }
}

fn leaves_user(
    user: &Text,
    folders: &[Text],
    is_edited: bool,
    is_linked_in: bool,
    weight: Weight,
) -> Explanation {
    let inputs = Vec::from_iter(folders.iter().map(quote)).join(" ");
    if !is_edited {
        let with = if is_linked_in {
            "use `elfisolate hide`, and "
        } else {
            ""
        };
        Explanation::new(
            format!(
                "{user} may be loaded with its private copy, and still use the original: {TWO}"
            ),
            format!("{with}add to the inputs: {inputs}"),
        )
    } else if weight == Weight::Refusal {
        Explanation::new(
            format!(
                "it stays for its other users, and may open {user}, which would use the private copy: {TWO}"
            ),
            "write copies with -o, or edit the library's own folder along with its plugins",
        )
    } else {
        Explanation::new(
            format!("its private copy may open {user}, which uses the original: {TWO}"),
            format!(
                "have it open the edited plugins in place of those in {}, by its own setting for that, such as OPENSSL_MODULES or HDF5_PLUGIN_PATH",
                list(folders)
            ),
        )
    }
}

fn splits(examples: &str, other: &Text, party: Party, sharing: Sharing) -> Explanation {
    let cause = match sharing {
        Sharing::State => format!("it no longer shares {examples} with {other}"),
        Sharing::Override => format!(
            "it no longer shares {examples} with {other}, so one no longer overrides the other"
        ),
        Sharing::Code => {
            format!("it and {other} now each use their own {examples}, which is inline code")
        }
    };
    let next = match party {
        _ if sharing == Sharing::Code => {
            "that matters only if the two were built from different headers".to_owned()
        }
        Party::Member => "spare those names with --keep".to_owned(),
        _ => take_in(party, other),
    };
    Explanation::new(cause, next)
}

/// How to have a file follow the edit.
fn take_in(party: Party, file: &Text) -> String {
    match party {
        Party::Member => "compare its needs with the library's, in `elfisolate inspect`".into(),
        Party::Excluded => "change --include or --exclude so that it is edited too".into(),
        Party::NotFused => "use `elfisolate hide`, which edits it too".into(),
        Party::Neighbour => format!(
            "name {} as an input too, or write copies with -o",
            quote(file)
        ),
        Party::Dependency => format!(
            "name {} as an input too, or a folder that holds it and the inputs",
            quote(file)
        ),
    }
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Explanation { cause, next } = self.explain();
        match self.weight {
            Weight::Warning => write!(f, "{cause}; {next}"),
            Weight::Note | Weight::Refusal => f.write_str(&cause),
        }
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::MissingVersion { node, library } => {
                write!(f, "it needs version {node}, which {library} lacks")
            }
            Self::VersionsOfUnloaded { library } => write!(
                f,
                "it needs versions of {library}, which nothing loads by that name"
            ),
            Self::Refused => f.write_str("the loader would refuse it"),
        }
    }
}
