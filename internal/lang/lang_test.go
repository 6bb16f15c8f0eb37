package lang

import (
	"fmt"
	"strings"
	"testing"
)

// amounts returns the amount of each statement that rank 1 of 4 hands to a machine.
func amounts(name, source string) (string, error) {
	p, err := Parse(name, []byte(source))
	if err != nil {
		return "", err
	}
	var out []string
	env, pc, budget := &Env{Rank: 1, Procs: 4, Vars: make([]float64, p.Vars)}, int32(0), &Budget{10_000, 10_000}
	for {
		s, err := p.Next(env, &pc, budget)
		if s == nil {
			return strings.Join(out, " "), err
		}
		if _, err := s.PeerRank(env); err != nil {
			return "", err
		}
		if s.Amount != nil {
			out = append(out, fmt.Sprintf("%.6g", s.Amount(env)))
		}
	}
}

func TestProgramsRun(t *testing.T) {
	for source, want := range map[string]string{
		"compute 1 + 2*3 - 4/8; compute -2^2 + 2**3^2; compute 7 // 2 + (rank-2) % p":                                                        "6.5 508 6",
		"compute 2ms; compute 1.5 us; send 4KiB to 0; send 1e3 to 0 tag 1; bcast 2 MB":                                                       "0.002 1.5e-06 4096 1000 2e+06",
		"let k = 3\nsend 2*k to 0 # no unit\ncompute max(k, log2(16)) + xor(rank, 3)":                                                        "6 6",
		"for i = 1 to 3\n repeat i - 1\n  compute i\n end\nend for":                                                                          "2 3 3",
		"for i = 5 to 1 step -2; compute i; end; for i = 1 to 0; compute 9; end":                                                             "5 3 1",
		"let d = 1\nwhile d < p && !(d == 7)\n compute d\n d = 2*d\nend":                                                                     "1 2",
		"if rank == 0\n compute 1\nelse if rank < 2 or 0/0\n compute 2\nelse\n compute 3\nend\nif not rank; compute 4; else; compute 5; end": "2 5",
		"\ufeffparam n = 12\r\nsuperstep work n, h = n\r\ncompute exponential(3) + uniform(1, 2)":                                            "12 32 4.5",
	} {
		if got, err := amounts("f", source); got != want || err != nil {
			t.Errorf("%q gives %s, want %s: %v", source, got, want, err)
		}
	}
	for name, source := range map[string]string{
		"a.c":   "int main() { // pongfit: repeat 2\n  work(); /* pongfit: compute 3 */ more();\n  // unrelated\n} //pongfit: end\n",
		"a.F90": "!$pongfit: repeat 2\n  call work() ! PONGFIT: compute 3\nC pongfit: end\n",
	} {
		if got, err := amounts(name, source); got != "3 3" || err != nil {
			t.Errorf("%s gives %s: %v", name, got, err)
		}
	}
}

func TestErrorsGiveLineAndColumn(t *testing.T) {
	for source, want := range map[string]string{
		"compute 1\n  sned 8 to 1":        `f:2:3: "sned" starts no statement`,
		"send 8 too 1":                    `f:1:8: "to" should stand here`,
		"compute 2 * µ":                   `f:1:13: "µ" is not defined`,
		"compute (1":                      "f:1:11: \")\" should stand here, not the end of the line",
		"\nif 1\ncompute 1":               "f:2:1: this if has no end",
		"end":                             "f:1:1: \"end\" closes no",
		"if 1 {":                          "f:1:6: '{' has no meaning",
		"wait r":                          "f:1:6: no isend or irecv",
		"let rank = 1":                    "f:1:5: a name of your own",
		"send 8 to rank + 3":              "f:1:1: rank 1 names rank 4",
		"require p == 2, \"two, please\"": "f:1:1: with p = 4: two, please",
		"let x = 0/0":                     "f:1:1: on rank 1 of 4 this has no value",
		"while 1; end":                    "more than 10000 events",
		"repeat 1e18; end":                "f:1:1: the program runs more than",
		strings.Repeat("if 1\n", 65):      "f:65:1: blocks may be nested up to 64",
		"compute " + strings.Repeat("(", 100_000): "up to 1000 terms",
		"# nothing": "has no statements",
	} {
		if _, err := amounts("f", source); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q: %v, want %s", source, err, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add("param n = 4K\nfor i = 1 to n step 1000\n irecv from any tag any into a, b as r\n isend 8 to (rank+1) % p\n wait r\nend\nsuperstep work 1, h 2", false)
	f.Add("x; // pongfit: if rank; put 8 to all times 2; else; allreduce 8; end\n", true)
	f.Fuzz(func(t *testing.T, source string, inComments bool) {
		name := map[bool]string{true: "f.c", false: "f"}[inComments]
		if _, err := amounts(name, source); err != nil && !strings.HasPrefix(err.Error(), name) {
			t.Fatalf("the error names no place: %v", err)
		}
	})
}
