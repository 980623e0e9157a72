//! Links release builds for Linux with `cold-code.ld`.

use std::env;

fn main() {
    println!("cargo::rerun-if-changed=cold-code.ld");
    let var = |name| env::var(name).unwrap_or_default();
    // Rust's default linkers read the script. Some that a user may choose, such as mold, do not.
    let flags = var("CARGO_ENCODED_RUSTFLAGS");
    let has_default_linker = var("RUSTC_LINKER").is_empty() && !flags.contains("fuse-ld") && !flags.contains("ld-path");
    if var("CARGO_CFG_TARGET_OS") == "linux" && var("PROFILE") == "release" && has_default_linker {
        println!("cargo::rustc-link-arg-bins=-T{}/cold-code.ld", var("CARGO_MANIFEST_DIR"));
    }
}
