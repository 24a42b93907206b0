//! Template parameters and packs.
//!
//! `T_` means the first argument of the function template whose signature is being spelled. That argument may use the
//! parameters of an enclosing function, so the signatures that are open form a chain of scopes.

use super::super::tree::{Node, NodeId};
use super::Speller;
use super::context::Scope;

impl<'t> Speller<'t, '_> {
    pub(super) fn enter_scope(&mut self, arguments: NodeId) {
        let outer = self.context.scope;
        self.context.scope = Some(self.scopes.push(Scope { arguments, outer }));
    }

    /// The elements, if it is a list of arguments or a pack.
    fn elements(&self, id: NodeId) -> Option<&'t [NodeId]> {
        match &self.tree.nodes[id] {
            Node::Arguments(list) => Some(list),
            _ => None,
        }
    }

    fn argument(&self, position: usize) -> Option<NodeId> {
        let scope = self.scopes[self.context.scope?];
        self.elements(scope.arguments)?.get(position).copied()
    }

    /// What a parameter stands for here.
    pub(super) fn resolve(&self, position: usize) -> Option<NodeId> {
        let argument = self.argument(position)?;
        match self.elements(argument) {
            Some(pack) if !self.context.spells_packs_whole => {
                pack.get(self.context.element).copied()
            }
            _ => Some(argument),
        }
    }

    /// An argument is spelled in the scope around its template.
    pub(super) fn leave_scope(&mut self) {
        self.context.scope = self
            .context
            .scope
            .and_then(|scope| self.scopes[scope].outer);
    }

    pub(super) fn template(&mut self, name: NodeId, arguments: NodeId) -> Option<()> {
        self.context.template = Some(arguments);
        self.node(name)?;
        self.write(if self.latest == b'<' { " <" } else { "<" });
        self.node(arguments)?;
        self.write(if self.latest == b'>' { " >" } else { ">" });
        Some(())
    }

    pub(super) fn conversion(&mut self, target: NodeId) -> Option<()> {
        if let Some(arguments) = self.context.template {
            self.enter_scope(arguments);
        }
        self.form("operator %", &[target])
    }

    pub(super) fn expansion(&mut self, pattern: NodeId) -> Option<()> {
        let Some(length) = self.length_of_pack_in(pattern)? else {
            return self.form("@...", &[pattern]);
        };
        self.context.spells_packs_whole = false;
        for element in 0..length {
            self.context.element = element;
            self.form(if element == 0 { "%" } else { ", %" }, &[pattern])?;
        }
        Some(())
    }

    /// The length of the first pack that the pattern names, if it names one.
    fn length_of_pack_in(&mut self, pattern: NodeId) -> Option<Option<usize>> {
        let mut pending = vec![pattern];
        while let Some(id) = pending.pop() {
            self.step()?;
            let node = &self.tree.nodes[id];
            if let Node::Parameter(position) = *node
                && !self.context.is_in_lambda
                && let Some(pack) = self
                    .argument(position)
                    .and_then(|argument| self.elements(argument))
            {
                return Some(Some(pack.len()));
            }
            pending.extend(node.children_with_packs().into_iter().rev());
        }
        Some(None)
    }

    pub(super) fn pack_size(&mut self, operand: NodeId) -> Option<usize> {
        let Some(arguments) = self.elements(operand) else {
            return Some(self.length_of_pack_in(operand)?.unwrap_or(0));
        };
        let mut size = 0;
        for &argument in arguments {
            size += match self.tree.nodes[argument] {
                Node::Expansion(pattern) => self.length_of_pack_in(pattern)?.unwrap_or(0),
                _ => 1,
            };
        }
        Some(size)
    }
}
