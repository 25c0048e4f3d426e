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

// An endpoint is a host and a port, each in one spelling.
type endpoint struct {
	host string
	port uint16
}

var webPorts = map[string]string{"http": "80", "https": "443"}

// endpointOf takes a web address, or CONNECT's, which has no scheme.
func endpointOf(u *url.URL) (endpoint, bool) {
	host, hostOK := parseHost(u.Hostname())
	port, portOK := parsePort(cmp.Or(u.Port(), webPorts[u.Scheme]))
	return endpoint{host, port}, hostOK && portOK && (u.Scheme == "" || webPorts[u.Scheme] != "")
}

var (
	hostName = lazy.Regexp(`^(\w[\w-]{0,62}\.)*\w[\w-]{0,62}$`)
	// Some resolvers and proxies read 2130706433 or 0x7f.1 as an address.
	endsInNumber = lazy.Regexp(`(^|\.)(\d+|0x[\da-f]*)$`)
)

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

// flag returns the value of --allow-host that names e.
func (e endpoint) flag() string {
	if e.onWebPort() {
		return e.host
	}
	return e.String()
}

// local reports whether e spells out this machine or its link.
func (e endpoint) local() bool {
	ip, err := netip.ParseAddr(e.host)
	return err == nil && !ip.IsGlobalUnicast() || strings.HasSuffix("."+e.host, ".localhost")
}

// A pattern is a value of --allow-host. Port 0 stands for 80 and 443.
type pattern struct {
	endpoint
	wildcard bool
}

// CheckHost checks a value of --allow-host. The error completes "it must be".
func CheckHost(value string) error {
	_, err := parsePattern(value)
	return err
}

func parsePattern(value string) (p pattern, err error) {
	ok := true
	if host, port, err := net.SplitHostPort(value); err == nil {
		value = host
		p.port, ok = parsePort(port)
	} else if strings.HasPrefix(value, "[") && strings.HasSuffix(value, "]") {
		value = value[1 : len(value)-1]
	}
	value, p.wildcard = strings.CutPrefix(value, "*.")
	host, hostOK := parseHost(value)
	if _, err := netip.ParseAddr(host); !ok || !hostOK || p.wildcard && err == nil {
		return p, errors.New("a name, *.name or an IP address, with a :port unless that is 80 or 443")
	}
	p.host = host
	return p, nil
}

func (p pattern) matches(at endpoint) bool {
	switch {
	case p.port != at.port && (p.port != 0 || !at.onWebPort()):
		return false
	case p.wildcard:
		return strings.HasSuffix(at.host, "."+p.host)
	}
	return at.host == p.host
}
