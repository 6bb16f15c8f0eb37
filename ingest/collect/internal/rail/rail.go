// Package rail confines MPI to one network device, and checks that it keeps to it.
package rail

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"strconv"
	"strings"
)

// Label is the name of the label that a rail's samples get.
const Label = "rail"

// Host is a machine's folder of device classes.
type Host struct{ Classes fs.FS }

// Here returns this machine.
func Here() Host { return Host{os.DirFS("/sys/class")} }

// port returns the name under which a device has a counter: mlx5_0:1 for mlx5_0, and eth0 for eth0.
func (h Host) port(device string) (name string, isRDMA bool) {
	card, _, hasPort := strings.Cut(device, ":")
	if _, err := fs.Stat(h.Classes, path.Join("infiniband", card)); err != nil {
		return device, false
	}
	if hasPort {
		return device, true
	}
	return device + ":1", true
}

// Settings returns the variables that confine each library to a device. They are read when MPI starts.
func (h Host) Settings(device string) map[string]string {
	port, isRDMA := h.port(device)
	settings := map[string]string{"UCX_NET_DEVICES": port, "UCX_MAX_RNDV_RAILS": "1"}
	card, _, _ := strings.Cut(port, ":")
	switch {
	case strings.HasPrefix(device, "cxi"):
		return map[string]string{"FI_CXI_DEVICE_NAME": device}
	case isRDMA:
		settings["OMPI_MCA_btl_openib_if_include"], settings["FI_VERBS_DEVICE_NAME"] = port, card
	default:
		for _, name := range []string{"OMPI_MCA_btl_tcp_if_include", "FI_TCP_IFACE", "FI_SOCKETS_IFACE", "FI_VERBS_IFACE"} {
			settings[name] = device
		}
	}
	return settings
}

// Check fails if the host has no such device.
func (h Host) Check(device string) error {
	port, _ := h.port(device)
	card, number, _ := strings.Cut(port, ":")
	for _, folder := range []string{"net/" + device, "cxi/" + device, "infiniband/" + card + "/ports/" + number} {
		if _, err := fs.Stat(h.Classes, folder); err == nil {
			return nil
		}
	}
	return fmt.Errorf("it has no network device %q; ibstat and ip link list those that it has", device)
}

// Sent returns the bytes that each port has sent so far, where Linux counts them.
func (h Host) Sent() map[string]int64 {
	sent := map[string]int64{}
	read := func(file string) int64 {
		data, _ := fs.ReadFile(h.Classes, file) // one that cannot be read counts nothing
		n, _ := strconv.ParseInt(strings.TrimSpace(string(data)), 10, 64)
		return n
	}
	files, _ := fs.Glob(h.Classes, "net/*/statistics/tx_bytes")
	for _, file := range files {
		sent[strings.Split(file, "/")[1]] = read(file)
	}
	files, _ = fs.Glob(h.Classes, "infiniband/*/ports/*/counters/port_xmit_data")
	for _, file := range files {
		parts := strings.Split(file, "/")
		sent[parts[1]+":"+parts[3]] = 4 * read(file) // it counts words
	}
	return sent
}

// Carrier returns the port through which so many bytes have left since some counts were taken. That is the device
// itself if it or its own card sent them, and "" if no counter shows them.
func (h Host) Carrier(device string, before map[string]int64, bytes int64) string {
	own, _ := h.port(device)
	carrier, most := "", bytes/4 // a library may split them over several
	for port, count := range h.Sent() {
		sent := count - before[port]
		if sent >= bytes*9/10 && (port == own || h.isOneCard(own, port)) {
			return device
		}
		if sent > most && port != own && port != "lo" {
			carrier, most = port, sent
		}
	}
	return carrier
}

// isOneCard reports whether an interface belongs to an RDMA port's card, whose traffic it does not count.
func (h Host) isOneCard(netInterface, port string) bool {
	card, _, _ := strings.Cut(port, ":")
	_, err := fs.Stat(h.Classes, path.Join("infiniband", card, "device", "net", netInterface))
	return err == nil
}
