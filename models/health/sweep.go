package health

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strconv"

	"github.com/pongfit/pongfit/internal/ops"
	"github.com/pongfit/pongfit/internal/retest"
	"github.com/pongfit/pongfit/table"
)

// sweep is one kind of time on one night. It has a row for each measuring of a pair, and a column for each size.
type sweep struct {
	timed
	rows    []row
	columns map[int64]*[]float32 // seconds by size and row; NaN or short where there is none
	runs    []string
	runOf   map[string]int32

	// Once it is sealed:
	sizes         []int64   // those that most pairs have, ascending
	launches      [][]int32 // rows. The first has each pair's first measuring, the second its second, and so on.
	isDirected    bool
	mostAtOneSize int // rows

	// While it is being added to:
	rowOf    map[origin]int32
	subject  table.Key // whose summaries are being added
	current  int32     // its row
	isRetest bool      // they are collected in again, and not yet in the row
	again    []table.Summary
	tails    []sizeTail
}

// origin tells one measuring of a pair from another.
type origin struct {
	ends  [2]int32 // hosts; the first sent first
	ranks [2]int32
	run   int32
}

const noRank = -1

type row struct {
	origin
	tail    float32  // the mean logarithm of the 95th and 99th percentiles over the median
	typical sizeTail // the size whose tail is the middle one

	isAlone    bool // no other pair was measured at the same time
	isInRound  bool // some were; neither is set if that is not known
	isRetested bool
}

// sizeTail is a pair's tail at one size.
type sizeTail struct {
	size               int64
	median, p95, score float32
}

// noSize stands for the size of a list of latencies that states none.
const noSize = -1

// maxCells bounds a sweep whose pairs each have sizes of their own.
const maxCells = 1 << 27

func newSweep(what timed) *sweep {
	return &sweep{timed: what, columns: map[int64]*[]float32{}, rowOf: map[origin]int32{}, runOf: map[string]int32{}}
}

func (s *sweep) isAdding(k *table.Key) bool {
	own := &s.subject
	return own.DstHost == k.DstHost && own.SrcHost == k.SrcHost && own.RunID == k.RunID && own.Attempt == k.Attempt &&
		own.SrcRank == k.SrcRank && own.DstRank == k.DstRank
}

func (s *sweep) begin(k *table.Key, ends [2]int32) {
	s.end()
	run, isKnown := s.runOf[k.RunID]
	if !isKnown {
		run = int32(len(s.runs))
		s.runOf[k.RunID], s.runs = run, append(s.runs, k.RunID)
	}
	from := origin{ends: ends, ranks: [2]int32{noRank, noRank}, run: run}
	for side, rank := range []table.Int{k.SrcRank, k.DstRank} {
		if rank.Known {
			from.ranks[side] = int32(rank.N)
		}
	}
	at, isMeasured := s.rowOf[from]
	if !isMeasured && k.Attempt.N > 0 && !ops.Of(s.op).Directed {
		at, isMeasured = s.rowOf[origin{[2]int32{ends[1], ends[0]}, [2]int32{from.ranks[1], from.ranks[0]}, run}]
	}
	if !isMeasured {
		at = int32(len(s.rows))
		s.rowOf[from] = at
		s.rows = append(s.rows, row{
			origin: from, tail: unknown, isAlone: k.Concurrency.N == 1, isInRound: k.Concurrency.N > 1,
		})
	}
	s.subject, s.current, s.isRetest = *k, at, isMeasured && k.Attempt.N > 0
}

func (s *sweep) add(sum *table.Summary) {
	switch {
	case !(float32(sum.Time) > 0) || sum.Time > math.MaxFloat32:
	case s.isRetest:
		s.again = append(s.again, *sum)
	default:
		if cell := s.cell(sizeOf(sum)); cell != nil && !(*cell < float32(sum.Time)) {
			*cell = float32(sum.Time)
		}
		s.addTail(sum)
	}
}

func sizeOf(sum *table.Summary) int64 {
	if !sum.SizeBytes.Known {
		return noSize
	}
	return sum.SizeBytes.N
}

// cell returns the place of the current row's time at a size, or nil if there is no room for another size.
func (s *sweep) cell(size int64) *float32 {
	column := s.columns[size]
	if column == nil {
		if len(s.columns)*len(s.rows) > maxCells {
			return nil
		}
		column = new([]float32)
		s.columns[size] = column
	}
	for len(*column) <= int(s.current) {
		*column = append(*column, unknown)
	}
	return &(*column)[s.current]
}

// leastForTail is how many single times a series needs for its 95th percentile to mean something.
const leastForTail = 20

func (s *sweep) addTail(sum *table.Summary) {
	highest := sum.P99
	if sum.N < 100 { // there it is the slowest message, and one spike is no tail
		highest = sum.P95
	}
	// Capped, so that a few long stalls cannot outweigh the other sizes.
	if tail := min(sum.P95/sum.Median, 10) * min(highest/sum.Median, 10); sum.N >= leastForTail && tail > 0 {
		s.tails = append(s.tails, sizeTail{sizeOf(sum), float32(sum.Median), float32(sum.P95), float32(tail)})
	}
}

// end finishes the current row.
// The worst third of its sizes is left out of its tail, since chance puts spikes into some.
func (s *sweep) end() {
	if len(s.again) > 0 {
		s.applyRetest()
	}
	slices.SortFunc(s.tails, func(a, b sizeTail) int { return cmp.Compare(a.score, b.score) })
	if kept := s.tails[:len(s.tails)-len(s.tails)/3]; len(kept) > 0 {
		var total float64
		for _, one := range kept {
			total += math.Log(float64(one.score)) / 2
		}
		r := &s.rows[s.current]
		r.tail = float32(total / float64(max(len(kept), 4))) // few sizes are weaker evidence
		r.typical = s.tails[len(s.tails)/2]
	}
	s.tails, s.again = s.tails[:0], s.again[:0]
}

