//! A loopback HTTP server, for what no real server will do on request.

use std::io::{self, BufRead as _, BufReader, Read as _, Write as _};
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;

/// It serves until the tests end.
pub struct Mock {
    pub url: String,
    requests: Arc<Mutex<Vec<String>>>,
}

pub struct Request {
    /// The method and the path, as in `GET /version`.
    pub line: String,
    pub headers: Vec<String>,
    pub body: Vec<u8>,
}

impl Mock {
    /// Answers each request with what `answer` makes of its method and path, as in `GET /version`.
    pub fn new(answer: impl Fn(&str) -> Reply + Send + 'static) -> Self {
        Self::serving(move |request| answer(&request.line))
    }

    /// Like [`Self::new`], with all of the request, and one at a time.
    pub fn serving(answer: impl FnMut(&Request) -> Reply + Send + 'static) -> Self {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let requests = Arc::<Mutex<Vec<String>>>::default();
        let (log, answer) = (Arc::clone(&requests), Arc::new(Mutex::new(answer)));
        thread::spawn(move || {
            for connection in listener.incoming().flatten() {
                let (log, answer) = (Arc::clone(&log), Arc::clone(&answer));
                // The client may have hung up, and that is its business.
                thread::spawn(move || {
                    let request = read_request(&connection)?;
                    log.lock().unwrap().push(request.line.clone());
                    let reply = answer.lock().unwrap()(&request);
                    reply.write_to(&connection)
                });
            }
        });
        Self { url, requests }
    }

    /// A server that has nothing, and only notes what it is asked.
    pub fn empty() -> Self {
        Self::new(|_| Reply::new(404, ""))
    }

    pub fn requests(&self) -> Vec<String> {
        self.requests.lock().unwrap().clone()
    }
}

pub struct Reply {
    /// `None` for no reply at all.
    status: Option<u16>,
    headers: String,
    body: Vec<u8>,
    then: Then,
}

enum Then {
    HangUp,
    Wait,
    Repeat(Vec<u8>),
}

impl Reply {
    pub fn new(status: u16, body: impl Into<Vec<u8>>) -> Self {
        let reply = Self { status: Some(status), body: body.into(), ..Self::hang_up() };
        let length = reply.body.len().to_string();
        reply.header("Content-Length", &length).header("Connection", "close")
    }

    /// Closes the connection without a word.
    pub fn hang_up() -> Self {
        Self { status: None, headers: String::new(), body: Vec::new(), then: Then::HangUp }
    }

    /// Keeps the connection open without a word.
    pub fn hang() -> Self {
        Self { then: Then::Wait, ..Self::hang_up() }
    }

    /// A 200 whose body never starts.
    pub fn silent_stream() -> Self {
        Self { status: Some(200), ..Self::hang() }
    }

    /// A 200 whose body is `piece`, again and again.
    pub fn endless(piece: &str) -> Self {
        let pieces = piece.repeat((64 << 10) / piece.len()).into_bytes();
        Self { then: Then::Repeat(pieces), ..Self::silent_stream() }
    }

    pub fn header(mut self, name: &str, value: &str) -> Self {
        self.headers += &format!("{name}: {value}\r\n");
        self
    }

    /// Promises the whole body, and hangs up after half of it.
    pub fn cut_short(mut self) -> Self {
        self.body.truncate(self.body.len() / 2);
        self
    }

    pub(super) fn write_to(&self, mut connection: &TcpStream) -> io::Result<()> {
        if let Some(status) = self.status {
            let head = format!("HTTP/1.1 {status} Mock\r\n{}\r\n", self.headers);
            connection.write_all(&[head.as_bytes(), &self.body].concat())?;
        }
        match &self.then {
            Then::HangUp => Ok(()),
            Then::Wait => io::copy(&mut connection, &mut io::sink()).map(drop),
            Then::Repeat(pieces) => loop {
                connection.write_all(pieces)?;
            },
        }
    }
}

/// Reads a whole request, since closing on unread bytes would reset the connection.
pub(super) fn read_request(connection: &TcpStream) -> io::Result<Request> {
    let mut reader = BufReader::new(connection);
    let lines = reader.by_ref().lines().map_while(Result::ok);
    let mut head = lines.take_while(|line| !line.is_empty());
    let line = head.next().ok_or(io::ErrorKind::UnexpectedEof)?;
    let headers: Vec<_> = head.collect();
    let length = headers
        .iter()
        .find_map(|line| line.to_lowercase().strip_prefix("content-length:")?.trim().parse().ok());
    let mut body = Vec::new();
    reader.take(length.unwrap_or(0)).read_to_end(&mut body)?;
    Ok(Request { line: line.trim_end_matches(" HTTP/1.1").to_owned(), headers, body })
}
