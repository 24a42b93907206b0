//! The command line. Only this layer prints.

mod add_version;
mod apply_script;
mod args;
mod check;
mod console;
mod cure_recipe;
mod diff;
mod edits;
mod findings;
mod fix;
mod fixes;
mod fuse;
mod generate;
mod hide;
mod inspect;
mod patchelf;
mod recipe;
mod report;
mod run;
mod set_interpreter;
mod set_needed;
mod set_runpath;
mod set_soname;
mod set_stack;
mod signals;
mod stub;
mod undo;

use std::ffi::OsString;
use std::path::Path;
use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

use crate::error::Result;
use crate::limits;
use console::Console;

/// Isolates the symbols of finished ELF libraries, so that two copies of LLVM, or of any library, can share a process
#[derive(Parser)]
#[command(
    name = "elfisolate",
    version,
    max_term_width = 110,
    after_help = "\
Examples:

If two packages crash together, give `fix` the command that fails. It edits the installed files:
  elfisolate fix --run -- python -c 'import a, b'

If you ship a library, a folder or a package, isolate it. Edited copies go to ./isolated/:
  elfisolate inspect libmy.so                       # see what it bundles
  elfisolate hide --origin llvm libmy.so            # hide its LLVM, or give it a private libLLVM
  elfisolate fuse --origin llvm libmy.so            # or link libLLVM into it, to ship one file
  elfisolate check isolated/libmy.so libother.so    # confirm that the two no longer clash

Exit status: 0 done; 1 a fault was found, nothing was selected, or the edit was unsafe; 2 bad usage, bad input or \
I/O. Unless it is 0, nothing was written."
)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    #[command(flatten)]
    Edit(Box<edits::EditCommand>),
    Apply(edits::Apply),
    Fix(fix::Fix),
    Undo(undo::Undo),
    Check(check::Check),
    Inspect(inspect::Inspect),
    Diff(diff::Diff),
    Patchelf(patchelf::Patchelf),
    Manual(generate::Manual),
    Completions(generate::Completions),
}

/// Runs the `elfisolate` command. It is public for the binary's sake alone, and no part of the API.
pub fn main() -> ExitCode {
    let arguments: Vec<OsString> = std::env::args_os().collect();
    if let Some(status) = crate::record::play_part(&arguments) {
        return status;
    }
    signals::watch();
    _ = rayon::ThreadPoolBuilder::new()
        .stack_size(limits::STACK_BYTES)
        .build_global();
    // The front has patchelf's own exit statuses, for usage errors too.
    if arguments
        .first()
        .is_some_and(|name| Path::new(name).file_name() == Some("patchelf".as_ref()))
    {
        return patchelf::main(&arguments);
    } else if arguments.get(1).is_some_and(|word| word == "patchelf") {
        return patchelf::main(&arguments[1..]);
    }
    let matches = match Cli::command().try_get_matches_from(&arguments) {
        Ok(matches) => matches,
        Err(error) if error.use_stderr() && arguments.iter().any(|word| word == "--json") => {
            return Console::new(true).fail(&args::bad_arguments(&error));
        }
        Err(error) => error.exit(),
    };
    let cli = Cli::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    let own = matches.subcommand().map_or(&matches, |(_, own)| own);
    let console = Console::new(own.try_get_one("json").ok().flatten() == Some(&true));
    run(cli.command, own, &arguments, &console).unwrap_or_else(|error| {
        let status = console.fail(&error);
        signals::end_if_signalled();
        status
    })
}

fn run(
    command: Command,
    matches: &clap::ArgMatches,
    arguments: &[OsString],
    console: &Console,
) -> Result<ExitCode> {
    let job = match command {
        Command::Inspect(inspect) => return inspect.run(console),
        Command::Check(check) => return check.run(matches, console),
        Command::Fix(fix) => return fix.run(console),
        Command::Undo(undo) => return undo.run(console),
        Command::Diff(diff) => return diff.run(console),
        Command::Patchelf(patchelf) => return patchelf.run(console),
        Command::Manual(manual) => return manual.run(Cli::command()),
        Command::Completions(completions) => return completions.run(Cli::command(), console),
        Command::Edit(edit) => edit.job()?,
        Command::Apply(apply) => apply.job()?,
    };
    edits::run(job, matches, arguments, console)
}
