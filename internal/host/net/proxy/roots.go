package proxy

import (
	"crypto/x509"
	"encoding/pem"
	"os"
)

// bundleVariables are the variables with which people point their tools at a company's certificate authority.
var bundleVariables = []string{
	"SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS", "NPM_CONFIG_CAFILE", "REQUESTS_CA_BUNDLE", "PIP_CERT",
	"CURL_CA_BUNDLE", "GIT_SSL_CAINFO", "CARGO_HTTP_CAINFO",
}

// systemBundles are Debian's, Fedora's and Alpine's.
var systemBundles = []string{
	"/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/cert.pem",
}

// HostCertificates returns, as PEM, the certificate authorities that the host keeps in files. The box needs them when
// the host's network inspects the TLS in a plain tunnel.
func HostCertificates() []byte {
	var paths []string
	for _, name := range bundleVariables {
		paths = append(paths, os.Getenv(name))
	}
	var bundle []byte
	seen := map[string]bool{}
	for _, path := range append(paths, systemBundles...) {
		data, _ := os.ReadFile(path)
		for block, rest := pem.Decode(data); block != nil; block, rest = pem.Decode(rest) {
			// Such a file may hold a private key too.
			if block.Type == "CERTIFICATE" && !seen[string(block.Bytes)] {
				seen[string(block.Bytes)] = true
				bundle = append(bundle, pem.EncodeToMemory(block)...)
			}
		}
	}
	return bundle
}

func hostRoots() *x509.CertPool {
	roots, err := x509.SystemCertPool()
	if err != nil {
		roots = x509.NewCertPool()
	}
	roots.AppendCertsFromPEM(HostCertificates())
	return roots
}
