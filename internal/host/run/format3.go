package run

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/host/hostfiles"
	"github.com/ralph-box/ralph-box/internal/host/planstore"
	"github.com/ralph-box/ralph-box/internal/host/repo"
	"github.com/ralph-box/ralph-box/internal/host/state"
	"github.com/ralph-box/ralph-box/internal/host/state/ledger"
	"github.com/ralph-box/ralph-box/internal/shared/event"
)

// This file opens what a crash has left in a state folder whose ledger had format 3. Boxes
// then worked in the user's own files, so their work is named and left where it is.

// commandRecord was there while `gates` or its like had the user's files.
const commandRecord = "visit.json"

func (r *run) tellOfFormat3Command() {
	file, err := r.State.Read(commandRecord)
	if err != nil {
		return
	}
	var command struct{ Run string }
	_ = json.Unmarshal(file.Data, &command)
	warning := "An earlier command was cut off, so the working tree may hold what its agent or gates wrote; see `git status`"
	if ref := fmt.Sprintf("refs/ralph/%s/%s", command.Run, event.WhySetAside); r.Repo.Reaches(r.lasting, ref, ref) {
		warning += ". Your uncommitted files of that time are saved: git restore --source " + ref + " -- ."
	}
	r.noticef(event.Warning, "%s", warning)
	_ = r.State.Delete(commandRecord)
}

// adoptFormat3Run puts the true versions of the plan and its like where they now belong. In
// the checkout they replace the agent's, whose marks would otherwise count.
func (r *run) adoptFormat3Run(open ledger.OpenRun, custody *planstore.Custody) error {
	if !open.Format3.InCheckout {
		return custody.Update(func(record *state.PlanBranch) {
			record.Branch, record.Held = open.Branch, nil
			for _, file := range open.Format3.Held {
				record.Held = append(record.Held, hostfiles.Held{File: file})
			}
		})
	}
	head, err := r.Repo.HeadIfAny(r.lasting)
	if err != nil {
		return err
	}
	committed, _ := r.Repo.Changed(r.lasting, open.Tip, head.Commit)
	for _, file := range open.Format3.Held {
		found, _ := hostfiles.Read(r.Repo.Dir, file.Name)
		isUsers := slices.Contains(committed, file.Name) && (open.Intent == nil || head.Commit != open.Intent.Accepted.Commit)
		if isUsers || bytes.Equal(found.Data, file.Data) {
			continue
		}
		if found.Data != nil {
			if err := r.keepDisplaced(found); err != nil {
				return err
			}
		}
		var dir folder.Dir
		dir, file.Name = hostfiles.Locate(r.Repo.Dir, file.Name)
		if file.Data == nil {
			err = dir.Delete(file.Name)
		} else {
			err = dir.Restore(file)
		}
		if err != nil {
			return err
		}
	}
	return custody.Update(func(record *state.PlanBranch) { *record = state.PlanBranch{Branch: open.Branch} })
}

// tellOfFormat3Work follows the last intent, which has left the branch at tip.
func (r *run) tellOfFormat3Work(open ledger.OpenRun, tip string) error {
	head, err := r.Repo.HeadIfAny(r.lasting)
	if err == nil && head == (repo.Head{Branch: open.Branch, Commit: tip}) {
		err = r.Repo.FollowIndex(r.lasting, open.Tip, tip)
	}
	if err != nil {
		return err
	}
	survey, err := r.Repo.Survey(r.lasting, head.Commit, open.Layout.Reserved())
	if len(survey.Dirty) > 0 {
		r.noticef(event.Warning, "That run's agent worked in your checkout, so these may hold its unchecked work, and stay as they are: %s",
			text.Line(text.List(survey.Dirty), 2000))
	}
	if backup := r.State.Path("ignored"); len(r.State.Entries("ignored")) > 0 {
		r.noticef(event.Warning, "It could change ignored files too; %s has them as they were before it", backup)
	}
	return err
}
