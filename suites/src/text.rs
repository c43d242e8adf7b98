//! A user's file as text.

use std::{
    fs::File,
    io::{self, Read},
    path::Path,
    str::FromStr,
};

/// The largest file that is read whole, also after unpacking.
pub const MAX_FILE_BYTES: u64 = 1 << 30;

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
        let warning = had_errors.then(|| {
            format!("some bytes are not {}; name the file's encoding with --encoding", used.name())
        });
        Self { text: text.into_owned(), warning }
    }

    /// Reads and decodes a file of at most [`MAX_FILE_BYTES`].
    pub fn read(path: &Path, encoding: Encoding) -> io::Result<Self> {
        Ok(Self::decode(&read_limited(File::open(path)?)?, encoding))
    }
}

/// Reads to the end, refusing more than [`MAX_FILE_BYTES`].
pub fn read_limited(reader: impl Read) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    reader.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > MAX_FILE_BYTES {
        return Err(io::Error::other("it is larger than the limit of 1 GiB"));
    }
    Ok(bytes)
}
