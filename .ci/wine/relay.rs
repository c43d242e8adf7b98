//! Lets tests under Wine call a Linux tool: as `git.exe`, this program runs Linux's `git`.
//!
//! Wine can start a Linux program, but can neither wait for it nor give it pipes. So the call goes
//! into a script, and the streams and the exit status come back through files.

use std::{
    env, fs,
    io::{self, Read, Write},
    process::{self, Command, Stdio},
    thread,
    time::{Duration, SystemTime},
};

/// A word for the shell, with a path that begins it or follows its `=` made into Linux's.
fn for_linux(word: &str) -> String {
    let (key, value) = word.split_at(word.find('=').map_or(0, |at| at + 1));
    let value = match value.get(..3) {
        Some(r"Z:\" | "Z:/") => value[2..].replace('\\', "/"),
        Some(r"C:\" | "C:/") => {
            format!("{}/drive_c{}", variable("WINEPREFIX"), value[2..].replace('\\', "/"))
        }
        _ => value.to_owned(),
    };
    format!("'{}'", format!("{key}{value}").replace('\'', r"'\''"))
}

fn variable(name: &str) -> String {
    env::var(name).unwrap_or_else(|_| panic!(".ci/cross sets {name}"))
}

fn main() -> io::Result<()> {
    let tool = env::current_exe()?.file_stem().expect("it has a name").display().to_string();
    let mut words: Vec<_> = env::args().skip(1).collect();
    if tool == "rustc" {
        words.extend(variable("RELAY_RUSTC_FLAGS").split_whitespace().map(String::from));
    }
    // Other commands are given an input that never ends.
    let mut input = Vec::new();
    if words.iter().any(|word| word == "--stdin" || word == "pack-objects") {
        io::stdin().read_to_end(&mut input)?;
    }

    let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos();
    let folder = env::temp_dir().join(format!("relay-{}-{now}", process::id()));
    fs::create_dir(&folder)?;
    let file = |name: &str| for_linux(&folder.join(name).display().to_string());
    let variables = env::vars().filter(|(name, _)| name.starts_with("GIT_"));
    let variables = variables.map(|(name, value)| format!("{name}={value}"));
    let call = variables.chain([format!("PATH={}", variable("RELAY_PATH")), tool]).chain(words);
    let script = format!(
        "cd {} && env {} <{} >{} 2>{}\nprintf %s $? >{new} && mv {new} {}\n",
        for_linux(&env::current_dir()?.display().to_string()),
        call.map(|word| for_linux(&word)).collect::<Vec<_>>().join(" "),
        file("in"),
        file("out"),
        file("err"),
        file("status"),
        new = file("status.new"),
    );
    fs::write(folder.join("in"), input)?;
    fs::write(folder.join("call"), script)?;
    let mut shell = Command::new(r"Z:\bin\sh");
    shell.args(["-c", &format!(". {}", file("call"))]);
    shell.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?;

    let status = loop {
        match fs::read_to_string(folder.join("status")) {
            Ok(status) => break status.parse().map_err(io::Error::other)?,
            Err(_) => thread::sleep(Duration::from_millis(10)),
        }
    };
    io::stdout().write_all(&fs::read(folder.join("out"))?)?;
    io::stdout().flush()?;
    io::stderr().write_all(&fs::read(folder.join("err"))?)?;
    fs::remove_dir_all(folder)?;
    process::exit(status)
}
