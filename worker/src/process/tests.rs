//! Real programs, started and ended.

use std::{io::Write, time::Duration};

use super::*;

const TIMEOUT: Duration = Duration::from_secs(30);

fn script(text: &str, cores: Option<&Cores>) -> (Process, Pipes) {
    let mut command = Command::new("sh");
    command.args(["-c", text]);
    Process::spawn(command, &Confinement::default(), cores).unwrap()
}

fn read_to_end(pipes: &mut Pipes) -> String {
    let (mut all, mut buffer) = (Tail::new(1000), [0; 100]);
    loop {
        match pipes.read(&mut buffer, TIMEOUT) {
            Received::Bytes(count) => all.push(&buffer[..count]),
            Received::Nothing => {}
            Received::Closed => return all.text(),
        }
    }
}

#[test]
fn dropping_a_process_ends_what_it_started() {
    let (process, mut pipes) = script("sleep 1000 & echo started; wait", None);
    // A signal may cut one wait short.
    assert!((0..3).any(|_| pipes.read(&mut [0; 100], TIMEOUT) == Received::Bytes(8)));
    drop(process);
    // The pipe stays open for as long as `sleep` lives.
    assert!((0..2).any(|_| pipes.read(&mut [0; 100], TIMEOUT) == Received::Closed));
}

#[test]
fn a_flood_of_errors_leaves_only_its_end() {
    let (_process, mut pipes) = script("yes flood | head -n 100000 >&2; echo last >&2", None);
    read_to_end(&mut pipes);
    let errors = pipes.error_text();
    assert!(errors.starts_with("flood\n") && errors.ends_with("flood\nlast\n"));
    assert!(errors.len() <= SHOWN_ERROR_BYTES);
}

#[test]
fn writing_to_a_program_that_does_not_read_never_blocks() {
    let (_process, mut pipes) = script("sleep 1000", None);
    assert!((0..10_000).any(|_| pipes.write(&[b'x'; 4096]).unwrap() == 0));
}

#[test]
#[cfg(target_os = "linux")]
fn a_program_keeps_to_its_core() {
    let cores = Cores::reserve(1, &[]).unwrap();
    let (_process, mut pipes) = script("grep Cpus_allowed_list /proc/self/status", Some(&cores));
    assert_eq!(read_to_end(&mut pipes), format!("Cpus_allowed_list:\t{}\n", cores.numbers()[0]));
    assert!(Cores::reserve(1, &[100_000]).is_err());
}

#[test]
fn threads_serve_pipes_as_poll_does() {
    let ((mut stdin, input), (output, mut stdout)) = (io::pipe().unwrap(), io::pipe().unwrap());
    let mut pipes = threaded::Pipes::new(input, output, None).unwrap();
    let mut buffer = [0; 4];
    assert_eq!(pipes.read(&mut buffer, Duration::ZERO), Received::Nothing);
    assert_eq!(pipes.write(b"uci\n").unwrap(), 4);
    io::Read::read_exact(&mut stdin, &mut buffer).unwrap();
    assert_eq!(&buffer, b"uci\n");
    stdout.write_all(b"uciok\n").unwrap();
    drop(stdout);
    for expected in [Received::Bytes(4), Received::Bytes(2), Received::Closed] {
        assert_eq!(pipes.read(&mut buffer, TIMEOUT), expected);
    }
    assert_eq!(pipes.with_errors(Tail::take), "");
}

#[test]
fn threads_keep_the_last_errors_of_a_program_whose_output_closed_first() {
    let [(_stdin, input), (output, stdout), (errors, mut stderr)] =
        [(); 3].map(|()| io::pipe().unwrap());
    let mut pipes = threaded::Pipes::new(input, output, Some(errors)).unwrap();
    drop(stdout);
    assert_eq!(pipes.read(&mut [0; 4], TIMEOUT), Received::Closed);
    stderr.write_all(b"the cause\n").unwrap();
    drop(stderr);
    assert_eq!(pipes.with_errors(Tail::take), "the cause\n");
}
