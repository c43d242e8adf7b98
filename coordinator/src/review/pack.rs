//! Reading a commit's files from a git pack, so that a diff can come from what workers will build.
//!
//! Objects are known by the hash of their contents, so a pack cannot show git one thing and us another.

use std::{
    collections::{BTreeMap, HashMap},
    io::Read,
    rc::Rc,
};

use flate2::bufread::ZlibDecoder;
use ring::digest;

/// A small pack can stand for any amount.
const MAX_BYTES: usize = 512 << 20;
const MAX_FILES: usize = 200_000;
const MAX_PATH_BYTES: usize = 4096;

const COMMIT: u8 = 1;
const TREE: u8 = 2;
const BLOB: u8 = 3;
const TAG: u8 = 4;
const OFFSET_DELTA: u8 = 6;
const REFERENCE_DELTA: u8 = 7;

#[derive(Debug, PartialEq, thiserror::Error)]
pub(super) enum PackError {
    #[error("its pack is damaged")]
    Damaged,
    #[error("its sources are too large")]
    TooLarge,
    #[error("its pack lacks an object")]
    Incomplete,
    #[error("it comes with a submodule or a large file that its commit does not point to")]
    StrayPart,
}
use PackError::*;

#[derive(Clone, Debug, PartialEq)]
pub(super) struct File {
    /// Such as 0o100755.
    pub(super) mode: u32,
    /// For a submodule, a line that names its commit.
    pub(super) bytes: Rc<[u8]>,
}

/// By path.
pub(super) type Files = BTreeMap<Vec<u8>, File>;

type Object = (u8, Rc<[u8]>);

/// The files of a commit, which is given in hexadecimal.
pub(super) fn files(pack: &[u8], commit: &str) -> Result<Files, PackError> {
    let commit = hex::decode(commit).map_err(|_| Incomplete)?;
    let objects = objects(pack, commit.len())?;
    let object = |id: &[u8], wanted| {
        objects.get(id).filter(|(kind, _)| *kind == wanted).map(|it| &it.1).ok_or(Incomplete)
    };
    let root =
        object(&commit, COMMIT)?.strip_prefix(b"tree ").and_then(|it| it.get(..2 * commit.len()));
    let root = root.and_then(|id| hex::decode(id).ok()).ok_or(Damaged)?;
    let (mut files, mut trees, mut entries) = (Files::new(), vec![(Vec::new(), &root[..])], 0);
    while let Some((folder, id)) = trees.pop() {
        let mut rest = &object(id, TREE)?[..];
        while !rest.is_empty() {
            let mode = str::from_utf8(until(&mut rest, b' ')?).ok();
            let mode = mode.and_then(|mode| u32::from_str_radix(mode, 8).ok()).ok_or(Damaged)?;
            let (path, id) =
                ([&folder, until(&mut rest, 0)?].concat(), take(&mut rest, commit.len())?);
            entries += 1;
            let bytes = match mode >> 12 {
                _ if entries > MAX_FILES || path.len() > MAX_PATH_BYTES => return Err(TooLarge),
                0o04 => {
                    trees.push(([&path[..], b"/"].concat(), id));
                    continue;
                }
                0o16 => format!("Subproject commit {}\n", hex::encode(id)).into_bytes().into(),
                _ => object(id, BLOB)?.clone(),
            };
            // Of two files with one name, git might write the one that we do not show.
            if files.insert(path, File { mode, bytes }).is_some() {
                return Err(Damaged);
            }
        }
    }
    Ok(files)
}

/// A delta has to follow its base, as it does in the packs that git writes.
fn objects(pack: &[u8], id_bytes: usize) -> Result<HashMap<Vec<u8>, Object>, PackError> {
    let mut rest = pack.strip_prefix(b"PACK\0\0\0\x02").ok_or(Damaged)?;
    let count = take(&mut rest, 4)?.iter().fold(0, |count, &byte| count << 8 | usize::from(byte));
    let (mut by_id, mut by_offset, mut room) = (HashMap::new(), HashMap::new(), MAX_BYTES);
    for _ in 0..count {
        let (offset, first) = (pack.len() - rest.len(), take(&mut rest, 1)?[0]);
        // The rest of its size, which the compressed stream tells as well.
        if first & 0x80 != 0 {
            number(&mut rest)?;
        }
        let base: Option<&Object> = match first >> 4 & 7 {
            COMMIT..=TAG => None,
            OFFSET_DELTA => {
                let start = offset.checked_sub(distance(&mut rest)?);
                Some(start.and_then(|start| by_offset.get(&start)).ok_or(Damaged)?)
            }
            REFERENCE_DELTA => Some(by_id.get(take(&mut rest, id_bytes)?).ok_or(Incomplete)?),
            _ => return Err(Damaged),
        };
        let mut bytes = Vec::new();
        ZlibDecoder::new(&mut rest)
            .take(room as u64 + 1)
            .read_to_end(&mut bytes)
            .map_err(|_| Damaged)?;
        room = room.checked_sub(bytes.len() + 100).ok_or(TooLarge)?;
        let object: Object = match base {
            None => (first >> 4 & 7, bytes.into()),
            Some((kind, base)) => (*kind, apply_delta(base, &bytes, &mut room)?.into()),
        };
        by_id.insert(id_of(&object, id_bytes), object.clone());
        by_offset.insert(offset, object);
    }
    Ok(by_id)
}

