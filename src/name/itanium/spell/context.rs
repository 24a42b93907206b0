//! Where a node stands while it is spelled: the open scopes of template arguments, and the element of a pack.

use oxc_index::IndexVec;

use crate::name::itanium::tree::NodeId;

oxc_index::define_index_type! {
    pub(super) struct ScopeId = u32;
}

pub(super) type Scopes = IndexVec<ScopeId, Scope>;

#[derive(Clone, Copy)]
pub(super) struct Scope {
    pub arguments: NodeId,
    pub outer: Option<ScopeId>,
}

/// All that a node's spelling depends on, besides the node.
#[derive(Clone, Copy, Default)]
pub(super) struct Context {
    pub scope: Option<ScopeId>,
    /// The arguments of the template whose name is being spelled, for `operator T<int>`.
    pub template: Option<NodeId>,
    /// Which element of each pack an expansion has reached.
    pub element: usize,
    pub spells_packs_whole: bool,
    /// In a lambda's parameters, `T_` is `auto:1`.
    pub is_in_lambda: bool,
}
