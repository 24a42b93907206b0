//! Generated editing commands. Each takes the whole set, so none has a reason to change what the program prints.

use fastrand::Rng;

use super::model::Set;
use crate::support::{ROOT, chance, pick};

#[derive(Debug, Default)]
pub struct Edit {
    /// Shell lines that run in the edit's own folder, read `../in`, and leave the edited set in `out`.
    pub lines: String,
    /// It ends overrides on request, so calls may reach other functions.
    pub binds_self: bool,
    /// It isolates all of dep, so libforeign.so must make no difference either.
    pub isolates_dep: bool,
    /// The library that becomes private, so that nobody else is to open it.
    pub private: Option<usize>,
    /// Only the set knows the new names.
    pub renames_files: bool,
}

/// Files that are named one by one are written alone, and it is for their user to put them back
/// beside their data.
const PUT_IN_PLACE: &str = "cp -rn ../in/share ../in/backends $(find ../in -name script.py) out/";

/// Whoever sets a search path gets just that path, and a warning of what `$ORIGIN` no longer leads to.
const PUT_BESIDE_OPENED: &str = "\ncp -n ../in/libopened.so out/";

const ALL_OF_DEP: [&str; 4] = [
    "--prefix dep:: --prefix dep_",
    // `--all` takes no import, and nothing may define this one.
    "--all --match dep_optional --keep 'api_*'",
    "--like ../../foreign/libforeign.so --keep 'api_*'",
    "--match '*3dep*' --match 'dep_*'",
];

/// Some name one part of a group that must move together: a guard, a typeinfo's name, one of two aliases.
const PARTS_OF_DEP: [&str; 20] = [
    "--prefix dep::",
    "--prefix dep::",
    "--prefix dep_",
    "--prefix dep:: --keep '*Circle*'",
    "--prefix dep:: --keep '*count*'",
    "--prefix dep_ --keep dep_hook",
    "--all --keep 'api_*' --keep 'dep::*'",
    "--against ../../foreign/libforeign.so",
    "--match '*counter*'",
    "--match 'dep::counter()'",
    "--match '_ZGV*'",
    "--match '_ZTS*3dep*'",
    "--match '_ZTV*3dep*'",
    "--match 'dep::slot' --match 'dep::depth'",
    "--match '*Engine*'",
    "--match dep_state",
    "--match dep_alias",
    "--match dep_versioned",
    "--match 'dep::handler()' --match dep::setting",
    "--prefix other::",
];

impl Edit {
    pub fn generate(rng: &mut Rng, set: &Set) -> Self {
        let mut edit = Self::default();
        let libraries = set.libraries();
        let mut left_out = None;
        let command = match rng.u8(..100) {
            0..40 => edit.isolation(rng, "hide"),
            40..50 if !libraries.is_empty() => {
                let library = pick(rng, &libraries);
                // A library that uses others would need them from its old place, so it stays an input.
                if set.members[library].needs.is_empty() && rng.bool() {
                    left_out = Some(library);
                }
                edit.private = Some(library);
                format!("hide --private lib{library}.so")
            }
            40..70 => edit.isolation(rng, "rename"),
            70..80 => format!("add-version --node NEW_1 {}", selection(rng)),
            80..86 => {
                let script = pick(rng, &["own.map", "nodes.map"]);
                format!("apply-script '{ROOT}/testdata/sets/{script}'")
            }
            86..92 => {
                edit.renames_files = true;
                "set-soname --suffix new --only 'lib*'".into()
            }
            92..95 => {
                let change = pick(rng, &["--add /none", "--rpath", "--set '$ORIGIN/.:/none'"]);
                edit.lines =
                    with_inputs(rng, set, &format!("elfisolate set-runpath {change}"), None)
                        + PUT_BESIDE_OPENED;
                return edit;
            }
            95..98 => "set-needed --add libutil.so.1".into(),
            _ => {
                let flags = "--add-rpath /a/long/way/off --add-needed libutil.so.1";
                edit.lines = format!(
                    "cp -r ../in out\nelfisolate patchelf {flags} out/program out/[lp]*.so"
                );
                return edit;
            }
        };
        edit.lines = with_inputs(rng, set, &format!("elfisolate {command}"), left_out);
        edit
    }

    /// Two to four commands, as the recipe that they print. One by one, each keeps the program as it is.
    pub fn recipe(rng: &mut Rng, set: &Set) -> Self {
        let mut commands = vec![
            format!("{} {}", pick(rng, &["hide", "rename"]), selection(rng)),
            format!("add-version --node NEW_1 --allow-empty {}", selection(rng)),
            "set-soname --suffix new --only 'lib?.so'".into(),
            "set-runpath --add /none".into(),
            "set-needed --add libutil.so.1".into(),
        ];
        rng.shuffle(&mut commands);
        commands.truncate(rng.usize(2..=4));
        let mut lines = String::new();
        for command in &commands {
            lines += &format!("elfisolate {command} --print-recipe | sed 1d >>elfisolate.toml\n");
        }
        lines += &with_inputs(rng, set, "elfisolate apply", None);
        // With nothing selected, `add-version` is a plain copy, which gains no path either.
        let may_gain_no_path =
            |command: &String| command.contains(" --add ") || command.contains("--allow-empty");
        if commands.iter().all(may_gain_no_path) {
            lines += PUT_BESIDE_OPENED;
        }
        Self {
            lines,
            renames_files: commands
                .iter()
                .any(|command| command.starts_with("set-soname")),
            ..Self::default()
        }
    }

    pub fn fusing(rng: &mut Rng, set: &Set, library: usize) -> Self {
        let command = format!("elfisolate fuse --private lib{library}.so");
        Self {
            lines: with_inputs(rng, set, &command, None),
            private: Some(library),
            ..Self::default()
        }
    }

    fn isolation(&mut self, rng: &mut Rng, verb: &str) -> String {
        let selection = selection(rng);
        self.isolates_dep = ALL_OF_DEP.contains(&selection);
        self.binds_self = chance(rng, 8);
        let mut command = format!("{verb} {selection}");
        if self.binds_self {
            command += " --bind-self";
        }
        for option in [" --tag mine", " --version-node NEW_1"] {
            if chance(rng, 10) {
                command += option;
            }
        }
        if verb == "hide" && chance(rng, 10) {
            command += " --keep-names";
        }
        command
    }
}

fn selection(rng: &mut Rng) -> &'static str {
    if chance(rng, 45) {
        pick(rng, &ALL_OF_DEP)
    } else {
        pick(rng, &PARTS_OF_DEP)
    }
}

/// Gives the command the set in one of the forms that it takes.
fn with_inputs(rng: &mut Rng, set: &Set, command: &str, left_out: Option<usize>) -> String {
    let mut files = Vec::new();
    for member in &set.members {
        if Some(member.id) != left_out {
            files.push(format!("../in/{}", member.file_name()));
        }
    }
    rng.shuffle(&mut files);
    let form = if left_out.is_some() { 0 } else { rng.u8(..10) };
    match form {
        0..4 => format!("{command} {} -o out/\n{PUT_IN_PLACE}", files.join(" ")),
        4..7 => format!("{command} ../in -o out"),
        7..9 => format!("cp -r ../in out\n{command} --in-place out"),
        _ => format!(
            "tar cf set.tar -C ../in .\n{command} --in-place set.tar\nmkdir out\ntar xf set.tar -C out"
        ),
    }
}
