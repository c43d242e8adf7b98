//! Where a program that is sent to workers can run, as its own first bytes tell.

use std::path::Path;

use plyfleet_proto::v1::{EngineSpec, engine_spec::Program};

use crate::{Error, Result};

/// The platform of the workers that get `program`; empty for a script, which any Unix runs. A file
/// that does not say is taken to run where it is, on the platform `here`.
pub(crate) fn of_program(path: &Path, program: &[u8], here: &str) -> String {
    let has_ending = |wanted| path.extension().is_some_and(|it| it.eq_ignore_ascii_case(wanted));
    let found = match program {
        [b'#', b'!', ..] => return String::new(),
        [0x7f, b'E', b'L', b'F', ..] => of_elf(program, here),
        [b'M', b'Z', ..] => of_pe(program),
        [0xcf, 0xfa, 0xed, 0xfe, 7, 0, 0, 1, ..] => Some(("x86_64", "macos")),
        [0xcf, 0xfa, 0xed, 0xfe, 12, 0, 0, 1, ..] => Some(("aarch64", "macos")),
        // A universal program. A Java class begins alike, but has a larger number next.
        [0xca, 0xfe, 0xba, 0xbe, 0, 0, 0, 1..=8, ..] if !here.ends_with("macos") => {
            Some(("aarch64", "macos"))
        }
        _ if has_ending("bat") || has_ending("cmd") => Some(("x86_64", "windows")),
        _ => None,
    };
    match (found, here) {
        // These two run x86 programs as well, and their users match them against native ones.
        (Some((_, "macos")), "aarch64-macos") | (Some((_, "windows")), "aarch64-windows") => {
            here.into()
        }
        (Some((processor, system)), _) => format!("{processor}-{system}"),
        (None, _) => here.into(),
    }
}

fn bytes_at<const N: usize>(program: &[u8], offset: usize) -> Option<[u8; N]> {
    program.get(offset..)?.first_chunk().copied()
}

/// No worker has 32 bits, so such a program goes to the 64-bit processors of its family.
fn of_elf<'a>(program: &[u8], here: &'a str) -> Option<(&'a str, &'a str)> {
    let processor = match u16::from_le_bytes(bytes_at(program, 18)?) {
        3 | 62 => "x86_64",
        40 | 183 => "aarch64",
        21 => "powerpc64",
        243 => "riscv64",
        _ => return None,
    };
    // Few programs name their system. The others are for ours if it uses this format, else Linux.
    let system = match (program[7], here.split_once('-')?.1) {
        (9, _) => "freebsd",
        (3, _) | (_, "windows" | "macos") => "linux",
        (_, ours) => ours,
    };
    Some((processor, system))
}

fn of_pe(program: &[u8]) -> Option<(&'static str, &'static str)> {
    // An "actually portable executable" is also a script and a program for Linux and macOS.
    if program.starts_with(b"MZqFpD") {
        return None;
    }
    let header = u32::from_le_bytes(bytes_at(program, 0x3c)?);
    match bytes_at(program, header as usize)? {
        [b'P', b'E', 0, 0, 0x64, 0x86] | [b'P', b'E', 0, 0, 0x4c, 0x01] => {
            Some(("x86_64", "windows"))
        }
        [b'P', b'E', 0, 0, 0x64, 0xaa] => Some(("aarch64", "windows")),
        _ => None,
    }
}

/// Refuses engines that no one worker could all start.
pub(crate) fn check(engines: &[&mut EngineSpec]) -> Result<()> {
    let shipped = engines.iter().filter_map(|engine| match &engine.program {
        Some(Program::Shipped(program)) => Some((&engine.name, program.platform.as_str())),
        _ => None,
    });
    let Some((first, platform)) = shipped.clone().find(|(_, platform)| !platform.is_empty()) else {
        return Ok(());
    };
    for (name, other) in shipped {
        let what = match other {
            "" if platform.ends_with("-windows") => "is a script for Unix".into(),
            other if !other.is_empty() && other != platform => format!("for {other}"),
            _ => continue,
        };
        return Err(Error::Invalid(format!(
            "no worker can run both engines: {first} is built for {platform}, and {name} {what}"
        )));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use plyfleet_proto::{platform, v1::ShippedProgram};

    use super::*;

    fn elf(system: u8, machine: u8) -> Vec<u8> {
        [&b"\x7fELF\x02\x01\x01"[..], &[system], &[0; 10], &[machine, 0]].concat()
    }

    fn pe(machine: u16) -> Vec<u8> {
        [&b"MZ"[..], &[0; 58], &64u32.to_le_bytes(), b"PE\0\0", &machine.to_le_bytes()].concat()
    }

    #[test]
    fn a_program_is_labelled_by_its_header_wherever_it_is_sent_from() {
        let intel_mac = b"\xcf\xfa\xed\xfe\x07\0\0\x01".to_vec();
        let universal = b"\xca\xfe\xba\xbe\0\0\0\x02".to_vec();
        for (program, here, expected) in [
            (elf(0, 62), "aarch64-macos", "x86_64-linux"),
            (elf(3, 183), "x86_64-windows", "aarch64-linux"),
            (elf(0, 183), "x86_64-linux", "aarch64-linux"),
            (elf(0, 3), "x86_64-linux", "x86_64-linux"),
            (elf(9, 62), "x86_64-linux", "x86_64-freebsd"),
            (pe(0x8664), "aarch64-linux", "x86_64-windows"),
            (pe(0x14c), "x86_64-windows", "x86_64-windows"),
            (pe(0xaa64), "x86_64-windows", "aarch64-windows"),
            (pe(0x8664), "aarch64-windows", "aarch64-windows"),
            (b"\xcf\xfa\xed\xfe\x0c\0\0\x01".to_vec(), "x86_64-macos", "aarch64-macos"),
            (intel_mac.clone(), "x86_64-linux", "x86_64-macos"),
            (intel_mac, "aarch64-macos", "aarch64-macos"),
            (universal.clone(), "x86_64-macos", "x86_64-macos"),
            (universal, "x86_64-linux", "aarch64-macos"),
            (b"#!/bin/sh".to_vec(), "x86_64-windows", ""),
        ] {
            assert_eq!(of_program(Path::new("engine"), &program, here), expected, "{program:x?}");
        }
        assert_eq!(of_program(Path::new("go.BAT"), b"@echo", "x86_64-linux"), "x86_64-windows");
    }

    #[test]
    fn a_cut_header_is_taken_for_our_own_and_so_is_this_program() {
        for whole in [elf(0, 183), pe(0x8664)] {
            for length in 0..whole.len() {
                assert_eq!(of_program(Path::new("engine"), &whole[..length], "a-b"), "a-b");
            }
        }
        let path = std::env::current_exe().unwrap();
        let program = std::fs::read(&path).unwrap();
        assert_eq!(of_program(&path, &program, "riscv64-linux"), platform());
    }

    #[test]
    fn engines_must_have_a_platform_in_common() {
        let checked = |platforms: [&str; 3]| {
            let mut engines = platforms.map(|platform| {
                let shipped = ShippedProgram { platform: platform.into(), ..<_>::default() };
                EngineSpec { program: Some(Program::Shipped(shipped)), ..<_>::default() }
            });
            check(&engines.each_mut()).is_ok()
        };
        assert!(checked(["", "x86_64-linux", "x86_64-linux"]) && checked([""; 3]));
        assert!(!checked(["x86_64-linux", "x86_64-linux", "aarch64-linux"]));
        assert!(!checked(["", "x86_64-windows", "x86_64-windows"]));
    }
}
