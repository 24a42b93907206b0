//! The words of a version script.

use super::flaw::{Flaw, Found, Located, Wanted};
use crate::text::show;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Token<'a> {
    Word(&'a [u8]),
    Quoted(&'a [u8]),
    Mark(u8),
    End,
}

#[derive(Clone, Copy)]
pub(super) struct Tokens<'a> {
    source: &'a [u8],
    position: usize,
    /// Where the latest token starts.
    pub start: usize,
}

impl<'a> Tokens<'a> {
    pub fn new(source: &'a [u8]) -> Self {
        Self {
            source,
            position: 0,
            start: 0,
        }
    }

    pub fn next(&mut self) -> Result<Token<'a>, Located> {
        self.skip_blanks()?;
        let rest = &self.source[self.position..];
        let (length, token) = match rest {
            [] => (0, Token::End),
            [b'"', tail @ ..] => {
                let end = memchr::memchr(b'"', tail).ok_or(self.here(Flaw::UnclosedQuote))?;
                (end + 2, Token::Quoted(&tail[..end]))
            }
            [mark @ (b'{' | b'}' | b';' | b':'), ..] => (1, Token::Mark(*mark)),
            _ => match word_length(rest) {
                0 => return Err(self.here(Flaw::NeedsQuotes(show(&rest[..1])))),
                length => (length, Token::Word(&rest[..length])),
            },
        };
        self.position += length;
        Ok(token)
    }

    fn skip_blanks(&mut self) -> Result<(), Located> {
        loop {
            self.start = self.position;
            self.position += match &self.source[self.position..] {
                [byte, ..] if byte.is_ascii_whitespace() => 1,
                rest @ [b'#', ..] => memchr::memchr(b'\n', rest).unwrap_or(rest.len()),
                [b'/', b'*', tail @ ..] => {
                    memchr::memmem::find(tail, b"*/").ok_or(self.here(Flaw::UnclosedComment))? + 4
                }
                _ => return Ok(()),
            };
        }
    }

    pub fn peek(mut self) -> Result<Token<'a>, Located> {
        self.next()
    }

    pub fn eat(&mut self, mark: u8) -> Result<bool, Located> {
        let is_next = self.peek()? == Token::Mark(mark);
        if is_next {
            self.next()?;
        }
        Ok(is_next)
    }

    pub fn expect(&mut self, mark: u8) -> Result<(), Located> {
        match self.next()? {
            token if token == Token::Mark(mark) => Ok(()),
            token => Err(self.unexpected(token, Wanted::Mark(mark.into()))),
        }
    }

    /// A flaw at the latest token.
    pub fn here(&self, flaw: Flaw) -> Located {
        Located {
            offset: self.start,
            flaw,
        }
    }

    pub fn unexpected(&self, token: Token, wanted: Wanted) -> Located {
        let found = match token {
            Token::Word(text) | Token::Quoted(text) => Found::Text(show(text)),
            Token::Mark(mark) => Found::Text(show(&[mark][..])),
            Token::End => Found::End,
        };
        self.here(Flaw::Unexpected { wanted, found })
    }
}

fn word_length(text: &[u8]) -> usize {
    let mut length = 0;
    loop {
        length += match &text[length..] {
            [b':', b':', ..] if length > 0 => 2,
            [byte, ..] if is_word_byte(*byte) => 1,
            _ => return length,
        };
    }
}

fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"*?.$_[]-!^\\".contains(&byte) || !byte.is_ascii()
}
