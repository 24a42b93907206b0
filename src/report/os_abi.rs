//! patchelf's names for the values of EI_OSABI.

use crate::command::FrontProblem;
use crate::error::{Error, Result};
use crate::text::show;

/// The first name of each is the one that is printed.
const NAMES: [(u8, &[&str]); 12] = [
    (0, &["System V", "system-v", "sysv"]),
    (1, &["HP-UX"]),
    (2, &["NetBSD"]),
    (3, &["Linux", "gnu"]),
    (4, &["GNU Hurd", "gnu-hurd", "hurd"]),
    (6, &["Solaris"]),
    (7, &["AIX"]),
    (8, &["IRIX"]),
    (9, &["FreeBSD"]),
    (10, &["Tru64"]),
    (12, &["OpenBSD"]),
    (13, &["OpenVMS"]),
];

pub fn all() -> impl Iterator<Item = &'static str> {
    NAMES.iter().map(|(_, names)| names[0])
}

pub fn name(number: u8) -> String {
    match NAMES.iter().find(|(known, _)| *known == number) {
        Some((_, names)) => names[0].into(),
        None => format!("0x{number:02X}"),
    }
}

pub fn number(typed: &[u8]) -> Result<u8> {
    for (number, names) in NAMES {
        if names
            .iter()
            .any(|name| name.as_bytes().eq_ignore_ascii_case(typed.trim_ascii()))
        {
            return Ok(number);
        }
    }
    Err(Error::of(FrontProblem::UnknownOsAbi(show(typed))))
}
