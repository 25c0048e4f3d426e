package lessons

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"slices"

	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/base/lazy"
	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/host/repo"
	"github.com/ralph-box/ralph-box/internal/shared/agents"
)

// agentsFile is created if a project has no instruction file. Claude Code too reads it, where there is no other.
const agentsFile = "AGENTS.md"

var importsAgents = lazy.Regexp(`(?:^|\s)@(?:\./)?AGENTS\.md\b`)

// Find returns the named file as a commit has it. Without a name it chooses the
// one that has the section, or else the one that more agents will read.
func Find(ctx context.Context, r *repo.Repo, commit, name string) (*Document, error) {
	names := agents.InstructionFiles()
	if name != "" {
		names = []string{name}
	}
	var chosen *Document
	for _, name := range names {
		d, err := read(ctx, r, commit, name)
		switch {
		case errors.Is(err, fs.ErrNotExist):
		case err != nil || d.found:
			return d, err
		case chosen == nil || chosen.importsAgentsFile():
			chosen = d
		}
	}
	if chosen != nil {
		return chosen, nil
	}
	for _, name := range names {
		_, err := os.Lstat(r.Dir.Path(name))
		mayBeCreated := slices.Contains(agents.InstructionFiles(), name)
		if err == nil || !mayBeCreated {
			return nil, problem.Usage("%s is not committed", name).
				WithFix("commit it, or name another with --file, from the project's top folder")
		}
	}
	return Parse(folder.File{Name: cmp.Or(name, agentsFile)})
}

func read(ctx context.Context, r *repo.Repo, commit, name string) (*Document, error) {
	file, err := r.ReadBlobAt(ctx, commit, name)
	if err != nil {
		return nil, err
	}
	filtered, err := r.IsFiltered(ctx, commit, file.Name)
	if err != nil {
		return nil, err
	}
	if filtered {
		return nil, problem.Usage("git stores %s through a filter", file.Name).WithFix("name another with --file")
	}
	return Parse(file)
}

// importsAgentsFile reports whether the document includes AGENTS.md by an @ reference.
func (d *Document) importsAgentsFile() bool {
	blocks, _ := outline(d.before)
	return slices.ContainsFunc(blocks, func(b block) bool { return importsAgents.MatchString(b.text) })
}
