fn main() -> std::process::ExitCode {
    wavesmith::cli::main()
}
