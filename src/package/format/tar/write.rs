//! Writing one member of a tar stream, in the dialect of the header that it had.

use std::io::{self, Read, Write};

use tar::{EntryType, Header};

use super::read::{BLOCK, Head, Record};
use crate::package::content::Content;

/// Where GNU's header has its sparse map, the flag for more of it, and the real size.
const GNU_SPARSE_FIELDS: std::ops::Range<usize> = 386..495;
/// The length of a header's name, and of its link.
const NAME_FIELD: usize = 100;

pub(super) struct Member<'a> {
    header: Header,
    pax: Vec<Record>,
    /// dpkg reads GNU's long names, but no pax header.
    is_pax: bool,
    pub name: Vec<u8>,
    pub link: Vec<u8>,
    pub content: Option<&'a Content>,
}

impl<'a> Member<'a> {
    /// The same member again. It is written whole, so it is no longer sparse.
    pub fn replacing(head: &Head) -> Self {
        let mut header = head.header.clone();
        if header.entry_type() == EntryType::GNUSparse {
            header.set_entry_type(EntryType::Regular);
            header.as_mut_bytes()[GNU_SPARSE_FIELDS].fill(0);
        }
        let mut pax = head.pax.clone();
        pax.retain(|Record { key, .. }| {
            !key.starts_with(b"GNU.sparse.") && !matches!(&key[..], b"path" | b"linkpath" | b"size")
        });
        Self {
            is_pax: !head.pax.is_empty() || header.as_ustar().is_some(),
            header,
            pax,
            name: head.name.clone(),
            link: head.link.clone(),
            content: None,
        }
    }

    /// A new member, with the owner and time of its neighbour, but not its mode or its attributes.
    pub fn beside(head: &Head, kind: EntryType, mode: u32) -> Self {
        let mut member = Self::replacing(head);
        member.header.set_entry_type(kind);
        member.header.set_mode(mode);
        member.link.clear();
        member.pax.retain(|Record { key, .. }| {
            matches!(&key[..], b"mtime" | b"uid" | b"gid" | b"uname" | b"gname")
        });
        member
    }

    pub fn make_symbolic(&mut self, target: &[u8]) {
        self.header.set_entry_type(EntryType::Symlink);
        self.link = target.to_vec();
    }

    pub fn make_regular(&mut self, content: &'a Content) {
        self.header.set_entry_type(EntryType::Regular);
        self.link.clear();
        self.content = Some(content);
    }

    fn size(&self) -> io::Result<u64> {
        self.content.map_or(Ok(0), Content::size)
    }

    pub fn padded_content(&self) -> io::Result<Box<dyn Read + 'a>> {
        let Some(content) = self.content else {
            return Ok(Box::new(io::empty()));
        };
        Ok(Box::new(content.open()?.chain(padding(self.size()?))))
    }

    pub fn headers(mut self) -> io::Result<Vec<u8>> {
        let mut headers = Vec::new();
        let out = &mut headers;
        let name = std::mem::take(&mut self.name);
        let link = std::mem::take(&mut self.link);
        if !self.set_name(&name) {
            self.add_long_name(EntryType::GNULongName, &name, out)?;
        }
        if !fill(&mut self.header.as_old_mut().linkname, &link) {
            self.add_long_name(EntryType::GNULongLink, &link, out)?;
        }
        if !self.pax.is_empty() {
            let records: Vec<u8> = self.pax.iter().flat_map(encode).collect();
            write_extension(Header::new_ustar(), EntryType::XHeader, &records, out)?;
        }
        self.header.set_size(self.size()?);
        self.header.set_cksum();
        headers.extend(self.header.as_bytes());
        Ok(headers)
    }

    /// Returns whether it fits. `Header::set_path` would drop a leading `./`.
    fn set_name(&mut self, name: &[u8]) -> bool {
        let Some(ustar) = self.header.as_ustar_mut() else {
            return fill(&mut self.header.as_old_mut().name, name);
        };
        let mut slashes = memchr::memchr_iter(b'/', name);
        let slash = slashes.find(|&at| at > 0 && name.len() - at - 1 <= NAME_FIELD);
        match slash {
            Some(at) if name.len() > NAME_FIELD && at <= ustar.prefix.len() => {
                fill(&mut ustar.prefix, &name[..at]) && fill(&mut ustar.name, &name[at + 1..])
            }
            _ => fill(&mut ustar.prefix, b"") && fill(&mut ustar.name, name),
        }
    }

    fn add_long_name(
        &mut self,
        kind: EntryType,
        name: &[u8],
        out: &mut dyn Write,
    ) -> io::Result<()> {
        if !self.is_pax {
            return write_extension(Header::new_gnu(), kind, &[name, b"\0"].concat(), out);
        }
        let states_charset = self.pax.iter().any(|record| record.key == b"hdrcharset");
        if str::from_utf8(name).is_err() && !states_charset {
            self.add_record("hdrcharset", b"BINARY");
        }
        let is_link = kind == EntryType::GNULongLink;
        self.add_record(if is_link { "linkpath" } else { "path" }, name);
        Ok(())
    }

    fn add_record(&mut self, key: &str, value: &[u8]) {
        self.pax.push(Record {
            key: key.into(),
            value: value.to_vec(),
        });
    }
}

/// Puts as much of `text` in a field as fits, and returns whether that is all.
fn fill(field: &mut [u8], text: &[u8]) -> bool {
    let len = text.len().min(field.len());
    field.fill(0);
    field[..len].copy_from_slice(&text[..len]);
    len == text.len()
}

fn encode(record: &Record) -> Vec<u8> {
    let body = [b" ", &record.key[..], b"=", &record.value[..], b"\n"].concat();
    // The length counts its own digits.
    let mut len = body.len();
    while len != body.len() + len.to_string().len() {
        len += 1;
    }
    [len.to_string().into_bytes(), body].concat()
}

fn write_extension(
    mut header: Header,
    kind: EntryType,
    bytes: &[u8],
    out: &mut dyn Write,
) -> io::Result<()> {
    let name = match kind {
        EntryType::XHeader => "././@PaxHeader",
        _ => "././@LongLink",
    };
    fill(&mut header.as_old_mut().name, name.as_bytes());
    header.set_entry_type(kind);
    header.set_mode(0o644);
    header.set_uid(0);
    header.set_gid(0);
    header.set_size(bytes.len() as u64);
    header.set_cksum();
    out.write_all(header.as_bytes())?;
    out.write_all(bytes)?;
    out.write_all(padding(bytes.len() as u64))
}

fn padding(size: u64) -> &'static [u8] {
    &[0; BLOCK as usize][..(size.next_multiple_of(BLOCK) - size) as usize]
}
