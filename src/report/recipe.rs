//! What is wrong with a recipe.

use crate::command::{RecipeFlaw, RecipeProblem};
use crate::error::{Explanation, Problem};

const SEE_FORM: &str = "any editing command shows the form with --print-recipe";

impl Problem for RecipeProblem {
    fn explain(&self) -> Explanation {
        match self {
            Self::NotFound => Explanation::new(
                "there is no elfisolate.toml or pyproject.toml in the working folder",
                format!("name the recipe with --recipe FILE; {SEE_FORM}"),
            ),
            Self::NoEdits => Explanation::new(
                "has no [[edit]] table, or in pyproject.toml no [[tool.elfisolate.edit]]",
                SEE_FORM,
            ),
            Self::NotUnicode => Explanation::new(
                "is not UTF-8, which is all that a recipe can hold",
                "match it with a glob",
            ),
            Self::NoCommandFor(cure) => Explanation::new(
                format!("no recipe can {cure}"),
                "run `fix` itself, without --print-recipe",
            ),
            Self::At { line, flaw } => {
                let Explanation { cause, next } = explain(flaw);
                Explanation::new(format!("line {line}: {cause}"), next)
            }
        }
    }
}

fn explain(flaw: &RecipeFlaw) -> Explanation {
    match flaw {
        RecipeFlaw::Syntax(message) => {
            Explanation::new(format!("this is not TOML: {message}"), SEE_FORM)
        }
        RecipeFlaw::Format => Explanation::new(
            "this elfisolate reads recipes of version 1 alone",
            "upgrade elfisolate",
        ),
        RecipeFlaw::NotAList => Explanation::new(
            "`edit` is not a list of tables",
            "start each edit with [[edit]], in double brackets",
        ),
        RecipeFlaw::NoCommand => Explanation::new(
            "this edit has no `command`",
            "add one, such as command = \"hide\"",
        ),
        RecipeFlaw::Unknown {
            what,
            word,
            nearest,
        } => Explanation::new(
            format!("there is no {what} `{word}` here"),
            format!("the nearest is `{nearest}`"),
        ),
        RecipeFlaw::Stray(key) => Explanation::new(
            format!("`{key}` lies outside of [tool.elfisolate], which holds this file's recipe"),
            match &key[..] {
                "edit" => "write [[tool.elfisolate.edit]] in place of [[edit]]",
                _ => "move it below [tool.elfisolate]",
            },
        ),
        RecipeFlaw::ForCommandLine { key, word } => Explanation::new(
            format!("`{key}` belongs on the command line, not in a recipe"),
            format!("remove it here, and run `elfisolate apply {word}`"),
        ),
        RecipeFlaw::WrongType {
            key,
            takes_value: true,
        } => Explanation::new(format!("`{key}` takes text"), "put it in quotes"),
        RecipeFlaw::WrongType { key, .. } => Explanation::new(
            format!("`{key}` is true or false"),
            "write that with no quotes",
        ),
        RecipeFlaw::Rejected(why) => Explanation::new(
            why,
            "an edit's keys are its command's flags; `elfisolate help COMMAND` explains them",
        ),
    }
}
