// Package toolchains finds a project's gates and install steps in its files. It
// offers only the tools that the project configures, or that come with its
// language.
package toolchains

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/shared/gate"
)

// An Install is a command that fetches a project's dependencies.
type Install struct {
	Setup   bool // it is the user's, and runs once whatever changes
	Dir     string
	Command string   // may bring a lock file up to date
	Frozen  string   // fails if the lock file is out of date
	Inputs  []string // the files after whose change it must run again
	Locks   []string // what it writes that belongs in the commit
	Folder  string   // where it puts dependencies in the project, if it does
}

// A Project is what can be run in a tree.
type Project struct {
	Gates    []gate.Gate
	Installs []Install
	// Bin has the programs that are installed for the root, for a user's own gates.
	Bin []string
}

// An offer is what one ecosystem has in one folder.
type offer struct {
	ecosystem string
	dir       string
	scripts   []gate.Gate // the project's own commands, named by their kind
	tools     []gate.Gate // for the kinds that have no script
	fixer     string      // the project's own command that mends lint findings
	install   *Install
	bin       []string
	// alone means that the same tools, run in a folder above, pass this one over.
	alone bool
}

var (
	kinds      = []gate.Kind{gate.Format, gate.Lint, gate.Types, gate.Test}
	ecosystems = []func(place) *offer{node, makefile, python, golang, rust}
)

// In returns the gates and install steps of a tree under the user's settings.
// install is the user's own install command, gate.Off, or empty.
func In(tree gate.Tree, settings []gate.Setting, install string) Project {
	var offers []*offer
	for _, dir := range folders(tree) {
		for _, ecosystem := range ecosystems {
			if o := ecosystem(place{tree, dir}); o != nil {
				o.dir = dir
				offers = append(offers, o)
			}
		}
	}
	p := Project{Bin: binFor(offers, "")}
	var detected []gate.Gate
	for _, kind := range kinds {
		detected = append(detected, choose(offers, kind)...)
	}
	p.Gates = gate.Apply(detected, settings, p.Bin)

	switch install {
	case gate.Off:
	case "":
		p.Installs = neededInstalls(tree, offers, p.Gates)
	default:
		own := Install{Command: install, Frozen: install, Inputs: manifests(tree)}
		for _, o := range offers {
			if o.install != nil {
				own.Locks = append(own.Locks, o.install.Locks...)
			}
		}
		p.Installs = []Install{own}
	}
	return p
}

// choose returns the gates of one kind. A script speaks for every folder below
// its own, and a tool for those of its ecosystem.
func choose(offers []*offer, kind gate.Kind) []gate.Gate {
	type choice struct {
		*offer
		script bool
	}
	var chosen []choice
	var gates []gate.Gate
	for _, script := range []bool{true, false} {
		for _, o := range offers {
			candidates := o.tools
			if script {
				candidates = o.scripts
			}
			i := slices.IndexFunc(candidates, func(g gate.Gate) bool { return g.Kind() == kind })
			if i < 0 || slices.ContainsFunc(chosen, func(c choice) bool { return covers(c.offer, c.script, o, script, offers) }) {
				continue
			}
			g := candidates[i]
			g.Dir, g.Bin = o.dir, binFor(offers, o.dir)
			if kind == gate.Lint {
				g.Fixer = fixerFor(g, o, script, offers)
			}
			if o.dir != "" {
				g.Name += ":" + o.dir
			}
			if slices.ContainsFunc(gates, func(other gate.Gate) bool { return other.Name == g.Name }) {
				g.Name += ":" + o.ecosystem
			}
			chosen, gates = append(chosen, choice{o, script}), append(gates, g)
		}
	}
	slices.SortStableFunc(gates, func(a, b gate.Gate) int { return cmp.Compare(a.Dir, b.Dir) })
	return gates
}

// covers reports whether the gate chosen from one offer makes another's needless.
func covers(chosen *offer, chosenScript bool, o *offer, script bool, offers []*offer) bool {
	switch {
	case chosen.dir != o.dir:
		return isBelow(o.dir, chosen.dir) && (chosenScript || chosen.ecosystem == o.ecosystem && !o.alone)
	case chosen.ecosystem == "make" || chosen.ecosystem == o.ecosystem:
		return true
	default: // a Makefile that has only Node to serve repeats its scripts
		return script && !slices.ContainsFunc(offers, func(other *offer) bool {
			return other.dir == o.dir && other != o && other != chosen
		})
	}
}

func isBelow(dir, above string) bool { return above == "" || strings.HasPrefix(dir, above+"/") }

// binFor lists where the programs for a folder are installed, nearest first.
func binFor(offers []*offer, dir string) []string {
	var bin []string
	for _, o := range slices.Backward(offers) {
		if o.dir == dir || isBelow(dir, o.dir) {
			bin = append(bin, o.bin...)
		}
	}
	return bin
}

// neededInstalls leaves out the folders that no gate enters, such as a
// documentation site's.
func neededInstalls(tree gate.Tree, offers []*offer, gates []gate.Gate) []Install {
	root := place{tree, ""}
	commands := []string{root.packageJSON("scripts").Raw, root.read(root.first(makefileNames...))}
	for _, g := range gates {
		commands = append(commands, g.Shown())
	}
	var installs []Install
	for _, o := range offers {
		if o.install == nil || o.dir != "" && !strings.Contains(strings.Join(commands, " "), o.dir) {
			continue
		}
		if o.ecosystem == "make" && slices.ContainsFunc(offers, func(other *offer) bool { return other != o && other.dir == o.dir && other.install != nil }) {
			continue
		}
		o.install.Dir, o.install.Frozen = o.dir, cmp.Or(o.install.Frozen, o.install.Command)
		installs = append(installs, *o.install)
	}
	return installs
}

// DependencyFolders lists where tools would put dependencies and build output,
// for each manifest in the tree. A folder with a tracked file is not among them.
func DependencyFolders(tree gate.Tree) []string {
	var found []string
	for _, name := range manifests(tree) {
		folder := path.Join(path.Dir(name), dependencyFolder(path.Base(name)))
		if folder != path.Dir(name) && !tree.HasFolder(folder) && !tree.Has(folder) {
			found = append(found, folder)
		}
	}
	slices.Sort(found)
	return slices.Compact(found)
}

func dependencyFolder(manifest string) string {
	switch {
	case manifest == "package.json":
		return nodeModules
	case manifest == "Cargo.toml":
		return "target"
	case matchesAny(manifest, pythonManifests...):
		return venv
	default:
		return ""
	}
}
