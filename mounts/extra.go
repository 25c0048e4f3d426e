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

// reservedTargets are where a box needs its own files, or the kernel's.
var reservedTargets = []string{Workspace, "/.ralph-box", "/proc", "/sys", "/dev", "/etc/ralph-box"}

// Parse reads a value of --mount: SRC:DST, SRC:DST:ro or SRC:DST:rw. The error's text is meant to follow the words
// "it must be".
func Parse(value string) (Mount, error) {
	rest, writable := strings.CutSuffix(value, ":rw")
	rest = strings.TrimSuffix(rest, ":ro")
	i := strings.LastIndex(rest, ":")
	if i < 1 || !path.IsAbs(rest[i+1:]) {
		return Mount{}, errors.New("SRC:DST or SRC:DST:rw, where DST is an absolute path")
	}
	m := Mount{Source: rest[:i], Target: path.Clean(rest[i+1:]), ReadOnly: !writable}
	if isReserved(m.Target) {
		return Mount{}, fmt.Errorf("for a place of its own in the box, such as /data, and not %s", m.Target)
	}
	return m, nil
}

// isReserved reports whether a mount at target would hide or change something that the box needs. A mount may be inside
// the home folder or a temporary folder, but may not replace one.
func isReserved(target string) bool {
	if target == "/tmp" || target == "/var/tmp" || isWithin(link.Home, target) {
		return true
	}
	return slices.ContainsFunc(reservedTargets, func(reserved string) bool {
		return isWithin(reserved, target) || isWithin(target, reserved)
	})
}

// isWithin reports whether name is dir or is below it, going by the text alone.
func isWithin(name, dir string) bool {
	return name == dir || strings.HasPrefix(name, strings.TrimSuffix(dir, "/")+"/")
}

// A privatePath is a place on the host that no mount may show to a box.
type privatePath struct {
	path        string
	description string
	withContent bool // nothing inside it may be mounted either
}

func (p Policy) privatePaths() []privatePath {
	home, _ := os.UserHomeDir()
	paths := []privatePath{
		{path: "/", description: "the root folder"},
		{path: home, description: "your home folder"},
		// With a mount of the project, the agent could change the user's own files.
		{path: p.Project, description: "the project", withContent: true},
	}
	for _, dir := range p.Forbidden {
		paths = append(paths, privatePath{path: dir, description: "ralph-box's state folder", withContent: true})
	}
	for _, dir := range p.GitDirs {
		paths = append(paths, privatePath{path: dir, description: "your git directory", withContent: true})
	}
	for _, socket := range p.Sockets {
		paths = append(paths, privatePath{path: socket, description: "the engine's socket"})
	}
	return paths
}

func (p privatePath) isShownBy(source string) bool {
	if p.path == "" {
		return false
	}
	return contains(source, p.path) || p.withContent && contains(p.path, source)
}

// checkedExtras returns the user's own mounts with their symbolic links resolved. It refuses one that would show a box
// too much.
func (p Policy) checkedExtras() ([]Mount, error) {
	private := p.privatePaths()
	list := slices.Clone(p.Extra)
	for i, m := range list {
		source, err := filepath.EvalSymlinks(m.Source)
		if err != nil {
			return nil, problem.Usage("%s cannot be mounted: %v", m.Source, err).
				WithFix("create it, or correct --mount")
		}
		for _, place := range private {
			if place.isShownBy(source) {
				return nil, showsTooMuch(m, place.description)
			}
		}
		if info, err := os.Stat(source); err != nil || !info.IsDir() && !info.Mode().IsRegular() {
			return nil, showsTooMuch(m, "a socket or a device")
		}
		list[i].Source = source
	}
	return list, nil
}

func showsTooMuch(m Mount, what string) error {
	return problem.Usage("mounting %s would show the box %s", m.Source, what).
		WithFix("mount only the files or the folder that it needs")
}
