//! A store behind PgBouncer.

use std::{
    fs,
    net::{TcpListener, TcpStream},
    os::unix::fs::PermissionsExt,
    process::Command,
};

use crate::{
    stores::{TestStore, share_postgres},
    support::{Home, wait_for},
};

#[test]
#[ignore = "needs Postgres and pgbouncer"]
fn session_pooling_works_with_the_setting_that_the_error_names() {
    let (_server, home) = (share_postgres(), Home::new());
    let url = reqwest::Url::parse(&TestStore::postgres().location).unwrap();
    fs::set_permissions(home.path(""), fs::Permissions::from_mode(0o755)).unwrap();
    home.write("users", format!("\"{}\" \"{}\"\n", url.username(), url.password().unwrap()));
    let perft = |setting: &str| {
        let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        let settings = format!(
            "[databases]\n* = host=127.0.0.1 port={}\n[pgbouncer]\nlisten_addr = 127.0.0.1\n\
             listen_port = {port}\nunix_socket_dir =\nauth_file = users\n{setting}\n",
            url.port().unwrap()
        );
        home.write("pgbouncer.ini", settings);
        // It refuses to run as root.
        let start = r#"[ "$(id -u)" = 0 ] && user='-u nobody'; exec /usr/sbin/pgbouncer $user pgbouncer.ini"#;
        let _pool = home.spawn(Command::new("sh").args(["-c", start]).current_dir(home.path("")));
        wait_for("PgBouncer", || TcpStream::connect(("127.0.0.1", port)).ok());
        let mut pooled = url.clone();
        pooled.set_port(Some(port)).unwrap();
        home.run(&format!("perft 5 --db {pooled}"))
    };
    let setting = "ignore_startup_parameters = extra_float_digits";
    assert_ne!(perft("").notes(setting).code, Some(0));
    perft(setting).exits(0).prints("4865609");
}
