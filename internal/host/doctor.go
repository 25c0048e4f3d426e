package host

import (
	"context"
	"errors"

	"github.com/ralph-box/ralph-box/internal/detect"
	"github.com/ralph-box/ralph-box/internal/event"
	"github.com/ralph-box/ralph-box/internal/ui"
	"github.com/ralph-box/ralph-box/internal/worktree"
)

// Doctor starts a box and tries the install step in it. The diagnosis is worth
// showing even if there is an error.
func Doctor(ctx context.Context, o Options) (d ui.Diagnosis, err error) {
	r := newVisit(ctx, o)
	r.selection.installOnly = true
	err = r.visitGates()
	if ending, ok := errors.AsType[*event.Ending](err); err == nil || ok && ending.Reason == event.GatesFailed {
		d.Started, d.Install = true, event.Conclude(event.StageCheck, r.checkResults).Results
	}

	var configured []string
	for _, service := range o.Config.Services {
		configured = append(configured, service.Name)
	}
	d.Hidden, d.Refused = r.ignored.hidden, r.refused
	d.Compose, d.Services = detect.Services(worktree.TreeOnDisk(o.Repo.Dir, r.survey.Tracked), configured)
	return d, err
}
