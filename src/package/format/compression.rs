//! The compressed streams around a tarball.

use std::io::{self, BufRead, BufReader, Read, Write};

use super::deflate::{Deflater, Framing, Splicer, skip_zeros};
use super::recoder::Recoder;
use crate::package::content::BUFFER;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(in crate::package) enum Compression {
    None,
    Gzip,
    Zstd,
    Xz,
    Bzip2,
}

/// `zstd --long=31`, the most there is. Only the part of a window that is used takes memory.
const ZSTD_WINDOW_LOG: u32 = 31;
/// An xz thread holds about 150 MB.
const MOST_THREADS: usize = 8;

/// Decompresses all, and compresses all.
struct Whole<'a, R> {
    old: R,
    new: &'a mut dyn Write,
}

impl<R: Read> Recoder for Whole<'_, R> {
    fn copy(&mut self, len: u64) -> io::Result<u64> {
        io::copy(&mut (&mut self.old).take(len), self.new)
    }

    fn replace(&mut self, len: u64, content: &mut dyn Read) -> io::Result<()> {
        io::copy(&mut (&mut self.old).take(len), &mut io::sink())?;
        io::copy(content, self.new).map(drop)
    }
}

impl Compression {
    pub(super) fn of(bytes: &[u8]) -> Self {
        match bytes {
            [0x1f, 0x8b, ..] => Self::Gzip,
            [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => Self::Zstd,
            [0xfd, b'7', b'z', b'X', b'Z', ..] => Self::Xz,
            [b'B', b'Z', b'h', ..] => Self::Bzip2,
            _ => Self::None,
        }
    }

    pub(super) fn decode<'a>(self, source: impl Read + 'a) -> impl Read + 'a {
        let streams = Streams {
            compression: self,
            state: State::Between(BufReader::with_capacity(BUFFER, source)),
        };
        BufReader::with_capacity(BUFFER, streams)
    }

    /// Writes `source` to `out` as `edit` changes it, compressed with `to`.
    pub(super) fn recode(
        self,
        source: impl Read,
        to: Self,
        out: &mut dyn Write,
        edit: impl FnOnce(&mut dyn Recoder) -> io::Result<()>,
    ) -> io::Result<()> {
        if (self, to) == (Self::Gzip, Self::Gzip) {
            let source = BufReader::with_capacity(BUFFER, source);
            return gzip(out, |new| {
                edit(&mut Splicer::new(source, Framing::Gzip, new))
            });
        }
        let old = self.decode(source);
        to.encode(out, |new| edit(&mut Whole { old, new }))
    }

    /// Compresses what `fill` writes. The bytes are the same at any number of threads.
    fn encode(
        self,
        out: &mut dyn Write,
        fill: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> io::Result<()> {
        let threads = rayon::current_num_threads().min(MOST_THREADS) as u32;
        match self {
            Self::None => fill(out),
            Self::Gzip => gzip(out, |deflater| fill(deflater)),
            Self::Zstd => {
                let mut encoder = zstd::Encoder::new(out, 9)?;
                encoder.include_checksum(true)?;
                encoder.multithread(threads)?;
                fill(&mut encoder)?;
                encoder.finish().map(drop)
            }
            Self::Xz => {
                let stream = liblzma::stream::MtStreamBuilder::new()
                    .preset(6)
                    .check(liblzma::stream::Check::Crc64)
                    .threads(threads)
                    .encoder()?;
                let mut encoder = liblzma::write::XzEncoder::new_stream(out, stream);
                fill(&mut encoder)?;
                encoder.finish().map(drop)
            }
            // One stream, on one core: some conda installers stop at the end of the first.
            Self::Bzip2 => {
                let mut encoder = bzip2::write::BzEncoder::new(out, bzip2::Compression::best());
                fill(&mut encoder)?;
                encoder.finish().map(drop)
            }
        }
    }
}

fn gzip(
    out: &mut dyn Write,
    fill: impl FnOnce(&mut Deflater<&mut dyn Write>) -> io::Result<()>,
) -> io::Result<()> {
    // Deflate, with no name and no time, from an unknown system.
    out.write_all(&[0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 0, 0xff])?;
    let mut deflater = Deflater::new(&mut *out as &mut dyn Write);
    fill(&mut deflater)?;
    let totals = deflater.finish()?;
    out.write_all(&totals.crc32.to_le_bytes())?;
    out.write_all(&(totals.size as u32).to_le_bytes())
}

/// Reads one stream after another, as `cat a.gz b.gz` joins them, and skips the zeros with which bsdtar pads them.
struct Streams<R: BufRead> {
    compression: Compression,
    state: State<R>,
}

enum State<R: BufRead> {
    Between(R),
    Plain(R),
    Gzip(Box<flate2::bufread::GzDecoder<R>>),
    Zstd(zstd::Decoder<'static, R>),
    Xz(liblzma::bufread::XzDecoder<R>),
    Bzip2(bzip2::bufread::BzDecoder<R>),
    Ended,
}

impl<R: BufRead> Streams<R> {
    fn begin(&self, mut source: R) -> io::Result<State<R>> {
        if self.compression != Compression::None && !skip_zeros(&mut source)? {
            return Ok(State::Ended);
        }
        Ok(match self.compression {
            Compression::None => State::Plain(source),
            Compression::Gzip => State::Gzip(Box::new(flate2::bufread::GzDecoder::new(source))),
            Compression::Zstd => {
                let mut decoder = zstd::Decoder::with_buffer(source)?.single_frame();
                decoder.window_log_max(ZSTD_WINDOW_LOG)?;
                State::Zstd(decoder)
            }
            Compression::Xz => {
                let stream = liblzma::stream::Stream::new_stream_decoder(u64::MAX, 0)?;
                State::Xz(liblzma::bufread::XzDecoder::new_stream(source, stream))
            }
            Compression::Bzip2 => State::Bzip2(bzip2::bufread::BzDecoder::new(source)),
        })
    }

    fn advance(&mut self) -> io::Result<()> {
        self.state = match std::mem::replace(&mut self.state, State::Ended) {
            State::Between(source) => self.begin(source)?,
            State::Gzip(decoder) => State::Between(decoder.into_inner()),
            State::Zstd(decoder) => State::Between(decoder.finish()),
            State::Xz(decoder) => State::Between(decoder.into_inner()),
            State::Bzip2(decoder) => State::Between(decoder.into_inner()),
            State::Plain(_) | State::Ended => State::Ended,
        };
        Ok(())
    }
}

impl<R: BufRead> Read for Streams<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            let len = match &mut self.state {
                State::Ended => return Ok(0),
                State::Between(_) => 0,
                State::Plain(source) => source.read(buffer)?,
                State::Gzip(decoder) => decoder.read(buffer)?,
                State::Zstd(decoder) => decoder.read(buffer)?,
                State::Xz(decoder) => decoder.read(buffer)?,
                State::Bzip2(decoder) => decoder.read(buffer)?,
            };
            if len > 0 || buffer.is_empty() {
                return Ok(len);
            }
            self.advance()?;
        }
    }
}
