//! `set-stack`.

use clap::{ArgGroup, Args};

use super::args::EditArgs;
use crate::command::EditJob;
use crate::edit::Attributes;
use crate::error::Result;
use crate::plan::Edit;

/// Clear or set a file's request for an executable stack
///
/// From glibc 2.41, dlopen refuses a library that asks for an executable stack. Most that ask do so only because an
/// assembly file lacked a note. One that takes the address of a nested function, in GNU C or Fortran, does need it.
#[derive(Args)]
#[command(group(ArgGroup::new("rights").required(true)))]
#[command(after_help = "Example:\n  elfisolate set-stack --no-exec --in-place libmylib.so")]
pub struct SetStack {
    /// Do not ask for an executable stack
    #[arg(long, group = "rights")]
    no_exec: bool,
    /// Ask for an executable stack
    #[arg(long, group = "rights")]
    exec: bool,
    #[command(flatten)]
    edit: EditArgs,
}

impl SetStack {
    pub fn job(self) -> Result<EditJob> {
        let attributes = Attributes {
            has_executable_stack: Some(self.exec),
            ..Attributes::default()
        };
        self.edit
            .job("set-stack", vec![Edit::Attributes(attributes)])
    }
}
