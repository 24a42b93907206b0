//! The command line of the patchelf front, with the output and the exit statuses of patchelf 0.19.

mod flags;

pub use flags::Patchelf;

use std::ffi::OsString;
use std::process::ExitCode;

use clap::error::{ContextKind, ErrorKind};
use clap::{CommandFactory, Parser};

use super::console::Console;
use crate::command::{FrontFile, FrontJob, FrontProblem};
use crate::error::{Error, Result};
use crate::report::os_abi;
use crate::text::show;

pub fn main(arguments: &[OsString]) -> ExitCode {
    let console = Console::new(false);
    let outcome = match Patchelf::try_parse_from(arguments) {
        Ok(patchelf) => patchelf.run(&console),
        Err(error) if error.kind() == ErrorKind::UnknownArgument => Err(unknown_option(&error)),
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

fn unknown_option(error: &clap::Error) -> Error {
    let flag = error.get(ContextKind::InvalidArg).map(ToString::to_string);
    let mut known = Vec::new();
    for argument in Patchelf::command().get_arguments() {
        known.extend(argument.get_long().map(|long| format!("--{long}")));
    }
    Error::of(FrontProblem::UnknownOption {
        flag: show(&flag.unwrap_or_default()),
        known,
    })
}

impl Patchelf {
    pub fn run(&self, console: &Console) -> Result<ExitCode> {
        if self.version {
            let version = env!("CARGO_PKG_VERSION");
            console.print(format!("patchelf 0.19.0+elfisolate.{version}\n").as_bytes())?;
            return Ok(ExitCode::SUCCESS);
        }
        let job = self.job()?;
        for path in &self.files {
            if self.debug {
                eprintln!("patching ELF file '{}'", show(path));
            }
            let file = FrontFile::open(path)?;
            self.print(&job, &file, console)?;
            job.run(path)?;
        }
        Ok(ExitCode::SUCCESS)
    }

    fn print(&self, job: &FrontJob, file: &FrontFile, console: &Console) -> Result<()> {
        if self.print_interpreter {
            console.print_data(&show(file.interpreter()?))?;
        }
        if self.print_os_abi {
            console.print_data(&show(&os_abi::name(file.headers.os_abi)))?;
        }
        if self.print_soname
            && let Some(soname) = file.soname()?
        {
            console.print_data(&show(soname))?;
        }
        // patchelf sets the interpreter at this point, so it prints no more of a file that has none.
        if job.changes.attributes.interpreter.is_some() {
            file.interpreter()?;
        }
        if self.print_rpath {
            console.print_data(&show(file.search_path()?))?;
        }
        if self.print_execstack {
            console.print(match file.headers.stack {
                Some(stack) if stack.is_executable => b"execstack: X\n",
                Some(_) => b"execstack: -\n",
                None => b"execstack: ?\n",
            })?;
        }
        if self.print_needed {
            for name in file.needed()? {
                console.print_data(&show(name))?;
            }
        }
        Ok(())
    }
}
