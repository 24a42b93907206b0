//! What a generated set consists of.

use fastrand::Rng;

use crate::support::{chance, pick};

/// A source file in testdata/sets.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Feature {
    pub file: &'static str,
    pub import: Import,
}

/// From where a member that lacks a feature's definitions can take them.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Import {
    /// Every user has its own copy.
    Never,
    /// From a library that it links to, the program, or a global plugin before it.
    FromScope,
    /// The linker must see the provider, to record a version.
    FromNeeded,
    /// It is weak, so it needs no provider.
    Always,
}

const fn feature(file: &'static str, import: Import) -> Feature {
    Feature { file, import }
}

pub const SYMVER: Feature = feature("symver.c", Import::FromNeeded);
pub const CTYPES: Feature = feature("lookup-ctypes.c", Import::Never);
/// The one feature whose names are outside of `dep::` and `dep_`.
pub const TEMPLATE_ARGUMENT: Feature = feature("template-argument.cpp", Import::Never);

const SOUGHT: Feature = feature("linked-and-sought.c", Import::FromScope);

pub const FEATURES: [Feature; 18] = [
    feature("inline-static.cpp", Import::Never),
    feature("inline-variable.cpp", Import::Never),
    feature("template-static.cpp", Import::Never),
    TEMPLATE_ARGUMENT,
    feature("inline-thread-local.cpp", Import::Never),
    feature("thread-local.cpp", Import::FromScope),
    feature("typeinfo.cpp", Import::Never),
    feature("key-function.cpp", Import::FromScope),
    feature("exception.cpp", Import::Never),
    feature("inline-function.cpp", Import::Never),
    feature("function.cpp", Import::FromScope),
    feature("override.cpp", Import::FromScope),
    feature("variable.cpp", Import::FromScope),
    feature("alias.c", Import::FromScope),
    feature("common.c", Import::Never),
    feature("weak-import.c", Import::Always),
    SOUGHT,
    SYMVER,
];

/// What finds a name or a file as the program runs. libforeign.so has none of these, since
/// `dlsym` would find its definitions.
pub const LOOKUPS: [Feature; 7] = [
    CTYPES,
    feature("lookup-default.c", Import::Always),
    feature("lookup-next.c", Import::Always),
    feature("lookup-handle.c", Import::Always),
    feature("open-by-name.c", Import::Never),
    feature("open-by-path.c", Import::Never),
    feature("data-beside.c", Import::Never),
];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Program {
        is_pie: bool,
    },
    Library,
    /// With the scope as program.c's steps name it.
    Plugin(&'static str),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Compiler {
    Gcc,
    Clang,
    ClangWithLibcxx,
}

#[derive(Debug)]
pub struct Member {
    /// 0 for the program.
    pub id: usize,
    pub role: Role,
    pub compiler: Compiler,
    pub has_lto: bool,
    pub linker: &'static str,
    pub link_options: Vec<&'static str>,
    pub needs: Vec<usize>,
    pub defines: Vec<Feature>,
    pub imports: Vec<Feature>,
}

/// The program comes first. A library needs only libraries before it.
#[derive(Debug)]
pub struct Set {
    pub members: Vec<Member>,
    /// Whether hundreds of other libraries lie in its folder, which must change no answer.
    pub is_crowded: bool,
}

impl Member {
    pub fn file_name(&self) -> String {
        match self.role {
            Role::Program { .. } => "program".into(),
            Role::Library => format!("lib{}.so", self.id),
            Role::Plugin(_) => format!("plugin{}.so", self.id),
        }
    }

    fn generate(rng: &mut Rng, id: usize, role: Role, has_libcxx: bool) -> Self {
        let compiler = if has_libcxx {
            Compiler::ClangWithLibcxx
        } else {
            pick(rng, &[Compiler::Gcc, Compiler::Gcc, Compiler::Clang])
        };
        let linker = pick(rng, &["bfd", "gold", "lld", "mold"]);
        // lld cannot read GCC's bytecode.
        let has_lto = chance(rng, 25) && !(compiler == Compiler::Gcc && linker == "lld");
        let mut link_options = Vec::new();
        if id > 0 && chance(rng, 25) {
            link_options.push(pick(rng, &["-Wl,-Bsymbolic", "-Wl,-Bsymbolic-functions"]));
        }
        for option in ["-Wl,-z,now", "-Wl,--disable-new-dtags", "-s"] {
            if chance(rng, 20) {
                link_options.push(option);
            }
        }
        if id == 0 && chance(rng, 60) {
            link_options.push("-rdynamic");
        }
        Self {
            id,
            role,
            compiler,
            has_lto,
            linker,
            link_options,
            needs: Vec::new(),
            defines: Vec::new(),
            imports: Vec::new(),
        }
    }
}

