//! Telling a program that works from one that waits for input.

use sysinfo::{Pid, ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, System};

/// Watches the CPU time of a program and all that it has started.
pub(super) struct IdleWatch {
    system: System,
    program: Pid,
    /// The milliseconds that it had used by the last look: alone, and with its descendants.
    own_ms: Option<u64>,
    all_ms: Option<u64>,
}

impl IdleWatch {
    pub(super) fn new(program: u32) -> Self {
        Self { system: System::new(), program: Pid::from_u32(program), own_ms: None, all_ms: None }
    }

    /// Whether it has done nothing since the last look.
    pub(super) fn is_idle(&mut self) -> bool {
        let wanted = ProcessRefreshKind::nothing().with_cpu().without_tasks();
        // A look at every process takes time that a bench would miss, so the program comes first.
        self.system.refresh_processes_specifics(
            ProcessesToUpdate::Some(&[self.program]),
            true,
            wanted,
        );
        let own_ms = self.system.process(self.program).map_or(0, |it| it.accumulated_cpu_time());
        if self.own_ms.replace(own_ms).is_some_and(|before| before != own_ms) {
            self.all_ms = None;
            return false;
        }
        self.system.refresh_processes_specifics(ProcessesToUpdate::All, true, wanted);
        let parent = |pid: &Pid| self.system.process(*pid)?.parent();
        // Ids are reused, so a chain of parents may be a loop.
        let is_ours =
            |pid| std::iter::successors(Some(pid), parent).take(64).any(|it| it == self.program);
        let family = || self.system.processes().values().filter(|process| is_ours(process.pid()));
        let all_ms = family().map(|process| process.accumulated_cpu_time()).sum();
        let is_running = family().any(|process| process.status() == ProcessStatus::Run);
        // Only Linux tells a process that is ready to run from one that sleeps.
        self.all_ms.replace(all_ms) == Some(all_ms) && !(is_running && cfg!(target_os = "linux"))
    }
}
