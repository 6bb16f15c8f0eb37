package emit

import (
	"cmp"
	"fmt"
	"io"
	"slices"
)

// cCurve is a fit's place in the table of segments.
type cCurve struct {
	*fit
	First int
}

func emitC(src Source, o *Options) ([]File, error) {
	if !o.Distribution {
		return emitModelInC(src, o)
	}
	sampler, setting, err := samplerFile(src, o)
	if err != nil {
		return nil, err
	}
	model, err := emitModelInC(oneSetting{src, setting}, o)
	if err != nil { // histograms alone, collectives and single sizes have no model of a pair
		return []File{sampler}, nil
	}
	return []File{{"", func(w io.Writer) error {
		err := model[0].Write(w)
		fmt.Fprintln(w)
		return cmp.Or(err, sampler.Write(w))
	}}}, nil
}

func emitModelInC(src Source, o *Options) ([]File, error) {
	all, err := modelsOfOneKind(src, o)
	if err != nil {
		return nil, err
	}
	if all[0].Name == "bsp" {
		return emitBSPInC(src, all, o)
	}
	n, err := classifiedNetwork(src, all, o)
	if err != nil {
		return nil, err
	}
	var curves []cCurve
	segments := 0
	for _, f := range slices.Concat(n.Fits, n.Classes) {
		if f == nil {
			f = &fit{} // a class that was not measured has no segments
		}
		curves, segments = append(curves, cCurve{f, segments}), segments+len(f.Curve)
	}
	var groups [][]int // by level, then node
	for level := 1; level < len(n.Classes); level++ {
		_, of := n.Tree.Groups(level)
		groups = append(groups, of)
	}
	r := routeOf(n.Chosen.Curve, o)
	ladder := factorsOf(n.Chosen.Curve, r, 0)
	slices.Reverse(ladder)
	return []File{fromTemplate("", "model.c.tmpl", map[string]any{
		"Account": account(src, n.Chosen), "Expression": expression(n.Chosen.Curve), "Route": r, "Ladder": ladder,
		"Nodes": n.Nodes, "Curves": curves, "Pairs": curves[:len(n.Fits)], "Classes": curves[len(n.Fits):], "Groups": groups,
	})}, nil
}
