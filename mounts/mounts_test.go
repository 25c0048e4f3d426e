package mounts

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/ralph-box/ralph-box/internal/testkit"
)

func policy(t *testing.T, files Files) (p Policy, root string) {
	t.Helper()
	root, err := filepath.EvalSymlinks(t.TempDir())
	Must(t, err)
	t.Setenv("HOME", root+"/home")
	files.Write(t, root+"/project")
	return Policy{Project: root + "/project", History: root + "/history", Private: root + "/private"}, root
}

func TestEveryGitDirectoryIsCovered(t *testing.T) {
	p, root := policy(t, Files{".git": "gitdir: .bare/worktrees/w", ".bare/worktrees/w/HEAD": "", "old/.git/HEAD": "", "new/.git": ""})
	Must(t, os.Symlink(root, p.Project+"/linked"))
	p.GitDirs = []string{p.Project + "/.bare", p.Project + "/.bare/worktrees/w", root}
	p.Submodules = []string{"old", "new", "absent", "linked"}
	Files{"git/hooks/stale": ""}.Write(t, p.Private)

	view, err := p.Prepare()
	Must(t, err)
	var got strings.Builder
	for _, m := range view.Mounts {
		fmt.Fprintln(&got, m.Target, strings.TrimPrefix(m.Source, root), m.ReadOnly)
	}
	Equal(t, "mounts", got.String(), `/workspace /project false
/workspace/.ralph /private/ralph false
/.ralph-box/history /history true
/tmp  false
/var/tmp  false
/workspace/.git /private/gitfile true
/.ralph-box/git /private/git false
/workspace/.bare /private/empty true
/workspace/old /project/old true
/workspace/old/.git /private/empty true
/workspace/new /project/new true
`)
	Equal(t, "the mount point, and the stale git directory", Sh(t, root, "ls -d project/.ralph; ls private/git"), "project/.ralph")
}

func TestRefusals(t *testing.T) {
	for want, prepare := range map[string]func(p *Policy, root string){
		"home folder": func(p *Policy, _ string) { t.Setenv("HOME", p.Project) },
		"inside the project": func(p *Policy, root string) {
			Must(t, os.Symlink(p.Project+"/.git", root+"/link"))
			p.Forbidden = []string{root + "/link/not/yet/there"}
		},
		".ralph is a link": func(p *Policy, root string) { Must(t, os.Symlink(root, p.Project+"/.ralph")) },
	} {
		p, root := policy(t, Files{".git/HEAD": ""})
		Must(t, p.Check())
		prepare(&p, root)
		_, err := p.Prepare()
		Contains(t, fmt.Sprint(err), want)
	}
}
