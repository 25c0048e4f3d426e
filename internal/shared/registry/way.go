package registry

import (
	"bytes"
	"encoding/pem"
	"fmt"
	"path"
	"slices"

	"github.com/pavlo-v-chernykh/keystore-go/v4"
)

// A Way is how a box's tools reach their registries.
type Way struct {
	Proxy string // its URL
	// Cache is the home folder of the tools' caches.
	Cache string
	// Certificates are the authorities to trust, as PEM.
	Certificates []byte
}

// A File holds settings that no variable can give. It has no credential.
type File struct {
	Name string // its path in HOME
	Data []byte
	// InCache means that its path starts at Way.Cache, where a variable makes the tool look.
	InCache bool
}

const (
	bundleFile     = "ca-certificates.crt"
	trustStoreFile = "ca-certificates.jks"
)

func (w Way) javaTrustStore() string { return path.Join(w.Cache, trustStoreFile) }

// Variables returns the entries that make a box's tools use the proxy for all but loopback, and trust the
// certificates.
func (w Way) Variables() []string {
	return slices.Concat(
		assign(w.Proxy, "HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy",
			"YARN_HTTP_PROXY", "YARN_HTTPS_PROXY", "CARGO_HTTP_PROXY"),
		assign("localhost,.localhost,127.0.0.1,0.0.0.0,::1", "NO_PROXY", "no_proxy"),
		[]string{"NODE_USE_ENV_PROXY=1"}, // for fetch, since Node 22.21
		assign(path.Join(w.Cache, bundleFile), "SSL_CERT_FILE", "CURL_CA_BUNDLE", "GIT_SSL_CAINFO",
			"NODE_EXTRA_CA_CERTS", "npm_config_cafile", "REQUESTS_CA_BUNDLE", "PIP_CERT", "CARGO_HTTP_CAINFO"))
}

// Files returns the certificates, and the settings for the ecosystems of a box and the user's registries.
func (w Way) Files(used []Ecosystem, fromHost []Registry) []File {
	files := []File{{Name: bundleFile, Data: w.Certificates, InCache: true}}
	if slices.Contains(used, Maven) {
		files = append(files, File{Name: trustStoreFile, Data: trustStore(w.Certificates), InCache: true})
	}
	rs := clean(fromHost)
	for _, e := range ecosystems {
		if e.files != nil && slices.Contains(used, e.name) {
			files = append(files, e.files(rs, w)...)
		}
	}
	return files
}

// trustStore returns certificates in Java's own format, which Java reads without a password.
func trustStore(certificates []byte) []byte {
	store := keystore.New()
	for block, rest := pem.Decode(certificates); block != nil; block, rest = pem.Decode(rest) {
		var entry keystore.TrustedCertificateEntry
		entry.Certificate = keystore.Certificate{Type: "X.509", Content: block.Bytes}
		_ = store.SetTrustedCertificateEntry(fmt.Sprint(len(rest)), entry) // it refuses only an empty one
	}
	var content bytes.Buffer
	_ = store.Store(&content, []byte("changeit")) // a buffer takes everything
	return content.Bytes()
}
