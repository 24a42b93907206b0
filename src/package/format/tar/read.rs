//! The members of a tar stream, each with where it lies.
//!
//! The `tar` crate reads a header's fields. We walk the stream ourselves, since its walk splits pax records at
//! newlines, which an extended attribute may hold, and knows none of the three pax forms of a sparse file.

use std::collections::VecDeque;
use std::io::{self, Read};
use std::ops::Range;

use tar::{EntryType, GnuExtSparseHeader, GnuSparseHeader, Header};

pub(super) const BLOCK: u64 = 512;
/// The most that one member's headers may take: they are held in memory.
const HEADER_BYTES: u64 = 16 << 20;

/// A member's header, with what the extension headers before it add.
pub(super) struct Head {
    pub header: Header,
    pub name: Vec<u8>,
    pub link: Vec<u8>,
    pub pax: Vec<Record>,
    /// Where its first header is in the stream.
    pub start: u64,
    /// With the holes of a sparse file.
    pub size: u64,
}

#[derive(Clone)]
pub(super) struct Record {
    pub key: Vec<u8>,
    pub value: Vec<u8>,
}

/// Reading gives the content of the current member.
pub(super) struct Reader<R> {
    source: io::Take<R>,
    limit: u64,
    /// Where the current member ends, with its padding.
    end: u64,
    /// The parts of the member that are stored and still to be read. The rest of it is zeros.
    runs: VecDeque<Range<u64>>,
    offset: u64,
    size: u64,
    is_no_tar: bool,
}

#[derive(Default)]
struct Extensions {
    pax: Vec<Record>,
    name: Option<Vec<u8>>,
    link: Option<Vec<u8>>,
    start: Option<u64>,
}

impl Extensions {
    fn get(&self, key: &str) -> Option<&[u8]> {
        let record = self.pax.iter().rfind(|record| record.key == key.as_bytes());
        record
            .map(|record| &record.value[..])
            .filter(|value| !value.is_empty())
    }
}

fn malformed(what: &str) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, what)
}

impl<R: Read> Reader<R> {
    /// It reads no more than `limit` bytes.
    pub fn new(source: R, limit: u64) -> Self {
        Self {
            source: source.take(limit),
            limit,
            end: 0,
            runs: VecDeque::new(),
            offset: 0,
            size: 0,
            is_no_tar: false,
        }
    }

    pub fn position(&self) -> u64 {
        self.limit - self.source.limit()
    }

    pub fn is_at_limit(&self) -> bool {
        self.source.limit() == 0
    }

    /// Whether its very first block is no header.
    pub fn is_no_tar(&self) -> bool {
        self.is_no_tar
    }

    pub fn end_of_member(&self) -> u64 {
        self.end
    }

    /// Goes on past an end mark, since `cat a.tar b.tar` puts members there. `None` once the stream is drained.
    pub fn next_member(&mut self) -> io::Result<Option<Head>> {
        self.skip_to(self.end)?;
        let mut extensions = Extensions::default();
        let mut is_past_end = false;
        loop {
            let position = self.position();
            let mut block = Vec::with_capacity(BLOCK as usize);
            (&mut self.source).take(BLOCK).read_to_end(&mut block)?;
            if extensions.start.is_none() && block.iter().all(|&byte| byte == 0) {
                if block.is_empty() {
                    return Ok(None);
                }
                is_past_end = true;
                continue;
            }
            let Some(header) = checked_header(&block) else {
                if !is_past_end {
                    self.is_no_tar = position == 0;
                    return Err(malformed("a header is cut off, or has a wrong checksum"));
                }
                // No reader looks at what follows the end. A compressed stream's checksum comes after it.
                io::copy(&mut self.source, &mut io::sink())?;
                return Ok(None);
            };
            is_past_end = false;
            let start = extensions.start.unwrap_or(position);
            match header.entry_type().as_byte() {
                b'x' | b'X' => extensions
                    .pax
                    .extend(records(&self.extension(&header, start)?)?),
                b'L' => extensions.name = Some(until_nul(self.extension(&header, start)?)),
                b'K' => extensions.link = Some(until_nul(self.extension(&header, start)?)),
                // `tar --label` leaves its size blank.
                b'V' if extensions.start.is_none() => {
                    self.header_bytes(header.entry_size().unwrap_or(0), start)?;
                    continue;
                }
                b'g' if extensions.start.is_none() => {
                    self.extension(&header, start)?;
                    continue;
                }
                b'g' => return Err(malformed("a global header parts a member from its name")),
                _ => return self.begin(header, extensions, start).map(Some),
            }
            extensions.start = Some(start);
        }
    }

