package runfolder

import (
	"time"

	"github.com/pongfit/pongfit/ingest/collect"
	"github.com/pongfit/pongfit/internal/store"
	"github.com/pongfit/pongfit/internal/units"
	"github.com/pongfit/pongfit/pipelines/internal/notice"
)

// Work is worth a forecast from this time, or these bytes.
const (
	longWork  = time.Minute
	largeWork = 1e9
)

// forecaster tells what a collector will take: first by its plan, and soon after by its pace.
type forecaster struct {
	log notice.Log
	dir string

	since    time.Time // when the first pairs of this launch were stored
	measured int       // by then; before that, at the start
	hasPaced bool
}

func (f *forecaster) start(r collect.Report) {
	f.measured = r.Measured
	if r.Cost.Slow >= longWork || r.Cost.Bytes >= largeWork {
		f.log.Forecast("measuring %s takes %v", units.Count(r.Planned-r.Measured, r.Unit), r.Cost)
	}
}

// progress forecasts once, for pairs alone: other units of work differ too much from each other.
func (f *forecaster) progress(r collect.Report, parts []store.Part) {
	const enoughToTell = 5 * time.Second
	switch {
	case f.hasPaced || r.Unit != "pair" || r.Measured == f.measured:
		return
	case f.since.IsZero():
		f.since, f.measured = time.Now(), r.Measured
		return
	case time.Since(f.since) < enoughToTell:
		return
	}
	f.hasPaced = true
	var stored float64
	for _, part := range parts {
		stored += float64(part.Bytes)
	}
	left := float64(r.Planned - r.Measured)
	span := units.Span(time.Since(f.since).Seconds() * left / float64(r.Measured-f.measured))
	bytes := stored * left / float64(r.Measured)
	if span >= longWork || bytes >= largeWork {
		f.log.Forecast("at this pace the other %s take about %s, and %s of disk",
			units.Count(r.Planned-r.Measured, r.Unit), units.Roughly(span), units.Disk(bytes))
	}
	if free := float64(store.FreeSpace(f.dir)); bytes > free {
		f.log.Forecast("only %s are free in %s, so the run will end early; make room, and then use --resume",
			units.Disk(free), f.dir)
	}
}
