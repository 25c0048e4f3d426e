package run

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/host/config"
	"github.com/ralph-box/ralph-box/internal/host/hostfiles"
	"github.com/ralph-box/ralph-box/internal/host/planstore"
	"github.com/ralph-box/ralph-box/internal/host/state/ledger"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/plan"
)

// hurriedSync is the time for the last results to reach the store after a signal.
const hurriedSync = 2 * time.Second

// planning is where the run's plan comes from.
type planning struct {
	plans         planstore.Store
	displaces     func(name string) bool // the project's own plan
	recoveredPlan string                 // that of the run which crashed before this one
	found         planstore.Work         // where its done features were at the start
	custody       *planstore.Custody
	checkedPlan   *plan.Plan    // the latest that had every fresh mark
	ralphFiles    []folder.File // the others in .ralph
	planUnsent    bool          // the plan's store does not answer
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
	r.files.Layout, r.files.Lock = r.Config.Layout(r.Repo.Dir), r.State.PlanLock()
	if !filepath.IsAbs(own) && !r.files.IsReserved(own) {
		r.files.Spared = own
	}

	token := r.Config.Sanity.Token
	if r.Config.Storage == config.StorageSanity && slices.ContainsFunc(r.Config.Env, func(entry string) bool { return strings.HasSuffix(entry, "="+token) }) {
		return problem.Usage("the box would get the token with which the plan is written").
			WithFix("take SANITY_TOKEN out of env; if the project needs a token, give it one that only reads")
	}
	return nil
}

// syncFirst is the check of the plan's store too.
func (r *run) syncFirst() error { return r.plans.Sync(r.stopping, r.files) }

// holdTracked takes charge of the plan and the progress file if the run's commits have them.
func (r *run) holdTracked() error {
	project := r.planProject()
	record, err := project.Resume(r.stopping, r.found, r.head)
	if err != nil {
		return err
	}
	for i, held := range record.Held {
		if !r.home.mayJump || held.Away {
			continue
		}
		// The branch comes from the remote, and other machines go by its version too.
		users, _ := hostfiles.Read(r.Repo.Dir, held.Name)
		if r.home.follows && users.Data != nil && r.Repo.IsChanged(r.stopping, r.checkout.Commit, held.Name) {
			err = cmp.Or(err, r.keepDisplaced(users))
		}
		record.Held[i].Seen = users.Data
	}
	r.custody = project.Custody(record)
	r.files.Custody = r.custody
	return err
}

// readPlan returns the plan as it is now. If a stash, a switch of branches or an editor has
// brought back an old version, the features that this run has built are marked again.
func (r *run) readPlan() (*plan.Plan, error) {
	p, err := r.files.ReadPlan()
	if err != nil || p == r.checkedPlan {
		return p, err
	}
	built, err := r.ledger.Built(r.Config.Plan)
	if err != nil {
		return nil, err
	}
	built = slices.DeleteFunc(built, func(b ledger.Built) bool {
		return !b.Fresh || r.numbered == 0 && (slices.Contains(r.found.Lost, b) || r.Task != "" && r.Config.Plan != r.recoveredPlan)
	})
	if len(unmarked(p, built)) > 0 {
		err = r.files.EditPlan(func(now *plan.Plan) (_ *plan.Plan, err error) {
			for _, f := range unmarked(now, built) {
				r.noticef(event.Info, "The plan had lost the mark of feature %s, which is built; `ralph-box plan reopen` has one built again", f.ID)
				if now, err = now.MarkDone(f, max(f.IterationsTaken, 1)); err != nil {
					return nil, err
				}
			}
			p = now
			return now, nil
		})
	}
	r.checkedPlan = p
	return p, err
}

// unmarked returns the open features that are built. Of several with the same words, as many
// are done as were built.
func unmarked(p *plan.Plan, built []ledger.Built) (features []plan.Feature) {
	counts := map[string]int{}
	for _, b := range built {
		counts[b.Description]++
		alike := p.Described(b.Description)
		open := slices.DeleteFunc(slices.Clone(alike), func(f plan.Feature) bool {
			return f.Done || slices.ContainsFunc(features, func(other plan.Feature) bool { return other.Position == f.Position })
		})
		if len(open) > 0 && len(alike)-len(open) < counts[b.Description] && open[0].IsOpen() {
			features = append(features, open[0])
		}
	}
	return features
}

// refreshBoxFiles reads the host's files for the box. Outside a run, those that do not exist
// are not made. A file in .ralph that a stash or another branch has taken away stays as it was.
func (r *run) refreshBoxFiles() (err error) {
	if r.boxFiles, err = r.files.ForBox(); r.visiting {
		r.boxFiles = slices.DeleteFunc(r.boxFiles, func(f folder.File) bool { return f.Data == nil })
	}
	present, _ := r.files.Extras()
	if r.ralphFiles != nil {
		if now, _ := r.Repo.HeadIfAny(r.lasting); now.Branch != r.checkout.Branch {
			present = nil
		}
	}
	gone := slices.DeleteFunc(r.ralphFiles, func(old folder.File) bool {
		return slices.ContainsFunc(present, func(f folder.File) bool {
			return strings.HasPrefix(f.Name+"/", old.Name+"/") || strings.HasPrefix(old.Name, f.Name+"/")
		})
	})
	r.ralphFiles = slices.Concat(present, gone)
	r.boxFiles = append(r.boxFiles, r.ralphFiles...)
	return err
}

func (r *run) describePlan(p *plan.Plan) {
	if c := r.Config; c.PlanIsDefault && c.FoundPlans == nil && r.plans.Name() == c.Plan {
		r.noticef(event.Info, "Going on with %s, the last run's plan; --plan chooses another", c.Plan)
	}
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
