//! What goes into an assembler, and what comes out.

use foldhash::HashMap;

use crate::write::stub::code::{Place, Routine};
use crate::write::synth::{Convention, Frame};

pub const ENTRY_SIZE: u64 = 32;

/// `resolve(slot, return address)` gives the address at which a call goes on.
pub const RESOLVE: &str = "resolve";

pub struct Source<'a> {
    /// The address of the code, which starts with the entries.
    pub start: u64,
    pub entries: usize,
    pub routines: &'a [Routine],
    /// Is asked for all but routines.
    pub address_of: &'a dyn Fn(&Place) -> u64,
}

pub struct Text {
    pub bytes: Vec<u8>,
    pub convention: Convention,
    pub frames: Vec<Frame>,
    pub routines: HashMap<&'static str, u64>,
}
