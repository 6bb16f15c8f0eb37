package hierarchy

import (
	"cmp"

	"github.com/pongfit/pongfit/internal/labels"
	"github.com/pongfit/pongfit/internal/ops"
	"github.com/pongfit/pongfit/internal/schema"
	"github.com/pongfit/pongfit/internal/topology"
	"github.com/pongfit/pongfit/models"
	"github.com/pongfit/pongfit/table"
)

// Unclassed is the class of the pairs that no hierarchy has placed, taken together.
const Unclassed = "unclassed"

// OnlyClasses passes on the models of classes from a stream of all models in table order. Where pairs have no class,
// because they are too few or unnamed, it pools them, so that no cluster or variant drops out of a list of classes.
type OnlyClasses struct {
	Each func(*table.Model) error

	scope   table.Key
	kinds   []*pairsOfKind // of the scope
	waiting []table.Model  // pooled models, held back until they are known not to be the only result
	given   int
	seen    labels.Settings
	listed  labels.Settings
}

// pairsOfKind is an even sample of the models that one class could stand for.
type pairsOfKind struct {
	id       kindID
	hasClass bool
	sample   []*table.Model
	count    int
	stride   int
}

type kindID struct {
	key        table.Key
	model      string
	withinNode bool
}

// mostSampled bounds a kind's sample.
const mostSampled = 512

// Add takes in a model.
func (o *OnlyClasses) Add(m *table.Model) error {
	if o.seen == nil {
		o.seen, o.listed = labels.Settings{}, labels.Settings{}
	}
	if scope := schema.Scope(&m.Key); scope != o.scope {
		if err := o.endScope(); err != nil {
			return err
		}
		o.scope = scope
	}
	o.seen.Add(&m.Key)
	if m.Class != "" {
		o.kindOf(m, m.Class == topology.Class(0)).hasClass = true
		return o.give(m)
	}
	traits := ops.Of(m.Op)
	isLoneStream := traits.Rate && traits.Pairwise && !traits.Loaded
	if m.Status != table.Failed && (models.IsOneWay(m) || isLoneStream) {
		o.kindOf(m, m.SrcHost != "" && m.SrcHost == m.DstHost).offer(m)
	}
	return nil
}

func (o *OnlyClasses) kindOf(m *table.Model, withinNode bool) *pairsOfKind {
	id := kindID{schema.Kind(&m.Key), m.Name, withinNode}
	if ops.IsRate(&m.Key) { // it depends on the window
		id.key.Msgs = m.Msgs
	}
	for _, kind := range o.kinds {
		if kind.id == id {
			return kind
		}
	}
	o.kinds = append(o.kinds, &pairsOfKind{id: id, stride: 1})
	return o.kinds[len(o.kinds)-1]
}

func (k *pairsOfKind) offer(m *table.Model) {
	if k.count%k.stride == 0 {
		k.sample = append(k.sample, new(*m))
	}
	k.count++
	if len(k.sample) < mostSampled {
		return
	}
	for i := range mostSampled / 2 {
		k.sample[i] = k.sample[2*i]
	}
	k.sample, k.stride = k.sample[:mostSampled/2], 2*k.stride
}

func (o *OnlyClasses) endScope() error {
	for _, kind := range o.kinds {
		if kind.hasClass {
			continue
		}
		class := Unclassed
		if kind.id.withinNode {
			class = topology.Class(0)
		}
		pooled, err := models.Pool(class, kind.sample)
		if err != nil {
			return err
		}
		o.waiting = append(o.waiting, pooled)
	}
	o.kinds = nil
	if o.given+len(o.waiting) < 2 {
		return nil
	}
	return o.flush()
}

// give passes on a model, after any that wait.
func (o *OnlyClasses) give(m *table.Model) error {
	o.waiting = append(o.waiting, *m)
	return o.flush()
}

func (o *OnlyClasses) flush() error {
	for i := range o.waiting {
		o.given++
		o.listed.Add(&o.waiting[i].Key)
		if err := o.Each(&o.waiting[i]); err != nil {
			return err
		}
	}
	o.waiting = nil
	return nil
}

// Finish ends the stream. It returns how many models were passed on: none, if a single pooled one would be all.
// It also names the clusters and labels that have nothing to make a class of.
func (o *OnlyClasses) Finish() (given int, leftOut []string, err error) {
	err = o.endScope()
	for _, setting := range o.seen.Sorted() {
		if !o.listed[setting] {
			leftOut = append(leftOut, cmp.Or(labels.DescribeSetting(&setting), "the rows without cluster or label"))
		}
	}
	return o.given, leftOut, err
}
