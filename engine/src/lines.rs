//! Reads PGN and UCI a line at a time, with a limit on a line's length so that no input exhausts
//! the memory.

use std::io::{self, BufRead, ErrorKind};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum LineStatus {
    Read,
    /// The line was over the limit, and has been skipped.
    TooLong,
    End,
}

/// Reads lines that end with LF, CRLF or CR. Bytes that are not UTF-8 become U+FFFD.
pub(crate) struct LineReader<R> {
    input: R,
    limit: usize,
    bytes: Vec<u8>,
    after_carriage_return: bool,
}

impl<R: BufRead> LineReader<R> {
    pub(crate) fn new(input: R, limit: usize) -> Self {
        Self { input, limit, bytes: Vec::new(), after_carriage_return: false }
    }

    /// Replaces `line` with the next line, without its ending.
    pub(crate) fn read(&mut self, line: &mut String) -> io::Result<LineStatus> {
        line.clear();
        self.bytes.clear();
        loop {
            let available = match self.input.fill_buf() {
                Ok([]) if self.bytes.is_empty() => return Ok(LineStatus::End),
                Ok([]) => break,
                Ok(available) => available,
                Err(error) if error.kind() == ErrorKind::Interrupted => continue,
                Err(error) => return Err(error),
            };
            if std::mem::take(&mut self.after_carriage_return) && available[0] == b'\n' {
                self.input.consume(1);
                continue;
            }
            let end = available.iter().position(|byte| matches!(byte, b'\n' | b'\r'));
            let length = end.unwrap_or(available.len());
            self.bytes
                .extend_from_slice(&available[..length.min(self.limit + 1 - self.bytes.len())]);
            self.after_carriage_return = available.get(length) == Some(&b'\r');
            self.input.consume(length + usize::from(end.is_some()));
            if end.is_some() {
                break;
            }
        }
        if self.bytes.len() > self.limit {
            return Ok(LineStatus::TooLong);
        }
        line.push_str(&String::from_utf8_lossy(&self.bytes));
        Ok(LineStatus::Read)
    }
}
