//! The source's layers, and the imports between its files.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use syn::visit::{self, Visit};

use crate::support::ROOT;

/// Data flows one way: each of these may use only those before it.
const LAYERS: [&str; 28] = [
    "limits", "code", "text", "error", "typed", "remark", "paths", "progress", "elf", "name",
    "script", "origin", "edit", "loader", "record", "select", "world", "plan", "compare", "write",
    "output", "package", "check", "command", "report", "cli", "api", "fuzzing",
];

fn sources(path: &Path) -> Vec<PathBuf> {
    let inside = std::fs::read_dir(path)
        .into_iter()
        .flatten()
        .flat_map(|entry| sources(&entry.unwrap().path()));
    inside
        .chain(
            Some(path.with_extension("rs"))
                .filter(|file| file.is_file() && !file.ends_with("tests.rs")),
        )
        .collect()
}

#[test]
fn the_layers_hold() {
    let declared = std::fs::read_to_string(format!("{ROOT}/src/lib.rs")).unwrap();
    assert_eq!(
        declared
            .lines()
            .filter(
                |line| line.trim_start_matches("pub ").starts_with("mod ") && line.ends_with(';')
            )
            .count(),
        LAYERS.len(),
        "a layer is not listed"
    );
    for (level, layer) in LAYERS.iter().enumerate() {
        let files = sources(&Path::new(ROOT).join("src").join(layer));
        assert!(!files.is_empty(), "{layer}");
        for (file, text) in files
            .iter()
            .map(|file| (file.display(), std::fs::read_to_string(file).unwrap()))
        {
            let heads =
                text.split("crate::")
                    .skip(1)
                    .flat_map(|rest| match rest.strip_prefix('{') {
                        Some(list) => list.split('}').next().unwrap().split(", ").collect(),
                        None => vec![rest.split(|c: char| !c.is_alphanumeric()).next().unwrap()],
                    });
            for used in heads {
                let is_allowed = LAYERS[..=level].contains(&used);
                assert!(is_allowed, "{file} uses {used}");
            }
            assert!(
                *layer == "cli"
                    || !["println!", "print!", "stdout()", "stderr()"]
                        .iter()
                        .any(|word| text.contains(word)),
                "{file} prints"
            );
        }
    }
}

/// A module or an item, by its path from the crate's root.
type Name = Vec<String>;

/// The paths in one file, as they are written.
#[derive(Default)]
struct Imports {
    /// What each `use` calls something, and its path.
    bound: BTreeMap<String, Name>,
    /// Those of each private `use`. To pass a name on with `pub use` is not to depend on it.
    used: Vec<Name>,
    in_code: Vec<Name>,
}

impl Imports {
    /// All that the file depends on. A lone word that no `use` brings in is the file's own.
    fn needed(&self) -> BTreeSet<Name> {
        let in_code = self
            .in_code
            .iter()
            .filter_map(|path| match self.bound.get(&path[0]) {
                Some(origin) => Some([origin, &path[1..]].concat()),
                None => (path.len() > 1).then(|| path.clone()),
            });
        in_code.chain(self.used.clone()).collect()
    }

    fn add(&mut self, mut path: Name, tree: &syn::UseTree, is_export: bool) {
        let (item, alias) = match tree {
            syn::UseTree::Path(step) => {
                path.push(step.ident.to_string());
                return self.add(path, &step.tree, is_export);
            }
            syn::UseTree::Group(group) => {
                for tree in &group.items {
                    self.add(path.clone(), tree, is_export);
                }
                return;
            }
            syn::UseTree::Glob(_) => return self.used.push(path),
            syn::UseTree::Name(name) => (&name.ident, &name.ident),
            syn::UseTree::Rename(name) => (&name.ident, &name.rename),
        };
        path.push(item.to_string());
        self.bound.insert(alias.to_string(), path.clone());
        if !is_export {
            self.used.push(path);
        }
    }
}

impl Visit<'_> for Imports {
    fn visit_item_use(&mut self, item: &syn::ItemUse) {
        let is_export = !matches!(item.vis, syn::Visibility::Inherited);
        self.add(Name::new(), &item.tree, is_export);
    }

    fn visit_path(&mut self, path: &syn::Path) {
        let steps = path.segments.iter().map(|step| step.ident.to_string());
        self.in_code.push(steps.collect());
        visit::visit_path(self, path);
    }

    /// A module within a file holds its tests.
    fn visit_item_mod(&mut self, _: &syn::ItemMod) {}

    /// `pub(super)` imports nothing.
    fn visit_visibility(&mut self, _: &syn::Visibility) {}
}

/// The file that defines what `path` means in `module`, past any re-exports. Another crate's item has none.
fn home(files: &BTreeMap<Name, Imports>, module: &Name, path: &[String]) -> Option<Name> {
    let mut at = module.clone();
    for (position, step) in path.iter().enumerate() {
        let child = [&at[..], std::slice::from_ref(step)].concat();
        match step.as_str() {
            "crate" => at.clear(),
            "super" => _ = at.pop(),
            "self" => {}
            _ if files.contains_key(&child) => at = child,
            _ if position == 0 => return None,
            _ => match files[&at].bound.get(step) {
                Some(origin) => return home(files, &at, &[origin, &path[position + 1..]].concat()),
                None => break,
            },
        }
    }
    Some(at)
}

#[test]
fn no_two_files_import_each_other() {
    let root = Path::new(ROOT).join("src");
    let mut files = BTreeMap::new();
    for file in sources(&root) {
        let mut imports = Imports::default();
        imports.visit_file(&syn::parse_file(&std::fs::read_to_string(&file).unwrap()).unwrap());
        let inner = file.strip_prefix(&root).unwrap().with_extension("");
        let steps = inner.iter().map(|step| step.display().to_string());
        let module: Name = steps
            .filter(|step| step != "mod" && step != "lib")
            .collect();
        files.insert(module, imports);
    }
    let mut edges = BTreeSet::new();
    for (module, imports) in &files {
        let homes = imports
            .needed()
            .into_iter()
            .filter_map(|path| home(&files, module, &path));
        edges.extend(homes.map(|home| (module.join("::"), home.join("::"))));
    }
    assert!(edges.len() > files.len(), "the imports were not found");
    let circles: Vec<_> = edges
        .iter()
        .filter(|(from, to)| from < to && edges.contains(&(to.clone(), from.clone())))
        .collect();
    assert!(circles.is_empty(), "these import each other: {circles:#?}");
}
