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
	"github.com/pongfit/pongfit/models/health"
	"github.com/pongfit/pongfit/table"
)

// Source gives an emitter what it asks for, so that no stage runs without need.
type Source interface {
	// Models returns the named models, or without names those that suit the data. They are in table order.
	Models(names ...string) ([]table.Model, error)
	// Topology returns the hierarchy of each night, or why there is none.
	Topology() ([]table.Membership, error)
	// Summaries and Samples call each with what the input holds of one subject; that may be nothing.
	Summaries(of func(*table.Key) bool, each func(*table.Summary)) error
	Samples(of func(*table.Key) bool, each func(*table.Series)) error
	// Histograms calls each with every histogram, or says why there are none.
	Histograms(each func(*table.Histogram)) error
	// Verdicts judges each cluster's last night.
	Verdicts() ([]*health.Verdict, error)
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

	// Distributions are drawn in place of a model, or go into C as a sampler.
	Distribution bool
	Op           string  // whose distributions; the most telling by default
	Sizes        []int64 // those to draw

	PerPair bool // every pair's own model, even where classes would keep the output small
	Binary  bool // a Boost archive that is not text
	Digits  int  // decimals of a PLogP table; 7 by default

	Name string       // of the output, without folder and extension
	Warn func(string) // told what the output leaves out or approximates
	Note func(string) // told how to use an output that has no room for a comment
}

// File is one file of an output.
type File struct {
	Name  string // within the output's folder; or else what follows the output's name, if anything
	Write func(io.Writer) error
}

// Format is one kind of output.
type Format struct {
	Name, About string
	Folder      bool     // its output is a folder of files
	Takes       []string // the options that are for it, by their flags

	Judges bool // it is made of verdicts and not of models, so it needs summaries and takes check's options
	Draws  bool // it shows or uses the measurements themselves, so it needs summaries and histograms beside the models

	files func(src Source, o *Options) ([]File, error)
}

// Formats lists the outputs.
func Formats() []Format {
	network := []string{"pair", "per-pair", "links", "link-latency", "link-bandwidth"}
	return []Format{{
		Name: "c", About: "a C99 file: SimGrid's factor functions, and time by pair and size",
		Takes: append([]string{"sampler", "op"}, network...), files: emitC,
	}, {
		Name: "gnuplot", About: "a script that draws measurements and their model, or distributions",
		Takes: []string{"pair", "distribution", "op", "sizes"}, Draws: true, files: emitGnuplot,
	}, {
		Name: "simgrid", About: "a folder with platform.xml and hostfile for smpirun",
		Takes: network, Folder: true, files: emitSimGrid,
	}, {
		Name: "boost", About: "PLogP models as a Boost archive: all pairs, or with --pair one alone",
		Takes: []string{"pair", "binary"}, files: emitBoost,
	}, {
		Name: "plogp-table", About: "PLogP models as CPM's text table",
		Takes: []string{"pair", "digits"}, files: emitPLogPTable,
	}, {
		Name: "loggopsim", About: "one pair's LogGP model as LogGOPSim's flags",
		Takes: []string{"pair"}, files: emitLogGOPSim,
	}, {
		Name: "ompi-rules", About: "Open MPI's rules for the collective algorithms that beat its default",
		Draws: true, files: emitOpenMPIRules,
	}, {
		Name: "mpich-tuning", About: "MPICH's tuning file, with the collective algorithms that beat its default",
		Draws: true, files: emitMPICHTuning,
	}, {
		Name: "dot", About: "the cluster's hierarchy for Graphviz",
		files: emitDot,
	}, {
		Name: "prometheus", About: "each node's health, for the node exporter's text-file collector",
		Judges: true, files: emitPrometheus,
	}}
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
	if o.Digits < 0 || o.Digits > mostDigits {
		return fmt.Errorf("--digits must be from 1 to %d", mostDigits)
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

// modelsOfOneKind returns one setting's fits of the model asked for, or of the most detailed one that it has.
func modelsOfOneKind(src Source, o *Options) ([]table.Model, error) {
	all, err := src.Models(strings.Fields(o.Model)...)
	if err != nil {
		return nil, err
	}
	all, err = ofOneSetting(all, o)
	return ofBestKind(all), err
}

// ofBestKind keeps the fits of the most detailed model.
func ofBestKind(all []table.Model) []table.Model {
	if len(all) == 0 {
		return nil
	}
	best := slices.MinFunc(all, func(a, b table.Model) int { return preference(&a) - preference(&b) }).Name
	return slices.DeleteFunc(all, func(m table.Model) bool { return m.Name != best })
}

// modelsNamed returns one setting's fits of the one model that an output can hold.
func modelsNamed(src Source, name string, o *Options) ([]table.Model, error) {
	if o.Model != "" && o.Model != name {
		return nil, fmt.Errorf("this output holds %s models, not %s; leave --model out", name, o.Model)
	}
	all, err := src.Models(name)
	if err != nil {
		return nil, err
	}
	return ofOneSetting(all, o)
}

func preference(m *table.Model) int {
	rank := slices.Index(models.Names(), m.Name)
	if m.Status == table.Failed || rank < 0 {
		rank += 100
	}
	return rank
}
