package ingest

import (
	"bytes"
	"fmt"
	"io"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/pongfit/pongfit/internal/boost"
	"github.com/pongfit/pongfit/internal/plogp"
	"github.com/pongfit/pongfit/internal/text"
	"github.com/pongfit/pongfit/internal/units"
	"github.com/pongfit/pongfit/table"
)

// Boost archives and the text tables of CPM and logp_mpi hold finished PLogP models, not samples.

const (
	archiveFormat = "boost"
	tableFormat   = "plogp-table"
	tableTitle    = "# LogP network performance data"
)

// HoldsModels reports whether a file that starts with head, of a few KiB, is one for ReadModels.
func HoldsModels(head []byte, o Options) bool { return modelFormat(head, o) != "" }

func modelFormat(head []byte, o Options) string {
	switch {
	case o.Format == archiveFormat || o.Format == tableFormat:
		return o.Format
	case boost.IsArchive(head):
		return archiveFormat
	}
	for lines := text.NewScanner("", bytes.NewReader(head)); lines.Scan(); {
		if strings.HasPrefix(strings.TrimSpace(lines.Text()), tableTitle) {
			return tableFormat
		}
	}
	return ""
}

// numbered is a model of the pair i-j, which are -1 where the file does not say.
type numbered struct {
	*plogp.Model
	i, j int
}

// ReadModels reads a file of PLogP models, which messages call name. The file
// numbers its pairs; hostList, if not nil, names the numbers, one a line.
func ReadModels(name, runID string, file io.ReadSeeker, hostList []byte, o Options) ([]table.Model, Result, error) {
	if err := o.Check(); err != nil {
		return nil, Result{}, err
	}
	head, err := io.ReadAll(io.LimitReader(file, 1<<13))
	if err != nil {
		return nil, Result{}, fmt.Errorf("cannot read %s: %w", name, err)
	}
	r := newReader(name, runID, file, o)
	r.source = modelFormat(head, o)
	r.result.Format = r.source
	var found []numbered
	if r.source == archiveFormat {
		found, err = readArchive(r)
	} else {
		err = r.pass(func() (err error) {
			found, err = readPLogPTables(r)
			return err
		})
	}
	if err != nil {
		return nil, r.result, err
	}
	models, err := r.nameModels(found, hostList)
	return models, r.result, err
}

func readArchive(r *reader) ([]numbered, error) {
	size, err := r.file.Seek(0, io.SeekEnd)
	if err == nil {
		_, err = r.file.Seek(0, io.SeekStart)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", r.name, err)
	}
	models, vector, err := boost.Read(r.file, size)
	if err != nil {
		return nil, fmt.Errorf("%s: %w; restore the archive, or write it again as text", r.name, err)
	}
	r.rule("Boost archive: PLogP models in seconds, taken as they are")
	if !vector {
		return []numbered{{models[0], -1, -1}}, nil
	}
	n := int(math.Round((1 + math.Sqrt(1+8*float64(len(models)))) / 2))
	if n*(n-1)/2 != len(models) {
		return nil, fmt.Errorf("%s holds %d models, which are not all pairs of any number of hosts, "+
			"so nothing says whose they are; store them one a file", r.name, len(models))
	}
	var found []numbered
	for i := range n {
		for j := i + 1; j < n; j++ {
			found = append(found, numbered{models[len(found)], i, j})
		}
	}
	return found, nil
}

var (
	pairLine    = regexp.MustCompile(`^#\s*(\d{1,6})-(\d{1,6})$`)
	latencyLine = regexp.MustCompile(`^#\s*Latency\s*=\s*(\S+)$`)
)

func readPLogPTables(r *reader) (found []numbered, err error) {
	r.rule("PLogP table: models in seconds, taken as they are; it has no round-trip times")
	next := numbered{nil, -1, -1}
	var watch cutWatch
	for r.Scan() {
		line := r.line()
		if m := pairLine.FindStringSubmatch(line); m != nil {
			next.i, _ = strconv.Atoi(m[1]) // the pattern admits only digits
			next.j, _ = strconv.Atoi(m[2])
		} else if strings.HasPrefix(line, tableTitle) {
			next.Model = &plogp.Model{L: math.NaN()}
			found, next = append(found, next), numbered{nil, -1, -1}
		} else if found == nil {
			continue
		} else if m := latencyLine.FindStringSubmatch(line); m != nil {
			if found[len(found)-1].L, err = parseSeconds(m[1]); err != nil {
				return nil, r.Errorf("%w", err)
			}
		} else if startsLikeNumber(line) {
			cells := strings.Fields(line)
			row, err := parsePLogPRow(cells)
			if err != nil {
				r.skip("%v", err)
			} else if last := found[len(found)-1]; !watch.isCut(r, cells[len(cells)-1]) {
				last.Rows = append(last.Rows, row)
			}
		}
	}
	for k, m := range found {
		if err := m.Check(); err != nil {
			return nil, fmt.Errorf("%s: in table %d, %w; restore the file, or take that table out", r.name, k+1, err)
		}
		if len(m.Rows) == 0 {
			r.skip("table %d has no rows", k+1)
		}
	}
	return found, nil
}

