package topology

import (
	"fmt"
	"strings"
	"testing"
)

// levels writes a tree's groups, such as "s1(a b) s2(c) / all(a b c)".
func levels(tree *Tree) string {
	var all []string
	for level := range tree.Levels {
		names, of := tree.Groups(level + 1)
		members := make([][]string, len(names))
		for h, group := range of {
			members[group] = append(members[group], tree.Hosts[h])
		}
		for g := range names {
			names[g] += "(" + Compress(members[g]) + ")"
		}
		all = append(all, strings.Join(names, " "))
	}
	return strings.Join(all, " / ")
}

const treeYAML = `# two topologies
- topology: anywhere
  flat: true
- topology: fabric
  cluster_default: true
  tree:
    switches:
      - {switch: top, children: "s[1-2]"}
      - switch: s1
        nodes: n[1-2]
      - switch: s2
        nodes: n3, n4
      - switch: spare
`

const blockYAML = `- topology: racks
  block:
    block_sizes: [2, 4]
    blocks:
      - block: b1
        nodes: n[1-2]
      - block: spare
      - block: b2
        nodes: n[3-4]
`

// discovered writes ibnetdiscover's output. Each switch is "description=far end,far end",
// where a far end is another switch's place in the list, or the description of an adapter.
func discovered(switches ...string) string {
	out := "ibwarn: a message\n#\n# Topology file: generated on Mon Feb  2 02:40:00 2026\n#\n"
	for i, s := range switches {
		description, ends, _ := strings.Cut(s, "=")
		out += fmt.Sprintf("\nvendid=0x2c9\nSwitch\t36 \"S-%04x\"\t\t# %q base port 0 lid 1 lmc 0\n", i, description)
		for port, end := range strings.Split(ends, ",") {
			if len(end) == 1 {
				out += fmt.Sprintf("[%d][ext 4]\t\"S-000%s\"[1]\n", port+1, end)
			} else {
				out += fmt.Sprintf("[%d]\t\"H-%x%x\"[1](b1) \t\t# %q lid 9 4xEDR\n", port+1, i, port, end)
			}
		}
	}
	return out + "\nCa\t1 \"H-00\"\t\t# \"n1 mlx5_0\"\n[1](b1) \t\"S-0000\"[1]\t\t# lid 9 lmc 0 \"a\" lid 1 4xEDR\n"
}

const portsReport = `SW     1  1 0x00a1 4x EDR - CA    11  1 0x00b1 ( 'a' - 'n1 mlx5_0' )
SW     1  2 0x00a1 4x EDR - CA    12  1 0x00b2 ( 'a' - 'n2 mlx5_0' )
SW     1  3 0x00a1 4x EDR - SW     2  3 0x00a2 ( 'a' - 'b' )
SW     1  4 0x00a1 4x SDR                                    'a'
SW     2  1 0x00a2 4x EDR - CA    13  1 0x00b3 ( 'b' - 'n3 mlx5_0' )
CA    13  1 0x00b3 4x EDR - SW     2  1 0x00a2 ( 'n3 mlx5_0' - 'b' )
`

