package ingest

import (
	"fmt"
	"math"
	"regexp"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/pongfit/pongfit/internal/plogp"
	"github.com/pongfit/pongfit/table"
)

type row struct {
	table.Key
	us float64
}

func readAll(content string, o Options) (rows []row, result Result, err error) {
	result, err = Read("f", "id", strings.NewReader(content), o, func(s *table.Series) error {
		for i, t := range s.Times {
			if s.StatusAt(i) == table.OK {
				rows = append(rows, row{s.Key, t * 1e6})
			}
		}
		return nil
	})
	return rows, result, err
}

func brief(rows []row) string {
	var s []string
	for _, r := range rows {
		s = append(s, fmt.Sprintf("%d:%.6g", r.SizeBytes.N, r.us))
	}
	return strings.Join(s, " ")
}

func TestPlainTablesAsPeopleSaveThem(t *testing.T) {
	const clean = "size_bytes,time_us\n8,1.5\n2048,1234.25\n"
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	bare := Options{Columns: []string{"size", "time"}, TimeUnit: "us"}
	for content, o := range map[string]Options{
		clean: {}, wide: {}, "\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n"): {},
		"Run of 3 May, 2 nodes\n\n,,\n" + clean + ",,\n":                         {},
		"sep=;\nSize;Latency (\xb5s)\n8;1,5\n2.048;1.234,25":                     {},
		"\"Message size\",\"Time [ns]\"\n\"8\",\"1,500.0\"\n\"2,048\",1234250":   {},
		"# Size (B)    Avg latency (us)\n  8  1.5\n  2K  1234.25\n":              {},
		"| size | time |\n|---|--:|\n| 8 B | 1.5 µs |\n| 2 KiB | 1.23425 ms |\n": {},
		"n\tRTT (s)\tMB/s\tbytes\n1\t3e-6\t5\t8\n2\t2.4685E-03\t1\t2048\n":       {},
		"8 1.5 99\n2048 1234.25 99\n":                                            bare,
		"x,y\n8,1.5\n2048,1234.25\n":                                             bare,
		"8\t1,5\n2 048\t1 234,25\n":                                              bare,
	} {
		rows, result, err := readAll(content, o)
		if got := brief(rows); err != nil || got != "8:1.5 2048:1234.25" || result.NSkipped > 0 {
			t.Errorf("%q: %s, %v, %v", content, got, result.Skipped, err)
		}
	}
}

func TestWhatIsUnclearIsAsked(t *testing.T) {
	for content, flag := range map[string]string{
		"1 2.5\n2 3.5\n":                         "--columns",
		"size,time\n1,2.5\n":                     "--time-unit",
		"size,put_us,get_us\n1,2,3\n":            "--columns",
		"size (KB),time_us\n1,2.5\n":             "--size-unit",
		"size\ttime_us\n1\t980\n2\t1,024\n":      "--decimal",
		"size;time_us\n1;980\n2;1.024\n":         "--decimal",
		"size_bytes,bw_mbps\n1,2.5\n":            "--rate-unit",
		"src,dst,MB/s\na,b,2.5\n":                "--size",
		"a1 a2 1.5\n":                            "--columns src,dst,time",
		"size,time (cycles)\n1,2.5\n":            "does not know the unit",
		"size,Latency (?s)\n1,2.5\n":             "does not know the unit",
		"size,Latency (Âµs)\n1,2.5\n":            "does not know the unit",
		"size,time_?s\n1,2.5\n":                  "does not know the unit",
		"size,time [1e-6 s]\n1,2.5\n":            "does not know the unit",
		"size,time (pico seconds)\n1,2.5\n":      "does not know the unit",
		"night,size,time_us\n3/1/2026,1,2\n":     "day first or the month",
		"date,size,time_us\n3/1/2026,1,2\n":      "--night",
		"size,time_us,note\n1,2,\"a\n2,3,\n":     "nothing closes it",
		"# Size  Avg Latency(us)\n4  2.00\n":     "without its title",
		"#bytes #repetitions t[usec]\n4 9 2.0\n": "without its title",
		"size_bytes,time_us\n":                   "no rows",
		"size_bytes,time_us\n8,1,5\n":            "3 cells",
		"\x00\x01\x02\x03\x04":                   "binary",
		strings.Repeat("x", 1<<21):               "longer than 1 MiB",
	} {
		if rows, _, err := readAll(content, Options{}); err == nil || !strings.Contains(err.Error(), flag) {
			t.Errorf("%.60q: %s, %v; want %s", content, brief(rows), err, flag)
		}
	}
}

