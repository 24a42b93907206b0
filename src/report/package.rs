//! Packages and their manifests.

use std::fmt;

use crate::error::{Explanation, Problem};
use crate::limits;
use crate::package::{Breach, Form, Gain, PackageNote, PackageProblem, PackageWarning, Passed};
use crate::plan::OpenedAs;
use crate::text::{list, list_some, quote, show};

fn noun(form: Form) -> &'static str {
    match form {
        Form::Folder => "a folder",
        Form::Tarball => "a tarball",
        Form::Zip => "a zip file",
        Form::Wheel => "a wheel",
        Form::Conda => "a conda package",
        Form::Deb => "a Debian package",
    }
}

fn right_name(form: Option<Form>) -> &'static str {
    match form {
        None | Some(Form::Folder) => {
            "choose a name that is not an archive's, and pack it afterwards"
        }
        Some(Form::Tarball) => "end the name in .tar, .tar.gz, .tar.zst, .tar.xz or .tar.bz2",
        Some(Form::Conda) => {
            "keep the input's extension; `cph transmute` converts between conda's two"
        }
        Some(Form::Zip | Form::Wheel | Form::Deb) => "keep the input's extension",
    }
}

fn dependency_form(form: Form) -> &'static str {
    match form {
        Form::Deb => "PACKAGE (>= VERSION)",
        _ => "PACKAGE >=VERSION",
    }
}

impl Problem for PackageProblem {
    fn explain(&self) -> Explanation {
        match self {
            Self::Borrowed(link) => Explanation::new(
                format!("lies behind {link}, a link to a folder that other installations may use"),
                "put a copy of that folder in the link's place, or install the package without links",
            ),
            Self::Damaged(form, why) => Explanation::new(
                format!("cannot read it as {}: {}", noun(*form), show(why)),
                "fetch or pack it again",
            ),
            Self::Rpm => Explanation::new(
                "is an RPM package, whose signed header lists every file and dependency",
                "run the command on the build root instead, as the last line of %install in the spec file; \
                 for example: elfisolate hide --origin llvm --in-place %{buildroot}",
            ),
            Self::UnknownCompression(part) => Explanation::new(
                format!("its part {part} has a compression that is not supported"),
                "unpack it with `dpkg-deb --raw-extract`, and name the folder",
            ),
            Self::NotDeflated(member) => Explanation::new(
                format!("its member {member} has a compression other than deflate"),
                "unpack it and name the folder, or pack it with zip's default method",
            ),
            Self::NotATarball => Explanation::new(
                "is no tarball: its content does not start with a tar header",
                "if it is one compressed file, decompress it first",
            ),
            Self::NoRecord => Explanation::new(
                "is a zip file with no .dist-info/RECORD, and so no wheel",
                "build it again; if it is meant as a plain zip file, end its name in .zip",
            ),
            Self::DuplicateMember => Explanation::new(
                "holds two members of one name",
                "unpack it, and name the folder or pack that",
            ),
            Self::Escapes(member) => Explanation::new(
                format!("its member {member} would escape the archive"),
                "do not unpack it; build it again",
            ),
            Self::ExpandsTooFar => Explanation::new(
                format!(
                    "expands past the limit: {} times its size or 1 GiB, whichever is more, and {} members",
                    limits::EXPANSION_RATIO,
                    limits::ARCHIVE_MEMBERS
                ),
                "if you trust it, unpack it and name the folder",
            ),
            Self::NoRoomToUnpack(why) => Explanation::new(
                format!("cannot unpack it: {}", show(why)),
                "point TMPDIR at a folder with room",
            ),
            Self::BadMember(why) => Explanation::new(
                why.about("").explain().cause,
                "fix it, or leave it out with --exclude",
            ),
            Self::BadManifest(why) => Explanation::new(
                format!("lists an edited file, and cannot be updated: {}", show(why)),
                "build or install the package again",
            ),
            Self::WrongExtension(form) => Explanation::new(
                format!(
                    "the input is {}, and cannot be written in the format that this name stands for",
                    form.map_or("an ELF file", noun)
                ),
                right_name(*form),
            ),
            Self::HoldsBuildPath(prefix) => Explanation::new(
                format!(
                    "holds the build machine's path {prefix}, which its private copy would take into the package"
                ),
                "give --library-path the lib folder of its unpacked conda package, as in conda's pkgs/; \
                 or run the command in the recipe's build script",
            ),
            Self::BreaksTag {
                tag,
                breaches,
                is_of_copy: true,
            } => Explanation::new(
                format!(
                    "needs {}, so with its private copy the wheel's tag {tag} would be untrue",
                    list_some(breaches)
                ),
                "give --library-path a build for that platform, and --private each library that it needs; \
                 or edit the wheel while it is tagged linux, and let `auditwheel repair` tag it",
            ),
            Self::BreaksTag { tag, breaches, .. } => Explanation::new(
                format!(
                    "would need {}, so the wheel's tag {tag} would be untrue",
                    list_some(breaches)
                ),
                "edit the wheel while it is tagged linux, and let `auditwheel repair` bundle that and tag it",
            ),
            Self::DependsConflict { have, wanted } => Explanation::new(
                format!(
                    "it depends on {have}, and would need {wanted} too, so it could not be installed"
                ),
                "take the library from the build that the package was made with",
            ),
            Self::NeedsNewerGlibc { needed, promised } => Explanation::new(
                format!(
                    "needs glibc {needed}, but the package that would hold its private copy says __glibc >={promised}"
                ),
                format!(
                    "give --library-path conda's build of it, or add --depends 'libc.so.6=__glibc >={needed}'"
                ),
            ),
            Self::UnknownOwner {
                form,
                libraries,
                is_of_copy,
            } => {
                let spec = dependency_form(*form);
                let flag = |library| format!("--depends {}", quote(&format!("{library}={spec}")));
                let flags: Vec<String> = libraries.iter().map(flag).collect();
                let or_copy = if *is_of_copy {
                    ", or copy that in too with --private"
                } else {
                    ""
                };
                Explanation::new(
                    format!(
                        "would come to need {}, and no package is known to have that",
                        list(libraries)
                    ),
                    format!("add {}{or_copy}", flags.join(" ")),
                )
            }
            Self::BadDependency(form, spec) => Explanation::new(
                format!(
                    "is {}, whose installer cannot read the dependency '{spec}'",
                    noun(*form)
                ),
                format!("in --depends, write it as '{}'", dependency_form(*form)),
            ),
            Self::ExcludedLink(edited) => Explanation::new(
                format!("is excluded, but is a hard link to {edited}, which changes"),
                "exclude both names or neither; or make it a file of its own, as `cp --remove-destination` and `tar --hard-dereference` do",
            ),
            Self::Leftovers(files) => Explanation::new(
                format!(
                    "is there already, and the new output would be mixed with files that it does not have: {}",
                    list_some(files)
                ),
                "remove it first, or write elsewhere with -o",
            ),
            Self::NameTaken => Explanation::new(
                "exists already, and a renamed library would replace it",
                "remove it, or choose another suffix, name or --tag",
            ),
            Self::ServesAnother { user } => Explanation::new(
                format!("is the private copy of {user}, which the new one would not serve"),
                "choose another --tag, or isolate both users in one run",
            ),
            Self::LeavesUsers { users, folder } => Explanation::new(
                format!(
                    "the inputs would get a private copy of it, while the rest of their package goes on using the original: {}",
                    list_some(users)
                ),
                format!(
                    "name {} as the input, or use `hide --in-place`, which edits them too",
                    quote(folder)
                ),
            ),
        }
    }
}

