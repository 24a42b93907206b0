//! The user's command with the loader's variables set.

use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;

use indexmap::IndexMap;

use crate::check::Setting;
use crate::command::rerun::Rerun;
use crate::record::UserCommand;

/// A `NAME=value` for each variable, which keeps what the user has in it.
pub(super) fn variables(settings: &[&Setting]) -> Vec<OsString> {
    let mut lists: IndexMap<&str, Vec<Vec<u8>>> = IndexMap::new();
    for setting in settings {
        let list = lists
            .entry(setting.variable)
            .or_insert_with(|| Setting::own_items(setting.variable));
        if setting.is_removal {
            list.retain(|item| *item != setting.item);
        } else {
            list.push(setting.item.clone());
        }
    }
    let words = lists
        .iter()
        .map(|(name, list)| [name.as_bytes(), b"=", &list.join(&b':')].concat());
    words.map(OsString::from_vec).collect()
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
