//! An engine's clock while the system's date changes.

use std::process::Command;

use crate::support::Home;

/// Sets the date that libfaketime shows back a minute during its first search.
const ENGINE: &str = r#"
while read -r word rest; do case $word in
  uci) echo uciok;;
  isready) echo readyok;;
  position) move=e2e4; case $rest in *e7e5) move=d2d4;; *d2d4) move=d7d5;; *e2e4) move=e7e5;; esac;;
  go) echo "$rest" >>clocks; date +%s >>dates; echo -60 >offset.new; mv offset.new offset
      sleep 0.2; echo "bestmove $move";;
  quit) exit;;
esac; done
"#;

#[test]
#[ignore = "needs faketime"]
fn setting_the_date_back_gains_an_engine_no_time() {
    let home = Home::new();
    home.write("engine.sh", ENGINE);
    home.write("offset", "+0\n");
    home.write("start.epd", "rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w KQkq -\n");
    let line = "match --engine name=a --engine name=b --each cmd=sh args=engine.sh tc=100 \
        --openings file=start.epd --rounds 1 --games 1 --maxmoves 2 --db store.db";
    let mut command = Command::new("faketime");
    // Without FAKETIME, the library reads the offset from the file.
    command.args(["-m", "--exclude-monotonic", "-f", "+0", "env", "-u", "FAKETIME"]);
    command.arg(env!("CARGO_BIN_EXE_plyfleet")).args(line.split_whitespace());
    command.env("FAKETIME_TIMESTAMP_FILE", home.path("offset")).env("FAKETIME_NO_CACHE", "1");
    home.spawn(command.current_dir(home.path(""))).wait().exits(0);

    let dates: Vec<u64> = home.read("dates").lines().map(|date| date.parse().unwrap()).collect();
    assert!(dates[1] < dates[0], "the date was not set back");
    let clocks = home.read("clocks");
    let third_go = clocks.lines().nth(2).unwrap();
    let white_ms = third_go.split(' ').skip_while(|&word| word != "wtime").nth(1).unwrap();
    assert!((50_000..=99_800).contains(&white_ms.parse::<u64>().unwrap()), "{clocks}");
}
