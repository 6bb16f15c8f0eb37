package ingest

// formats lists the programs whose tables announce themselves. A new format is one file and one line here.
func formats() []format {
	return []format{
		{name: "osu", starts: startsOSU, read: readOSU},
		{name: "imb", starts: startsIMB, read: readIMB, scan: scanForIMB},
		{name: "netpipe", starts: startsNetPIPEConsole, read: readNetPIPEConsole, scan: scanForNetPIPE},
		{name: "netpipe", starts: startsNetPIPEFile, read: readNetPIPEFile, bare: true},
		{name: "skampi", starts: startsSKaMPI, read: readSKaMPI},
		{name: "reprompi", starts: startsReproMPI, read: readReproMPI, scan: scanForReproMPI},
		{name: "netgauge", starts: startsNetgauge, read: readNetgauge},
		{name: "perftest", starts: startsPerftest, read: readPerftest, scan: scanForPerftest},
		{name: "nccl", starts: startsNCCL, read: readNCCL, scan: scanForNCCL},
		{name: "platform-calibration", starts: startsEvents, read: readEvents, bare: true},
	}
}
