//! `apply-script`, with GNU ld as the oracle.

use std::process::Command;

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

/// What may follow `global:` or `local:`.
fn patterns() -> impl Strategy<Value = String> {
    let cxx = prop::collection::vec(select(CXX), 1..3)
        .prop_map(|list| format!("extern \"C++\" {{ {} }}", list.join("; ")));
    let entry = prop_oneof![3 => select(C).prop_map(String::from), 2 => cxx];
    let line = entry.prop_map(|entry| format!("{entry}; /* c */\n"));
    prop::collection::vec(line, 0..4).prop_map(|lines| lines.concat())
}

#[derive(Debug)]
struct Node {
    global: String,
    local: String,
    inherits: bool,
}

prop_compose! {
    fn node()(global in patterns(), local in patterns(), inherits: bool) -> Node {
        Node { global, local, inherits }
    }
}

prop_compose! {
    fn script()(nodes in prop::collection::vec(node(), 1..4), is_anonymous: bool) -> String {
        script_text(&nodes, is_anonymous && nodes.len() == 1)
    }
}

fn script_text(nodes: &[Node], is_anonymous: bool) -> String {
    let mut text = String::new();
    for (number, node) in nodes.iter().enumerate() {
        if !is_anonymous {
            text += &format!("V_{number}.0 ");
        }
        text += "{ ";
        if !node.global.is_empty() {
            text += &format!("global: {}", node.global);
        }
        if !node.local.is_empty() {
            text += &format!("local: {}", node.local);
        }
        text += "}";
        if node.inherits && number > 0 {
            text += &format!(" V_{}.0", number - 1);
        }
        text += "; # c\n";
    }
    text
}

const COMPARE: &str = r"
    nodes() { readelf -V $1 | sed -n '/Version definition/,/^$/s/.*\(Name\|Parent .\): V_/\1 /p'; }
    elfisolate apply-script script --allow-empty libx.so > /dev/null
    diff <(exports ld/libx.so) <(exports isolated/libx.so)
    cmp -s libx.so isolated/libx.so || diff <(nodes ld/libx.so) <(nodes isolated/libx.so)";

#[test]
fn generated_scripts_do_what_ld_does() {
    let sandbox = Sandbox::new();
    sandbox.write("x.cpp", SOURCE);
    sandbox.prepare("g++ -c -fPIC x.cpp; lib libx.so x.o; mkdir ld");
    proptest!(seeded(150), |(script in script())| {
        sandbox.write("script", &script);
        let relink = "-shared x.o -Wl,--version-script=script -o ld/libx.so";
        let relinked = sandbox.run(Command::new("gcc").args(relink.split(' ')));
        // ld also rejects a glob that is global in one node and local in another, which we let pass.
        prop_assume!(relinked.status == 0);
        let outcome = sandbox.shell(COMPARE);
        prop_assert!(outcome.status == 0, "{script}\n{}\n{}", outcome.out, outcome.err);
    });
}
