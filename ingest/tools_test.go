package ingest

import (
	"fmt"
	"strings"
	"testing"

	"github.com/pongfit/pongfit/table"
)

// toolCase is a small output in some program's layout, and what must come of it.
type toolCase struct {
	name, content string
	options       Options
	want          string // the rows, as described gives them
	says          string // part of the error, the first skipped line or the first warning; empty for none
}

// described writes each series as "op metric [variant] src>dst nprocs .launch: bytes:µs ...", with "; " between them.
func described(rows []row) string {
	var out strings.Builder
	var last table.Key
	for i, r := range rows {
		key := r.Key
		key.SizeBytes = table.Int{}
		if i == 0 || key != last {
			words := []string{key.Op, key.Metric, "[" + key.Variant + "]"}
			if key.SrcHost != "" {
				words = append(words, key.SrcHost+">"+key.DstHost)
			}
			if key.NProcs.Known {
				words = append(words, fmt.Sprint("np", key.NProcs.N))
			}
			fmt.Fprintf(&out, "; %s:", joinWords(append(words, strings.TrimPrefix(key.RunID, "id"), key.Labels)...))
		}
		last = key
		size := "?"
		if r.SizeBytes.Known {
			size = fmt.Sprint(r.SizeBytes.N)
		}
		fmt.Fprintf(&out, " %s:%.5g", size, r.us)
	}
	return strings.TrimPrefix(out.String(), "; ")
}

func complaint(result Result, err error) string {
	if err != nil {
		return err.Error()
	}
	return strings.Join(append(result.Skipped, result.Warnings...), "\n")
}

// checkToolCases reads each case as it is and, if it draws no complaint, however it may have been saved.
func checkToolCases(t *testing.T, cases []toolCase) {
	t.Helper()
	for _, c := range cases {
		for how, resave := range resavings {
			if c.says != "" && how != "as it is" {
				continue
			}
			rows, result, err := readAll(resave(c.content), c.options)
			if got := described(rows); got != c.want {
				t.Errorf("%s, %s:\n got %s\nwant %s", c.name, how, got, c.want)
				break
			}
			if said := complaint(result, err); !strings.Contains(said, c.says) || c.says == "" && said != "" {
				t.Errorf("%s, %s: it says %q, want %q", c.name, how, said, c.says)
				break
			}
		}
	}
}

// checkCutsInventNothing cuts each case off inside every number. A figure that is then read without complaint must be
// one that the whole file gives.
func checkCutsInventNothing(t *testing.T, cases []toolCase) {
	t.Helper()
	for _, c := range cases {
		whole, _, _ := readAll(c.content, c.options)
		figures := map[string]bool{}
		for _, r := range whole {
			figures[brief([]row{r})] = true
		}
		for end := range len(c.content) {
			if !strings.ContainsAny(c.content[end:end+1], "0123456789.,") || c.says != "" && c.want == "" {
				continue
			}
			rows, result, err := readAll(c.content[:end], c.options)
			for _, r := range rows {
				if err == nil && result.NSkipped == 0 && !figures[brief([]row{r})] {
					t.Errorf("%s, cut after %q: %s", c.name, c.content[max(end-30, 0):end], described([]row{r}))
					return
				}
			}
		}
	}
}

func fuzzToolCases(f *testing.F, o Options, cases []toolCase) {
	var seeds []string
	for _, c := range cases {
		seeds = append(seeds, c.content)
	}
	fuzzFormat(f, o, seeds...)
}

// cutAt returns what a log would hold had it been cut off just before some text.
func cutAt(log, text string) string {
	before, _, _ := strings.Cut(log, text)
	return before
}
