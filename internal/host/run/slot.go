package run

import (
	"github.com/ralph-box/ralph-box/internal/host/box"
	"github.com/ralph-box/ralph-box/internal/host/branch"
	"github.com/ralph-box/ralph-box/internal/host/command"
	"github.com/ralph-box/ralph-box/internal/host/turn"
	"github.com/ralph-box/ralph-box/internal/shared/event"
)

// maxLosses is how many boxes in a row are replaced while no iteration is settled.
const maxLosses = 5

// A slot is the place of one box, and of those that replace it when it is lost.
type slot struct {
	// cmd is the command as this box sees it. Under --parallel, its events bear the box's number.
	cmd   *command.Command
	boxes *box.Runner
	team  *turn.Team
	turns *turn.Tracker
	saver *branch.Saver

	// hadBox means that a box has answered, so the image works.
	hadBox bool
	// losses counts the boxes that were lost since an iteration was settled.
	losses int
}

func newSlot(cmd *command.Command, boxes *box.Runner, team *turn.Team, turns *turn.Tracker) *slot {
	return &slot{cmd: cmd, boxes: boxes, team: team, turns: turns, saver: branch.NewSaver(cmd, boxes.Source.Position)}
}

// number is the box's under --parallel, and else 0.
func (s *slot) number() int { return s.cmd.Place().Box }

// runBox returns when a box is gone.
func (s *slot) runBox(job box.Job) box.Outcome {
	job.Turns = s.turns
	outcome := s.boxes.Run(s.cmd, job)
	s.hadBox = s.hadBox || outcome.Answered
	return outcome
}

// mayReplace reports whether a box was lost and another is to take its place. It returns true only once
// the lost one is surely gone.
func (s *slot) mayReplace(job box.Job, outcome box.Outcome) bool {
	if outcome.Lost == nil {
		return false
	}
	s.losses++
	// Without a container, the agent may have outlived the loop, and would work beside the next.
	if !s.cmd.IsSealed() || !s.hadBox || s.losses > maxLosses || s.cmd.IsStopping() {
		return false
	}
	s.cmd.Emit(event.BoxLost{Cause: outcome.Lost.Error()})
	return s.boxes.Engine.AwaitRemoval(s.cmd, job.Launch)
}
