package emit

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"

	"github.com/pongfit/pongfit/internal/boost"
	"github.com/pongfit/pongfit/internal/plogp"
	"github.com/pongfit/pongfit/internal/text"
	"github.com/pongfit/pongfit/internal/units"
)

// triangle is PLogP models in the order 0-1, 0-2, ..., 1-2, ... of its hosts. A pair without one has no rows.
type triangle struct {
	hosts  []string
	models []*plogp.Model
}

// mostListed bounds the hosts of a triangle, which has a place for every pair.
const mostListed = 10_000

// triangleOf returns all pairs of the network, or only the one that the options name.
func triangleOf(src Source, o *Options) (*triangle, error) {
	all, err := modelsNamed(src, plogp.Name, o)
	if err != nil {
		return nil, err
	}
	n, err := networkOf(all, o)
	if err != nil {
		return nil, err
	}
	t := &triangle{hosts: n.Nodes}
	var fits []*fit
	if f := n.Chosen; o.Pair != "" {
		t.hosts, fits = []string{n.Nodes[f.From], n.Nodes[f.To]}, []*fit{f}
		if f.From == f.To {
			t.hosts = []string{f.Src().String(), f.Dst().String()}
		}
	} else if len(n.Nodes) > mostListed || len(n.Nodes) < 2 {
		return nil, fmt.Errorf("a list of all pairs takes from 2 to %d hosts, not %d; choose one pair with --pair", mostListed, len(n.Nodes))
	} else {
		for a := range n.Nodes {
			for b := a + 1; b < len(n.Nodes); b++ {
				fits = append(fits, n.between(a, b))
			}
		}
	}
	missing := 0
	for _, f := range fits {
		m := &plogp.Model{}
		if f == nil {
			missing++
		} else if m, err = plogp.FromParams(f.Params); err != nil {
			return nil, err
		}
		t.models = append(t.models, m)
	}
	if missing > 0 {
		o.warn("%d of %s have no model; the others keep their places", missing, units.Count(len(fits), "pair"))
	}
	for i := 0; n.Numbered && i < len(t.hosts); i++ {
		t.hosts[i] = strconv.Itoa(i)
	}
	return t, nil
}

func (t *triangle) hostList() File {
	return File{".hosts", func(w io.Writer) error {
		var list strings.Builder
		for _, host := range t.hosts {
			list.WriteString(text.Printable(host) + "\n")
		}
		_, err := io.WriteString(w, list.String())
		return err
	}}
}

// complete fills in what the input did not have, since neither Boost nor logp_mpi reads nan.
// It reports whether it had to supply round trips, and intervals or minima.
func (t *triangle) complete() (trips, spreads bool) {
	for _, m := range t.models {
		for i := range m.Rows {
			s := &m.Rows[i].Seconds
			rtt := 2*m.L + m.Rows[0].Seconds[plogp.G] + s[plogp.G]
			for f, v := range [...]float64{plogp.RTT: rtt, plogp.RTTMin: rtt, plogp.OSMin: s[plogp.OS], plogp.ORMin: s[plogp.OR]} {
				if math.IsNaN(s[f]) {
					s[f], trips, spreads = v, trips || f <= int(plogp.RTTMin), spreads || f > int(plogp.RTTMin)
				}
			}
		}
	}
	return trips, spreads
}

const noSpreads = "some sizes have no interval, which takes two samples; it is written as 0"

func emitBoost(src Source, o *Options) ([]File, error) {
	t, err := triangleOf(src, o)
	if err != nil {
		return nil, err
	}
	trips, spreads := t.complete()
	if trips {
		o.warn("the input has no round-trip times, so RTT and RTT_min are the model's own 2L + g(0) + g(m)")
	}
	if spreads {
		o.warn(noSpreads)
	}
	for _, m := range t.models {
		if n := len(m.Rows); n > 0 && m.Rows[n-1].Size > math.MaxInt32 {
			return nil, errors.New("an archive cannot hold a size of 2 GiB or more; fit without those")
		}
	}
	return []File{{"", func(w io.Writer) error { return boost.Write(w, t.models, o.Pair == "", o.Binary) }}, t.hostList()}, nil
}

func emitPLogPTable(src Source, o *Options) ([]File, error) {
	t, err := triangleOf(src, o)
	if err != nil {
		return nil, err
	}
	if _, spreads := t.complete(); spreads {
		o.warn(noSpreads)
	}
	digits, least := cmp.Or(o.Digits, 7), math.Inf(1)
	for _, m := range t.models {
		for _, r := range m.Rows {
			for _, v := range []float64{m.L, r.Seconds[plogp.OS], r.Seconds[plogp.OR], r.Seconds[plogp.G]} {
				if scaled := v * math.Pow10(digits); math.Abs(math.Round(scaled)-scaled) > 0.01*scaled && v > 0 {
					least = min(least, v)
				}
			}
		}
	}
	if !math.IsInf(least, 1) {
		o.warn("%d decimals round times as short as %s by more than 1%%; --digits %.0f keeps them",
			digits, units.Seconds(least), min(math.Ceil(2-math.Log10(least)), mostDigits))
	}
	return []File{{"", func(w io.Writer) error { return t.writeTable(w, digits) }}, t.hostList()}, nil
}

const mostDigits = 20

func (t *triangle) writeTable(w io.Writer, digits int) error {
	out, models := bufio.NewWriter(w), t.models
	for a := range t.hosts {
		for b := a + 1; b < len(t.hosts); b++ {
			m := models[0]
			if models = models[1:]; m.Rows == nil {
				continue
			}
			fmt.Fprintf(out, "\n\n#%d-%d\n# LogP network performance data: CPM\n# Latency = %.*f\n# time      bytes", a, b, digits, m.L)
			for _, f := range plogp.TableFields[:len(plogp.TableFields)-1] {
				fmt.Fprintf(out, " %-*s", digits+2, f)
			}
			fmt.Fprintln(out, " g")
			for _, r := range m.Rows {
				fmt.Fprintf(out, "%9d %7d", r.Time, r.Size)
				for _, f := range plogp.TableFields {
					fmt.Fprintf(out, " %.*f", digits, r.Seconds[f])
				}
				fmt.Fprintln(out)
			}
		}
	}
	fmt.Fprint(out, "\n\n")
	return out.Flush()
}
