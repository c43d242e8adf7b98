//! Commits results and heartbeats in groups: all that arrive during one commit, and the rest that
//! follows it, share the next.

use std::sync::Arc;

use plyfleet_proto::v1::Lease;
use tokio::sync::{mpsc::UnboundedReceiver, oneshot};

use super::{Scheduler, dispatcher::LeaseRequest};
use crate::store::{Completion, Heartbeat, StoreError};

const MAX_GROUP: usize = 512;

type Reply<T> = oneshot::Sender<Result<T, StoreError>>;

/// A result, and its worker's wish for the next jobs.
pub(super) type PendingResult = (Completion, Reply<bool>, Option<LeaseRequest>);
pub(super) type PendingHeartbeat = (Heartbeat, Reply<Vec<Lease>>);

pub(super) async fn commit_results(
    scheduler: Arc<Scheduler>,
    mut results: UnboundedReceiver<PendingResult>,
) {
    let mut group = Vec::new();
    while results.recv_many(&mut group, MAX_GROUP).await > 0 {
        let rest = scheduler.rest(1);
        let (completions, replies, lease_requests): (Vec<_>, Vec<_>, Vec<_>) =
            group.drain(..).collect();
        let turn = scheduler.turn.lock().await;
        let accepted = scheduler.store.complete(&completions).await;
        drop(turn);
        match &accepted {
            Ok(_) => {
                scheduler.store_recovered();
                // All at once, so that they too share a transaction.
                lease_requests
                    .into_iter()
                    .flatten()
                    .for_each(|request| drop(scheduler.lease_requests.send(request)));
            }
            Err(error) => scheduler.store_failed(error),
        }
        answer(replies, accepted);
        rest.await;
    }
}

pub(super) async fn commit_heartbeats(
    scheduler: Arc<Scheduler>,
    mut heartbeats: UnboundedReceiver<PendingHeartbeat>,
) {
    let mut group = Vec::new();
    while heartbeats.recv_many(&mut group, MAX_GROUP).await > 0 {
        // No core waits for these replies.
        let rest = scheduler.rest(5);
        let (beats, replies): (Vec<_>, Vec<_>) = group.drain(..).unzip();
        let turn = scheduler.turn.lock().await;
        let lost = scheduler.store.heartbeats(&beats, scheduler.lease_ms()).await;
        drop(turn);
        answer(replies, lost);
        rest.await;
    }
}

/// A worker that has hung up will ask again.
fn answer<T>(replies: Vec<Reply<T>>, answers: Result<Vec<T>, StoreError>) {
    match answers {
        Ok(all) => replies.into_iter().zip(all).for_each(|(reply, one)| drop(reply.send(Ok(one)))),
        Err(error) => replies.into_iter().for_each(|reply| drop(reply.send(Err(error.clone())))),
    }
}
