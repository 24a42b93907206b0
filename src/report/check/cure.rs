//! A cure as a command that can be pasted, and as a phrase.

use std::path::PathBuf;
use std::sync::Arc;

use indexmap::IndexSet;

use super::wording::{name_of, party_name};
use crate::check::{Change, Cure, File, Isolate, Relink, Selection};
use crate::command::Common;
use crate::loader::Mode;
use crate::name::readable;
use crate::paths;
use crate::record::UserCommand;
use crate::report::inspect::repeated_flags;
use crate::text::{count, list, quote, quote_path, show};

/// A longer command would not fit on a screen beside its finding.
const LONGEST: usize = 600;
/// More files of one distribution than this are included by their top folders.
const MOST_INCLUDED: usize = 4;

const USE_COPIES: &str = "then use the copies in isolated/ in place of the originals";

/// What the user typed, which a suggested command repeats.
pub struct Typing<'a> {
    pub common: &'a Common,
    pub opens: &'a [(PathBuf, Mode)],
    pub command: Option<&'a UserCommand>,
}

impl<'a> Typing<'a> {
    pub fn new(common: &'a Common) -> Self {
        Self {
            common,
            opens: &[],
            command: None,
        }
    }

    pub fn command_for(&self, cure: &Cure) -> String {
        let flags = repeated_flags(self.common);
        if let Some(command) = self.command {
            let command = Some(command.to_string()).filter(|text| text.len() <= LONGEST);
            let command = command.unwrap_or("COMMAND".into());
            return format!("elfisolate fix{flags} --run -- {command}");
        }
        match cure {
            Cure::Isolate(isolate) => self.isolating(isolate, &flags),
            Cure::Relink(relink) => in_place(&relinking(relink), &relink.files[0], &flags),
            Cure::Set(_) => describe_cure(cure),
        }
    }

    /// What follows the command.
    pub fn next_after(&self, cure: &Cure) -> String {
        match cure {
            Cure::Set(_) => format!("that would try to {}", describe_cure(cure)),
            _ if self.command.is_some() => {
                format!("that would {}; `elfisolate undo` restores it", describe_cure(cure))
            }
            Cure::Relink(_) if cure.depends_on_place() => "that edits the file itself".into(),
            Cure::Relink(_) => "that edits the file itself; code that takes the address of a nested function must be rebuilt instead".into(),
            Cure::Isolate(isolate) if isolate.may_take_api => {
                format!("{USE_COPIES}; these names stop being exported, so --keep any that is API")
            }
            Cure::Isolate(_) => USE_COPIES.into(),
        }
    }

    /// The selection spelled out if that is short, or else as what crosses with the rivals, or
    /// else `fix`, which works it out again.
    fn isolating(&self, cure: &Isolate, flags: &str) -> String {
        let verb = cure.verb.command();
        let mut words = inclusions(cure);
        if let Some(folder) = &cure.library_path {
            words.push(format!("--library-path {}", quote_path(folder)));
        }
        let inputs: IndexSet<String> = cure.files.iter().map(|file| argument(file)).collect();
        let inputs = Vec::from_iter(inputs).join(" ");
        for selection in [Some(spelled_out(&cure.selection)), against_rivals(cure)] {
            let Some(selection) = selection else { continue };
            let selection = [selection, words.clone()].concat().join(" ");
            let command = format!("elfisolate {verb} {selection}{flags} {inputs}");
            if command.len() <= LONGEST {
                return command;
            }
        }
        let opened = self.opens.iter().map(|(path, _)| path);
        let typed = self.common.inputs.iter().chain(opened);
        let typed = Vec::from_iter(typed.map(|path| quote_path(path))).join(" ");
        let typed = if typed.len() <= LONGEST {
            &typed
        } else {
            "INPUT..."
        };
        format!("elfisolate fix{flags} {typed}")
    }
}

/// The other changes are offered only for a command, and `fix --run` makes them.
fn relinking(relink: &Relink) -> String {
    match &relink.change {
        Change::LookBeside(list) => format!("set-runpath --set {} --rpath", quote(list)),
        Change::ClearStack => "set-stack --no-exec".into(),
        _ => {
            let entries = relink
                .entries
                .iter()
                .map(|entry| format!(" --add {}", quote(entry)));
            let kind = relink.path_kind().map_or("", |_| " --rpath");
            format!("set-runpath{}{kind}", String::from_iter(entries))
        }
    }
}

fn describe_change(change: &Change, parties: &str) -> String {
    match change {
        Change::LookBeside(_) => format!("make {parties} look for its own libraries first"),
        Change::ClearStack => format!("make {parties} stop asking for an executable stack"),
        Change::Find(library) => {
            format!("give {parties} a search path to {}", show(&library.label))
        }
        Change::Need(library) => format!("link {parties} to {}", show(&library.label)),
        Change::LoadFirst(library) => format!("make {parties} load {} first", show(&library.label)),
        Change::Share { library, .. } => match &library.distribution {
            Some(own) if own.name.to_string() == parties => {
                format!("make {parties} take its own {}", name_of(library))
            }
            Some(own) => format!(
                "make {parties} share the {} of {}, and so depend on that package",
                name_of(library),
                own.name
            ),
            None => format!("make {parties} share {}", show(&library.label)),
        },
    }
}

