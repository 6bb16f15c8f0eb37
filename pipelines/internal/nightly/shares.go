package nightly

import (
	"encoding/json"
	"fmt"
	"hash/fnv"
	"io"
	"os"
	"path/filepath"

	"github.com/pongfit/pongfit/internal/store"
	"github.com/pongfit/pongfit/pipelines/internal/datadir"
	"github.com/pongfit/pongfit/table"
)

// share is the work of one task of a job array. A pair is fitted as a whole, so all its samples fall to one task.
type share struct {
	Pairs []uint64        // by their hashes; two pairs with one hash merely stay together
	Parts map[string]bool // that have samples of them, as RUN/FILE
}

func hashPair(src, dst table.End) uint64 {
	hash := fnv.New64a()
	fmt.Fprint(hash, src.String(), " ", dst.String())
	return hash.Sum64()
}

// divide shares the pairs out in the order in which they were stored, so that most parts fall to a single task.
func divide(runs []datadir.Run, tasks int) ([]share, error) {
	var order []uint64
	var total int64
	rowsOf, partsOf := map[uint64]int64{}, map[uint64][]string{}
	for _, run := range runs {
		for _, part := range run.Parts {
			name := filepath.Join(run.Name(), part.File)
			err := store.ReadPairs(filepath.Join(run.Path, part.File), func(src, dst table.End, rows int64) {
				pair := hashPair(src, dst)
				parts := partsOf[pair]
				if parts == nil {
					order = append(order, pair)
				}
				if parts == nil || parts[len(parts)-1] != name {
					partsOf[pair] = append(parts, name)
				}
				rowsOf[pair] += rows
				total += rows
			})
			if err != nil {
				return nil, err
			}
		}
	}
	shares := make([]share, tasks)
	var before int64
	for _, pair := range order {
		own := &shares[min(int(float64(before)/float64(total)*float64(tasks)), tasks-1)]
		own.Pairs = append(own.Pairs, pair)
		if own.Parts == nil {
			own.Parts = map[string]bool{}
		}
		for _, name := range partsOf[pair] {
			own.Parts[name] = true
		}
		before += rowsOf[pair]
	}
	return shares, nil
}

const shareFile = "share.json"

// writeShares leaves each task of the night its share.
func (p *plan) writeShares() error {
	shares, err := divide(p.runs, p.shards)
	if err != nil {
		return err
	}
	if err := store.MakeFolder(p.shardFolder()); err != nil {
		return err
	}
	for shard, own := range shares {
		err := store.WriteFile(p.shardPath(shard, shareFile),
			func(w io.Writer) error { return json.NewEncoder(w).Encode(own) })
		if err != nil {
			return err
		}
	}
	return nil
}

func (p *plan) readShare(shard int) (own share, err error) {
	data, err := os.ReadFile(p.shardPath(shard, shareFile))
	if err == nil {
		err = json.Unmarshal(data, &own)
	}
	if err != nil {
		return own, fmt.Errorf("task %d has no share of %s (%w); the night or the recipe has changed since the array "+
			"was submitted, so run it again", shard, p.night, err)
	}
	return own, nil
}

// holds returns a test of whether a series is in the share.
func (s share) holds() func(*table.Key) bool {
	isOwn := map[uint64]bool{}
	for _, pair := range s.Pairs {
		isOwn[pair] = true
	}
	return func(k *table.Key) bool { return isOwn[hashPair(k.Src(), k.Dst())] }
}
