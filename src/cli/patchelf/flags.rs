//! patchelf's flags, and the job that they ask for.

use std::ffi::OsString;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use clap::Parser;

use crate::command::{Changes, FrontJob, FrontProblem, SearchPathEdit, read_name_map};
use crate::edit::Attributes;
use crate::error::{Context, Error, Result};

use crate::report::os_abi;
use crate::text::path_of;

/// Stand in for patchelf
///
/// It does the same when the binary is named patchelf. Each file is edited alone and in place, by replacing it.
/// Errors exit 1.
#[derive(Parser)]
#[command(
    name = "patchelf",
    args_override_self = true,
    disable_version_flag = true
)]
#[command(
    after_help = "Example:\n  elfisolate patchelf --force-rpath --set-rpath '$ORIGIN' --set-soname libx-1.so libx.so"
)]
pub struct Patchelf {
    /// Print the path of the program's loader
    #[arg(long)]
    pub(super) print_interpreter: bool,
    /// Print the OS ABI of the ELF header
    #[arg(long)]
    pub(super) print_os_abi: bool,
    /// Print whether it asks for an executable stack: X, - or ? if it does not say
    #[arg(long)]
    pub(super) print_execstack: bool,
    /// Print the SONAME
    #[arg(long)]
    pub(super) print_soname: bool,
    /// Print the search path
    #[arg(long)]
    pub(super) print_rpath: bool,
    /// Print the needed libraries
    #[arg(long)]
    pub(super) print_needed: bool,
    /// Set the path of the program's loader
    #[arg(
        long,
        alias = "interpreter",
        value_name = "FILE",
        allow_hyphen_values = true
    )]
    pub(super) set_interpreter: Option<OsString>,
    /// Set the OS ABI, such as "System V", Linux or FreeBSD
    #[arg(long, value_name = "ABI")]
    pub(super) set_os_abi: Option<OsString>,
    /// Ask for an executable stack
    #[arg(long)]
    pub(super) set_execstack: bool,
    /// Ask for a stack that is not executable
    #[arg(long)]
    pub(super) clear_execstack: bool,
    /// Set the SONAME
    #[arg(long, value_name = "SONAME", allow_hyphen_values = true)]
    pub(super) set_soname: Option<OsString>,
    /// Set the search path, as a RUNPATH
    #[arg(
        long,
        value_name = "PATHS",
        allow_hyphen_values = true,
        conflicts_with = "add_rpath"
    )]
    pub(super) set_rpath: Option<OsString>,
    /// Append to the search path
    #[arg(long, value_name = "PATHS", allow_hyphen_values = true)]
    pub(super) add_rpath: Option<OsString>,
    /// Remove the search path
    #[arg(long)]
    pub(super) remove_rpath: bool,
    /// Drop the folders of the search path that hold no needed library
    #[arg(long)]
    pub(super) shrink_rpath: bool,
    /// With --shrink-rpath, also drop those that start with none of this colon-separated list
    #[arg(long, value_name = "PREFIXES", allow_hyphen_values = true)]
    pub(super) allowed_rpath_prefixes: Option<OsString>,
    /// Write an RPATH, not a RUNPATH
    #[arg(long)]
    pub(super) force_rpath: bool,
    /// Need LIB, before the others
    #[arg(long, value_name = "LIB", allow_hyphen_values = true)]
    pub(super) add_needed: Vec<OsString>,
    /// No longer need LIB
    #[arg(long, value_name = "LIB", allow_hyphen_values = true)]
    pub(super) remove_needed: Vec<OsString>,
    /// Need NEW in the place of OLD
    #[arg(long, num_args = 2, value_names = ["OLD", "NEW"], allow_hyphen_values = true)]
    pub(super) replace_needed: Vec<OsString>,
    /// Do not search the default folders for the needed libraries
    #[arg(long)]
    pub(super) no_default_lib: bool,
    /// Add DT_DEBUG, so that a debugger can follow a library that is run as a program
    #[arg(long)]
    pub(super) add_debug_tag: bool,
    /// Take the version off this symbol
    #[arg(long, value_name = "SYMBOL", allow_hyphen_values = true)]
    pub(super) clear_symbol_version: Vec<OsString>,
    /// Rename symbols. Each line of FILE has an old name and a new one
    #[arg(long, value_name = "FILE")]
    pub(super) rename_dynamic_symbols: Vec<PathBuf>,
    /// Leave the old bytes where a table has moved from
    #[arg(long)]
    pub(super) no_clobber_old_sections: bool,
    /// No effect: the headers always keep their order
    #[arg(long)]
    pub(super) no_sort: bool,
    /// Name each file on standard error
    #[arg(long)]
    pub(super) debug: bool,
    /// Align an added segment to at least SIZE
    #[arg(long, value_name = "SIZE")]
    pub(super) page_size: Option<u32>,
    /// Write here, and leave the input as it is
    #[arg(long, value_name = "FILE")]
    pub(super) output: Option<OsString>,
    /// Print the version, in patchelf's form
    #[arg(long)]
    pub(super) version: bool,
    /// The files to edit
    #[arg(value_name = "FILE", required_unless_present = "version")]
    pub(super) files: Vec<PathBuf>,
}

