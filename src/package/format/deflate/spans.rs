//! A deflate stream, read as runs of blocks that start and end on whole bytes.
//!
//! This is `miniz_oxide`'s inflater. `flate2`'s is faster, but does not tell at which bit a block ends.

use std::io::{self, BufRead};

use miniz_oxide::inflate::TINFLStatus;
use miniz_oxide::inflate::core::{DecompressorOxide, decompress, inflate_flags};

/// How far back deflate can refer.
pub(super) const WINDOW: usize = 32 << 10;

/// A span is no shorter, so that the work on each does not add up, and no longer, since it is held in memory.
const LEAST_PLAIN: usize = 64 << 10;
const MOST_BYTES: usize = 8 << 20;
const FLAGS: u32 = inflate_flags::TINFL_FLAG_HAS_MORE_INPUT
    | inflate_flags::TINFL_FLAG_USING_NON_WRAPPING_OUTPUT_BUF
    | inflate_flags::TINFL_FLAG_STOP_ON_BLOCK_BOUNDARY;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(in crate::package::format) enum Framing {
    /// One stream, as in a zip file.
    Bare,
    /// Any number, each with a header and a checksum. Unpacking has compared those.
    Gzip,
}

#[derive(Clone, Copy, PartialEq)]
enum Position {
    BeforeStream,
    /// At the start of a block, on a whole byte.
    Seam,
    Elsewhere,
    End,
}

pub(super) struct Spans<R> {
    source: R,
    framing: Framing,
    inflater: Box<DecompressorOxide>,
    position: Position,
    /// The window, then the span's plain bytes, then room for more.
    buffer: Vec<u8>,
    start: usize,
    end: usize,
    compressed: Vec<u8>,
    /// Whether the span runs from seam to seam.
    is_whole: bool,
}

impl<R: BufRead> Spans<R> {
    pub fn new(source: R, framing: Framing) -> Self {
        Self {
            source,
            framing,
            inflater: Box::default(),
            position: Position::BeforeStream,
            buffer: vec![0; MOST_BYTES],
            start: 0,
            end: 0,
            compressed: Vec::new(),
            is_whole: false,
        }
    }

    /// The plain bytes before the span, to which it may refer.
    pub fn window(&self) -> &[u8] {
        &self.buffer[..self.start]
    }

    /// Empty only at the end.
    pub fn plain(&self) -> &[u8] {
        &self.buffer[self.start..self.end]
    }

    /// The span as it is stored, if that can stand in another stream. One that ends its own cannot.
    pub fn compressed(&self) -> Option<&[u8]> {
        self.is_whole.then_some(&self.compressed)
    }

    pub fn advance(&mut self) -> io::Result<()> {
        self.start = self.end.min(WINDOW);
        self.buffer.copy_within(self.end - self.start..self.end, 0);
        self.end = self.start;
        while self.end == self.start && self.position != Position::End {
            if self.position == Position::BeforeStream {
                self.begin_stream()?;
            } else {
                self.read_span()?;
            }
        }
        Ok(())
    }

    fn begin_stream(&mut self) -> io::Result<()> {
        self.position = Position::Seam;
        self.inflater.init();
        if self.framing == Framing::Bare {
            return Ok(());
        }
        if !skip_zeros(&mut self.source)? {
            self.position = Position::End;
            return Ok(());
        }
        // Making a decoder reads the header, and no more.
        match flate2::bufread::GzDecoder::new(&mut self.source).header() {
            Some(_) => Ok(()),
            None => Err(io::ErrorKind::InvalidData.into()),
        }
    }

    fn read_span(&mut self) -> io::Result<()> {
        let starts_at_seam = self.position == Position::Seam;
        self.compressed.clear();
        loop {
            self.position = self.inflate()?;
            let is_seam = self.position == Position::Seam;
            self.is_whole = starts_at_seam && is_seam;
            let is_full = self.end == MOST_BYTES || self.compressed.len() > MOST_BYTES;
            let has_ended = matches!(self.position, Position::BeforeStream | Position::End);
            if is_full || has_ended || is_seam && self.end - self.start >= LEAST_PLAIN {
                return Ok(());
            }
        }
    }

    /// Goes on to the end of a block, of the input at hand, or of the buffer.
    fn inflate(&mut self) -> io::Result<Position> {
        let input = self.source.fill_buf()?;
        let (status, read, written) =
            decompress(&mut self.inflater, input, &mut self.buffer, self.end, FLAGS);
        if input.is_empty() && status == TINFLStatus::NeedsMoreInput {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        self.compressed.extend(&input[..read]);
        self.source.consume(read);
        self.end += written;
        match status {
            TINFLStatus::BlockBoundary => match self.inflater.block_boundary_state() {
                Some(boundary) if boundary.num_bits == 0 => Ok(Position::Seam),
                _ => Ok(Position::Elsewhere),
            },
            TINFLStatus::NeedsMoreInput | TINFLStatus::HasMoreOutput => Ok(Position::Elsewhere),
            TINFLStatus::Done if self.framing == Framing::Bare => Ok(Position::End),
            TINFLStatus::Done => {
                let mut checksum_and_size = [0; 8];
                self.source.read_exact(&mut checksum_and_size)?;
                Ok(Position::BeforeStream)
            }
            _ => Err(io::ErrorKind::InvalidData.into()),
        }
    }
}

/// Returns whether anything follows them.
pub(in crate::package::format) fn skip_zeros(source: &mut impl BufRead) -> io::Result<bool> {
    loop {
        let bytes = source.fill_buf()?;
        let zeros = bytes.iter().take_while(|&&byte| byte == 0).count();
        if zeros == 0 {
            return Ok(!bytes.is_empty());
        }
        source.consume(zeros);
    }
}
