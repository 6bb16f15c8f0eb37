package measure

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/pongfit/pongfit/internal/launch"
	"github.com/pongfit/pongfit/internal/provenance"
	"github.com/pongfit/pongfit/internal/store"
	"github.com/pongfit/pongfit/pipelines/internal/datadir"
)

// watch runs a collector's launch to its end, or ends it. It returns nil if all went as planned.
// It calls refresh before each look at the run.
func watch(ctx context.Context, command launch.Command, run string, stallLimit time.Duration, refresh func()) *failure {
	awaitRelease(run)
	w := &watcher{
		run: run, refresh: refresh, manifestBefore: store.Fingerprint(filepath.Join(run, store.ManifestName)),
		touched: store.Touched(run), heard: time.Now(), looked: time.Now(),
		patience: stallLimit*7/4 + 3*time.Second, // longer than the ranks themselves wait
	}
	command.Overdue = w.isOverdue
	result, err := launch.Run(ctx, command)
	if err != nil {
		return &failure{why: err.Error(), isFinal: true}
	}
	refresh()
	return judge(w.manifest(), result, filepath.Base(command.Args[0]))
}

// judge tells how a launch ended. It goes by run.json, which is nil if the launch did not write it, since srun rewrites
// exit codes and a cut link hangs a launcher after its ranks have gone.
func judge(m *store.Manifest, result launch.Result, launcher string) *failure {
	if m != nil {
		switch {
		case m.StopCode == provenance.Stalled:
			return &failure{why: m.Reason, named: m.Stalled, isHang: true}
		case m.Status == store.Complete, m.StopCode == provenance.TimeLimit, m.StopCode == provenance.HostsMissing:
			return nil
		}
	}
	if result.Ended {
		return &failure{why: strings.TrimSuffix("the launch gave no sign of life; "+result.Gist(), "; "), isHang: true}
	}
	const exitUsage = 2
	return &failure{
		why:     fmt.Sprintf("%s ended with %d: %s", launcher, result.Code, result.Gist()),
		isHang:  m != nil,
		isFinal: result.Code == exitUsage && strings.Contains(result.Output, "pongfit: "),
	}
}

// watcher follows a launch through its run folder, which rank 0 touches as a sign of life.
type watcher struct {
	run            string
	refresh        func()
	manifestBefore string // its fingerprint
	touched        time.Time
	heard, looked  time.Time
	patience       time.Duration
	hasFinished    bool
}

// manifest returns run.json if this launch has written it.
func (w *watcher) manifest() *store.Manifest {
	m, err := store.ReadManifest(w.run)
	if err != nil || store.Fingerprint(filepath.Join(w.run, store.ManifestName)) == w.manifestBefore {
		return nil
	}
	return m
}

// isOverdue reports when rank 0 has been silent for too long, or has finished and the launcher has not.
func (w *watcher) isOverdue() bool {
	const lookEvery = 500 * time.Millisecond
	if !w.hasFinished && time.Since(w.looked) > lookEvery {
		w.look()
	}
	return time.Since(w.heard) > w.patience
}

func (w *watcher) look() {
	const timeToExit = 8 * time.Second
	w.looked = time.Now()
	w.refresh()
	if touched := store.Touched(w.run); !touched.Equal(w.touched) {
		w.touched, w.heard = touched, w.looked
	}
	m := w.manifest()
	if m == nil || m.Status == store.Running {
		return
	}
	w.hasFinished, w.heard, w.patience = true, w.looked, timeToExit
	if m.Stalled != nil {
		w.patience = 0 // the stalled ranks will never exit
	}
}

// awaitRelease gives the ranks of a launch that has just been ended a moment to go.
func awaitRelease(run string) {
	isOverdue := launch.After(10 * time.Second)
	for datadir.Exists(run) && !isOverdue() {
		lock, err := store.Lock(run)
		if err == nil {
			_ = lock.Close() // it was taken only to see that it is free
			return
		}
		time.Sleep(50 * time.Millisecond)
	}
}
