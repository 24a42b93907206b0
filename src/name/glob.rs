//! Globs over bytes. Symbol names hold `[`, `{` and `/`, which the glob crates all treat as special.

use std::ops::RangeInclusive;

#[derive(Debug, Clone, PartialEq, Eq)]
enum Token {
    Byte(u8),
    Any,
    Star,
    Class {
        negated: bool,
        ranges: Vec<RangeInclusive<u8>>,
    },
}

impl Token {
    fn byte(&self) -> Option<u8> {
        match self {
            Self::Byte(byte) => Some(*byte),
            _ => None,
        }
    }

    fn matches(&self, byte: u8) -> bool {
        match self {
            Self::Byte(wanted) => *wanted == byte,
            Self::Any | Self::Star => true,
            Self::Class { negated, ranges } => {
                ranges.iter().any(|range| range.contains(&byte)) != *negated
            }
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Glob(Vec<Token>);

impl Glob {
    /// For `--include` and `--exclude`. A shell completes a folder's name with a slash.
    pub fn of_path(pattern: &[u8]) -> Self {
        Self::new(pattern.strip_suffix(b"/").unwrap_or(pattern))
    }

    /// Only `*` and `?` are special.
    pub fn new(pattern: &[u8]) -> Self {
        Self(pattern.iter().map(|&byte| Self::token(byte)).collect())
    }

    /// As fnmatch(3) reads it, with `[a-z]`, `[!a]` and backslashes: for version scripts.
    pub fn posix(mut pattern: &[u8]) -> Self {
        let mut tokens = Vec::new();
        while let [first, rest @ ..] = pattern {
            let token;
            (token, pattern) = match (first, rest) {
                (b'\\', [escaped, rest @ ..]) => (Token::Byte(*escaped), rest),
                (b'[', _) => Self::class(rest).unwrap_or((Token::Byte(b'['), rest)),
                _ => (Self::token(*first), rest),
            };
            tokens.push(token);
        }
        Self(tokens)
    }

    fn token(byte: u8) -> Token {
        match byte {
            b'*' => Token::Star,
            b'?' => Token::Any,
            _ => Token::Byte(byte),
        }
    }

    fn class(pattern: &[u8]) -> Option<(Token, &[u8])> {
        let negated = matches!(pattern.first()?, b'!' | b'^');
        let mut rest = &pattern[usize::from(negated)..];
        let mut ranges = Vec::new();
        // No sensible class is longer, and the cap keeps a run of `[` linear.
        while ranges.len() < 256 {
            let range;
            (range, rest) = match rest {
                [b']', tail @ ..] if !ranges.is_empty() => {
                    return Some((Token::Class { negated, ranges }, tail));
                }
                [low, b'-', high, tail @ ..] if *high != b']' => (*low..=*high, tail),
                [b'\\', byte, tail @ ..] | [byte, tail @ ..] => (*byte..=*byte, tail),
                [] => break,
            };
            ranges.push(range);
        }
        None
    }

    /// The one text that it matches, if it has no wildcard.
    pub fn literal(&self) -> Option<Vec<u8>> {
        self.0.iter().map(Token::byte).collect()
    }

    /// The pattern that `new` was given.
    pub fn pattern(&self) -> Vec<u8> {
        let byte = |token: &Token| match token {
            Token::Byte(byte) => *byte,
            Token::Star => b'*',
            Token::Any | Token::Class { .. } => b'?',
        };
        self.0.iter().map(byte).collect()
    }

    /// False only if no text with this start can match.
    pub fn may_start_with(&self, start: &[u8]) -> bool {
        let fixed = self.0.iter().map_while(Token::byte);
        fixed.zip(start).all(|(a, b)| a == *b)
    }

    pub fn matches_everything(&self) -> bool {
        self.0 == [Token::Star]
    }

    /// Whether it matches a path, or any tail of one. An archive's member follows a colon.
    pub fn matches_tail(&self, path: &[u8]) -> bool {
        let mut tails = memchr::memchr2_iter(b'/', b':', path).map(|end| &path[end + 1..]);
        self.matches(path) || tails.any(|tail| self.matches(tail))
    }

    /// Most texts fail at their first byte, which is worth no call.
    #[inline]
    pub fn matches(&self, text: &[u8]) -> bool {
        let start = self.0.first().and_then(Token::byte);
        start.is_none_or(|start| text.first() == Some(&start)) && self.matches_whole(text)
    }

    fn matches_whole(&self, text: &[u8]) -> bool {
        // Only the last star ever needs to give way, so there is no exponential case.
        let mut token = 0;
        let mut position = 0;
        let mut retry = None;
        while let Some(&byte) = text.get(position) {
            let fits = match self.0.get(token) {
                Some(Token::Star) if token + 1 == self.0.len() => return true,
                Some(Token::Star) => {
                    token += 1;
                    retry = Some((token, position));
                    continue;
                }
                Some(single) => single.matches(byte),
                None => false,
            };
            if fits {
                token += 1;
                position += 1;
            } else if let Some((after_star, start)) = &mut retry {
                *start += 1;
                token = *after_star;
                position = *start;
            } else {
                return false;
            }
        }
        self.0[token..].iter().all(|token| *token == Token::Star)
    }
}

impl<'de> serde::Deserialize<'de> for Glob {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer).map(|pattern| Self::new(pattern.as_bytes()))
    }
}
