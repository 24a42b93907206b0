//! The `elfisolate` command.

fn main() -> std::process::ExitCode {
    elfisolate::main()
}
