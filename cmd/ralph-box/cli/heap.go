package cli

import (
	"os"
	"runtime/debug"
)

// How far the heap may grow between collections, in percent.
const (
	// A run mostly waits, so it has more time than memory to spare.
	runGrowth = 40
	// A command that prints and exits would spend a quarter of its time collecting a large plan.
	glanceGrowth = 400
)

// letHeapGrow leaves a user's own GOGC in force.
func letHeapGrow(percent int) {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(percent)
	}
}
