//! One binary for all the parsers, to spare five builds. `FUZZ_TARGET` says which.
#![no_main]

use std::sync::LazyLock;

use elfisolate::fuzzing;

static TARGET: LazyLock<fn(&[u8])> =
    LazyLock::new(|| match std::env::var("FUZZ_TARGET").as_deref() {
        Ok("elf") => fuzzing::elf,
        Ok("unwind") => fuzzing::unwind,
        Ok("fuse") => fuzzing::fuse,
        Ok("name") => fuzzing::name,
        Ok("script") => fuzzing::script,
        Ok("cache") => fuzzing::cache,
        Ok("glob") => fuzzing::glob,
        Ok("stored") => fuzzing::stored,
        Ok("manifest") => fuzzing::manifest,
        Ok("tar") => fuzzing::tar,
        _ => panic!("set FUZZ_TARGET to one of the targets of scripts/fuzz"),
    });

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| TARGET(bytes));
