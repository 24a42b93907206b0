//! What the user asked for.

use std::path::Path;

use super::remarks::{BadWord, Problem, WordKind};
use super::risks::Risks;
use crate::edit::{Attributes, PathKind};
use crate::error::{Error, Result};
use crate::name::Filter;
use crate::script::Script;
use crate::select::Select;
use crate::text::{path_of, show};

#[derive(Debug, Clone, Default)]
pub struct Request {
    pub edits: Vec<Edit>,
    pub risks: Risks,
    pub allow_empty: bool,
    /// `--depends`: for a library, what a package that comes to need it is to depend on.
    pub depends: Vec<(String, String)>,
    /// The private copies are linked into their users.
    pub fuse: Option<FuseOptions>,
}

#[derive(Debug, Clone, Default)]
pub struct FuseOptions {
    /// Globs for the libraries that take the private copies.
    pub into: Vec<Vec<u8>>,
    /// The names of a package's libraries that are linked in as if `--private` named them.
    pub private: Vec<Vec<u8>>,
}

#[derive(Debug, Clone)]
pub enum Edit {
    /// In a recipe: what goes for the edits up to the next of these.
    Step(Step),
    Hide(Isolation),
    Rename(Isolation),
    AddVersion {
        node: String,
        select: Select,
    },
    Script(Script),
    Soname {
        change: SonameChange,
        only: Vec<Vec<u8>>,
    },
    SearchPath {
        change: PathChange,
        kind: Option<PathKind>,
    },
    Needed(NeededChange),
    Attributes(Attributes),

    Stub(StubOptions),
}

#[derive(Debug, Clone, Default)]
pub struct StubOptions {
    /// Globs for the libraries that get a stub.
    pub only: Vec<Vec<u8>>,
    pub namespace: bool,
    /// Globs for the dependencies that the namespace shares with the program.
    pub share: Vec<Vec<u8>>,
    pub target: Option<Vec<u8>>,
    pub if_missing: Option<i64>,
}

#[derive(Debug, Clone, Default)]
pub struct Step {
    /// A package's other files only follow what changes in these.
    pub filter: Filter,
    pub allow_empty: bool,
}

#[derive(Debug, Clone, Default)]
pub struct Isolation {
    pub select: Select,
    pub tag: Option<String>,
    pub bind_self: bool,
    pub node: Option<String>,
    pub soname_suffix: Option<String>,
    /// Globs for the libraries that take that suffix.
    pub only: Vec<Vec<u8>>,
    pub no_follow: bool,
    pub keep_names: bool,
}

#[derive(Debug, Clone)]
pub enum SonameChange {
    Suffix(String),
    Name(Vec<u8>),
}

#[derive(Debug, Clone)]
pub enum PathChange {
    Set(Vec<u8>),
    Add(Vec<u8>),
    Remove(Vec<u8>),
    Clear,
    /// The entries stay, for a change of kind alone.
    Keep,
}

#[derive(Debug, Clone)]
pub enum NeededChange {
    Append(Vec<u8>),
    Prepend(Vec<u8>),
    Remove(Vec<u8>),
    /// Old and new names, all replaced at once.
    Replace(Vec<(Vec<u8>, Vec<u8>)>),
}

impl NeededChange {
    /// Whether it is about a library that is needed already.
    pub fn names_an_entry(&self) -> bool {
        match self {
            Self::Append(_) | Self::Prepend(_) => false,
            Self::Remove(_) => true,
            Self::Replace(pairs) => !pairs.is_empty(),
        }
    }
}

impl Request {
    pub fn isolates(&self) -> bool {
        self.edits
            .iter()
            .any(|edit| matches!(edit, Edit::Hide(_) | Edit::Rename(_)))
    }

    pub fn changes_names(&self) -> bool {
        self.edits.iter().any(Edit::changes_names)
    }

    pub fn fuses(&self) -> bool {
        self.fuse.is_some()
    }

    pub fn selections(&self) -> impl Iterator<Item = &Select> {
        self.edits.iter().filter_map(|edit| match edit {
            Edit::Hide(options) | Edit::Rename(options) => Some(&options.select),
            _ => None,
        })
    }

    pub fn binds_self(&self) -> bool {
        self.edits.iter().any(
            |edit| matches!(edit, Edit::Hide(options) | Edit::Rename(options) if options.bind_self),
        )
    }

    pub fn sets_needed(&self) -> bool {
        self.edits
            .iter()
            .any(|edit| matches!(edit, Edit::Needed(_)))
    }

    /// Whether a `set-needed` makes files need a library by this name.
    pub fn adds_needed(&self, name: &[u8]) -> bool {
        self.edits.iter().any(|edit| match edit {
            Edit::Needed(NeededChange::Append(new) | NeededChange::Prepend(new)) => new == name,
            Edit::Needed(NeededChange::Replace(pairs)) => pairs.iter().any(|(_, new)| new == name),
            _ => false,
        })
    }

    /// Whether it has this file loaded ahead of another build.
    pub fn loads_first(&self, path: &Path) -> bool {
        self.edits.iter().any(|edit| matches!(edit, Edit::Needed(NeededChange::Prepend(name)) if path_of(name) == path))
    }

    /// Whether the user decides where libraries are looked for: by the path, or by another loader.
    pub fn sets_search_path(&self) -> bool {
        self.edits.iter().any(Edit::sets_search_path)
    }

