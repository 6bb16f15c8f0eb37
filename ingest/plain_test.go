package ingest

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/pongfit/pongfit/internal/labels"
	"github.com/pongfit/pongfit/internal/testkit"
	"github.com/pongfit/pongfit/table"
)

func TestMain(m *testing.M) { testkit.Seeded(m) }

func TestNoColumnIsPooledInSilence(t *testing.T) {
	checkReadings(t, map[string]reading{
		"a text": {
			content: "mpi,size,time_us\nompi,8,1\nmpich,8,3\n",
			want:    "1 pingpong half_rtt {mpi=ompi}: 8=1\n1 pingpong half_rtt {mpi=mpich}: 8=3",
		},
		"a number, beside a counter and a comment": {
			content: "src,dst,rail,rep,size,time_us,comment\na,b,0,1,8,1,\na,b,1,1,8,3,\"two\nlines\"\na,b,1,2,8,3,\n",
			want:    "1 pingpong half_rtt a,b {rail=0}: 8=1\n2 pingpong half_rtt a,b {rail=1}: 8=3",
			warning: `the columns "rep", "comment" are passed over`,
		},
		"hosts numbered out of order": {
			content: "host1,host0,size,time_us\nb,a,8,1\n", want: "1 pingpong half_rtt a,b: 8=1",
		},
		"a name that says nothing": {
			content: "size;time_us;Cable type\n8;1,5;old\n8;3,5;new\n", options: Options{Labels: "site=x"},
			want: "1 pingpong half_rtt {Cable_type=old,site=x}: 8=1.5\n1 pingpong half_rtt {Cable_type=new,site=x}: 8=3.5",
		},
		"a value in two spellings": {
			content: "mpi,size,time_us\nompi,8,1\nOMPI,8,3\nTotal,16,4\n",
			want:    "1 pingpong half_rtt {mpi=ompi}: 8=1\n1 pingpong half_rtt {mpi=OMPI}: 8=3",
			warning: `f:3: mpi is both "ompi" and "OMPI"`,
		},
		"a long table of benchmarks": {
			content: "benchmark,size,value,unit\nosu_latency,8,1.5,us\nosu_allreduce,8,0.03,ms\n",
			want: `1 pingpong half_rtt {benchmark=osu_latency}: 8=1.5
				1 allreduce rank_mean {benchmark=osu_allreduce}: 8=30`,
		},
		"columns like ours": {
			content: "Night,Run ID,op,np,labels,size,time_us\n01.03.2026,r1,Bcast,8,\"b=2, a=1\",8,5\n" +
				"02.03.2026,r2,PingPong,,,8,1\n",
			want: "1 bcast rank_mean nprocs 8 {a=1,b=2} on 2026-03-01 run r1:\n1 pingpong half_rtt on 2026-03-02 run r2:",
		},
		"a source that is a host": {
			content: "source,destination,size,time_us\na,b,8,1\n", want: "1 pingpong half_rtt a,b:",
		},
		"a date": {
			content: "date,size,time_us\n03/12/2026,8,1\n03/13/2026,8,2\n",
			want:    "1 pingpong half_rtt on 2026-03-12: 8=1\n1 pingpong half_rtt on 2026-03-13: 8=2",
		},
		"a null night": {
			content: "night,size,time_us\n2026-03-01,8,1\nNULL,8,2\n",
			want:    "1 pingpong half_rtt on 2026-03-01: 8=1", skipped: "f:3: the row has no night",
		},
		"a null night, filled in": {
			content: "night,size,time_us\n2026-03-01,8,1\n,8,2\n", options: Options{Night: "2026-03-02"},
			want: "1 pingpong half_rtt on 2026-03-01: 8=1\n1 pingpong half_rtt on 2026-03-02: 8=2",
		},
		"statuses": {
			content: "size,time_s,stat,n,status\n8,9e-6,raw,1,warmup\n8,1e-6,raw,1,ok\n8,,raw,1,timeout\n8,2e-6,raw,1,FAIL\n",
			want:    "1 pingpong half_rtt: 8=1", skipped: `the row's status is "FAIL"`,
		},
		"several times": {
			content: "size,min_us,avg_us,max_us,MB/s\n8,1,2,3,4\n",
			want:    "1 pingpong half_rtt: 8=2", warning: `"min_us", "max_us", "MB/s"`,
		},
		"dropped by the user": {
			content: "mpi,size,time_us\nompi,8,1\nmpich,8,3\n", options: Options{Columns: []string{"-", "size", "time"}},
			want: "2 pingpong half_rtt:", warning: "call it label_mpi there",
		},
		"named by the user": {
			content: "0 8 1.5\n1 8 3.5\n", options: Options{Columns: []string{"label_rail", "size", "time"}, TimeUnit: "us"},
			want: "1 pingpong half_rtt {rail=0}: 8=1.5\n1 pingpong half_rtt {rail=1}: 8=3.5",
		},
	})
}

