//! A run's book, in the order of play.

use std::sync::{Arc, Mutex, Weak};

use plyfleet_engine::Fen;
use plyfleet_proto::v1::{BookSpec, book_spec::Source};
use plyfleet_suites::book::Book;

use super::{Inputs, OpenError};

pub(super) struct OrderedBook {
    book: Arc<Book>,
    /// Places in the book.
    order: Vec<u32>,
}

impl OrderedBook {
    pub(super) fn open(
        spec: Option<&BookSpec>,
        seed: u64,
        inputs: &Inputs,
    ) -> Result<Self, OpenError> {
        let choice = spec.cloned().unwrap_or_default();
        let book = open_book(choice.source.as_ref(), inputs)?;
        let order =
            if choice.sequential { (0..book.size()).collect() } else { book.shuffled(seed) };
        let mut order: Vec<_> = order.iter().map(|&place| place as u32).collect();
        order.rotate_left((choice.skip % book.size() as u64) as usize);
        Ok(Self { book, order })
    }

    /// The artifacts that opening it reads.
    pub(super) fn reads(spec: Option<&BookSpec>) -> Vec<String> {
        match spec.and_then(|book| book.source.as_ref()) {
            Some(Source::Artifact(sha256)) => vec![sha256.clone()],
            _ => Vec::new(),
        }
    }

    pub(super) fn size(&self) -> u64 {
        self.order.len() as u64
    }

    pub(super) fn tags(&self, number: u64) -> [&str; 3] {
        self.book.tags(self.order[(number % self.size()) as usize] as usize)
    }

    /// The opening with this number. After the last they come round again.
    pub(super) fn opening(&self, number: u64, chess960: bool) -> Result<Fen, OpenError> {
        let place = self.order[(number % self.size()) as usize] as usize;
        let opening = self.book.opening(place).map_err(OpenError::Opening)?;
        if opening.start.is_chess960() && !chess960 {
            return Err(OpenError::NeedsChess960(place + 1));
        }
        Ok(opening)
    }
}

/// Runs with one book share it.
fn open_book(source: Option<&Source>, inputs: &Inputs) -> Result<Arc<Book>, OpenError> {
    static OPEN: Mutex<Vec<(Option<Source>, Weak<Book>)>> = Mutex::new(Vec::new());
    let mut open = OPEN.lock().unwrap_or_else(|it| it.into_inner());
    open.retain(|(_, book)| book.strong_count() > 0);
    let mut same = open.iter().filter(|(known, _)| known.as_ref() == source);
    if let Some(book) = same.find_map(|(_, book)| book.upgrade()) {
        return Ok(book);
    }
    let book = Arc::new(read_book(source, inputs)?);
    open.push((source.cloned(), Arc::downgrade(&book)));
    Ok(book)
}

fn read_book(source: Option<&Source>, inputs: &Inputs) -> Result<Book, OpenError> {
    Ok(match source {
        Some(Source::Sharp(_)) => Book::sharp(),
        Some(Source::Bundled(_)) => Book::bundled(),
        Some(Source::Artifact(sha256)) => {
            Book::unpack(inputs.get(sha256).ok_or(OpenError::MissingArtifact(sha256.clone()))?)?
        }
        Some(Source::StartPosition(_)) | None => Book::start_position(),
    })
}
