package run

import (
	"bytes"
	"fmt"

	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/host/box"
	"github.com/ralph-box/ralph-box/internal/host/command"
	"github.com/ralph-box/ralph-box/internal/host/hostfiles"
	"github.com/ralph-box/ralph-box/internal/host/hostfiles/progress"
	"github.com/ralph-box/ralph-box/internal/host/turn"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/link"
	"github.com/ralph-box/ralph-box/internal/shared/plan"
)

// maxProposedFeatures is how many features agents may add to the plan in one run.
const maxProposedFeatures = 10

// propose takes what an agent may ask for from its edits of the host's files, and returns those files
// as they now are.
func (w *worker) propose(edits link.Edits) (result link.EditsResult, err error) {
	var take box.TakeEdit
	if w.current != nil {
		take = func(given, edited folder.File) ([]string, error) {
			return w.proposals.take(w.cmd, w.current, given, edited)
		}
	}
	if err := box.ReviewEdits(w.cmd, w.hostFiles, edits, take); err != nil {
		return result, err
	}
	if w.current != nil {
		result.Blocked = w.current.blocked
	}
	w.hostFiles, err = w.boxes.Source.HostFiles()
	result.Files = w.hostFiles
	return result, err
}

// proposals reads an agent's edits of the plan and the progress file as requests. An agent may add notes,
// block its own feature and add new features. It can mark nothing done. The scheduler's lock guards it.
type proposals struct {
	files *hostfiles.Store
	added int // features, in this run
}

// take returns a description of each part of an edit that is dropped. cmd is the command as the
// iteration's box sees it.
func (p *proposals) take(cmd *command.Command, it *iteration, given, edited folder.File) ([]string, error) {
	switch edited.Name {
	case p.files.BoxName(p.files.Plan):
		return p.takePlan(cmd, it, given.Data, edited.Data)
	case p.files.BoxName(p.files.Progress):
		notes, isAppended := progress.Appended(given.Data, edited.Data)
		if !isAppended {
			return []string{"rewrote " + edited.Name}, nil
		}
		it.notes = text.TrimMiddle(it.notes+"\n"+cmd.Secrets.MaskString(notes), turn.MaxMessage)
		return nil, nil
	default:
		return []string{"changed " + edited.Name}, nil
	}
}

func (p *proposals) takePlan(cmd *command.Command, it *iteration, given, edited []byte) ([]string, error) {
	before, err := p.files.Parse(given)
	if err != nil {
		return nil, err
	}
	if bytes.Equal(given, cmd.Secrets.Mask(given)) { // or the user's own words would look edited
		edited = cmd.Secrets.Mask(edited)
	}
	after, broken := p.files.Parse(edited)
	if broken != nil {
		return []string{fmt.Sprintf("broke the plan (%v)", broken)}, nil
	}
	own, _ := before.Find(it.feature)
	proposal := before.Compare(after, own)
	it.blocked = proposal.BlockedReason

	dropped := proposal.Dropped
	if cmd.Job != nil && len(proposal.New) > 0 {
		return append(dropped, "proposed features, for which work from a forge has no plan"), nil
	}
	if room := maxProposedFeatures - p.added; len(proposal.New) > room {
		surplus := text.Count(len(proposal.New)-room, "feature")
		edit := fmt.Sprintf("proposed %s beyond the %d that a run takes", surplus, maxProposedFeatures)
		dropped = append(dropped, edit)
		proposal.New = proposal.New[:room]
	}
	if len(proposal.New) == 0 {
		return dropped, nil
	}
	var added []plan.Feature
	err = p.files.EditPlan(func(now *plan.Plan) (*plan.Plan, error) {
		extended, adopted, refusal := now.AddProposed(proposal.New)
		if refusal != nil {
			dropped = append(dropped, "proposed features, but "+refusal.Error())
			return now, nil
		}
		added = adopted
		return extended, nil
	})
	if err != nil {
		return nil, err
	}
	p.added += len(added)
	for _, f := range added {
		cmd.Emit(event.FeatureAdded{ID: f.ID, Description: f.Description})
	}
	return dropped, nil
}
