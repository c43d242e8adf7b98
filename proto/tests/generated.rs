//! `src/generated` is what the `.proto` files compile to. It is committed, since compiling the
//! protocol's compiler would take a tenth of a release build.

use std::{env, fs, path::Path};

#[test]
fn the_generated_code_is_current() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let files = fs::read_dir(root.join("proto/plyfleet/v1")).unwrap();
    let mut files: Vec<_> = files.map(|entry| entry.unwrap().path()).collect();
    files.sort();
    let mut compiler = protox::Compiler::new([root.join("proto")]).unwrap();
    compiler.include_source_info(true).include_imports(true).open_files(files).unwrap();

    let fresh = Path::new(env!("CARGO_TARGET_TMPDIR"));
    fs::write(fresh.join("descriptors.bin"), compiler.encode_file_descriptor_set()).unwrap();
    let builder = tonic_prost_build::configure().out_dir(fresh);
    builder.compile_fds(compiler.file_descriptor_set()).unwrap();
    for name in ["descriptors.bin", "plyfleet.v1.rs"] {
        let (fresh, committed) = (fresh.join(name), root.join("src/generated").join(name));
        if env::var_os("PLYFLEET_GENERATE").is_some() {
            fs::copy(&fresh, &committed).unwrap();
        }
        assert!(
            fs::read(fresh).unwrap() == fs::read(committed).unwrap(),
            "{name} is out of date; run this test with PLYFLEET_GENERATE=1"
        );
    }
}
