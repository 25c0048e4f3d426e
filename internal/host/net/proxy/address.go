package proxy

import (
	"net/netip"
	"slices"
	"strings"
)

var (
	// globalIPv6 is the part of IPv6 that the internet routes. The rest holds NAT64, unique local and
	// link-local addresses.
	globalIPv6 = netip.MustParsePrefix("2000::/3")

	// reserved lists the ranges that netip counts as global, but that are not on the public internet.
	reserved = []netip.Prefix{
		netip.MustParsePrefix("0.0.0.0/8"),
		netip.MustParsePrefix("100.64.0.0/10"),    // carrier-grade NAT, and many VPNs
		netip.MustParsePrefix("168.63.129.16/32"), // Azure's agent service
		netip.MustParsePrefix("192.0.0.0/24"),
		netip.MustParsePrefix("198.18.0.0/15"),
		netip.MustParsePrefix("240.0.0.0/4"),
		netip.MustParsePrefix("2001::/32"), // Teredo, which wraps an IPv4 address
		netip.MustParsePrefix("2002::/16"), // 6to4, likewise
	}
)

// privateDomains are the top-level domains that are commonly used inside a network.
var privateDomains = []string{"localhost", "localdomain", "local", "internal", "lan", "home", "corp", "arpa", "svc"}

// isPublic reports whether ip is an address on the public internet.
func isPublic(ip netip.Addr) bool {
	if !ip.IsGlobalUnicast() || ip.IsPrivate() {
		return false
	}
	if !ip.Is4() && !globalIPv6.Contains(ip) {
		return false
	}
	return !slices.ContainsFunc(reserved, func(p netip.Prefix) bool { return p.Contains(ip) })
}

// looksPublic judges a host by its name alone. It is for names that only the upstream proxy can resolve.
func looksPublic(name string) bool {
	dot := strings.LastIndex(name, ".")
	return dot >= 0 && !slices.Contains(privateDomains, name[dot+1:])
}
