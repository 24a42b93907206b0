//! Our standard input, for a command that runs several times.
//!
//! `python < job.py` must read its script in every run, or the second would pass by doing nothing. A pipe may be
//! slow, or stay open for ever as in CI. So each run gets what has come so far, then what follows, and an end
//! only when the pipe has one.

use std::fs::File;
use std::io::{self, IsTerminal, Read};
use std::os::fd::AsFd;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;

use nix::poll::{PollFd, PollFlags, poll};

use crate::error::{Context, Result};
use crate::limits;
use crate::output::Scratch;

const KEEPING: &str = "keep it for each run";
const GLANCE_MILLISECONDS: u8 = 10;

#[derive(Debug, Clone)]
pub struct SavedInput {
    path: PathBuf,
    is_whole: Arc<AtomicBool>,
}

impl SavedInput {
    /// `None` for a terminal, which each run reads itself.
    pub fn start(scratch: &Scratch) -> Result<Option<Self>> {
        if io::stdin().is_terminal() {
            return Ok(None);
        }
        let path = scratch.spare_path();
        let mut copy = File::create(&path).at(&path, "create it")?;
        let is_whole = Arc::new(AtomicBool::new(false));
        let saved = Self {
            path,
            is_whole: Arc::clone(&is_whole),
        };
        if Path::new("/proc/self/fd/0").is_file() {
            io::copy(&mut io::stdin(), &mut copy).at("standard input", KEEPING)?;
            is_whole.store(true, Ordering::SeqCst);
        } else {
            let saving = thread::Builder::new().spawn(move || {
                // The limit is for `yes |`, which has no end either.
                let copied = io::copy(&mut io::stdin().take(limits::TEXT_BYTES), &mut copy);
                is_whole.store(copied.ok() != Some(limits::TEXT_BYTES), Ordering::SeqCst);
            });
            saving.at("standard input", KEEPING)?;
        }
        Ok(Some(saved))
    }

    pub(super) fn open(&self) -> io::Result<Stdio> {
        let mut saved = File::open(&self.path)?;
        if self.is_whole.load(Ordering::SeqCst) {
            return Ok(saved.into());
        }
        let (input, mut feed) = io::pipe()?;
        let is_whole = Arc::clone(&self.is_whole);
        thread::Builder::new().spawn(move || -> io::Result<()> {
            loop {
                let is_last = is_whole.load(Ordering::SeqCst);
                io::copy(&mut saved, &mut feed)?;
                // With no event asked for, it tells only that the command has closed its end.
                let mut pipe = [PollFd::new(feed.as_fd(), PollFlags::empty())];
                if is_last || poll(&mut pipe, GLANCE_MILLISECONDS).is_ok_and(|events| events > 0) {
                    return Ok(());
                }
            }
        })?;
        Ok(input.into())
    }
}