    fn skip_to(&mut self, position: u64) -> io::Result<()> {
        let len = position.saturating_sub(self.position());
        if io::copy(&mut (&mut self.source).take(len), &mut io::sink())? < len {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        Ok(())
    }

    /// Bytes that belong to the headers of the member at `start`.
    fn header_bytes(&mut self, len: u64, start: u64) -> io::Result<Vec<u8>> {
        if len.saturating_add(self.position() - start) > HEADER_BYTES {
            return Err(malformed("the headers of a member take more than 16 MiB"));
        }
        let mut bytes = vec![0; len.next_multiple_of(BLOCK) as usize];
        self.source.read_exact(&mut bytes)?;
        bytes.truncate(len as usize);
        Ok(bytes)
    }

    fn extension(&mut self, header: &Header, start: u64) -> io::Result<Vec<u8>> {
        self.header_bytes(header.entry_size()?, start)
    }

    fn begin(&mut self, header: Header, extensions: Extensions, start: u64) -> io::Result<Head> {
        let mut map = None;
        if header.entry_type() == EntryType::GNUSparse {
            map = Some(self.gnu_map(&header, start)?);
        }
        let stored = match extensions.get("size") {
            _ if has_no_content(header.entry_type()) => 0,
            Some(size) => number(size)?,
            None => header.entry_size()?,
        };
        let data_end = self.position().saturating_add(stored);
        self.end = data_end.checked_next_multiple_of(BLOCK).unwrap_or(u64::MAX);
        if map.is_none() {
            map = self.pax_map(&extensions, start)?;
        }
        let stored = data_end.checked_sub(self.position());
        let stored = stored.ok_or_else(|| malformed("a sparse map is longer than its member"))?;
        let map = map.unwrap_or(Map {
            size: stored,
            numbers: vec![0, stored],
        });
        self.runs = map.runs(stored)?;
        self.offset = 0;
        self.size = map.size;

        let name = extensions.get("GNU.sparse.name").or(extensions.get("path"));
        let name = name.or(extensions.name.as_deref());
        let link = extensions.get("linkpath").or(extensions.link.as_deref());
        let own_link = header.link_name_bytes().unwrap_or_default();
        Ok(Head {
            name: name.unwrap_or(&header.path_bytes()).to_vec(),
            link: link.unwrap_or(&own_link).to_vec(),
            header,
            pax: extensions.pax,
            start,
            size: map.size,
        })
    }

    /// GNU's own format has four runs in the header, and the rest in blocks after it.
    fn gnu_map(&mut self, header: &Header, start: u64) -> io::Result<Map> {
        let gnu = header.as_gnu();
        let gnu = gnu.ok_or_else(|| malformed("a sparse member has no GNU header"))?;
        let mut map = Map {
            size: gnu.real_size()?,
            numbers: Vec::new(),
        };
        map.push_gnu(&gnu.sparse)?;
        let mut is_extended = gnu.is_extended();
        while is_extended {
            let mut more = GnuExtSparseHeader::new();
            let block = self.header_bytes(BLOCK, start)?;
            more.as_mut_bytes().copy_from_slice(&block);
            map.push_gnu(more.sparse())?;
            is_extended = more.is_extended();
        }
        Ok(map)
    }

    /// Version 0.0 has two records for each run, 0.1 one record for all, and 1.0 lines before the content.
    fn pax_map(&mut self, extensions: &Extensions, start: u64) -> io::Result<Option<Map>> {
        let size = extensions.get("GNU.sparse.realsize");
        let Some(size) = size.or(extensions.get("GNU.sparse.size")) else {
            return Ok(None);
        };
        let mut numbers = Vec::new();
        if extensions.get("GNU.sparse.major") == Some(b"1") {
            numbers = self.leading_map(start)?;
        } else if let Some(list) = extensions.get("GNU.sparse.map") {
            for digits in list.split(|&byte| byte == b',') {
                numbers.push(number(digits)?);
            }
        } else {
            for Record { key, value } in &extensions.pax {
                if key == b"GNU.sparse.offset" || key == b"GNU.sparse.numbytes" {
                    numbers.push(number(value)?);
                }
            }
        }
        let size = number(size)?;
        Ok(Some(Map { size, numbers }))
    }

    /// The count of runs, and then two numbers for each, a line apiece.
    fn leading_map(&mut self, start: u64) -> io::Result<Vec<u64>> {
        let mut numbers: Vec<u64> = Vec::new();
        let mut digits = Vec::new();
        loop {
            for byte in self.header_bytes(BLOCK, start)? {
                if byte != b'\n' {
                    digits.push(byte);
                    continue;
                }
                numbers.push(number(&std::mem::take(&mut digits))?);
                if numbers.len() as u64 - 1 == numbers[0].saturating_mul(2) {
                    return Ok(numbers.split_off(1));
                }
            }
        }
    }
}

impl<R: Read> Read for Reader<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.runs.front().is_some_and(|run| run.end <= self.offset) {
            self.runs.pop_front();
        }
        let run = self.runs.front().cloned().unwrap_or(self.size..self.size);
        let is_hole = self.offset < run.start;
        let left = if is_hole { run.start } else { run.end } - self.offset;
        let mut len = left.min(buffer.len() as u64) as usize;
        if is_hole {
            buffer[..len].fill(0);
        } else if len > 0 {
            len = self.source.read(&mut buffer[..len])?;
            if len == 0 {
                return Err(io::ErrorKind::UnexpectedEof.into());
            }
        }
        self.offset += len as u64;
        Ok(len)
    }
}

