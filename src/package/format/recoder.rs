//! How an archive is edited within its compressed stream, whatever the compression.

use std::io;
use std::io::Read;

/// Makes a new stream out of an old one, front to back. Lengths are those of plain bytes.
pub(super) trait Recoder {
    /// Passes on the next `len` bytes, or as many as there are. Returns how many.
    fn copy(&mut self, len: u64) -> io::Result<u64>;

    /// Puts `content`, of any length, in the place of the next `len` bytes.
    fn replace(&mut self, len: u64, content: &mut dyn Read) -> io::Result<()>;
}
