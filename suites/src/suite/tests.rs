use super::*;

const START: &str = "rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w KQkq - 0 1";

/// It has one legal move, Kg1.
const FORCED: &str = "7k/8/8/8/8/8/r7/7K w - - 0 1";

fn counts(text: &str) -> Vec<Vec<(u32, u128)>> {
    let suite = Suite::parse(&text.replace("START", START).replace("FORCED", FORCED));
    suite
        .unwrap_or_else(|error| panic!("{text}: {error}"))
        .cases
        .into_iter()
        .map(|case| case.counts)
        .collect()
}

#[test]
fn every_way_of_writing_a_suite_gives_the_same_counts() {
    for text in [
        "START ;D1 20 ;D2 400 ;D3 8902",
        "My suite\r\n\r\n# first\r\n  START;d1  20;\tD2 400; D3 8,902; # done\r\n\r\n",
        "title\rSTART D1 20; D2 400; id \"a;D4 1\"; D3 8 902;",
        "START ;D3 8902 ;D1 20 D2 400",
        "START ;D1 20; id \"#1 // a\"; bm Qh7#; D2 400 ;D3 8902# done",
        "START,20,400,8902",
        "START,20,400,8902,#Start position",
        "D3,D2,D1,fen\n8902,400,20,START",
        "id,Position,FEN,D1,D2,D3,note\n7,first,START,20,400,8902,checked",
        "FEN,D1,D2,D3\n\"START\", 20 ,400,\"8,902\",,\n,,,",
        "fen;perft(3);perft(2);perft(1)\nSTART;8.902;400;20",
        "START\t20\t400\t8902.0",
        r#"[{"FEN": "START", "Depths": {"1": 20, "2": 400, "3": 8902}}]"#,
        r#"[{"FEN": "START", "depths": {"0": "20", "1": "400", "2": "8,902"}}]"#,
        "// mine\n{\"fen\": \" START \", \"id\": 1, \"DEPTHS\": {\"D1\": 20, \"D2\": 400, \"D3\": 8902}}\n",
    ] {
        assert_eq!(counts(text), [[(1, 20), (2, 400), (3, 8902)]], "{text}");
    }
    for text in [
        "fen,depth,nodes\nSTART,3,8902",
        "fen,depth,leaves\nSTART,3,8902",
        "nodes,fen,depth\n8902,START,3",
    ] {
        assert_eq!(counts(text), [[(3, 8902)]], "{text}");
    }
    assert_eq!(counts("4k3/8/8/8/2pP4/8/8/4K3 b - d3 0 1,7"), [[(1, 7)]]);
}

