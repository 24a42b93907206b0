//! Which symbols of a file the selectors name.

use std::cell::OnceCell;

use foldhash::{HashMap, HashSet};

use super::Select;
use crate::elf::{self, Image, Key, Symbol};
use crate::error::{Error, Result};
use crate::name::{self, Glob};
use crate::origin::{self, Catalogue, Evidence, Marks, Origin, OriginId};
use crate::text::{self, count, list};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Choice {
    #[default]
    No,
    /// The selectors name it, and `--keep` spares it.
    Spared,
    Yes,
}

/// Names and globs, each tried on the raw name and on the demangled one.
#[derive(Default)]
struct Patterns {
    names: HashSet<Vec<u8>>,
    globs: Vec<Glob>,
    demangles: bool,
}

impl Patterns {
    fn add(&mut self, pattern: &[u8]) {
        let glob = Glob::new(pattern);
        let literal = glob.literal();
        // Demangling is slow, and pointless for a pattern that is mangled itself or is one plain word.
        let is_word = literal.is_some() && pattern.iter().all(|byte| byte.is_ascii_alphanumeric() || *byte == b'_');
        self.demangles |= !pattern.starts_with(b"_Z") && !is_word && !glob.matches_everything();
        match literal {
            Some(name) => _ = self.names.insert(name),
            None => self.globs.push(glob),
        }
    }

    /// If a pattern matches, whether it is an exact name.
    fn find(&self, raw: &[u8], demangled: &OnceCell<Option<String>>) -> Option<bool> {
        let readable = self.demangles.then(|| demangled.get_or_init(|| name::demangle(raw)).as_deref()).flatten();
        let spellings = || std::iter::once(raw).chain(readable.map(str::as_bytes));
        if !self.names.is_empty() && spellings().any(|text| self.names.contains(text)) {
            return Some(true);
        }
        spellings().any(|text| self.globs.iter().any(|glob| glob.matches(text))).then_some(false)
    }
}

pub struct Selector<'a> {
    catalogue: &'a Catalogue,
    /// The origins that are selected whole.
    pub origins: Vec<OriginId>,
    marks: Marks,
    raw_prefixes: Vec<Vec<u8>>,
    matches: Patterns,
    /// From `--like` and `--against`.
    names: HashSet<Vec<u8>>,
    all: bool,
    keep: Patterns,
    pub notes: Vec<String>,
}

impl<'a> Selector<'a> {
    pub fn new(select: &Select, catalogue: &'a Catalogue) -> Result<Self> {
        let mut origins = select.origins.iter().map(|name| catalogue.require(name)).collect::<Result<Vec<_>>>()?;
        let (mut typed, mut raw_prefixes, mut notes) = (Origin::default(), Vec::new(), select.notes.clone());
        for prefix in &select.prefixes {
            let whole = prefix.strip_suffix("::").and_then(|scope| catalogue.with_root_namespace(scope));
            if let Some(origin) = whole.filter(|_| !select.exact) {
                let name = catalogue.name(origin);
                notes.push(format!("--prefix {prefix} means the whole origin {name}; --exact takes the scope alone"));
                origins.push(origin);
            } else if prefix.contains("::") {
                typed.namespaces.push(prefix.clone());
            } else if prefix.starts_with("_Z") {
                raw_prefixes.push(prefix.clone().into());
            } else {
                typed.prefixes.push(prefix.clone());
            }
        }
        let next = "give a scope such as foo::detail:: or a C prefix such as ZSTD_, or use --match";
        typed.tidy().map_err(|cause| Error::usage(format!("--prefix is unusable: {cause}"), next))?;
        let mut marks = Marks::new(None);
        marks.add(catalogue.spare_id(), &typed);
        origins.iter().for_each(|&id| marks.add(id, catalogue.get(id)));

        let (mut matches, mut keep) = (Patterns::default(), Patterns::default());
        select.globs.iter().for_each(|pattern| matches.add(pattern));
        select.keep.iter().for_each(|pattern| keep.add(pattern));
        for path in &select.keep_files {
            let content = text::read_typed(path)?;
            let patterns: Vec<_> = content.split(|&byte| byte == b'\n').filter_map(pattern_on).collect();
            notes.extend(
                patterns.is_empty().then(|| format!("{}: it lists nothing, so it spares nothing", text::show(path))),
            );
            patterns.into_iter().for_each(|pattern| keep.add(pattern));
        }
        let mut names: HashSet<_> = select.names.iter().cloned().collect();
        for path in &select.like {
            names.extend(elf::defined_names(path)?);
        }
        Ok(Self { catalogue, origins, marks, raw_prefixes, matches, names, all: select.all, keep, notes })
    }

