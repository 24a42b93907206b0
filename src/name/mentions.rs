//! The types that a template is instantiated over.
//!
//! `mylib::run<llvm::Module>()` is LLVM code in all but name, while `mylib::run(llvm::Module&)` is mylib's API.
//! Telling them apart means finding where the name ends and the parameters begin, so this walks the Itanium
//! grammar. It builds no tree and resolves no substitution, since each repeats something that was spelled out
//! earlier. That keeps it linear on names that defeat demanglers. Where it meets something unknown it stops,
//! and what it found until then stands.

use super::{Qualified, Subject, rust, scalar_of_clone, source_name, subject};
use crate::limits;

/// The first thing that `find` makes of a name among the template arguments.
pub fn find_mention<'a, T>(
    name: &'a [u8],
    mut find: impl FnMut(Qualified<'a>) -> Option<T>,
) -> Option<T> {
    let mut first = None;
    mentions(name, &mut |argument| {
        first = find(argument);
        first.is_none().then_some(())
    });
    first
}

/// Calls `found` with each name among the template arguments, until that gives `None`. Returns whether it came to the end.
pub(super) fn mentions<'a>(name: &'a [u8], found: &mut dyn FnMut(Qualified<'a>) -> Step) -> bool {
    let name = scalar_of_clone(name).unwrap_or(name);
    if rust::is_rust(name) {
        return rust::mentions(name, found).is_some();
    }
    let (rest, is_type) = match subject(name) {
        Some(Subject::Entity(rest)) => (rest, false),
        Some(Subject::Type(rest)) => (rest, true),
        None => return true,
    };
    let mut walk = Walk::new(rest, found);
    if is_type && matches!(rest.first(), Some(b'P' | b'F' | b'M' | b'A' | b'K')) {
        // The typeinfo of a pointer or function type has no owner but the types that it is made of.
        walk.arguments = 1;
    }
    if is_type { walk.a_type() } else { walk.name() }.is_some()
}

/// The outermost scope of the first template argument that is not the language's or the standard library's.
pub fn first_own_type(name: &[u8]) -> Option<&[u8]> {
    // Names that start with an underscore are the implementation's, such as `_IO_FILE` and `__mbstate_t`.
    find_mention(name, |argument| {
        argument
            .scope()
            .filter(|root| !argument.is_std() && !root.starts_with(b"_"))
    })
}

struct Walk<'a, 'f> {
    rest: &'a [u8],
    found: &'f mut dyn FnMut(Qualified<'a>) -> Step,
    depth: u32,
    /// How many argument lists are open.
    arguments: u32,
    /// How many parameter lists are open outside of any argument list.
    parameters: u32,
}

/// `None` ends the walk: the name is not understood, or enough is found.
type Step = Option<()>;

