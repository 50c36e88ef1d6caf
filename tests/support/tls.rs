//! HTTPS on loopback, signed by an authority that the test makes up.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::sync::Arc;

use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};
use rustls::{ServerConfig, ServerConnection, StreamOwned};

pub struct HttpsServer {
    pub port: u16,
    /// The authority's certificate, as PEM.
    pub authority: String,
}

impl HttpsServer {
    /// Answers every request with `body`, under a certificate for `name`.
    pub fn start(name: &str, body: &'static str) -> Self {
        let mut params = CertificateParams::default();
        params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        params.distinguished_name.push(DnType::CommonName, "Test authority");
        let authority = CertifiedIssuer::self_signed(params, KeyPair::generate().unwrap()).unwrap();
        let key = KeyPair::generate().unwrap();
        let certificate = CertificateParams::new([name.to_owned()]).unwrap().signed_by(&key, &authority).unwrap();
        #[allow(deprecated, reason = "it takes ring, the only provider that is built")]
        let config = ServerConfig::builder().with_no_client_auth();
        let config = Arc::new(config.with_single_cert(vec![certificate.into()], key.into()).unwrap());

        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let port = listener.local_addr().unwrap().port();
        std::thread::spawn(move || {
            for socket in listener.incoming().flatten() {
                // A client that refuses the certificate hangs up.
                let _ = answer(StreamOwned::new(ServerConnection::new(Arc::clone(&config)).unwrap(), socket), body);
            }
        });
        Self { port, authority: authority.pem() }
    }
}

fn answer(stream: impl Read + Write, body: &str) -> std::io::Result<()> {
    let mut reader = BufReader::new(stream);
    let head = reader.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty());
    let length = head.filter_map(|line| line.strip_prefix("content-length: ")?.parse().ok()).max();
    reader.read_exact(&mut vec![0; length.unwrap_or(0)])?;
    write!(reader.get_mut(), "HTTP/1.1 200 OK\r\nContent-Length: {}\r\n\r\n{body}", body.len())?;
    reader.get_mut().flush()
}