func (s *sweep) applyRetest() {
	var first []table.Summary
	for _, size := range slices.Sorted(maps.Keys(s.columns)) {
		if time := s.time(s.current, size); known(time) {
			sum := table.Summary{Key: s.again[0].Key, Time: float64(time)}
			sum.SizeBytes = table.Int{N: max(size, 0), Known: size != noSize}
			first = append(first, sum)
			*s.cell(size) = unknown
		}
	}
	for _, sum := range retest.Resolve(first, s.again) {
		if cell := s.cell(sizeOf(&sum)); cell != nil {
			*cell = float32(sum.Time)
		}
		s.addTail(&sum)
	}
	s.rows[s.current].isRetested = true
}

// time returns a row's seconds at a size, or NaN.
func (s *sweep) time(row int32, size int64) float32 {
	if column := s.columns[size]; column != nil && int(row) < len(*column) {
		return (*column)[row]
	}
	return unknown
}

// seconds widens a stored time to the shortest decimal that it stands for, which is what a log printed.
func seconds(time float32) float64 {
	wide, _ := strconv.ParseFloat(strconv.FormatFloat(float64(time), 'g', -1, 32), 64) // it has just been formatted
	return wide
}

// seal gives the hosts their final numbers, and settles the sizes, the directions and the launches.
func (s *sweep) seal(places []int32) {
	s.rowOf, s.again, s.tails = nil, nil, nil
	measured := make(map[[2]int32]int32, len(s.rows)) // the run that first had a pair
	for i := range s.rows {
		r := &s.rows[i]
		r.ends = [2]int32{places[r.ends[0]], places[r.ends[1]]}
		if _, isMeasured := measured[r.ends]; !isMeasured {
			measured[r.ends] = r.run
		}
	}
	bothWays := 0
	for ends := range measured {
		if _, isMeasured := measured[[2]int32{ends[1], ends[0]}]; isMeasured && ends[0] != ends[1] {
			bothWays++
		}
	}
	s.isDirected = ops.Of(s.op).Directed || 2*bothWays > len(measured)
	s.sizes, s.mostAtOneSize = s.commonSizes()
	s.sortIntoLaunches()
}

// commonSizes lists the sizes that at least half as many rows have as have the commonest.
func (s *sweep) commonSizes() (sizes []int64, most int) {
	counts := map[int64]int{}
	for size, column := range s.columns {
		for _, time := range *column {
			if known(time) {
				counts[size]++
			}
		}
		most = max(most, counts[size])
	}
	for size, count := range counts {
		if 2*count >= most {
			sizes = append(sizes, size)
		}
	}
	slices.Sort(sizes)
	return sizes, most
}

// sharesSizes reports whether enough pairs have a size in common to be compared.
func (s *sweep) sharesSizes() bool { return 3*s.mostAtOneSize >= len(s.launches[0]) }

// pairOf returns a row's pair: in order of host, unless directions are judged apart.
func (s *sweep) pairOf(row int32) [2]int32 {
	ends := s.rows[row].ends
	if s.isDirected {
		return ends
	}
	return undirected(ends)
}

func undirected(ends [2]int32) [2]int32 {
	return [2]int32{min(ends[0], ends[1]), max(ends[0], ends[1])}
}

// mostLaunches bounds how often a night is judged. Of a pair's further measurings the slowest is kept.
const mostLaunches = 8

func (s *sweep) sortIntoLaunches() {
	counts, inLast := make(map[[2]int32]int8, len(s.rows)), map[[2]int32]int{}
	s.launches = make([][]int32, mostLaunches)
	last := &s.launches[mostLaunches-1]
	for i := range int32(len(s.rows)) {
		pair := s.pairOf(i)
		count := counts[pair]
		switch {
		case !slices.ContainsFunc(s.sizes, func(size int64) bool { return known(s.time(i, size)) }):
		case count < mostLaunches:
			if count == mostLaunches-1 {
				inLast[pair] = len(*last)
			}
			s.launches[count], counts[pair] = append(s.launches[count], i), count+1
		case s.isSlower(i, (*last)[inLast[pair]]):
			(*last)[inLast[pair]] = i
		}
	}
	s.launches = slices.DeleteFunc(s.launches, func(rows []int32) bool { return rows == nil })
}

func (s *sweep) isSlower(row, other int32) bool {
	var total float64
	for _, size := range s.sizes {
		if ratio := s.time(row, size) / s.time(other, size); known(ratio) {
			total += math.Log(float64(ratio))
		}
	}
	return total > 0
}

// mostEarlierCells is how many times an earlier night keeps before it keeps only the last size of each band.
const mostEarlierCells = 1 << 21

func (s *sweep) shrink() {
	if len(s.sizes)*len(s.rows) > mostEarlierCells {
		var kept []int64
		for _, b := range bandsOf(s.sizes) {
			kept = append(kept, b.sizes[len(b.sizes)-1])
		}
		s.sizes = kept
	}
	for size, column := range s.columns {
		if _, isKept := slices.BinarySearch(s.sizes, size); isKept {
			*column = slices.Clone(*column) // without its spare capacity
		} else {
			delete(s.columns, size)
		}
	}
}
