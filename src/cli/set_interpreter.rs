//! `set-interpreter`.

use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;

use clap::Args;
use clap::builder::{NonEmptyStringValueParser, TypedValueParser};

use super::args::EditArgs;
use crate::command::EditJob;
use crate::edit::Attributes;
use crate::error::Result;
use crate::plan::Edit;

/// Give programs another dynamic loader
///
/// Libraries have none, and stay as they are. It warns if the new loader would not find a program's libraries.
#[derive(Args)]
#[command(
    after_help = "Example:\n  elfisolate set-interpreter /lib64/ld-linux-x86-64.so.2 --in-place bin/"
)]
pub struct SetInterpreter {
    /// The loader's path, where the programs will run
    #[arg(value_parser = NonEmptyStringValueParser::new().map(OsString::from))]
    loader: OsString,
    #[command(flatten)]
    edit: EditArgs,
}

impl SetInterpreter {
    pub fn job(self) -> Result<EditJob> {
        let attributes = Attributes {
            interpreter: Some(self.loader.into_vec()),
            ..Attributes::default()
        };
        self.edit
            .job("set-interpreter", vec![Edit::Attributes(attributes)])
    }
}
