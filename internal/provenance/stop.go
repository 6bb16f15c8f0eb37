package provenance

// Why a run is partial: the "reason_code" of run.json. Programs act on these; the reason's words are for people.
const (
	Stalled      = "stalled"       // a rank gave no sign of life within the stall limit
	TimeLimit    = "time_limit"    // the time limit was reached
	HostsMissing = "hosts_missing" // the launch did all it could, but lacked hosts that the run was begun with
	Signal       = "signal"        // the collector was told to stop
	Failed       = "failed"        // an error, of MPI or in writing the run
	Killed       = "killed"        // it ended without a word, as found later
)
