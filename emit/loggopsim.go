package emit

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/pongfit/pongfit/internal/text"
	"github.com/pongfit/pongfit/internal/units"
)

// emitLogGOPSim writes LogGOPSim's flags. They are whole numbers of one unit, by custom the nanosecond,
// in which a real G rounds to 0. So the unit is the longest that keeps each time within 0.5%, as far as 32 bits allow.
func emitLogGOPSim(src Source, o *Options) ([]File, error) {
	all, err := modelsNamed(src, "loggp", o)
	if err != nil {
		return nil, err
	}
	_, chosen, err := pairFits(all, o)
	if err != nil {
		return nil, err
	}
	names := []string{"L", "o", "g", "G", "O"}
	perNano, largest := 1.0, max(chosen.Value("L"), chosen.Value("o"), chosen.Value("g"), chosen.Value("G"))
	if !(largest*1e9 <= math.MaxInt32) || math.IsNaN(chosen.Value("O")) {
		return nil, fmt.Errorf("%s: LogGOPSim needs L, o, g, G and O, each under 2 s; fit the model again", chosen.Label())
	}
	// Beside G, an error in O hardly shows, nor one in L or o beside their sum.
	first := chosen.Value("L") + 2*chosen.Value("o")
	against := map[string]float64{"L": first, "o": first / 2, "g": chosen.Value("g"), "G": chosen.Value("G"), "O": chosen.Value("G")}
	worst := func() (worst float64) {
		for _, name := range names {
			if v := chosen.Value(name) * 1e9 * perNano; v > 0 {
				worst = max(worst, math.Abs(math.Round(v)-v)/(against[name]*1e9*perNano))
			}
		}
		return worst
	}
	for worst() > 0.005 && largest*1e9*perNano*10 <= math.MaxInt32 && perNano < 1e9 {
		perNano *= 10
	}
	if worst() > 0.005 {
		o.warn("LogGOPSim's 32-bit parameters leave one of them %s off", units.Percent(worst()))
	}

	lines := append(account(src, chosen), "", "Use: LogGOPSim $(grep -v '^#' THIS_FILE) -f SCHEDULE", fmt.Sprintf("Time unit: %g ns", 1/perNano))
	if perNano > 1 {
		lines = append(lines, fmt.Sprintf("The times are scaled: multiply a schedule's calc times in ns by %.0f, and divide the results by it for ns.", perNano))
	}
	var out strings.Builder
	for _, line := range lines {
		out.WriteString(strings.TrimSpace("# "+text.Printable(line)) + "\n")
	}
	for _, name := range names {
		fmt.Fprintf(&out, "-%s %.0f ", name, chosen.Value(name)*1e9*perNano)
	}
	eager := int64(math.MaxInt32) // without a known limit, as the model itself has it: all sizes alike
	if s := chosen.Value("S"); s < math.MaxInt32 {
		eager = int64(s)
	}
	out.WriteString("-S " + strconv.FormatInt(eager, 10) + "\n")
	return []File{textFile("", out.String())}, nil
}
