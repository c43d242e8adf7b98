//! What engines ask of a machine, and whether its owner's bounds allow that. The coordinator checks
//! this before it offers a job, and the worker again before it starts one.

use crate::v1::{Bounds, EngineSpec, engine_spec::Program};

/// In a larger tournament a worker keeps only the two that play running.
#[doc(hidden)]
pub const MAX_RUNNING_ENGINES: usize = 4;

/// The built-in engine's `Hash` unless an option sets it.
const BUILTIN_HASH_BYTES: u64 = 16 << 20;

/// What a run's engines ask of a machine.
#[doc(hidden)]
#[derive(Clone, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
#[serde(default)]
pub struct Demand {
    /// The memory for their `Hash`, for each core of a job.
    pub bytes_per_core: u64,
    /// The largest `Hash` that an option gives the built-in engine.
    pub builtin_hash_bytes: u64,
    /// The size of the files that come with them.
    pub disk_bytes: u64,
    pub repositories: Vec<String>,
    /// One is an outside program that is not built from a repository.
    pub has_programs: bool,
}

impl Demand {
    /// That of engines that share a job. The sizes of their files are not known here.
    pub fn of(engines: &[EngineSpec]) -> Self {
        let (mut demand, mut largest) = (Self::default(), 0);
        for engine in engines {
            let hash = hash_bytes(engine);
            largest = largest.max(hash.unwrap_or(0));
            match &engine.program {
                Some(Program::Builtin(_)) => {
                    demand.builtin_hash_bytes = demand.builtin_hash_bytes.max(hash.unwrap_or(0));
                    largest = largest.max(hash.unwrap_or(BUILTIN_HASH_BYTES));
                }
                Some(Program::Git(git)) => demand.add_repositories([git.url.clone()]),
                _ => demand.has_programs = true,
            }
        }
        let cores = u64::from(EngineSpec::cores_per_game(engines));
        demand.bytes_per_core = largest.saturating_mul(Self::running(engines)).div_ceil(cores);
        demand
    }

    /// How many of a job's engines run at once. They share its memory equally.
    pub fn running(engines: &[EngineSpec]) -> u64 {
        if engines.len() > MAX_RUNNING_ENGINES { 2 } else { engines.len().max(1) as u64 }
    }

    /// Adds the demand of other jobs of the same run.
    pub fn include(&mut self, other: Self) {
        self.bytes_per_core = self.bytes_per_core.max(other.bytes_per_core);
        self.builtin_hash_bytes = self.builtin_hash_bytes.max(other.builtin_hash_bytes);
        self.has_programs |= other.has_programs;
        self.add_repositories(other.repositories);
    }

    fn add_repositories(&mut self, urls: impl IntoIterator<Item = String>) {
        self.repositories.extend(urls);
        self.repositories.sort();
        self.repositories.dedup();
    }

    /// What a worker with `threads` and these bounds lacks, in words that follow "a worker with".
    pub fn unmet_by(&self, bounds: &Bounds, threads: u32) -> Option<String> {
        let exceeds = |bytes: u64, bound: u64| bound > 0 && bytes > bound;
        let mebibytes = |bytes: u64| bytes.div_ceil(1 << 20);
        let memory_bytes = self.bytes_per_core.saturating_mul(threads.into());
        if exceeds(memory_bytes, bounds.memory_bytes) {
            Some(format!("--memory {}M for each thread", mebibytes(self.bytes_per_core)))
        } else if bounds.hash_bytes.is_some_and(|bound| self.builtin_hash_bytes > bound) {
            Some(format!("--hash {}M", mebibytes(self.builtin_hash_bytes)))
        } else if exceeds(self.disk_bytes, bounds.disk_bytes) {
            Some(format!("--disk {}M", mebibytes(self.disk_bytes)))
        } else if bounds.repositories.is_empty() {
            None
        } else if self.has_programs {
            Some("no --repository, since it names a program and no sources".into())
        } else {
            let mut urls = self.repositories.iter();
            let other = urls.find(|url| !is_among_repositories(url, &bounds.repositories));
            other.map(|url| format!("--repository {url}"))
        }
    }
}

fn hash_bytes(engine: &EngineSpec) -> Option<u64> {
    engine.largest_setting("Hash").map(|megabytes| megabytes.saturating_mul(1 << 20))
}

/// Whether `url` is one of these addresses, or lies below one.
#[doc(hidden)]
pub fn is_among_repositories(url: &str, repositories: &[String]) -> bool {
    fn bare(url: &str) -> &str {
        let url = url.trim_end_matches('/');
        url.strip_suffix(".git").unwrap_or(url)
    }
    // Dots, escapes and queries could lead out again.
    let is_plain = |part: &str| {
        !part.trim_matches('.').is_empty()
            && part.chars().all(|c| c.is_alphanumeric() || "-_.+~".contains(c))
    };
    let is_below =
        |rest: &str| rest.strip_prefix('/').is_some_and(|path| path.split('/').all(is_plain));
    let mut rests = repositories.iter().filter_map(|named| bare(url).strip_prefix(bare(named)));
    rests.any(|rest| rest.is_empty() || is_below(rest))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_repository_is_allowed_by_its_address_or_by_one_above_it() {
        let named = ["https://host/team/".to_owned(), "https://host/one/engine.git".to_owned()];
        for (url, expected) in [
            ("https://host/team/engine.git", true),
            ("https://host/one/engine", true),
            ("https://host/one/engine2", false),
            ("https://host/teammate/engine", false),
            ("https://host/team/../other/engine", false),
            ("https://host/team/%2e%2e/other", false),
        ] {
            assert_eq!(is_among_repositories(url, &named), expected, "{url}");
        }
    }

    #[test]
    fn each_engine_has_an_equal_share_of_its_jobs_memory() {
        let engine = |hash| EngineSpec::from_keys(["cmd=builtin", hash]).unwrap();
        let demand = Demand::of(&[engine("option.Hash=700"), engine("option.Hash=1")]);
        let lacks = |memory_bytes, hash_bytes| {
            demand.unmet_by(&Bounds { memory_bytes, hash_bytes, ..Bounds::default() }, 2)
        };
        assert_eq!(lacks(2800 << 20, None), None);
        assert_eq!(lacks(2799 << 20, None).unwrap(), "--memory 1400M for each thread");
        assert_eq!(lacks(0, Some(16 << 20)).unwrap(), "--hash 700M");
        for line in ["initstr=setoption name HASH value 700", "initstr=setoption hash value 700"] {
            assert_eq!(Demand::of(&[engine(line)]).builtin_hash_bytes, 700 << 20);
        }
        assert_eq!(engine("initstr=setoption name Threads value 4").threads(), 4);
    }
}
