use super::*;

fn joined(name: Qualified) -> String {
    String::from_utf8(name.parts().join(&b"::"[..])).unwrap()
}

fn mentioned(name: &str) -> Vec<String> {
    let mut all = Vec::new();
    assert!(
        mentions::mentions(name.as_bytes(), &mut |name| {
            all.extend(name.root().map(|_| joined(name)));
            Some(())
        }),
        "{name}"
    );
    all
}

#[test]
fn the_owner_is_the_outermost_scope() {
    for (name, expected, scoped) in [
        (
            "_ZN4llvm7msgpack6Reader4readERNS0_6ObjectE",
            "llvm::msgpack::Reader::read",
            true,
        ),
        ("_ZNKR4llvm3fooB5cxx11Ev", "llvm::foo", true),
        ("_ZTVN4llvm2cl3optIbEE", "llvm::cl::opt", true),
        ("_ZTI12AANoSyncImpl", "AANoSyncImpl", true),
        ("_ZGVZN4llvm4errsEvE1S", "llvm::errs", true),
        ("_ZThn8_N5clang4Decl4dumpEv", "clang::Decl::dump", true),
        ("_ZTv0_n24_N4mlir2OpD1Ev", "mlir::Op", true),
        ("_ZTch0_v0_n32_N2ck1A5cloneEv", "ck::A::clone", true),
        ("_ZNSt6vectorIN4llvm1AEE5clearEv", "std::vector", true),
        ("_ZNSs4swapERSs", "std::basic_string", true),
        ("_Z4llvmv", "llvm", false),
        ("_ZZ4llvmvE1x", "llvm", false),
        ("LLVMContextCreate", "LLVMContextCreate", false),
    ] {
        let found = owner(name.as_bytes());
        assert_eq!(
            (joined(found).as_str(), found.scoped),
            (expected, scoped),
            "{name}"
        );
    }
}

#[test]
fn template_arguments_are_mentions_and_parameters_are_not() {
    assert_eq!(
        mentioned("_ZN5mylib3runIN4llvm6ModuleEEEvRT_"),
        ["llvm::Module"]
    );
    assert!(mentioned("_ZN5mylib3runERN4llvm6ModuleE").is_empty());
    assert!(mentioned("_ZN5mylib3runIiEEvRN4llvm8ArrayRefINS1_1AEEE").is_empty());
    assert!(mentioned("_ZZN5mylib3runESt6vectorIN4llvm1AEEE7counter").is_empty());
    assert_eq!(mentioned("_ZTIPFvN4llvm5ErrorEE"), ["llvm::Error"]);
    assert_eq!(mentioned("_ZN1a1fILi4EN1b4llvmEEEvv"), ["b::llvm"]);
    assert_eq!(
        mentioned("_ZN1a1fIDF16_DF16bDB8_Dv4_fN2ck1XEEEvv"),
        ["ck::X"]
    );
    assert_eq!(mentioned("_ZN1a1fIXadL_ZN4llvm1gEvEEEEvv"), ["llvm::g"]);
    assert_eq!(
        mentioned("_ZN1a1fIXplLi1ELi2EEJA3_iM1CFvvREN2ck1XEEEEvv"),
        ["C", "ck::X"]
    );
}

#[test]
fn nesting_past_the_limit_is_not_understood() {
    let deep = format!(
        "_ZN1a1fI{}i{}Evv",
        "1bI".repeat(100_000),
        "E".repeat(100_001)
    );
    assert!(!mentions::mentions(deep.as_bytes(), &mut |_| Some(())));
    assert_eq!(demangle(deep.as_bytes()), None);
}

#[test]
fn a_name_that_would_take_exponential_time_stays_mangled() {
    // Each parameter is a template over the one before it, twice.
    let mut doubling = String::from("_Z1f1AIiE");
    for digit in ('0'..='9').chain('A'..='Z') {
        doubling += &format!("S_IS{digit}_S{digit}_E");
    }
    let conversions = format!("_Z{}i{}", "NcvT_I".repeat(60), "EE".repeat(60));
    for name in [
        doubling,
        conversions,
        "_Z1fIT_EvT_".into(),
        "_RNvB_1a".into(),
    ] {
        assert_eq!(demangle(name.as_bytes()), None, "{name}");
    }
}

#[test]
fn rust_names_and_vector_clones_have_owners() {
    for (name, expected) in [
        ("_RNvCs1234_7mycrate3api", "mycrate::api"),
        ("_RINvNtCs1234_7mycrate2io4readjEB4_", "mycrate::io::read"),
        (
            "_RNvMNtCs1234_7mycrate2ioNtB2_4File4open",
            "mycrate::io::File::open",
        ),
        ("_RNvXCs1234_7mycratemNtB2_5Trait1f", "mycrate"),
        (
            "_ZN49_$LT$mycrate..S$u20$as$u20$core..fmt..Display$GT$3fmt17h0123456789abcdefE",
            "mycrate::S",
        ),
        (
            "_ZN38_$LT$u32$u20$as$u20$mycrate..Trait$GT$1f17h0123456789abcdefE",
            "mycrate::Trait",
        ),
        ("_RING_BUFFER", "_RING_BUFFER"),
        ("_ZGVbN4v__ZN2ns1fEf", "ns::f"),
        ("_ZGVnM4vl8_sinf", "sinf"),
        ("_ZGVN2ns1xE", "ns::x"),
    ] {
        assert_eq!(joined(owner(name.as_bytes())), expected, "{name}");
    }
}

#[test]
fn companions_share_a_family() {
    for [a, b] in [
        ["_ZZN1a1fEvE1x", "_ZGVZN1a1fEvE1x"],
        ["counter", "_ZTH7counter"],
        ["_ZN1a1tE", "_ZTWN1a1tE"],
        ["_ZN1a1rE", "_ZGRN1a1rE_"],
        ["_ZTVN1a1BE", "_ZTSN1a1BE"],
    ] {
        assert_eq!(family(a.as_bytes()), family(b.as_bytes()));
    }
    assert_ne!(family(b"_ZTVN1a1BE"), family(b"_ZN1a1BE"));
}

#[test]
fn special_names_are_spelled_as_binutils_spells_them() {
    for (name, expected) in [
        ("_ZTVN1a1BE", "vtable for a::B"),
        ("_ZTSN1a1BE", "typeinfo name for a::B"),
        ("_ZThn8_N1a1B1fEv", "non-virtual thunk to a::B::f()"),
        ("_ZGVZN1a1fEvE1x", "guard variable for a::f()::x"),
        ("_ZTHN1a1tE", "TLS init function for a::t"),
        (
            "_Z1fRSo1AILj8ELln2EJEEm",
            "f(std::ostream&, A<8u, -2l>, unsigned long)",
        ),
        ("_Z1fm", "f(unsigned long)"),
        ("_ZN1a1fEi.tag", "a::f(int) [clone .tag]"),
    ] {
        assert_eq!(demangle(name.as_bytes()).as_deref(), Some(expected));
    }
    assert_eq!(demangle(b"i"), None);
}

#[test]
fn globs_match_whole_names() {
    assert!(Glob::new(b"a::operator[]*").matches(b"a::operator[](int)"));
    assert!(Glob::new(b"*a?c*d").matches(b"xabxabcd"));
    assert!(!Glob::new(b"*a").matches(b"ab"));
    assert!(Glob::posix(b"f[!0-4]\\*").matches(b"f7*"));
    assert!(!Glob::posix(b"f[!0-4]*").matches(b"f3"));
    assert_eq!(Glob::posix(b"a\\*[").literal().unwrap(), b"a*[");
}
