package rail

import (
	"testing"
	"testing/fstest"
)

// host has two InfiniBand cards, of which the second also has the interface ib1, and an Ethernet card.
func host(words0, words1, ethernetBytes string) Host {
	return Host{fstest.MapFS{
		"infiniband/mlx5_0/ports/1/counters/port_xmit_data": {Data: []byte(words0)},
		"infiniband/mlx5_1/ports/1/counters/port_xmit_data": {Data: []byte(words1)},
		"infiniband/mlx5_1/device/net/ib1/mtu":              {},
		"net/ib1/statistics/tx_bytes":                       {Data: []byte("0\n")},
		"net/eth0/statistics/tx_bytes":                      {Data: []byte(ethernetBytes)},
	}}
}

func TestTheCarrierIsThePortWhoseCounterMoved(t *testing.T) {
	before := host("7\n", "7\n", "7\n").Sent()
	for _, c := range []struct {
		after        Host
		device, want string
	}{
		{host("257", "7", "50"), "mlx5_0", "mlx5_0"},
		{host("257", "7", "5000"), "mlx5_0:1", "mlx5_0:1"},
		{host("7", "257", "7"), "mlx5_0", "mlx5_1:1"},
		{host("132", "132", "7"), "mlx5_0", "mlx5_1:1"},
		{host("7", "7", "1100"), "mlx5_0", "eth0"},
		{host("7", "257", "7"), "ib1", "ib1"},
		{host("7", "7", "7"), "eth0", ""},
	} {
		if got := c.after.Carrier(c.device, before, 1000); got != c.want {
			t.Errorf("%s: %q, want %q", c.device, got, c.want)
		}
	}
}

func TestUCXGetsAPortForACard(t *testing.T) {
	h := host("", "", "")
	for device, want := range map[string]string{"mlx5_1": "mlx5_1:1", "mlx5_1:1": "mlx5_1:1", "eth0": "eth0"} {
		if got := h.Settings(device)["UCX_NET_DEVICES"]; got != want || h.Check(device) != nil {
			t.Errorf("%s: %s, %v", device, got, h.Check(device))
		}
	}
	if h.Check("mlx5_1:2") == nil || h.Check("eth1") == nil {
		t.Error("a device that is not there was taken")
	}
}
