//! `migrate!` embeds the folders, but cargo does not know that it read them.

fn main() {
    println!("cargo::rerun-if-changed=sqlite");
    println!("cargo::rerun-if-changed=postgres");
}
