//! Reads a user's file, within the limit on its size, and decodes it as text.

use std::{
    fs::File,
    io::{self, Cursor, Read},
    path::Path,
    str::FromStr,
};

use crate::archive::with_unpacked;

/// The largest file that is read whole, also after unpacking.
const MAX_FILE_BYTES: u64 = 1 << 30;

/// The encoding of files that have no byte-order mark: UTF-8 unless the user names another.
#[derive(Clone, Copy, Debug)]
pub struct Encoding(&'static encoding_rs::Encoding);

impl Default for Encoding {
    fn default() -> Self {
        Self(encoding_rs::UTF_8)
    }
}

impl From<Encoding> for &'static encoding_rs::Encoding {
    fn from(encoding: Encoding) -> Self {
        encoding.0
    }
}

impl FromStr for Encoding {
    type Err = String;

    fn from_str(label: &str) -> Result<Self, String> {
        encoding_rs::Encoding::for_label(label.as_bytes())
            .map(Self)
            .ok_or_else(|| format!("unknown encoding `{label}`; try utf-8, latin1 or utf-16le"))
    }
}

/// A decoded file.
#[derive(Debug)]
#[non_exhaustive]
pub struct Text {
    /// Its characters, without a byte-order mark.
    pub text: String,
    /// What to tell the user, after the file's name, if some bytes were not of the encoding.
    pub warning: Option<String>,
}

impl Text {
    /// Decodes bytes. A byte-order mark overrides `encoding`.
    pub fn decode(bytes: &[u8], encoding: Encoding) -> Self {
        let (text, used, had_errors) = encoding.0.decode(bytes);
        // Some published suites and books end each line as a C string.
        let text = match text.contains('\0') {
            true => text.trim_end_matches('\0').replace("\0\n", "\n").replace("\0\r", "\r").into(),
            false => text,
        };
        // UTF-16 without its mark is often valid UTF-8, with a NUL after every letter.
        let warning = (had_errors || text.contains('\0')).then(|| {
            format!(
                "some bytes are not {} text; name the file's encoding with --encoding",
                used.name()
            )
        });
        Self { text: text.into_owned(), warning }
    }

    /// Reads and decodes a file of at most 1 GiB.
    pub fn read(path: &Path, encoding: Encoding) -> io::Result<Self> {
        Ok(Self::decode(&read_file(path)?, encoding))
    }

    /// The text of a JSON file, without a title above it. Every line keeps its number.
    pub fn json(&self) -> String {
        let lines = || self.text.split_inclusive('\n');
        let title = lines().position(|line| line.trim_start().starts_with(['{', '[']));
        let title = title.unwrap_or(0);
        "\n".repeat(title) + &String::from_iter(lines().skip(title))
    }
}

/// Reads to the end, refusing more than 1 GiB.
pub fn read_limited(reader: impl Read) -> io::Result<Vec<u8>> {
    read_sized(reader, 0)
}

/// A whole file. One that is too large is refused before any of it is read.
pub fn read_file(path: &Path) -> io::Result<Vec<u8>> {
    let file = File::open(path)?;
    read_sized(&file, file.metadata()?.len())
}

/// The contents of an archive. They are measured first, so that too much takes no memory.
pub(crate) fn unpack(packed: &[u8]) -> io::Result<Vec<u8>> {
    let measure =
        |bytes: &mut dyn Read| io::copy(&mut bytes.take(MAX_FILE_BYTES + 1), &mut io::sink());
    let size = with_unpacked(Cursor::new(packed), measure)??;
    with_unpacked(Cursor::new(packed), |bytes| read_sized(bytes, size))?
}

/// A size that is known to be too large is refused unread.
fn read_sized(reader: impl Read, at_least: u64) -> io::Result<Vec<u8>> {
    check_size(at_least)?;
    let mut bytes = Vec::new();
    bytes.try_reserve_exact(at_least as usize)?;
    reader.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes)?;
    check_size(bytes.len() as u64).map(|()| bytes)
}

fn check_size(bytes: u64) -> io::Result<()> {
    match bytes {
        ..=MAX_FILE_BYTES => Ok(()),
        _ => Err(io::Error::other("it is larger than the limit of 1 GiB")),
    }
}

/// The start of a line, fit for a message.
pub(crate) fn excerpt(text: &str) -> String {
    let shown = text.chars().take(100).map(|c| if c.is_control() { '\u{fffd}' } else { c });
    shown.chain(text.chars().nth(100).map(|_| '…')).collect()
}
