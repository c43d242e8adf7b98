//! What a Postgres URL may ask of psql, and the driver here cannot do.

use url::{Url, form_urlencoded};

use super::{Result, StoreError};

/// The driver passes over any other parameter.
const PARAMETERS: &[&str] = &[
    "application_name",
    "dbname",
    "host",
    "hostaddr",
    "options",
    "password",
    "port",
    "ssl-ca",
    "ssl-cert",
    "ssl-key",
    "ssl-mode",
    "ssl-root-cert",
    "sslcert",
    "sslkey",
    "sslmode",
    "sslrootcert",
    "statement-cache-capacity",
    "user",
];

/// Refuses a list of hosts, and warns of each parameter that has no effect.
pub(super) fn check(url: &str) -> Result<()> {
    let (address, query) = url.split_once('?').unwrap_or((url, ""));
    let parameters = || form_urlencoded::parse(query.as_bytes());
    // A list with ports is no valid URL, so the hosts are cut out by hand.
    let authority = address.split('/').nth(2).unwrap_or_default();
    let hosts = authority.rsplit('@').next().unwrap_or_default();
    let is_list = |value: &str| value.contains(',') && !value.starts_with('/');
    if is_list(hosts) || parameters().any(|(key, value)| key == "host" && is_list(&value)) {
        return Err(StoreError::Refused(
            "the Postgres URL lists several hosts, and plyfleet connects to one; \
             name the primary, or an address that follows it"
                .into(),
        ));
    }
    // In a URL that is not valid, a parameter's name may be part of a password.
    if Url::parse(url).is_ok() {
        for (key, _) in parameters() {
            if !PARAMETERS.contains(&&*key) && !key.starts_with("options[") {
                tracing::warn!("the Postgres URL's parameter {key:?} has no effect in plyfleet");
            }
        }
    }
    Ok(())
}