impl<'a, 'f> Walk<'a, 'f> {
    fn new(rest: &'a [u8], found: &'f mut dyn FnMut(Qualified<'a>) -> Step) -> Self {
        Self {
            rest,
            found,
            depth: 0,
            arguments: 0,
            parameters: 0,
        }
    }

    fn peek(&self) -> Option<u8> {
        self.rest.first().copied()
    }

    fn skip(&mut self, count: usize) -> Step {
        self.rest = self.rest.get(count..)?;
        Some(())
    }

    fn eat(&mut self, text: &[u8]) -> bool {
        self.rest
            .strip_prefix(text)
            .map(|rest| self.rest = rest)
            .is_some()
    }

    fn skip_while(&mut self, test: impl Fn(u8) -> bool) {
        self.rest = &self.rest[self.rest.iter().take_while(|&&byte| test(byte)).count()..];
    }

    fn skip_past(&mut self, end: u8) -> Step {
        self.skip(memchr::memchr(end, self.rest)? + 1)
    }

    fn nested(&mut self, step: fn(&mut Self) -> Step) -> Step {
        self.depth += 1;
        let outcome = if self.depth <= limits::NESTING {
            step(self)
        } else {
            None
        };
        self.depth -= 1;
        outcome
    }

    fn until_end(&mut self, step: fn(&mut Self) -> Step) -> Step {
        while !self.eat(b"E") {
            step(self)?;
        }
        Some(())
    }

    fn identifier(&mut self) -> Step {
        self.rest = source_name(self.rest)?.1;
        Some(())
    }

    fn optional_arguments(&mut self) -> Step {
        if !self.eat(b"I") {
            return Some(());
        }
        self.arguments += 1;
        self.until_end(Self::argument)?;
        self.arguments -= 1;
        Some(())
    }

    /// A function's parameter types, up to and including an `E`.
    fn parameter_list(&mut self) -> Step {
        let outermost = u32::from(self.arguments == 0);
        self.parameters += outermost;
        self.until_end(|walk| {
            if walk.eat(b"Q") {
                walk.expression()
            } else {
                walk.argument()
            }
        })?;
        self.parameters -= outermost;
        Some(())
    }

    fn name(&mut self) -> Step {
        self.nested(|walk| {
            if walk.eat(b"Z") {
                walk.name()?;
                walk.parameter_list()?;
                if walk.eat(b"d") {
                    walk.skip_past(b'_')?;
                }
                if !walk.eat(b"s") {
                    walk.name()?;
                }
                return walk.discriminator();
            }
            if walk.arguments > 0 && walk.parameters == 0 {
                (walk.found)(Qualified::read(walk.rest, true))?;
            }
            if walk.eat(b"N") {
                walk.skip_while(|byte| b"rVKROH".contains(&byte));
                return walk.until_end(Self::component);
            }
            walk.eat(b"St");
            walk.component()
        })
    }

    fn discriminator(&mut self) -> Step {
        match self.rest {
            [b'_', b'_', b'0'..=b'9', ..] => self.skip(2).and_then(|()| self.skip_past(b'_')),
            [b'_', b'0'..=b'9', ..] => self.skip(2),
            _ => Some(()),
        }
    }

    /// One step of a qualified name, with its ABI tags and template arguments.
    fn component(&mut self) -> Step {
        match self.rest {
            [b'0'..=b'9', ..] => self.identifier()?,
            // A marker for internal linkage, a member's initializer, a friend or a module.
            [b'L' | b'M' | b'F' | b'W', ..] => {
                return self.skip(1).and_then(|()| self.nested(Self::component));
            }
            [b'S', b'a'..=b'z', ..] => self.skip(2)?,
            [b'S' | b'T', ..] | [b'U', b't', ..] => self.skip_past(b'_')?,
            [b'U', b'l', ..] => {
                self.skip(2)?;
                self.parameter_list()?;
                self.skip_past(b'_')?;
            }
            [b'C', b'I', ..] => self.skip(3).and_then(|()| self.a_type())?,
            [b'D', b't' | b'T', ..] => self.a_type()?,
            [b'D', b'C', ..] => self
                .skip(2)
                .and_then(|()| self.until_end(Self::identifier))?,
            [b'c', b'v', ..] => self.skip(2).and_then(|()| self.a_type())?,
            [b'l', b'i', ..] | [b'v', b'0'..=b'9', ..] => {
                self.skip(2).and_then(|()| self.identifier())?
            }
            [b'C' | b'D', b'0'..=b'9', ..] | [b'a'..=b'z', _, ..] => self.skip(2)?,
            _ => return None,
        }
        while self.eat(b"B") {
            self.identifier()?;
        }
        self.optional_arguments()
    }

    fn argument(&mut self) -> Step {
        self.nested(|walk| match walk.rest {
            [b'L', ..] => walk.literal(),
            [b'X', ..] => walk.skip(1).and_then(|()| walk.until_end(Self::expression)),
            [b'J' | b'I', ..] => walk.skip(1).and_then(|()| walk.until_end(Self::argument)),
            [b'Q', ..] => walk.skip(1).and_then(|()| walk.expression()),
            // Declarations of template parameters, which newer compilers add.
            [b'T', b'y' | b'p', ..] => walk.skip(2),
            [b'T', b'n' | b'k', ..] => walk.skip(2).and_then(|()| walk.a_type()),
            [b'T', b't', ..] => walk.skip(2).and_then(|()| walk.until_end(Self::argument)),
            _ => walk.a_type(),
        })
    }

    fn literal(&mut self) -> Step {
        if self.eat(b"L_Z") || self.eat(b"LZ") {
            self.name()?;
            return self.parameter_list();
        }
        self.skip(1)?;
        self.a_type()?;
        self.skip_past(b'E')
    }

    fn a_type(&mut self) -> Step {
        self.nested(|walk| {
            walk.skip_while(|byte| b"rVKPROCG".contains(&byte));
            match walk.rest {
                [b'u', ..] => walk.skip(1).and_then(|()| walk.component()),
                [b'a'..=b'z', ..] => walk.skip(1),
                [b'U', b'0'..=b'9', ..] => walk
                    .skip(1)
                    .and_then(|()| walk.component())
                    .and_then(|()| walk.a_type()),
                [b'F', ..] => {
                    walk.skip(1)?;
                    walk.eat(b"Y");
                    while !(walk.eat(b"E") || walk.eat(b"RE") || walk.eat(b"OE")) {
                        walk.a_type()?;
                    }
                    Some(())
                }
                [b'A', ..] => walk.skip(1).and_then(|()| walk.dimension()),
                [b'M', ..] => walk
                    .skip(1)
                    .and_then(|()| walk.a_type())
                    .and_then(|()| walk.a_type()),
                [b'T', b's' | b'u' | b'e', ..] => walk.skip(2).and_then(|()| walk.name()),
                [b'D', kind, ..] => {
                    let kind = *kind;
                    walk.skip(2)?;
                    walk.extended_type(kind)
                }
                _ => walk.name(),
            }
        })
    }

    /// A type that starts with `D` and `kind`.
    fn extended_type(&mut self, kind: u8) -> Step {
        match kind {
            b'p' | b'o' | b'x' | b'k' | b'K' => self.a_type(),
            b't' | b'T' => self.until_end(Self::expression),
            b'O' => self
                .until_end(Self::expression)
                .and_then(|()| self.a_type()),
            b'w' => self.until_end(Self::a_type).and_then(|()| self.a_type()),
            b'v' => self.dimension(),
            // _FloatN, bfloat16 and _BitInt: a width, then one closing character.
            b'F' | b'B' | b'U' => {
                self.skip_while(|byte| byte.is_ascii_digit());
                self.skip(1)
            }
            _ => Some(()),
        }
    }

    /// The size and the element type of an array or vector.
    fn dimension(&mut self) -> Step {
        if !matches!(self.peek()?, b'0'..=b'9' | b'_') {
            self.expression()?;
        }
        self.skip_past(b'_')?;
        self.a_type()
    }

    fn expression(&mut self) -> Step {
        self.nested(|walk| {
            walk.eat(b"gs");
            let operator = match walk.rest {
                [b'L', ..] => return walk.literal(),
                [b'T' | b'0'..=b'9', ..] => return walk.component(),
                [b'u', b'0'..=b'9', ..] => {
                    walk.skip(1)?;
                    walk.identifier()?;
                    return walk.until_end(Self::argument);
                }
                [b'f', b'p', b'T', ..] => return walk.skip(3),
                [b'f', b'p', ..] | [b'f', b'L', b'0'..=b'9', ..] => return walk.skip_past(b'_'),
                [first, second, ..] => [*first, *second],
                _ => return None,
            };
            walk.skip(2)?;
            walk.operands(&operator)
                .bytes()
                .try_for_each(|operand| match operand {
                    b'e' => walk.expression(),
                    b't' => walk.a_type(),
                    b'c' => walk.component(),
                    b'o' => walk.skip(2),
                    b'E' => walk.until_end(Self::expression),
                    b'A' => walk.until_end(Self::argument),
                    b'v' if walk.eat(b"_") => walk.until_end(Self::expression),
                    b'v' => walk.expression(),
                    b's' => walk.unresolved_name(),
                    _ => walk.new_expression(),
                })
        })
    }

    /// What follows an operator, a letter for each part: see `expression`.
    fn operands(&mut self, operator: &[u8; 2]) -> &'static str {
        match operator {
            b"sr" => "s",
            b"cl" | b"il" => "E",
            b"tl" => "tE",
            b"cv" => "tv",
            b"sP" => "A",
            b"nw" | b"na" => "n",
            b"on" => "c",
            b"dn" | b"st" | b"at" | b"ti" => "t",
            b"dc" | b"sc" | b"cc" | b"rc" => "te",
            b"fl" | b"fr" => "oe",
            b"fL" | b"fR" => "oee",
            b"qu" | b"dX" => "eee",
            b"tr" => "",
            b"pp" | b"mm" => {
                self.eat(b"_");
                "e"
            }
            b"ps" | b"ng" | b"ad" | b"de" | b"co" | b"nt" | b"sz" | b"az" | b"te" | b"nx"
            | b"sp" | b"sZ" | b"tw" | b"dl" | b"da" | b"aw" => "e",
            _ => "ee",
        }
    }

    /// What follows `sr`: a scope, and a name within it.
    fn unresolved_name(&mut self) -> Step {
        if self.peek()?.is_ascii_digit() {
            // Clang closes the scopes with `E`. Older GCC wrote one scope, and no `E`.
            let mut scopes = 0;
            while self.peek()?.is_ascii_digit() {
                self.component()?;
                scopes += 1;
            }
            let closed = matches!(
                self.rest,
                [b'E', b'0'..=b'9', ..] | [b'E', b'o' | b'd', b'n', ..]
            );
            if scopes > 1 && !closed {
                return Some(());
            }
            self.eat(b"E");
        } else {
            self.a_type()?;
        }
        self.expression()
    }

    fn new_expression(&mut self) -> Step {
        while !self.eat(b"_") {
            self.expression()?;
        }
        self.a_type()?;
        if self.rest.starts_with(b"il") {
            return self.expression();
        }
        self.eat(b"pi");
        self.until_end(Self::expression)
    }
}
