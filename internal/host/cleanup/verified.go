package cleanup

import (
	"cmp"
	"errors"
	"os"
	"slices"

	"github.com/ralph-box/ralph-box/internal/host/verify"
)

// verified prunes the verifier's folders. They go by their own count, since a
// tick need not be part of a run.
func (c *cleaner) verified() error {
	cited, err := c.ledger.CitedRuns()
	if err != nil {
		return err
	}
	dir := verify.Runs(c.State)
	runs, _ := os.ReadDir(string(dir)) // by name, and so by time
	for _, entry := range runs[:max(len(runs)-keptRuns, 0)] {
		if run := entry.Name(); !slices.Contains(cited, run) {
			err = errors.Join(err, c.remove(&c.report.Evidence, run, func() error { return cmp.Or(dir.Delete(run), c.ledger.DropVerdicts(run)) }))
		}
	}
	return err
}
