//! `--run`, which `check`, `fix` and the edits share.

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use clap::Args;
use clap::builder::{OsStringValueParser, TypedValueParser};

use super::signals;
use crate::command::{Rerun, SavedInput, UsageProblem};
use crate::error::{Error, Result};
use crate::output::Scratch;
use crate::paths;
use crate::record::UserCommand;

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(120);

#[derive(Args, Clone)]
pub struct RunArgs {
    /// Run the command that follows --, and examine the libraries that it really loads
    #[arg(long, help_heading = "Running")]
    run: bool,
    /// End the command after this long, and count that as a hang [default: 120]
    #[arg(long, value_name = "SECONDS", requires = "run", value_parser = seconds, help_heading = "Running")]
    timeout: Option<Duration>,
}

impl RunArgs {
    /// For an edit, whose positional arguments are its inputs and then, after `--`, the command.
    pub fn take_trial(
        &self,
        words: &mut Vec<PathBuf>,
        all: &[OsString],
    ) -> Result<Option<UserCommand>> {
        if !self.run {
            return Ok(None);
        }
        let length = all.iter().skip_while(|word| *word != "--").skip(1).count();
        if length == 0 || length >= words.len() {
            return Err(Error::of(UsageProblem::RunWithoutCommand));
        }
        self.take_command(&mut words.split_off(words.len() - length))
    }

    /// Under `--run`, the positional arguments are the command.
    pub fn take_command(&self, words: &mut Vec<PathBuf>) -> Result<Option<UserCommand>> {
        if !self.run {
            refuse_command(words)?;
            return Ok(None);
        }
        let mut words = words.drain(..).map(PathBuf::into_os_string);
        Ok(words.next().map(|program| UserCommand {
            program,
            arguments: words.collect(),
            timeout: self.timeout.unwrap_or(DEFAULT_TIMEOUT),
        }))
    }
}

/// For a command that judges an edit: each run gets the same input, and an interrupt waits for the edit to be taken back.
pub fn as_judge(command: UserCommand, scratch: &Scratch) -> Result<Rerun> {
    let input = SavedInput::start(scratch)?;
    signals::defer();
    Ok(Rerun {
        command,
        input,
        output: None,
    })
}

/// `fix python job.py` lacks `--run`, and "check the path" would not tell the user so.
fn refuse_command(words: &[PathBuf]) -> Result<()> {
    let Some(first) = words.first().filter(|first| !first.exists()) else {
        return Ok(());
    };
    let mut places = paths::on_path(first).into_iter();
    match places.find(|place| place.is_file()) {
        Some(program) => Err(Error::about(
            first,
            UsageProblem::CommandWithoutRun(program),
        )),
        None => Ok(()),
    }
}

/// Unlike a path, a command's argument may be empty.
pub fn any_word() -> impl TypedValueParser<Value = PathBuf> {
    OsStringValueParser::new().map(PathBuf::from)
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let number = text.parse().ok();
    let duration = number.and_then(|number| Duration::try_from_secs_f64(number).ok());
    duration
        .filter(|duration| !duration.is_zero())
        .ok_or("give a number of seconds above 0")
}