fn id_of((kind, bytes): &Object, id_bytes: usize) -> Vec<u8> {
    let is_sha256 = id_bytes == digest::SHA256_OUTPUT_LEN;
    let algorithm = if is_sha256 { &digest::SHA256 } else { &digest::SHA1_FOR_LEGACY_USE_ONLY };
    let (mut hash, word) = (digest::Context::new(algorithm), ["commit", "tree", "blob", "tag"]);
    hash.update(format!("{} {}\0", word[usize::from(kind - COMMIT)], bytes.len()).as_bytes());
    hash.update(bytes);
    hash.finish().as_ref().into()
}

fn apply_delta(base: &[u8], mut delta: &[u8], room: &mut usize) -> Result<Vec<u8>, PackError> {
    let (_base_size, _size, mut made) = (number(&mut delta)?, number(&mut delta)?, Vec::new());
    while let Some(&command) = delta.split_off_first() {
        let piece = if command & 0x80 == 0 {
            take(&mut delta, command.into())?
        } else {
            // Its low bits say which bytes of an offset and a length follow.
            let mut fields = 0u64;
            for place in (0..7).filter(|place| command >> place & 1 == 1) {
                fields |= u64::from(take(&mut delta, 1)?[0]) << (8 * place);
            }
            let length = Some((fields >> 32) as usize).filter(|&it| it > 0).unwrap_or(1 << 16);
            base.get(fields as u32 as usize..).and_then(|it| it.get(..length)).ok_or(Damaged)?
        };
        *room = room.checked_sub(piece.len()).ok_or(TooLarge)?;
        made.extend_from_slice(piece);
    }
    Ok(made)
}

fn take<'a>(rest: &mut &'a [u8], count: usize) -> Result<&'a [u8], PackError> {
    rest.split_off(..count).ok_or(Damaged)
}

fn until<'a>(rest: &mut &'a [u8], end: u8) -> Result<&'a [u8], PackError> {
    let length = rest.iter().position(|&byte| byte == end).ok_or(Damaged)?;
    Ok(&take(rest, length + 1)?[..length])
}

/// The bytes of a number, in all but the last of which the top bit is set.
fn number<'a>(rest: &mut &'a [u8]) -> Result<&'a [u8], PackError> {
    let last = rest.iter().take(8).position(|byte| byte & 0x80 == 0).ok_or(Damaged)?;
    take(rest, last + 1)
}

/// How far back a delta's base begins.
fn distance(rest: &mut &[u8]) -> Result<usize, PackError> {
    let digits = number(rest)?.iter().map(|byte| u64::from(byte & 0x7f));
    let distance = digits.reduce(|high, low| (high + 1) << 7 | low).unwrap_or(0);
    distance.try_into().map_err(|_| Damaged)
}

#[cfg(test)]
mod tests {
    use std::{fs, process::Command};

    use super::*;

    #[test]
    #[ignore = "needs git"]
    fn the_files_are_those_that_git_has_packed() {
        for (format, deltas) in [("sha1", ""), ("sha1", "--delta-base-offset"), ("sha256", "")] {
            let folder = tempfile::tempdir().unwrap();
            let shell = |line: &str| {
                let mut shell = Command::new("sh");
                let output = shell
                    .args(["-ec", line])
                    .current_dir(&folder)
                    .env("HOME", folder.path())
                    .output()
                    .unwrap();
                assert!(output.status.success(), "{output:?}");
                output.stdout
            };
            let commit = shell(&format!(
                "git init -q --object-format={format}; mkdir src; seq 40000 >src/a; seq 5 40009 >src/b; : >empty
                 git add .; git -c user.name=a -c user.email=a@example.com commit -qm a; git rev-parse HEAD"
            ));
            let commit = str::from_utf8(&commit).unwrap().trim();
            let pack = shell(&format!(
                "git rev-list --objects HEAD | git pack-objects -q --stdout {deltas}"
            ));
            assert!(pack.len() < 120_000, "one file is a delta of the other");
            let found = files(&pack, commit).unwrap();
            let on_disk = ["empty", "src/a", "src/b"].map(|path| {
                let bytes = fs::read(folder.path().join(path)).unwrap().into();
                (path.into(), File { mode: 0o100644, bytes })
            });
            assert!(found == Files::from(on_disk));
            assert_eq!(files(&pack[..pack.len() / 2], commit).unwrap_err(), Damaged);
        }
    }
}
