package pipelines

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"hash/crc32"
	"slices"

	"github.com/pongfit/pongfit/internal/schema"
	"github.com/pongfit/pongfit/internal/store"
	"github.com/pongfit/pongfit/internal/units"
	"github.com/pongfit/pongfit/table"
	"github.com/pongfit/pongfit/transform"
)

// Cleaned says where Clean puts its results. It needs at least one of them.
type Cleaned struct {
	Summaries string                     // a Parquet file
	Samples   string                     // a Parquet file of the samples, with an outlier column
	Each      func(*table.Summary) error // called in table order; it must copy what it keeps
}

// Clean summarises every series under the job's outlier rule.
func (j *Job) Clean(to Cleaned) error {
	w, err := j.open()
	if err != nil {
		return err
	}
	defer w.close()
	err = cmp.Or(w.requireOnly("clean", store.Samples), w.checkOutputs(to.Summaries, to.Samples))
	if err == nil {
		err = w.summarise()
	}
	if err == nil && to.Samples != "" {
		err = w.markOutliers(to.Samples)
	}
	if err == nil && to.Summaries != "" {
		err = w.writeSummaries(to.Summaries)
	}
	if err == nil && to.Each != nil {
		err = w.eachSummary(to.Each)
	}
	return err
}

func (w *work) writeSummaries(path string) error {
	if err := w.summarise(); err != nil {
		return err
	}
	return store.WriteRows(path, store.Summaries, w.origin(store.Summaries), schema.Summaries, w.eachSummary)
}

// EachSummary calls each with the summaries among the inputs and those of their
// samples, in table order. It must copy what it keeps.
func (j *Job) EachSummary(each func(*table.Summary) error) error {
	w, err := j.open()
	if err != nil {
		return err
	}
	defer w.close()
	if err := w.requireOnly("this", store.Samples, store.Summaries); err != nil {
		return err
	}
	return w.eachSummary(each)
}

// pairFilter keeps the job's pair, operation and sizes. Afterwards, missing explains why nothing was kept, if that is so.
func (w *work) pairFilter() (keep func(*table.Key) bool, missing func() error) {
	if !w.selects() {
		return nil, func() error { return nil }
	}
	if w.shards > 1 {
		return func(k *table.Key) bool {
			return int(crc32.ChecksumIEEE([]byte(k.Src().String()+" "+k.Dst().String()))>>8)%w.shards == w.shard
		}, func() error { return nil }
	}
	var others []table.Key
	found, foundPair := false, false
	keep = func(k *table.Key) bool {
		is := w.Pair == "" || k.IsPair(w.Pair)
		if n := len(others); !is && n < 3 && (n == 0 || others[n-1].Label() != k.Label()) {
			others = append(others, *k)
		}
		foundPair = foundPair || is
		is = is && (w.Op == "" || k.Op == w.Op) && (w.Sizes == nil || k.SizeBytes.Known && slices.Contains(w.Sizes, k.SizeBytes.N))
		found = found || is
		return is
	}
	return keep, func() error {
		if found {
			return nil
		}
		if foundPair {
			return errors.New("the input has no series of that --op and --sizes; show without them lists what it has")
		}
		return schema.NoSuchPair(w.Pair, others)
	}
}

// impossibleTimes names a series whose times are unusable though no status says so.
func readSummaries(path string, columns []schema.Column[table.Summary], keep func(*table.Key) bool, each func(*table.Summary) error) error {
	return withFile(path, func(f *store.File) error {
		var s table.Summary
		return store.ReadRows(f, columns, []string{"op", "metric", "size_bytes", "n", "time_s"}, &s, func() error {
			if keep != nil && !keep(&s.Key) {
				return nil
			}
			return each(&s)
		})
	})
}

// eachSummary calls each with the summaries in table order.
func (w *work) eachSummary(each func(*table.Summary) error) error {
	return w.eachSummaryOf(schema.Summaries, each)
}

// eachSummaryOf may leave the other columns unread.
func (w *work) eachSummaryOf(columns []schema.Column[table.Summary], each func(*table.Summary) error) error {
	if in := w.alone(store.Summaries); in != nil && w.summaries == nil {
		return readSummaries(in.path, columns, nil, each)
	}
	if err := w.summarise(); err != nil {
		return err
	}
	codec := newSummaryCodec()
	s := &codec.Summary
	var previous []byte
	return w.summaries.Each(func(key, value []byte) error {
		schema.DecodeKey(key, &s.Key)
		if bytes.Equal(key, previous) {
			return fmt.Errorf("the inputs hold %s at %s twice; name a run or its summaries, not both", s.Label(), units.Size(s.SizeBytes.N))
		}
		previous = append(previous[:0], key...)
		codec.decode(value)
		return each(s)
	})
}

// alone returns the input that has all there is of a table, if it can be streamed as it is.
func (w *work) alone(name string) *input {
	if all := w.holding(store.Samples, name); len(all) == 1 && all[0].table == name && all[0].sorted && !w.selects() && w.Steps == nil {
		return all[0]
	}
	return nil
}

func (w *work) selects() bool { return w.Pair != "" || w.Op != "" || w.Sizes != nil || w.shards > 1 }

// markOutliers writes every sample with its verdict. It follows summarise, which has found out how the series lie.
func (w *work) markOutliers(path string) error {
	out, err := store.CreateSamples(path, w.origin(store.Samples), true)
	if err != nil {
		return err
	}
	defer out.Discard()
	keep, _ := w.pairFilter()
	pass := transform.Pass{Steps: w.Steps, Rule: w.Rule}
	sel := selection{inputs: w.inputs, keep: keep, whole: true, stage: "marking outliers"}
	err = mapSeries(w, sel, func(batch []table.Series) []table.Series { return batch }, func(batch []table.Series) error {
		for i := range batch {
			s := &batch[i]
			outliers, kept := pass.Outliers(s)
			if !kept {
				continue
			}
			if err := out.Write(s, outliers); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	return out.Close()
}
