//! Unpacks zip, gzip and zstd, so that a book can be used as it was downloaded.

use std::io::{self, BufRead, Read, Seek};

use flate2::read::MultiGzDecoder;
use zip::ZipArchive;

/// Hands `read` the contents of a zip, gzip or zstd file as a stream; any other bytes as they are.
/// Only a zip file needs `input` to seek.
pub fn with_unpacked<T>(
    mut input: impl BufRead + Seek,
    read: impl FnOnce(&mut dyn Read) -> T,
) -> io::Result<T> {
    Ok(match input.fill_buf()? {
        [b'P', b'K', 3, 4, ..] | [b'P', b'K', 5, 6, ..] => {
            let mut archive = ZipArchive::new(input).map_err(cannot_unpack)?;
            let index = only_chess_file(&mut archive).map_err(cannot_unpack)?;
            read(&mut Unpacking(archive.by_index(index).map_err(cannot_unpack)?))
        }
        [0x1f, 0x8b, ..] => read(&mut Unpacking(MultiGzDecoder::new(input))),
        // pzstd, which packs the Lichess database, starts with a skippable frame.
        [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => {
            read(&mut Unpacking(zstd::Decoder::with_buffer(input)?))
        }
        [b'B', b'Z', b'h', ..]
        | [0xfd, b'7', b'z', b'X', b'Z', ..]
        | [b'7', b'z', 0xbc, 0xaf, ..] => {
            return Err(cannot_unpack("only zip, gzip and zstd are read"));
        }
        _ => read(&mut input),
    })
}

fn cannot_unpack(cause: impl std::fmt::Display) -> io::Error {
    io::Error::other(format!("cannot unpack it: {cause}"))
}

/// A decoder whose errors say that they come from unpacking.
struct Unpacking<R>(R);

impl<R: Read> Read for Unpacking<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).map_err(cannot_unpack)
    }
}

/// The index of the archive's only file or, beside a licence and the like, its only book.
fn only_chess_file(archive: &mut ZipArchive<impl Read + Seek>) -> io::Result<usize> {
    let mut files = Vec::new();
    for index in 0..archive.len() {
        let name = String::from_utf8_lossy(archive.by_index_raw(index)?.name_raw()).into_owned();
        if !name.ends_with('/') && !name.starts_with("__MACOSX/") {
            files.push((index, name));
        }
    }
    let is_book =
        |name: &str| [".epd", ".fen", ".pgn"].iter().any(|end| name.to_lowercase().ends_with(end));
    if files.iter().any(|(_, name)| is_book(name)) {
        files.retain(|(_, name)| is_book(name));
    }
    match files[..] {
        [(index, _)] => Ok(index),
        _ => {
            let names: Vec<_> = files.iter().take(5).map(|(_, name)| name).collect();
            Err(io::Error::other(format!("expected one book in the archive, found {names:?}")))
        }
    }
}
