//! The editing commands, and `apply`, which makes several of them as one.

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{ArgMatches, Args, Command, FromArgMatches, Subcommand};

use super::args::{EditArgs, cause_of};
use super::console::Console;
use super::recipe::{self, Line, Recipe};
use super::run::{RunArgs, as_judge};
use super::{
    add_version, apply_script, fuse, hide, report, set_interpreter, set_needed, set_runpath,
    set_soname, set_stack, stub,
};
use crate::command::EditJob;
use crate::error::Result;
use crate::output::Scratch;

#[derive(Subcommand)]
pub enum EditCommand {
    Hide(hide::Hide),
    /// Link a dependency such as libLLVM into the library that uses it, and hide its symbols
    ///
    /// Where `hide` would write a private copy of a dependency, `fuse` links it in, so there is one file to ship. That
    /// file has the input's SONAME, exports and versions, and can take its place. With nothing to link in, this is
    /// `hide`. It takes x86_64 and aarch64 libraries.
    #[command(after_help = fuse::EXAMPLES)]
    Fuse(fuse::Fuse),
    Stub(stub::Stub),
    Rename(hide::Rename),
    AddVersion(add_version::AddVersion),
    ApplyScript(apply_script::ApplyScript),
    SetSoname(set_soname::SetSoname),
    SetRunpath(set_runpath::SetRunpath),
    SetNeeded(set_needed::SetNeeded),
    SetStack(set_stack::SetStack),
    SetInterpreter(set_interpreter::SetInterpreter),
}

/// Make the edits of a recipe, in order, with one check and one repack
///
/// A recipe is a TOML file with an [[edit]] table for each edit: its `command`, and that command's long flags as keys.
/// Any editing command prints its own with --print-recipe. If one edit fails, nothing is written.
#[derive(Args)]
#[command(
    after_help = "Example:\n  elfisolate apply --recipe isolate.toml dist/*.whl -o wheelhouse/"
)]
#[command(mut_arg("print_recipe", |flag| flag.hide(true)))]
pub struct Apply {
    /// The recipe [default: elfisolate.toml, or else [tool.elfisolate] in pyproject.toml]
    #[arg(long, value_name = "FILE")]
    recipe: Option<PathBuf>,
    #[command(flatten)]
    edit: EditArgs,
}

impl EditCommand {
    pub fn job(self) -> Result<EditJob> {
        match self {
            Self::Hide(hide) => hide.job(),
            Self::Fuse(fuse) => fuse.job(),
            Self::Stub(stub) => stub.job(),
            Self::Rename(rename) => rename.job(),
            Self::AddVersion(add_version) => add_version.job(),
            Self::ApplyScript(apply_script) => apply_script.job(),
            Self::SetSoname(set_soname) => set_soname.job(),
            Self::SetRunpath(set_runpath) => set_runpath.job(),
            Self::SetNeeded(set_needed) => set_needed.job(),
            Self::SetStack(set_stack) => set_stack.job(),
            Self::SetInterpreter(set_interpreter) => set_interpreter.job(),
        }
    }

    fn parser() -> Command {
        let mut parser = Self::augment_subcommands(Command::new("elfisolate").no_binary_name(true));
        parser.build();
        parser
    }
}

impl Apply {
    pub fn job(self) -> Result<EditJob> {
        let recipe = Recipe::open(self.recipe)?;
        let parser = EditCommand::parser();
        let mut own = Self::augment_args(Command::new("apply"));
        own.build();
        let commands: Vec<&Command> = parser
            .get_subcommands()
            .filter(|it| it.get_name() != "help")
            .collect();
        let (top, lines) = recipe.lines(&own, &commands)?;
        let rejected = |line: &Line, error: clap::Error| recipe.rejected(line, cause_of(&error));

        let mut job = self.edit.job("apply", Vec::new())?;
        let matches = own.try_get_matches_from(&top.words);
        let for_all = matches.and_then(|matches| Self::from_arg_matches(&matches));
        let mut for_all = for_all
            .map_err(|error| rejected(&top, error))?
            .edit
            .job("apply", Vec::new())?;
        let filter = std::mem::take(&mut for_all.common.filter);
        job.common.filter.include.extend(filter.include);
        job.common.filter.exclude.extend(filter.exclude);
        job.request.allow_empty |= for_all.request.allow_empty;
        job.then(for_all)?;
        for line in &lines {
            let matches = parser.clone().try_get_matches_from(&line.words);
            let command = matches.and_then(|matches| EditCommand::from_arg_matches(&matches));
            let edit = command.map_err(|error| rejected(line, error))?.job();
            let added = edit.and_then(|edit| edit.request.validate().and_then(|()| job.then(edit)));
            added.map_err(|error| match error.file() {
                Some(_) => error,
                None => recipe.rejected(line, error.cause()),
            })?;
        }
        Ok(job)
    }
}

/// The recipe that does what these editing commands do. Each starts with the command's name.
pub fn recipe_of(lines: &[Vec<OsString>]) -> Result<String> {
    let parser = EditCommand::parser();
    let mut parsed = Vec::new();
    for words in lines {
        let matches = parser.clone().try_get_matches_from(words);
        parsed.push(matches.map_err(|error| super::args::bad_arguments(&error))?);
    }
    let own = parsed.iter().filter_map(|matches| {
        let (name, own) = matches.subcommand()?;
        Some((parser.find_subcommand(name)?, own))
    });
    recipe::print(&Vec::from_iter(own))
}

/// `arguments` is the whole command line, and `matches` those of the command.
pub fn run(
    mut job: EditJob,
    matches: &ArgMatches,
    arguments: &[OsString],
    console: &Console,
) -> Result<ExitCode> {
    if matches.get_flag("print_recipe") {
        job.request.validate()?;
        console.print(recipe_of(&[arguments[1..].to_vec()])?.as_bytes())?;
        return Ok(ExitCode::SUCCESS);
    }
    let running = RunArgs::from_arg_matches(matches).unwrap_or_else(|error| error.exit());
    let report = match running.take_trial(&mut job.common.inputs, arguments)? {
        Some(command) => {
            let scratch = Scratch::new()?;
            job.run_with_trial(&as_judge(command, &scratch)?, console)?
        }
        None => job.run(console)?,
    };
    console.report_done(&report, report::render, &report::warnings(&report.warnings));
    Ok(ExitCode::SUCCESS)
}
