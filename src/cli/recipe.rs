//! Recipes: edits in a TOML file, whose keys are the commands' own long flags.
//!
//! Each edit is turned into a command line, and parsed as one. So a recipe takes whatever its
//! command takes, with the same rules, and `--print-recipe` is the way back.

use std::any::TypeId;
use std::ffi::OsString;
use std::ops::Range;
use std::path::{Path, PathBuf};

use clap::parser::ValueSource;
use clap::{Arg, ArgAction, ArgMatches, Command};
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use crate::command::{RecipeFlaw, RecipeProblem};
use crate::error::{Error, Result};
use crate::paths;
use crate::text::show;
use crate::typed::read_typed;

const FORMAT: &str = "1";
/// Where the results go, and how they are reported, is for the command line to say.
const NOT_IN_RECIPES: [&str; 11] = [
    "inputs",
    "recipe",
    "output",
    "in_place",
    "dry_run",
    "json",
    "sha256",
    "run",
    "timeout",
    "print_recipe",
    "help",
];

pub struct Recipe {
    path: PathBuf,
    text: String,
}

/// A command line, and where the recipe has it.
pub struct Line {
    pub words: Vec<OsString>,
    at: Range<usize>,
}

impl Recipe {
    /// With no path: `elfisolate.toml`, or else `pyproject.toml`, in the working folder.
    pub fn open(path: Option<PathBuf>) -> Result<Self> {
        let mut usual = ["elfisolate.toml", "pyproject.toml"]
            .into_iter()
            .map(PathBuf::from);
        let path = path.or_else(|| usual.find(|path| path.exists()));
        let path = path.ok_or_else(|| Error::of(RecipeProblem::NotFound))?;
        let text = String::from_utf8_lossy(&read_typed(&path)?).into_owned();
        Ok(Self { path, text })
    }

    /// The flags at its top, as a line for `apply`, and then each edit. `commands` are the edits
    /// that there are.
    pub fn lines(&self, apply: &Command, commands: &[&Command]) -> Result<(Line, Vec<Line>)> {
        let whole = DeTable::parse(&self.text).map_err(|error| {
            let flaw = RecipeFlaw::Syntax(show(error.message().trim()));
            self.flaw(error.span().unwrap_or_default(), flaw)
        })?;
        let tool = whole
            .get_ref()
            .get("tool")
            .and_then(|tool| tool.get_ref().get("elfisolate"));
        let top = match tool.and_then(|table| table.get_ref().as_table()) {
            Some(table) => {
                self.refuse_strays(apply, whole.get_ref())?;
                table
            }
            None if self.path.ends_with("pyproject.toml") => return Err(self.no_edits()),
            None => whole.get_ref(),
        };
        if let Some(version) = top.get("version")
            && self.text[version.span()].trim_matches(['"', '\'']) != FORMAT
        {
            return Err(self.flaw(version.span(), RecipeFlaw::Format));
        }
        let own = self.line(apply, top, 0..0, &["version", "edit"])?;

        let edits = top.get("edit").ok_or_else(|| self.no_edits())?;
        let list = edits.get_ref().as_array().filter(|list| !list.is_empty());
        let mut lines = Vec::new();
        for edit in list.ok_or_else(|| self.flaw(edits.span(), RecipeFlaw::NotAList))? {
            let table = edit.get_ref().as_table();
            let table = table.ok_or_else(|| self.flaw(edit.span(), RecipeFlaw::NotAList))?;
            let name = table.get("command");
            let name = name.ok_or_else(|| self.flaw(edit.span(), RecipeFlaw::NoCommand))?;
            let typed = name.get_ref().as_str().unwrap_or(&self.text[name.span()]);
            let Some(command) = commands.iter().find(|command| command.get_name() == typed) else {
                let known = commands.iter().map(|command| command.get_name());
                return Err(self.unknown("command", typed, name.span(), known));
            };
            lines.push(self.line(command, table, name.span(), &["command"])?);
        }
        Ok((own, lines))
    }

    /// Beside `[tool.elfisolate]`, an `[[edit]]` or a `strict` at the top of the file would go unread.
    fn refuse_strays(&self, apply: &Command, file: &DeTable) -> Result<()> {
        for key in file.keys() {
            let name = &key.get_ref()[..];
            if name == "edit" || apply.get_arguments().any(|flag| key_of(flag) == name) {
                return Err(self.flaw(key.span(), RecipeFlaw::Stray(name.to_owned())));
            }
        }
        Ok(())
    }

