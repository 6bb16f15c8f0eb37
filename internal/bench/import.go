package main

import (
	"bufio"
	"fmt"
	"math/rand/v2"
	"os"
)

// jobLog writes osu_latency's and osu_bw's tables for so many pairs, with a line naming each, and returns its path and size.
func (b *bench) jobLog(pairs int) (path string, bytes float64) {
	file := must(os.Create(b.fresh()))
	defer file.Close()
	w := bufio.NewWriter(file)
	for pair := range pairs {
		fmt.Fprintf(w, "Point-to-point experiments for nodes node-%d node-%d\n# OSU MPI Latency Test v5.8\n# Size          Latency (us)\n", pair/500, 1000+pair%500)
		for size := 0; size <= 4<<20; size = max(2*size, 1) {
			fmt.Fprintf(w, "%-10d%18.2f\n", size, (2+float64(size)/1e4)*(1+rand.Float64()/20))
		}
		fmt.Fprint(w, "# OSU MPI Bandwidth Test v5.8\n# Size      Bandwidth (MB/s)\n")
		for size := 1; size <= 4<<20; size *= 2 {
			fmt.Fprintf(w, "%-10d%18.2f\n", size, float64(size)/(0.3+float64(size)/1e4)*(1+rand.Float64()/20))
		}
	}
	check(w.Flush())
	return file.Name(), float64(must(file.Stat()).Size())
}

// importSpeed imports job logs of two sizes, the best of three tries each.
func importSpeed(b *bench) {
	var seconds [2]float64
	for i, pairs := range []int{15_000, 150_000} {
		log, bytes := b.jobLog(pairs)
		var best usage
		for try := range 3 {
			run := b.fresh()
			if cost := b.measure(b.pongfit, "import", log, "--host-pattern", `nodes (\S+) (\S+)`, "-o", run); try == 0 || cost.wall < best.wall {
				best = cost
			}
			check(os.RemoveAll(run))
		}
		seconds[i] = best.wall.Seconds()
		b.target(bytes/seconds[i] >= 50e6, "a log of %.0f MB and %d pairs: %.0f MB/s, %.0f MB at most; target 50 MB/s", bytes/1e6, pairs, bytes/seconds[i]/1e6, best.peak/1e6)
	}
	b.target(seconds[1] <= 11.5*seconds[0], "ten times the input takes %.1f times as long; target about 10", seconds[1]/seconds[0])
}
