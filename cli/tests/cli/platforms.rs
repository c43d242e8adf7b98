//! Which workers get a program that was built for one platform.

use crate::support::{Home, wait_for};

/// The start of a program for Linux on RISC-V, which no worker here can run.
const FOREIGN: &[u8] = b"\x7fELF\x02\x01\x01\x03\0\0\0\0\0\0\0\0\x02\0\xf3\0";

#[test]
fn a_program_waits_for_a_worker_of_its_own_platform() {
    let home = Home::new();
    home.write("foreign", FOREIGN);
    let (_server, url) = home.serve("");
    let _worker = home.worker(&url, "--allow-external");
    let run = |line: &str| home.run(&format!("{line} --coordinator {url}"));
    let against = |other: &str| {
        format!("match --engine {other} --engine cmd=./foreign --each depth=1 --rounds 1 --detach")
    };
    run(&against("cmd=builtin")).exits(0);
    wait_for("the reason", || {
        let shown = run("show 1 --json").json();
        shown["waiting_for"].as_str()?.contains("the platform riscv64-linux").then_some(())
    });
    home.write("other.bat", "@echo uciok");
    run(&against("cmd=./other.bat")).exits(2).notes("no worker can run both engines");
}
