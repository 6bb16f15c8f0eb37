package main

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/pongfit/pongfit/internal/stats"
	"github.com/pongfit/pongfit/internal/testkit"
	"github.com/pongfit/pongfit/internal/units"
)

// shapedStreams measures a pair whose directions have different, known rates.
func shapedStreams(b *bench) {
	bed := b.testbed(2)
	for _, rates := range [][2]int{{100, 20}, {50, 200}} {
		check(bed.Do("rate", 1, 2, rates[0]))
		check(bed.Do("rate", 2, 1, rates[1]))
		rows := b.rows("clean", b.collect(onTestbed(bed, 1), "stream", "--sizes", "32KiB,256KiB,1MiB", "--reps", "5"))
		for _, row := range where(rows, "op", "stream") {
			mbit, rate := rates[int(row.Num("src_rank"))], row.Num("size_bytes")/row.Num("time_s")
			b.target(within(rate, testkit.PayloadRate(mbit), 1),
				"%3d Mbit/s at %s: %+.2f%% off the payload rate; target within 1%%",
				mbit, units.Size(int64(row.Num("size_bytes"))), off(rate, testkit.PayloadRate(mbit)))
		}
	}
}

// streamsBesideOSU pairs launches in shared memory, in random order. Both programs keep their own repetitions.
// osu_bw gives the mean of its windows, so that is what is held against it.
func streamsBesideOSU(b *bench) {
	need("osu_bw")
	const launches = 41
	sides := []func() []testkit.Row{
		func() []testkit.Row {
			run := b.collect(local(), "stream", "--sizes", "8,1KiB,64KiB,1MiB")
			return where(b.rows("clean", run), "op", "stream", "src_rank", 0)
		},
		func() []testkit.Row {
			log := b.fresh()
			check(os.WriteFile(log, []byte(b.run(local()("osu_bw")...)), 0o644))
			return b.rows("clean", log)
		},
	}
	ratios, ofMedians := map[float64][]float64{}, map[float64][]float64{}
	for range launches {
		var rows [2][]testkit.Row
		for _, side := range rand.Perm(len(sides)) {
			rows[side] = sides[side]()
		}
		for _, ours := range rows[0] {
			size := ours.Num("size_bytes")
			theirs := last(where(rows[1], "size_bytes", size)).Num("time_s")
			ratios[size] = append(ratios[size], theirs/ours.Num("mean_s"))
			ofMedians[size] = append(ofMedians[size], theirs/ours.Num("time_s"))
		}
	}
	for _, size := range slices.Sorted(maps.Keys(ratios)) {
		ratio := stats.Median(ratios[size])
		lo, hi := stats.MedianInterval(stats.Sorted(ratios[size]))
		b.target(within(ratio, 1, 3),
			"%s: %.3f of osu_bw's rate (95%% interval %.3f to %.3f, %d launches); target within 3%%",
			units.Size(int64(size)), ratio, lo, hi, launches)
		note("by the median window, which pongfit prints, it is %.3f", stats.Median(ofMedians[size]))
	}
}

// underSwitches returns a testbed whose hosts have cards of 100 Mbit/s, and its topology.conf.
func (b *bench) underSwitches(hostsEach int, uplinks ...int) (bed *testkit.Testbed, conf string) {
	bed, conf = b.testbed(hostsEach*len(uplinks)), b.fresh()
	check(os.WriteFile(conf, []byte(must(bed.Switches(hostsEach, 100, uplinks...))), 0o644))
	return bed, conf
}

func uplinkCapacities(b *bench) {
	uplinks := []int{160, 140, 100}
	bed, conf := b.underSwitches(2, uplinks...)
	run := b.collect(onTestbed(bed, 1), "bisection", "--topology", conf, "--sizes", "128KiB", "--pairings", "5")
	rows := where(b.rows("fit", run), "param", "capacity")
	for i, mbit := range uplinks {
		for _, direction := range []string{"out of", "into"} {
			name := fmt.Sprintf("%s s%d", direction, i+1)
			got, truth := last(where(rows, "variant", name)).Num("value"), testkit.PayloadRate(mbit)
			b.target(within(got, truth, 5), "%s, %d Mbit/s: %+.2f%% off the payload rate; target within 5%%",
				name, mbit, off(got, truth))
		}
	}
}

// sharedUplink holds predictions against a C program's MPI_Alltoall, on two switches of three hosts.
func sharedUplink(b *bench) {
	need(testkit.OpenMPI.Compiler(), "smpicc", "smpirun")
	bed, conf := b.underSwitches(3, 100, 100)
	launch := onTestbed(bed, 1)
	pairs := b.collect(launch, "pingpong", "--serial", "--sizes", "8,1KiB,16KiB,32KiB,128KiB,256KiB,1MiB", "--reps", "3")
	uplinks := b.collect(launch, "bisection", "--topology", conf, "--sizes", "128KiB", "--pairings", "5")

	source := filepath.Join(testkit.Root(), "internal/testkit/testdata/alltoall.c")
	native, simulated := b.fresh(), b.fresh()
	b.run(testkit.OpenMPI.Compiler(), "-O2", "-Wall", "-Wextra", "-Werror", source, "-o", native)
	b.run("smpicc", source, "-o", simulated)
	platform, hosts := b.fresh(), b.fresh()
	b.run(b.pongfit, "emit", "simgrid", pairs, uplinks, "-o", platform)
	check(os.WriteFile(hosts, []byte("n1\nn2\nn3\nn4\nn5\nn6\n"), 0o644))
	for _, size := range []int{32 << 10, 256 << 10, 1 << 20} {
		text, program := strconv.Itoa(size), b.fresh()+".pf"
		check(os.WriteFile(program, []byte("alltoall "+text+"\n"), 0o644))
		predicted := func(from ...string) float64 {
			return last(b.rows(append([]string{"predict", program, "--procs", "6"}, from...)...)).Num("time_s")
		}
		truth := numbersOf(b.run(launch(native, text, "5")...))[0][0]
		ours := predicted("--from", pairs, "--from", uplinks)
		theirs := numbersOf(b.run("smpirun", "-np", "6", "-platform", filepath.Join(platform, "platform.xml"),
			"-hostfile", hosts, "--cfg=smpi/simulate-computation:no", simulated, text, "1"))[0][0]
		b.target(within(ours, truth, 10) && within(theirs, truth, 10),
			"%s takes %s: predict is %+.1f%% off, and SimGrid %+.1f%%; target within 10%%",
			units.Size(int64(size)), units.Seconds(truth), off(ours, truth), off(theirs, truth))
		note("from ping-pongs alone, predict is %+.1f%% off", off(predicted("--from", pairs), truth))
	}
}
