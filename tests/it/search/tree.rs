//! A generated tree of folders, with several files of each library's name, good and bad.

use fastrand::Rng;

use crate::support::{chance, pick};

pub const NAMES: usize = 4;

/// Where files lie. Some of these only a token or a hardware subfolder leads to.
const FOLDERS: [&str; 20] = [
    "a",
    "a",
    "a",
    "a",
    "b",
    "b",
    "b",
    "b",
    "b/deep",
    "b/deep",
    "b/deep",
    "b/deep",
    ".",
    "lib64",
    "lib/x86_64-linux-gnu",
    "x86_64",
    "haswell",
    "a/tls",
    "a/x86_64",
    "a/glibc-hwcaps/x86-64-v2",
];
/// `link` leads to b/deep.
const USUAL_ENTRIES: [&str; 3] = ["@/a", "@/b", "@/link"];
const ODD_ENTRIES: [&str; 14] = [
    "$ORIGIN",
    "$ORIGIN",
    "${ORIGIN}/../a",
    "$ORIGIN/..",
    "$ORIGIN/deep/",
    "$ORIGINAL",
    "@/$LIB",
    "@/${PLATFORM}",
    "@/link/..",
    "@/none",
    "@/program",
    "a",
    "",
    ".",
];

/// What builds a file that is no library, or an odd one. `$1` is its path, and `$2` a good library's object.
const ODD_FILES: [&str; 12] = [
    "echo libx.so.1 > $1",
    ": > $1",
    "mkdir $1",
    "ln -s nowhere $1",
    "cp $2 $1",
    "cp ../parts/i686.so $1",
    "cp ../parts/i686.so $1",
    "cp ../parts/aarch64.so $1",
    "ld -shared $2 -o $1; poke $1 7 '\\11'",
    "ld -shared $2 -o $1; poke $1 7 '\\3'",
    "ld -shared $2 -o $1; truncate -s -100 $1",
    // DT_FLAGS_1 says PIE, in the place of NODELETE.
    r"ld -shared -z nodelete $2 -o $1; LC_ALL=C sed -i 's/\(\xfb\xff\xff\x6f....\)\x08\x00\x00\x00/\1\x00\x00\x00\x08/' $1",
];

pub struct Tree {
    /// Shell lines that build it in the working folder, all but the program.
    pub lines: String,
    /// For the program's link.
    pub program_options: String,
    /// With `@` for the tree's folder.
    pub library_path: Vec<&'static str>,
    /// `local=PATH` or `global=PATH`.
    pub steps: Vec<String>,
}

impl Tree {
    pub fn generate(rng: &mut Rng) -> Self {
        let mut lines = format!("mkdir -p {}; ln -s b/deep link\n", FOLDERS.join(" "));
        let mut files: Vec<String> = Vec::new();
        // `check` takes only libraries as its inputs.
        let mut openable = Vec::new();
        for name in 0..NAMES {
            let first = files.len();
            for _ in 0..rng.usize(1..=4) {
                let path = format!("{}/lib{name}.so", pick(rng, &FOLDERS));
                if files.contains(&path) {
                    continue;
                }
                lines += &match files.get(first) {
                    Some(namesake) if chance(rng, 15) => {
                        format!("ln -s \"$PWD/{namesake}\" {path}\n")
                    }
                    Some(_) if chance(rng, 20) => {
                        format!(
                            "set -- {path} ../parts/own{name}.o; {}\n",
                            pick(rng, &ODD_FILES)
                        )
                    }
                    _ => {
                        openable.push(path.clone());
                        library(rng, name, &path)
                    }
                };
                files.push(path);
            }
        }
        let mut steps = Vec::new();
        for _ in 0..rng.usize(0..3) {
            let file = &openable[rng.usize(..openable.len())];
            steps.push(format!("{}=./{file}", pick(rng, &["local", "global"])));
        }
        let mut program_options = needs(rng, NAMES, &mut lines) + &search_path(rng, 95);
        if chance(rng, 10) {
            program_options += " -z execstack";
        }
        Self {
            lines,
            program_options,
            library_path: if chance(rng, 40) {
                entries(rng)
            } else {
                Vec::new()
            },
            steps,
        }
    }
}

/// Library `name` needs only libraries of lower numbers.
fn library(rng: &mut Rng, name: usize, path: &str) -> String {
    let mut lines = String::new();
    let mut options = needs(rng, name, &mut lines) + &search_path(rng, 60);
    match rng.u8(..10) {
        0 => {}
        1 => options += &format!(" -soname lib{}.so", rng.usize(..NAMES)),
        _ => options += &format!(" -soname lib{name}.so"),
    }
    match rng.u8(..20) {
        0 => {}
        1 => options += " --version-script ../parts/V2.map",
        _ => options += " --version-script ../parts/V1.map",
    }
    for option in [
        " -z nodlopen",
        " -z execstack",
        " -z nodefaultlib",
        " ../parts/initial-exec.o",
    ] {
        if chance(rng, 4) {
            options += option;
        }
    }
    lines + &format!("ld -shared ../parts/own{name}.o {options} -o {path}\n")
}

/// Linker options that need some of the first `count` names. Each is linked against a stub, which `lines` build.
fn needs(rng: &mut Rng, count: usize, lines: &mut String) -> String {
    let mut names: Vec<usize> = (0..count).collect();
    rng.shuffle(&mut names);
    let mut options = String::new();
    for name in names {
        if !chance(rng, 40) {
            continue;
        }
        let folder = if chance(rng, 6) {
            pick(rng, &["$ORIGIN/", "./a/", "b/"])
        } else {
            ""
        };
        let stub = format!("stub{}", rng.u32(..));
        let script = pick(rng, &["", "", "--version-script ../parts/V1.map"]);
        *lines += &format!(
            "ld -shared ../parts/stub{name}.o -soname '{folder}lib{name}.so' {script} -o {stub}\n"
        );
        options += &format!(" {stub}");
        if chance(rng, 60) {
            options += &format!(" ../parts/use{name}.o");
        }
    }
    options
}

fn search_path(rng: &mut Rng, percent: u8) -> String {
    if !chance(rng, percent) {
        return String::new();
    }
    let list = entries(rng).join(":").replace('@', "'\"$PWD\"'");
    let kind = pick(rng, &["disable", "enable"]);
    format!(" --{kind}-new-dtags -rpath '{list}'")
}

fn entries(rng: &mut Rng) -> Vec<&'static str> {
    let mut entries = Vec::new();
    for entry in USUAL_ENTRIES {
        if chance(rng, 85) {
            entries.push(entry);
        }
    }
    for _ in 0..rng.usize(0..3) {
        entries.push(pick(rng, &ODD_ENTRIES));
    }
    rng.shuffle(&mut entries);
    entries
}
