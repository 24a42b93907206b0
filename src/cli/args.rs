//! The flags that several commands share.

use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::path::PathBuf;

use clap::Args;

use super::run::{RunArgs, any_word};
use crate::command::{Common, Destination, EditJob, UsageProblem, require_selectors};
use crate::error::{Error, Result};
use crate::loader::SearchOptions;
use crate::name::Glob;
use crate::package::Filter;
use crate::plan::{Allowance, Edit, Request, Risks};
use crate::select::Select;

pub fn bytes(words: Vec<OsString>) -> Vec<Vec<u8>> {
    words.into_iter().map(OsString::into_vec).collect()
}

pub fn filter(include: Vec<OsString>, exclude: Vec<OsString>) -> Filter {
    Filter {
        include: include.iter().map(path_glob).collect(),
        exclude: exclude.iter().map(path_glob).collect(),
        steps: Vec::new(),
    }
}

/// What the parser has against a command line, without the usage that follows.
pub fn cause_of(error: &clap::Error) -> String {
    let text = error.to_string();
    let cause = text.split("\n\n").next().unwrap_or_default();
    cause.trim_start_matches("error: ").to_owned()
}

pub fn bad_arguments(error: &clap::Error) -> Error {
    Error::of(UsageProblem::BadArguments(cause_of(error)))
}

fn path_glob(pattern: &OsString) -> Glob {
    Glob::of_path(pattern.as_encoded_bytes())
}

#[derive(Args)]
#[command(next_help_heading = "Which symbols (these add up, and each may repeat)")]
pub struct SelectArgs {
    /// All symbols of a bundled project, such as llvm, protobuf or msgpack. `inspect` shows which a file has,
    /// and an unknown name lists them all
    #[arg(long, value_name = "NAME")]
    origin: Vec<String>,
    /// A C++ scope (foo::detail::) or a C prefix (ZSTD_). A project's top namespace (llvm::) means the same as --origin
    #[arg(long, value_name = "P")]
    prefix: Vec<String>,
    /// With --prefix llvm:: and the like, take that namespace alone, and not the whole project
    #[arg(long)]
    exact: bool,
    /// Names that match, mangled or demangled; only * and ? are special
    #[arg(long = "match", value_name = "GLOB")]
    globs: Vec<OsString>,
    /// Every name that a .a, .o or .so defines, much like ld's --exclude-libs
    #[arg(long, value_name = "FILE")]
    like: Vec<PathBuf>,
    /// Whatever clashes with LIB, and the rest of the projects that those symbols belong to
    #[arg(long, value_name = "LIB")]
    against: Vec<PathBuf>,
    /// Every export
    #[arg(long)]
    all: bool,
    /// Leave out the names that match, mangled or demangled
    #[arg(long, value_name = "GLOB")]
    keep: Vec<OsString>,
    /// Leave out the names or globs in FILE, one a line; # starts a comment
    #[arg(long, value_name = "FILE")]
    keep_file: Vec<PathBuf>,
}

impl From<SelectArgs> for Select {
    fn from(args: SelectArgs) -> Self {
        Self {
            origins: args.origin,
            prefixes: args.prefix,
            exact: args.exact,
            globs: bytes(args.globs),
            like: args.like,
            against: args.against,
            all: args.all,
            keep: bytes(args.keep),
            keep_files: args.keep_file,
            ..Self::default()
        }
    }
}

#[derive(Args)]
#[command(next_help_heading = "Reading the inputs")]
pub struct ReadArgs {
    /// Search DIR for dependencies, before LD_LIBRARY_PATH
    #[arg(long, value_name = "DIR")]
    library_path: Vec<PathBuf>,
    /// Find dependencies as if DIR were /, for a staged or foreign tree
    #[arg(long, value_name = "DIR")]
    sysroot: Option<PathBuf>,
    /// Read more projects for --origin from this TOML file
    #[arg(long, value_name = "FILE")]
    origins: Vec<PathBuf>,
    /// In a folder or archive, take only the files whose path or name matches
    #[arg(long, value_name = "GLOB")]
    include: Vec<OsString>,
    /// In a folder or archive, pass these files through untouched
    #[arg(long, value_name = "GLOB")]
    exclude: Vec<OsString>,
    /// Print the report as JSON, and nothing else on standard output
    #[arg(long, help_heading = "Output")]
    json: bool,
}

