//! A large table is handed over in pieces as it is made. Those of libLLVM and comgr come to 25 MB,
//! and fresh memory for them would cost more time than making them does.

use crate::error::Result;

/// Pieces end at multiples of this in the file, so that the kernel can give them large pages.
const PIECE: u64 = 256 << 10;

/// Takes bytes for an offset of the fused file.
pub type Sink<'a> = &'a (dyn Fn(u64, &[u8]) -> Result<()> + Sync);

pub(super) struct Stream<'a> {
    sink: Sink<'a>,
    /// The offset of the first pending byte.
    next: u64,
    pending: Vec<u8>,
    /// The sink's first failure. `finish` reports it.
    outcome: Result<()>,
}

impl<'a> Stream<'a> {
    pub fn new(sink: Sink<'a>, offset: u64) -> Self {
        Self {
            sink,
            next: offset,
            pending: Vec::new(),
            outcome: Ok(()),
        }
    }

    #[inline]
    pub fn push(&mut self, bytes: &[u8]) {
        self.pending.extend_from_slice(bytes);
        let end = self.next + self.pending.len() as u64;
        let boundary = end - end % PIECE;
        if boundary > self.next {
            self.give((boundary - self.next) as usize);
        }
    }

    pub fn finish(mut self) -> Result<()> {
        self.give(self.pending.len());
        self.outcome
    }

    fn give(&mut self, len: usize) {
        if self.outcome.is_ok() {
            self.outcome = (self.sink)(self.next, &self.pending[..len]);
        }
        self.pending.drain(..len);
        self.next += len as u64;
    }
}
