//! C's declarators, which read inside out.
//!
//! A pointer to a function is mangled as pointer, function, result, but spelled `void (*)(int)`. So a type is first
//! peeled into layers, down to a base such as `void`. The base is spelled, and then the layers from the innermost on.
//! A function or an array puts all the layers outside it before its own brackets.

use smallvec::SmallVec;

use super::super::tree::{Function, Modifier, Node, NodeId};
use super::Speller;
use super::context::Context;

#[derive(Clone, Copy)]
enum Part<'t> {
    Name(NodeId),
    Modifier(Modifier),
    Function(&'t Function),
    Array(Option<NodeId>),
}

#[derive(Clone, Copy)]
struct Layer<'t> {
    part: Part<'t>,
    context: Context,
}

/// The outermost comes first.
type Layers<'t> = SmallVec<[Layer<'t>; 4]>;

impl<'t> Speller<'t, '_> {
    pub(super) fn declaration(&mut self, id: NodeId) -> Option<()> {
        let mut layers = Layers::new();
        let base = self.peel(id, &mut layers)?;
        if let Some(base) = base {
            self.node(base)?;
        }
        self.layers(&layers, base.is_some())
    }

    /// Returns the base, in whose context it leaves the speller. A function with no result has none.
    fn peel(&mut self, mut id: NodeId, layers: &mut Layers<'t>) -> Option<Option<NodeId>> {
        loop {
            self.step()?;
            let context = self.context;
            let next = match self.tree.nodes[id] {
                Node::Parameter(position) if !context.is_in_lambda => {
                    let argument = self.resolve(position)?;
                    self.leave_scope();
                    argument
                }
                Node::Signature { name, function } => {
                    layers.push(Layer {
                        part: Part::Name(name),
                        context,
                    });
                    self.enter_scope_of(name);
                    function
                }
                Node::Function(ref function) => {
                    layers.push(Layer {
                        part: Part::Function(function),
                        context,
                    });
                    match function.result {
                        Some(result) => result,
                        None => return Some(None),
                    }
                }
                Node::Array { element, size } => {
                    // A const array is an array of const elements.
                    let place = layers.len() - qualifiers(layers).count();
                    layers.insert(
                        place,
                        Layer {
                            part: Part::Array(size),
                            context,
                        },
                    );
                    element
                }
                Node::Modified { inner, modifier } => {
                    self.peel_modifier(inner, modifier, layers)?
                }
                _ => {
                    self.open.pop();
                    return Some(Some(id));
                }
            };
            id = next;
            self.open.push(id);
        }
    }

    fn enter_scope_of(&mut self, mut name: NodeId) {
        if let Node::Local { entity, .. } = self.tree.nodes[name] {
            name = entity;
        }
        if let Node::Template { arguments, .. } = self.tree.nodes[name] {
            self.enter_scope(arguments);
        }
    }

    /// Returns what lies within it.
    fn peel_modifier(
        &mut self,
        mut inner: NodeId,
        mut modifier: Modifier,
        layers: &mut Layers<'t>,
    ) -> Option<NodeId> {
        if is_reference(modifier) {
            let mut target = inner;
            if let Node::Parameter(position) = self.tree.nodes[inner]
                && !self.context.is_in_lambda
            {
                self.return_to_first_scope(inner);
                target = self.resolve(position)?;
            }
            // `T&&` is `int&` if T is `int&`.
            if let Node::Modified {
                inner: referent,
                modifier: own,
            } = self.tree.nodes[target]
                && is_reference(own)
            {
                inner = referent;
                if own == Modifier::Reference {
                    modifier = own;
                }
            }
        }
        // `const T` has one const if T is `const int`.
        if !qualifiers(layers).any(|qualifier| qualifier == modifier) {
            layers.push(Layer {
                part: Part::Modifier(modifier),
                context: self.context,
            });
        }
        Some(inner)
    }

    /// A `T&` that is substituted into another signature keeps the T that it had, unless it is within itself.
    fn return_to_first_scope(&mut self, parameter: NodeId) {
        let first = *self.first_contexts.entry(parameter).or_insert(self.context);
        if let [outer @ .., reference] = &self.open[..]
            && !outer.contains(reference)
            && !outer.contains(&parameter)
        {
            self.context.scope = first.scope;
        }
    }

    /// `follows_base` is false within the parentheses of an inner layer.
    fn layers(&mut self, mut layers: &[Layer<'t>], follows_base: bool) -> Option<()> {
        while let [outer @ .., Layer { part, context }] = layers {
            self.context = *context;
            match *part {
                Part::Name(name) => self.node(name)?,
                Part::Modifier(modifier) => self.modifier(modifier)?,
                Part::Function(function) => {
                    if follows_base {
                        self.write(" ");
                    }
                    return self.function(function, outer);
                }
                Part::Array(size) => return self.array(size, outer),
            }
            layers = outer;
        }
        Some(())
    }

    fn modifier(&mut self, modifier: Modifier) -> Option<()> {
        match modifier {
            Modifier::Pointer => self.write("*"),
            Modifier::Reference => self.write("&"),
            Modifier::RvalueReference => self.write("&&"),
            Modifier::Qualifier(text) => self.write(text),
            Modifier::Suffix(text) => self.node(text)?,
            Modifier::MemberOf(class) if self.latest == b'(' => self.form("%::*", &[class])?,
            Modifier::MemberOf(class) => self.form(" %::*", &[class])?,
        }
        Some(())
    }

    fn function(&mut self, function: &Function, outer: &[Layer<'t>]) -> Option<()> {
        let context = self.context;
        if let Some(Layer {
            part: Part::Modifier(modifier),
            ..
        }) = outer.last()
        {
            let is_sign = *modifier == Modifier::Pointer || is_reference(*modifier);
            let is_tight = self.latest == b' ' || is_sign && matches!(self.latest, b'(' | b'*');
            self.write(if is_tight { "(" } else { " (" });
            self.layers(outer, false)?;
            self.write(")");
        } else {
            self.layers(outer, false)?;
        }
        self.context = context;
        self.form("(%)", &[function.parameters])?;
        for &qualifier in &function.qualifiers {
            self.node(qualifier)?;
        }
        Some(())
    }

    fn array(&mut self, size: Option<NodeId>, outer: &[Layer<'t>]) -> Option<()> {
        let context = self.context;
        match outer.last() {
            None => self.write(" "),
            Some(Layer {
                part: Part::Array(_),
                ..
            }) => self.layers(outer, false)?,
            Some(_) => {
                self.write(" (");
                self.layers(outer, false)?;
                self.write(") ");
            }
        }
        self.context = context;
        match size {
            Some(size) => self.form("[%]", &[size]),
            None => self.form("[]", &[]),
        }
    }
}

fn is_reference(modifier: Modifier) -> bool {
    matches!(modifier, Modifier::Reference | Modifier::RvalueReference)
}

/// The qualifiers that apply directly to what is peeled next.
fn qualifiers(layers: &[Layer]) -> impl Iterator<Item = Modifier> {
    layers.iter().rev().map_while(|layer| match layer.part {
        Part::Modifier(qualifier @ Modifier::Qualifier(_)) => Some(qualifier),
        _ => None,
    })
}
