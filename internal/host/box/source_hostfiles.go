package box

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/host/command"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/link"
)

// MaxListed bounds each list that a box can make grow, such as that of its edits.
const MaxListed = 50

// HostFiles reads the plan, the progress file and the rest of .ralph, of which a box gets copies.
// Outside a run, a plan or progress file that does not exist is not made.
func (s *Source) HostFiles() ([]folder.File, error) {
	files, err := s.cmd.Files.ForBox()
	if !s.cmd.IsRun {
		files = slices.DeleteFunc(files, func(f folder.File) bool { return f.Data == nil })
	}
	s.refreshRalphFiles()
	return append(files, s.ralphFiles...), err
}

// refreshRalphFiles takes the user's edits in .ralph. A file that a stash or a switch of branches has
// taken away stays as it was.
func (s *Source) refreshRalphFiles() {
	present, _ := s.cmd.Files.Extras()
	if s.ralphFiles != nil {
		if now, _ := s.cmd.Repo.HeadIfAny(s.cmd.LastingCtx); now.Branch != s.Position.Checkout.Branch {
			return
		}
	}
	gone := slices.DeleteFunc(s.ralphFiles, func(old folder.File) bool {
		return slices.ContainsFunc(present, func(f folder.File) bool { return overlap(f.Name, old.Name) })
	})
	s.ralphFiles = slices.Concat(present, gone)
}

// overlap reports whether two paths are the same, or one lies below the other.
func overlap(a, b string) bool { return strings.HasPrefix(a+"/", b+"/") || strings.HasPrefix(b, a+"/") }

// A TakeEdit takes what an agent may ask for from its edit of one of the host's files. It returns a
// description of each part of the edit that it has not taken.
type TakeEdit func(given, edited folder.File) (dropped []string, err error)

// ReviewEdits goes through what a box has done to its copies of the host's files, and tells the user
// of all that is dropped. If take is nil, all of it is.
func ReviewEdits(cmd *command.Command, given []folder.File, edits link.Edits, take TakeEdit) error {
	var dropped []string
	for _, edited := range edits.Changed {
		i := slices.IndexFunc(given, func(f folder.File) bool { return f.Name == edited.Name })
		switch {
		case i < 0:
			return fmt.Errorf("the box reported an edit of %q, which it was not given", text.Line(edited.Name, 200))
		case edits.DuringGates:
			dropped = append(dropped, "changed "+edited.Name+" while a gate ran")
		case take == nil:
			dropped = append(dropped, "changed "+edited.Name)
		default:
			rest, err := take(given[i], edited)
			if err != nil {
				return err
			}
			dropped = append(dropped, rest...)
		}
	}
	for _, name := range edits.Removed {
		dropped = append(dropped, "removed "+name)
	}
	for _, name := range edits.Added {
		dropped = append(dropped, "added "+name)
	}

	if len(dropped) > MaxListed {
		dropped = append(dropped[:MaxListed], fmt.Sprintf("made %d more edits", len(dropped)-MaxListed))
	}
	for i, edit := range dropped {
		dropped[i] = text.Line(edit, 200)
	}
	if len(dropped) > 0 {
		cmd.Emit(event.EditsDropped{Edits: dropped})
	}
	return nil
}
