package parallel

import (
	"errors"
	"testing"
)

func countForever(yield func(int) error) error {
	for i := 0; ; i++ {
		if err := yield(i); err != nil {
			return err
		}
	}
}

func TestInOrderStopsAtTheFirstError(t *testing.T) {
	stop := errors.New("stop")
	for _, failing := range []string{"work", "consume"} {
		consumed := 0
		square := func(i int) (int, error) {
			if failing == "work" && i >= 1000 {
				return 0, stop
			}
			return i * i, nil
		}
		err := InOrder(3, countForever, square, func(square int) error {
			if square != consumed*consumed {
				t.Errorf("result %d is %d", consumed, square)
			}
			consumed++
			if failing == "consume" && consumed == 1000 {
				return stop
			}
			return nil
		})
		if !errors.Is(err, stop) || consumed != 1000 {
			t.Errorf("when %s fails: %d results and %v", failing, consumed, err)
		}
	}
}
