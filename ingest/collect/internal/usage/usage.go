// Package usage marks the errors that lie in a collector's options, or in how it was launched.
package usage

import (
	"errors"
	"fmt"
)

// Err is what all such errors match.
var Err = errors.New("bad usage")

type usageError struct{ error }

func (usageError) Is(target error) bool { return target == Err }

// Errorf is fmt.Errorf for an error that matches Err.
func Errorf(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }
