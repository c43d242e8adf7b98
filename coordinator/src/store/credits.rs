//! What the workers of each token have done, and are doing.

use std::collections::BTreeMap;

use plyfleet_proto::v1::{Assignment, Contributor, Role, Token};
use sqlx::Row;

use super::{Checkpoint, Result, Store, Tx, batches};

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Credit {
    pub(crate) games: i64,
    pub(crate) perft_nodes: f64,
    pub(crate) core_seconds: f64,
}

impl Store {
    pub(super) async fn add_credits(&self, tx: &mut Tx, step: &Checkpoint) -> Result<()> {
        let run = step.folding.run;
        if step.replaces_credits {
            self.sql("DELETE FROM credits WHERE run_id = $1").bind(run).execute(&mut **tx).await?;
        }
        for batch in batches(&Vec::from_iter(&step.credits)) {
            let sql =
                "INSERT INTO credits VALUES {rows} ON CONFLICT (run_id, contributor) DO UPDATE SET
                games = credits.games + excluded.games,
                perft_nodes = credits.perft_nodes + excluded.perft_nodes,
                core_seconds = credits.core_seconds + excluded.core_seconds";
            let mut add = self.sql_rows(sql, 1, batch.len(), 5);
            for (name, credit) in batch {
                add = add.bind(run).bind(*name).bind(credit.games).bind(credit.perft_nodes);
                add = add.bind(credit.core_seconds);
            }
            add.execute(&mut **tx).await?;
        }
        Ok(())
    }

    /// Those that `viewer` may see, most core-hours first. A worker's token sees only itself.
    pub(crate) async fn contributors(&self, viewer: Option<&Token>) -> Result<Vec<Contributor>> {
        let own = viewer.filter(|token| matches!(token.role(), Role::Lend | Role::Work));
        let only = own.map_or("", |token| &token.name);
        let mut all = BTreeMap::<String, Contributor>::new();
        let lenders =
            self.tokens().await?.into_iter().filter(|it| it.role() == Role::Lend && !it.revoked);
        for token in lenders.filter(|it| only.is_empty() || it.name == only).chain(own.cloned()) {
            all.entry(token.name).or_default().set_aside = token.set_aside;
        }
        let sums = self.sql(
            "SELECT contributor, CAST(SUM(games) AS BIGINT), SUM(perft_nodes), SUM(core_seconds)
             FROM credits WHERE $1 IN ('', contributor) GROUP BY contributor",
        );
        for row in sums.bind(only).fetch_all(&self.readers).await? {
            let it = all.entry(row.try_get(0)?).or_default();
            (it.games, it.perft_nodes) = (row.try_get::<i64, _>(1)? as u64, row.try_get(2)?);
            it.core_hours = row.try_get::<f64, _>(3)? / 3600.0;
        }
        let live = self.sql(
            "SELECT DISTINCT contributor, name, COALESCE(runs.id, 0), COALESCE(kind, ''),
                COALESCE(title, ''), COALESCE(owner, '')
             FROM workers LEFT JOIN queue ON worker_id = workers.id AND deadline_ms IS NOT NULL
             LEFT JOIN runs ON runs.id = run_id
             WHERE alive_until_ms > {now} AND contributor <> '' AND $1 IN ('', contributor)
             ORDER BY name",
        );
        for row in live.bind(only).fetch_all(&self.readers).await? {
            all.entry(row.try_get(0)?).or_default().assignments.push(Assignment {
                worker: row.try_get(1)?,
                run: row.try_get(2)?,
                kind: row.try_get(3)?,
                title: row.try_get(4)?,
                owner: row.try_get(5)?,
            });
        }
        let mut all = Vec::from_iter(all.into_iter().map(|(name, it)| Contributor { name, ..it }));
        all.sort_by(|a, b| b.core_hours.total_cmp(&a.core_hours));
        Ok(all)
    }
}
