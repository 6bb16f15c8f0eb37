package devices

import (
	"slices"
	"testing"
	"testing/fstest"

	"github.com/pongfit/pongfit/internal/provenance"
)

func TestOnlyRealPortsThatAreUpCount(t *testing.T) {
	classes := fstest.MapFS{}
	for name, text := range map[string]string{
		"infiniband/mlx5_0/fw_ver":        "20.31.1014",
		"infiniband/mlx5_0/ports/1/state": "4: ACTIVE",
		"infiniband/mlx5_0/ports/1/rate":  "200 Gb/sec (4X HDR)",
		"infiniband/mlx5_0/ports/2/state": "1: DOWN",
		"infiniband/rxe0/ports/1/state":   "4: ACTIVE",

		"net/eth0/device/vendor": "", "net/eth0/operstate": "up", "net/eth0/type": "1", "net/eth0/speed": "2500",
		"net/eth1/device/vendor": "", "net/eth1/operstate": "up", "net/eth1/type": "1", "net/eth1/speed": "-1",
		"net/eth2/device/vendor": "", "net/eth2/operstate": "down", "net/eth2/type": "1",
		"net/ib0/device/vendor": "", "net/ib0/operstate": "up", "net/ib0/type": "32",
		"net/br0/operstate": "up", "net/br0/type": "1",
	} {
		classes[name] = &fstest.MapFile{Data: []byte(text + "\n")}
	}
	want := []Device{
		{"mlx5_0:1", "200 Gb/sec (4X HDR)", "20.31.1014", true},
		{"rxe0:1", "", "", false},
		{"eth0", "2.5 Gb/sec", "of eth0", false},
		{"eth1", "", "of eth1", false},
	}
	if got := read(classes, func(name string) string { return "of " + name }); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestTheSetupNamesTheHostThatDiffers(t *testing.T) {
	full, half := Device{"mlx5_0:1", "200 Gb/sec", "20.31", true}, Device{"mlx5_0:1", "100 Gb/sec", "20.31", true}
	setupOf := func(byHost map[string][]Device) string {
		record := provenance.Record{Placement: []provenance.Place{{}}, Devices: Group(byHost)}
		return record.Setup("v1")["device mlx5_0:1"]
	}
	const healthy = "200 Gb/sec, firmware 20.31"
	if got := setupOf(map[string][]Device{"n1": {full}, "n3": {full}}); got != healthy {
		t.Errorf("with a node away: %q", got)
	}
	got := setupOf(map[string][]Device{"n1": {half}, "n2": {full}, "n3": {full}})
	if want := healthy + "; on n1 100 Gb/sec, firmware 20.31"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
