package testkit

import (
	"os"
	"testing"
)

// Tests come in three tiers. go test -short runs those that need nothing but Go and take a moment. Without -short,
// those that start other programs or take seconds run too. The slowest run only with PONGFIT_TEST_ALL=1.

// NotShort leaves a test out of go test -short.
func NotShort(t testing.TB) {
	t.Helper()
	if testing.Short() {
		t.Skip("left out by -short")
	}
}

// Slow leaves a test to make test ALL=1. Those that need several hosts or Slurm are left to it without saying so.
func Slow(t testing.TB) {
	t.Helper()
	NotShort(t)
	if os.Getenv("PONGFIT_TEST_ALL") != "1" {
		t.Skip("left to make test ALL=1")
	}
}
