package predict

import (
	"fmt"
	"maps"
	"slices"

	"github.com/pongfit/pongfit/internal/labels"
	"github.com/pongfit/pongfit/internal/ops"
	"github.com/pongfit/pongfit/internal/schema"
	"github.com/pongfit/pongfit/internal/text"
	"github.com/pongfit/pongfit/table"
)

// settings returns the clusters and labels with which the network was measured, and those of the kernels.
func (d *Data) settings() (network, compute labels.Settings) {
	network, compute = labels.Settings{}, labels.Settings{}
	maps.Copy(network, d.network)
	for i := range d.Models {
		network.Add(&d.Models[i].Key)
	}
	for i := range d.Kernels {
		compute.Add(&d.Kernels[i].Key)
	}
	for i := range d.Messages {
		if k := &d.Messages[i].Key; ops.Of(k.Op).Compute {
			compute.Add(k)
		} else {
			network.Add(k)
		}
	}
	return network, compute
}

// setting returns the cluster and labels of the machine. The network must have been measured in one setting, and the
// kernels in one that does not contradict it: a label such as the rail need not be on runs that use no network.
func (d *Data) setting() (table.Key, error) {
	ofNetwork, ofKernels := d.settings()
	network, err := preferNamed(ofNetwork).Only("a prediction")
	if err != nil {
		return network, err
	}
	compute, err := preferNamed(ofKernels).Only("a prediction")
	if err != nil || len(ofNetwork) == 0 {
		return compute, err
	}
	if contradicts(&network, &compute) {
		return network, fmt.Errorf("the network was measured with %s, and the kernels with %s; "+
			"name runs of one kind with --from", labels.DescribeSetting(&network), labels.DescribeSetting(&compute))
	}
	return network, nil
}

// preferNamed lets rows without a cluster, such as a benchmark's log gives, go with those of a named one.
func preferNamed(settings labels.Settings) labels.Settings {
	named := maps.Clone(settings)
	for setting := range settings {
		if setting.Cluster != "" {
			delete(named, schema.AcrossClusters.Of(&setting))
		}
	}
	return named
}

func contradicts(a, b *table.Key) bool {
	return a.Cluster != "" && b.Cluster != "" && a.Cluster != b.Cluster || labels.Conflict(a.Labels, b.Labels) != ""
}

// isOf reports whether a row belongs to a setting that preferNamed has kept.
func isOf(k, setting *table.Key) bool {
	return k.Labels == setting.Labels && (k.Cluster == "" || k.Cluster == setting.Cluster)
}

// closestTo returns the setting of a measured program that goes with a machine's:
// the only one, or the only one that does not contradict it, or the one with the same labels.
func closestTo(machine table.Key, settings labels.Settings) (table.Key, error) {
	candidates := preferNamed(settings).Sorted()
	for _, isUnsuited := range []func(table.Key) bool{
		func(k table.Key) bool { return contradicts(&k, &machine) },
		func(k table.Key) bool { return k.Labels != machine.Labels },
	} {
		suited := slices.DeleteFunc(slices.Clone(candidates), isUnsuited)
		if len(suited) > 0 {
			candidates = suited
		}
	}
	if len(candidates) == 1 {
		return candidates[0], nil
	}
	var names []string
	for _, k := range candidates {
		names = append(names, "("+labels.DescribeSetting(&k)+")")
	}
	return table.Key{}, fmt.Errorf("the program was measured in several settings, %s, and the machine's labels "+
		"do not say which is meant; name the runs of one with --against", text.Few(names))
}
