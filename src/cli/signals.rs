//! An interrupt, or a mapped file that shrinks, must leave nothing staged behind.

use std::sync::atomic::{AtomicBool, AtomicI32, Ordering};

use signal_hook::consts::{SIGBUS, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGXFSZ};
use signal_hook::iterator::Signals;
use signal_hook::low_level;

use crate::{elf, output, record};

static IS_DEFERRED: AtomicBool = AtomicBool::new(false);
static DEFERRED_SIGNAL: AtomicI32 = AtomicI32::new(0);

/// From now on, the first signal only makes the user's command fail, so that what is on trial can
/// be rolled back. `end_if_signalled` must follow.
pub fn defer() {
    IS_DEFERRED.store(true, Ordering::SeqCst);
}

pub fn end_if_signalled() {
    match DEFERRED_SIGNAL.load(Ordering::SeqCst) {
        0 => {}
        signal => end(signal),
    }
}

pub fn watch() {
    elf::release_bus_error();
    let ignored = ignored_signals();
    let wanted = [SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGXFSZ]
        .into_iter()
        .filter(|signal| ignored >> (signal - 1) & 1 == 0);
    let Ok(mut signals) = Signals::new(wanted.chain([SIGBUS])) else {
        return;
    };
    _ = std::thread::Builder::new().spawn(move || {
        // Once SIGXFSZ is caught, the write fails with an error like any other.
        for (earlier, signal) in signals
            .forever()
            .filter(|&signal| signal != SIGXFSZ)
            .enumerate()
        {
            if earlier == 0 && signal != SIGBUS && IS_DEFERRED.load(Ordering::SeqCst) {
                DEFERRED_SIGNAL.store(signal, Ordering::SeqCst);
                record::interrupt();
                continue;
            }
            // After the commit the work is done, and only a second signal cuts the report short.
            output::abandon(|| end(signal));
            if earlier > 0 {
                end(signal);
            }
        }
    });
}

/// The thread that hit SIGBUS repeats its read until this ends the process.
fn end(signal: i32) {
    record::end_command();
    if signal != SIGBUS {
        _ = low_level::emulate_default_handler(signal);
    }
    let error = output::has_changed(&elf::shrunken_files().pop().unwrap_or("an input".into()));
    anstream::eprintln!("error: {error}");
    low_level::exit(2);
}

/// What nohup, or a shell's `&`, has told us to ignore: a bit for each signal.
fn ignored_signals() -> u64 {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    status
        .lines()
        .find_map(|line| u64::from_str_radix(line.strip_prefix("SigIgn:")?.trim(), 16).ok())
        .unwrap_or(0)
}
