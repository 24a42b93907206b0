//! The grammar of version scripts.

use foldhash::HashSet;

use super::{Node, Patterns, Script};
use crate::error::{Error, Result};
use crate::limits;
use crate::name::Glob;
use crate::text::{Text, show};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Token<'a> {
    Word(&'a [u8]),
    Quoted(&'a [u8]),
    Mark(u8),
    End,
}

/// An offset, and what is wrong there.
type Fault = (usize, String);

#[derive(Clone, Copy)]
struct Parser<'a> {
    source: &'a [u8],
    position: usize,
}

impl Script {
    pub fn parse(file: impl Into<Text>, source: &[u8]) -> Result<Self> {
        Parser { source, position: 0 }.script().map_err(|(offset, cause)| {
            let before = &source[..offset];
            let line = before.iter().filter(|&&byte| byte == b'\n').count() + 1;
            let column = offset - memchr::memrchr(b'\n', before).map_or(0, |newline| newline + 1) + 1;
            let mut place = file.into();
            place.0.extend(format!(":{line}:{column}").bytes());
            let next = format!("mend line {line}, column {column}; a node reads NAME {{ global: a; b*; local: *; }};");
            Error::input(place, cause, next)
        })
    }
}

impl<'a> Parser<'a> {
    fn next(&mut self) -> Result<(usize, Token<'a>), Fault> {
        loop {
            let (start, rest) = (self.position, &self.source[self.position..]);
            let unclosed = |what: &str| (start, format!("this {what} is never closed"));
            let (length, token) = match rest {
                [] => (0, Some(Token::End)),
                [byte, ..] if byte.is_ascii_whitespace() => (1, None),
                [b'#', ..] => (memchr::memchr(b'\n', rest).unwrap_or(rest.len()), None),
                [b'/', b'*', tail @ ..] => (
                    memchr::memmem::find(tail, b"*/").ok_or_else(|| unclosed("comment"))? + 4,
                    None,
                ),
                [b'"', tail @ ..] => {
                    let end = memchr::memchr(b'"', tail).ok_or_else(|| unclosed("quote"))?;
                    (end + 2, Some(Token::Quoted(&tail[..end])))
                }
                [mark @ (b'{' | b'}' | b';' | b':'), ..] => (1, Some(Token::Mark(*mark))),
                _ => match word_length(rest) {
                    0 => {
                        return Err((
                            start,
                            format!("'{}' can stand only within quotes", show(&rest[..1])),
                        ));
                    }
                    length => (length, Some(Token::Word(&rest[..length]))),
                },
            };
            self.position += length;
            if let Some(token) = token {
                return Ok((start, token));
            }
        }
    }