func TestARateIsNeverATime(t *testing.T) {
	const times, one = "size,time_us\n8,1.5\n", "1 pingpong half_rtt: 8=1.5"
	checkReadings(t, map[string]reading{
		"under its header":    {content: times + "size,MiB/s\n1048576,2\n", want: one + "\n1 stream gap: 1048576=500000"},
		"under a strange one": {content: times + "size,msgs/s\n8,5\n16,6\n", want: one, skipped: "f:3: this table has no"},
		"under a caption":     {content: times + "# bandwidth\n8,5\n16,6\n", want: one, skipped: "speaks of rates"},
		"by its unit": {
			content: "size,value,unit\n8,1.5,us\n8,5,MB/s\n", options: Options{Columns: []string{"size", "time"}},
			want: one, skipped: `"5 MB/s" is not a time`,
		},
	})
	_, _, err := readAll("size,MB/s\n8,5\n", Options{Columns: []string{"size", "time"}, TimeUnit: "us"})
	if err == nil || !strings.Contains(err.Error(), "it is a rate") {
		t.Error(err)
	}
}

func TestWhereAPlainTableEnds(t *testing.T) {
	const header = "src,dst,size,time_us\n"
	checkReadings(t, map[string]reading{
		"not at a page's header": {content: header + "a,b,8,1\n" + header + "a,b,16,2\n", want: "2 pingpong half_rtt a,b:"},
		"where a pair comes again": {
			content: header + "a,b,8,3\n" + header + "a,b,8,1\na,c,8,1\n",
			want:    "1 pingpong half_rtt a,b: 8=3\n1 pingpong half_rtt a,b run id.2: 8=1\n1 pingpong half_rtt a,c:",
		},
		"where a caption starts the sizes again": {
			content: header + "a,b,8,3\n# after\na,b,8,1\n",
			want:    "1 pingpong half_rtt a,b: 8=3\n1 pingpong half_rtt a,b run id.2: 8=1",
		},
		"at a line that names hosts": {
			content: "# nodes a b\nsize,time_us\n8,1\n# nodes a c\n16,2\n", options: nodeLines,
			want: "1 pingpong half_rtt a,b: 8=1\n1 pingpong half_rtt a,c: 16=2",
		},
	})
}

func TestTablesWithoutSizes(t *testing.T) {
	checkReadings(t, map[string]reading{
		"pairs": {content: "node1,node2,latency_us\na,b,1.5\n", want: "1 pingpong half_rtt a,b: ?=1.5"},
		"bare pairs": {
			content: "a\tb\t1.5\n", options: Options{Columns: []string{"src", "dst", "time"}, TimeUnit: "us"},
			want: "1 pingpong half_rtt a,b: ?=1.5",
		},
		"rates": {
			content: "src,dst,GB/s\na,b,2\n", options: Options{Size: table.Some(4000)}, want: "1 stream gap a,b: 4000=2",
		},
		"times alone": {
			content: "time_us\n1.5\n2.5\n", options: Options{Size: table.Some(8)}, want: "2 pingpong half_rtt: 8=1.5 8=2.5",
		},
	})
}

func TestEachRowKeepsItsOwnLabel(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		heading := rapid.SampledFrom([]string{"mpi", "rail", "label_x"}).Draw(t, "heading")
		delimiter := rapid.SampledFrom([]string{",", ";", "\t"}).Draw(t, "delimiter")
		values := rapid.SliceOfN(rapid.StringMatching(`[xyz01]([a-z ,;=%]{0,3}[xyz01])?`), 1, 20).Draw(t, "values")
		content := strings.Join([]string{heading, "size", "time_us"}, delimiter) + "\n"
		for i, value := range values {
			content += fmt.Sprintf(`"%s"%s%d%[2]s%[4]d.5`+"\n", value, delimiter, 8<<(i%3), i+1)
		}
		rows, _, err := readAll(content, Options{})
		if err != nil || len(rows) != len(values) {
			t.Fatal(len(rows), err)
		}
		for i, r := range rows {
			if got := labels.Get(r.Labels, strings.TrimPrefix(heading, "label_")); got != values[i] {
				t.Fatalf("row %d has the label %q", i, got)
			}
		}
	})
}