func TestTopologyFiles(t *testing.T) {
	const sharp, unnamed = "Mellanox Technologies Aggregation Node", "MT4123 ConnectX6 Mellanox Technologies"
	for _, c := range []struct{ name, content, want string }{
		{"a tree", treeYAML, "s1(n[1-2]) s2(n[3-4]) / top(n[1-4])"},
		{"blocks", blockYAML, "b1(n[1-2]) b2(n[3-4]) / all(n[1-4])"},
		{"--ports", portsReport, "a(n[1-2]) b(n3) / all(n[1-3])"},
		{
			"two spines, and adapters that name no host",
			discovered("MF0;a:MQM8700/U1=n1 mlx5_0,n2 HCA-1,localhost HCA-1,2,3,"+sharp+","+unnamed,
				"b=n3,n4,localhost HCA-1,2,3,"+sharp+","+unnamed, "x=0,1,"+sharp, "y=0,1"),
			"a(n[1-2]) b(n[3-4]) / x(n[1-4])",
		},
		{
			"switches of one description",
			discovered("SwitchX=n1,n2,2", "SwitchX=n3,n4,2", "SwitchX=0,1"),
			"S-0000(n[1-2]) S-0001(n[3-4]) / S-0002(n[1-4])",
		},
		{
			"two rails, and n1 off one of them",
			discovered("a1=n2,n3,4", "a2=n1,n2,n3,4", "b1=n4,n5,4", "b2=n4,n5,4", "x=0,1,2,3"),
			"a1(n[1-3]) b1(n[4-5]) / x(n[1-5])",
		},
		{
			"a server on two racks",
			discovered("a=n1,n2,n9,2", "b=n3,n4,n9,2", "x=0,1"),
			"a(n[1-2,9]) b(n[3-4]) / x(n[1-4,9])",
		},
		{
			"servers on a spine and on the core, and a leaf with one host",
			discovered("a=n1,n2,n3,4", "b=n4,n5,n6,4", "c=n7,n8,n9,5", "d=n10,5", "p=0,1,6,n11", "q=2,3,6", "z=4,5,n12"),
			"a(n[1-3]) b(n[4-6]) c(n[7-9]) d(n10) n11(n11) n12(n12) / p(n[1-6,11]) q(n[7-10]) n12(n12) / z(n[1-12])",
		},
	} {
		for _, content := range []string{c.content, "\ufeff" + strings.ReplaceAll(c.content, "\n", "\r\n")} {
			tree, err := Parse("f", []byte(content))
			if err != nil {
				t.Errorf("%s: %v", c.name, err)
			} else if got := levels(tree); got != c.want {
				t.Errorf("%s: %s, want %s", c.name, got, c.want)
			}
		}
	}
}

func TestFaultyYAMLAndCablingAreNamed(t *testing.T) {
	whole := discovered("a=n1,n2,1", "b=n3,n4,0")
	for _, c := range []struct{ content, want string }{
		{strings.Replace(treeYAML, "default: true", "default: false", 1), "(anywhere, fabric) is the default"},
		{"- topology: t\n  flat: true\n", `"t", has no switches or blocks`},
		{"topology: t\n", "line 1: unexpected map; a topology.yaml is a list"},
		{strings.Replace(treeYAML, "n[1-2]", "[n1, n2]", 1), "f:9: line 10: unexpected seq"},
		{strings.Replace(treeYAML, "n[1-2]", "n[2-1]", 1), `f:9: "n[2-1]"`},
		{strings.Replace(treeYAML, "nodes: n3", "node: n3", 1), "f:11: an entry needs"},
		{strings.Replace(treeYAML, "s[1-2]", "s[1-3]", 1), `f:8: the file has no switch "s3"`},
		{whole[:strings.LastIndex(whole, "vendid")], "f:10: the switch S-0001 is cabled here and has no record"},
		{whole[:strings.Index(whole, "n4")+1], "f:15: this port's line is not whole"},
		{discovered("a=localhost HCA-1,localhost HCA-1"), "rdma-ndd"},
	} {
		if _, err := Parse("f", []byte(c.content)); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%v, want %s", err, c.want)
		}
	}
}

func fuzzParse(f *testing.F, seeds ...string) {
	for _, seed := range seeds {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, content string) {
		if tree, err := Parse("f", []byte(content)); err == nil && !tree.IsSound() {
			t.Fatal(tree)
		}
	})
}

func FuzzSlurmYAML(f *testing.F) { fuzzParse(f, treeYAML, blockYAML) }

func FuzzIBNetDiscover(f *testing.F) {
	fuzzParse(f, portsReport, discovered("a=n1,n2,n9,2", "b=n3,n4,n9,2", "x=0,1,n5"))
}
