//! The user's command, which `--run` may run several times.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::os::fd::OwnedFd;
use std::path::PathBuf;
use std::process::Stdio;

use crate::error::{Context, Result};
use crate::output::Scratch;
use crate::record::{Ending, Record, UserCommand};

/// How much of the end of a command's output is kept.
const TAIL_BYTES: u64 = 2000;

/// A command, and where it reads and writes each time that it runs.
#[derive(Debug)]
pub struct Rerun {
    pub command: UserCommand,
    /// `None` is our own standard input.
    pub input: Option<PathBuf>,
    /// For both of its outputs. With `None`, only their end is kept.
    pub output: Option<OwnedFd>,
}

pub struct Run {
    pub ending: Ending,
    pub record: Record,
    pub last_output: Vec<u8>,
}

impl Rerun {
    pub fn record(&self) -> Result<Run> {
        let scratch = Scratch::new()?;
        let log = scratch.spare_path();
        let output = match &self.output {
            Some(output) => output.try_clone(),
            None => File::create(&log).map(OwnedFd::from),
        };
        let output = output.at(&self.command.program, "run it")?;
        let input = match &self.input {
            Some(path) => Stdio::from(File::open(path).at(path, "open it")?),
            None => Stdio::inherit(),
        };
        let (ending, record) = self.command.record(&scratch.spare_path(), input, output)?;
        Ok(Run {
            ending,
            record,
            last_output: File::open(&log).and_then(tail).unwrap_or_default(),
        })
    }
}

fn tail(mut file: File) -> std::io::Result<Vec<u8>> {
    let start = file.metadata()?.len().saturating_sub(TAIL_BYTES);
    file.seek(SeekFrom::Start(start))?;
    let mut bytes = Vec::new();
    file.take(TAIL_BYTES).read_to_end(&mut bytes)?;
    Ok(bytes)
}
