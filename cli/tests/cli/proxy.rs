//! A TCP relay on loopback that cuts, delays and swallows on demand.

use std::{
    io::{Read, Write},
    net::{Shutdown, TcpListener, TcpStream},
    sync::{
        Arc, Mutex,
        atomic::{AtomicBool, AtomicU64, Ordering::Relaxed},
    },
    thread,
    time::Duration,
};

#[derive(Default)]
pub(crate) struct Proxy {
    target: Mutex<String>,
    sockets: Mutex<Vec<TcpStream>>,
    pub(crate) delay_ms: AtomicU64,
    /// Requests still arrive, but their replies are lost.
    pub(crate) swallows_replies: AtomicBool,
}

impl Proxy {
    /// Starts a relay, and returns its URL too.
    pub(crate) fn start() -> (Arc<Self>, String) {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let proxy = Arc::new(Self::default());
        let relay = proxy.clone();
        thread::spawn(move || {
            for client in listener.incoming().flatten() {
                let target = relay.target.lock().unwrap().clone();
                let Ok(server) = TcpStream::connect(target) else { continue };
                for (from, to, is_reply) in [(&client, &server, false), (&server, &client, true)] {
                    from.set_nodelay(true).ok();
                    relay.sockets.lock().unwrap().push(from.try_clone().unwrap());
                    let (relay, from, to) =
                        (relay.clone(), from.try_clone().unwrap(), to.try_clone().unwrap());
                    thread::spawn(move || relay.pump(from, to, is_reply));
                }
            }
        });
        (proxy, url)
    }

    pub(crate) fn point_at(&self, url: &str) {
        *self.target.lock().unwrap() = url.trim_start_matches("http://").to_owned();
    }

    /// Cuts every connection, and relays new ones faithfully.
    pub(crate) fn cut(&self) {
        let mut sockets = self.sockets.lock().unwrap();
        sockets.drain(..).for_each(|socket| drop(socket.shutdown(Shutdown::Both)));
        self.swallows_replies.store(false, Relaxed);
    }

    fn pump(&self, mut from: TcpStream, mut to: TcpStream, is_reply: bool) {
        let mut buffer = [0; 16 << 10];
        while let Ok(length @ 1..) = from.read(&mut buffer) {
            thread::sleep(Duration::from_millis(self.delay_ms.load(Relaxed)));
            let is_lost = is_reply && self.swallows_replies.load(Relaxed);
            if !is_lost && to.write_all(&buffer[..length]).is_err() {
                break;
            }
        }
        to.shutdown(Shutdown::Both).ok();
    }
}
