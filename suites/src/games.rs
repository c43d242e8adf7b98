//! Files of games, read one game at a time.

use std::io::{self, BufReader, Read};

use encoding_rs_io::DecodeReaderBytesBuilder;
use plyfleet_engine::pgn::{PgnError, PgnGame, PgnWarning, Reader};

use crate::text::Encoding;

/// What a PGN file holds next.
pub enum Entry<'a> {
    Warning(&'a PgnWarning),
    Game(&'a PgnGame),
    /// A game that cannot be read. The games after it still come.
    Error(&'a PgnError),
}

/// Fails only if `visit` does. It is not generic, so that the reader is compiled here, optimised.
pub fn read(
    bytes: &mut dyn Read,
    encoding: Encoding,
    visit: &mut dyn FnMut(Entry) -> io::Result<()>,
) -> io::Result<()> {
    let mut decoder = DecodeReaderBytesBuilder::new();
    let text = decoder.encoding(Some(encoding.into())).bom_override(true).build(bytes);
    let mut reader = Reader::new(BufReader::new(text));
    loop {
        let game = reader.next();
        reader.warnings().iter().try_for_each(|warning| visit(Entry::Warning(warning)))?;
        match &game {
            Some(Ok(game)) => visit(Entry::Game(game))?,
            Some(Err(error)) => visit(Entry::Error(error))?,
            None => return Ok(()),
        }
    }
}
