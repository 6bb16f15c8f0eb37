package ingest

// formats lists the programs whose tables announce themselves. A new format is one file and one line here.
func formats() []format {
	return []format{
		{name: "osu", starts: startsOSU, read: readOSU},
		{name: "osu", starts: isOSUHeader, read: readOSU, untitled: true},
		{name: "imb", starts: startsIMB, read: readIMB, scan: scanForIMB},
		{name: "imb", starts: isIMBHeader, read: readIMB, untitled: true},
		{name: "netpipe", starts: startsNetPIPEConsole, read: readNetPIPEConsole, scan: scanForNetPIPE},
		{name: "netpipe", starts: startsNetPIPEFile, read: readNetPIPEFile, bare: true},
		{name: "skampi", starts: startsSKaMPI, read: readSKaMPI},
		{name: "reprompi", starts: startsReproMPI, read: readReproMPI, scan: scanForReproMPI},
		{name: "netgauge", starts: startsNetgauge, read: readNetgauge},
		{name: "netgauge", starts: startsNetgaugeConsole, read: readNetgaugeConsole, untitled: true},
		{name: "perftest", starts: startsPerftest, read: readPerftest, scan: scanForPerftest},
		{name: "perftest", starts: startsPerftestJSON, read: readPerftestJSON},
		{name: "ucx", starts: startsUCX, read: readUCX, scan: scanForUCX},
		{name: "libfabric", starts: startsLibfabric, read: readLibfabric, scan: scanForLibfabric},
		{name: "iperf3", starts: startsIperf, read: readIperf, scan: scanForIperf, untitled: true},
		{name: "iperf3", starts: startsIperfJSON, read: readIperfJSON},
		{name: "mpigraph", starts: startsMPIGraph, read: readMPIGraph, scan: scanForMPIGraph},
		{name: "gpcnet", starts: startsGPCNeT, read: readGPCNeT, untitled: true},
		{name: "hpcc", starts: startsHPCC, read: readHPCC, untitled: true},
		{name: "nccl", starts: startsNCCL, read: readNCCL},
		{name: "nccl", starts: isNCCLHeader, read: readNCCL, untitled: true},
		{name: "olcf-pingpong", starts: startsOLCF, read: readOLCF, untitled: true},
		{name: "platform-calibration", starts: startsEvents, read: readEvents, bare: true},
	}
}