    fn peek(mut self) -> Result<Token<'a>, Fault> {
        Ok(self.next()?.1)
    }

    fn eat(&mut self, token: Token) -> Result<bool, Fault> {
        let present = self.peek()? == token;
        if present {
            self.next()?;
        }
        Ok(present)
    }

    fn expect(&mut self, mark: u8) -> Result<(), Fault> {
        match self.next()? {
            (_, token) if token == Token::Mark(mark) => Ok(()),
            other => Err(unexpected(other, &format!("'{}'", char::from(mark)))),
        }
    }

    fn script(mut self) -> Result<Script, Fault> {
        let mut nodes: Vec<Node> = Vec::new();
        let mut names = HashSet::default();
        // ld rejects a name that one node makes global and another local.
        let mut earlier = HashSet::default();
        while nodes.is_empty() || self.peek()? != Token::End {
            let (start, first) = self.next()?;
            let mut node = Node::default();
            match first {
                Token::Mark(b'{') => {}
                Token::Word(name) if is_node_name(name) => {
                    node.name = Some(name.to_vec());
                    self.expect(b'{')?;
                }
                _ => return Err(unexpected((start, first), "a node's name or '{'")),
            }
            if nodes
                .first()
                .is_some_and(|other| other.name.is_none() || node.name.is_none())
            {
                return Err((start, "an anonymous node must be the only node".into()));
            }
            self.body(&mut node)?;
            while let (Token::Word(parent), Some(_)) = (self.peek()?, &node.name) {
                let offset = self.next()?.0;
                if !names.contains(parent) {
                    return Err((offset, format!("no earlier node is named {}", show(parent))));
                }
                node.parents.push(parent.to_vec());
            }
            self.expect(b';')?;
            if let Token::Word(name) = first
                && !names.insert(name)
            {
                return Err((start, format!("node {} is defined twice", show(name))));
            }
            let literals = || {
                let lists = [(true, &node.global), (false, &node.local)].into_iter();
                lists
                    .flat_map(|(global, patterns)| {
                        (0..2).map(move |l| (global, l, &patterns.literals[l]))
                    })
                    .flat_map(|(global, language, list)| {
                        list.iter()
                            .map(move |(text, at)| (*at, global, language, text))
                    })
            };
            let clashes = literals().filter(|&(_, global, language, text)| {
                earlier.contains(&(!global, language, text.clone()))
            });
            if let Some((offset, .., text)) = clashes.min() {
                return Err((
                    offset,
                    format!("{} is global in one node and local in another", show(text)),
                ));
            }
            earlier.extend(
                literals().map(|(_, global, language, text)| (global, language, text.clone())),
            );
            nodes.push(node);
        }
        Ok(Script { nodes })
    }

    fn body(&mut self, node: &mut Node) -> Result<(), Fault> {
        let mut global = true;
        while !self.eat(Token::Mark(b'}'))? {
            // Without a colon, `global` and `local` are names like any other.
            let mut ahead = *self;
            if let (Token::Word(label @ (b"global" | b"local")), true) =
                (ahead.next()?.1, ahead.eat(Token::Mark(b':'))?)
            {
                (*self, global) = (ahead, label == b"global");
                continue;
            }
            self.entry(
                if global {
                    &mut node.global
                } else {
                    &mut node.local
                },
                0,
                0,
            )?;
            self.expect(b';')?;
        }
        Ok(())
    }

    /// A pattern, or an `extern` block of them.
    fn entry(&mut self, patterns: &mut Patterns, language: usize, depth: u32) -> Result<(), Fault> {
        let (start, token) = self.next()?;
        match (token, self.peek()?) {
            (Token::Word(b"extern"), Token::Quoted(name)) => {
                let offset = self.next()?.0;
                let known = [&b"C"[..], b"C++"]
                    .iter()
                    .position(|known| known.eq_ignore_ascii_case(name));
                let language = known.ok_or_else(|| {
                    (
                        offset,
                        format!("the language \"{}\" is not C or C++", show(name)),
                    )
                })?;
                if depth == limits::NESTING {
                    return Err((
                        start,
                        format!("extern blocks nest past the limit of {depth}"),
                    ));
                }
                self.expect(b'{')?;
                while !self.eat(Token::Mark(b'}'))? {
                    self.entry(patterns, language, depth + 1)?;
                    if self.peek()? != Token::Mark(b'}') {
                        self.expect(b';')?;
                    }
                }
            }
            (Token::Quoted(text), _) => {
                _ = patterns.literals[language]
                    .entry(text.to_vec())
                    .or_insert(start)
            }
            (Token::Word(text), _) => {
                let glob = Glob::posix(text);
                match glob.literal() {
                    Some(text) => _ = patterns.literals[language].entry(text).or_insert(start),
                    None => patterns.globs[language].push(glob),
                }
            }
            _ => return Err(unexpected((start, token), "a name, a pattern or '}'")),
        }
        Ok(())
    }
}

fn word_length(text: &[u8]) -> usize {
    let mut length = 0;
    loop {
        length += match &text[length..] {
            [b':', b':', ..] if length > 0 => 2,
            [byte, ..]
                if byte.is_ascii_alphanumeric()
                    || b"*?.$_[]-!^\\".contains(byte)
                    || !byte.is_ascii() =>
            {
                1
            }
            _ => return length,
        };
    }
}

fn is_node_name(word: &[u8]) -> bool {
    word.iter()
        .all(|byte| byte.is_ascii_alphanumeric() || b"._$-".contains(byte))
}

fn unexpected((offset, token): (usize, Token), wanted: &str) -> Fault {
    let found = match token {
        Token::Word(text) | Token::Quoted(text) => format!("'{}'", show(text)),
        Token::Mark(mark) => format!("'{}'", char::from(mark)),
        Token::End => "the end of the file".into(),
    };
    (offset, format!("expected {wanted}, but found {found}"))
}
