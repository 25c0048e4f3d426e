package cli

import (
	"os"
	"runtime/debug"
)

// How far the heap may grow between collections, in percent.
const (
	// A run mostly waits, so it can spend time on collecting in order to save memory.
	runGCPercent = 40
	// A command that prints and exits would spend a quarter of its time collecting a large plan.
	shortCommandGCPercent = 400
)

// setGCPercent tunes the garbage collector, unless the user has set GOGC.
func setGCPercent(percent int) {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(percent)
	}
}