impl ReadArgs {
    pub fn with_inputs(self, inputs: Vec<PathBuf>) -> Common {
        Common {
            inputs,
            filter: filter(self.include, self.exclude),
            search: SearchOptions {
                library_path: folders(&self.library_path),
                sysroot: self.sysroot,
            },
            origins: self.origins,
        }
    }
}

#[derive(Args)]
#[command(mut_arg("run", |run| run.help(
    "Keep what the command that follows -- looks up, and undo the edit unless it then succeeds. Needs --in-place")))]
pub struct EditArgs {
    /// Libraries, programs, folders or packages (.whl, .conda, .deb, .zip, .tar.*). They are edited together, so name a library's users along with it
    #[arg(value_name = "INPUT", required_unless_present = "print_recipe", help_heading = None, value_parser = any_word())]
    inputs: Vec<PathBuf>,
    /// Write here, not to ./isolated/. PATH is taken as a folder if it is one, if it ends in /, or if there are several inputs
    #[arg(short, long, value_name = "PATH", help_heading = "Output")]
    output: Option<PathBuf>,
    /// Replace the inputs
    #[arg(long, conflicts_with = "output", help_heading = "Output")]
    in_place: bool,
    /// Print what would change, and write nothing
    #[arg(long, help_heading = "Output")]
    dry_run: bool,
    /// If nothing is selected, make a plain copy
    #[arg(long, help_heading = "Output")]
    allow_empty: bool,
    /// Make an edit that would be refused as unsafe
    #[arg(long, help_heading = "Output")]
    force: bool,
    /// Accept one kind of refusal or warning, by the code that its message gives, in all files or in those that match
    #[arg(long, value_name = "CODE[:FILE]", help_heading = "Output")]
    allow: Vec<Allowance>,
    /// Refuse an edit that draws a warning
    #[arg(long, conflicts_with = "force", help_heading = "Output")]
    strict: bool,
    /// Edit nothing, and print the recipe with which `apply` does the same
    #[arg(long, help_heading = "Output")]
    pub print_recipe: bool,
    /// If a conda or Debian package comes to need LIB, make it depend on SPEC, as in 'libz3.so.4=libz3-4 (>= 4.8)'
    #[arg(long, value_name = "LIB=SPEC", value_parser = dependency, help_heading = "Output")]
    depends: Vec<(String, String)>,
    /// Give each file's SHA-256 in the report, before and after
    #[arg(long, help_heading = "Output")]
    sha256: bool,
    #[command(flatten)]
    read: ReadArgs,
    #[command(flatten)]
    pub running: RunArgs,
}

impl EditArgs {
    pub fn job(self, command: &'static str, edits: Vec<Edit>) -> Result<EditJob> {
        require_selectors(&edits)?;
        let destination = match self.output {
            Some(path) => Destination::Path(path),
            None if self.in_place => Destination::InPlace,
            None => Destination::Default,
        };
        let request = Request {
            edits,
            risks: Risks {
                force: self.force,
                allowed: self.allow,
                strict: self.strict,
            },
            depends: self.depends,
            allow_empty: self.allow_empty,
            ..Request::default()
        };
        Ok(EditJob {
            command,
            common: self.read.with_inputs(self.inputs),
            request,
            destination,
            dry_run: self.dry_run,
            sha256: self.sha256,
            ..EditJob::default()
        })
    }
}

fn dependency(text: &str) -> Result<(String, String), &'static str> {
    let pair = text
        .split_once('=')
        .filter(|(library, _)| library.contains(".so"));
    let (library, spec) = pair.ok_or("it must be a library's name, `=` and a dependency")?;
    Ok((library.trim().to_owned(), spec.trim().to_owned()))
}

/// Each argument is a folder, or a list as in LD_LIBRARY_PATH.
pub fn folders(arguments: &[PathBuf]) -> Vec<PathBuf> {
    let split = |list: &PathBuf| match list.is_dir() {
        true => vec![list.clone()],
        false => std::env::split_paths(list).collect(),
    };
    arguments.iter().flat_map(split).collect()
}
