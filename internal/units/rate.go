package units

import (
	"math"
	"regexp"
	"strings"
)

var rateUnit = regexp.MustCompile(`^(?i)([kmgt]i?)?(b|bytes?|bits?)\s*(?:/|p|[_ ]per[_ ]|_)\s*s(?:ec(?:ond)?)?$`)

// BytesPerSecond returns the bytes a second in one unit of rate, such as MB/s, MiB/s, Gb/s or Mbits/sec. M is 10⁶ and
// Mi is 2²⁰; B is a byte and b a bit. A unit such as mbps is not known, since lower case leaves it open which it is.
func BytesPerSecond(unit string) (float64, bool) {
	m := rateUnit.FindStringSubmatch(strings.TrimSpace(unit))
	if m == nil {
		return 0, false
	}
	prefix, noun := m[1], m[2]
	if noun == "b" && prefix == strings.ToLower(prefix) {
		return 0, false
	}
	scale := 1.0
	if prefix != "" {
		base := 1000.0
		if len(prefix) == 2 {
			base = 1024
		}
		scale = math.Pow(base, float64(1+strings.Index("kmgt", strings.ToLower(prefix)[:1])))
	}
	if noun == "b" || strings.HasPrefix(strings.ToLower(noun), "bit") {
		scale /= 8
	}
	return scale, true
}
