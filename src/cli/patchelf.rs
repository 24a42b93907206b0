//! The patchelf front: the flags that packaging tools use, with patchelf 0.19's behaviour.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::error::{ContextKind, ErrorKind};
use clap::{CommandFactory, Parser};

use super::console::Console;
use crate::command::{Common, Destination, EditJob, facts_of};
use crate::error::{Context, Error, Result};
use crate::plan::{Edit, NeededChange, PathChange, PathKind, Request, SonameChange};
use crate::progress::Silent;
use crate::text::{list, path_of, show};

/// Stand in for patchelf
///
/// It does the same when the binary is named patchelf. Each file is edited alone and in place, by replacing it.
/// Errors exit 1.
#[derive(Parser)]
#[command(
    name = "patchelf",
    args_override_self = true,
    disable_version_flag = true
)]
#[command(
    after_help = "Example:\n  elfisolate patchelf --force-rpath --set-rpath '$ORIGIN' --set-soname libx-1.so libx.so"
)]
pub struct Patchelf {
    /// Print the SONAME
    #[arg(long)]
    print_soname: bool,
    /// Print the search path
    #[arg(long)]
    print_rpath: bool,
    /// Print the needed libraries
    #[arg(long)]
    print_needed: bool,
    /// Set the SONAME
    #[arg(long, value_name = "SONAME", allow_hyphen_values = true)]
    set_soname: Option<OsString>,
    /// Set the search path, as a RUNPATH
    #[arg(
        long,
        value_name = "PATHS",
        allow_hyphen_values = true,
        conflicts_with = "add_rpath"
    )]
    set_rpath: Option<OsString>,
    /// Append to the search path
    #[arg(long, value_name = "PATHS", allow_hyphen_values = true)]
    add_rpath: Option<OsString>,
    /// Remove the search path
    #[arg(long)]
    remove_rpath: bool,
    /// Write an RPATH, not a RUNPATH
    #[arg(long)]
    force_rpath: bool,
    /// Need LIB, before the others
    #[arg(long, value_name = "LIB", allow_hyphen_values = true)]
    add_needed: Vec<OsString>,
    /// No longer need LIB
    #[arg(long, value_name = "LIB", allow_hyphen_values = true)]
    remove_needed: Vec<OsString>,
    /// Need NEW in the place of OLD
    #[arg(long, num_args = 2, value_names = ["OLD", "NEW"], allow_hyphen_values = true)]
    replace_needed: Vec<OsString>,
    /// Align an added segment to at least SIZE
    #[arg(long, value_name = "SIZE")]
    page_size: Option<u32>,
    /// Write here, and leave the input as it is
    #[arg(long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Print the version, in patchelf's form
    #[arg(long)]
    version: bool,
    /// The files to edit
    #[arg(value_name = "FILE", required_unless_present = "version")]
    files: Vec<PathBuf>,
}

pub fn main(arguments: &[OsString]) -> ExitCode {
    let console = Console::new(false);
    let outcome = match Patchelf::try_parse_from(arguments) {
        Ok(patchelf) => patchelf.run(&console),
        Err(error) if error.kind() == ErrorKind::UnknownArgument => {
            let flag = error
                .get(ContextKind::InvalidArg)
                .map(ToString::to_string)
                .unwrap_or_default();
            let known = list(
                Patchelf::command()
                    .get_arguments()
                    .filter_map(|argument| Some(format!("--{}", argument.get_long()?))),
            );
            Err(Error::usage(
                format!("the patchelf option {} is not supported", show(&flag)),
                format!("use patchelf itself for it; these work: {known}"),
            ))
        }
        Err(error) => {
            _ = error.print();
            return u8::from(error.use_stderr()).into();
        }
    };
    outcome.unwrap_or_else(|error| {
        console.fail(&error);
        ExitCode::FAILURE
    })
}

/// A value, or with `@` before it the content of that file.
fn value(word: &OsString) -> Result<Vec<u8>> {
    let word = word.clone().into_vec();
    let Some(path) = word.strip_prefix(b"@").map(path_of) else {
        return Ok(word);
    };
    let content = std::fs::read(path).at(path, "read it")?;
    if content.contains(&0) {
        Err(Error::input(
            path,
            "holds a NUL byte, which no name can",
            "name a text file after @",
        ))
    } else {
        Ok(content)
    }
}

