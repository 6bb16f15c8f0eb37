package input

import (
	"strings"
	"sync"

	"github.com/pongfit/pongfit/ingest"
	"github.com/pongfit/pongfit/internal/text"
	"github.com/pongfit/pongfit/pipelines/internal/notice"
)

// repeats keeps a warning that every log of a folder has from being printed for each.
type repeats struct {
	mutex    sync.Mutex
	said     map[string]bool
	isHinted bool
}

func newRepeats() *repeats { return &repeats{said: map[string]bool{}} }

// say passes on a log's warnings. Those that another log has had become mere information.
func (r *repeats) say(log notice.Log, path string, result *ingest.Result) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	for _, warning := range result.Warnings {
		gist := strings.TrimPrefix(warning, path)
		for _, transport := range result.TransportWarnings {
			if strings.HasSuffix(warning, transport.Text) {
				gist = text.Gist(transport.Text)
				break
			}
		}
		if !r.said[gist] {
			r.said[gist] = true
			log.Warn(warning)
			continue
		}
		log.Say(notice.Info, "%s", warning)
		if !r.isHinted {
			r.isHinted = true
			log.Say(notice.Warning, "a warning that several files have is shown only for the first; -v shows all")
		}
	}
}
