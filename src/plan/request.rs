//! What the user asked for.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::remarks::{BadWord, Problem, WordKind};
use super::risks::Risks;
use crate::edit::{Attributes, PathKind};
use crate::elf::{Image, Inode};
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
    /// For the steps' filters: each input's paths within its package. The job fills it in.
    pub paths: Arc<HashMap<Inode, Vec<PathBuf>>>,
    /// What stands for all of it in the files' records, if it needs that. The job fills it in.
    pub word: Option<String>,
}

#[derive(Debug, Clone, Default)]
pub struct FuseOptions {
    /// Globs for the libraries that take the private copies.
    pub into: Vec<Vec<u8>>,
    /// The names of a package's libraries that are linked in as if `--private` named them.
    pub private: Vec<Vec<u8>>,
    /// The inputs that take nothing in, and are planned with those that do.
    pub followers: HashSet<Inode>,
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
    pub filter: Filter,
    pub allow_empty: bool,
    pub fuses: bool,
    /// It is the second half of one that `Request::split` has cut.
    pub is_resumed: bool,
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

    /// Whether the user has asked for it. What `--against` binds by itself must end no override.
    pub fn binds_self(&self) -> bool {
        self.edits.iter().any(|edit| match edit {
            Edit::Hide(options) | Edit::Rename(options) => {
                options.bind_self && options.select.against.is_empty()
            }
            _ => false,
        })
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
        let mut parts = [head, tail].map(|edits| Self {
            edits: edits.to_vec(),
            ..self.clone()
        });
        // The path of `hide --runpath` is for the files of its own step.
        if let (Some((step, _)), Some(first)) = (parts[0].steps().last(), tail.first())
            && !matches!(first, Edit::Step(_))
        {
            let resumed = Step {
                is_resumed: true,
                ..step.clone()
            };
            parts[1].edits.insert(0, Edit::Step(resumed));
        }
        parts
    }

    /// A recipe's steps, each with its edits. A command has none.
    pub fn steps(&self) -> impl Iterator<Item = (&Step, &[Edit])> {
        let chunks = self
            .edits
            .chunk_by(|_, next| !matches!(next, Edit::Step(_)));
        chunks.filter_map(|chunk| match chunk {
            [Edit::Step(step), edits @ ..] if !edits.is_empty() => Some((step, edits)),
            _ => None,
        })
    }

    /// A recipe's steps but the one that fuses, if it has any.
    pub fn without_fuse(&self) -> Option<Self> {
        let rest = self.with_steps(self.steps().filter(|(step, _)| !step.fuses));
        (!rest.edits.is_empty()).then_some(rest)
    }

    pub fn before_fuse(&self) -> Self {
        self.with_steps(self.steps().take_while(|(step, _)| !step.fuses))
    }

    /// For the takers, which its filter has chosen already.
    pub fn fuse_alone(&self) -> Self {
        let mut alone = Self {
            edits: Vec::new(),
            ..self.clone()
        };
        for (step, edits) in self.steps().filter(|(step, _)| step.fuses) {
            alone.edits = edits.to_vec();
            alone.allow_empty |= step.allow_empty;
        }
        alone
    }

    fn with_steps<'s>(&self, steps: impl Iterator<Item = (&'s Step, &'s [Edit])>) -> Self {
        let mut edits = Vec::new();
        for (step, own) in steps {
            edits.push(Edit::Step(step.clone()));
            edits.extend_from_slice(own);
        }
        Self {
            edits,
            fuse: None,
            ..self.clone()
        }
    }

    /// Whether a file has the word of this very request.
    pub fn has_made(&self, image: &Image) -> bool {
        self.word
            .iter()
            .any(|word| image.has_had_edit(word.as_bytes()))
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
