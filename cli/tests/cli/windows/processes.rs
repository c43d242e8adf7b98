//! Ctrl-C reaches plyfleet alone, and no engine outlives it.
#![allow(unsafe_code)]

use std::{
    env,
    os::windows::{
        io::{AsRawHandle, FromRawHandle, OwnedHandle},
        process::CommandExt,
    },
    process::Command,
};

use windows_sys::Win32::System::{
    Console::{
        AttachConsole, CTRL_C_EVENT, FreeConsole, GenerateConsoleCtrlEvent, SetConsoleCtrlHandler,
    },
    Threading::{CREATE_NO_WINDOW, OpenProcess, PROCESS_SYNCHRONIZE, WaitForSingleObject},
};

use crate::{
    matches::mock,
    support::{Home, wait_for},
};

/// Names the process in whose console this test program, started again, is to press Ctrl-C.
const CONSOLE: &str = "PRESS_CTRL_C_FOR";

/// The mock's process. Unlike its id, the handle cannot come to mean another.
struct Engine(OwnedHandle);

impl Engine {
    fn once_thinking(home: &Home) -> Self {
        let id = mock::wait_for_search(home);
        // SAFETY: it takes no pointer.
        let handle = unsafe { OpenProcess(PROCESS_SYNCHRONIZE, 0, id) };
        assert!(!handle.is_null());
        // SAFETY: the handle is open, and nothing else owns it.
        Self(unsafe { OwnedHandle::from_raw_handle(handle) })
    }

    fn has_ended(&self) -> bool {
        // SAFETY: `self` keeps the handle open.
        unsafe { WaitForSingleObject(self.0.as_raw_handle(), 0) == 0 }
    }
}

fn endless_match(keys: &str) -> String {
    format!("match --engine {keys} tc=3600 --engine cmd=builtin depth=1 --rounds 1 --json")
}

#[test]
fn ctrl_c_ends_an_engine_that_ignores_quit_and_scores_nothing() {
    if let Ok(id) = env::var(CONSOLE) {
        // SAFETY: none of them takes a pointer but the null one, which makes us ignore Ctrl-C.
        unsafe {
            FreeConsole();
            assert_ne!(AttachConsole(id.parse().unwrap()), 0);
            SetConsoleCtrlHandler(None, 1);
            assert_ne!(GenerateConsoleCtrlEvent(CTRL_C_EVENT, 0), 0);
        }
        return;
    }
    // SAFETY: as above. Children inherit whether Ctrl-C is ignored, and CI may have set that.
    unsafe { SetConsoleCtrlHandler(None, 0) };
    let home = Home::new();
    let mut command = home.command(&endless_match(&mock::keys(&["go=stall", "deaf", "log=log"])));
    // In a console of its own, so that the other tests are not interrupted.
    let running = home.spawn(command.creation_flags(CREATE_NO_WINDOW));
    let engine = Engine::once_thinking(&home);

    let mut press = Command::new(env::current_exe().unwrap());
    press.arg("windows::processes::ctrl_c").env(CONSOLE, running.id().to_string());
    home.spawn(&mut press).wait().exits(0);
    let report = running.wait().exits(130).notes("plyfleet resume 1").json();
    assert_eq!((&report["status"], &report["games"]), (&"interrupted".into(), &0.into()));
    wait_for("the engine's end", || engine.has_ended().then_some(()));
}

#[test]
fn killing_plyfleet_ends_an_engine_behind_a_batch_file() {
    let home = Home::new();
    home.write("my wrapper.bat", "@%*\r\n");
    let keys = mock::keys(&["go=stall", "log=log"]).replacen("cmd=", "arg=", 1);
    let running = home.start(&endless_match(&format!("'cmd=my wrapper.bat' {keys}")));
    let engine = Engine::once_thinking(&home);
    assert!(!engine.has_ended());
    drop(running);
    wait_for("the engine's end", || engine.has_ended().then_some(()));
}

#[test]
fn a_match_has_one_writer_and_a_killed_one_gives_up_its_lock() {
    let home = Home::new();
    let keys = mock::keys(&["go=wait-once", "log=log"]);
    let running = home.start(&format!("{} --pgnout file=a.pgn --maxmoves 1", endless_match(&keys)));
    mock::wait_for_search(&home);
    home.run("resume 1").exits(2).notes("another command is at work on run 1");
    drop(running);
    home.run("resume 1").exits(0);
    assert_eq!(home.read("a.pgn").matches("[Result ").count(), 2);
}
