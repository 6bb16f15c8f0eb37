package columns

import (
	"fmt"
	"strings"
	"testing"

	"github.com/pongfit/pongfit/table"
)

func TestKeyColumnsUnderOtherSpellings(t *testing.T) {
	for heading, want := range map[string]string{
		"Run ID": "run_id", "NIGHT": "night", "srcHost": "src_host", "np": "nprocs", "labels": "labels", "rail": "",
	} {
		if got := KeyColumn(heading); got != want {
			t.Errorf("%q is %q, want %q", heading, got, want)
		}
	}
}

func TestWhichColumnsAreLabels(t *testing.T) {
	// Rows 0 to 5 are one sweep over six sizes, rows 6 to 11 the next, and so on for ten sweeps.
	const rows, sizes = 60, 6
	bySweep := func(values ...string) func(int) string {
		return func(row int) string { return values[row/sizes%len(values)] }
	}
	for _, c := range []struct {
		heading string
		cell    func(row int) string
		isLabel bool
	}{
		{"mpi", bySweep("ompi", "mpich"), true},
		{"MPI library", bySweep("ompi"), true},
		{"rail", bySweep("0", "1"), true},
		{"window size", bySweep("16", "64"), true},
		{"label_trial", bySweep("1", "2"), true},
		{"cable", bySweep("old", "new"), true},
		{"cable", bySweep("", "new"), true},
		{"qps", bySweep("1", "2", "4", "8", "16"), true},
		{"cable", bySweep("old"), false},
		{"rep", bySweep("0", "1"), false},
		{"run", bySweep("1", "2"), false},
		{"run", bySweep("before", "after"), true},
		{"k", func(row int) string { return fmt.Sprint(row / sizes) }, false},
		{"token", func(row int) string { return fmt.Sprint("t", row) }, false},
		{"comment", bySweep("", "after a reboot"), false},
		{"when", bySweep("2026-03-01 02:00:07", "2026-03-01 02:10:44"), false},
		{"when", bySweep("1772330407", "1772331044"), false},
		{"load", bySweep("0.25", "0.75"), false},
		{"MPI bandwidth", bySweep("1", "2"), false},
		{"protocol", func(row int) string { return []string{"eager", "rendezvous"}[row%sizes/3] }, false},
		{"sweep", func(row int) string { return []string{"even", "odd"}[row%2] }, true},
	} {
		survey := NewSurvey([]string{c.heading})
		for row := range rows {
			survey.Add(&table.Key{SizeBytes: table.Some(row % sizes)}, []string{c.cell(row)})
		}
		d := survey.Decide()
		if isLabel := len(d.Labels) == 1; isLabel != c.isLabel || isLabel == strings.Contains(d.Warning(), c.heading) {
			t.Errorf("%s, such as %q: %+v", c.heading, c.cell(sizes), d)
		}
	}
}

func TestARowsLabels(t *testing.T) {
	d := NewSurvey([]string{"rail", "note", "MPI version", "label_op"}).Decide()
	if got := d.Text([]string{"1.0", "x", "5.0", "a,b"}); got != "MPI_version=5.0,label_op=a%2Cb,rail=1" {
		t.Error(got)
	}
}

func TestDatesAsPeopleWriteThem(t *testing.T) {
	for cells, want := range map[string]string{
		"2026-03-01|2026/3/2|20260303|2026.03.04":              "2026-03-01 2026-03-02 2026-03-03 2026-03-04",
		"03/01/2026|03/13/2026":                                "2026-03-01 2026-03-13",
		"03/01/2026|13/01/2026":                                "2026-01-03 2026-01-13",
		"3/14/26 11:00 PM|3/2/26 1:00 AM":                      "2026-03-14 2026-03-02",
		"01.03.2026|2.3.26|03/03/2026":                         "2026-03-01 2026-03-02 2026-03-03",
		"1 Mar 2026|March 2, 2026|03-Mar-26":                   "2026-03-01 2026-03-02 2026-03-03",
		"Tue Feb  3 04:05:00 2026|Wed Feb 4 23:05:00 CET 2026": "2026-02-03 2026-02-04",
		"2026-03-01T00:00:00+01:00|2026-03-02 00:00:00":        "2026-03-01 2026-03-02",
		"2026-03-01T23:00:00-08:00|2026-03-02 23:00:00":        "2026-03-01 2026-03-02",
		"2026-03-01T05:00:00Z|2026-03-02T00:00:00Z":            "2026-03-01 2026-03-02",
		"2026-03-01T23:00:00Z|2026-03-02T23:04:17Z":            "2026-03-01 2026-03-02",
		"2026-03-28T23:00:00Z|2026-03-29 22:00:00+00":          "2026-03-29 2026-03-30 (warned)",
		"2026-02-28T18:30:00.000Z":                             "2026-03-01 (warned)",
		"1772323200|1772409600000":                             "2026-03-01 2026-03-02",
		"03/01/2026|03/02/2026":                                `"03/01/2026" could have the day first or the month`,
		"13/01/2026|01/14/2026":                                `"13/01/2026" has the day first, and "01/14/2026" the month`,
		"2026-02-30":                                           `"2026-02-30" is not a date`,
		"46082":                                                `"46082" is not a date`,
	} {
		nights, warning, err := Nights(strings.Split(cells, "|"))
		var got []string
		for cell := range strings.SplitSeq(cells, "|") {
			got = append(got, nights[cell])
		}
		if warning != "" {
			got = append(got, "(warned)")
		}
		if err != nil && !strings.HasPrefix(err.Error(), want) || err == nil && strings.Join(got, " ") != want {
			t.Errorf("%s: %q, %v; want %s", cells, got, err, want)
		}
	}
}

func FuzzNights(f *testing.F) {
	f.Add("03/13/2026 11:00 PM", "Tue Feb  3 04:05:00 2026")
	f.Add("2026-03-28T23:00:00Z", "1772323200")
	f.Fuzz(func(t *testing.T, a, b string) {
		nights, _, err := Nights([]string{a, b})
		if err == nil && (!table.IsNight(nights[a]) || !table.IsNight(nights[b])) {
			t.Fatal(nights)
		}
	})
}
