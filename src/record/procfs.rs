//! What /proc tells of processes and threads. One that has just ended tells nothing.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use foldhash::HashMap;
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use rustix::process::WaitOptions;

use crate::text::path_of;

pub fn path(id: Pid, entry: &str) -> PathBuf {
    format!("/proc/{id}/{entry}").into()
}

/// One line of the status file, without its label.
pub fn status(id: Pid, label: &str) -> Option<String> {
    let text = fs::read(path(id, "status")).ok()?;
    let text = String::from_utf8_lossy(&text);
    let mut lines = text.lines();
    let value = lines.find_map(|line| line.strip_prefix(label)?.strip_prefix(':'))?;
    Some(value.trim().to_owned())
}

/// `Tgid`, `PPid` or `TracerPid`.
pub fn relative(id: Pid, label: &str) -> Option<Pid> {
    status(id, label)?.parse().ok().map(Pid::from_raw)
}

/// `SigPnd` has the signals that wait for a thread, and `ShdPnd` those for its process.
pub fn has_signal(id: Pid, label: &str, signal: Signal) -> bool {
    let mask = status(id, label).and_then(|mask| u64::from_str_radix(&mask, 16).ok());
    mask.is_some_and(|mask| mask >> (signal as i32 - 1) & 1 == 1)
}

fn ids_in(folder: &Path) -> impl Iterator<Item = Pid> + use<> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok().map(Pid::from_raw))
}

pub fn threads(process: Pid) -> Vec<Pid> {
    ids_in(&path(process, "task")).collect()
}

pub fn children(process: Pid) -> Vec<Pid> {
    let mut children = Vec::new();
    if !Path::new("/proc/thread-self/children").exists() {
        // Not every kernel keeps the lists.
        children
            .extend(ids_in("/proc".as_ref()).filter(|&id| relative(id, "PPid") == Some(process)));
    }
    for thread in threads(process) {
        let list = fs::read_to_string(path(process, &format!("task/{thread}/children")));
        let list = list.unwrap_or_default();
        children.extend(
            list.split_whitespace()
                .flat_map(str::parse)
                .map(Pid::from_raw),
        );
    }
    children
}

/// Root in a container has no such right, as a rule.
pub fn may_trace_anyone() -> bool {
    const CAP_SYS_PTRACE: u32 = 19;
    let rights = status(Pid::this(), "CapEff").and_then(|mask| u64::from_str_radix(&mask, 16).ok());
    rights.is_some_and(|mask| mask >> CAP_SYS_PTRACE & 1 == 1)
}

/// Kills all that descends from us, but for these children.
///
/// The command shares our process group, so that it can read the terminal and hears Ctrl-C. Its
/// processes are therefore found by descent: the children of each one that dies become ours.
pub fn end_descendants(spared: &[Pid]) {
    let started = Instant::now();
    while started.elapsed() < Duration::from_secs(5) {
        while let Ok(Some(_)) = rustix::process::wait(WaitOptions::NOHANG) {}
        let mut left = children(Pid::this());
        left.retain(|child| !spared.contains(child));
        if left.is_empty() {
            return;
        }
        for child in left {
            _ = kill(child, Signal::SIGKILL);
        }
        std::thread::sleep(Duration::from_millis(2));
    }
}

/// The path by which we reach what a process calls `name`, after its `cd` or chroot.
pub fn absolute(id: Pid, name: &[u8]) -> PathBuf {
    let (base, rest) = match name.strip_prefix(b"/") {
        Some(rest) => ("root", rest),
        None => ("cwd", name),
    };
    let base = path(id, base).read_link().unwrap_or_else(|_| "/".into());
    base.join(path_of(rest)).components().collect()
}

/// The file that is mapped at an address.
pub fn file_at(id: Pid, address: u64) -> Option<PathBuf> {
    let maps = fs::read(path(id, "maps")).ok()?;
    maps.split(|&byte| byte == b'\n').find_map(|line| {
        let range = line.split(|&byte| byte == b' ').next()?;
        let (start, end) = str::from_utf8(range).ok()?.split_once('-')?;
        let range = u64::from_str_radix(start, 16).ok()?..u64::from_str_radix(end, 16).ok()?;
        let name = &line[memchr::memchr(b'/', line)?..];
        range.contains(&address).then(|| path_of(name).to_owned())
    })
}

/// What the kernel told a 64-bit program as it began.
pub fn auxiliary_vector(id: Pid) -> HashMap<u64, u64> {
    let bytes = fs::read(path(id, "auxv")).unwrap_or_default();
    let (words, _) = bytes.as_chunks();
    let (pairs, _) = words.as_chunks();
    let pairs = pairs.iter();
    pairs
        .map(|&[key, value]| (u64::from_ne_bytes(key), u64::from_ne_bytes(value)))
        .collect()
}
