//! One item of conda's `depends` or of Debian's `Depends`: `zstd >=1.5,<2` and `libzstd1 (>= 1.5) | libzstd0`.

use super::Form;

pub(super) type Number = Vec<u32>;

/// `2.17` and `2.17.0` are the same.
pub(super) fn number(text: &str) -> Option<Number> {
    let mut parts: Number = (text.split('.').map(str::parse).collect::<Result<_, _>>()).ok()?;
    while parts.last() == Some(&0) {
        parts.pop();
    }
    Some(parts)
}

/// The package that a dependency names first. conda's `libgcc-ng` is an older name of `libgcc`.
pub(super) fn named(dependency: &str) -> &str {
    match split(dependency).0 {
        old @ ("libgcc-ng" | "libstdcxx-ng" | "libgfortran-ng") => old.trim_end_matches("-ng"),
        name => name,
    }
}

/// The name, and all that follows it.
pub(super) fn split(dependency: &str) -> (&str, &str) {
    let dependency = dependency.trim();
    let end = dependency.find(|c| " (:<>=!~[|".contains(c));
    dependency.split_at(end.unwrap_or(dependency.len()))
}

/// Whether it is sure to install that package. `libzstd1 | zlib1g` is not.
pub(super) fn requires(dependency: &str, package: &str) -> bool {
    named(dependency) == named(package) && !dependency.contains('|')
}

/// 2.17, of `__glibc >=2.17,<3.0.a0`, of `libc6 (>= 2.17-1)` and of `libc6 (= 2.17)`. A version with an epoch or of a
/// pre-release has none.
pub(super) fn least_version(dependency: &str) -> Option<Number> {
    let bound = split(dependency).1.trim_start_matches([' ', '(']);
    let version = match bound.split_once(">=") {
        Some((_, version)) => version,
        None => bound.strip_prefix('=')?,
    };
    let mut parts = version
        .trim_start_matches(['=', ' '])
        .split([',', ')', '-', '+', ' ']);
    number(parts.next()?)
}

/// Whether all that satisfies `have` satisfies `wanted`. Where that is not plain it does not: to say more is harmless.
pub(super) fn implies(have: &str, wanted: &str) -> bool {
    if have == wanted {
        return true;
    }
    let bound = split(wanted).1.trim_matches([' ', '(', ')']);
    let least = (bound.strip_prefix(">=")).and_then(|version| number(version.trim()));
    requires(have, wanted) && (bound.is_empty() || least.is_some() && least_version(have) >= least)
}

/// Whether no version satisfies both, as with `zstd >=1.4,<1.5.0a0` and `zstd >=1.5`.
pub(super) fn excludes(have: &str, wanted: &str) -> bool {
    let limit = || {
        let (_, rest) = split(have).1.split_once('<')?;
        let version = rest.trim_start_matches(['<', ' ']);
        // `<=` gives no number, and `1.5.0a0` is the first build of 1.5.
        let end = version.find(|c: char| !c.is_ascii_digit() && c != '.');
        number(version[..end.unwrap_or(version.len())].trim_end_matches('.'))
    };
    requires(have, wanted)
        && limit()
            .zip(least_version(wanted))
            .is_some_and(|(limit, least)| least >= limit)
}

/// The items of a list. A comma in conda's words joins two bounds of one.
pub(super) fn items(form: Form, list: &str) -> Vec<String> {
    let items = list.split(|c| c == ',' && form == Form::Deb);
    let items = items.map(str::trim).filter(|item| !item.is_empty());
    items.map(str::to_owned).collect()
}

/// Whether the installer can parse it.
pub(super) fn is_valid(form: Form, item: &str) -> bool {
    if form == Form::Deb {
        return item.split('|').all(is_debian_relation);
    }
    let (name, rest) = split(item);
    let ends_in_operator = rest.ends_with(|c| "<>=!~,|".contains(c));
    is_word(name, "_.+-")
        && !name.contains(char::is_uppercase)
        && (rest.is_empty() || is_word(rest, " _.+-*<>=!~,|:[]'\"") && !ends_in_operator)
}

/// `NAME[:ARCHITECTURE] [(OPERATOR VERSION)]`
fn is_debian_relation(relation: &str) -> bool {
    let (name, bound) = relation.split_once('(').unwrap_or((relation, ""));
    let name = name.trim();
    let is_name = name.starts_with(|c: char| c.is_ascii_alphanumeric())
        && name.splitn(2, ':').all(|part| is_word(part, ".+-"));
    let mut operators = ["<<", "<=", "=", ">=", ">>"].iter();
    let version = operators.find_map(|operator| {
        let version = bound.trim().strip_prefix(operator)?.strip_suffix(')')?;
        Some(version.trim())
    });
    let is_version =
        |it: &str| it.starts_with(|c: char| c.is_ascii_digit()) && is_word(it, ".+-~:");
    is_name && (!relation.contains('(') || version.is_some_and(is_version))
}

fn is_word(text: &str, marks: &str) -> bool {
    !text.is_empty() && (text.chars()).all(|c| c.is_ascii_alphanumeric() || marks.contains(c))
}
