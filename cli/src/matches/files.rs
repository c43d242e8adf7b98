//! Files that grow with a match, and hold each game once however often the match is resumed.

use std::{
    collections::HashMap,
    fs::File,
    hash::{DefaultHasher, Hasher},
    io::{self, BufRead, BufReader, Seek, SeekFrom, Write},
    path::{self, PathBuf},
};

use anyhow::{Context, Result, ensure};
use flate2::{Compression, Crc, write::GzEncoder};
use plyfleet_proto::v1::OutputFile;

use super::keys::Target;
use crate::outage::Outage;

/// A file of entries: games, or lines.
pub(super) struct RecordFile {
    pub(super) path: PathBuf,
    file: File,
    is_compressed: bool,
    unwritten: String,
    /// Where the match's entries begin, and how long they are together.
    start: u64,
    own_bytes: u64,
    /// The hashes of entries that an earlier command wrote, and how often each is there.
    present: HashMap<u64, u32>,
}

impl RecordFile {
    pub(super) fn create(target: &Target) -> Result<Self> {
        let mut options = File::options();
        options.create(true).write(true).append(target.append).truncate(!target.append);
        let file = options
            .open(&target.path)
            .with_context(|| format!("cannot write {}", target.path.display()))?;
        Ok(Self {
            path: target.path.clone(),
            start: file.metadata()?.len(),
            own_bytes: 0,
            file,
            is_compressed: target.is_compressed,
            unwritten: String::new(),
            present: HashMap::new(),
        })
    }

    /// Where a later command finds it. A pipe or a terminal cannot be found again.
    pub(super) fn place(&self) -> Option<OutputFile> {
        self.file.metadata().ok().filter(|metadata| metadata.is_file())?;
        let path = path::absolute(&self.path).ok().filter(|path| !path.starts_with("/dev"))?;
        Some(OutputFile { path: path.into_os_string().into_string().ok()?, offset: self.start })
    }

    /// Opens it again. Nothing in it is changed: entries that it lacks are appended. A line for which
    /// `opens_entry` holds is the first of an entry.
    pub(super) fn reopen(place: &OutputFile, opens_entry: fn(&[u8]) -> bool) -> Result<Self> {
        let mut file = Self::create(&Target::appending(&place.path))?;
        file.start = place.offset;
        file.note_present(opens_entry).with_context(|| format!("cannot read {}", place.path))?;
        Ok(file)
    }

    pub(super) fn add(&mut self, entry: &str) {
        self.own_bytes += entry.len() as u64;
        let is_resumed = !self.present.is_empty();
        match is_resumed.then(|| self.present.get_mut(&hash(entry.as_bytes()))).flatten() {
            Some(count @ 1..) => *count -= 1,
            _ => self.unwritten.push_str(entry),
        }
    }

    /// Takes the match's entries out again, unless somebody else has written there too.
    pub(super) fn take_back(&mut self) -> Result<()> {
        let is_ours = self.file.metadata()?.len() == self.start + self.own_bytes;
        ensure!(is_ours, "it holds more than this match's games");
        self.file.set_len(self.start)?;
        self.file.seek(SeekFrom::End(0))?;
        self.own_bytes = 0;
        self.present.clear();
        Ok(())
    }

    /// Writes whole entries in one call, so that a kill leaves none in half.
    pub(super) fn flush(&mut self) -> Result<()> {
        let text = self.unwritten.as_bytes();
        let written = match self.is_compressed && !text.is_empty() {
            true => gzip(text).and_then(|member| self.file.write_all(&member)),
            false => self.file.write_all(text),
        };
        self.unwritten.clear();
        written.with_context(|| Outage(format!("cannot write {}", self.path.display())))
    }

    /// The CRC-32 of the whole file.
    pub(super) fn checksum(&self) -> io::Result<u32> {
        let mut writer = flate2::CrcWriter::new(io::sink());
        io::copy(&mut File::open(&self.path)?, &mut writer)?;
        Ok(Crc::sum(writer.crc()))
    }

    fn note_present(&mut self, opens_entry: fn(&[u8]) -> bool) -> io::Result<()> {
        let mut reader = BufReader::new(File::open(&self.path)?);
        reader.seek(SeekFrom::Start(self.start))?;
        let (mut entry, mut line) = (Vec::new(), Vec::new());
        loop {
            let is_over = reader.read_until(b'\n', &mut line)? == 0;
            if (is_over || opens_entry(&line)) && !entry.is_empty() {
                *self.present.entry(hash(&entry)).or_default() += 1;
                if !entry.ends_with(b"\n") {
                    self.unwritten.push_str("\n\n");
                }
                entry.clear();
            }
            if is_over {
                return Ok(());
            }
            entry.append(&mut line);
        }
    }
}

/// One member of a gzip file, which may have any number.
fn gzip(text: &[u8]) -> io::Result<Vec<u8>> {
    let mut member = GzEncoder::new(Vec::new(), Compression::fast());
    member.write_all(text)?;
    member.finish()
}

fn hash(entry: &[u8]) -> u64 {
    let mut hasher = DefaultHasher::new();
    hasher.write(entry);
    hasher.finish()
}
