package proxy

import (
	"cmp"
	"errors"
	"net"
	"net/netip"
	"net/url"
	"strconv"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/lazy"
)

// An endpoint is a host and a port. The host is normalized, so that endpoints can be compared.
type endpoint struct {
	host string
	port uint16
}

var webPorts = map[string]string{"http": "80", "https": "443"}

// endpointOf returns the endpoint of an http or https address, or of the target of a CONNECT, which has no scheme.
func endpointOf(u *url.URL) (endpoint, bool) {
	host, hostOK := parseHost(u.Hostname())
	port, portOK := parsePort(cmp.Or(u.Port(), webPorts[u.Scheme]))
	schemeOK := u.Scheme == "" || webPorts[u.Scheme] != ""
	return endpoint{host, port}, hostOK && portOK && schemeOK
}

var (
	hostName = lazy.Regexp(`^(\w[\w-]{0,62}\.)*\w[\w-]{0,62}$`)
	// Some resolvers and proxies read 2130706433 or 0x7f.1 as an address.
	endsInNumber = lazy.Regexp(`(^|\.)(\d+|0x[\da-f]*)$`)
)

// parseHost normalizes a name or an IP address, and reports whether it is valid.
func parseHost(s string) (string, bool) {
	if ip, err := netip.ParseAddr(s); err == nil {
		return ip.Unmap().String(), ip.Zone() == ""
	}
	name := strings.ToLower(strings.TrimSuffix(s, "."))
	return name, len(name) <= 253 && hostName.MatchString(name) && !endsInNumber.MatchString(name)
}

func parsePort(s string) (uint16, bool) {
	port, err := strconv.ParseUint(s, 10, 16)
	return uint16(port), err == nil && port != 0
}

func (e endpoint) String() string { return net.JoinHostPort(e.host, strconv.Itoa(int(e.port))) }

func (e endpoint) onWebPort() bool { return e.port == 80 || e.port == 443 }

// allowHostValue returns the value of --allow-host that names e.
func (e endpoint) allowHostValue() string {
	if e.onWebPort() {
		return e.host
	}
	return e.String()
}

// isLocal reports whether e is, without a lookup, this machine or a link-local address.
func (e endpoint) isLocal() bool {
	ip, err := netip.ParseAddr(e.host)
	return err == nil && !ip.IsGlobalUnicast() || strings.HasSuffix("."+e.host, ".localhost")
}

// A hostPattern is a value of --allow-host. Port 0 stands for 80 and 443.
type hostPattern struct {
	endpoint
	wildcard bool
}

// CheckHost checks a value of --allow-host. The error's text is meant to follow the words "it must be".
func CheckHost(value string) error {
	_, err := parseHostPattern(value)
	return err
}

func parseHostPattern(value string) (hostPattern, error) {
	var p hostPattern
	portOK := true
	if host, port, err := net.SplitHostPort(value); err == nil {
		value = host
		p.port, portOK = parsePort(port)
	} else if strings.HasPrefix(value, "[") && strings.HasSuffix(value, "]") {
		value = value[1 : len(value)-1]
	}
	value, p.wildcard = strings.CutPrefix(value, "*.")
	host, hostOK := parseHost(value)
	_, err := netip.ParseAddr(host)
	isIP := err == nil
	if !portOK || !hostOK || p.wildcard && isIP {
		return p, errors.New("a name, *.name or an IP address, with a :port unless that is 80 or 443")
	}
	p.host = host
	return p, nil
}

func (p hostPattern) matches(at endpoint) bool {
	switch {
	case p.port != at.port && (p.port != 0 || !at.onWebPort()):
		return false
	case p.wildcard:
		return strings.HasSuffix(at.host, "."+p.host)
	}
	return at.host == p.host
}
