package units

// MessageRate prints messages per second to four digits, or a dash if it is unknown or unbounded.
func MessageRate(r float64) string { return scaled(r, 1, "msg/s", "kmsg/s", "Mmsg/s", "Gmsg/s") }
