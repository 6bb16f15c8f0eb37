package tuning

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
)

// Tree is one of MPICH's decision trees. Its conditions are tried in order, so it cannot be a map.
type Tree []Branch

// Branch is a condition with what follows if it holds, or a leaf such as "algorithm=MPIR_Bcast_intra_binomial".
type Branch struct {
	Key  string
	Then Tree
}

// deepestTree is far deeper than any of MPICH's.
const deepestTree = 64

// ParseTree reads a tree from JSON whose values are all objects.
func ParseTree(text string) (Tree, error) {
	tree, err := readTree(json.NewDecoder(strings.NewReader(text)), deepestTree)
	if err != nil {
		return nil, fmt.Errorf("the library's tuning tree cannot be read: %w", err)
	}
	return tree, nil
}

func readTree(d *json.Decoder, depthLeft int) (tree Tree, err error) {
	opening, err := d.Token()
	if err != nil {
		return nil, err
	}
	if opening != json.Delim('{') || depthLeft == 0 {
		return nil, errors.New("it is no tree of objects")
	}
	for d.More() {
		token, err := d.Token()
		if err != nil {
			return nil, err
		}
		key, _ := token.(string) // the decoder allows no other key
		then, err := readTree(d, depthLeft-1)
		if err != nil {
			return nil, err
		}
		tree = append(tree, Branch{key, then})
	}
	_, err = d.Token()
	return tree, err
}

// String returns the tree as indented JSON.
func (t Tree) String() string {
	var text strings.Builder
	t.write(&text, "\n")
	return text.String() + "\n"
}

func (t Tree) write(text *strings.Builder, newline string) {
	text.WriteString("{")
	for i, branch := range t {
		if i > 0 {
			text.WriteString(",")
		}
		text.WriteString(newline + " ")
		var key strings.Builder
		encoder := json.NewEncoder(&key)
		encoder.SetEscapeHTML(false)
		_ = encoder.Encode(branch.Key) // any string can be encoded
		text.WriteString(strings.TrimSpace(key.String()) + ": ")
		branch.Then.write(text, newline+" ")
	}
	if len(t) > 0 {
		text.WriteString(newline)
	}
	text.WriteString("}")
}

// At returns the subtree at the end of some keys, so that it can be replaced, or nil.
func (t *Tree) At(keys ...string) *Tree {
	if len(keys) == 0 {
		return t
	}
	for i := range *t {
		if (*t)[i].Key == keys[0] {
			return (*t)[i].Then.At(keys[1:]...)
		}
	}
	return nil
}

// Otherwise returns the leaf that is reached when no condition holds but the last of each list.
func (t Tree) Otherwise() Tree {
	for len(t) > 0 && !strings.HasPrefix(t[0].Key, "algorithm=") && !strings.HasPrefix(t[0].Key, "composition=") {
		t = t[len(t)-1].Then
	}
	return t
}
