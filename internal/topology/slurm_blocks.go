package topology

import (
	"cmp"
	"fmt"
	"slices"
)

// largerBlocks returns the blocks that Slurm makes of neighbours in a file's list: a size of four times the first
// joins each four. A block without nodes keeps its place in the list.
func largerBlocks(blocks []*netSwitch, sizes []int) (joined [][]string, err error) {
	var names []string
	for _, block := range blocks {
		names = append(names, block.name)
	}
	for i, size := range sizes {
		if size <= 0 || size%sizes[0] != 0 || i > 0 && size%sizes[i-1] != 0 || i >= maxLevels {
			return nil, fmt.Errorf("the block sizes %v are not up to %d numbers of which each is a multiple "+
				"of the one before; write them as in 18,36,72", sizes[:i+1], maxLevels)
		}
		joined = slices.AppendSeq(joined, slices.Chunk(names, size/sizes[0]))
	}
	return joined, nil
}

// nestBlocks returns a switch for each list of blocks, which stands above the shorter lists of the same blocks.
func nestBlocks(joined [][]string, line int) (above []*netSwitch) {
	slices.SortStableFunc(joined, func(a, b []string) int { return cmp.Compare(len(a), len(b)) })
	highest := map[string]string{}
	for _, blocks := range joined {
		var children []string
		for _, block := range blocks {
			children = append(children, cmp.Or(highest[block], block))
		}
		children = slices.Compact(children)
		if len(children) < 2 {
			continue
		}
		s := &netSwitch{name: blocks[0] + ".." + blocks[len(blocks)-1], line: line, switches: children}
		for _, block := range blocks {
			highest[block] = s.name
		}
		above = append(above, s)
	}
	return above
}
