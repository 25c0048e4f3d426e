package images

import (
	"cmp"
	"encoding/pem"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/lazy"
	"github.com/ralph-box/ralph-box/internal/base/problem"
)

var (
	// The engine's builder takes proxyVariables without an ARG line, and keeps them out of an image's history.
	proxyVariables = []string{"HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "ALL_PROXY"}

	certificateVariables = []string{"SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"}
	certificateFolders   = []string{"/usr/local/share/ca-certificates", "/etc/pki/ca-trust/source/anchors"}
)

// hostVariable returns the value of a variable that the host has in upper or in lower case.
func hostVariable(name string) string {
	return cmp.Or(os.Getenv(name), os.Getenv(strings.ToLower(name)))
}

// proxyArguments returns the host's proxy settings in both letter cases, since apt and curl read lower case.
func proxyArguments() arguments {
	given := arguments{}
	for _, name := range proxyVariables {
		if value := hostVariable(name); value != "" {
			given[name] = &value
			given[strings.ToLower(name)] = &value
		}
	}
	return given
}

// mirrorArguments returns the host's mirrors for the steps. An address may hold a password, and the value of an
// ordinary argument becomes part of the image. Only those of the proxy variables do not, so the mirrors travel in one
// that no step needs, and context/lib.sh unpacks it.
func mirrorArguments(steps []step) arguments {
	var lines []string
	for _, s := range steps {
		for _, name := range s.Mirrors {
			if value := hostVariable(name); value != "" {
				lines = append(lines, name+"="+value)
			}
		}
	}
	slices.Sort(lines)
	packed := strings.Join(slices.Compact(lines), "\n")
	return arguments{"FTP_PROXY": &packed}
}

// addressLogin matches the password of an address, or a token that stands in the place of a name.
var addressLogin = lazy.Regexp(`://(?:[^/@:\s]*:)?([^/\s]+)@`)

func passwordsIn(given arguments) []string {
	var passwords []string
	for _, value := range given {
		for _, match := range addressLogin.FindAllStringSubmatch(*value, -1) {
			passwords = append(passwords, match[1])
		}
	}
	return passwords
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
