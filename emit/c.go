package emit

import "slices"

func emitC(src Source, o *Options) ([]File, error) {
	n, err := networkOf(src, o)
	if err != nil {
		return nil, err
	}
	type entry struct {
		*fit
		First int // of its segments
	}
	var pairs []entry
	segments := 0
	for _, f := range n.Fits {
		pairs, segments = append(pairs, entry{f, segments}), segments+len(f.Curve)
	}
	r := routeOf(n.Chosen.Curve, o)
	ladder := factorsOf(n.Chosen.Curve, r, 0)
	slices.Reverse(ladder)
	return []File{fromTemplate("", "model.c.tmpl", map[string]any{
		"Account": account(src, n.Chosen), "Expression": expression(n.Chosen.Curve),
		"Route": r, "Ladder": ladder, "Nodes": n.Nodes, "Pairs": pairs,
	})}, nil
}
