package cleanup

import (
	"cmp"
	"errors"
	"os"
	"slices"

	"github.com/ralph-box/ralph-box/internal/host/verify"
)

// cleanEvidence removes the verifier's old folders and verdicts, except those of runs whose verdicts are still shown.
// The folders are counted by themselves and not by the ledger's runs, since the verifier also works outside a run.
func (c *cleaner) cleanEvidence() error {
	cited, err := c.ledger.CitedRuns()
	if err != nil {
		return err
	}
	dir := verify.RunsDir(c.State)
	runs, _ := os.ReadDir(string(dir)) // They are sorted by name, and so by time.
	var errs []error
	for _, entry := range runs[:max(len(runs)-keptRuns, 0)] {
		run := entry.Name()
		if slices.Contains(cited, run) {
			continue
		}
		remove := func() error {
			folderErr := dir.Delete(run)
			ledgerErr := c.ledger.DropVerdicts(run)
			return cmp.Or(folderErr, ledgerErr)
		}
		errs = append(errs, c.remove(&c.report.Evidence, run, remove))
	}
	return errors.Join(errs...)
}