impl Patchelf {
    pub fn run(&self, console: &Console) -> Result<ExitCode> {
        if self.version {
            return console
                .print(
                    format!("patchelf 0.19.0+elfisolate.{}\n", env!("CARGO_PKG_VERSION"))
                        .as_bytes(),
                )
                .map(|()| ExitCode::SUCCESS);
        } else if self
            .output
            .as_ref()
            .is_some_and(|path| self.files.len() > 1 || path.is_dir())
        {
            return Err(Error::usage(
                "--output takes one input, and names a file",
                "call it once for each file",
            ));
        } else if self.page_size.is_some_and(|size| !size.is_power_of_two()) {
            return Err(Error::usage(
                "--page-size is not a power of two",
                "give 4096, 16384 or 65536",
            ));
        }
        let request = Request {
            edits: self.edits()?,
            verbatim: true,
            page_size: self.page_size.unwrap_or(0).into(),
            ..Request::default()
        };
        for file in &self.files {
            self.print(file, console)?;
            let destination = match &self.output {
                Some(path) if crate::paths::resolve(path) != crate::paths::resolve(file) => {
                    Destination::Path(crate::paths::resolve(path))
                }
                _ if request.edits.is_empty() => continue,
                _ => Destination::InPlace,
            };
            let common = Common {
                inputs: vec![file.clone()],
                ..Common::default()
            };
            EditJob {
                command: "patchelf",
                common,
                request: request.clone(),
                destination,
                ..EditJob::default()
            }
            .run(&Silent)?;
        }
        Ok(ExitCode::SUCCESS)
    }

    /// Prints what the file has before the edit. This also turns away folders and archives.
    fn print(&self, file: &Path, console: &Console) -> Result<()> {
        let facts = facts_of(file)?;
        let soname = facts.soname.filter(|_| self.print_soname);
        let path = self
            .print_rpath
            .then(|| facts.runpath.or(facts.rpath).unwrap_or_default());
        let lines = soname
            .into_iter()
            .chain(path)
            .chain(facts.needed.into_iter().filter(|_| self.print_needed));
        lines
            .into_iter()
            .try_for_each(|line| console.print_data(&line))
    }

    fn edits(&self) -> Result<Vec<Edit>> {
        let mut edits = Vec::new();
        if let Some(name) = &self.set_soname {
            edits.push(Edit::Soname {
                change: SonameChange::Name(value(name)?),
                only: Vec::new(),
            });
        }
        let change = match (&self.set_rpath, &self.add_rpath) {
            _ if self.remove_rpath => Some(PathChange::Clear),
            (Some(list), _) => Some(PathChange::Set(value(list)?)),
            (_, Some(list)) => Some(PathChange::Add(value(list)?)),
            _ => None,
        };
        let kind = Some(if self.force_rpath {
            PathKind::Rpath
        } else {
            PathKind::Runpath
        });
        edits.extend(change.map(|change| Edit::SearchPath { change, kind }));

        let values = |words: &[OsString]| words.iter().map(value).collect::<Result<Vec<_>>>();
        edits.extend(
            values(&self.remove_needed)?
                .into_iter()
                .map(NeededChange::Remove)
                .map(Edit::Needed),
        );
        let pairs: BTreeMap<_, _> = values(&self.replace_needed)?
            .chunks_exact(2)
            .map(|pair| (pair[0].clone(), pair[1].clone()))
            .collect();
        edits.extend(
            (!pairs.is_empty())
                .then(|| Edit::Needed(NeededChange::Replace(pairs.into_iter().collect()))),
        );
        // They come first, sorted by name.
        let added: BTreeSet<_> = values(&self.add_needed)?.into_iter().collect();
        edits.extend(
            added
                .into_iter()
                .rev()
                .map(NeededChange::Prepend)
                .map(Edit::Needed),
        );
        Ok(edits)
    }
}
