//! How a process comes about: a program's start-up, and calls of `dlopen`.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::elf::Image;
use crate::error::Result;
use crate::loader::{Binary, Loader, Mode, Process};

#[derive(Clone, Default)]
pub struct Scenario {
    pub program: Option<Root>,
    pub preloads: Vec<Vec<u8>>,
    pub opens: Vec<Open>,
    /// If it comes from a recorded run: every file that was loaded.
    pub traced: Vec<Root>,
    pub last_call: LastCall,
}

/// How the last `dlopen` of a recorded scenario ended.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub enum LastCall {
    #[default]
    Succeeded,
    /// It failed, and the process went on: numba looks for TBB in this way.
    Tolerated,
    /// It failed, and nothing was loaded after it.
    Failed,
}

/// A file that is started or opened by its path.
#[derive(Clone)]
pub struct Root {
    pub path: PathBuf,
    pub image: Arc<Image>,
    /// Its `$ORIGIN` once an edit is written, if it is one of the set.
    pub planned_folder: Option<PathBuf>,
}

#[derive(Clone)]
pub struct Open {
    pub root: Root,
    pub mode: Mode,
    pub basis: Basis,
    /// It is known to be opened with RTLD_NOW.
    pub binds_now: bool,
}

/// Why a library is taken to be opened.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Basis {
    /// The command line or the trace says so.
    Given,
    /// It could be, in this order and scope.
    Supposed,
    /// The trace has it, in the opposite order.
    Reversed,
    /// A loaded file holds its name.
    Named,
}

impl Root {
    pub fn new(path: &Path, image: &Arc<Image>) -> Self {
        Self {
            path: path.to_owned(),
            image: Arc::clone(image),
            planned_folder: None,
        }
    }

    pub fn opened(&self, mode: Mode, basis: Basis) -> Open {
        Open {
            root: self.clone(),
            mode,
            basis,
            binds_now: false,
        }
    }
}

impl Scenario {
    /// One file, with all that it needs.
    pub fn alone(root: Root) -> Self {
        let mut scenario = Self::default();
        if root.image.is_program() {
            scenario.program = Some(root);
        } else {
            scenario.opens.push(root.opened(Mode::Local, Basis::Given));
        }
        scenario
    }

    pub fn hosting(program: Root, plugin: &Root) -> Self {
        Self {
            program: Some(program),
            opens: vec![plugin.opened(Mode::Local, Basis::Supposed)],
            ..Self::default()
        }
    }

    pub fn is_hosting(&self) -> bool {
        self.program.is_some() && !self.opens.is_empty()
    }

    pub fn is_traced(&self) -> bool {
        !self.traced.is_empty()
    }

    pub fn is_reversed(&self) -> bool {
        let first = self.opens.first();
        first.is_some_and(|open| open.basis == Basis::Reversed)
    }

    /// Each has the load of its position in a `Process`.
    pub fn roots(&self) -> impl Iterator<Item = &Root> {
        let opened = self.opens.iter().map(|open| &open.root);
        self.program.iter().chain(opened)
    }

    /// The call that makes a load of its `Process`. A start-up has none, and nor has a library that a file only names.
    pub fn open_of(&self, load: usize) -> Option<&Open> {
        self.opens.get(load.checked_sub(self.program.iter().len())?)
    }

    pub fn play<'a>(&self, loader: &'a Loader) -> Result<Process<'a>> {
        self.play_with(loader, |root| {
            (root.path.clone(), Binary::as_it_is(&root.image))
        })
    }

    /// `stand_in` gives the path and the file that take each root's place.
    pub fn play_with<'a>(
        &self,
        loader: &'a Loader,
        stand_in: impl Fn(&Root) -> (PathBuf, Binary),
    ) -> Result<Process<'a>> {
        let mut process = Process::new(loader);
        if let Some(program) = &self.program {
            let (path, binary) = stand_in(program);
            process.start_binary(&path, binary, &self.preloads)?;
        }
        for open in &self.opens {
            let (path, binary) = stand_in(&open.root);
            process.open_binary(&path, binary, open.mode)?;
        }
        Ok(process)
    }
}
