package text

import "strings"

// LinesAhead reads a Scanner's lines on another core, for a parser that takes about as long as the reading.
type LinesAhead struct {
	scanner *Scanner
	batches chan string // of lines, each with its end
	stop    chan struct{}
	batch   string
	line    int
}

// ReadAhead takes over the lines that have not been scanned. Close the result after use.
func (s *Scanner) ReadAhead() *LinesAhead {
	a := &LinesAhead{scanner: s, batches: make(chan string, 8), stop: make(chan struct{}), line: s.line}
	go a.read()
	return a
}

func (a *LinesAhead) read() {
	const batchBytes = 1 << 16
	defer close(a.batches)
	var batch []byte
	for a.scanner.lines.Scan() {
		batch = append(append(batch, a.scanner.lines.Bytes()...), '\n')
		a.scanner.line++
		if len(batch) < batchBytes {
			continue
		}
		select {
		case <-a.stop:
			return
		default:
			a.batches <- string(batch) // Close empties the channel, so this cannot wait for good
			batch = batch[:0]
		}
	}
	if len(batch) > 0 {
		a.batches <- string(batch)
	}
}

// Next returns the next line, if there is one.
func (a *LinesAhead) Next() (line string, ok bool) {
	if a.batch == "" {
		a.batch, ok = <-a.batches
		if !ok {
			return "", false
		}
	}
	end := strings.IndexByte(a.batch, '\n')
	line, a.batch = a.batch[:end], a.batch[end+1:]
	a.line++
	return line, true
}

// Line returns the last line's number.
func (a *LinesAhead) Line() int { return a.line }

// Err returns the Scanner's error, once Next has found no more lines.
func (a *LinesAhead) Err() error { return a.scanner.Err() }

// Close returns when the reading has stopped.
func (a *LinesAhead) Close() {
	close(a.stop)
	for range a.batches { //nolint:revive // it only waits for the end
	}
}
