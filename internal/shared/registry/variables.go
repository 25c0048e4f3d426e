package registry

import (
	"slices"
	"strings"
)

// ProxyVariables returns the entries that make a box's tools use a proxy for
// all but loopback, and trust the certificates in the file at bundlePath.
func ProxyVariables(proxyURL, bundlePath string) []string {
	return slices.Concat(
		assign(proxyURL, "HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy",
			"YARN_HTTP_PROXY", "YARN_HTTPS_PROXY", "CARGO_HTTP_PROXY"),
		assign("localhost,.localhost,127.0.0.1,0.0.0.0,::1", "NO_PROXY", "no_proxy"),
		[]string{"NODE_USE_ENV_PROXY=1"}, // for fetch, since Node 22.21
		assign(bundlePath, "SSL_CERT_FILE", "CURL_CA_BUNDLE", "GIT_SSL_CAINFO", "NODE_EXTRA_CA_CERTS",
			"npm_config_cafile", "REQUESTS_CA_BUNDLE", "PIP_CERT", "CARGO_HTTP_CAINFO"))
}

// assign gives each name the value, unless that is empty.
func assign(value string, names ...string) []string {
	if value == "" {
		return nil
	}
	env := make([]string, len(names))
	for i, name := range names {
		env[i] = name + "=" + value
	}
	return env
}

// variableName spells a name as cargo and uv do within a variable's.
func variableName(name string) string {
	return strings.ToUpper(strings.NewReplacer("-", "_", ".", "_").Replace(name))
}

func joinURLs(rs []Registry, separator string) string {
	urls := make([]string, len(rs))
	for i, r := range rs {
		urls[i] = r.URL
	}
	return strings.Join(urls, separator)
}