fn spelled_out(selection: &Selection) -> Vec<String> {
    let flags = selection.flags().into_iter();
    let mut words = Vec::from_iter(flags.map(|(flag, value)| format!("--{flag} {}", quote(value))));
    words.extend(selection.binds_self.then(|| "--bind-self".into()));
    words
}

/// `None` if a rival lies in an archive that is edited, where no path names it.
fn against_rivals(cure: &Isolate) -> Option<Vec<String>> {
    let private = cure.selection.private.iter();
    let mut words: IndexSet<String> = private
        .map(|name| format!("--private {}", quote(name)))
        .collect();
    for rival in &cure.rivals {
        let path = match &rival.bundle {
            Some(bundle) if bundle.is_archive && shares_bundle(cure, rival) => return None,
            Some(bundle) if bundle.is_archive => &bundle.path,
            _ => &rival.label,
        };
        words.insert(format!("--against {}", quote_path(path)));
    }
    Some(words.into_iter().collect()).filter(|_| !cure.rivals.is_empty())
}

fn shares_bundle(cure: &Isolate, rival: &File) -> bool {
    cure.files.iter().any(|file| file.is_in_bundle_of(rival))
}

/// What to type for a file: its folder or archive, if it was given in one.
fn argument(file: &File) -> String {
    quote_path(
        file.bundle
            .as_ref()
            .map_or(&file.label, |bundle| &bundle.path),
    )
}

fn inner_path(file: &File) -> Option<PathBuf> {
    Some(paths::relative(&file.bundle.as_ref()?.root, &file.path))
}

/// A folder or archive is edited whole, unless it holds the rival or other distributions too.
fn inclusions(cure: &Isolate) -> Vec<String> {
    let holds_rival = cure.rivals.iter().any(|rival| shares_bundle(cure, rival));
    if !holds_rival && !cure.files.iter().any(|file| file.is_installed()) {
        return Vec::new();
    }
    let mut paths: IndexSet<PathBuf> = cure
        .files
        .iter()
        .filter_map(|file| inner_path(file))
        .collect();
    if paths.len() > MOST_INCLUDED {
        let tops: Option<IndexSet<PathBuf>> =
            cure.files.iter().map(|file| own_top(file, cure)).collect();
        paths = tops.unwrap_or(paths);
    }
    paths
        .iter()
        .map(|path| format!("--include {}", quote_path(path)))
        .collect()
}

/// `numpy` or `numpy.libs`, for a file in there, unless that holds a rival.
fn own_top(file: &Arc<File>, cure: &Isolate) -> Option<PathBuf> {
    let distribution = file.distribution.as_ref()?;
    let first = file
        .path
        .strip_prefix(&distribution.root)
        .ok()?
        .iter()
        .next()?;
    let top = distribution.root.join(first);
    let root = &file.bundle.as_ref()?.root;
    let is_shared = cure.rivals.iter().any(|rival| rival.path.starts_with(&top));
    (!is_shared && first != "lib").then(|| paths::relative(root, &top))
}

/// Such as "hide llvm and abseil in triton".
pub fn describe_cure(cure: &Cure) -> String {
    let parties: IndexSet<_> = cure.files().iter().map(|file| party_name(file)).collect();
    let parties = some(parties.iter().map(ToString::to_string).collect(), "file");
    let Isolate {
        verb, selection, ..
    } = match cure {
        Cure::Isolate(isolate) => isolate,
        Cure::Relink(relink) => return describe_change(&relink.change, &parties),
        Cure::Set(setting) if setting.is_removal => {
            return format!("take {} out of {}", show(&setting.item), setting.variable);
        }
        Cure::Set(setting) => {
            return format!("add {} to {}", show(&setting.item), setting.variable);
        }
    };
    let mut selected: Vec<String> = selection
        .origins
        .iter()
        .chain(&selection.prefixes)
        .cloned()
        .collect();
    selected = vec![some(selected, "origin")];
    selected.push(match Vec::from_iter(&selection.names)[..] {
        [] => String::new(),
        [name] if readable(name).0.len() < 100 => readable(name).to_string(),
        _ => count(selection.names.len(), "symbol"),
    });
    selected.retain(|part| !part.is_empty());
    let mut steps = Vec::new();
    if !selection.private.is_empty() {
        let names = some(
            selection
                .private
                .iter()
                .map(|name| show(name).to_string())
                .collect(),
            "file",
        );
        steps.push(format!("give {parties} a private {names}"));
    }
    if !selected.is_empty() {
        let verb = verb.command();
        steps.push(format!("{verb} {} in {parties}", selected.join(" and ")));
    }
    if selection.binds_self {
        steps.push(format!(
            "keep the calls of {parties} to its own API inside it"
        ));
    }
    steps.join(", and ")
}

fn some(items: Vec<String>, noun: &str) -> String {
    const MOST: usize = 5;
    if items.len() <= MOST + 1 {
        return list(items);
    }
    format!(
        "{}, {} more {noun}s",
        list(&items[..MOST]),
        items.len() - MOST
    )
}

/// A command that edits one file where it is, which may be within a package.
fn in_place(command: &str, file: &File, flags: &str) -> String {
    let only = inner_path(file).map(|path| format!(" --include {}", quote_path(&path)));
    let only = only.unwrap_or_default();
    format!(
        "elfisolate {command} --in-place{only}{flags} {}",
        argument(file)
    )
}
