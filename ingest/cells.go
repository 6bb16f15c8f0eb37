package ingest

import (
	"encoding/csv"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/pongfit/pongfit/internal/units"
)

// spaces stands for the delimiter of a table whose cells are set apart by any white space.
const spaces = ' '

// delimiters are tried in this order: a comma may be a decimal mark among the others.
var delimiters = []byte{'\t', ';', '|', ',', spaces}

// cellReader cuts the lines of one table into cells.
type cellReader struct {
	delimiter byte
	line      strings.Reader
	csv       *csv.Reader
}

func newCellReader(delimiter byte) *cellReader {
	c := &cellReader{delimiter: delimiter}
	c.csv = csv.NewReader(&c.line)
	c.csv.Comma = rune(delimiter)
	c.csv.FieldsPerRecord = -1
	c.csv.LazyQuotes = true
	c.csv.TrimLeadingSpace = delimiter != '\t' // it would take an empty cell's tab for a space
	c.csv.ReuseRecord = true
	return c
}

// split returns a line's trimmed cells, in a slice that the next call uses again.
func (c *cellReader) split(line string) []string {
	switch c.delimiter {
	case '|':
		line = strings.Trim(line, "| ")
	case spaces:
		line = strings.ReplaceAll(strings.TrimSpace(line), "\t", " ")
	}
	c.line.Reset(line)
	cells, _ := c.csv.Read() // with lazy quotes any line is a record, and an empty one has no cells
	for i, cell := range cells {
		cells[i] = strings.TrimFunc(cell, isPadding)
	}
	if c.delimiter == spaces {
		return joinUnits(cells)
	}
	return cells
}

// isPadding reports whether c is a space, a quote, or a mark that Markdown sets around a word.
func isPadding(c rune) bool {
	return c == ' ' || c == '\t' || c == '\r' || c == '\'' || c == '"' || c == '`' || c == '*'
}

// joinUnits gives back each unit that a space set apart from its number, or from its column's name.
func joinUnits(words []string) []string {
	cells := words[:0]
	for _, word := range words {
		last := len(cells) - 1
		inBrackets := strings.HasPrefix(word, "(") || strings.HasPrefix(word, "[")
		if last >= 0 && (inBrackets || !startsLikeNumber(word) && startsLikeNumber(cells[last]) && isUnit(word)) {
			cells[last] += " " + word
		} else {
			cells = append(cells, word)
		}
	}
	return cells
}

func isUnit(word string) bool {
	_, isSize := units.BytesIn(word)
	_, isTime := units.PerSecond(word)
	return isSize || isTime
}

// filled returns the number of cells up to the last that is not empty.
func filled(cells []string) int {
	n := len(cells)
	for n > 0 && cells[n-1] == "" {
		n--
	}
	return n
}

func startsLikeNumber(cell string) bool {
	cell = strings.TrimLeft(cell, "+-.,")
	return cell != "" && unicode.IsDigit(rune(cell[0]))
}

// decimalMark returns the mark that a number proves to be its decimal one, or
// 0 if it has none or could be read either way, like 1,024.
func decimalMark(number string) byte {
	last := strings.LastIndexAny(number, ".,")
	if last < 0 {
		return 0
	}
	mark := number[last]
	switch {
	case strings.IndexByte(number, mark) < last:
		return otherMark(mark)
	case isGrouped(number, mark):
		return 0
	}
	return mark
}

func otherMark(mark byte) byte { return '.' + ',' - mark }

// isGrouped reports whether digits are a whole number in groups of three, such as 1,048,576.
func isGrouped(digits string, mark byte) bool {
	groups := strings.Split(digits, string(rune(mark)))
	for i, g := range groups {
		isFull := len(g) == 3 || i == 0 && (len(g) == 1 || len(g) == 2)
		if !isFull || strings.Trim(g, "0123456789") != "" || i == 0 && g[0] == '0' {
			return false
		}
	}
	return len(groups) > 1
}

// parseNumber reads a number with the given decimal mark and any usual mark between thousands.
func parseNumber(number string, decimal byte) (float64, bool) {
	if decimal == '.' && !strings.ContainsFunc(number, func(c rune) bool { return c == 'x' || c == 'X' || c == '_' }) {
		if v, err := strconv.ParseFloat(number, 64); err == nil {
			return v, true
		}
	}
	whole, fraction, hasFraction := strings.Cut(strings.ReplaceAll(number, "’", "'"), string(rune(decimal)))
	for _, mark := range []byte{otherMark(decimal), ' ', '\''} {
		if strings.IndexByte(whole, mark) >= 0 && isGrouped(whole, mark) {
			whole = strings.ReplaceAll(whole, string(rune(mark)), "")
		}
	}
	if strings.ContainsAny(whole+fraction, ".,xX_") {
		return 0, false
	}
	if hasFraction {
		whole += "." + fraction
	}
	v, err := strconv.ParseFloat(whole, 64)
	return v, err == nil
}

// parseCount reads a whole number from 0 to units.MaxSize. What is none gives 0.
func parseCount(cell string) (int64, bool) {
	n, err := strconv.ParseUint(cell, 10, 64)
	if err != nil || n > units.MaxSize {
		return 0, false
	}
	return int64(n), true
}

func isNumber(cell string) bool {
	_, ok := units.ParseFloat(cell)
	return ok
}

// isRemark reports whether a word starts what someone has written beside a row, such as "<-- slow here".
func isRemark(word string) bool {
	first, _ := utf8.DecodeRuneInString(word)
	return unicode.IsSymbol(first) && first != '+' || strings.ContainsRune("#(*!/", first) ||
		strings.HasPrefix(word, "--")
}

// snake makes a name an op: lower case, with _ between words.
func snake(name string) string {
	isSeparator := func(c rune) bool { return (c < 'a' || c > 'z') && (c < '0' || c > '9') }
	return strings.Join(strings.FieldsFunc(strings.ToLower(name), isSeparator), "_")
}

// joinWords puts a space between those of the words that are not empty.
func joinWords(words ...string) string {
	return strings.Join(strings.Fields(strings.Join(words, " ")), " ")
}
