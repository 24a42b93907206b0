//! The load orders that a command line's files stand for.

use std::path::{Path, PathBuf};

use foldhash::HashSet;

use crate::check::{Problem, Roots, Setting};
use crate::error::{Error, Result};
use crate::loader::{Loader, Mode, ObjectId, Process};
use crate::package::{Filter, Inputs};
use crate::progress::Progress;
use crate::text::{bytes_of, show};
use crate::world::{Basis, Open, Root, Scenario};

pub struct Typed {
    pub inputs: Inputs,
    roots: Roots,
    /// What `--local`, `--global` and `--deepbind` name.
    opened: Vec<Inputs>,
    opens: Vec<Open>,
}

impl Typed {
    pub fn new(inputs: Inputs) -> Self {
        Self {
            roots: Roots::of(&inputs),
            inputs,
            opened: Vec::new(),
            opens: Vec::new(),
        }
    }

    pub fn all_inputs(&self) -> impl Iterator<Item = &Inputs> {
        std::iter::once(&self.inputs).chain(&self.opened)
    }

    pub fn open(
        &mut self,
        path: &Path,
        mode: Mode,
        loader: &Loader,
        filter: &Filter,
        progress: &dyn Progress,
    ) -> Result<()> {
        let path = self.as_dlopen_finds(loader, path)?;
        let inputs = Inputs::open(&[path], filter, &[], progress)?;
        inputs.introduce_to(loader);
        let roots = Roots::of(&inputs);
        if let Some(program) = roots
            .programs
            .first()
            .filter(|_| inputs.packages.is_empty())
        {
            return Err(Error::about(&program.path, Problem::ProgramOpened));
        }
        let libraries = roots.libraries.iter();
        self.opens
            .extend(libraries.map(|root| root.opened(mode, Basis::Given)));
        self.opened.push(inputs);
        Ok(())
    }

    /// A bare name that is no file here is searched for, on behalf of the program.
    fn as_dlopen_finds(&self, loader: &Loader, path: &Path) -> Result<PathBuf> {
        let is_bare = !path.exists() && !bytes_of(path).contains(&b'/');
        let Some(program) = self.roots.programs.first().filter(|_| is_bare) else {
            return Ok(path.to_owned());
        };
        let process = Process::of(loader, &program.path, &program.image)?;
        let found = process.search(ObjectId::FIRST, bytes_of(path));
        Ok(found.map_or(path.to_owned(), |found| found.path))
    }

    /// The programs that were named host the libraries. Those of a package merely ship with them.
    pub fn load_orders(&self, loader: &Loader) -> Result<Vec<Scenario>> {
        let named: HashSet<&PathBuf> = self.inputs.loose.iter().map(|(path, _)| path).collect();
        let programs = self.roots.programs.iter();
        let (hosts, shipped): (Vec<&Root>, Vec<&Root>) =
            programs.partition(|program| named.contains(&program.path));
        let mut orders = Vec::new();
        if hosts.is_empty() {
            orders = self.roots.in_every_order(None);
        }
        for host in hosts {
            orders.extend(self.roots.in_every_order(Some(host)));
        }
        for order in &mut orders {
            order.opens.extend_from_slice(&self.opens);
        }
        for program in shipped {
            orders.push(Scenario::alone(program.clone()));
        }
        orders.retain(|order| order.roots().next().is_some());
        let mut preloads = Setting::own_items("LD_PRELOAD");
        preloads.retain(|name| !name.is_empty() && loader.is_native());
        for order in &mut orders {
            refuse_mixed_machines(order)?;
            order.preloads.clone_from(&preloads);
        }
        Ok(orders)
    }
}

fn refuse_mixed_machines(order: &Scenario) -> Result<()> {
    let mut roots = order.roots();
    if let Some(first) = roots.next()
        && let Some(odd) = roots.find(|root| root.image.machine != first.image.machine)
    {
        let problem = Problem::MixedMachines {
            machine: odd.image.machine.name,
            other: show(&first.path),
            other_machine: first.image.machine.name,
        };
        return Err(Error::about(&odd.path, problem));
    }
    Ok(())
}
