package units

import (
	"slices"
	"testing"
)

func TestParseSizes(t *testing.T) {
	for list, want := range map[string][]int64{
		"0,8,1KiB": {0, 8, 1024}, "1.5k, 2 MB,8,8": {1536, 2e6, 8}, "0:8": {0, 1, 2, 4, 8}, "3:20,7": {3, 6, 12, 20, 7}, "0:25:10": {0, 10, 20, 25}, "1e3": {1000},
	} {
		if got, _, err := ParseSizes(list); err != nil || !slices.Equal(got, want) {
			t.Errorf("%s: %v, %v; want %v", list, got, err, want)
		}
	}
	for _, list := range []string{"", "1,", "-1", "0.5", "8:1", "1:2:0", "1:2:3:4", "4 parsecs", "NaN", "1e300", "0:1GiB:1"} {
		if got, _, err := ParseSizes(list); err == nil {
			t.Errorf("%q gave %d sizes", list, len(got))
		}
	}
}

func TestPrinting(t *testing.T) {
	for got, want := range map[string]string{
		Size(0): "0 B", Size(4097): "4097 B", Size(3 << 20): "3 MiB", Seconds(1.23456e-6): "1.235 µs", Seconds(0.99999): "1 s", Rate(1.25e8): "125 MB/s",
	} {
		if got != want {
			t.Errorf("%q, want %q", got, want)
		}
	}
}

func FuzzParseSizes(f *testing.F) {
	f.Add("0,8,1KiB:4M,1:9:2")
	f.Fuzz(func(t *testing.T, list string) {
		sizes, _, _ := ParseSizes(list)
		for _, n := range sizes[:min(len(sizes), 50)] {
			if again, err := ParseSize(Size(n)); err != nil || again != n {
				t.Fatalf("%d prints as %s, which reads as %d, %v", n, Size(n), again, err)
			}
		}
	})
}

func TestUnitsOfRate(t *testing.T) {
	for unit, want := range map[string]float64{
		"MB/s": 1e6, "MiB/sec": 1 << 20, "Gb/s": 1.25e8, "Gbps": 1.25e8, "Mbits/sec": 1.25e5, "MBps": 1e6,
		"bytes_per_second": 1, "gbit_s": 1.25e8, "mbps": 0, "mb_s": 0, "MB": 0, "msgs/s": 0,
	} {
		if got, known := BytesPerSecond(unit); got != want || known != (want > 0) {
			t.Errorf("%s is %v, %v; want %v", unit, got, known, want)
		}
	}
}
