package main

import (
	"github.com/pongfit/pongfit/internal/flags"
	"github.com/pongfit/pongfit/internal/options"
	"github.com/pongfit/pongfit/pipelines"
	"github.com/spf13/pflag"
)

// Short names of the flags' kinds.
var (
	countFlag    = flags.Count
	positiveFlag = flags.Positive
	durationFlag = flags.Duration
	choiceFlag   = flags.Choice
	sizesFlag    = flags.Sizes
	levelFlag    = flags.Confidence
	addPairFlag  = options.Pair
)

func countsFlag[T int | int64](f *pflag.FlagSet, counts *[]T, name, usage string) {
	flags.Counts(f, counts, name, usage)
}

func addTreeFlag(f *pflag.FlagSet, job *pipelines.Job) { options.Topology(f, &job.Topology) }
