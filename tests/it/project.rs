//! The source's layers.

use std::path::{Path, PathBuf};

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
