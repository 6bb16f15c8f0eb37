package pipelines

import (
	"context"

	"golang.org/x/sync/errgroup"
)

// inOrder runs work on what produce yields, on several cores, and hands the
// results to consume in the order of the inputs and on the caller's goroutine.
func inOrder[In, Out any](workers int, produce func(yield func(In) error) error, work func(In) Out, consume func(Out) error) error {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	results := make(chan chan Out, 2*workers)
	var producer, pool errgroup.Group
	pool.SetLimit(workers)
	producer.Go(func() error {
		defer close(results)
		return produce(func(in In) error {
			result := make(chan Out, 1)
			select {
			case results <- result:
			case <-ctx.Done():
				return ctx.Err()
			}
			pool.Go(func() error {
				result <- work(in)
				return nil
			})
			return nil
		})
	})
	for result := range results {
		if err := consume(<-result); err != nil {
			cancel()
			_, _ = producer.Wait(), pool.Wait() // they can only report the cancellation
			return err
		}
	}
	return producer.Wait()
}