impl Set {
    pub fn generate(rng: &mut Rng) -> Self {
        let has_libcxx = chance(rng, 25);
        let count = rng.usize(2..=4);
        let plugins = pick(rng, &[0, 0, 1, 2, 2, 3]).min(count);
        let program = Role::Program { is_pie: rng.bool() };
        let mut members = vec![Member::generate(rng, 0, program, has_libcxx)];
        for id in 1..=count {
            let role = if id + plugins > count {
                Role::Plugin(pick(rng, &["local", "local", "global", "deep"]))
            } else {
                Role::Library
            };
            members.push(Member::generate(rng, id, role, has_libcxx));
        }
        let mut set = Self {
            members,
            is_crowded: false,
        };
        set.choose_needs(rng);
        for feature in FEATURES {
            if feature != SOUGHT && chance(rng, 60) {
                set.spread(rng, feature);
            }
        }
        for feature in LOOKUPS {
            if chance(rng, 20) {
                set.spread(rng, feature);
            }
        }
        set.is_crowded = chance(rng, 8);
        // Drawn from a copy, so that a seed gives the same sets and edits apart from it.
        let mut copy = Rng::with_seed(!rng.get_seed());
        if chance(&mut copy, 60) {
            set.spread(&mut copy, SOUGHT);
        }
        set
    }

    /// Each library gets at least one user.
    fn choose_needs(&mut self, rng: &mut Rng) {
        for library in self.libraries() {
            let mut users = vec![0];
            users.extend(library + 1..self.members.len());
            let sure = pick(rng, &users);
            for user in users {
                if user == sure || chance(rng, 40) {
                    self.members[user].needs.push(library);
                }
            }
        }
        for member in &mut self.members {
            rng.shuffle(&mut member.needs);
        }
    }

    fn spread(&mut self, rng: &mut Rng, feature: Feature) {
        let percent = if feature.import == Import::Never {
            70
        } else {
            40
        };
        for member in &mut self.members {
            if chance(rng, percent) && !(feature == SYMVER && member.id == 0) {
                member.defines.push(feature);
            }
        }
        for id in 0..self.members.len() {
            if self.can_import(&self.members[id], feature) && chance(rng, 80) {
                self.members[id].imports.push(feature);
            }
        }
    }

    fn can_import(&self, user: &Member, feature: Feature) -> bool {
        if user.defines.contains(&feature) {
            return false;
        }
        let mut providers = self.members.iter().filter(|m| m.defines.contains(&feature));
        match feature.import {
            Import::Never => false,
            Import::Always => true,
            Import::FromNeeded => providers.any(|provider| user.needs.contains(&provider.id)),
            Import::FromScope => providers.any(|provider| is_in_scope(provider, user)),
        }
    }

    pub fn has_script(&self) -> bool {
        self.members
            .iter()
            .any(|member| member.defines.contains(&CTYPES))
    }

    pub fn libraries(&self) -> Vec<usize> {
        let libraries = self.members.iter().filter(|m| m.role == Role::Library);
        libraries.map(|library| library.id).collect()
    }

    /// Those that have one user, which is not the program.
    pub fn fusible_libraries(&self) -> Vec<usize> {
        let mut libraries = self.libraries();
        libraries.retain(|library| {
            let users = self
                .members
                .iter()
                .filter(|member| member.needs.contains(library));
            users.count() == 1 && !self.members[0].needs.contains(library)
        });
        libraries
    }

    /// The program's arguments.
    pub fn steps(&self) -> Vec<String> {
        let mut steps = Vec::new();
        for member in &self.members {
            if let Role::Plugin(scope) = member.role {
                steps.push(format!("{scope}={}", member.id));
            }
        }
        steps
    }
}

fn is_in_scope(provider: &Member, user: &Member) -> bool {
    match provider.role {
        Role::Program { .. } => provider.link_options.contains(&"-rdynamic"),
        Role::Library => user.needs.contains(&provider.id),
        Role::Plugin(scope) => scope == "global" && provider.id < user.id,
    }
}
