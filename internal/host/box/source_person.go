package box

import (
	"context"

	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/host/command"
	"github.com/ralph-box/ralph-box/internal/shared/event"
)

// The manual agent is a person who works in their own checkout. Its turn therefore takes the box's
// files to the working tree, and the working tree back to the box.

// LayOutForPerson makes the working tree, which holds the tree from, the work so far of a box.
func (s *Source) LayOutForPerson(from, work string) error {
	if _, err := s.cmd.Repo.Apply(s.cmd.LastingCtx, from, work, s.IsOffLimits); err != nil {
		return err
	}
	s.UserTree.Tree = work
	return nil
}

// AwaitPerson shows the prompt, and reports whether the person has finished before ctx ended.
func AwaitPerson(ctx context.Context, cmd *command.Command, prompt string) (bool, error) {
	line, err := AskPerson(ctx, cmd, event.PersonNeeded{Prompt: prompt})
	return line != nil, err
}

// AskPerson shows a prompt, and returns the line that the person types, or nil if ctx ends first.
func AskPerson(ctx context.Context, cmd *command.Command, needed event.PersonNeeded) (*string, error) {
	needed.Prompt = text.Clean(needed.Prompt)
	cmd.Emit(needed)
	switch line, err := cmd.AwaitPerson(ctx); {
	case ctx.Err() != nil:
		return nil, nil
	case err != nil:
		return nil, &event.Ending{
			Reason:  event.AgentFailed,
			Message: "the manual agent waits for Enter, and standard input has ended",
			Fix:     "run it in a terminal, or choose another --agent",
		}
	default:
		return &line, nil
	}
}

// TakePersonsWork returns the working tree as the person has left it, which the box can then download.
func (s *Source) TakePersonsWork() (tree string, err error) {
	r, ctx, commit := s.cmd.Repo, s.cmd.LastingCtx, s.Position.Head.Commit
	survey, err := r.Survey(ctx, commit, s.cmd.Files.Reserved())
	if err != nil {
		return "", err
	}
	snapshot, err := r.Snapshot(ctx, commit, &survey)
	if err != nil {
		return "", err
	}
	s.UserTree.Tree = snapshot.Tree
	return snapshot.Tree, nil
}
