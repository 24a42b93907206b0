//! What the user asked for.

use crate::error::{Error, Result};
use crate::script::Script;
use crate::select::Select;
use crate::text::show;

#[derive(Debug, Clone, Default)]
pub struct Request {
    pub edits: Vec<Edit>,
    /// Turns refusals of unsafe plans into warnings.
    pub force: bool,
    pub allow_empty: bool,
    /// As patchelf does: exactly these edits, on each file alone, with no thought for its users or its name.
    pub verbatim: bool,
    /// The least alignment of an added segment.
    pub page_size: u64,
}

#[derive(Debug, Clone)]
pub enum Edit {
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
}

#[derive(Debug, Clone, Default)]
pub struct Isolation {
    pub select: Select,
    pub tag: Option<String>,
    pub bind_self: bool,
    pub node: Option<String>,
    pub soname_suffix: Option<String>,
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

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum PathKind {
    Rpath,
    Runpath,
}

#[derive(Debug, Clone)]
pub enum NeededChange {
    Append(Vec<u8>),
    Prepend(Vec<u8>),
    Remove(Vec<u8>),
    /// Old and new names, all replaced at once.
    Replace(Vec<(Vec<u8>, Vec<u8>)>),
}

impl Request {
    /// Refuses names that would make a file that tools or loaders cannot use.
    pub fn validate(&self) -> Result<()> {
        let node = |name: &String| {
            word(
                "version node",
                name,
                "._-",
                "linkers and rpm could not name it",
            )?;
            let digit = name.starts_with(|c: char| c.is_ascii_digit() || c == '-');
            unusable(
                digit,
                "version node",
                name.as_bytes(),
                "no version script can name it",
                "start it with a letter",
            )
        };
        let suffix = |text: &String| word("suffix", text, "._-+", "it becomes part of a file name");
        for edit in &self.edits {
            match edit {
                Edit::Hide(options) | Edit::Rename(options) => {
                    options.tag.iter().try_for_each(|tag| {
                        word("tag", tag, "_", "renamed symbols would not demangle")
                    })?;
                    options.node.iter().try_for_each(node)?;
                    options.soname_suffix.iter().try_for_each(suffix)?;
                }
                Edit::AddVersion { node: name, .. } => node(name)?,
                Edit::Soname {
                    change: SonameChange::Suffix(text),
                    ..
                } => suffix(text)?,
                Edit::Soname {
                    change: SonameChange::Name(name),
                    ..
                } if !self.verbatim => {
                    filled("SONAME", name)?;
                    let is_path = name.contains(&b'/') || name == b"." || name == b"..";
                    unusable(
                        is_path,
                        "SONAME",
                        name,
                        "it is also the file's name",
                        "give a name with no folder",
                    )?;
                }
                Edit::SearchPath {
                    change: PathChange::Add(entry) | PathChange::Remove(entry),
                    ..
                } if !self.verbatim => {
                    filled("folder", entry)?;
                }
                Edit::Needed(NeededChange::Append(name) | NeededChange::Prepend(name)) => {
                    filled("library name", name)?
                }
                Edit::Needed(NeededChange::Replace(pairs)) => pairs
                    .iter()
                    .try_for_each(|pair| filled("library name", &pair.1))?,
                _ => {}
            }
        }
        Ok(())
    }
}

fn unusable(fails: bool, what: &str, text: &[u8], why: &str, next: &str) -> Result<()> {
    if fails {
        Err(Error::usage(
            format!("the {what} '{}' is unusable: {why}", show(text)),
            next,
        ))
    } else {
        Ok(())
    }
}

fn filled(what: &str, text: &[u8]) -> Result<()> {
    unusable(
        text.trim_ascii().is_empty(),
        what,
        text,
        "it is empty",
        "check that your shell variable is set",
    )
}

fn word(what: &str, text: &str, extra: &str, why: &str) -> Result<()> {
    filled(what, text.as_bytes())?;
    let odd = !text
        .chars()
        .all(|c| c.is_ascii_alphanumeric() || extra.contains(c));
    unusable(
        odd,
        what,
        text.as_bytes(),
        why,
        &format!("use only letters, digits and {extra}"),
    )?;
    unusable(
        text.len() > 128,
        what,
        text.as_bytes(),
        "it is too long",
        "use at most 128 characters",
    )
}
