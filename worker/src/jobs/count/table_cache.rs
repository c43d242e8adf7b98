//! A worker's one perft table, which lives across the jobs of a run.

use std::sync::{Arc, Mutex};

use plyfleet_engine::perft::{Table, TableError};

use crate::{Config, Machine};

/// A table smaller than this is none.
const MIN_BYTES: u64 = 1024;

#[derive(Default)]
pub(crate) struct PerftTableCache(Mutex<Option<CachedTable>>);

struct CachedTable {
    run: i64,
    /// The size that it would have had with memory to spare.
    wanted_bytes: u64,
    table: Arc<Table>,
}

impl PerftTableCache {
    /// The table for a run, which may have asked for a size.
    pub(super) fn for_run(
        &self,
        run: i64,
        asked_bytes: Option<u64>,
        fitting_bytes: u64,
        config: &Config,
    ) -> Result<Option<Arc<Table>>, TableError> {
        let wanted_bytes = asked_bytes.unwrap_or(fitting_bytes);
        let wanted_bytes =
            config.within_memory(wanted_bytes.min(config.hash_bytes.unwrap_or(u64::MAX)));
        if wanted_bytes < MIN_BYTES {
            return Ok(None);
        }
        let mut kept = self.0.lock().unwrap_or_else(|poisoned| poisoned.into_inner());
        // Runs that overlap share the table under their own keys, unless it is far too small.
        if let Some(kept) = &*kept
            && ((kept.run, kept.wanted_bytes) == (run, wanted_bytes)
                || Arc::strong_count(&kept.table) > 1 && kept.wanted_bytes > wanted_bytes / 8)
        {
            return Ok(Some(kept.table.clone()));
        }
        *kept = None;
        let machine = Machine::detect();
        let was_chosen = asked_bytes.is_some() || config.hash_bytes.is_some();
        let room = if was_chosen {
            machine.free_bytes.saturating_sub(100 << 20)
        } else {
            machine.spare_bytes(config.threads)
        };
        if was_chosen && room < wanted_bytes {
            tracing::warn!("the table has only {} MiB, since no more memory is free", room >> 20);
        }
        let table = Arc::new(Table::new(wanted_bytes.min(room).max(MIN_BYTES))?);
        *kept = Some(CachedTable { run, wanted_bytes, table: table.clone() });
        Ok(Some(table))
    }

    /// Frees the table's memory.
    pub(crate) fn release(&self) {
        *self.0.lock().unwrap_or_else(|poisoned| poisoned.into_inner()) = None;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_table_fits_the_run_and_the_owners_limit() {
        let size = |asked, fitting, limit| {
            let config = Config { hash_bytes: limit, ..Config::default() };
            PerftTableCache::default()
                .for_run(1, asked, fitting, &config)
                .unwrap()
                .map(|table| table.bytes())
        };
        assert_eq!(size(None, 0, None), None);
        assert_eq!(size(Some(0), 1 << 40, None), None);
        assert_eq!(size(None, 1 << 40, Some(0)), None);
        assert_eq!(size(Some(4 << 20), 0, None), Some(4 << 20));
        assert_eq!(size(Some(1 << 40), 1 << 40, Some(2 << 20)), Some(2 << 20));
    }

    #[test]
    fn a_table_lasts_for_one_run() {
        let (tables, config) = (PerftTableCache::default(), Config::default());
        let table = |run| tables.for_run(run, Some(1 << 20), 0, &config).unwrap().unwrap();
        let first = Arc::downgrade(&table(1));
        table(1);
        assert!(first.upgrade().is_some());
        table(2);
        assert!(first.upgrade().is_none());
    }
}
