package proxy

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"sync"
	"time"
)

// An authority signs the certificates that the proxy presents to the box in place of a registry's. Its key is kept
// only in memory, for one run.
type authority struct {
	root tls.Certificate

	mu     sync.Mutex
	issued map[string]*tls.Certificate
}

func newAuthority(now time.Time) (*authority, error) {
	root, err := sign(&x509.Certificate{
		Subject:               pkix.Name{CommonName: "ralph-box proxy"},
		NotBefore:             now.AddDate(0, 0, -7), // a VM's clock falls behind while the host sleeps
		NotAfter:              now.AddDate(1, 0, 0),
		KeyUsage:              x509.KeyUsageCertSign,
		IsCA:                  true,
		BasicConstraintsValid: true,
		MaxPathLenZero:        true,
	}, nil)
	return &authority{root: root, issued: map[string]*tls.Certificate{}}, err
}

func (a *authority) pem() []byte {
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: a.root.Leaf.Raw})
}

// issue returns a certificate for host, which it makes on first use.
func (a *authority) issue(host string) (*tls.Certificate, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if issued := a.issued[host]; issued != nil {
		return issued, nil
	}
	template := &x509.Certificate{
		Subject:     pkix.Name{CommonName: "ralph-box stand-in"},
		NotBefore:   a.root.Leaf.NotBefore,
		NotAfter:    a.root.Leaf.NotAfter,
		KeyUsage:    x509.KeyUsageDigitalSignature,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	}
	if ip := net.ParseIP(host); ip != nil {
		template.IPAddresses = []net.IP{ip}
	} else {
		template.DNSNames = []string{host}
	}
	issued, err := sign(template, &a.root)
	if err != nil {
		return nil, err
	}
	a.issued[host] = &issued
	return &issued, nil
}

// sign makes a key and a certificate for it. The certificate is self-signed if parent is nil.
func sign(template *x509.Certificate, parent *tls.Certificate) (tls.Certificate, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return tls.Certificate{}, err
	}
	if parent == nil {
		parent = &tls.Certificate{Leaf: template, PrivateKey: key}
	}
	der, err := x509.CreateCertificate(rand.Reader, template, parent.Leaf, key.Public(), parent.PrivateKey)
	if err != nil {
		return tls.Certificate{}, err
	}
	leaf, err := x509.ParseCertificate(der)
	return tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key, Leaf: leaf}, err
}