    /// Whether a selector other than `--all` and `--match` names it: it then belongs to something bundled.
    pub fn is_marked(&self, symbol: &Symbol) -> bool {
        !self.marks.is_empty() && self.marks.classify(symbol).is_some()
            || self.raw_prefixes.iter().any(|prefix| symbol.name.starts_with(prefix))
            || !self.names.is_empty() && self.names.contains(symbol.name)
    }

    /// Whether an import is selected, short of the rules that need the rest of its file.
    pub(super) fn takes_import(&self, symbol: &Symbol) -> bool {
        let demangled = OnceCell::new();
        (self.is_marked(symbol) || self.matches.find(symbol.name, &demangled).is_some())
            && !self.catalogue.is_left_alone(symbol.name)
            && self.keep.find(symbol.name, &demangled).is_none()
    }

    /// The choice for each symbol, by index. `scope` is what it needs that stays public; `whole` takes every export.
    pub fn choose<'i>(&self, image: &Image, scope: impl Iterator<Item = &'i Image>, whole: bool) -> Vec<Choice> {
        let catalogue = self.catalogue;
        let runtimes: Vec<_> = scope.filter(|other| catalogue.is_runtime_library(other)).collect();
        // Names are matched below, so only placement calls for the whole catalogue.
        let may_place = !whole && self.origins.iter().any(|&id| origin::may_have_body(catalogue.get(id), image));
        let classes = if may_place { origin::classify(catalogue, image) } else { Vec::new() };
        let wants_runtime = self.origins.iter().any(|&id| catalogue.is_runtime_origin(id));
        let keeps_runtime = !wants_runtime && !catalogue.is_runtime_library(image) && holds_static_runtime(image);
        let is_left_alone = |symbol: &Symbol| {
            let owner = name::owner(symbol.name);
            let could_be_runtime = owner.scope().is_none_or(|scope| scope == b"std" || scope.starts_with(b"__"));
            // Nobody looks into a private copy by name, and another LLVM would bind to its `__jit_debug_descriptor`.
            catalogue.is_left_alone(symbol.name) && !(whole && catalogue.is_entry_point(symbol.name))
                || could_be_runtime && {
                    let key = Key::new(symbol.name);
                    runtimes.iter().any(|runtime| runtime.defines(&key))
                        || keeps_runtime && catalogue.is_plain_runtime(symbol)
                }
        };
        let copies = image.copied_addresses();
        let choose = |symbol: Symbol| {
            let (index, demangled) = (symbol.index, OnceCell::new());
            let is_export = image.is_export(&symbol);
            if !is_export && !symbol.is_import() {
                return Choice::No;
            }
            let matched = self.matches.find(symbol.name, &demangled);
            let class = classes.get(index).copied().flatten();
            let wanted = is_export && (whole || self.all) && copies.binary_search(&symbol.entry.st_value).is_err()
                || matched.is_some()
                || class
                    .is_some_and(|class| class.evidence == Evidence::Placement && self.origins.contains(&class.origin))
                || self.is_marked(&symbol);
            // `--like` lists exact names, but an import of one is not what the archive defined.
            let is_exact =
                || matched == Some(true) || is_export && !self.names.is_empty() && self.names.contains(symbol.name);
            if !wanted || !is_exact() && is_left_alone(&symbol) {
                Choice::No
            } else if self.keep.find(symbol.name, &demangled).is_some() {
                Choice::Spared
            } else {
                Choice::Yes
            }
        };
        let mut choices = image.judge_symbols(choose);
        if choices.contains(&Choice::Spared) || !whole && choices.contains(&Choice::Yes) {
            unite_companions(image, &mut choices, |symbol| self.keep.find(symbol.name, &OnceCell::new()).is_some());
        }
        choices
    }

    /// What to say when nothing is selected: the cause, and the next step.
    pub(super) fn explain_nothing<'i>(&self, images: impl Iterator<Item = &'i Image>) -> (String, String) {
        let mut counts: std::collections::BTreeMap<OriginId, [usize; 2]> = Default::default();
        for image in images {
            for (index, class) in origin::classify(self.catalogue, image).into_iter().enumerate() {
                if let Some(class) = class {
                    counts.entry(class.origin).or_default()[usize::from(!image.unnamed_symbol(index).is_defined())] +=
                        1;
                }
            }
        }
        let describe = |(id, [exports, imports]): (&OriginId, &[usize; 2])| {
            format!("{} ({}, {})", self.catalogue.name(*id), count(*exports, "export"), count(*imports, "import"))
        };
        let has = match counts.is_empty() {
            true => "no symbol has a known origin".to_owned(),
            false => format!("the origins present are {}", list(counts.iter().map(describe))),
        };
        let keep =
            if self.keep.names.is_empty() && self.keep.globs.is_empty() { "" } else { " that --keep does not spare" };
        let next = "select with --origin NAME, or see every symbol with `elfisolate inspect --list`".to_owned();
        (format!("nothing is selected{keep}; {has}"), next)
    }
}

