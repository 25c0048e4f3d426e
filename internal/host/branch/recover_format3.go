package branch

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/host/command"
	"github.com/ralph-box/ralph-box/internal/host/hostfiles"
	"github.com/ralph-box/ralph-box/internal/host/planstore"
	"github.com/ralph-box/ralph-box/internal/host/repo"
	"github.com/ralph-box/ralph-box/internal/host/state"
	"github.com/ralph-box/ralph-box/internal/host/state/ledger"
	"github.com/ralph-box/ralph-box/internal/shared/event"
)

// This file opens what a crash has left in a state folder whose ledger had format 3. Boxes of that
// format worked in the user's own files, so their work is named to the user and left where it is.

// commandRecord existed while `gates` or a command like it had the user's files.
const commandRecord = "visit.json"

func workedInCheckout(open ledger.OpenRun) bool {
	return open.Format3 != nil && open.Format3.InCheckout
}

func warnOfFormat3Command(cmd *command.Command) {
	file, err := cmd.State.Read(commandRecord)
	if err != nil {
		return
	}
	var record struct{ Run string }
	_ = json.Unmarshal(file.Data, &record)
	warning := "An earlier command was cut off, so the working tree may hold what its agent or gates wrote; " +
		"see `git status`"
	ref := fmt.Sprintf("refs/ralph/%s/%s", record.Run, event.SaveSetAside)
	if exists := cmd.Repo.Reaches(cmd.LastingCtx, ref, ref); exists {
		warning += ". Your uncommitted files of that time are saved: git restore --source " + ref + " -- ."
	}
	cmd.Warnf("%s", warning)
	_ = cmd.State.Delete(commandRecord)
}

// adoptFormat3Run puts the true versions of the plan and the progress file where they now belong.
// In the checkout they replace the agent's versions, whose marks would otherwise count.
func adoptFormat3Run(cmd *command.Command, p *planstore.Active, open ledger.OpenRun) error {
	if !workedInCheckout(open) {
		return p.UpdateRecord(func(record *state.PlanBranch) {
			record.Branch = open.Branch
			record.Held = nil
			for _, file := range open.Format3.Held {
				record.Held = append(record.Held, hostfiles.Held{File: file})
			}
		})
	}
	head, err := cmd.Repo.HeadIfAny(cmd.LastingCtx)
	if err != nil {
		return err
	}
	committed, _ := cmd.Repo.Changed(cmd.LastingCtx, open.Tip, head.Commit)
	headIsRuns := open.Intent != nil && head.Commit == open.Intent.Accepted.Commit
	for _, file := range open.Format3.Held {
		if slices.Contains(committed, file.Name) && !headIsRuns { // the user has committed their own since
			continue
		}
		if err := restoreInCheckout(cmd, file); err != nil {
			return err
		}
	}
	return p.UpdateRecord(func(record *state.PlanBranch) { *record = state.PlanBranch{Branch: open.Branch} })
}

// restoreInCheckout writes a file, or removes it if it has no data. It backs up what it replaces.
func restoreInCheckout(cmd *command.Command, file folder.File) error {
	found, _ := hostfiles.Read(cmd.Repo.Dir, file.Name)
	if bytes.Equal(found.Data, file.Data) {
		return nil
	}
	if found.Data != nil {
		if err := cmd.BackUp(found); err != nil {
			return err
		}
	}
	dir, name := hostfiles.Locate(cmd.Repo.Dir, file.Name)
	if file.Data == nil {
		return dir.Delete(name)
	}
	file.Name = name
	return dir.Restore(file)
}

// warnOfFormat3Work names the files that the crashed run's agent may have changed. The run's last
// intent has been finished, and has left its branch at tip.
func warnOfFormat3Work(cmd *command.Command, open ledger.OpenRun, tip string) error {
	r, ctx := cmd.Repo, cmd.LastingCtx
	head, err := r.HeadIfAny(ctx)
	if err != nil {
		return err
	}
	if head == (repo.Head{Branch: open.Branch, Commit: tip}) {
		if err := r.FollowIndex(ctx, open.Tip, tip); err != nil {
			return err
		}
	}
	survey, err := r.Survey(ctx, head.Commit, open.Layout.Reserved())
	if len(survey.Dirty) > 0 {
		cmd.Warnf("That run's agent worked in your checkout, so these may hold its unchecked work, "+
			"and stay as they are: %s", text.Line(text.List(survey.Dirty), 2000))
	}
	if len(cmd.State.Entries("ignored")) > 0 {
		cmd.Warnf("It could change ignored files too; %s has them as they were before it", cmd.State.Path("ignored"))
	}
	return err
}
