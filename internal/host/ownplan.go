package host

import (
	"bytes"
	"cmp"
	"errors"
	"io/fs"
	"path/filepath"

	"github.com/ralph-box/ralph-box/internal/event"
	"github.com/ralph-box/ralph-box/internal/folder"
	"github.com/ralph-box/ralph-box/internal/ledger"
	"github.com/ralph-box/ralph-box/internal/owned"
	"github.com/ralph-box/ralph-box/internal/plan"
	"github.com/ralph-box/ralph-box/internal/state"
)

// holdTracked takes the plan and the progress file out of the checkout's way if the
// run's commits have them: marks there would be committed by the user, without the work.
func (r *run) holdTracked() error {
	aside := r.State.Aside(r.Config.Plan)
	for _, name := range []string{r.Config.Plan, r.Config.Progress} {
		if filepath.IsAbs(name) {
			continue
		}
		file, err := r.Repo.ReadAt(r.stopping, r.head.Commit, name)
		if err != nil {
			return err
		}
		if file.Data == nil {
			continue
		}
		switch left := aside.File(name); {
		case name == r.Config.Plan && r.delivery.tips == nil:
			file.Data, err = r.resumePlan(file.Data, aside)
		case left != nil && aside.Tip == r.head.Commit:
			file.Data = left
		case left != nil:
			err = r.keepUncommitted(folder.File{Name: name, Data: left}, aside.Tip)
		}
		if err != nil {
			return err
		}
		r.files.Held = append(r.files.Held, file)
	}
	return nil
}

// resumePlan returns the plan as the last run left it, unless the user has edited the
// checkout's since. Then it is theirs, with what the runs have done meanwhile.
func (r *run) resumePlan(committed []byte, aside state.Aside) ([]byte, error) {
	name := r.Config.Plan
	at := func(commit string) []byte {
		file, _ := r.Repo.ReadAt(r.stopping, commit, name)
		return file.Data
	}
	users, err := owned.Read(r.Repo.Dir, name)
	if errors.Is(err, fs.ErrNotExist) {
		return committed, nil
	}
	if err != nil {
		return nil, owned.Unreadable(name, err)
	}
	if r.seenPlan = users.Data; !bytes.Equal(users.Data, at(r.checkout.Commit)) {
		r.noticef(event.Info, "The run's commits take your uncommitted edits of %[1]s along, so `git restore %[1]s` before you merge them", name)
	}
	base, ours := at(cmp.Or(r.Repo.MergeBase(r.stopping, r.checkout.Commit, r.head.Commit), r.head.Commit)), committed
	if left := aside.File(name); left != nil {
		switch continues := aside.Tip == r.head.Commit; {
		case continues && bytes.Equal(aside.Seen, users.Data):
			return left, nil
		case r.absorbs(aside.Tip):
			base, ours = at(aside.Tip), left
		case continues:
			base, ours = aside.Seen, left
		default:
			err = r.keepUncommitted(folder.File{Name: name, Data: left}, aside.Tip)
		}
	}
	if err != nil {
		return nil, err
	}
	return mergePlans(name, base, ours, users.Data)
}

func mergePlans(name string, base, ours, users []byte) ([]byte, error) {
	if bytes.Equal(base, users) {
		return ours, nil
	}
	edited, editedErr := plan.Parse(name, users)
	built, builtErr := plan.Parse(name, ours)
	if editedErr != nil || builtErr != nil { // the run says what is wrong with the user's
		return users, nil
	}
	before, _ := plan.Parse(name, base)
	merged, err := edited.CarryOver(before, built)
	if err != nil {
		return nil, err
	}
	return merged.Bytes(), nil
}

// setHeldAside is for the end of a run. A block or a note that came after its last
// commit is in no checkout.
func (r *run) setHeldAside(lease ledger.Lease, held []folder.File) error {
	if aside := r.State.Aside(lease.Layout.Plan); lease.Branch != "" && aside.Branch == lease.Branch {
		aside.Tip, aside.Held = lease.Tip, held
		return r.State.SetAside(lease.Layout.Plan, aside)
	}
	for _, file := range held {
		if err := r.keepUncommitted(file, lease.Tip); err != nil {
			return err
		}
	}
	return nil
}

// keepUncommitted keeps a version of a file that neither a commit nor the checkout has.
func (r *run) keepUncommitted(file folder.File, commit string) error {
	committed, _ := r.Repo.ReadAt(r.lasting, commit, file.Name)
	onDisk, _ := owned.Read(r.Repo.Dir, file.Name)
	if bytes.Equal(committed.Data, file.Data) || bytes.Equal(onDisk.Data, file.Data) {
		return nil
	}
	return r.keepDisplaced(file)
}
