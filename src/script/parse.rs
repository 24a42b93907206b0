//! The grammar of version scripts.

use foldhash::{HashMap, HashSet};

use super::flaw::{BadScript, Flaw, Located, Wanted};
use super::patterns::{Language, Patterns};
use super::tokens::{Token, Tokens};
use super::{Node, Script};
use crate::error::{Error, Result};
use crate::limits;
use crate::name::Glob;
use crate::text::{Text, show};

/// An exact name.
#[derive(PartialEq, Eq, Hash)]
struct Listed {
    text: Vec<u8>,
    language: Language,
    is_global: bool,
}

struct Parser<'a> {
    tokens: Tokens<'a>,
    nodes: Vec<Node>,
    node_names: HashSet<&'a [u8]>,
    /// Each with the number of the first node that has it.
    listed: HashMap<Listed, usize>,
}

/// Where a pattern stands.
#[derive(Clone, Copy)]
struct Place {
    is_global: bool,
    language: Language,
    depth: u32,
}

impl Script {
    pub fn parse(file: impl Into<Text>, source: &[u8]) -> Result<Self> {
        let parser = Parser {
            tokens: Tokens::new(source),
            nodes: Vec::new(),
            node_names: HashSet::default(),
            listed: HashMap::default(),
        };
        parser
            .script(source)
            .map_err(|located| located.into_error(file.into(), source))
    }
}

impl Located {
    fn into_error(self, mut file: Text, source: &[u8]) -> Error {
        let before = &source[..self.offset];
        let line = memchr::memchr_iter(b'\n', before).count() + 1;
        let line_start = memchr::memrchr(b'\n', before).map_or(0, |newline| newline + 1);
        let column = self.offset - line_start + 1;
        file.0.extend(format!(":{line}:{column}").bytes());
        Error::about(
            file,
            BadScript {
                line,
                column,
                flaw: self.flaw,
            },
        )
    }
}

impl Parser<'_> {
    fn script(mut self, source: &[u8]) -> Result<Script, Located> {
        while self.nodes.is_empty() || self.tokens.peek()? != Token::End {
            let node = self.node()?;
            self.nodes.push(node);
        }
        Ok(Script {
            nodes: self.nodes,
            source: source.to_vec(),
        })
    }

    fn node(&mut self) -> Result<Node, Located> {
        let name = match self.tokens.next()? {
            Token::Mark(b'{') => None,
            Token::Word(name) if is_node_name(name) => Some(name),
            other => return Err(self.tokens.unexpected(other, Wanted::Node)),
        };
        if let Some(first) = self.nodes.first()
            && (first.name.is_none() || name.is_none())
        {
            return Err(self.tokens.here(Flaw::AnonymousAmongOthers));
        }
        let mut node = Node::default();
        if let Some(name) = name {
            if self.node_names.contains(name) {
                return Err(self.tokens.here(Flaw::RepeatedNode(show(name))));
            }
            self.tokens.expect(b'{')?;
            self.body(&mut node)?;
            node.parents = self.parents()?;
            node.name = Some(name.to_vec());
            self.node_names.insert(name);
        } else {
            self.body(&mut node)?;
        }
        self.tokens.expect(b';')?;
        Ok(node)
    }

    fn parents(&mut self) -> Result<Vec<Vec<u8>>, Located> {
        let mut parents = Vec::new();
        while let Token::Word(parent) = self.tokens.peek()? {
            self.tokens.next()?;
            if !self.node_names.contains(parent) {
                return Err(self.tokens.here(Flaw::UnknownParent(show(parent))));
            }
            parents.push(parent.to_vec());
        }
        Ok(parents)
    }

    fn body(&mut self, node: &mut Node) -> Result<(), Located> {
        let mut place = Place {
            is_global: true,
            language: Language::C,
            depth: 0,
        };
        while !self.tokens.eat(b'}')? {
            // Without a colon, `global` and `local` are names like any other.
            let mut ahead = self.tokens;
            if let Token::Word(label @ (b"global" | b"local")) = ahead.next()?
                && ahead.eat(b':')?
            {
                self.tokens = ahead;
                place.is_global = label == b"global";
                continue;
            }
            let patterns = if place.is_global {
                &mut node.global
            } else {
                &mut node.local
            };
            self.entry(patterns, place)?;
            self.tokens.expect(b';')?;
        }
        Ok(())
    }

    /// A pattern, or an `extern` block of them.
    fn entry(&mut self, patterns: &mut Patterns, place: Place) -> Result<(), Located> {
        match (self.tokens.next()?, self.tokens.peek()?) {
            (Token::Word(b"extern"), Token::Quoted(language)) => {
                self.block(patterns, language, place)
            }
            (Token::Quoted(text), _) => self.literal(patterns, text.to_vec(), place),
            (Token::Word(text), _) => {
                let glob = Glob::posix(text);
                if let Some(text) = glob.literal() {
                    return self.literal(patterns, text, place);
                }
                patterns.of(place.language).globs.push(glob);
                Ok(())
            }
            (other, _) => Err(self.tokens.unexpected(other, Wanted::Pattern)),
        }
    }

    fn block(
        &mut self,
        patterns: &mut Patterns,
        language: &[u8],
        mut place: Place,
    ) -> Result<(), Located> {
        if place.depth == limits::NESTING {
            return Err(self.tokens.here(Flaw::TooDeep));
        }
        self.tokens.next()?;
        place.depth += 1;
        place.language = match &language.to_ascii_uppercase()[..] {
            b"C" => Language::C,
            b"C++" => Language::Cxx,
            _ => return Err(self.tokens.here(Flaw::UnknownLanguage(show(language)))),
        };
        self.tokens.expect(b'{')?;
        while !self.tokens.eat(b'}')? {
            self.entry(patterns, place)?;
            if self.tokens.peek()? != Token::Mark(b'}') {
                self.tokens.expect(b';')?;
            }
        }
        Ok(())
    }

    /// ld rejects a name that one node makes global and another local.
    fn literal(
        &mut self,
        patterns: &mut Patterns,
        text: Vec<u8>,
        place: Place,
    ) -> Result<(), Located> {
        let listed = |is_global| Listed {
            text: text.clone(),
            language: place.language,
            is_global,
        };
        let node = self.nodes.len();
        let opposite = self.listed.get(&listed(!place.is_global));
        if opposite.is_some_and(|&first| first < node) {
            return Err(self.tokens.here(Flaw::GlobalAndLocal(show(&text))));
        }
        self.listed.entry(listed(place.is_global)).or_insert(node);
        patterns
            .of(place.language)
            .literals
            .entry(text)
            .or_insert(self.tokens.start);
        Ok(())
    }
}

fn is_node_name(word: &[u8]) -> bool {
    word.iter()
        .all(|byte| byte.is_ascii_alphanumeric() || b"._$-".contains(byte))
}
