package columns

import (
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/pongfit/pongfit/internal/labels"
	"github.com/pongfit/pongfit/internal/schema"
	"github.com/pongfit/pongfit/table"
)

// Folder is a folder named KEY=VALUE. It stands for a column that has one value in all the files below it.
type Folder struct {
	Name, Value string // a column of the key has its own name, however it was spelled; a null is ""
	IsDirect    bool   // only such folders lie between it and the file, as in a partitioned table
	IsShared    bool   // all of a job's inputs lie in it; FoldersOf cannot know
}

// Folders are those of one path, from the outermost.
type Folders []Folder

// FoldersOf returns the KEY=VALUE folders among the names of a folder's path.
func FoldersOf(dir string) (folders Folders) {
	isDirect := true
	for _, part := range slices.Backward(strings.Split(filepath.Clean(dir), string(filepath.Separator))) {
		name, value, found := strings.Cut(part, "=")
		if !found || name == "" {
			isDirect = false
			continue
		}
		f := Folder{Name: labels.Unescape(name), Value: labels.Unescape(value), IsDirect: isDirect}
		if own := KeyColumn(f.Name); own != "" {
			f.Name = own
		}
		if IsNull(f.Value) {
			f.Value = ""
		}
		folders = append(folders, f)
	}
	slices.Reverse(folders)
	return folders.joinDate()
}

// joinDate makes one folder of year=2026/month=3/day=1.
func (fs Folders) joinDate() Folders {
	for i := range len(fs) - 2 {
		year, month, day := fs[i], fs[i+1], fs[i+2]
		if strings.EqualFold(year.Name+"/"+month.Name+"/"+day.Name, "year/month/day") {
			date := Folder{Name: "date", Value: year.Value + "-" + month.Value + "-" + day.Value, IsDirect: day.IsDirect}
			return slices.Replace(fs, i, i+3, date)
		}
	}
	return fs
}

// Has reports whether one of the folders has a name, and returns the innermost's value.
func (fs Folders) Has(name string) (value string, found bool) {
	for _, f := range slices.Backward(fs) {
		if f.Name == name {
			return f.Value, true
		}
	}
	return "", false
}

// SettleNights turns the folders that give dates into night=YYYY-MM-DD, in place. It reads those of all paths together,
// as Nights does a column. If they are no dates, or doubtful ones, they become labels, and the warning says why.
func SettleNights(paths []Folders) (warning string) {
	var dated []*Folder
	var cells []string
	for _, fs := range paths {
		_, hasNight := fs.Has("night")
		for i := range fs {
			if f := &fs[i]; f.Name == "night" || !hasNight && IsDate(f.Name) {
				dated, cells = append(dated, f), append(cells, f.Value)
			}
		}
	}
	nights, warning, err := Nights(slices.DeleteFunc(slices.Compact(cells), func(cell string) bool { return cell == "" }))
	if err != nil {
		warning = fmt.Sprintf("%v; until then they are labels, not nights", err)
	}
	if warning != "" {
		warning = fmt.Sprintf("in the folders %s=, %s", dated[0].Name, warning)
	}
	for _, f := range dated {
		if err != nil {
			f.Name = labels.Name(f.Name)
		} else {
			f.Name, f.Value = "night", nights[f.Value]
		}
	}
	return warning
}

// Apply completes a key from the folders. One named like a column of the key fills that column in, and any other is a
// label. Where a key says otherwise already, it stands, and the label folder_NAME keeps the folders apart.
func (fs Folders) Apply(key *table.Key) {
	for _, f := range slices.Backward(fs) {
		at := slices.IndexFunc(schema.Key, func(c schema.Column[table.Key]) bool { return c.Name == f.Name })
		switch {
		case f.Value == "":
		case f.Name == "labels":
			key.Labels = MergeApart(key.Labels, LabelsIn(f.Value), "folder_")
		case at < 0:
			key.Labels = MergeApart(key.Labels, labelOf(strings.TrimPrefix(f.Name, LabelPrefix), f.Value), "folder_")
		case f.Name == "night" && key.Night != "": // a label would cut each night off from those before it
		default:
			if agrees := fill(schema.Key[at].Field(key), f.Value); !agrees {
				key.Labels = MergeApart(key.Labels, labelOf("folder_"+f.Name, f.Value), "folder_")
			}
		}
	}
}

func labelOf(heading, value string) string {
	d := Decision{Labels: []Label{{0, labels.Name(heading)}}}
	return d.Text([]string{value})
}

// fill sets a null field of the key, and reports whether the field then has the value.
func fill(field any, value string) (agrees bool) {
	switch field := field.(type) {
	case *string:
		if *field == "" {
			*field = value
		}
		return *field == value
	case *table.Int:
		n, err := strconv.ParseUint(strings.TrimSuffix(value, ".0"), 10, 63)
		if err == nil && !field.Known {
			*field = table.Some(int64(n))
		}
		return err == nil && field.N == int64(n)
	}
	return false
}

// LabelsIn reads a cell of another program's column called labels. Text that is not KEY=VALUE is the label "label".
func LabelsIn(cell string) string {
	if IsNull(cell) {
		return ""
	}
	text, err := labels.Normalize(cell)
	if err != nil {
		return labelOf("label", cell)
	}
	return text
}

// MergeApart returns the labels of both texts. Where they differ in one, that of more takes the prefix before its name.
func MergeApart(base, more, prefix string) string {
	for name := labels.Conflict(base, more); name != ""; name = labels.Conflict(base, more) {
		values := labels.Map(more)
		free := prefix + name
		for values[free] != "" {
			free += "_"
		}
		values[free], values[name] = values[name], ""
		more = labels.Format(values)
	}
	return labels.Merge(base, more)
}