func parseSeconds(cell string) (float64, error) {
	v, ok := units.ParseFloat(cell)
	if !ok {
		return 0, fmt.Errorf("%q is not a time", text.Excerpt(cell))
	}
	return v, nil
}

func parsePLogPRow(cells []string) (row plogp.Row, err error) {
	if len(cells) != 2+len(plogp.TableFields) {
		return row, fmt.Errorf("the row has %s, and a PLogP table %d",
			units.Count(len(cells), "cell"), 2+len(plogp.TableFields))
	}
	stamp, err1 := strconv.ParseInt(cells[0], 10, 64)
	size, err2 := strconv.ParseInt(cells[1], 10, 32)
	if err1 != nil || err2 != nil {
		return row, fmt.Errorf("%q is not a Unix time and a size", text.Excerpt(cells[0]+" "+cells[1]))
	}
	row = plogp.NewRow(size)
	row.Time = stamp
	for i, f := range plogp.TableFields {
		// An interval of one sample is printed as nan or -nan.
		if row.Seconds[f], err = parseSeconds(strings.Replace(cells[2+i], "-nan", "nan", 1)); err != nil {
			return row, err
		}
	}
	return row, nil
}

// nameModels gives each model that has rows its key.
func (r *reader) nameModels(found []numbered, hostList []byte) ([]table.Model, error) {
	ends, err := r.endsOf(found, hostList)
	if err != nil {
		return nil, err
	}
	var models []table.Model
	seen := map[table.Key]int{}
	for _, f := range found {
		if len(f.Rows) == 0 {
			continue
		}
		m := table.Model{
			Key: r.keyOf(table.OpPLogP, "", ""), Name: plogp.Name, Params: f.Params(),
			Status: table.Fitted, RelErr: math.NaN(),
			MinSize: table.Some(f.Rows[0].Size), MaxSize: table.Some(f.Rows[len(f.Rows)-1].Size),
		}
		src, dst := ends(f)
		m.SrcHost, m.SrcRank, m.DstHost, m.DstRank = src.Host, src.Rank, dst.Host, dst.Rank
		seen[m.Key]++
		if seen[m.Key] > 1 {
			m.RunID += "." + strconv.Itoa(seen[m.Key])
		}
		hasShortGap := func(row plogp.Row) bool { return row.Seconds[plogp.G] < 0.5e-6 }
		if r.source == tableFormat && slices.ContainsFunc(f.Rows, hasShortGap) {
			m.Warning = "some gaps are under 0.5 µs, of which a table of seven decimals keeps one digit or none"
		}
		models, r.result.Rows = append(models, m), r.result.Rows+int64(len(f.Rows))
	}
	if models == nil && r.result.NSkipped > 0 {
		return nil, r.finish()
	} else if models == nil {
		return nil, fmt.Errorf("%s has no PLogP model with a row in it; check the step that made it", r.name)
	}
	return models, nil
}

// endsOf returns who each model's pair is: by --hosts, by the list, or else by number.
func (r *reader) endsOf(found []numbered, hostList []byte) (func(numbered) (src, dst table.End), error) {
	var names []string
	for lines := text.NewScanner("", bytes.NewReader(hostList)); lines.Scan(); {
		if name := strings.TrimSpace(lines.Text()); name != "" {
			names = append(names, name)
		}
	}
	list := r.name + ".hosts"
	if r.Hosts != nil {
		names, list = r.Hosts, "--hosts"
	}
	most := 1
	for _, f := range found {
		most = max(most, f.i, f.j)
	}
	if names != nil && (len(names) <= most || len(names) != most+1 && r.source == archiveFormat) {
		return nil, fmt.Errorf("%s names %s, and %s has pairs of %d; list them all in %s.hosts, one a line, or none",
			list, units.Count(len(names), "host"), r.name, most+1, r.name)
	}
	end := func(i int) table.End {
		if names == nil || names[i] == strconv.Itoa(i) {
			return table.End{Rank: table.Some(i)}
		}
		at := strings.LastIndexByte(names[i], ':')
		if rank, err := strconv.ParseUint(names[i][at+1:], 10, 31); at > 0 && err == nil {
			return table.End{Host: names[i][:at], Rank: table.Some(int64(rank))}
		}
		return table.End{Host: names[i]}
	}
	return func(f numbered) (src, dst table.End) {
		switch {
		case f.i >= 0:
			return end(f.i), end(f.j)
		case names != nil:
			return end(0), end(1)
		}
		return src, dst
	}, nil
}