impl fmt::Display for Passed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::RelocatesItself => write!(f, "it is a dynamic loader or a static PIE"),
            Self::NotDynamic(what) => write!(f, "it is {what}"),
            Self::Machine(name) => write!(f, "it is for {name}"),
        }
    }
}

impl fmt::Display for OpenedAs {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{} may open it by the name {}",
            show(&self.holder),
            show(&self.name)
        )
    }
}

impl fmt::Display for Breach {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Version { node, library } => write!(f, "{node} of {library}"),
            Self::Library(library) => write!(f, "{library}"),
        }
    }
}

impl fmt::Display for Gain {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.distribution {
            Some(distribution) => write!(f, "{} (from {distribution})", self.library),
            None => write!(f, "{}", self.library),
        }
    }
}

impl fmt::Display for PackageWarning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::OutputInsideInput { input } => {
                write!(f, "it is the output, so it is not read as part of {input}")
            }
            Self::UnsupportedMachine(name) => {
                write!(
                    f,
                    "it is for {name}, which is not supported, and stays as it is"
                )
            }
            Self::SignatureDropped(name) => {
                write!(f, "its signature {name} no longer holds, and was dropped")
            }
            Self::NoLongerLinkable { files } => write!(
                f,
                "it is a private copy now, which nothing new can be linked against, but {} would lead a build to it; \
                 to keep it as it is, link a copy into its users with `elfisolate fuse --into GLOB`",
                list_some(files)
            ),
            Self::Gains(gains) => write!(
                f,
                "it now needs {}; add them to its dependencies",
                list(gains)
            ),
            Self::UsersLeftOut {
                distribution,
                users,
            } => write!(
                f,
                "its copy cannot replace it in {distribution}, where {} would no longer load; \
                 --in-place edits them with it",
                list_some(users)
            ),
        }
    }
}

impl fmt::Display for PackageNote {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Follows { names } => write!(f, "now names {}", list_some(names)),
            Self::NameKept(opening) => write!(f, "{opening}, so that name stays as a link"),
            Self::NameForwarded(opening) => write!(f, "{opening}, so that name stays as a library that loads the new one"),
            Self::NowDepends(dependencies) => write!(f, "it now depends on {}", list(dependencies)),
            Self::NoLicence(library) => write!(f, "no licence was found for its copy of {library}; add that yourself"),
            Self::NoLongerNeeded => f.write_str(
                "it stays in the package, but no file there needs it any more; you can remove it if nothing else does",
            ),
            Self::StaysToo => f.write_str("it also stays in the wheel as a file, since something there needs it or may open it"),
Self::Dropped => f.write_str("it is dropped, since nothing in the wheel needs or names it any more"),
        }
    }
}
