package run

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/host/hostfiles/progress"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/link"
	"github.com/ralph-box/ralph-box/internal/shared/plan"
)

const (
	maxProposedFeatures = 10 // in a run
	maxNotes            = 4 << 10
	maxReported         = 50
)

// propose takes what an agent may ask for from its edits of the host's files:
// a block on its own feature, notes, and new features.
func (r *run) propose(edits link.Edits) (ruling link.Ruling, err error) {
	var dropped []string
	for _, left := range edits.Changed {
		i := slices.IndexFunc(r.boxFiles, func(f folder.File) bool { return f.Name == left.Name })
		if i < 0 {
			return ruling, fmt.Errorf("the box reported an edit of %q, which it was not given", text.Line(left.Name, 200))
		}
		lost := []string{"changed " + left.Name}
		if edits.DuringGates {
			lost[0] += " while a gate ran"
		} else if r.current != nil {
			lost, err = r.proposeFile(r.boxFiles[i], left)
		}
		if err != nil {
			return ruling, err
		}
		dropped = append(dropped, lost...)
	}
	for _, name := range edits.Removed {
		dropped = append(dropped, "removed "+name)
	}
	for _, name := range edits.Added {
		dropped = append(dropped, "added "+name)
	}
	r.reportDropped(dropped)

	if r.current != nil {
		ruling.Blocked = r.current.blocked
	}
	err = r.refreshBoxFiles()
	ruling.Files = r.boxFiles
	return ruling, err
}

func (r *run) proposeFile(given, left folder.File) (dropped []string, err error) {
	switch left.Name {
	case r.files.BoxName(r.Config.Plan):
		return r.proposePlan(given.Data, left.Data)
	case r.files.BoxName(r.Config.Progress):
		notes, appended := progress.Appended(given.Data, left.Data)
		if !appended {
			return []string{"rewrote " + left.Name}, nil
		}
		r.current.notes = text.Trim(r.current.notes+"\n"+string(r.secrets.Mask([]byte(notes))), maxNotes)
		return nil, nil
	default:
		return []string{"changed " + left.Name}, nil
	}
}

func (r *run) proposePlan(given, left []byte) (dropped []string, err error) {
	before, err := plan.Parse(r.Config.Plan, given)
	if err != nil {
		return nil, err
	}
	if bytes.Equal(given, r.secrets.Mask(given)) { // or the user's own words would look edited
		left = r.secrets.Mask(left)
	}
	after, broken := plan.Parse(r.Config.Plan, left)
	if broken != nil {
		return []string{fmt.Sprintf("broke the plan (%v)", broken)}, nil
	}
	own, _ := before.Find(r.current.feature)
	proposal := before.Compare(after, own)
	r.current.blocked = proposal.BlockedReason

	if room := maxProposedFeatures - r.proposed; len(proposal.New) > room {
		proposal.Dropped = append(proposal.Dropped, fmt.Sprintf("proposed %s beyond the %d that a run takes",
			text.Count(len(proposal.New)-room, "feature"), maxProposedFeatures))
		proposal.New = proposal.New[:room]
	}
	if len(proposal.New) == 0 {
		return proposal.Dropped, nil
	}
	var added []plan.Feature
	if err := r.files.EditPlan(func(p *plan.Plan) (edited *plan.Plan, refusal error) {
		if edited, added, refusal = p.Adopt(proposal.New); refusal != nil {
			proposal.Dropped, edited = append(proposal.Dropped, "proposed features, but "+refusal.Error()), p
		}
		return edited, nil
	}); err != nil {
		return nil, err
	}
	r.proposed += len(added)
	for _, f := range added {
		r.emit(event.FeatureAdded{ID: f.ID, Description: f.Description})
	}
	return proposal.Dropped, nil
}

func (r *run) reportDropped(edits []string) {
	if len(edits) > maxReported {
		edits = append(edits[:maxReported], fmt.Sprintf("made %d more edits", len(edits)-maxReported))
	}
	for i, edit := range edits {
		edits[i] = text.Line(edit, 200)
	}
	if len(edits) > 0 {
		r.emit(event.EditsDropped{Edits: edits})
	}
}

// keepDisplaced stores a version of one of the host's files that is about to
// be overwritten.
func (r *run) keepDisplaced(file folder.File) error {
	kept, isNew, err := r.State.KeepDisplaced(r.id, file)
	if isNew && err == nil {
		r.noticef(event.Info, "Kept a version of %s that would be lost: %s", file.Name, kept)
	}
	return err
}
