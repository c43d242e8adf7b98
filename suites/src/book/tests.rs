//! Books as people save them.

use std::io::Write;

use super::*;

const EPD: &str = "4k3/8/8/2pP4/8/8/8/4K3 w - c6\n4k3/8/8/8/8/8/8/R3K3 b Q - 3 9\n";
const PGN: &str = "[Event \"a\"]\n\n1. e4 e5 2. Nf3 *\n\n[FEN \"4k3/8/8/8/8/8/8/R3K3 w Q - 0 1\"]\n\n1. O-O-O *\n";

fn read(bytes: &[u8], options: &BookOptions) -> Result<(Book, Findings), BookError> {
    let mut file = tempfile::NamedTempFile::new().unwrap();
    file.write_all(bytes).unwrap();
    Book::read(file.path(), options)
}

/// The position that each opening leads to, after packing and unpacking.
fn positions(bytes: &[u8], options: &BookOptions) -> Vec<String> {
    let book = Book::unpack(&read(bytes, options).unwrap().0.pack()).unwrap();
    (0..book.size()).map(|place| book.opening(place).unwrap().board.to_string()).collect()
}

fn zip(files: &[(&str, &str)]) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    for (name, text) in files {
        archive.start_file(*name, zip::write::SimpleFileOptions::default()).unwrap();
        archive.write_all(text.as_bytes()).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

#[test]
fn a_book_is_the_same_however_it_was_saved() {
    let after_pgn = "rnbqkbnr/pppp1ppp/8/4p3/4P3/5N2/PPPP1PPP/RNBQKB1R b KQkq - 1 2";
    for (text, expected) in [
        (EPD, ["4k3/8/8/2pP4/8/8/8/4K3 w - c6 0 1", "4k3/8/8/8/8/8/8/R3K3 b Q - 3 9"]),
        (PGN, [after_pgn, "4k3/8/8/8/8/8/8/2KR4 b - - 1 1"]),
    ] {
        let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
        gzip.write_all(text.as_bytes()).unwrap();
        for bytes in [
            text.into(),
            format!("\u{feff}{}\r\n\r\n", text.replace('\n', "\r\n")).into(),
            text.replace('\n', "\r").into(),
            format!("My openings, 1/2/2024\n\n{text}").into(),
            format!("% my book\n\n{}", text.replace('\n', " \t\n")).into(),
            format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
            gzip.finish().unwrap(),
            zstd::encode_all(text.as_bytes(), 1).unwrap(),
            zip(&[("LICENSE", "free"), ("__MACOSX/._b.epd", ""), ("b.epd", text)]),
        ] {
            assert_eq!(positions(&bytes, &BookOptions::default()), expected, "{bytes:?}");
        }
    }
}

#[test]
fn operations_give_the_counters_and_nothing_else() {
    for (ending, counters) in [
        (r#" hmvc 12; fmvn 40; c0 "a; b";"#, "12 40"),
        (r#" c0 "hmvc 7; x"; fmvn 3;"#, "0 3"),
        (";D1 16 ;D2 71", "0 1"),
        (" 5 6 [0.5]", "5 6"),
        (" 5 6,16,71", "5 6"),
    ] {
        let line = format!("4k3/8/8/8/8/8/8/R3K3 w Q -{ending}");
        let expected = format!("4k3/8/8/8/8/8/8/R3K3 w Q - {counters}");
        assert_eq!(positions(line.as_bytes(), &BookOptions::default()), [expected]);
    }
}

#[test]
fn plies_cut_a_line_short() {
    let options = BookOptions { plies: Some(1), ..BookOptions::default() };
    for text in ["1. e4 e5 2. Nf3 *", "startpos moves e2e4 e7e5"] {
        let expected = "rnbqkbnr/pppppppp/8/8/4P3/8/PPPP1PPP/RNBQKBNR b KQkq - 0 1";
        assert_eq!(positions(text.as_bytes(), &options), [expected]);
    }
}

#[test]
fn a_broken_book_is_refused_with_the_place() {
    let noise: Vec<u8> = (0..500u32).map(|n| (n.wrapping_mul(2_654_435_761) >> 13) as u8).collect();
    for (bytes, expected) in [
        (b"\n# nothing\n".to_vec(), "no openings"),
        (noise, "line 1"),
        (vec![b'x'; 70_000], "line 1: it is longer than the limit of 64 KiB"),
        (EPD.encode_utf16().flat_map(u16::to_le_bytes).collect(), "with --encoding"),
        (format!("{EPD}8/8/8/4k3/8/8/8/R7 w - - 0 1").into(), "line 3: impossible position"),
        (format!("{}x", EPD.repeat(30_000)).into(), "line 60001"),
        (EPD.replacen('\n', " ", 1).into(), "line 1: it holds two positions"),
        (format!("{PGN}\n1. e4 e4 *").into(), "line 9"),
        (zip(&[("a.epd", EPD), ("b.pgn", PGN)]), "expected one book"),
        (zip(&[("a.epd", EPD)])[..50].to_vec(), "cannot unpack"),
    ] {
        let error = read(&bytes, &BookOptions::default()).unwrap_err().to_string();
        assert!(error.contains(expected), "{error}");
    }
}

#[test]
fn a_file_past_the_limit_is_refused() {
    let file = tempfile::NamedTempFile::new().unwrap();
    file.as_file().set_len((1 << 30) + 1).unwrap();
    let error = Book::read(file.path(), &BookOptions::default()).unwrap_err();
    assert_eq!(error.to_string(), "it is larger than the limit of 1 GiB");

    let mebibyte = zstd::encode_all(&*vec![b'\n'; 1 << 20], 1).unwrap();
    let error = read(&mebibyte.repeat(1025), &BookOptions::default()).unwrap_err();
    assert_eq!(error.to_string(), "it is larger than the limit of 1 GiB");
}

#[test]
fn what_is_odd_is_reported_once() {
    let text = "r6r/4k3/8/8/8/8/8/4K3 b kq - 0 1\n".repeat(2) + "4k3/8/8/8/8/8/8/5K1R w H -";
    let options = BookOptions { chess960: Some(true), ..BookOptions::default() };
    let (book, findings) = Book::parse(&text, &options).unwrap();
    assert_eq!(book.opening(0).unwrap().start.to_string(), "r6r/4k3/8/8/8/8/8/4K3 b - - 0 1");
    assert!(findings.needs_chess960);
    assert!(matches!(&findings.warnings[..], [only] if only.contains("first of 2")));
}

#[test]
fn the_bundled_book_is_large_and_shuffles_without_repeats() {
    let book = Book::bundled();
    assert!(book.size() >= 5000);
    let (checked, findings) = Book::parse(BUNDLED, &BookOptions::default()).unwrap();
    assert_eq!((&checked.text(), findings.warnings), (&book.text(), vec![]));
    let mut order = book.shuffled(5489);
    // The C++ standard's generator begins with this number from its default seed.
    assert_eq!(order[0] as u64, 14_514_284_786_278_117_030 % book.size() as u64);
    order.sort();
    assert!(order.into_iter().eq(0..book.size()));
}

#[test]
fn the_sharp_book_never_changes_and_has_half_a_million_distinct_playable_openings() {
    let book = Book::sharp();
    let text = book.text();
    // Stored runs name the book, and draw their openings from it by place.
    let mut checksum = flate2::Crc::new();
    checksum.update(text.as_bytes());
    assert_eq!(checksum.sum(), 4_136_519_075);

    let mut positions = std::collections::HashSet::new();
    for (place, line) in text.lines().enumerate() {
        let board: plyfleet_engine::Board = line.parse().unwrap();
        assert!(board.outcome().is_none() && !board.is_check(), "{line}");
        assert!(positions.insert(board.key()), "{line}");
        if place % 4099 == 0 {
            assert_eq!(book.opening(place).unwrap().board.to_string(), line);
        }
    }
    assert_eq!((positions.len(), book.size()), (524_288, 524_288));
}

#[test]
#[ignore = "needs the public data"]
fn public_data_books_open() {
    let folder = std::env::var("PLYFLEET_TEST_DATA").expect("PLYFLEET_TEST_DATA names a folder");
    for (name, size, chess960) in [
        ("2moves_v1.epd.zip", 40_457, false),
        ("8moves_v3.pgn.zip", 34_700, false),
        ("3moves_FRC.epd.zip", 126113, true),
    ] {
        let (book, findings) =
            Book::read(&Path::new(&folder).join(name), &BookOptions::default()).unwrap();
        assert_eq!((book.size(), findings.needs_chess960), (size, chess960), "{name}");
    }
}

#[test]
fn a_stray_chess960_right_is_dropped_and_switches_no_book() {
    let stray = "2r1k3/8/8/8/8/8/4P3/4K2R w Kq - 0 1";
    let read = |text: &str, chess960| {
        read(text.as_bytes(), &BookOptions { chess960, ..BookOptions::default() }).unwrap()
    };
    for (book, findings) in
        [read(&format!("\n{stray}\nstartpos"), None), read(&format!("\n{stray}"), Some(false))]
    {
        assert!(!findings.needs_chess960);
        assert_eq!(
            findings.warnings,
            ["line 2: castling rights Kq become K: the rest need Chess960"]
        );
        assert_eq!(book.opening(0).unwrap().board.to_string(), stray.replace("Kq", "K"));
    }
    for text in [
        format!("{}\nstartpos\n", stray.replace(' ', "_")),
        format!("{stray}\0\n[FEN \"4k3/8/8/8/8/8/4P3/4K3 w - - 0 1\"]\0\n"),
        format!("[Variant \"From Position\"]\n[FEN \"{stray}\"]\n\n*\n\n1. e4 *\n"),
    ] {
        let (book, findings) = read(&text, None);
        assert_eq!((book.size(), findings.needs_chess960), (2, false), "{text}");
        assert_eq!(book.opening(0).unwrap().board.to_string(), stray.replace("Kq", "K"));
    }
    assert!(read(&format!("{stray}\nstartpos"), Some(true)).1.needs_chess960);
    assert!(read(&format!("{stray}\nstartpos\n{stray}\nstartpos"), None).1.needs_chess960);
}

#[test]
fn a_spare_dash_is_passed_over() {
    let (book, _) = read(b"r3k3/8/8/8/8/8/8/4K3 w q - - bm Kd2;", &BookOptions::default()).unwrap();
    assert_eq!(book.opening(0).unwrap().board.to_string(), "r3k3/8/8/8/8/8/8/4K3 w q - 0 1");
}
