package tuning

import (
	"reflect"
	"testing"
)

func FuzzParseTree(f *testing.F) {
	f.Add(`{"collective=bcast":{"comm_size<8":{"algorithm=a":{}},"comm_size=any":{"algorithm=b":{}}}}`)
	f.Add(`{"a":[1]}`)
	f.Fuzz(func(t *testing.T, text string) {
		tree, err := ParseTree(text)
		if err != nil {
			return
		}
		tree.Otherwise()
		again, err := ParseTree(tree.String())
		if err != nil || !reflect.DeepEqual(tree, again) {
			t.Errorf("%q comes back as %q (%v)", text, again, err)
		}
	})
}
