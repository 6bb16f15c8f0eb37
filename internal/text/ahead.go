package text

// LinesAhead reads a Scanner's lines on another core, for a parser that takes about as long as the reading.
type LinesAhead struct {
	scanner *Scanner
	batches chan []string
	stop    chan struct{}
	batch   []string
	line    int
}

// ReadAhead takes over the remaining lines. Close the result after use.
func (s *Scanner) ReadAhead() *LinesAhead {
	a := &LinesAhead{scanner: s, batches: make(chan []string, 4), stop: make(chan struct{}), line: s.line}
	go a.read()
	return a
}

func (a *LinesAhead) read() {
	const batchLines, batchBytes = 1 << 12, 1 << 20
	defer close(a.batches)
	for {
		batch, size := make([]string, 0, batchLines), 0
		for len(batch) < batchLines && size < batchBytes && a.scanner.Scan() {
			batch = append(batch, a.scanner.Text())
			size += len(a.scanner.Text())
		}
		if len(batch) == 0 {
			return
		}
		select {
		case a.batches <- batch:
		case <-a.stop:
			return
		}
	}
}

// Next returns the next line, if there is one.
func (a *LinesAhead) Next() (line string, ok bool) {
	if len(a.batch) == 0 {
		a.batch, ok = <-a.batches
		if !ok {
			return "", false
		}
	}
	line, a.batch = a.batch[0], a.batch[1:]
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
