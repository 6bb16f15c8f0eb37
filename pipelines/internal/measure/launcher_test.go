package measure

import (
	"slices"
	"testing"

	"github.com/pongfit/pongfit/internal/testkit"
	"github.com/pongfit/pongfit/internal/version"
	"github.com/pongfit/pongfit/pipelines/internal/recipe"
)

func TestAHostThatFailsToStartOnceIsNotDead(t *testing.T) {
	r := &recipe.Recipe{Dir: t.TempDir()}
	mpirun := testkit.Write(t, r.Dir, "mpirun.sh", `case $2 in
dead:1) exit 1 ;;
unlucky:1) mkdir tried && exit 1 ;;
esac
echo 'pongfit `+version.String()+`'
`)
	r.Launch.Mpirun = []string{"sh", mpirun}
	dead := NewLauncher(r, Placement{}, "pongfit").Probe(t.Context(), []string{"well", "unlucky", "dead"})
	if !slices.Equal(dead, []string{"dead"}) {
		t.Errorf("%v are taken for dead", dead)
	}
}
