package main

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"regexp"
	"strconv"
	"strings"

	"github.com/pongfit/pongfit/internal/testkit"
)

const logGOPSimDefaults = "L=2500,o=1500,g=1000,G=6,O=0,S=65535"

// write returns the path of a new file.
func (b *bench) write(content string) string {
	path := b.fresh()
	check(os.WriteFile(path, []byte(content), 0o644))
	return path
}

var finishingTime = regexp.MustCompile(`[Hh]ost \d+: (\d+)`)

// logGOPSim converts and runs a schedule, and returns its nanoseconds and what each step cost.
func (b *bench) logGOPSim(goal string, flags ...string) (ns float64, converting, simulating usage) {
	binary := b.fresh()
	converting = b.measure("txt2bin", "-i", goal, "-o", binary)
	simulating = b.measure("LogGOPSim", append(flags, "-f", binary)...)
	for _, m := range finishingTime.FindAllStringSubmatch(simulating.stdout, -1) {
		ns = max(ns, must(strconv.ParseFloat(m[1], 64)))
	}
	return ns, converting, simulating
}

func (b *bench) simulate(args ...string) (ns float64, cost usage) {
	cost = b.measure(b.pongfit, append([]string{"predict", "--json", "--loggp", logGOPSimDefaults}, args...)...)
	return 1e9 * must(testkit.Rows(cost.stdout))[0].Num("time_s"), cost
}

// randomSchedule has eager and rendezvous messages, wildcards, several CPUs and cards, and both kinds of dependency. Ops depend only on earlier ones.
func randomSchedule(random *rand.Rand) string {
	procs, cpus, nics, linked := 2+random.IntN(30), 1+random.IntN(4)/3, 1+random.IntN(4)/3, random.Float64()
	blocks, counts := make([]strings.Builder, procs), make([]int, procs)
	add := func(rank int, op string) {
		fmt.Fprintf(&blocks[rank], "l%d: %s\n", counts[rank], op)
		for i := 0; i < 2 && counts[rank] > 0 && random.Float64() < linked; i++ {
			fmt.Fprintf(&blocks[rank], "l%d %s l%d\n", counts[rank], []string{"requires", "requires", "irequires"}[random.IntN(3)], random.IntN(counts[rank]))
		}
		counts[rank]++
	}
	for tag := range 20 * procs {
		from, to, size := random.IntN(procs), random.IntN(procs), 1+random.IntN([]int{8, 3000, 100_000}[random.IntN(3)])
		where := func() string { return fmt.Sprintf("tag %d cpu %d nic %d", tag, random.IntN(cpus), random.IntN(nics)) }
		if from == to {
			add(from, fmt.Sprintf("calc %d cpu %d", 1+random.IntN(20000), random.IntN(cpus)))
			continue
		}
		add(from, fmt.Sprintf("send %db to %d %s", size, to, where()))
		add(to, fmt.Sprintf("recv %db from %d %s", size, []int{from, from, -1}[random.IntN(3)], where()))
	}
	goal := fmt.Sprintln("num_ranks", procs)
	for rank := range blocks {
		goal += fmt.Sprintf("rank %d {\n%s}\n", rank, blocks[rank].String())
	}
	return goal
}

// schedules holds finishing times against LogGOPSim's, on random schedules and parameters.
func schedules(b *bench) {
	need("LogGOPSim", "txt2bin")
	const count = 200
	random, worst := rand.New(rand.NewPCG(1, 2)), 0.0
	for range count {
		goal, flags := b.write(randomSchedule(random)), []string(nil)
		var list []string
		for _, p := range []struct {
			name string
			most int
		}{{"L", 5000}, {"o", 3000}, {"g", 3000}, {"G", 8}, {"O", 8}, {"S", 70000}} {
			value := strconv.Itoa(random.IntN(p.most))
			flags, list = append(flags, "-"+p.name, value), append(list, p.name+"="+value)
		}
		want, _, _ := b.logGOPSim(goal, flags...)
		got, _ := b.simulate(goal, "--loggp", strings.Join(list, ","))
		worst = max(worst, math.Abs(off(got, want)))
	}
	b.target(worst <= 1, "%d random schedules finish within %.2g%% of LogGOPSim's time; target 1%%", count, worst)
}