/// A line of a keep file, without its comment. A `#` within a word is part of a name: `{lambda()#1}`.
fn pattern_on(line: &[u8]) -> Option<&[u8]> {
    let comment = (0..line.len()).find(|&at| line[at] == b'#' && (at == 0 || line[at - 1].is_ascii_whitespace()));
    Some(line[..comment.unwrap_or(line.len())].trim_ascii()).filter(|pattern| !pattern.is_empty())
}

/// Whether a C++ runtime is linked in statically. Half of one hidden, and half bound to the system's, crashes.
fn holds_static_runtime(image: &Image) -> bool {
    [&b"_ZNSt6locale7classicEv"[..], b"_ZNSt3__16locale7classicEv", b"_ZTVSt9exception"]
        .iter()
        .any(|name| image.find(&Key::new(name), |symbol| symbol.is_defined() && !image.is_program()).is_some())
}

/// Gives each family one choice. Keeping any of it keeps all; otherwise selecting any of it selects all.
fn unite_companions(image: &Image, choices: &mut [Choice], is_kept: impl Fn(&Symbol) -> bool) {
    let has_family =
        |symbol: &Symbol| !symbol.is_function() || symbol.name.starts_with(b"_ZTH") || symbol.name.starts_with(b"_ZTW");
    let members: Vec<_> = image
        .symbols_by_name()
        .filter(|symbol| has_family(symbol) && (symbol.is_import() || image.is_export(symbol)))
        .collect();
    let members = || members.iter();
    let mut families: HashMap<name::Family, Choice> = HashMap::default();
    for symbol in members().filter(|symbol| choices[symbol.index] != Choice::No) {
        let choice = families.entry(name::family(symbol.name)).or_insert(Choice::Yes);
        *choice = choices[symbol.index].min(*choice);
    }
    for symbol in members().filter(|symbol| choices[symbol.index] == Choice::No) {
        if let Some(choice) = families.get_mut(&name::family(symbol.name)).filter(|_| is_kept(symbol)) {
            *choice = Choice::Spared;
        }
    }
    for symbol in members() {
        choices[symbol.index] = families.get(&name::family(symbol.name)).copied().unwrap_or(Choice::No);
    }
}
