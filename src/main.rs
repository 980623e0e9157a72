fn main() -> std::process::ExitCode {
    wicket::run()
}
