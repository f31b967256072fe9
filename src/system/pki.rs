//! TLS, and throwaway certificate authorities.

use anyhow::Result;
use rcgen::{
    BasicConstraints, CertificateParams, CertifiedIssuer, DnType, ExtendedKeyUsagePurpose, IsCa,
    KeyPair, KeyUsagePurpose,
};
use rustls::NamedGroup;
use rustls::crypto::CryptoProvider;

/// The cryptography behind every TLS connection.
#[expect(deprecated, reason = "ring has no post-quantum key exchange, but builds in seconds")]
pub fn tls_provider() -> CryptoProvider {
    let mut provider = rustls::crypto::ring::default_provider();
    // The first is the one offered, and a watch takes a connection of its own. P-384 is slow.
    provider.kx_groups.sort_by_key(|group| group.name() == NamedGroup::secp384r1);
    provider
}

/// Go is slow with rcgen's default curve, P-384.
pub fn new_key() -> Result<KeyPair> {
    Ok(KeyPair::generate_for(&rcgen::PKCS_ECDSA_P256_SHA256)?)
}

/// An authority whose key exists only in this process.
pub struct Authority(CertifiedIssuer<'static, KeyPair>);

/// A certificate and its private key, as PEM.
pub struct PemIdentity {
    pub certificate: String,
    pub key: String,
}

impl Authority {
    pub fn new(name: &str) -> Result<Self> {
        let mut params = CertificateParams::default();
        params.distinguished_name.push(DnType::CommonName, name);
        params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        params.key_usages = vec![KeyUsagePurpose::KeyCertSign, KeyUsagePurpose::DigitalSignature];
        Ok(Self(CertifiedIssuer::self_signed(params, new_key()?)?))
    }

    /// The authority's own certificate, as PEM.
    pub fn certificate(&self) -> String {
        self.0.pem()
    }

    /// An identity for a server at `host`, a name or an address.
    ///
    /// It is good as a client too, because etcd calls itself with its server certificate.
    pub fn server(&self, host: &str) -> Result<PemIdentity> {
        let mut params = CertificateParams::new([host.to_owned()])?;
        params.distinguished_name.push(DnType::CommonName, "kubesem-server");
        params.insert_extended_key_usage(ExtendedKeyUsagePurpose::ServerAuth);
        self.issue(params)
    }

    /// An identity for `user`, a member of `group`.
    pub fn client(&self, user: &str, group: &str) -> Result<PemIdentity> {
        let mut params = CertificateParams::default();
        params.distinguished_name.push(DnType::CommonName, user);
        params.distinguished_name.push(DnType::OrganizationName, group);
        self.issue(params)
    }

    fn issue(&self, mut params: CertificateParams) -> Result<PemIdentity> {
        params.insert_extended_key_usage(ExtendedKeyUsagePurpose::ClientAuth);
        let key = new_key()?;
        Ok(PemIdentity {
            certificate: params.signed_by(&key, &self.0)?.pem(),
            key: key.serialize_pem(),
        })
    }
}