const barrier = "let d = 1\nwhile d < p\n isend 8 to (rank + d) % p\n recv from (rank - d) % p\n d = 2*d\nend\n"

func barrierSchedule(procs int) string {
	var goal strings.Builder
	fmt.Fprintln(&goal, "num_ranks", procs)
	for rank := range procs {
		fmt.Fprintf(&goal, "rank %d {\n", rank)
		for d, n := 1, 1; d < procs; d, n = 2*d, n+2 {
			if fmt.Fprintf(&goal, "l%d: send 8b to %d tag 0\n", n, (rank+d)%procs); d > 1 {
				fmt.Fprintf(&goal, "l%d requires l%d\n", n, n-1)
			}
			fmt.Fprintf(&goal, "l%d: recv 8b from %d tag 0\n", n+1, (rank-d+procs)%procs)
		}
		goal.WriteString("}\n")
	}
	return goal.String()
}

// simulator measures the virtual machine's speed and memory.
func simulator(b *bench) {
	program, goal := b.write(barrier), b.write(barrierSchedule(1<<16))
	var described, scheduled, want float64
	var conversions []usage
	hasPeer := has("LogGOPSim") && has("txt2bin")
	u := inTurns(
		func() (cost usage) { described, cost = b.simulate(program, "--procs", "65536"); return cost },
		func() (cost usage) { scheduled, cost = b.simulate(goal); return cost },
		func() (cost usage) {
			if hasPeer {
				var converting usage
				want, converting, cost = b.logGOPSim(goal)
				conversions = append(conversions, converting)
			}
			return cost
		})
	asProgram, asSchedule, simulating := u[0], u[1], u[2]
	note("a barrier of 65,536 ranks ends at %.0f ns: as a description in %.2f s and %.0f MB, as a GOAL file in %.2f s and %.0f MB",
		described, asProgram.wall.Seconds(), asProgram.peak/1e6, asSchedule.wall.Seconds(), asSchedule.peak/1e6)
	if hasPeer {
		converting := middle(conversions)
		note("LogGOPSim takes %.2f s and %.0f MB, after %.2f s of conversion", simulating.wall.Seconds(), simulating.peak/1e6, converting.wall.Seconds())
		b.target(within(described, want, 1) && 3*asProgram.wall <= simulating.wall && asProgram.peak <= simulating.peak,
			"the description takes %.2f of its simulation's time and %.2f of its memory; target a third and 1", asProgram.wall.Seconds()/simulating.wall.Seconds(), asProgram.peak/simulating.peak)
		speed := simulating.wall.Seconds() / asSchedule.wall.Seconds()
		b.target(within(scheduled, want, 1) && speed >= 4 && asSchedule.peak <= simulating.peak,
			"the GOAL file runs %.1f times as fast as its simulation alone, in %.2f of its memory; target 4 and 1",
			speed, asSchedule.peak/simulating.peak)
	}
	var linear strings.Builder
	linear.WriteString("num_ranks 1024\n")
	for rank := range 1024 {
		fmt.Fprintf(&linear, "rank %d {\n", rank)
		for d := 1; d < 1024; d++ {
			fmt.Fprintf(&linear, "send 1024b to %d\nrecv 1024b from %d\n", (rank+d)%1024, (rank-d+1024)%1024)
		}
		linear.WriteString("}\n")
	}
	_, cost := b.simulate(b.write(linear.String()))
	b.target(cost.wall.Seconds() < 10, "a linear all-to-all of 1,024 ranks: %.1f s and %.0f MB; target seconds", cost.wall.Seconds(), cost.peak/1e6)

	_, million := b.simulate(program, "--procs", "1048576")
	growth := million.wall.Seconds() / asProgram.wall.Seconds()
	b.target(growth <= 20*1.5 && million.peak <= 20*asProgram.peak, "1,048,576 ranks, 20 times the messages: %.1f s and %.0f MB, %.0f and %.0f times as much; target in step, within a half",
		million.wall.Seconds(), million.peak/1e6, growth, million.peak/asProgram.peak)
}
