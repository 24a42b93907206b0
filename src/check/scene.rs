//! What a check imagines: a program's start-up, and calls of dlopen.

use std::path::PathBuf;
use std::sync::Arc;

use crate::elf::Image;
use crate::loader::Mode;
use crate::text::{file_name, show};

#[derive(Clone)]
pub struct Root {
    pub path: PathBuf,
    pub image: Arc<Image>,
    /// It is known to be opened with RTLD_LOCAL, as a Python module of a package is.
    pub is_local: bool,
}

/// A program's start-up, if there is a program, and then calls of dlopen.
#[derive(Clone, Default)]
pub struct Scene {
    pub program: Option<Root>,
    pub opens: Vec<(Root, Mode)>,
    /// What sets it apart from the other scenes of a check.
    pub when: Option<String>,
}

impl Root {
    pub fn opened(&self, mode: Mode) -> (Self, Mode) {
        (self.clone(), if self.is_local { Mode::Local } else { mode })
    }
}

impl Scene {
    /// Scenes that between them put each library before each other one, under RTLD_LOCAL and RTLD_GLOBAL.
    /// RTLD_DEEPBIND shows nothing that RTLD_LOCAL does not.
    pub fn in_any_order(program: Option<&Root>, libraries: &[Root]) -> Vec<Self> {
        let scene = |order: Vec<&Root>, mode, when| Self {
            program: program.cloned(),
            opens: order.into_iter().map(|root| root.opened(mode)).collect(),
            when,
        };
        if libraries.len() < 2 {
            return vec![scene(libraries.iter().collect(), Mode::Local, None)];
        }
        let mut scenes = Vec::new();
        let modes = [(Mode::Global, "RTLD_GLOBAL"), (Mode::Local, "RTLD_LOCAL")];
        for (mode, flag) in modes
            .into_iter()
            .skip(libraries.iter().all(|root| root.is_local).into())
        {
            for order in [
                libraries.iter().collect::<Vec<_>>(),
                libraries.iter().rev().collect(),
            ] {
                let when = format!(
                    "{} is opened first, with {flag}",
                    show(file_name(&order[0].path))
                );
                scenes.push(scene(order, mode, Some(when)));
            }
        }
        scenes
    }
}
