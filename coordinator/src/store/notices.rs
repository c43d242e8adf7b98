//! Wake-ups between the tasks of a coordinator and, through Postgres, between coordinators.
//!
//! A notice is only a hint. Whoever waits for one also looks again after a while, which is all
//! that processes sharing a SQLite file have.

use std::{collections::HashSet, time::Duration};

use plyfleet_proto::random_secret;
use serde::{Deserialize, Serialize};
use sqlx::{AnyPool, postgres::PgListener};
use tokio::{
    sync::{broadcast, mpsc},
    time::{sleep, timeout},
};

use super::{Dialect, Holder, Statement, Store};

const CHANNEL: &str = "plyfleet";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) enum Notice {
    /// A run began, ended or was steered, or a worker came or went.
    Fleet,
    /// Jobs are waiting.
    Jobs,
    /// This run has new results or failures.
    Results(i64),
    /// This run's report changed.
    Report(i64),
}

#[derive(Clone)]
pub(super) struct Board {
    here: broadcast::Sender<Notice>,
    elsewhere: Option<mpsc::UnboundedSender<Notice>>,
}

impl Default for Board {
    fn default() -> Self {
        Self { here: broadcast::Sender::new(1024), elsewhere: None }
    }
}

impl Board {
    pub(super) fn over_postgres(url: &str, pool: AnyPool) -> Self {
        let (elsewhere, outgoing) = mpsc::unbounded_channel();
        let board = Self { elsewhere: Some(elsewhere), ..Self::default() };
        let (url, here, sender) = (url.to_owned(), board.here.clone(), random_secret());
        tokio::spawn(async move {
            tokio::select! {
                () = relay_out(outgoing, &pool, &sender) => {}
                () = relay_in(&url, &here, &sender) => {}
            }
        });
        board
    }
}

/// Sends notices in bundles, outside the transactions: `NOTIFY` serialises commits.
async fn relay_out(mut outgoing: mpsc::UnboundedReceiver<Notice>, pool: &AnyPool, sender: &str) {
    let mut pending = Vec::new();
    // A payload may have 8,000 bytes.
    while outgoing.recv_many(&mut pending, 200).await > 0 {
        let bundle = (sender, pending.drain(..).collect::<HashSet<_>>());
        let payload = serde_json::to_string(&bundle).expect("notices are plain data");
        let notify = Statement::new("SELECT 1 FROM pg_notify($1, $2)".into(), Dialect::Postgres);
        let notify = notify.bind(CHANNEL).bind(payload);
        if let Err(error) = notify.execute(pool).await {
            tracing::debug!(%error, "a notice was not sent");
        }
        sleep(Duration::from_millis(20)).await;
    }
}

async fn relay_in(url: &str, here: &broadcast::Sender<Notice>, own_name: &str) {
    loop {
        if let Ok(mut listener) = PgListener::connect(url).await
            && listener.listen(CHANNEL).await.is_ok()
        {
            while let Ok(message) = listener.recv().await {
                if let Ok((sender, notices)) =
                    serde_json::from_str::<(&str, Vec<Notice>)>(message.payload())
                    && sender != own_name
                {
                    notices.into_iter().for_each(|notice| drop(here.send(notice)));
                }
            }
        }
        sleep(Duration::from_secs(1)).await;
    }
}

/// Hears the notices given after it was made.
pub(crate) struct Listener {
    notices: broadcast::Receiver<Notice>,
    look_again: Duration,
}

impl Listener {
    /// Waits for one of the `wanted` notices, or until it is time to look anyway.
    pub(crate) async fn wait(&mut self, wanted: &[Notice]) {
        timeout(self.look_again, self.next(wanted)).await.ok();
        self.skip_backlog();
    }

    /// Waits for a run's next results, or a change of the fleet. After the first results it waits for
    /// `count` in all, but no longer than `patience`.
    pub(crate) async fn wait_for_results(&mut self, run: i64, count: u64, patience: Duration) {
        let (results, wanted) = (Some(Notice::Results(run)), [Notice::Results(run), Notice::Fleet]);
        if timeout(self.look_again, self.next(&wanted)).await == Ok(results) {
            let others = async {
                let mut heard = 1;
                while heard < count && self.next(&wanted).await == results {
                    heard += 1;
                }
            };
            timeout(patience, others).await.ok();
        }
        self.skip_backlog();
    }

    /// `None` if some were missed.
    async fn next(&mut self, wanted: &[Notice]) -> Option<Notice> {
        loop {
            let notice = self.notices.recv().await.ok()?;
            if wanted.contains(&notice) {
                return Some(notice);
            }
        }
    }

    /// The look that follows a wait covers it.
    fn skip_backlog(&mut self) {
        self.notices = self.notices.resubscribe();
    }
}

impl Store {
    pub(crate) fn listen(&self, holder: &Holder) -> Listener {
        Listener { notices: self.notices.here.subscribe(), look_again: holder.look_again() }
    }

    pub(super) fn notify(&self, notice: Notice) {
        self.notices.here.send(notice).ok();
        if let Some(elsewhere) = &self.notices.elsewhere {
            elsewhere.send(notice).ok();
        }
    }
}

#[cfg(test)]
mod tests {
    use tokio::time::Instant;

    use super::{Notice::*, *};

    #[tokio::test(start_paused = true)]
    async fn results_are_gathered_until_there_are_enough_or_the_fleet_changes() {
        for (notices, expected_ms) in [
            (vec![], 1000),
            (vec![Results(2), Jobs], 1000),
            (vec![Fleet], 100),
            (vec![Results(1), Fleet], 200),
            (vec![Results(1), Results(1)], 2100),
            (vec![Results(1), Results(2), Results(1), Results(1), Results(1)], 400),
        ] {
            let (sender, receiver) = broadcast::channel(8);
            let mut listener = Listener { notices: receiver, look_again: Duration::from_secs(1) };
            let (began, sender_copy) = (Instant::now(), sender.clone());
            tokio::spawn(async move {
                for notice in notices {
                    sleep(Duration::from_millis(100)).await;
                    sender_copy.send(notice).ok();
                }
            });
            listener.wait_for_results(1, 3, Duration::from_secs(2)).await;
            assert_eq!(began.elapsed().as_millis(), expected_ms);
        }
    }
}