    /// The edits after which a lost library is given a path, and then those that end the request by
    /// saying themselves where libraries are looked for. `hide`, and then `set-runpath --add`, keeps
    /// the entry that leads to the private copy; `--set` replaces it.
    pub fn split(&self) -> [Self; 2] {
        let last = self.edits.iter().rposition(Edit::changes_names);
        let rest = last.map_or(0, |last| last + 1);
        let is_split = last.is_some() && self.edits[rest..].iter().any(Edit::sets_search_path);
        let (head, tail) = self
            .edits
            .split_at(if is_split { rest } else { self.edits.len() });
        [head, tail].map(|edits| Self {
            edits: edits.to_vec(),
            ..self.clone()
        })
    }

    /// A recipe's steps but the one that fuses, if it has any.
    pub fn without_fuse(&self) -> Option<Self> {
        let steps = self
            .edits
            .chunk_by(|_, next| !matches!(next, Edit::Step(_)));
        let others = steps.filter(|step| !step.iter().any(|edit| matches!(edit, Edit::Hide(_))));
        let edits: Vec<Edit> = others.flatten().cloned().collect();
        let has_any = edits.iter().any(|edit| !matches!(edit, Edit::Step(_)));
        has_any.then(|| Self {
            edits,
            fuse: None,
            allow_empty: true,
            ..self.clone()
        })
    }

    /// Whether a library that would be lost is to be given a path.
    pub fn takes_corrections(&self) -> bool {
        let mut from_last = self.edits.iter().rev();
        let last = from_last.find(|edit| edit.changes_names() || edit.sets_search_path());
        last.is_none_or(Edit::changes_names)
    }

    /// Refuses names that would make a file that tools or loaders cannot use.
    pub fn validate(&self) -> Result<()> {
        for edit in &self.edits {
            match edit {
                Edit::Hide(options) | Edit::Rename(options) => options.validate()?,
                Edit::AddVersion { node, .. } => check_node(node)?,
                Edit::Soname {
                    change: SonameChange::Suffix(suffix),
                    ..
                } => check_suffix(suffix)?,
                Edit::Soname {
                    change: SonameChange::Name(name),
                    ..
                } => check_soname(name)?,
                Edit::SearchPath {
                    change: PathChange::Add(entry) | PathChange::Remove(entry),
                    ..
                } => {
                    check_filled(WordKind::Folder, entry)?;
                }
                Edit::Needed(NeededChange::Append(name) | NeededChange::Prepend(name)) => {
                    check_library_name(name)?
                }
                Edit::Needed(NeededChange::Replace(pairs)) => {
                    for (_, new) in pairs {
                        check_library_name(new)?;
                    }
                }
                _ => {}
            }
        }
        Ok(())
    }
}

impl Edit {
    /// Whether it can change a name by which other files use these.
    pub fn changes_names(&self) -> bool {
        !matches!(
            self,
            Self::Step(_) | Self::SearchPath { .. } | Self::Needed(_) | Self::Attributes(_)
        )
    }

    fn sets_search_path(&self) -> bool {
        match self {
            Self::SearchPath { .. } => true,
            Self::Attributes(attributes) => attributes.interpreter.is_some(),
            _ => false,
        }
    }
}

impl Isolation {
    fn validate(&self) -> Result<()> {
        if let Some(tag) = &self.tag {
            check_word(WordKind::Tag, tag, "_")?;
        }
        if let Some(node) = &self.node {
            check_node(node)?;
        }
        self.soname_suffix.as_deref().map_or(Ok(()), check_suffix)
    }
}

fn unusable(kind: WordKind, word: &[u8], why: BadWord) -> Result<()> {
    Err(Error::of(Problem::Unusable {
        kind,
        word: show(word),
        why,
    }))
}

fn check_filled(kind: WordKind, word: &[u8]) -> Result<()> {
    if word.trim_ascii().is_empty() {
        return unusable(kind, word, BadWord::Empty);
    }
    Ok(())
}

pub fn check_library_name(name: &[u8]) -> Result<()> {
    check_filled(WordKind::Library, name)
}

fn check_word(kind: WordKind, word: &str, allowed: &'static str) -> Result<()> {
    const MOST: usize = 128;
    check_filled(kind, word.as_bytes())?;
    if !word
        .chars()
        .all(|c| c.is_ascii_alphanumeric() || allowed.contains(c))
    {
        return unusable(kind, word.as_bytes(), BadWord::OddCharacter { allowed });
    }
    if word.len() > MOST {
        return unusable(kind, word.as_bytes(), BadWord::TooLong { most: MOST });
    }
    Ok(())
}

fn check_node(node: &str) -> Result<()> {
    check_word(WordKind::Node, node, "._-")?;
    if node.starts_with(|c: char| c.is_ascii_digit() || c == '-') {
        return unusable(WordKind::Node, node.as_bytes(), BadWord::StartsLikeNumber);
    }
    Ok(())
}

fn check_suffix(suffix: &str) -> Result<()> {
    check_word(WordKind::Suffix, suffix, "._-+")
}

fn check_soname(name: &[u8]) -> Result<()> {
    check_filled(WordKind::Soname, name)?;
    if name.contains(&b'/') || name == b"." || name == b".." {
        return unusable(WordKind::Soname, name, BadWord::IsPath);
    }
    Ok(())
}
