package mounts

import (
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/shared/link"
)

// ownTargets are where a box needs its own files, or the kernel's.
var ownTargets = []string{Workspace, "/.ralph-box", "/proc", "/sys", "/dev", "/etc/ralph-box"}

// Parse reads SRC:DST, SRC:DST:ro or SRC:DST:rw. Its error completes "it must be".
func Parse(value string) (Mount, error) {
	rest, writable := strings.CutSuffix(value, ":rw")
	rest = strings.TrimSuffix(rest, ":ro")
	i := strings.LastIndex(rest, ":")
	if i < 1 || !path.IsAbs(rest[i+1:]) {
		return Mount{}, errors.New("SRC:DST or SRC:DST:rw, where DST is an absolute path")
	}
	m := Mount{Source: rest[:i], Target: path.Clean(rest[i+1:]), ReadOnly: !writable}
	if slices.Contains([]string{"/tmp", "/var/tmp"}, m.Target) ||
		slices.ContainsFunc(append(ownTargets, link.Home), func(own string) bool { return within(own, m.Target) }) ||
		slices.ContainsFunc(ownTargets, func(own string) bool { return within(m.Target, own) }) {
		return Mount{}, fmt.Errorf("for a place of its own in the box, such as /data, and not %s", m.Target)
	}
	return m, nil
}

func within(name, dir string) bool {
	return name == dir || strings.HasPrefix(name, strings.TrimSuffix(dir, "/")+"/")
}

// extras returns the user's own mounts with their links resolved, or says why
// one would show a box too much.
func (p Policy) extras() ([]Mount, error) {
	type guarded struct {
		path, what string
		whole      bool // nothing in it may be mounted either
	}
	home, _ := os.UserHomeDir()
	// A mount of the project would put the user's own files at the agent's mercy.
	all := []guarded{{"/", "the root folder", false}, {home, "your home folder", false}, {p.Project, "the project", true}}
	for _, dir := range p.Forbidden {
		all = append(all, guarded{dir, "ralph-box's state folder", true})
	}
	for _, dir := range p.GitDirs {
		all = append(all, guarded{dir, "your git directory", true})
	}
	for _, socket := range p.Sockets {
		all = append(all, guarded{socket, "the engine's socket", false})
	}

	list := slices.Clone(p.Extra)
	for i, m := range list {
		source, err := filepath.EvalSymlinks(m.Source)
		if err != nil {
			return nil, problem.Usage("%s cannot be mounted: %v", m.Source, err).WithFix("create it, or correct --mount")
		}
		refuse := func(what string) error {
			return problem.Usage("mounting %s would show the box %s", m.Source, what).WithFix("mount only the files or the folder that it needs")
		}
		for _, g := range all {
			if g.path != "" && (holds(source, g.path) || g.whole && holds(g.path, source)) {
				return nil, refuse(g.what)
			}
		}
		if info, err := os.Stat(source); err != nil || !info.IsDir() && !info.Mode().IsRegular() {
			return nil, refuse("a socket or a device")
		}
		list[i].Source = source
	}
	return list, nil
}
