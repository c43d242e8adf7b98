#![no_main]

// By its path, since the whole coordinator would take far longer to build than to fuzz.
#[path = "../../coordinator/src/review/pack.rs"]
#[allow(dead_code)]
mod pack;

use std::io::Write;

use flate2::{Compression, write::ZlibEncoder};
use ring::digest::{SHA1_FOR_LEGACY_USE_ONLY, digest};

/// Appends an object to a pack, and returns its id if it is no delta.
fn add(pack: &mut Vec<u8>, kind: u8, word: &str, base: &[u8], bytes: &[u8]) -> Vec<u8> {
    pack.push(kind << 4);
    pack.extend(base);
    let mut encoder = ZlibEncoder::new(pack, Compression::none());
    encoder.write_all(bytes).and_then(|()| encoder.try_finish()).unwrap();
    let object = [format!("{word} {}\0", bytes.len()).as_bytes(), bytes].concat();
    digest(&SHA1_FOR_LEGACY_USE_ONLY, &object).as_ref().into()
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    _ = pack::files(&[b"PACK\0\0\0\x02", bytes].concat(), &"0".repeat(40));

    // A fuzzer finds no hashes, so it is also given a sound pack around a tree and a delta of its own.
    let (entries, delta) = bytes.split_at(bytes.len() / 2);
    let mut pack = b"PACK\0\0\0\x02\0\0\0\x04".to_vec();
    let blob = add(&mut pack, 3, "blob", &[], entries);
    let tree = add(&mut pack, 2, "tree", &[], &[entries, &blob].concat());
    let commit = add(&mut pack, 1, "commit", &[], format!("tree {}\n", hex::encode(tree)).as_bytes());
    add(&mut pack, 7, "", &blob, delta);
    _ = pack::files(&pack, &hex::encode(commit));
});
