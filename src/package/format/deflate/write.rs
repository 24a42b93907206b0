//! Deflate on every core, with the same bytes at any number of them.
//!
//! The input is cut into pieces of a fixed size. Each is compressed by itself, with the end of the one before as its
//! dictionary, and ends on a byte boundary. Joined, they are one ordinary stream, a few bytes a piece longer.

use std::collections::VecDeque;
use std::io::{self, Write};
use std::thread::JoinHandle;

use flate2::{Compress, FlushCompress, Status};

use super::spans::WINDOW;

const PIECE: usize = 1 << 20;
/// Each piece in flight holds about 2 MB.
const MOST_THREADS: usize = 16;

pub(in crate::package::format) struct Deflater<W> {
    out: W,
    /// The dictionary, and then the piece that is being filled.
    buffer: Vec<u8>,
    dictionary: usize,
    in_flight: VecDeque<Piece>,
    checksum: crc32fast::Hasher,
    totals: Totals,
}

enum Piece {
    Compressing(JoinHandle<io::Result<Vec<u8>>>),
    Ready(Vec<u8>),
}

#[derive(Default, Clone, Copy)]
pub(in crate::package::format) struct Totals {
    pub crc32: u32,
    pub size: u64,
    pub compressed: u64,
}

impl<W: Write> Deflater<W> {
    pub fn new(out: W) -> Self {
        Self {
            out,
            buffer: Vec::new(),
            dictionary: 0,
            in_flight: VecDeque::new(),
            checksum: crc32fast::Hasher::new(),
            totals: Totals::default(),
        }
    }

    pub fn finish(mut self) -> io::Result<Totals> {
        let last = compress(&self.buffer, self.dictionary, FlushCompress::Finish)?;
        self.wait_until(0)?;
        self.emit(&last)?;
        self.totals.crc32 = self.checksum.finalize();
        Ok(self.totals)
    }

    /// Whether these are the latest plain bytes. It knows of no more than the window.
    pub(super) fn ends_with(&self, plain: &[u8]) -> bool {
        self.buffer.ends_with(plain)
    }

    /// Writes `plain` as the blocks `compressed`, which must mean that here, and end on a whole byte.
    pub(super) fn write_compressed(&mut self, plain: &[u8], compressed: &[u8]) -> io::Result<()> {
        if self.buffer.len() > self.dictionary {
            self.start_piece()?;
        }
        self.make_room()?;
        self.in_flight.push_back(Piece::Ready(compressed.to_vec()));
        self.count(plain);
        self.buffer.extend(window_of(plain));
        self.buffer = window_of(&self.buffer).to_vec();
        self.dictionary = self.buffer.len();
        Ok(())
    }

    fn count(&mut self, plain: &[u8]) {
        self.checksum.update(plain);
        self.totals.size += plain.len() as u64;
    }

    /// It leaves one more piece in flight than there are cores, so that none idles while the oldest is awaited.
    fn make_room(&mut self) -> io::Result<()> {
        self.wait_until(rayon::current_num_threads().min(MOST_THREADS))
    }

    fn start_piece(&mut self) -> io::Result<()> {
        self.make_room()?;
        let mut next = Vec::with_capacity(WINDOW + PIECE);
        next.extend(window_of(&self.buffer));
        let dictionary = std::mem::replace(&mut self.dictionary, next.len());
        let piece = std::mem::replace(&mut self.buffer, next);
        let thread = std::thread::Builder::new()
            .spawn(move || compress(&piece, dictionary, FlushCompress::Sync))?;
        self.in_flight.push_back(Piece::Compressing(thread));
        Ok(())
    }

    /// Writes the oldest pieces, until so many are left.
    fn wait_until(&mut self, left: usize) -> io::Result<()> {
        while self.in_flight.len() > left
            && let Some(oldest) = self.in_flight.pop_front()
        {
            let piece = match oldest {
                Piece::Compressing(thread) => {
                    thread.join().unwrap_or(Err(io::ErrorKind::Other.into()))?
                }
                Piece::Ready(piece) => piece,
            };
            self.emit(&piece)?;
        }
        Ok(())
    }

    fn emit(&mut self, piece: &[u8]) -> io::Result<()> {
        self.totals.compressed += piece.len() as u64;
        self.out.write_all(piece)
    }
}

impl<W: Write> Write for Deflater<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.buffer.len() == self.dictionary + PIECE {
            self.start_piece()?;
        }
        let room = self.dictionary + PIECE - self.buffer.len();
        let taken = &bytes[..bytes.len().min(room)];
        self.buffer.extend(taken);
        self.count(taken);
        Ok(taken.len())
    }

    /// Does nothing: where the pieces end must not depend on the caller.
    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn window_of(plain: &[u8]) -> &[u8] {
    &plain[plain.len().saturating_sub(WINDOW)..]
}

fn compress(buffer: &[u8], dictionary: usize, flush: FlushCompress) -> io::Result<Vec<u8>> {
    let (dictionary, piece) = buffer.split_at(dictionary);
    let mut compressor = Compress::new(flate2::Compression::default(), false);
    if !dictionary.is_empty() {
        compressor.set_dictionary(dictionary)?;
    }
    // More than deflate can make of any input, so one call does it all.
    let mut out = Vec::with_capacity(piece.len() + piece.len() / 4 + 1024);
    let status = compressor.compress_vec(piece, &mut out, flush)?;
    let is_whole = compressor.total_in() == piece.len() as u64 && out.len() < out.capacity();
    if status == Status::BufError || !is_whole {
        return Err(io::Error::other("deflate stopped short"));
    }
    Ok(out)
}