impl Patchelf {
    pub(super) fn job(&self) -> Result<FrontJob> {
        let output = optional(&self.output)?.map(|path| path_of(&path).to_owned());
        if output
            .as_ref()
            .is_some_and(|path| self.files.len() > 1 || path.is_dir())
        {
            return Err(Error::of(FrontProblem::OutputForSeveral));
        }
        if self.page_size.is_some_and(|size| !size.is_power_of_two()) {
            return Err(Error::of(FrontProblem::PageSize));
        }
        let mut changes = Changes {
            soname: optional(&self.set_soname)?,
            search_path: self.search_path()?,
            forces_rpath: self.force_rpath,
            removed: values(&self.remove_needed)?,
            added: values(&self.add_needed)?,
            attributes: self.attributes()?,
            keeps_old_tables: self.no_clobber_old_sections,
            page_size: self.page_size.unwrap_or(0).into(),
            unversioned: values(&self.clear_symbol_version)?,
            ..Changes::default()
        };
        for [old, new] in self.replace_needed.as_chunks().0 {
            changes.replaced.insert(value(old)?, value(new)?);
        }

        for path in &self.rename_dynamic_symbols {
            read_name_map(path, &mut changes.new_names)?;
        }
        Ok(FrontJob { changes, output })
    }

    /// Only one of these flags counts: the first in this order.
    fn search_path(&self) -> Result<Option<SearchPathEdit>> {
        let change = if self.shrink_rpath {
            let list = optional(&self.allowed_rpath_prefixes)?.unwrap_or_default();
            let mut allowed: Vec<Vec<u8>> =
                list.split(|&byte| byte == b':').map(Vec::from).collect();
            // An empty prefix allows everything, but a colon at the end makes none.
            allowed.pop_if(|last| last.is_empty());
            SearchPathEdit::Shrink { allowed }
        } else if self.remove_rpath {
            SearchPathEdit::Remove
        } else if let Some(list) = &self.set_rpath {
            SearchPathEdit::Set(value(list)?)
        } else if let Some(list) = &self.add_rpath {
            SearchPathEdit::Add(value(list)?)
        } else {
            return Ok(None);
        };
        Ok(Some(change))
    }

    fn attributes(&self) -> Result<Attributes> {
        // Of the three flags for the stack, printing comes first, and then clearing.
        let edits_stack = !self.print_execstack && (self.clear_execstack || self.set_execstack);
        let os_abi = optional(&self.set_os_abi)?;
        Ok(Attributes {
            interpreter: optional(&self.set_interpreter)?.filter(|path| !path.is_empty()),
            os_abi: os_abi.as_deref().map(os_abi::number).transpose()?,
            has_executable_stack: edits_stack.then_some(!self.clear_execstack),
            skips_default_folders: self.no_default_lib,
            has_debug_entry: self.add_debug_tag,
        })
    }
}

/// A value, or with `@` before it the content of that file.
fn value(word: &OsString) -> Result<Vec<u8>> {
    let Some(path) = word.as_bytes().strip_prefix(b"@").map(path_of) else {
        return Ok(word.as_bytes().to_vec());
    };
    let content = std::fs::read(path).at(path, "read it")?;
    if content.contains(&0) {
        return Err(Error::about(path, FrontProblem::NulInValue));
    }
    Ok(content)
}

fn optional(word: &Option<OsString>) -> Result<Option<Vec<u8>>> {
    word.as_ref().map(value).transpose()
}

fn values<C: FromIterator<Vec<u8>>>(words: &[OsString]) -> Result<C> {
    words.iter().map(value).collect()
}
