//go:build !linux

package devices

func ethernetFirmware(string) string { return "" }
