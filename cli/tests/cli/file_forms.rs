//! Every reader of a text file gives the same result, however an editor has saved the file.

use crate::support::{Home, KIWIPETE, Ran};

const START: &str = "rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w KQkq -";
const GAMES: &str = "[Event \"a\"]\n\n1. e4 e5 *\n\n[Event \"b\"]\n\n1. d4 d5 *\n";
const PARAMETERS: &str =
    "FutilityMargin, int, 90, 0, 200, 10, 0.002\nLMRBase, int, 80, 0, 200, 10, 0.002\n";
const TUNE: &str = "tune --engine cmd=builtin nodes=1 --rounds 1 --maxmoves 1 --seed 1";

/// The clean text, and then each other way of saving it.
fn forms(text: &str) -> [(&'static str, Vec<u8>); 8] {
    let utf16 = |text: &str, bytes: fn(u16) -> [u8; 2]| {
        Vec::from_iter(format!("\u{feff}{text}").encode_utf16().flat_map(bytes))
    };
    let spaced = format!("\n{}\n", text.replace('\n', "\n\n"));
    let all = format!("My own file\n{spaced}").replace('\n', "\r\n");
    [
        ("clean", text.into()),
        ("a byte-order mark", format!("\u{feff}{text}").into()),
        ("CRLF", text.replace('\n', "\r\n").into()),
        ("UTF-16LE", utf16(text, u16::to_le_bytes)),
        ("UTF-16BE", utf16(text, u16::to_be_bytes)),
        ("a title", format!("My own file\n{text}").into()),
        ("empty lines", spaced.into()),
        ("all of these", utf16(&all, u16::to_le_bytes)),
    ]
}

/// Runs `line` with `text` in the file `name`, in each form. `result` must be the same for all, and
/// must hold `expected`.
#[track_caller]
fn assert_same(
    home: &Home,
    (name, text): (&str, &str),
    line: &str,
    result: impl Fn(Ran) -> String,
    expected: &str,
) {
    let mut clean = None;
    for (form, bytes) in forms(text) {
        home.write(name, bytes);
        let ran = home.run(line);
        assert_eq!(ran.code, Some(0), "{name} with {form}: {}", ran.stderr);
        let found = result(ran);
        assert!(found.contains(expected), "{name} with {form}: no `{expected}` in {found}");
        assert_eq!(&found, clean.get_or_insert(found.clone()), "{name} with {form}");
    }
}

fn stdout(ran: Ran) -> String {
    ran.stdout
}

#[test]
fn perft_suites() {
    let home = Home::new();
    let entry = |fen, nodes| format!(r#"{{"FEN": "{fen}", "Depths": {{"1": {nodes}}}}}"#);
    for text in [
        format!("{START} ;D1 20\n{KIWIPETE} ;D1 48\n"),
        format!("fen,depth,nodes\n{START},1,20\n{KIWIPETE},1,48\n"),
        format!("[\n{},\n{}\n]\n", entry(START, 20), entry(KIWIPETE, 48)),
        format!("id a\nepd {START}\nperft 1 20\nid b\nepd {KIWIPETE}\nperft 1 48\n"),
    ] {
        assert_same(&home, ("suite", &text), "suite suite", stdout, "2 counts checked, 0 failed");
    }
}

#[test]
fn divides_and_exports() {
    let home = Home::new();
    let divide = home.run("perft 2 --divide").exits(0).stdout;
    assert_same(&home, ("divide", &divide), "perft 2 --against divide", stdout, "20");
    let export = home.run("export 1").exits(0).stdout;
    assert_same(&home, ("export", &export), "audit export", stdout, "add up to 400");
}

#[test]
fn books_and_games() {
    let home = Home::new();
    let play = "match --engine cmd=builtin --engine cmd=builtin --each nodes=1 --maxmoves 1 \
        --rounds 2 --openings file=book order=sequential --epdout file=ends append=false";
    let positions = format!("{START}\n{KIWIPETE}\n");
    assert_same(&home, ("book", &positions), play, |_| home.read("ends"), "p1ppqpb1");
    assert_same(&home, ("book", GAMES), play, |_| home.read("ends"), "4p3");
    assert_same(&home, ("games", GAMES), "pgn games", stdout, "1. d4 d5");
}

#[test]
fn suites_to_solve() {
    let text = "6k1/5ppp/8/8/8/8/8/R3K3 w - - bm Ra8#;\n7k/6pp/8/8/8/8/8/1R2K3 w - - dm 1;\n";
    let line = "solve mates --engine cmd=builtin depth=2 --json";
    let solved = |ran: Ran| format!("{} of {}", ran.json()["solved"], ran.json()["positions"]);
    assert_same(&Home::new(), ("mates", text), line, solved, "2 of 2");
}

#[test]
fn parameters_and_options() {
    let home = Home::new();
    let line = format!("{TUNE} --params params");
    assert_same(&home, ("params", PARAMETERS), &line, stdout, "LMRBase, 80");
    let line = format!("{line} --start start");
    let options = "FutilityMargin, 70\nLMRBase, 60\n";
    assert_same(&home, ("start", options), &line, stdout, "LMRBase, 60");
    let json = home.run(&format!("{line} --json")).exits(0).stdout;
    assert_same(&home, ("start", &json), &line, stdout, "LMRBase, 60");
}

#[test]
fn the_files_of_the_drop_in_form() {
    let home = Home::new();
    let engines = "[\n{\"name\": \"stored\", \"command\": \"builtin\", \"protocol\": \"uci\"}\n]\n";
    let games = |ran: Ran| {
        String::from_iter(ran.stdout.lines().filter(|line| line.starts_with("Finished game")))
    };
    let line =
        "-dialect cutechess -engine conf=stored -engine cmd=builtin -each nodes=1 -maxmoves 1";
    assert_same(&home, ("engines.json", engines), line, games, "stored vs builtin");
    home.run("-engine cmd=builtin name=a -engine cmd=builtin -each nodes=1 -maxmoves 1 -rounds 1")
        .exits(0);
    let (config, line) = (home.read("config.json"), "-config file=saved stats=false");
    assert_same(&home, ("saved", &config), line, games, "a vs builtin");
}

#[test]
fn an_announcement() {
    let home = Home::new();
    let _server = home.serve("--announce announced");
    let text = home.read("announced");
    assert_same(&home, ("copy", &text), "runs --json --coordinator @copy", stdout, "runs");
}

#[cfg(unix)]
#[test]
#[ignore = "needs git and make"]
fn project_settings() {
    use crate::revisions::{Engine, Play};
    let home = Home::new();
    Engine::create(&home, Play::Strong);
    let text = "[engine]\nbench = \"off\"\n[solve]\nfile = \"mate\"\ndepth = 2\n";
    home.write("mate", "6k1/5ppp/8/8/8/8/8/R3K3 w - - bm Ra8#;");
    let solved = |ran: Ran| ran.json()["solved"].to_string();
    assert_same(&home, ("plyfleet.toml", text), "solve --json", solved, "1");
    let (text, line) =
        ("{\n\"nps\": 123456,\n\"build\": {}\n}\n", "init --no-build --force --from engine");
    assert_same(&home, ("engine", text), line, |_| home.read("plyfleet.toml"), "nps = 123456");
}

#[test]
#[ignore = "needs openssl"]
fn certificates() {
    let home = Home::new();
    let request = "req -x509 -newkey rsa:2048 -nodes -keyout key -out cert -subj /CN=plyfleet \
        -addext basicConstraints=CA:FALSE -addext subjectAltName=IP:127.0.0.1";
    home.spawn(home.program("openssl").args(request.split(' '))).wait().exits(0);
    let certificate = home.read("cert");
    for name in ["cert", "key"] {
        let [.., (_, all)] = forms(&home.read(name));
        home.write(name, all);
    }
    let (_server, url) = home.serve("--tls-cert cert --tls-key key");
    let line = format!("runs --json --coordinator {url} --ca ca");
    assert_same(&home, ("ca", &certificate), &line, stdout, "runs");
}
