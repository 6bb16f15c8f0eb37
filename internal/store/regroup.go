package store

import (
	"encoding/binary"
	"hash/crc32"
	"math"

	"github.com/pongfit/pongfit/internal/numbering"
	"github.com/pongfit/pongfit/internal/schema"
	"github.com/pongfit/pongfit/table"
)

// Regrouper puts the scattered pieces of series together. It deals the pieces out to buckets by their key, so that
// each bucket holds whole series and can be put in order by itself. Close it after use.
type Regrouper struct {
	buckets buckets
	// A piece may be a single sample, far smaller than its key, so the parts of keys are numbered.
	kinds      numbering.Of[table.Key] // keys without their pair and size
	hosts      numbering.Of[string]
	kind       table.Key // the last piece's
	kindNumber int32
	record     []byte
}

// NewRegrouper returns an empty Regrouper.
func NewRegrouper() *Regrouper {
	r := &Regrouper{}
	r.kindNumber = r.kinds.Number(r.kind)
	return r
}

// Close releases the scratch file.
func (r *Regrouper) Close() { r.buckets.close() }

// Add copies a piece in. Its record is the length of its short key, that key, the number of samples and the samples.
func (r *Regrouper) Add(piece *table.Series) error {
	b := r.appendShortKey(append(r.record[:0], 0), &piece.Key)
	b[0] = byte(len(b) - 1)
	// The hash has no seed, so the order of the series depends on the input alone.
	bucket := crc32.Checksum(b, castagnoli) % bucketCount
	r.record = packSamples(binary.AppendUvarint(b, uint64(len(piece.Times))), piece)
	return r.buckets.add(int(bucket), r.record)
}

// appendShortKey appends a few bytes that stand for a key within this Regrouper.
func (r *Regrouper) appendShortKey(b []byte, key *table.Key) []byte {
	kind := &r.kind
	kind.SrcHost, kind.DstHost = key.SrcHost, key.DstHost
	kind.SrcRank, kind.DstRank, kind.SizeBytes = key.SrcRank, key.DstRank, key.SizeBytes
	if *kind != *key {
		*kind = *key
		kind.SrcHost, kind.DstHost = "", ""
		kind.SrcRank, kind.DstRank, kind.SizeBytes = table.Int{}, table.Int{}, table.Int{}
		r.kindNumber = r.kinds.Number(*kind)
	}
	for _, number := range [...]int32{r.kindNumber, r.hosts.Number(key.SrcHost), r.hosts.Number(key.DstHost)} {
		b = binary.AppendUvarint(b, uint64(number))
	}
	for _, n := range [...]*table.Int{&key.SrcRank, &key.DstRank, &key.SizeBytes} {
		if n.Known {
			b = binary.AppendUvarint(b, uint64(n.N)+1) // it is not negative
		} else {
			b = append(b, 0)
		}
	}
	return b
}

// expand is the inverse of appendShortKey.
func (r *Regrouper) expand(short []byte) table.Key {
	next := func() uint64 {
		n, width := binary.Uvarint(short)
		short = short[width:]
		return n
	}
	key := r.kinds.Values[next()]
	key.SrcHost = r.hosts.Values[next()]
	key.DstHost = r.hosts.Values[next()]
	for _, n := range [...]*table.Int{&key.SrcRank, &key.DstRank, &key.SizeBytes} {
		if stored := next(); stored > 0 {
			*n = table.Some(int64(stored - 1))
		}
	}
	return key
}

// Each hands on batches of whole series, which must be decoded before Close. The series of a batch are in table order,
// and a series' samples in the order they were added in. Up to about 200,000 samples are a single batch.
func (r *Regrouper) Each(each func(Batch) error) error {
	const batchBytes = 4 << 20
	for first, end := 0, 0; first < len(r.buckets.all); first = end {
		size := 0
		for ; end < len(r.buckets.all) && size < batchBytes; end++ {
			size += r.buckets.all[end].size
		}
		lo, hi := first, end
		if err := each(func() ([]table.Series, error) { return r.decode(lo, hi) }); err != nil {
			return err
		}
	}
	return nil
}

func (r *Regrouper) decode(firstBucket, endBucket int) ([]table.Series, error) {
	b, err := r.buckets.read(firstBucket, endBucket)
	if err != nil {
		return nil, err
	}
	var all []table.Series
	places := map[string]int{}
	for len(b) > 0 {
		short := b[1 : 1+b[0]]
		samples, width := binary.Uvarint(b[1+len(short):])
		b = b[1+len(short)+width:]
		place, isKnown := places[string(short)]
		if !isKnown {
			place = len(all)
			places[string(short)], all = place, append(all, table.Series{Key: r.expand(short)})
		}
		for range samples {
			b = unpackSample(b, &all[place])
		}
	}
	schema.SortByKey(all, func(s *table.Series) *table.Key { return &s.Key })
	return all, nil
}

// A packed sample is its time, a byte of flags, and those of its rep, count and start that it has.
// The flags hold the status in three bits, the stat in two, and then a bit for each of the three optional columns.
const (
	statusMask    = 1<<3 - 1
	statShift     = 3
	statMask      = 1<<2 - 1
	firstOptional = 1 << 5
)

func packSamples(b []byte, s *table.Series) []byte {
	for i, t := range s.Times {
		b = binary.LittleEndian.AppendUint64(b, math.Float64bits(t))
		b = append(b, byte(s.StatusAt(i))|byte(s.StatAt(i))<<statShift)
		flagsAt := len(b) - 1
		for j, column := range [...][]int64{s.Reps, s.Counts, s.Starts} {
			if column != nil {
				b[flagsAt] |= firstOptional << j
				b = binary.AppendVarint(b, column[i])
			}
		}
	}
	return b
}

// unpackSample adds the sample that b starts with to a series, and returns the rest of b.
func unpackSample(b []byte, s *table.Series) []byte {
	t, flags := math.Float64frombits(binary.LittleEndian.Uint64(b)), b[8]
	b = b[9:]
	hasOnlyTimes := s.Status == nil && s.Stats == nil && s.Reps == nil && s.Counts == nil && s.Starts == nil
	if flags == 0 && hasOnlyTimes {
		s.Times = append(s.Times, t)
		return b
	}
	sample := table.Series{
		Times:  []float64{t},
		Status: []table.Status{table.Status(flags & statusMask)},
		Stats:  []table.Stat{table.Stat(flags >> statShift & statMask)},
	}
	var values [3]int64
	var optional [3][]int64
	for j := range optional {
		if flags&(firstOptional<<j) != 0 {
			var width int
			values[j], width = binary.Varint(b)
			optional[j], b = values[j:j+1], b[width:]
		}
	}
	sample.Reps, sample.Counts, sample.Starts = optional[0], optional[1], optional[2]
	s.Append(&sample)
	return b
}
