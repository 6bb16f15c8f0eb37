// Package parallel spreads a stream of work over cores without changing its order.
package parallel

import (
	"context"
	"runtime"

	"golang.org/x/sync/errgroup"
)

// Workers returns the number of cores to use: the one asked for, or else all.
func Workers(asked int) int {
	if asked > 0 {
		return asked
	}
	return runtime.GOMAXPROCS(0)
}

// InOrder runs work on what produce yields, on several cores. It hands the results to consume in the order of the
// inputs, on the caller's goroutine, and stops at the first error in that order.
func InOrder[In, Out any](
	workers int, produce func(yield func(In) error) error, work func(In) (Out, error), consume func(Out) error,
) error {
	type result struct {
		out Out
		err error
	}
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	workers = Workers(workers)
	results := make(chan chan result, 2*workers)
	var producer, pool errgroup.Group
	pool.SetLimit(workers)
	start := func(in In) error {
		promised := make(chan result, 1)
		select {
		case results <- promised:
		case <-ctx.Done():
			return ctx.Err()
		}
		pool.Go(func() error {
			out, err := work(in)
			promised <- result{out, err}
			return nil
		})
		return nil
	}
	producer.Go(func() error {
		defer close(results)
		return produce(start)
	})
	for promised := range results {
		r := <-promised
		if r.err == nil {
			r.err = consume(r.out)
		}
		if r.err != nil {
			cancel()
			_ = producer.Wait() // it can only report the cancellation
			_ = pool.Wait()
			return r.err
		}
	}
	return producer.Wait()
}
