package host

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/ralph-box/ralph-box/internal/config"
	"github.com/ralph-box/ralph-box/internal/event"
	"github.com/ralph-box/ralph-box/internal/plan"
	"github.com/ralph-box/ralph-box/internal/planstore"
	"github.com/ralph-box/ralph-box/internal/problem"
	"github.com/ralph-box/ralph-box/internal/text"
	"github.com/ralph-box/ralph-box/internal/worktree"
)

// hurriedSync is the time for the last results to reach the store after a signal.
const hurriedSync = 2 * time.Second

// planning is where the run's plan comes from.
type planning struct {
	plans         planstore.Store
	displaces     func(name string) bool // the project's own plan
	recoveredPlan string                 // that of the run which crashed before this one
	planUnsent    bool                   // the plan's store does not answer
}

// openPlans chooses the plan's store, and with it the file that the run works on.
func (r *run) openPlans() (err error) {
	if r.Task != "" {
		// The same words are a new task, unless a crash cut that one short.
		if r.plans = planstore.ForTask(r.Task, r.State); r.plans.File() != r.recoveredPlan {
			_ = os.Remove(r.plans.File())
		}
	} else if r.plans, err = planstore.Open(r.Config, r.State); err != nil {
		return err
	}
	own := r.Config.Plan
	r.displaces = r.Config.Displaces
	if r.Config.Plan = r.plans.File(); own != r.Config.Plan {
		r.Config.FoundPlans = nil
	}
	r.files.Layout, r.files.Custody, r.files.Lock = r.Config.Layout(r.Repo.Dir), r.ledger, r.State.PlanLock()
	if !filepath.IsAbs(own) && !(worktree.Rules{Reserved: r.files.Reserved()}).IsReserved(own) {
		r.files.Spared = own
	}

	token := r.Config.Sanity.Token
	if r.Config.Storage == config.StorageSanity && slices.ContainsFunc(r.Config.Env, func(entry string) bool { return strings.HasSuffix(entry, "="+token) }) {
		return problem.Usage("the box would get the token with which the plan is written").
			WithFix("take SANITY_TOKEN out of env; if the project needs a token, give it one that only reads")
	}
	return nil
}

// firstPlan reads the plan at the start, which is the check of its store too.
func (r *run) firstPlan() (*plan.Plan, error) {
	if err := r.plans.Sync(r.stopping, r.files); err != nil {
		return nil, err
	}
	return r.files.ReadPlan()
}

func (r *run) describePlan(p *plan.Plan) {
	if found := r.Config.FoundPlans; len(found) > 1 {
		r.noticef(event.Warning, "Taking %s as the plan, and not %s; --plan chooses another", found[0], text.List(found[1:]))
	}
	for _, warning := range p.Warnings() {
		r.noticef(event.Warning, "In the plan, %s", warning)
	}
}

// syncPlan lets the run go on from its file while the store does not answer.
func (r *run) syncPlan() {
	err := r.plans.Sync(r.stopping, r.files)
	if err != nil && !r.planUnsent && r.stopping.Err() == nil {
		r.noticef(event.Warning, "Going on without %s, which gets the results later: %v", r.plans.Name(), err)
	}
	r.planUnsent = err != nil
}

// lastPlan sends the run's last results to the store, and returns the plan as
// the run leaves it, or else as it was.
func (r *run) lastPlan(was *plan.Plan) *plan.Plan {
	ctx := r.lasting
	if r.endedFor(event.Interrupted) {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, hurriedSync)
		defer cancel()
	}
	if err := r.plans.Sync(ctx, r.files); err != nil {
		r.noticef(event.Warning, "%s may lack results of this run, which the next `ralph-box run` or `ralph-box plan` sends: %v", r.plans.Name(), err)
	}
	if now, err := r.files.ReadPlan(); err == nil {
		return now
	}
	return was
}
