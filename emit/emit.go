// Package emit turns models into files for compilers, plotters and simulators.
package emit

import (
	"embed"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"text/template"

	"github.com/pongfit/pongfit/models"
	"github.com/pongfit/pongfit/table"
)

// Source gives an emitter what it asks for, so that no stage runs without need.
type Source interface {
	// Models returns the named models, or without names those that suit the data. They are in table order.
	Models(names ...string) ([]table.Model, error)
	// Summaries and Samples call each with what the input holds of one subject; that may be nothing.
	Summaries(of func(*table.Key) bool, each func(*table.Summary)) error
	Samples(of func(*table.Key) bool, each func(*table.Series)) error
	// Origin describes the inputs and options, a line each.
	Origin() []string
}

// Options chooses what is emitted. Zero values are the defaults.
type Options struct {
	Model string // the most detailed that the input has, by default
	Pair  string // two hosts or host:rank, with a comma between; a typical pair by default
	Fit   models.Options

	// The route to which SimGrid's factors refer; the pair's own latency and bandwidth by default.
	Links         int
	LinkLatency   float64 // seconds
	LinkBandwidth float64 // bytes per second

	Name string       // of the output, without folder and extension
	Warn func(string) // told what the output leaves out or approximates
}

// File is one file of an output.
type File struct {
	Name  string // within the output's folder; empty for the output itself
	Write func(io.Writer) error
}

// Format is one kind of output.
type Format struct {
	Name, About string
	Folder      bool // its output is a folder of files

	files func(src Source, o *Options) ([]File, error)
}

// Formats lists the outputs.
func Formats() []Format {
	return []Format{
		{Name: "c", About: "a C99 file: SimGrid's factor functions, and time by pair and size", files: emitC},
		{Name: "gnuplot", About: "a script that draws one pair's measurements, fit and residuals", files: emitGnuplot},
		{Name: "simgrid", About: "a folder with platform.xml and hostfile for smpirun", Folder: true, files: emitSimGrid},
	}
}

// Files prepares the format's files. Nothing is left to go wrong but writing them.
func (f Format) Files(src Source, o Options) ([]File, error) {
	if err := o.Check(); err != nil {
		return nil, err
	}
	return f.files(src, &o)
}

// Check reports what is wrong with the options, in the words of their flags.
func (o *Options) Check() error {
	if o.Links < 0 || !(o.LinkLatency >= 0 && o.LinkBandwidth >= 0) || math.IsInf(o.LinkLatency+o.LinkBandwidth, 0) {
		return errors.New("--links, --link-latency and --link-bandwidth must be positive")
	}
	return nil
}

func (o *Options) warn(format string, args ...any) {
	if o.Warn != nil {
		o.Warn(fmt.Sprintf(format, args...))
	}
}

//go:embed templates
var templateFiles embed.FS

// fromTemplate returns a file that executes one of the embedded templates, which may use the definitions in others.
func fromTemplate(name, templateName string, data any, others ...string) File {
	return File{name, func(w io.Writer) error {
		paths := []string{"templates/" + templateName}
		for _, other := range others {
			paths = append(paths, "templates/"+other)
		}
		t, err := template.New(templateName).Funcs(quoting).ParseFS(templateFiles, paths...)
		if err != nil {
			return err
		}
		return t.Execute(w, data)
	}}
}

// modelsOfOneKind returns the fits of the model asked for, or of the most detailed one there is.
func modelsOfOneKind(src Source, o *Options) ([]table.Model, error) {
	all, err := src.Models(strings.Fields(o.Model)...)
	if err != nil {
		return nil, err
	}
	best := slices.MinFunc(all, func(a, b table.Model) int { return preference(&a) - preference(&b) }).Name
	return slices.DeleteFunc(all, func(m table.Model) bool { return m.Name != best }), nil
}

func preference(m *table.Model) int {
	rank := slices.Index(models.Names(), m.Name)
	if m.Status == table.Failed || rank < 0 {
		rank += 100
	}
	return rank
}
