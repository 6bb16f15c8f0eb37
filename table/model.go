package table

import "math"

// Values of Model.Status.
const (
	Fitted = "ok"
	Failed = "failed" // Warning says why, and there are no parameters
)

// Model is one fit. It is stored as a row per parameter.
type Model struct {
	Key          // unknown in the columns the fit spans
	Class string // set in the fit of a class of pairs, whose hosts are unknown
	Name  string // hockney, piecewise, ...

	Params []Param

	MinSize, MaxSize Int     // the sizes measured; beyond them the model extrapolates
	NOutliers        Int     // samples left out, by cleaning or by the fit
	RelErr           float64 // median relative error at sizes held out of the fit
	Status           string
	Warning          string
}

// Label names the model's class or pair for people.
func (m *Model) Label() string {
	if m.Class != "" {
		return "class " + m.Class
	}
	return m.Key.Label()
}

// Value returns the first parameter of a name, or NaN.
func (m *Model) Value(name string) float64 {
	for _, p := range m.Params {
		if p.Name == name {
			return p.Value
		}
	}
	return math.NaN()
}

// Param is one fitted value, for sizes from SizeLo up to but excluding SizeHi.
// An unknown bound is no bound.
type Param struct {
	Name           string
	SizeLo, SizeHi Int
	Value          float64
	Unit           string
	CILo, CIHi     float64 // a 95% interval, unless the model states another level
	NPoints        Int
}
