package mounts

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ralph-box/ralph-box/internal/shared/link"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

func policy(t *testing.T, files Files) (p Policy, root string) {
	t.Helper()
	root, err := filepath.EvalSymlinks(t.TempDir())
	Must(t, err)
	t.Setenv("HOME", root+"/home")
	files.Write(t, root+"/project")
	return Policy{Project: root + "/project"}, root
}

func describe(view View, root string) string {
	var lines strings.Builder
	for _, m := range view.Mounts {
		fmt.Fprintf(&lines, "%s %s%s kept=%t\n", m.Target, m.Volume, strings.TrimPrefix(m.Source, root), m.Kept)
	}
	return lines.String()
}

func TestABoxSeesNoFolderOfTheHostsButThoseNamed(t *testing.T) {
	p, root := policy(t, Files{"README": ""})
	Files{"settings/hosts": ""}.Write(t, root)
	p.Extra = []Mount{{Source: root + "/settings", Target: link.Home + "/.config/tool"}}
	lasting, lastingErr := p.Lasting("1", "box")
	throwaway, throwawayErr := p.Throwaway("box")
	Must(t, lastingErr, throwawayErr)
	const scratch = `/tmp  kept=false
/var/tmp  kept=false
/var/tmp/home box-home-0 kept=false
/var/tmp/home/.config box-home-1 kept=false
`
	Equal(t, "a builder's", describe(lasting, root),
		"/workspace workspace-1 kept=true\n/.ralph-box/kept kept-1 kept=true\n"+
			scratch+"/var/tmp/home/.config/tool /settings kept=false\n")
	Equal(t, "a clean box's", describe(throwaway, root),
		"/workspace box kept=false\n"+scratch+"/var/tmp/home/.config/tool box-0 kept=false\n")
}

func TestAccounts(t *testing.T) {
	const passwd = "root:x:0:0:root:/root:/bin/bash\nnobody:x:65534:65534:nobody:/nonexistent:/bin/false\n"
	Equal(t, "a new uid", WithUser(passwd, 501, 20), passwd+"ralph:x:501:20::/var/tmp/home:/bin/sh\n")
	Equal(t, "one that the image has", WithUser(passwd, 65534, 20),
		strings.Replace(passwd, "/nonexistent", link.Home, 1))
	Equal(t, "a new gid", WithGroup("root:x:0:\n", 20), "root:x:0:\nralph:x:20:\n")
	Equal(t, "one that the image has", WithGroup("staff:x:20:\n", 20), "staff:x:20:\n")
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
		Contains(t, fmt.Sprint(p.Check()), want)
	}
}

func TestParse(t *testing.T) {
	for value, want := range map[string]Mount{
		"a:/data/":            {Source: "a", Target: "/data", ReadOnly: true},
		"a:b:/data:ro":        {Source: "a:b", Target: "/data", ReadOnly: true},
		"a:/tmp/in:rw":        {Source: "a", Target: "/tmp/in"},
		"a:/var/tmp/home/.m2": {Source: "a", Target: link.Home + "/.m2", ReadOnly: true},
	} {
		got, err := Parse(value)
		Must(t, err)
		Equal(t, value, got, want)
	}
	for _, target := range []string{"data", "/", "/tmp", "/var", link.Home, "/etc", "/workspace/in", "/proc"} {
		_, err := Parse("a:" + target)
		Equal(t, target+" is refused", err != nil, true)
	}
}

func TestAMountMayNotShowPrivatePaths(t *testing.T) {
	p, root := policy(t, Files{"src/a": ""})
	Files{"home/tool/a": "", "state/a": "", "git/HEAD": "", "run/engine.sock": ""}.Write(t, root)
	Must(t, os.Symlink(p.Project, root+"/link"))
	p.Forbidden = []string{root + "/state"}
	p.GitDirs = []string{root + "/git"}
	p.Sockets = []string{root + "/run/engine.sock"}
	for source, want := range map[string]string{
		"home/tool": "<nil>",
		"home":      "your home folder",
		"link/src":  "the project",
		"state/a":   "state folder",
		"git/HEAD":  "your git directory",
		"run":       "the engine's socket",
		"missing":   "cannot be mounted",
	} {
		p.Extra = []Mount{{Source: filepath.Join(root, source), Target: "/data"}}
		Contains(t, fmt.Sprint(p.Check()), want)
	}
}
