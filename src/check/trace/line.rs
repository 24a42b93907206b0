//! One line of glibc's `LD_DEBUG=files,scopes`.

use memchr::memmem;

/// What a line says. Paths are as the loader spells them.
#[derive(Debug, PartialEq, Eq)]
pub(super) enum Event<'a> {
    /// `file=libm.so.6 [0];  needed by python [0]`
    Needed { name: &'a [u8], by: &'a [u8] },
    /// `file=m.so [0];  dynamically loaded by python [0]`
    Requested(&'a [u8]),
    /// `file=m.so [0];  generating link map`
    Mapped,
    /// `file=m.so [0];  destroying link map`
    Unmapped(&'a [u8]),
    /// `Initial object scopes`
    Started,
    /// `object=m.so [0]`, which the object's scopes follow.
    Object(&'a [u8]),
    /// ` scope 0: python libc.so.6`: the list that is searched first.
    FirstScope(&'a [u8]),
    /// `add m.so [0] to global scope`
    MadeGlobal(&'a [u8]),
    /// `calling init: m.so`, or `opening file=m.so [0]; direct_opencount=1`: the load succeeded.
    Relocated,
    /// A load into a namespace of dlmopen's.
    OtherNamespace,
}

/// The process that wrote a line, and what it says. Most lines say nothing that matters here.
pub(super) fn read(line: &[u8]) -> Option<(u32, Event<'_>)> {
    let (head, text) = split(line, ":\t")?;
    let process = str::from_utf8(head.trim_ascii()).ok()?.parse().ok()?;
    Some((process, event(text)?))
}

fn event(text: &[u8]) -> Option<Event<'_>> {
    if let Some(rest) = text.strip_prefix(b"file=") {
        return file_event(rest);
    }
    if let Some(rest) = text.strip_prefix(b"object=") {
        return rest.strip_suffix(b" [0]").map(Event::Object);
    }
    if let Some(list) = text.strip_prefix(b" scope 0: ") {
        return Some(Event::FirstScope(list));
    }
    if let Some(rest) = text.strip_prefix(b"add ") {
        let path = rest.strip_suffix(b" [0] to global scope")?;
        return Some(Event::MadeGlobal(path));
    }
    if text.starts_with(b"calling init: ") || text.starts_with(b"opening file=") {
        return Some(Event::Relocated);
    }
    (text == b"Initial object scopes").then_some(Event::Started)
}

fn file_event(rest: &[u8]) -> Option<Event<'_>> {
    let (subject, action) = split(rest, "];  ")?;
    let Some(name) = subject.strip_suffix(b" [0") else {
        return Some(Event::OtherNamespace);
    };
    if let Some(requester) = action.strip_prefix(b"needed by ") {
        // "needed by X [0] (relocation dependency)" only pins a library that is loaded already.
        let by = requester.strip_suffix(b" [0]")?;
        return Some(Event::Needed { name, by });
    }
    match action {
        b"generating link map" => Some(Event::Mapped),
        b"destroying link map" => Some(Event::Unmapped(name)),
        _ if action.starts_with(b"dynamically loaded by ") => Some(Event::Requested(name)),
        _ => None,
    }
}

fn split<'a>(text: &'a [u8], separator: &str) -> Option<(&'a [u8], &'a [u8])> {
    let at = memmem::find(text, separator.as_bytes())?;
    Some((&text[..at], &text[at + separator.len()..]))
}
