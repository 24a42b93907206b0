//! The process that really runs: a command under the loader's own trace, as load orders.
//!
//! No reading of files shows that TensorFlow's Python code asks for RTLD_GLOBAL. The trace has each
//! file, its order and its scope, it survives a crash, and it costs next to nothing because it
//! leaves out the bindings. The model works those out.

mod line;
mod locate;
mod parse;
mod record;

pub use locate::locate;
pub use parse::{LastCall, Trace};
pub use record::{Ending, UserCommand, end_command};
