package topology

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/pongfit/pongfit/internal/schema"
	"github.com/pongfit/pongfit/internal/text"
)

// maxHosts bounds the names in one file.
const maxHosts = 1_000_000

// expand lists the names of a Slurm host list such as a[01-04,9]-ib,b7. It fails beyond most names.
func expand(list string, most int) (names []string, err error) {
	fault := func(why string) error {
		return fmt.Errorf("%q %s; write a list such as n[001-016,020],login", text.Excerpt(list), why)
	}
	current := []string{""}
	for rest := list + ","; rest != ""; {
		at := strings.IndexAny(rest, ",[]")
		for i := range current {
			current[i] += rest[:at]
		}
		mark := rest[at]
		if rest = rest[at+1:]; len(current[0]) > 255 {
			return nil, fault("has a name of more than 255 characters")
		}
		if mark == ',' {
			if current[0] != "" {
				names = append(names, current...)
			}
			current = []string{""}
			continue
		}
		ranges, after, closed := strings.Cut(rest, "]")
		if rest = after; mark == ']' || !closed {
			return nil, fault("has unmatched brackets")
		}
		var longer []string
		for item := range strings.SplitSeq(ranges, ",") {
			from, to, isRange := strings.Cut(item, "-")
			if !isRange {
				to = from
			}
			lo, err1 := strconv.ParseUint(from, 10, 40)
			hi, err2 := strconv.ParseUint(to, 10, 40)
			if err1 != nil || err2 != nil || lo > hi || len(from) > 20 {
				return nil, fault("has a range that is not two numbers in order")
			}
			if len(names)+len(longer)+int(hi-lo+1)*len(current) > most {
				return nil, fmt.Errorf("more than %d names in all; check the ranges", maxHosts)
			}
			for _, prefix := range current {
				for n := lo; n <= hi; n++ {
					longer = append(longer, fmt.Sprintf("%s%0*d", prefix, len(from), n))
				}
			}
		}
		current = longer
	}
	return names, nil
}

// Expand lists the names of a Slurm host list.
func Expand(list string) ([]string, error) { return expand(list, maxHosts) }

// Compress writes names as a Slurm host list, such as n[001-004,009],login.
func Compress(names []string) string {
	names = slices.Compact(slices.SortedFunc(slices.Values(names), schema.CompareNames))
	split := func(name string) (stem, digits string) {
		if stem = strings.TrimRight(name, "0123456789"); len(name)-len(stem) > 9 {
			return name, ""
		}
		return stem, name[len(stem):]
	}
	var items []string
	for len(names) > 0 {
		stem, _ := split(names[0])
		var ranges []string
		for len(names) > 0 {
			own, first := split(names[0])
			if own != stem || first == "" {
				break
			}
			from, _ := strconv.Atoi(first) // digits
			n := 1
			for n < len(names) && names[n] == fmt.Sprintf("%s%0*d", stem, len(first), from+n) {
				n++
			}
			if n > 1 {
				first += "-" + names[n-1][len(stem):]
			}
			ranges, names = append(ranges, first), names[n:]
		}
		switch list := strings.Join(ranges, ","); {
		case list == "":
			items, names = append(items, names[0]), names[1:]
		case strings.ContainsAny(list, ",-"):
			items = append(items, stem+"["+list+"]")
		default:
			items = append(items, stem+list)
		}
	}
	return strings.Join(items, ",")
}
