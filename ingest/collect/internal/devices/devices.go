// Package devices finds a host's network ports, as far as Linux shows them in /sys.
package devices

import (
	"cmp"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/pongfit/pongfit/internal/provenance"
	"github.com/pongfit/pongfit/internal/schema"
	"github.com/pongfit/pongfit/internal/topology"
)

// Device is a port that is up.
type Device struct {
	Name     string // such as mlx5_0:1 or eth0
	Rate     string
	Firmware string
	// IsRDMA says that a small message through it takes a few microseconds at most.
	IsRDMA bool
}

// Here returns this host's ports.
func Here() []Device { return read(os.DirFS("/sys/class"), ethernetFirmware) }

// slowRDMA matches the devices that have RDMA's interface but times like TCP's:
// those made in software, and the clouds'.
var slowRDMA = regexp.MustCompile(`^(rxe|siw|efa|rdmap|erdma)`)

// read takes the folder of device classes, and a function that returns an Ethernet interface's firmware.
func read(classes fs.FS, firmwareOf func(name string) string) []Device {
	text := func(folder, name string) string {
		data, _ := fs.ReadFile(classes, path.Join(folder, name)) // not every driver offers every file
		return strings.TrimSpace(string(data))
	}
	var found []Device
	ports, _ := fs.Glob(classes, "infiniband/*/ports/*")
	for _, port := range ports {
		card := path.Dir(path.Dir(port))
		if strings.HasSuffix(text(port, "state"), "ACTIVE") { // such as "4: ACTIVE"
			found = append(found, Device{
				Name:     path.Base(card) + ":" + path.Base(port),
				Rate:     text(port, "rate"),
				Firmware: text(card, "fw_ver"),
				IsRDMA:   !slowRDMA.MatchString(path.Base(card)),
			})
		}
	}
	// Bridges, tunnels and loopback have no device.
	cards, _ := fs.Glob(classes, "net/*/device")
	for _, card := range cards {
		folder := path.Dir(card)
		const ethernet = "1" // IP over InfiniBand would repeat a port from above
		if text(folder, "operstate") != "up" || text(folder, "type") != ethernet {
			continue
		}
		device := Device{Name: path.Base(folder), Firmware: firmwareOf(path.Base(folder))}
		if megabits, _ := strconv.Atoi(text(folder, "speed")); megabits > 0 {
			device.Rate = fmt.Sprintf("%g Gb/sec", float64(megabits)/1000)
		}
		found = append(found, device)
	}
	return found
}

// Group lists each state of a device once, with the hosts that have it so: by name, and the commonest first.
func Group(byHost map[string][]Device) []provenance.Device {
	hostsOf := map[Device][]string{}
	for _, host := range slices.SortedFunc(maps.Keys(byHost), schema.CompareNames) {
		for _, device := range byHost[host] {
			hostsOf[device] = append(hostsOf[device], host)
		}
	}
	states := slices.SortedFunc(maps.Keys(hostsOf), func(a, b Device) int {
		return cmp.Or(
			strings.Compare(a.Name, b.Name),
			len(hostsOf[b])-len(hostsOf[a]),
			schema.CompareNames(hostsOf[a][0], hostsOf[b][0]),
		)
	})
	var groups []provenance.Device
	for _, d := range states {
		hosts := topology.Compress(hostsOf[d])
		groups = append(groups, provenance.Device{Name: d.Name, Rate: d.Rate, Firmware: d.Firmware, Hosts: hosts})
	}
	return groups
}
