//! What did a command load and look up? Nothing else in the crate runs anything.
//!
//! The command runs under ptrace, with breakpoints at the loader's debugger hook and at the entries
//! of dlopen, dlsym and their kin. A call's arguments are read at its entry, and its result at a
//! breakpoint on its return address. The stack is never changed, so dlopen sees its real caller and
//! searches that caller's RUNPATH. System calls are not stopped, which is why it costs little.
//!
//! **Why ptrace.** LD_DEBUG keeps a descriptor in the process, and writes over whatever file takes
//! its number. An audit library needs none, but the audit interface has no word of dlopen's flags
//! or of a dlsym that fails. It is also lost under `env -i`, musl has none, and it would have to be
//! built for the command's libc. ptrace has none of these gaps, and adds no file, descriptor or
//! variable to the process.
//!
//! **Its danger** is a breakpoint that outlives the tracer: the next dlopen would die of SIGTRAP.
//! So the tracer is a small process of its own, the *keeper*, which only SIGKILL ends. When the
//! command is over, or we are killed, it takes the breakpoints out and lets go. It also lets go of
//! a process that cannot work while it is traced: a debugger, a leak check, a set-ID program.
//!
//! | file | its job |
//! |---|---|
//! | `data` | the record |
//! | `command`, `keeper` | our side and the keeper's side of one run |
//! | `tracer` | threads, forks, execs and signals |
//! | `calls`, `crash` | from a stop at a breakpoint, or at a signal, to the record |
//! | `objects`, `memory` | what one address space has loaded; its bytes and breakpoints |
//! | `cpu`, `procfs` | registers and instructions; what /proc tells |

mod command;
mod data;
mod procfs;

#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
mod calls;
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
mod cpu;
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
mod crash;
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
mod keeper;
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
mod memory;
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
mod objects;
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
mod tracer;

pub use command::{UserCommand, end_command, interrupt};
pub use data::{Ending, Event, Failure, FileId, Gap, Open, Outcome, Problem, Process, Record};
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
pub use keeper::play_part;

/// No keeper is ever started on other machines.
#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
pub fn play_part(_: &[std::ffi::OsString]) -> Option<std::process::ExitCode> {
    None
}
