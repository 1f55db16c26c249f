//! The `gumption` command.

mod allocator;

#[global_allocator]
static ALLOCATOR: allocator::BySize = allocator::BySize;

fn main() -> std::process::ExitCode {
    gumption_cli::run(std::env::args_os()).into()
}
