//! `apply-script`, with GNU ld as the oracle.

use proptest::prelude::*;
use proptest::sample::select;

use crate::support::{Sandbox, seeded};

const SOURCE: &str = r#"
    extern "C" { int foo, foo1, foo2, bar, bar_x, local, global; int use_foo() { return foo; } }
    namespace ns { void f(int) {} void f(const char *) {} void g() {} int v;
        struct A { virtual ~A(); bool operator[](int) const; }; A::~A() {} bool A::operator[](int) const { return 0; }
        template <class T> struct B { void m(B<B<T>> *) {} }; template struct B<unsigned long>; }
    void plain(double) {}"#;

const C: &[&str] = &[
    "foo",
    "foo1",
    "bar",
    "local",
    "*",
    "foo*",
    "f?o[12]",
    "foo[!1]",
    "*_*",
    "b*",
    "_Z*",
    "\"foo*\"",
    "\"bar_x\"",
    "_ZN2ns1gEv",
    "none",
];
const CXX: &[&str] = &[
    "ns::*",
    "ns::f*",
    "*",
    "foo2",
    "ns::v",
    "ns::A::*",
    "vtable*",
    "typeinfo?for?ns::A",
    "*B*",
    "plain*",
    "\"ns::f(int)\"",
    "\"ns::f(char const*)\"",
    "\"ns::A::~A()\"",
    "\"ns::A::operator[](int) const\"",
    "\"vtable for ns::A\"",
    "\"ns::B<unsigned long>::m(ns::B<ns::B<unsigned long> >*)\"",
];

fn patterns() -> impl Strategy<Value = String> {
    let cxx = prop::collection::vec(select(CXX), 1..3)
        .prop_map(|list| format!("extern \"C++\" {{ {} }}", list.join("; ")));
    let entry = prop_oneof![3 => select(C).prop_map(String::from), 2 => cxx];
    prop::collection::vec(entry, 0..4).prop_map(|list| {
        list.iter()
            .map(|entry| format!("{entry}; /* c */\n"))
            .collect()
    })
}

fn script() -> impl Strategy<Value = String> {
    (
        prop::collection::vec((patterns(), patterns(), any::<bool>()), 1..4),
        any::<bool>(),
    )
        .prop_map(|(nodes, anonymous)| {
            let node = |(n, (global, local, inherits)): (usize, &(String, String, bool))| {
                let list = |label: &str, list: &str| {
                    if list.is_empty() {
                        String::new()
                    } else {
                        format!("{label}: {list}")
                    }
                };
                let name = if anonymous && nodes.len() == 1 {
                    String::new()
                } else {
                    format!("V_{n}.0")
                };
                let parent = if *inherits && n > 0 {
                    format!("V_{}.0", n - 1)
                } else {
                    String::new()
                };
                format!(
                    "{name} {{ {} {} }} {parent}; # c\n",
                    list("global", global),
                    list("local", local)
                )
            };
            nodes.iter().enumerate().map(node).collect()
        })
}

#[test]
fn generated_scripts_do_what_ld_does() {
    let sandbox = Sandbox::new();
    sandbox.write("x.cpp", SOURCE);
    sandbox.sh("g++ -c -fPIC x.cpp; lib libx.so x.o");
    let compared = std::cell::Cell::new(0);
    proptest!(seeded(250), |(script in script())| {
        sandbox.write("script", &script);
        // ld also rejects a glob that is global in one node and local in another, which we let pass.
        if sandbox.run("lib ld/libx.so x.o -Wl,--version-script=script").status == 0 {
            compared.set(compared.get() + 1);
            let outcome = sandbox.run(r#"elfisolate apply-script script --allow-empty libx.so > /dev/null
                nodes() { readelf -V $1 | sed -n '/Version definition/,/^$/p' | grep -o '\(Name\|Parent .\): V_.*' || true; }
                diff <(exports ld/libx.so) <(exports isolated/libx.so)
                cmp -s libx.so isolated/libx.so || diff <(nodes ld/libx.so) <(nodes isolated/libx.so)"#);
            prop_assert!(outcome.status == 0, "{script}\n{}\n{}", outcome.out, outcome.err);
        }
    });
    assert!(
        compared.get() > 100,
        "ld accepted only {} scripts",
        compared.get()
    );
}

#[test]
fn errors_give_line_and_column() {
    let sandbox = Sandbox::new();
    sandbox.sh("kinds libx.so 1");
    for (script, place, cause) in [
        ("V {\n  global: a\n};", "script:3:1", "expected ';'"),
        ("V { a; } W;", "script:1:10", "no earlier node is named W"),
        ("V { a; };\n{ b; };", "script:2:1", "anonymous"),
        ("V { a; }; V { b; };", "script:1:11", "twice"),
        (
            "V { a; };\nW { local: a; };",
            "script:2:12",
            "global in one node and local in another",
        ),
        ("V { extern \"Ada\" { a; }; };", "script:1:12", "language"),
        ("V { a; /* b", "script:1:8", "never closed"),
        ("V { f(int); };", "script:1:6", "quotes"),
        ("", "script:1:1", "end of the file"),
    ] {
        sandbox.write("script", script);
        sandbox.refuses("elfisolate apply-script script libx.so", 2, &[place, cause]);
    }
}

#[test]
fn users_keep_their_exports_and_cannot_lose_an_import() {
    let sandbox = Sandbox::new();
    sandbox.sh(r#"opener; kinds libk.so 1; clib libuser.so 'int probe(void); int use(void) { return probe(); }' libk.so -Wl,-rpath,'$ORIGIN'
        echo 'V { global: probe; local: *; };' > good; echo 'V { global: dep_data; local: *; };' > bad"#);
    sandbox.refuses(
        "elfisolate apply-script bad libk.so libuser.so",
        1,
        &["libuser.so", "local in libk.so: probe"],
    );
    sandbox.says(
        "elfisolate apply-script good libk.so libuser.so; readelf -V isolated/libuser.so",
        0,
        &["Name: V "],
    );
    sandbox.sh("lazy_and_eager 1 ./opener local=isolated/libuser.so use");
}

#[test]
fn cxx_names_are_spelled_as_ld_spells_them_or_reported() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "x.cpp",
        "namespace n { void f(decltype(nullptr)) {} void other() {}
        template <class T> int &count() { static int x; return x; } template int &count<int>(); }",
    );
    sandbox.write(
        "script",
        r#"{ global: extern "C++" { "n::f(decltype(nullptr))"; n::count*; "n::absent()"; }; local: *; };"#,
    );
    let compared = "cxxlib libx.so x.cpp; cxxlib relinked.so x.cpp -Wl,--version-script=script; elfisolate apply-script script libx.so
        diff <(exports relinked.so) <(exports isolated/libx.so)";
    sandbox.says(
        compared,
        0,
        &["1 C++ name that no export has, such as `n::absent()`"],
    );
}
