package planstore

import (
	"context"

	"github.com/ralph-box/ralph-box/internal/host/state/ledger"
)

// Lacking returns those of a branch's features, given oldest first, that a commit has neither by a merge, nor by a
// rebase, nor by a squash. They need not be the plan's.
func (p Project) Lacking(ctx context.Context, commit string, built []ledger.Built) ([]ledger.Built, error) {
	return p.missingFrom(ctx, commit, built)
}
