package table

import "math"

// Status says whether a sample counts in statistics, and if not, why.
type Status uint8

// The statuses. Only OK and BelowClock count.
const (
	OK         Status = iota
	Warmup            // taken to warm the path up
	Late              // missed its agreed start
	BelowClock        // smaller than the clock's error, and possibly not positive
	Timeout           // never finished; its time is NaN
)

// String returns the status as tables spell it.
func (s Status) String() string {
	return [...]string{"ok", "warmup", "late", "below_clock", "timeout"}[s]
}

// Stat says what a sample's time is: one repetition, or a figure over several.
type Stat uint8

// The stats.
const (
	Raw Stat = iota
	Mean
	Median
	Min
)

// String returns the stat as tables spell it.
func (s Stat) String() string { return [...]string{"raw", "mean", "median", "min"}[s] }

// Series is the samples of one key. Each slice after Times is either as long
// as Times or nil, which gives every sample the default noted beside it.
type Series struct {
	Key
	Times []float64

	Status []Status // OK
	Stats  []Stat   // Raw
	Reps   []int64  // the sample's position
	Counts []int64  // repetitions behind the time, 0 if unknown; 1 for Raw, else unknown
	Starts []int64  // Unix nanoseconds, 0 if unknown; unknown
}

// StatusAt returns sample i's status.
func (s *Series) StatusAt(i int) Status { return at(s.Status, i, OK) }

// StatAt returns sample i's stat.
func (s *Series) StatAt(i int) Stat { return at(s.Stats, i, Raw) }

// RepAt returns sample i's repetition number.
func (s *Series) RepAt(i int) int64 { return at(s.Reps, i, int64(i)) }

// StartAt returns when sample i began in Unix nanoseconds, or 0.
func (s *Series) StartAt(i int) int64 { return at(s.Starts, i, 0) }

// CountAt returns the number of repetitions behind sample i, or 0.
func (s *Series) CountAt(i int) int64 {
	if s.StatAt(i) == Raw {
		return at(s.Counts, i, 1)
	}
	return at(s.Counts, i, 0)
}

func at[T any](column []T, i int, otherwise T) T {
	if column == nil {
		return otherwise
	}
	return column[i]
}

// Valid reports whether sample i counts in statistics: its status allows it,
// and its time is finite and, unless it is marked BelowClock, positive.
func (s *Series) Valid(i int) bool {
	t := s.Times[i]
	if status := s.StatusAt(i); status != OK {
		return status == BelowClock && !math.IsNaN(t) && !math.IsInf(t, 0)
	}
	return t > 0 && t <= math.MaxFloat64
}

// Append adds more's samples to s.
func (s *Series) Append(more *Series) {
	n, m := len(s.Times), len(more.Times)
	s.Counts = join(s.Counts, more.Counts, n, m, s.CountAt, more.CountAt)
	s.Status = join(s.Status, more.Status, n, m, s.StatusAt, more.StatusAt)
	s.Stats = join(s.Stats, more.Stats, n, m, s.StatAt, more.StatAt)
	s.Starts = join(s.Starts, more.Starts, n, m, s.StartAt, more.StartAt)
	s.Reps = join(s.Reps, more.Reps, n, m, s.RepAt, func(i int) int64 { return at(more.Reps, i, int64(n+i)) })
	s.Times = append(s.Times, more.Times...)
}

// join concatenates two optional columns of n and m samples, spelling out the
// defaults of one where the other has values.
func join[T any](a, b []T, n, m int, aAt, bAt func(int) T) []T {
	if a == nil && b == nil {
		return nil
	}
	for i := len(a); i < n; i++ {
		a = append(a, aAt(i))
	}
	if b != nil {
		return append(a, b...)
	}
	for i := range m {
		a = append(a, bAt(i))
	}
	return a
}
