//! The commands that build a set. Objects are shared between sets, since compiling is the cost.

use std::collections::BTreeSet;

use super::model::{Compiler, FEATURES, Feature, Member, Role, SYMVER, Set, TEMPLATE_ARGUMENT};
use crate::support::ROOT;

/// Shell lines that run in a set's folder, beside which `objects` lies.
#[derive(Default)]
pub struct Recipe {
    pub lines: String,
    objects: BTreeSet<String>,
}

fn source(file: &str) -> String {
    format!("'{ROOT}/testdata/sets/{file}'")
}

fn driver(compiler: Compiler) -> &'static str {
    match compiler {
        Compiler::Gcc => "g++",
        Compiler::Clang => "clang++",
        Compiler::ClangWithLibcxx => "clang++ -stdlib=libc++",
    }
}

fn code_model(role: Role) -> &'static str {
    match role {
        Role::Program { is_pie: true } => "-fPIE",
        Role::Program { is_pie: false } => "-fno-pic",
        _ => "-fPIC",
    }
}

impl Recipe {
    /// The set lands in `in/`.
    pub fn of(set: &Set) -> Self {
        let mut recipe = Self::default();
        recipe.lines += "mkdir in in/backends in/share\necho 1 >in/share/table.dat\n";
        let opened = recipe.compile("g++ -fPIC", "opened.c", "");
        recipe.lines += &format!(
            "gcc -shared {opened} -o in/libopened.so\ncp in/libopened.so in/backends/opened.so\n"
        );
        if set.has_script() {
            recipe.lines += &format!("cp {} in\n", source("script.py"));
        }
        if set.is_crowded {
            recipe.lines += "gcc -shared -xc /dev/null -o unrelated.so\n";
            recipe.lines +=
                "for n in $(seq 300); do { cat unrelated.so; echo $n; } >in/another$n.so; done\n";
        }
        for member in set.members[1..].iter().chain(&set.members[..1]) {
            recipe.link(set, member);
        }
        recipe
    }

    /// libforeign.so has every definition of dep's, and `host` is a program with none. Neither is a member of any set.
    pub fn of_foreign_files() -> Self {
        let mut recipe = Self::default();
        let mut objects = vec![recipe.compile("g++ -fPIC", "member.c", "-DID=9 -DNEEDS=0")];
        for feature in FEATURES {
            if feature != TEMPLATE_ARGUMENT {
                objects.push(recipe.compile("g++ -fPIC", feature.file, "-DDEFINES"));
            }
        }
        let (objects, script) = (objects.join(" "), source("symver.map"));
        recipe.lines +=
            &format!("g++ -shared {objects} -Wl,--version-script={script} -o libforeign.so\n");
        let member = recipe.compile("g++ -fPIC", "member.c", "-DID=0 -DNEEDS=0");
        let program = recipe.compile("g++ -fPIC", "program.c", "");
        recipe.lines += &format!("gcc {member} {program} -o host\n");
        recipe
    }

    /// Returns the object's path.
    fn compile(&mut self, compiler: &str, file: &str, macros: &str) -> String {
        let object = format!("../objects/{file}-{compiler}{macros}.o").replace(' ', "");
        let language = if file.ends_with(".c") {
            "-xc"
        } else {
            "-std=c++17"
        };
        let source = source(file);
        if self.objects.insert(object.clone()) {
            self.lines += &format!(
                "[ -e {object} ] || {compiler} {language} -O1 -w {macros} -c {source} -o {object}\n"
            );
        }
        object
    }

    fn compile_member(&mut self, member: &Member) -> Vec<String> {
        let plain = format!("{} {}", driver(member.compiler), code_model(member.role));
        let chosen = format!("{plain} {}", if member.has_lto { "-flto" } else { "" });
        let needs: usize = member.needs.iter().map(|id| 1 << id).sum();
        let macros = format!("-DID={} -DNEEDS={needs}", member.id);
        let mut objects = vec![self.compile("g++ -fPIC", "member.c", &macros)];
        if member.id == 0 {
            objects.push(self.compile("g++ -fPIC", "program.c", ""));
        }
        for (features, macros) in [(&member.defines, "-DDEFINES"), (&member.imports, "")] {
            for &feature in features {
                // LTO loses track of a `.symver` in top-level asm.
                let compiler = if feature == SYMVER { &plain } else { &chosen };
                objects.push(self.compile(compiler, feature.file, macros));
            }
        }
        objects
    }

    fn link(&mut self, set: &Set, member: &Member) {
        let name = member.file_name();
        let mut words = vec![driver(member.compiler).to_string()];
        words.push(format!("-fuse-ld={}", member.linker));
        words.push(match member.role {
            Role::Program { is_pie: true } => "-pie -Wl,--allow-shlib-undefined".into(),
            Role::Program { is_pie: false } => "-no-pie -Wl,--allow-shlib-undefined".into(),
            Role::Library => format!("-shared -Wl,-soname,{name}"),
            Role::Plugin(_) => "-shared".into(),
        });
        if member.has_lto {
            words.push(format!("-flto -O1 {}", code_model(member.role)));
        }
        words.extend(member.link_options.iter().map(ToString::to_string));
        if member.defines.contains(&SYMVER) {
            words.push(format!("-Wl,--version-script={}", source("symver.map")));
        }
        words.extend(self.compile_member(member));
        for &id in &member.needs {
            words.push(format!("in/{}", set.members[id].file_name()));
        }
        let opens = |feature: &Feature| feature.file.starts_with("open-");
        if !member.needs.is_empty() || member.defines.iter().any(opens) {
            words.push("-Wl,-rpath,'$ORIGIN',-rpath-link,in".into());
        }
        self.lines += &format!("{} -o in/{name}\n", words.join(" "));
    }
}