#[test]
fn the_meaning_of_the_key_0_is_decided_once_for_a_file() {
    let entry = |fen, first, second| {
        format!(r#"{{"FEN": "{fen}", "Depths": {{"0": {first}, "1": {second}}}}}"#)
    };
    assert_eq!(counts(&entry("START", 1, 20)), [[(0, 1), (1, 20)]]);
    assert_eq!(counts(&entry("FORCED", 1, 17)), [[(1, 1), (2, 17)]]);
    let misleading = [entry("FORCED", 1, 1), entry("START", 20, 400), entry("START", 20, 400)];
    assert_eq!(counts(&misleading.join("\n"))[0], [(1, 1), (2, 1)]);
    let one_wrong = [entry("START", 2, 20), entry("START", 1, 20), entry("START", 1, 21)];
    assert_eq!(counts(&one_wrong.join("\n"))[0], [(0, 2), (1, 20)]);
}

#[test]
fn a_column_that_is_passed_over_is_named() {
    let suite = Suite::parse(&format!("fen,D1,Dx\n{START},20,400")).unwrap();
    assert_eq!(suite.warnings, ["line 1: column `Dx` is passed over"]);
}

#[test]
fn a_number_past_64_bits_is_not_rounded() {
    let text = r#"{"FEN": "START", "Depths": {"14": 61885021521585529237}}"#;
    assert_eq!(counts(text), [[(14, 61_885_021_521_585_529_237)]]);
}

#[test]
fn a_fault_is_named_with_its_line() {
    for (text, fault) in [
        ("START ;D1 20\nSTART ;D1 twenty", "line 2: D1: `twenty` is not a node count"),
        ("START ;D1 20 ;Dx 400", "line 1: `Dx 400` is not a count"),
        ("START ;D1 20 ;400", "line 1: `400` is not a count"),
        ("START ;D1 20 ;D1 21", "line 1: depth 1 has two different counts"),
        ("START ;D1 20 ;D129 1", "line 1: depth 129 is past the limit of 128"),
        ("nonsense ;D1 20", "line 1: bad FEN"),
        ("START,20\nnonsense", "line 2: `nonsense` is not a position"),
        (&"prose\n".repeat(200), "line 101: `prose` is not a position"),
        (&"x".repeat(70_000), "line 1: it is longer than the limit of 64 KiB"),
        ("START,20,400,8,902", "line 1: commas seem to separate"),
        ("START,20,4e2", "line 1: `4e2` is not a node count; expected every digit"),
        ("START,20,#N/A,8902", "line 1: `#N/A` is not a node count"),
        ("START;20;#DIV/0!", "line 1: `#DIV/0!` is not a node count"),
        ("fen,depth,nodes\nSTART,3,8,902", "line 2: the header gives `902` no depth"),
        ("START,-20", "line 1: `-20` is not a node count"),
        ("[\n{\"FEN\": \"START\"}]", "line 2: the entry has no \"Depths\""),
        ("[\n\n{\"FEN\": \"START\", \"Depths\": {\"1\": 2.5}}]", "line 3: under \"1\": `2.5`"),
        ("[\n{\"FEN\": \"START\",\n", "line 2: broken JSON"),
        ("[]", "it has no counts"),
        ("START", "it has no counts"),
        ("", "it has no counts"),
    ] {
        let error = Suite::parse(&text.replace("START", START)).unwrap_err().to_string();
        assert!(error.starts_with(fault), "{text}: {error}");
    }
}

#[test]
fn no_damage_to_a_suite_is_a_panic() {
    use rand_chacha::rand_core::{Rng, SeedableRng};
    let mut random = rand_chacha::ChaCha8Rng::seed_from_u64(1);
    let samples = [
        format!("fen,depth,nodes\n{START},1,20\n{START} ;D1 20 ;D2 400"),
        format!(r#"[{{"FEN": "{START}", "Depths": {{"0": "20", "1": 400}}}}]"#),
    ];
    let noise: Vec<_> = ";,\"{}[] \t\n#/D0é\0".chars().collect();
    let mut refused = 0;
    for round in 0..4000 {
        let mut text: Vec<_> = samples[round % 2].chars().collect();
        for _ in 0..=round % 5 {
            let place = random.next_u32() as usize % text.len();
            text[place] = noise[random.next_u32() as usize % noise.len()];
        }
        refused += usize::from(Suite::parse(&String::from_iter(text)).is_err());
    }
    assert!((2000..4000).contains(&refused));
}

#[test]
fn published_layouts_are_read_and_a_tactics_suite_is_named() {
    let with_nul = format!("{START} ; D1 20; D2 400\0\n{START} ; D1 20\0\r\n\0");
    let decoded = crate::text::Text::decode(with_nul.as_bytes(), <_>::default());
    assert_eq!(
        (counts(&decoded.text), decoded.warning),
        (vec![vec![(1, 20), (2, 400)], vec![(1, 20)]], None)
    );
    assert_eq!(counts(r#"[{"depth": 2, "nodes": 400, "fen": "START"}]"#), [[(2, 400)]]);
    let error = Suite::parse(&format!("{START} bm e4; id \"WAC.001\";")).unwrap_err();
    assert!(error.to_string().contains("tactics suite"), "{error}");
}

#[test]
fn blocks_of_a_position_and_its_counts_are_read() {
    let text = "# Kings\nid one\nepd 4k3/8/8/8/8/8/8/4K3 w - -\nperft 1 5\nperft 2 25 # both\n\n\
                id two\nepd 4k3/8/8/8/8/8/8/K7 w - -\nperft 1 3\n";
    let suite = Suite::parse(text).unwrap();
    let cases: Vec<_> = suite.cases.iter().map(|case| (case.line, case.counts.clone())).collect();
    assert_eq!(cases, [(3, vec![(1, 5), (2, 25)]), (8, vec![(1, 3)])]);
    let error = Suite::parse(&format!("{text}perft 2\n")).unwrap_err();
    assert!(error.to_string().starts_with("line 10: `perft 2` is none of"), "{error}");
}
