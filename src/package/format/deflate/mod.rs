//! Deflate, the compression of wheels and `.tar.gz`, without compressing again what did not change.
//!
//! An edit changes a few megabytes of tables in a library of hundreds, and compressing is five times slower than
//! decompressing. But a deflate stream is a row of blocks, and a block depends only on the 32 KiB of plain bytes
//! before it. Where those and its own plain bytes are the same in the new stream, its compressed bytes are too.
//!
//! Blocks start at any bit. About one in eight starts on a whole byte, so `spans` cuts the old stream there, and a
//! span can be copied as bytes. `Splicer` walks both streams, and `write` compresses what lies between the copies.

mod spans;
#[cfg(test)]
mod tests;
mod write;

pub(super) use spans::{Framing, skip_zeros};
pub(super) use write::{Deflater, Totals};

use std::io::{self, BufRead, Read, Write};
use std::ops::Range;

use super::recoder::Recoder;
use spans::Spans;

pub(super) struct Splicer<'a, R, W> {
    old: Spans<R>,
    new: &'a mut Deflater<W>,
    /// How much of the current span has been passed.
    offset: usize,
}

impl<'a, R: BufRead, W: Write> Splicer<'a, R, W> {
    pub fn new(old: R, framing: Framing, new: &'a mut Deflater<W>) -> Self {
        Self {
            old: Spans::new(old, framing),
            new,
            offset: 0,
        }
    }

    /// Passes at most `len` old bytes, all of one span. Returns where they are in it, which is empty at the end.
    fn step(&mut self, len: u64) -> io::Result<Range<usize>> {
        if len > 0 && self.offset == self.old.plain().len() {
            self.old.advance()?;
            self.offset = 0;
        }
        let start = self.offset;
        self.offset += len.min((self.old.plain().len() - start) as u64) as usize;
        Ok(start..self.offset)
    }

    /// Writes a part of the current span, with its old compressed bytes if it is the whole.
    fn keep(&mut self, part: Range<usize>) -> io::Result<()> {
        let plain = self.old.plain();
        match self.old.compressed() {
            Some(compressed)
                if part.len() == plain.len() && self.new.ends_with(self.old.window()) =>
            {
                self.new.write_compressed(plain, compressed)
            }
            _ => self.new.write_all(&plain[part]),
        }
    }
}

impl<R: BufRead, W: Write> Recoder for Splicer<'_, R, W> {
    fn copy(&mut self, len: u64) -> io::Result<u64> {
        let mut done = 0;
        loop {
            let part = self.step(len - done)?;
            if part.is_empty() {
                return Ok(done);
            }
            done += part.len() as u64;
            self.keep(part)?;
        }
    }

    fn replace(&mut self, mut len: u64, content: &mut dyn Read) -> io::Result<()> {
        let mut new = Vec::new();
        loop {
            let part = self.step(len)?;
            if part.is_empty() {
                return io::copy(content, self.new).map(drop);
            }
            len -= part.len() as u64;
            new.clear();
            content.take(part.len() as u64).read_to_end(&mut new)?;
            if new == self.old.plain()[part.clone()] {
                self.keep(part)?;
            } else {
                self.new.write_all(&new)?;
            }
        }
    }
}
