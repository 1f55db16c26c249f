//! The `gumption` command.

fn main() -> std::process::ExitCode {
    gumption_cli::run(std::env::args_os()).into()
}
