//! Names, their scopes and their template arguments.

use super::super::operators;
use super::super::tree::{List, Node, NodeId};
use super::{Name, Reader};

/// A class of `std` that has a letter of its own.
struct Abbreviation {
    letter: u8,
    short: &'static str,
    /// Used before its constructor or destructor.
    long: &'static str,
    class: &'static str,
}

const ABBREVIATIONS: [Abbreviation; 6] = [
    Abbreviation {
        letter: b'a',
        short: "std::allocator",
        long: "std::allocator",
        class: "allocator",
    },
    Abbreviation {
        letter: b'b',
        short: "std::basic_string",
        long: "std::basic_string",
        class: "basic_string",
    },
    Abbreviation {
        letter: b's',
        short: "std::string",
        long: "std::basic_string<char, std::char_traits<char>, std::allocator<char> >",
        class: "basic_string",
    },
    Abbreviation {
        letter: b'i',
        short: "std::istream",
        long: "std::basic_istream<char, std::char_traits<char> >",
        class: "basic_istream",
    },
    Abbreviation {
        letter: b'o',
        short: "std::ostream",
        long: "std::basic_ostream<char, std::char_traits<char> >",
        class: "basic_ostream",
    },
    Abbreviation {
        letter: b'd',
        short: "std::iostream",
        long: "std::basic_iostream<char, std::char_traits<char> >",
        class: "basic_iostream",
    },
];

