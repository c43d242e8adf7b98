//! Books as they are downloaded.

use std::io::{self, Cursor};

use flate2::read::MultiGzDecoder;
use zip::ZipArchive;

use crate::text::read_limited;

/// The contents of a zip, gzip or zstd file; any other bytes as they are.
pub(super) fn unpack(bytes: Vec<u8>) -> io::Result<Vec<u8>> {
    let unpacked = match bytes[..] {
        [b'P', b'K', 3, 4, ..] | [b'P', b'K', 5, 6, ..] => only_book(&bytes),
        [0x1f, 0x8b, ..] => read_limited(MultiGzDecoder::new(&bytes[..])),
        [0x28, 0xb5, 0x2f, 0xfd, ..] => zstd::Decoder::new(&bytes[..]).and_then(read_limited),
        [b'B', b'Z', b'h', ..]
        | [0xfd, b'7', b'z', b'X', b'Z', ..]
        | [b'7', b'z', 0xbc, 0xaf, ..] => Err(io::Error::other("only zip, gzip and zstd are read")),
        _ => return Ok(bytes),
    };
    unpacked.map_err(|error| io::Error::other(format!("cannot unpack it: {error}")))
}

/// The archive's only file or, beside a licence and the like, its only book.
fn only_book(bytes: &[u8]) -> io::Result<Vec<u8>> {
    let mut archive = ZipArchive::new(Cursor::new(bytes))?;
    let mut files = Vec::new();
    for place in 0..archive.len() {
        let name = String::from_utf8_lossy(archive.by_index_raw(place)?.name_raw()).into_owned();
        if !name.ends_with('/') && !name.starts_with("__MACOSX/") {
            files.push((place, name));
        }
    }
    let is_book =
        |name: &str| [".epd", ".fen", ".pgn"].iter().any(|end| name.to_lowercase().ends_with(end));
    if files.iter().any(|(_, name)| is_book(name)) {
        files.retain(|(_, name)| is_book(name));
    }
    match files[..] {
        [(place, _)] => read_limited(archive.by_index(place)?),
        _ => {
            let names: Vec<_> = files.iter().take(5).map(|(_, name)| name).collect();
            Err(io::Error::other(format!("expected one book in the archive, found {names:?}")))
        }
    }
}
