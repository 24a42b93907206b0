//! The user's command, which `--run` may run several times.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::os::fd::OwnedFd;
use std::path::Path;
use std::process::Stdio;
use std::sync::mpsc;
use std::time::Duration;

use super::saved_input::SavedInput;
use crate::error::{Context, Result};
use crate::output::{Scratch, undo};
use crate::record::{Ending, Record, UserCommand};

/// How much of the end of a command's output is kept.
const TAIL_BYTES: u64 = 64 << 10;
/// How often new output is looked for.
const GLANCE: Duration = Duration::from_millis(20);

/// A command, and where it reads and writes each time that it runs.
#[derive(Debug)]
pub struct Rerun {
    pub command: UserCommand,
    /// `None` is our own standard input.
    pub input: Option<SavedInput>,
    /// For both of its outputs. Their end is kept in any case.
    pub output: Option<OwnedFd>,
}

pub struct Run {
    pub ending: Ending,
    pub record: Record,
    pub last_output: Vec<u8>,
}

impl Rerun {
    /// A run that met no other run's edit on trial. What such a run shows may be untrue a moment later.
    pub(super) fn record_settled(&self) -> Result<Run> {
        loop {
            let run = self.record()?;
            let trials = undo::Trials::around(run.record.paths());
            if trials.is_empty() {
                return Ok(run);
            }
            trials.wait_or_roll_back()?;
        }
    }

    pub fn record(&self) -> Result<Run> {
        let scratch = Scratch::new()?;
        let log = scratch.spare_path();
        File::create(&log).at(&self.command.program, "run it")?;
        let input = match &self.input {
            Some(saved) => saved.open().at("standard input", "pass it on")?,
            None => Stdio::inherit(),
        };
        let (is_running, has_ended) = mpsc::channel();
        let (ending, record) = std::thread::scope(|scope| {
            if let Some(shown) = &self.output {
                let log = &log;
                scope.spawn(move || pass_on(log, shown, &has_ended));
            }
            let _until_here: mpsc::Sender<()> = is_running;
            self.command.record(&scratch.spare_path(), input, &log)
        })?;
        Ok(Run {
            ending,
            record,
            last_output: File::open(&log).and_then(tail).unwrap_or_default(),
        })
    }
}

/// Shows the output as it comes.
fn pass_on(log: &Path, shown: &OwnedFd, has_ended: &mpsc::Receiver<()>) -> std::io::Result<()> {
    let (mut log, mut shown) = (File::open(log)?, File::from(shown.try_clone()?));
    loop {
        let is_last = has_ended.recv_timeout(GLANCE) != Err(mpsc::RecvTimeoutError::Timeout);
        let new = log.metadata()?.len().saturating_sub(log.stream_position()?);
        std::io::copy(&mut (&log).take(new), &mut shown)?;
        if is_last {
            return Ok(());
        }
    }
}

fn tail(mut file: File) -> std::io::Result<Vec<u8>> {
    let start = file.metadata()?.len().saturating_sub(TAIL_BYTES);
    file.seek(SeekFrom::Start(start))?;
    let mut bytes = Vec::new();
    file.take(TAIL_BYTES).read_to_end(&mut bytes)?;
    Ok(bytes)
}
