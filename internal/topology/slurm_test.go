package topology

import (
	"reflect"
	"strings"
	"testing"
)

const fatTree = "\ufeff# leaves\r\nSwitchName=s1 Nodes=n[08-10] LinkSpeed=100\r\nswitchname = s2 nodes=r[1-2]c[1,3],\\\r\nlogin # and more\r\n" +
	"SwitchName=s3 Nodes=lone\nSwitchName=spine1 Switches=s[1-2]\nSwitchName=spine2 Switches=s[1-2]\nSwitchName=root Switches=spine[1-2],s3\nSwitchName=over Switches=root\n"

func TestSlurmTopology(t *testing.T) {
	tree, err := Parse("f", []byte(fatTree))
	if err != nil {
		t.Fatal(err)
	}
	if got := strings.Join(tree.Hosts, " "); got != "login lone n08 n09 n10 r1c1 r1c3 r2c1 r2c3" || len(tree.Levels) != 3 {
		t.Fatalf("%s in %v", got, tree.Levels)
	}
	tree, strangers := tree.Including([]string{"n09.example.org", "new"})
	for pair, want := range map[[2]string]int{{"n08", "n09.example.org"}: 1, {"login", "r2c3"}: 1, {"n10", "login"}: 2, {"lone", "n08"}: 3, {"new", "n08"}: 3} {
		a, _ := tree.Index(pair[0])
		b, _ := tree.Index(pair[1])
		if got := tree.Level(a, b); got != want || len(strangers) != 1 {
			t.Errorf("%v is at level %d, want %d; strangers %v", pair, got, want, strangers)
		}
	}
	if back, ok := FromRows(tree.Rows("", "", true)); !ok || !reflect.DeepEqual(back, tree) {
		t.Errorf("%v came back as %v", tree, back)
	}
}

func TestFaultyTopologiesAreNamedByLine(t *testing.T) {
	for conf, want := range map[string]string{
		"":                                           "names no switch",
		"NodeName=n1":                                `f:1: "NodeName=n1" is not part`,
		"\nSwitchName=a Nodes=n[1-":                  "f:2: \"n[1-\" has unmatched",
		"SwitchName=a Nodes=n[9-1]":                  "not two numbers in order",
		"SwitchName=a Nodes=n[0-9999999999]":         "more than 1000000",
		"SwitchName=a Switches=b":                    `f:1: the file has no switch "b"`,
		"SwitchName=a Switches=a":                    "below itself",
		"SwitchName=a":                               "either Nodes= or Switches=",
		"Include /etc/slurm/more.conf":               "f:1: pongfit does not follow Include; save",
		"BlockName=a Nodes=x\nBlockSizes=2,3":        "f:2: the block sizes [2 3] are not",
		"BlockSizes=0\nBlockName=a Nodes=x":          "f:1: the block sizes [0] are not",
		"BlockSizes=4k":                              `f:1: "4k" is not a block size`,
		"SwitchName=a Nodes=x\nSwitchName=a Nodes=y": "also on line 1",
	} {
		if _, err := Parse("f", []byte(conf)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: %v, want %s", conf, err, want)
		}
	}
}

func FuzzSlurm(f *testing.F) {
	f.Add(fatTree)
	f.Add("BlockName=b1 Nodes=a[1-4]\nBlockName=b2 Nodes=b1\nBlockSizes=4")
	f.Fuzz(func(t *testing.T, conf string) {
		if tree, err := Parse("f", []byte(conf)); err == nil && !tree.IsSound() {
			t.Fatal(tree)
		}
	})
}

func TestBlocksNestByTheirSizesAndRingsAreGroups(t *testing.T) {
	const five = "BlockName=b1 Nodes=n1,n2\nBlockName=b2 Nodes=n3,n4\nBlockName=b3 Nodes=n5,n6\n" +
		"BlockName=b4 Nodes=n7,n8\nBlockName=b5 Nodes=n9\n"
	const nested = "b1(n[1-2]) b2(n[3-4]) b3(n[5-6]) b4(n[7-8]) b5(n9) / b1..b2(n[1-4]) b3..b4(n[5-8]) b5(n9) / " +
		"b1..b4(n[1-8]) b5(n9) / all(n[1-9])"
	const shown = "AggregatedBlock=b[1-4] BlockIndex=7 Nodes=n[1-8] BlockSize=8\n" +
		"AggregatedBlock=b[1-2] BlockIndex=5 Nodes=n[1-4] BlockSize=4\nAggregatedBlock=b[3-4] Nodes=n[5-8]\n"
	const withSpare = "b1(n[1-2]) b2(n[3-4]) b3(n[5-6]) / b1..spare(n[1-2]) b2..b3(n[3-6]) / all(n[1-6])"
	const rings = "r0(n[1-2]) r1(n[3-4]) / all(n[1-4])"
	for _, c := range []struct{ content, want string }{
		{five + "BlockSizes=2,4,8", nested},
		{five + shown, nested},
		{
			"BlockSizes=2,4\nBlockName=b1 Nodes=n[1-2]\nBlockName=spare\nBlockName=b2 Nodes=n[3-4]\nBlockName=b3 Nodes=n[5-6]",
			withSpare,
		},
		{blockYAML + "      - block: b3\n        nodes: n[5-6]\n", withSpare},
		{"RingName=r0 Nodes=n[1-2]\nRingName=r1 Nodes=n[3-4]", rings},
		{"- topology: t\n  ring:\n    rings:\n    - {ring: r0, nodes: 'n1,n2'}\n    - {ring: r1, nodes: 'n3,n4'}", rings},
	} {
		tree, err := Parse("f", []byte(c.content))
		if err != nil {
			t.Errorf("%q: %v", c.content, err)
		} else if got := levels(tree); got != c.want {
			t.Errorf("%q: %s, want %s", c.content, got, c.want)
		}
	}
}
