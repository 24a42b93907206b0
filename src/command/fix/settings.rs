//! The user's command with the loader's variables set.

use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;

use indexmap::IndexMap;

use crate::check::Setting;
use crate::command::rerun::Rerun;
use crate::record::UserCommand;

/// The arguments for `env`, which keep what the user has in each variable. One that is left empty is
/// unset, since to PROJ an empty PROJ_LIB is a folder too.
pub(super) fn variables(settings: &[&Setting]) -> Vec<OsString> {
    let mut lists: IndexMap<&str, Vec<Vec<u8>>> = IndexMap::new();
    for setting in settings {
        let list = lists
            .entry(&setting.variable)
            .or_insert_with(|| Setting::own_items(&setting.variable));
        if setting.is_removal {
            list.retain(|item| *item != setting.item);
        } else {
            list.push(setting.item.clone());
        }
    }
    let mut words = Vec::new();
    for (name, list) in lists {
        if list.is_empty() {
            words.splice(0..0, ["-u".into(), name.into()]);
        } else {
            let word = [name.as_bytes(), b"=", &list.join(&b':')].concat();
            words.push(OsString::from_vec(word));
        }
    }
    words
}

/// Through `env`, so that the recorder itself gets no preload.
pub(super) fn with(rerun: &Rerun, mut arguments: Vec<OsString>) -> Rerun {
    arguments.push(rerun.command.program.clone());
    arguments.extend_from_slice(&rerun.command.arguments);
    Rerun {
        command: UserCommand {
            program: "env".into(),
            arguments,
            timeout: rerun.command.timeout,
        },
        input: rerun.input.clone(),
        output: None,
    }
}
