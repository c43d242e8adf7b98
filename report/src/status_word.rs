//! A status in JSON is its word, such as `passed`.

use plyfleet_proto::v1::RunStatus;
use serde::{Deserialize, Deserializer, Serializer};

pub fn serialize<S: Serializer>(status: &RunStatus, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(&status.word())
}

/// The word of a later release is read as no status.
pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<RunStatus, D::Error> {
    Ok(RunStatus::from_word(&String::deserialize(deserializer)?).unwrap_or_default())
}
