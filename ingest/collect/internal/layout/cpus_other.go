//go:build !linux

package layout

func allowedCPUs() []int { return nil }
