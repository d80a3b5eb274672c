fn main() -> std::process::ExitCode {
    stepglass::main()
}