    /// `others` are the keys of the table that are no flags.
    fn line(
        &self,
        command: &Command,
        table: &DeTable,
        at: Range<usize>,
        others: &[&str],
    ) -> Result<Line> {
        let mut words = vec![OsString::from(command.get_name())];
        let mut positional = Vec::new();
        for (key, value) in table
            .iter()
            .filter(|(key, _)| !others.contains(&&key.get_ref()[..]))
        {
            let (name, key_at) = (&key.get_ref()[..], key.span());
            let Some(flag) = flags_of(command).find(|flag| key_of(flag) == name) else {
                if let Some(flag) = command.get_arguments().find(|flag| key_of(flag) == name) {
                    let word = match flag.get_long() {
                        Some(long) => format!("--{long}"),
                        None => "INPUT...".to_owned(),
                    };
                    let key = name.to_owned();
                    return Err(self.flaw(key_at, RecipeFlaw::ForCommandLine { key, word }));
                }
                let known = flags_of(command).map(key_of).chain(others.iter().copied());
                return Err(self.unknown("key", name, key_at, known));
            };
            let values = match value.get_ref().as_array() {
                Some(list) => &list[..],
                None => std::slice::from_ref(value),
            };
            for value in values {
                let list = if flag.is_positional() {
                    &mut positional
                } else {
                    &mut words
                };
                list.extend(self.word(flag, value)?);
            }
        }
        // The inputs are those of `apply`.
        words.push("--".into());
        words.extend(positional);
        words.push("INPUT".into());
        Ok(Line { words, at })
    }

    fn word(&self, flag: &Arg, value: &Spanned<DeValue>) -> Result<Option<OsString>> {
        let key = key_of(flag);
        let takes_value = flag.get_action().takes_values();
        let text = match value.get_ref() {
            DeValue::Boolean(is_set) if !takes_value => {
                return Ok(is_set.then(|| format!("--{key}").into()));
            }
            DeValue::String(text) if takes_value => &text[..],
            _ => {
                let key = key.to_owned();
                return Err(self.flaw(value.span(), RecipeFlaw::WrongType { key, takes_value }));
            }
        };
        let mut word = OsString::new();
        if !flag.is_positional() {
            word.push(format!("--{key}="));
        }
        if flag.get_value_parser().type_id() == TypeId::of::<PathBuf>() {
            word.push(paths::normalize(&paths::folder(&self.path).join(text)));
        } else {
            word.push(text);
        }
        Ok(Some(word))
    }

    /// The command itself has found fault with a line.
    pub fn rejected(&self, line: &Line, why: String) -> Error {
        self.flaw(line.at.clone(), RecipeFlaw::Rejected(why))
    }

    fn unknown<'k>(
        &self,
        what: &'static str,
        word: &str,
        at: Range<usize>,
        known: impl Iterator<Item = &'k str>,
    ) -> Error {
        let nearest = known.min_by_key(|known| strsim::damerau_levenshtein(known, word));
        let flaw = RecipeFlaw::Unknown {
            what,
            word: show(word),
            nearest: nearest.unwrap_or_default().to_owned(),
        };
        self.flaw(at, flaw)
    }

    fn no_edits(&self) -> Error {
        Error::about(&self.path, RecipeProblem::NoEdits)
    }

    fn flaw(&self, at: Range<usize>, flaw: RecipeFlaw) -> Error {
        let before = self.text.bytes().take(at.start);
        let line = 1 + before.filter(|&byte| byte == b'\n').count();
        Error::about(&self.path, RecipeProblem::At { line, flaw })
    }
}

fn flags_of(command: &Command) -> impl Iterator<Item = &Arg> {
    let all = command.get_arguments();
    all.filter(|flag| !NOT_IN_RECIPES.contains(&flag.get_id().as_str()))
}

fn key_of(flag: &Arg) -> &str {
    flag.get_long().unwrap_or(flag.get_id().as_str())
}

/// The recipe of these command lines, to be saved in the working folder.
pub fn print(lines: &[(&Command, &ArgMatches)]) -> Result<String> {
    let mut text = format!("version = {FORMAT}\n");
    for (command, matches) in lines {
        text += &format!("\n[[edit]]\ncommand = \"{}\"\n", command.get_name());
        for flag in flags_of(command) {
            let id = flag.get_id().as_str();
            if matches.value_source(id) != Some(ValueSource::CommandLine) {
                continue;
            }
            let mut words = Vec::new();
            for word in matches.get_raw(id).into_iter().flatten() {
                let word = word
                    .to_str()
                    .ok_or_else(|| Error::about(Path::new(word), RecipeProblem::NotUnicode))?;
                words.push(toml::Value::from(word));
            }
            let value = match flag.get_action() {
                ArgAction::SetTrue => toml::Value::Boolean(true),
                ArgAction::Set if words.len() == 1 => words.remove(0),
                _ => toml::Value::Array(words),
            };
            text += &format!("{} = {value}\n", key_of(flag));
        }
    }
    Ok(text)
}