/// Which parts of a file are stored.
struct Map {
    size: u64,
    /// The offset and the length of each.
    numbers: Vec<u64>,
}

impl Map {
    fn push_gnu(&mut self, runs: &[GnuSparseHeader]) -> io::Result<()> {
        for run in runs.iter().filter(|run| !run.is_empty()) {
            self.numbers.extend([run.offset()?, run.length()?]);
        }
        Ok(())
    }

    fn runs(&self, stored: u64) -> io::Result<VecDeque<Range<u64>>> {
        let mut runs = VecDeque::new();
        let mut end = 0;
        let mut total = 0;
        for &[offset, len] in self.numbers.as_chunks().0 {
            if offset < end || offset.checked_add(len).is_none_or(|end| end > self.size) {
                return Err(malformed("the parts of a sparse member are out of order"));
            }
            end = offset + len;
            total += len;
            runs.push_back(offset..end);
        }
        if total != stored {
            return Err(malformed("a sparse map does not fit its member"));
        }
        Ok(runs)
    }
}

/// Some old tars add the bytes as signed numbers.
fn checked_header(block: &[u8]) -> Option<Header> {
    if block.len() as u64 != BLOCK {
        return None;
    }
    let header = Header::from_byte_slice(block).clone();
    let stated = i64::from(header.cksum().ok()?);
    let bytes = block[..148].iter().chain(&[b' '; 8]).chain(&block[156..]);
    let unsigned: i64 = bytes.clone().map(|&byte| i64::from(byte)).sum();
    let signed: i64 = bytes.map(|&byte| i64::from(byte as i8)).sum();
    (stated == unsigned || stated == signed).then_some(header)
}

fn has_no_content(kind: EntryType) -> bool {
    use EntryType::{Block, Char, Directory, Fifo, Link, Symlink};
    matches!(kind, Link | Symlink | Directory | Char | Block | Fifo)
}

fn until_nul(mut bytes: Vec<u8>) -> Vec<u8> {
    bytes.truncate(memchr::memchr(0, &bytes).unwrap_or(bytes.len()));
    bytes
}

fn number(digits: &[u8]) -> io::Result<u64> {
    let parsed = str::from_utf8(digits)
        .ok()
        .and_then(|text| text.parse().ok());
    parsed.ok_or_else(|| malformed("a pax record has no number where it should"))
}

/// Each is `LENGTH KEY=VALUE` and a newline. The length counts all of that.
fn records(mut bytes: &[u8]) -> io::Result<Vec<Record>> {
    let mut records = Vec::new();
    while bytes.first().is_some_and(|&byte| byte != 0) {
        let (record, len) = record(bytes).ok_or_else(|| malformed("a pax record is malformed"))?;
        records.push(record);
        bytes = &bytes[len..];
    }
    Ok(records)
}

fn record(bytes: &[u8]) -> Option<(Record, usize)> {
    let space = memchr::memchr(b' ', bytes)?;
    let len = usize::try_from(number(&bytes[..space]).ok()?).ok()?;
    let body = bytes.get(space + 1..len)?.strip_suffix(b"\n")?;
    let equals = memchr::memchr(b'=', body)?;
    let record = Record {
        key: body[..equals].to_vec(),
        value: body[equals + 1..].to_vec(),
    };
    Some((record, len))
}
