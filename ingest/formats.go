package ingest

// formats lists the programs whose tables announce themselves. A new format is one file and one line here.
func formats() []format {
	return []format{
		{name: "osu", starts: startsOSU, read: readOSU},
		{name: "imb", starts: startsIMB, read: readIMB, aside: asideIMB},
		{name: "netpipe", starts: startsNetPIPEConsole, read: readNetPIPEConsole, aside: asideNetPIPE},
		{name: "netpipe", starts: startsNetPIPEFile, read: readNetPIPEFile, bare: true},
		{name: "skampi", starts: startsSKaMPI, read: readSKaMPI},
		{name: "reprompi", starts: startsReproMPI, read: readReproMPI, aside: asideReproMPI},
		{name: "netgauge", starts: startsNetgauge, read: readNetgauge},
		{name: "perftest", starts: startsPerftest, read: readPerftest, aside: asidePerftest},
		{name: "nccl", starts: startsNCCL, read: readNCCL, aside: asideNCCL},
		{name: "platform-calibration", starts: startsEvents, read: readEvents, bare: true},
	}
}
