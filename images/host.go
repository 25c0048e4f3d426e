package images

import (
	"encoding/pem"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/problem"
)

var (
	// The engine's builder takes proxyVariables without an ARG line, and keeps them out of an image's history.
	proxyVariables = []string{"HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "ALL_PROXY"}

	certificateVariables = []string{"SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"}
	certificateFolders   = []string{"/usr/local/share/ca-certificates", "/etc/pki/ca-trust/source/anchors"}
)

// hostVariables returns the values of the named variables that the host has, in upper or in lower case.
func hostVariables(names []string) map[string]*string {
	set := map[string]*string{}
	for _, name := range names {
		for _, spelling := range []string{strings.ToLower(name), name} {
			if value := os.Getenv(spelling); value != "" {
				set[name] = &value
			}
		}
	}
	return set
}

// proxyArguments returns the host's proxy settings in both letter cases, since apt and curl read lower case.
func proxyArguments() map[string]*string {
	arguments := map[string]*string{}
	for name, value := range hostVariables(proxyVariables) {
		arguments[name] = value
		arguments[strings.ToLower(name)] = value
	}
	return arguments
}

// certificates bundles the named files with the CA certificates that someone
// added to the host. Only certificates are copied, never a key beside them.
func certificates(named []string) ([]byte, error) {
	var found []string
	for _, file := range named {
		some := certificatesIn(file)
		if len(some) == 0 {
			return nil, problem.Usage("%s is missing or holds no PEM certificate", file).
				WithFix("correct image.ca_certs")
		}
		found = append(found, some...)
	}
	for _, name := range certificateVariables {
		found = append(found, certificatesIn(os.Getenv(name))...)
	}
	for _, dir := range certificateFolders {
		for _, pattern := range []string{"*", "*/*"} {
			files, _ := filepath.Glob(filepath.Join(dir, pattern))
			for _, file := range files {
				found = append(found, certificatesIn(file)...)
			}
		}
	}
	slices.Sort(found)
	return []byte(strings.Join(slices.Compact(found), "")), nil
}

func certificatesIn(file string) []string {
	var found []string
	data, _ := os.ReadFile(file)
	for block, rest := pem.Decode(data); block != nil; block, rest = pem.Decode(rest) {
		if block.Type == "CERTIFICATE" {
			found = append(found, string(pem.EncodeToMemory(block)))
		}
	}
	return found
}
