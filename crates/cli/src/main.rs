//! The `gumption` command.

/// It takes memory in large pages. Touching small ones is most of the time that one answer takes.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    gumption_cli::run(std::env::args_os()).into()
}
