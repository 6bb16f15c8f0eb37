package emit

import (
	"github.com/pongfit/pongfit/internal/labels"
	"github.com/pongfit/pongfit/table"
)

// samplerFile returns C that draws from the distributions, and the setting that they are of.
func samplerFile(src Source, o *Options) (file File, setting table.Key, err error) {
	all, err := distributionsOf(src, o)
	if err != nil {
		return file, setting, err
	}
	settings := labels.Settings{}
	for _, d := range all {
		settings.Add(&d.key)
	}
	setting, err = settings.Only("a sampler")
	if err != nil {
		return file, setting, err
	}
	d := all[0] // the most telling variant
	type span struct {
		At           int64
		First, Count int
	}
	var levels, sizes []span
	var bins [][3]float64
	for _, level := range d.levels {
		levels = append(levels, span{level, len(sizes), len(d.bySize[level])})
		for _, h := range d.bySize[level] {
			sizes = append(sizes, span{h.SizeBytes.N, len(bins), len(h.Bins)})
			n, below := h.N(), int64(0)
			for _, b := range h.Bins {
				below += b.N
				bins = append(bins, [3]float64{b.At(0), b.Hi(), float64(below) / float64(n)})
			}
		}
	}
	return fromTemplate("", "sampler.c.tmpl", map[string]any{
		"Account": d.account(src), "ByRanks": d.byRanks, "Levels": levels, "Sizes": sizes, "Bins": bins,
	}), setting, nil
}
