//! Which of the things that could go wrong has the user accepted?

use std::str::FromStr;

use crate::code::Code;
use crate::error::{Error, Problem, Result};
use crate::name::Glob;
use crate::remark::Remark;
use crate::text::Text;

#[derive(Debug, Clone, Default)]
pub struct Risks {
    /// Every refusal of an unsafe plan becomes a warning.
    pub force: bool,
    /// These do, and are no refusals under `strict` either.
    pub allowed: Vec<Allowance>,
    /// Every other warning becomes a refusal.
    pub strict: bool,
}

#[derive(Debug, Clone)]
pub struct Allowance {
    pub code: Code,
    /// For the file that the message names first. Any tail of its path will do.
    pub file: Option<Glob>,
}

/// `CODE` or `CODE:FILE`.
impl FromStr for Allowance {
    type Err = serde::de::value::Error;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (code, file) = text
            .split_once(':')
            .map_or((text, None), |(code, file)| (code, Some(file)));
        Ok(Self {
            code: code.parse()?,
            file: file.map(|file| Glob::of_path(file.as_bytes())),
        })
    }
}

/// A refusal that `--force` or `--allow` turns into a warning.
#[derive(Debug)]
pub struct Forcible<P>(pub P);

impl Risks {
    pub fn accept(&self, code: Code, file: Option<&Text>) -> bool {
        let is_file = |glob: &Glob| file.is_some_and(|file| glob.matches_tail(&file.0));
        let mut allowed = self.allowed.iter();
        self.force || allowed.any(|it| it.code == code && it.file.as_ref().is_none_or(is_file))
    }

    /// Refuses, or else gives the warning that takes the refusal's place.
    pub fn judge(&self, file: impl Into<Text>, problem: impl Problem) -> Result<Remark> {
        let file = file.into();
        let problem = Forcible(problem);
        if self.accept(problem.code(), Some(&file)) {
            return Ok(Remark::about(file, problem));
        }
        Err(Error::refused(file, problem))
    }
}
