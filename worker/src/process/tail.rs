//! The end of a stream, in bounded memory.

/// The last bytes of all that was pushed.
pub(crate) struct Tail {
    bytes: Vec<u8>,
    limit: usize,
}

impl Tail {
    pub(crate) fn new(limit: usize) -> Self {
        Self { bytes: Vec::new(), limit }
    }

    pub(crate) fn push(&mut self, bytes: &[u8]) {
        self.bytes.extend_from_slice(bytes);
        // Trimming seldom keeps the cost of a push constant.
        if self.bytes.len() > 4 * self.limit {
            self.bytes.drain(..self.bytes.len() - 2 * self.limit);
        }
    }

    /// The [text](Self::text), which it then forgets.
    pub(crate) fn take(&mut self) -> String {
        let text = self.text();
        self.bytes.clear();
        text
    }

    /// What was kept, from the start of a line where one is in reach. It is safe for a terminal:
    /// control characters are replaced, as bytes that are not text are.
    pub(crate) fn text(&self) -> String {
        self.last(self.limit)
    }

    /// The same, but no more than this many bytes of it.
    pub(crate) fn last(&self, bytes: usize) -> String {
        let mut kept = &self.bytes[self.bytes.len().saturating_sub(bytes)..];
        if kept.len() < self.bytes.len() {
            let cut_line = kept.trim_ascii_end().iter().position(|&byte| byte == b'\n');
            kept = &kept[cut_line.map_or(0, |end| end + 1)..];
        }
        let is_unsafe = |c: char| c.is_control() && c != '\n' && c != '\t';
        String::from_utf8_lossy(kept).replace('\r', "").replace(is_unsafe, "\u{fffd}")
    }
}