func TestAFaultyFirstRowIsReported(t *testing.T) {
	for _, first := range []string{"1,n/a", "1,#DIV/0!", "1,about 2", "one,2"} {
		rows, result, err := readAll("size,time_us\n"+first+"\n8,1.5\n", Options{})
		if err != nil || brief(rows) != "8:1.5" || result.NSkipped != 1 {
			t.Errorf("%s: %s, %v, %v", first, brief(rows), result.Skipped, err)
		}
	}
}

const osuTable = "# OSU MPI Latency Test v5.8\n# Size          Latency (us)\n0   1.50\n8   1.75\n64  112.25\n"

func TestACutNumberIsNotASmallerOne(t *testing.T) {
	for _, whole := range []string{osuTable, "size,time_us\n0,1.50\n8,1.75\n64,112.25\n"} {
		for cut := len("112.25\n"); cut > 1; cut-- {
			rows, result, err := readAll(whole[:len(whole)-cut], Options{})
			if err != nil || brief(rows) != "0:1.5 8:1.75" || result.NSkipped != 1 {
				t.Errorf("%q: %s, %v, %v", whole[:len(whole)-cut], brief(rows), result.Skipped, err)
			}
		}
	}
}

func TestHostsComeFromTheLinesBefore(t *testing.T) {
	log := "nodes a b\n" + osuTable + "mpirun: noise\nnodes a c\n" + osuTable + "nodes ?\n" + osuTable
	rows, result, err := readAll(log, Options{HostPattern: regexp.MustCompile(`nodes (\w+) (\w+)`)})
	if err != nil || len(rows) != 9 || rows[0].Label() != "a,b" || rows[3].Label() != "a,c" || rows[6].SrcHost != "" || len(result.Warnings) != 1 {
		t.Errorf("%v, %v, %v", rows, result.Warnings, err)
	}
}

func fuzzFormat(f *testing.F, o Options, seeds ...string) {
	for _, s := range seeds {
		f.Add(s)
	}
	f.Fuzz(func(t *testing.T, content string) {
		rows, _, err := readAll(content, o)
		if err == nil && len(rows) == 0 {
			t.Fatal("no rows and no error")
		}
		for _, r := range rows {
			if r.SizeBytes.N < 0 || !(r.us > 0) || math.IsNaN(r.us) || r.Op == "" {
				t.Fatalf("%+v", r)
			}
		}
	})
}

func FuzzPlain(f *testing.F) {
	fuzzFormat(f, Options{},
		"src,dst,size_bytes,time_us\na,b,8,1.5\n", "Size;Latency (us)\n4K;\"1.234,5\"\n", "# bytes  rtt\n8 3 us\n",
		"night,op,np,cable,size,time_s,stat,n,status\n03/13/2026,bcast,8,\"a\nb\",8,1e-6,mean,9,ok\n",
		"| host0 | host1 | size | Gb/s |\n|-|-|-|-|\n| a | b | 1K | 2 |\n",
		"mpirun -np 2 -H a,b osu_latency\n"+osuTable+`"hostlist": ["n[1-2]"]`)
}

func FuzzBareColumns(f *testing.F) {
	fuzzFormat(f, Options{Columns: []string{"src", "dst", "size", "-", "time"}, TimeUnit: "us"}, "a b 8 0 1.5\n", "a,b,8,,1.5\n")
}

func FuzzPLogPTable(f *testing.F) {
	f.Add("\n#0-2\n"+tableTitle+": x\n# Latency = 0.0000100\n1 0 1e-6 0 -nan 2e-6 0 0 3e-6\n1 8 1e-6 0 0 2e-6 0 0 4e-6\n", "a\nb:1\nc\n")
	f.Fuzz(func(t *testing.T, content, hosts string) {
		models, _, err := ReadModels("f", "id", strings.NewReader(content), []byte(hosts), Options{Format: tableFormat})
		if err == nil && len(models) == 0 {
			t.Fatal("no models and no error")
		}
		for _, m := range models {
			if _, err := plogp.FromParams(m.Params); err != nil {
				t.Fatal(err)
			}
		}
	})
}
