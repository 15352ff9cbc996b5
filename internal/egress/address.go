package egress

import (
	"fmt"
	"net/netip"
	"regexp"
	"slices"
	"strings"
)

// notPublic lists what netip's own tests leave out.
var notPublic = prefixes(
	"0.0.0.0/8", "100.64.0.0/10", "192.0.0.0/24", "198.18.0.0/15", "240.0.0.0/4",
	"168.63.129.16/32", // Azure's host agent
	"::/96", "::ffff:0:0:0/96", "64:ff9b:1::/48", "100::/64", "2001::/32", "fec0::/10",
)

var (
	nat64     = netip.MustParsePrefix("64:ff9b::/96")
	sixToFour = netip.MustParsePrefix("2002::/16")
	hostName  = regexp.MustCompile(`^([a-z\d_-]+\.)*[a-z_][a-z\d_-]*$`)
)

func prefixes(written ...string) []netip.Prefix {
	parsed := make([]netip.Prefix, len(written))
	for i, text := range written {
		parsed[i] = netip.MustParsePrefix(text)
	}
	return parsed
}

func within(networks []netip.Prefix, address netip.Addr) bool {
	return slices.ContainsFunc(networks, func(p netip.Prefix) bool { return p.Contains(address) })
}

// destination sees through the IPv6 forms that carry an IPv4 address.
func destination(address netip.Addr) netip.Addr {
	address = address.WithZone("").Unmap()
	switch bytes := address.As16(); {
	case nat64.Contains(address):
		return netip.AddrFrom4([4]byte(bytes[12:]))
	case sixToFour.Contains(address):
		return netip.AddrFrom4([4]byte(bytes[2:6]))
	}
	return address
}

// rule says where a host that the author did not choose may lead.
type rule struct {
	networks []netip.Prefix
	names    []string
}

func newRule(allowPrivate []string) (rule, error) {
	var r rule
	for _, entry := range allowPrivate {
		entry = canonicalHost(strings.TrimSpace(entry))
		if network, err := netip.ParsePrefix(entry); err == nil {
			r.networks = append(r.networks, network)
		} else if address, err := netip.ParseAddr(entry); err == nil {
			address = destination(address)
			r.networks = append(r.networks, netip.PrefixFrom(address, address.BitLen()))
		} else if hostName.MatchString(entry) {
			r.names = append(r.names, entry)
		} else if entry != "" {
			return r, fmt.Errorf("EMERALD_ALLOW_PRIVATE: %q is not a network such as 10.0.0.0/8, an address or a host name", entry)
		}
	}
	return r, nil
}

func canonicalHost(host string) string { return strings.TrimSuffix(strings.ToLower(host), ".") }

// check judges one address that host stands for.
func (r rule) check(host string, address netip.Addr) error {
	address = destination(address)
	public := address.IsGlobalUnicast() && !address.IsPrivate() && !within(notPublic, address)
	if public || within(r.networks, address) || slices.Contains(r.names, canonicalHost(host)) {
		return nil
	}
	return &Refused{fmt.Sprintf("the host %s came from run data or a redirect, and is not a public address; "+
		"write it in the node, or allow it with EMERALD_ALLOW_PRIVATE", host)}
}

// Refused is a request that was stopped by a rule, and would be again.
type Refused struct{ Reason string }

func (r *Refused) Error() string { return r.Reason }
