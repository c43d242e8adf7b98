//! What this machine offers, within the limits of a container or a Slurm job.

use std::{env, fs, path::Path, thread};

use sysinfo::{CpuRefreshKind, MemoryRefreshKind, RefreshKind, System};

/// The share of the machine that this process may use.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Machine {
    /// The processor's name.
    pub cpu: String,
    /// Its memory, or its limit if that is lower.
    pub memory_bytes: u64,
    /// How much of that is free now.
    pub free_bytes: u64,
    /// The whole machine's memory over all its cores, whatever this process is limited to.
    bytes_per_core: u64,
}

impl Machine {
    /// Looks at the machine as it is now.
    pub fn detect() -> Self {
        let wanted = RefreshKind::nothing()
            .with_cpu(CpuRefreshKind::nothing())
            .with_memory(MemoryRefreshKind::nothing().with_ram());
        let system = System::new_with_specifics(wanted);
        let own_groups = fs::read_to_string("/proc/self/cgroup").unwrap_or_default();
        let limits = [cgroup_memory(Path::new("/sys/fs/cgroup"), &own_groups), slurm_memory()];
        let memory_bytes = limits.into_iter().flatten().fold(system.total_memory(), u64::min);
        Self {
            cpu: system.cpus().first().map(|cpu| cpu.brand().trim().to_owned()).unwrap_or_default(),
            memory_bytes,
            free_bytes: system.available_memory().min(memory_bytes),
            bytes_per_core: system.total_memory() / system.cpus().len().max(1) as u64,
        }
    }

    /// The memory that `threads` threads may take unasked. Workers that start together all see the
    /// same memory free, so each also keeps to half of what goes with its cores.
    pub(crate) fn spare_bytes(&self, threads: u32) -> u64 {
        self.free_bytes.min(self.bytes_per_core.saturating_mul(threads.into())) / 2
    }

    /// The cores that its affinity, its cgroup's quota and its Slurm job allow.
    pub fn cores() -> u32 {
        let allowed = thread::available_parallelism().map_or(1, |cores| cores.get() as u64);
        allowed.min(slurm_cores().unwrap_or(u64::MAX)) as u32
    }

    /// Such as `x86_64-linux`. A program built for one platform runs on no other.
    pub fn platform() -> String {
        plyfleet_proto::platform()
    }

    /// The machine's name on the network.
    pub fn host_name() -> String {
        System::host_name().unwrap_or_else(|| "localhost".into())
    }
}

fn positive_variable(name: &str) -> Option<u64> {
    env::var(name).ok()?.parse().ok().filter(|&number| number > 0)
}

fn slurm_cores() -> Option<u64> {
    positive_variable("SLURM_CPUS_PER_TASK").or_else(|| positive_variable("SLURM_CPUS_ON_NODE"))
}

fn slurm_memory() -> Option<u64> {
    let per_core = || positive_variable("SLURM_MEM_PER_CPU")?.checked_mul(slurm_cores()?);
    positive_variable("SLURM_MEM_PER_NODE").or_else(per_core)?.checked_mul(1 << 20)
}

/// The lowest limit on the way from the process's own group up to the root, in cgroup v1 or v2.
fn cgroup_memory(root: &Path, own_groups: &str) -> Option<u64> {
    let limit_of = |line: &str| {
        let (controllers, group) = line.split_once(':')?.1.split_once(":/")?;
        let (tree, file) = match controllers {
            "" => (root.to_owned(), "memory.max"),
            "memory" => (root.join("memory"), "memory.limit_in_bytes"),
            _ => return None,
        };
        let read =
            |group| fs::read_to_string(tree.join(group).join(file)).ok()?.trim().parse().ok();
        Path::new(group).ancestors().filter_map(read).min()
    };
    own_groups.lines().filter_map(limit_of).min()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn workers_that_fill_a_machines_cores_take_half_its_memory_between_them() {
        let idle = Machine { free_bytes: 64 << 30, bytes_per_core: 4 << 30, ..Machine::detect() };
        assert_eq!([1, 4, 16, 99].map(|threads| idle.spare_bytes(threads) >> 30), [2, 8, 32, 32]);
        assert_eq!(Machine { free_bytes: 2 << 30, ..idle }.spare_bytes(4), 1 << 30);
    }

    #[test]
    fn the_lowest_limit_among_a_cgroups_ancestors_holds() {
        let root = tempfile::tempdir().unwrap();
        for (file, limit) in [
            ("memory.max", "9000\n"),
            ("job/memory.max", "4096\n"),
            ("job/step/memory.max", "max\n"),
            ("memory/old/memory.limit_in_bytes", "512\n"),
        ] {
            let path = root.path().join(file);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, limit).unwrap();
        }
        assert_eq!(cgroup_memory(root.path(), "0::/job/step\n"), Some(4096));
        assert_eq!(cgroup_memory(root.path(), "0::/\n"), Some(9000));
        assert_eq!(cgroup_memory(root.path(), "5:cpu:/job\n4:memory:/old\n"), Some(512));
        assert_eq!(cgroup_memory(root.path(), ""), None);
    }
}
