//! What a cluster's coordinators do by themselves. Any of them may; the store sees to it that each
//! thing is done by one.

pub(crate) mod schedules;
pub(crate) mod webhooks;
