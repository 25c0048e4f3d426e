package proxy

import (
	"net/netip"
	"slices"
	"strings"
)

var (
	// The rest of IPv6 holds NAT64, unique local and link-local addresses.
	globalIPv6 = netip.MustParsePrefix("2000::/3")

	// reserved is what netip counts as global and the internet does not.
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

func public(ip netip.Addr) bool {
	return ip.IsGlobalUnicast() && !ip.IsPrivate() && (ip.Is4() || globalIPv6.Contains(ip)) &&
		!slices.ContainsFunc(reserved, func(p netip.Prefix) bool { return p.Contains(ip) })
}

// looksPublic is all that can be checked of a name that only the upstream
// proxy can resolve.
func looksPublic(name string) bool {
	dot := strings.LastIndex(name, ".")
	return dot >= 0 && !slices.Contains([]string{"localhost", "localdomain", "local", "internal", "lan", "home", "corp", "arpa", "svc"}, name[dot+1:])
}
