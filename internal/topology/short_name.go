package topology

import (
	"net/netip"
	"strings"
)

// ShortName returns a host's name without its domain. An address stays whole.
func ShortName(host string) string {
	if _, err := netip.ParseAddr(host); err == nil {
		return host
	}
	short, _, _ := strings.Cut(host, ".")
	return short
}
