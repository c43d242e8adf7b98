//! Commits results in groups: all that arrive during one commit share the next.

use std::sync::Arc;

use tokio::sync::{mpsc, oneshot};

use super::Scheduler;
use crate::store::{Completion, StoreError};

pub(super) type Delivery = (Completion, oneshot::Sender<Result<bool, StoreError>>);

pub(super) async fn commit(
    scheduler: Arc<Scheduler>,
    mut deliveries: mpsc::UnboundedReceiver<Delivery>,
) {
    let mut group = Vec::new();
    while deliveries.recv_many(&mut group, 512).await > 0 {
        let (completions, replies): (Vec<_>, Vec<_>) = group.drain(..).unzip();
        let accepted = scheduler.store.complete(&completions).await;
        match &accepted {
            Ok(_) => scheduler.store_recovered(),
            Err(error) => scheduler.store_failed(error),
        }
        for (index, reply) in replies.into_iter().enumerate() {
            // A worker that has hung up will ask again.
            reply.send(accepted.as_ref().map(|all| all[index]).map_err(Clone::clone)).ok();
        }
    }
}
