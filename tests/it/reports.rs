//! The fields of the JSON reports, which programs rely on. A field may be added here; none may change or go.

use serde_json::Value;

use crate::support::Sandbox;

/// Each field as `path:type`, with a list's items taken together.
fn shape(path: &str, value: &Value) -> Vec<String> {
    let kind = match value {
        Value::Object(fields) => {
            return fields
                .iter()
                .flat_map(|(k, v)| shape(&format!("{path}.{k}"), v))
                .collect();
        }
        Value::Array(items) if !items.is_empty() => {
            return items
                .iter()
                .flat_map(|item| shape(&format!("{path}[]"), item))
                .collect();
        }
        Value::Array(_) => "list",
        Value::Null => "null",
        Value::Bool(_) => "bool",
        Value::Number(_) => "number",
        Value::String(_) => "string",
    };
    vec![format!("{path}:{kind}")]
}

#[test]
fn every_field_of_schema_1_is_there_with_its_type() {
    let sandbox = Sandbox::new();
    sandbox.sh("shared_llvm tree 1; shared_user tree a; static_user b 2; echo 'int x;' | gcc -c -xc - -o tree/x.o");
    for (name, command) in [
        ("edit", "hide --origin llvm --version-node NODE tree"),
        (
            "inspect",
            "inspect --list --origin llvm tree/liba.so libb.so",
        ),
        ("check", "check --bindings tree/liba.so libb.so"),
        ("failure", "inspect absent.so"),
    ] {
        let report = sandbox.json(&format!("elfisolate {command} --json"));
        let fields = shape(name, &report);
        let promised = include_str!("../../testdata/schema-1.txt")
            .lines()
            .filter(|line| line.starts_with(name));
        let (kept, lost): (Vec<_>, Vec<_>) =
            promised.partition(|line| fields.iter().any(|field| field == line));
        assert!(
            report["schema"] == 1 && !kept.is_empty() && lost.is_empty(),
            "{command} lacks {lost:?}:\n{report:#}"
        );
    }
}