impl Reader<'_> {
    pub(super) fn name(&mut self) -> Option<Name> {
        match self.peek()? {
            b'N' => self.nested(Self::nested_name),
            b'Z' => self.nested(Self::local_name),
            _ => Some(Name {
                node: self.nested(Self::unscoped_name)?,
                qualifiers: List::new(),
            }),
        }
    }

    pub(super) fn plain_name(&mut self) -> Option<NodeId> {
        Some(self.name()?.node)
    }

    fn unscoped_name(&mut self) -> Option<NodeId> {
        let mut scope = None;
        if self.eat("St") {
            scope = Some(self.add(Node::Identifier(b"std")));
        } else if self.peek()? == b'S' {
            let earlier = self.substitution()?;
            return self.with_arguments(earlier);
        }
        let name = self.unqualified_name(scope)?;
        if self.peek() == Some(b'I') {
            self.substitutions.push(name);
        }
        self.with_arguments(name)
    }

    fn nested_name(&mut self) -> Option<Name> {
        self.expect("N")?;
        let mut qualifiers = self.function_qualifiers()?;
        if self.eat("R") {
            qualifiers.push(self.form(" &", &[]));
        } else if self.eat("O") {
            qualifiers.push(self.form(" &&", &[]));
        }
        let node = self.scopes(true)?;
        Some(Name { node, qualifiers })
    }

    /// The components of a qualified name, up to and including its `E`.
    pub(super) fn scopes(&mut self, are_substitutable: bool) -> Option<NodeId> {
        let mut so_far = None;
        loop {
            let name = match (self.rest, so_far) {
                // A lambda in a member's initialiser has that member for its scope.
                ([b'M', ..], Some(_)) => {
                    self.skip(1);
                    continue;
                }
                ([b'S', b't', ..], None) => {
                    self.skip(2);
                    so_far = Some(self.add(Node::Identifier(b"std")));
                    continue;
                }
                ([b'S', ..], None) => {
                    so_far = Some(self.substitution()?);
                    continue;
                }
                ([b'D', b't' | b'T', ..], None) => self.a_type()?,
                ([b'T', ..], None) => self.template_parameter()?,
                ([b'I', ..], Some(name)) => self.with_arguments(name)?,
                _ => self.unqualified_name(so_far)?,
            };
            if self.eat("E") {
                return Some(name);
            }
            if are_substitutable {
                self.substitutions.push(name);
            }
            so_far = Some(name);
        }
    }

    fn local_name(&mut self) -> Option<Name> {
        self.expect("Z")?;
        let function = self.encoding()?;
        self.expect("E")?;
        // The result would read as if it were the entity's own type.
        if let Node::Signature { function, .. } = self.nodes[function]
            && let Node::Function(function) = &mut self.nodes[function]
        {
            function.result = None;
        }
        let mut scope = function;
        if self.eat("d") {
            let number = self.ordinal()? + 1;
            let number = self.add(Node::Number(number));
            scope = self.form("%::{default arg#%}", &[function, number]);
        }
        let Name {
            node: entity,
            qualifiers,
        } = if self.eat("s") {
            Name {
                node: self.form("string literal", &[]),
                qualifiers: List::new(),
            }
        } else {
            self.name()?
        };
        self.discriminator();
        let node = self.add(Node::Local {
            function: scope,
            entity,
        });
        Some(Name { node, qualifiers })
    }

    /// It tells namesakes within one function apart, and is not spelled.
    fn discriminator(&mut self) {
        match self.rest {
            [b'_', b'_', b'0'..=b'9', ..] => {
                self.skip(2);
                self.number();
                self.eat("_");
            }
            [b'_', b'0'..=b'9', ..] => {
                self.skip(1);
                self.number();
            }
            _ => {}
        }
    }

    pub(super) fn unqualified_name(&mut self, scope: Option<NodeId>) -> Option<NodeId> {
        let mut name = match self.rest {
            [b'0'..=b'9', ..] => self.identifier()?,
            [b'a'..=b'z', ..] => self.operator_name()?,
            [b'L', ..] => {
                self.skip(1);
                let name = self.identifier()?;
                self.discriminator();
                name
            }
            [b'D', b'C', ..] => {
                self.skip(2);
                let names = self.list_until("E", Self::identifier)?;
                let names = self.add(Node::List(names));
                self.form("[%]", &[names])
            }
            [b'C' | b'D', ..] => self.structor()?,
            [b'U', b'l', ..] => self.lambda()?,
            [b'U', b't', ..] => self.unnamed_type()?,
            _ => return None,
        };
        name = self.with_abi_tags(name)?;
        Some(match scope {
            Some(scope) => self.add(Node::Scoped { scope, name }),
            None => name,
        })
    }

    pub(super) fn identifier(&mut self) -> Option<NodeId> {
        let length = self.number().filter(|&length| length > 0)?;
        let mut text = self.take(length)?;
        if text.starts_with(b"_GLOBAL__N") {
            text = b"(anonymous namespace)";
        }
        self.latest_name = Some(self.add(Node::Identifier(text)));
        self.latest_name
    }

    fn with_abi_tags(&mut self, mut name: NodeId) -> Option<NodeId> {
        let latest_name = self.latest_name;
        while self.eat("B") {
            let tag = self.identifier()?;
            name = self.form("%[abi:%]", &[name, tag]);
        }
        self.latest_name = latest_name;
        Some(name)
    }

    fn operator_name(&mut self) -> Option<NodeId> {
        self.eat("on");
        match self.take(2)? {
            b"cv" => {
                let outer = std::mem::replace(&mut self.is_in_conversion, true);
                let target = self.a_type()?;
                self.is_in_conversion = outer;
                Some(self.add(Node::Conversion(target)))
            }
            b"li" => self.around("operator\"\" %", Self::identifier),
            [b'v', b'0'..=b'9'] => self.around("operator %", Self::identifier),
            code => Some(self.add(Node::Operator(operators::find(code)?))),
        }
    }

    fn structor(&mut self) -> Option<NodeId> {
        let is_inherited = self.rest.starts_with(b"CI");
        let code = self.take(if is_inherited { 3 } else { 2 })?;
        if !matches!(code.last()?, b'0'..=b'5') {
            return None;
        }
        // An inherited constructor goes by the name of its base.
        if is_inherited {
            self.a_type()?;
        }
        Some(self.add(Node::Structor {
            class: self.latest_name?,
            is_destructor: code[0] == b'D',
        }))
    }

    fn lambda(&mut self) -> Option<NodeId> {
        self.expect("Ul")?;
        let parameters = self.parameters()?;
        self.expect("E")?;
        let number = self.ordinal()? + 1;
        Some(self.add(Node::Lambda { parameters, number }))
    }

    fn unnamed_type(&mut self) -> Option<NodeId> {
        self.expect("Ut")?;
        let number = self.ordinal()? + 1;
        let number = self.add(Node::Number(number));
        let name = self.form("{unnamed type#%}", &[number]);
        self.substitutions.push(name);
        Some(name)
    }

    pub(super) fn substitution(&mut self) -> Option<NodeId> {
        self.expect("S")?;
        let letter = self.peek()?;
        let Some(known) = ABBREVIATIONS.iter().find(|known| known.letter == letter) else {
            let index = self.sequence_number()?;
            return self.substitutions.get(index).copied();
        };
        self.skip(1);
        self.latest_name = Some(self.form(known.class, &[]));
        let is_before_structor = matches!(self.rest, [b'C' | b'D', b'0'..=b'9', ..]);
        let plain = self.form(
            if is_before_structor {
                known.long
            } else {
                known.short
            },
            &[],
        );
        let tagged = self.with_abi_tags(plain)?;
        if tagged != plain {
            self.substitutions.push(tagged);
        }
        Some(tagged)
    }

    pub(super) fn template_parameter(&mut self) -> Option<NodeId> {
        self.expect("T")?;
        let position = self.ordinal()?;
        Some(self.add(Node::Parameter(position)))
    }

    /// The name as it is, unless template arguments follow.
    pub(super) fn with_arguments(&mut self, name: NodeId) -> Option<NodeId> {
        if !self.eat("I") {
            return Some(name);
        }
        let arguments = self.nested(Self::arguments)?;
        Some(self.add(Node::Template { name, arguments }))
    }

    /// Up to and including their `E`.
    pub(super) fn arguments(&mut self) -> Option<NodeId> {
        let latest_name = self.latest_name;
        let list = self.list_until("E", Self::argument)?;
        self.latest_name = latest_name;
        Some(self.add(Node::Arguments(list)))
    }

    pub(super) fn argument(&mut self) -> Option<NodeId> {
        match self.peek()? {
            b'L' => self.expression(),
            b'X' => {
                self.skip(1);
                self.closed_expression()
            }
            b'J' | b'I' => {
                self.skip(1);
                self.nested(Self::arguments)
            }
            _ => self.a_type(),
        }
    }
}
