//! A real server behind something that changes requests, or answers some of them itself.

use std::io::{self, Write as _};
use std::net::{Ipv4Addr, Shutdown, TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;

use super::mock::read_request;
use super::{Reply, Request};

/// It serves until the tests end.
pub struct Front {
    pub url: String,
    requests: Arc<Mutex<Vec<String>>>,
}

impl Front {
    /// Passes all but `request`, such as `GET /version`, on to the plain HTTP server at `real`.
    pub fn new(real: &str, request: &'static str, answer: String) -> Self {
        Self::meddling(real, move |it| (it.line == request).then(|| Reply::new(200, &*answer)))
    }

    /// Passes each request on as `meddle` leaves it, unless that has a reply for it.
    pub fn meddling(
        real: &str,
        meddle: impl FnMut(&mut Request) -> Option<Reply> + Send + 'static,
    ) -> Self {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let requests = Arc::<Mutex<Vec<String>>>::default();
        let (real, log) = (real.replace("http://", ""), Arc::clone(&requests));
        let meddle = Mutex::new(meddle);
        let serve = Arc::new(move |client: TcpStream| {
            let mut request = read_request(&client)?;
            log.lock().unwrap().push(request.line.clone());
            let reply = meddle.lock().unwrap()(&mut request);
            match reply {
                Some(reply) => reply.write_to(&client),
                None => pass_on(&request, &real, client),
            }
        });
        thread::spawn(move || {
            for client in listener.incoming().flatten() {
                let serve = Arc::clone(&serve);
                thread::spawn(move || serve(client));
            }
        });
        Self { url, requests }
    }

    pub fn requests(&self) -> Vec<String> {
        self.requests.lock().unwrap().clone()
    }
}

/// One request a connection, so that each is seen.
fn pass_on(request: &Request, real: &str, mut client: TcpStream) -> io::Result<()> {
    let Request { line, headers, body } = request;
    let kept = headers.iter().filter(|it| !it.to_lowercase().starts_with("content-length:"));
    let own = [format!("Content-Length: {}", body.len()), "Connection: close".to_owned()];
    let headers = kept.cloned().chain(own).collect::<Vec<_>>().join("\r\n");
    let mut server = TcpStream::connect(real)?;
    server
        .write_all(&[format!("{line} HTTP/1.1\r\n{headers}\r\n\r\n").as_bytes(), body].concat())?;

    // A watch ends when its client hangs up.
    let (mut rest, mut onward) = (client.try_clone()?, server.try_clone()?);
    thread::spawn(move || io::copy(&mut rest, &mut onward).and(onward.shutdown(Shutdown::Write)));
    io::copy(&mut server, &mut client).and(client.shutdown(Shutdown::Write))
}
