package toolchains

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/shared/gate"
	"github.com/ralph-box/ralph-box/internal/shared/workflow"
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
	// Bin has the folders of the programs that are installed for the root, for a user's own gates.
	Bin []string
}

// Commands lists the install steps and the gates, each with its name.
func (p Project) Commands() []string {
	var lines []string
	for _, step := range p.Installs {
		name := gate.Install
		if step.Setup {
			name = gate.Setup
		}
		lines = append(lines, name+": "+step.Command)
	}
	for _, g := range p.Gates {
		lines = append(lines, g.Name+": "+g.ShellCommand())
	}
	return lines
}

// WithSetup returns the project with the user's commands after its install steps.
func (p Project) WithSetup(commands []string) Project {
	for _, command := range commands {
		p.Installs = append(p.Installs, Install{Setup: true, Command: command, Frozen: command})
	}
	return p
}

// A detection is what one toolchain finds in one folder.
type detection struct {
	file    string      // in the folder, from which the gates are told
	scripts []gate.Gate // the project's own commands, named by their kind
	tools   []gate.Gate // for the kinds that have no script
	fixer   string      // the project's own command that mends lint findings
	install *Install
	// installMark, if set, is a text without which no gate's command needs the install step.
	installMark string
	bin         []string // the folders of the programs that the install step brings
	// standalone means that the same tools, run in a folder above, do not check this one.
	standalone bool

	// detectAll fills these in.
	toolchain *Toolchain
	dir       string
}

var kinds = []gate.Kind{gate.Format, gate.Lint, gate.Types, gate.Test}

// In returns the gates and install steps of a tree under the user's settings. install is the user's own install
// command, gate.Off, or empty.
func In(tree gate.Tree, settings []gate.Setting, install string) Project {
	root := rootOf(tree)
	found := detectAll(root)
	var gates []gate.Gate
	for _, kind := range kinds {
		gates = append(gates, found.gates(kind)...)
	}
	gates = append(gates, workflowGates(tree, gates)...)
	p := Project{Bin: found.binFor("")}
	p.Gates = gate.Apply(gates, settings, p.Bin)
	for i, g := range p.Gates {
		p.Gates[i].Reports = found.reportsIn(g.Dir)
	}

	switch install {
	case gate.Off:
	case "":
		p.Installs = found.neededInstalls(root, p.Gates)
	default:
		own := Install{Command: install, Frozen: install, Inputs: root.below(root.inputPatterns...)}
		for _, d := range found {
			if d.install != nil {
				own.Locks = append(own.Locks, d.install.Locks...)
			}
		}
		p.Installs = []Install{own}
	}
	return p
}

// workflowGates returns the test command of the project's CI, if it has tests and no other gate runs them.
func workflowGates(tree gate.Tree, detected []gate.Gate) []gate.Gate {
	if !tree.HasFolder(workflow.Folder) || slices.ContainsFunc(detected, isTestGate) {
		return nil
	}
	job := workflow.Find(tree)
	if job.TestCommand == "" || !slices.ContainsFunc(tree.Names, MayHoldTests) {
		return nil
	}
	return []gate.Gate{{Name: string(gate.Test), Command: job.TestCommand, From: job.File}}
}

func isTestGate(g gate.Gate) bool { return g.Kind() == gate.Test }

// detections are those of a whole tree, by folder and then in the order of All.
type detections []*detection

func detectAll(root directory) detections {
	var found detections
	for _, dir := range packageFolders(root) {
		for _, toolchain := range All {
			// The image lacks the toolchain of a fixture. .NET's tests are projects of their own.
			if toolchain.needsManifest && toolchain != dotnet && testFolder.MatchString(dir+"/") {
				continue
			}
			if d := toolchain.detect(root.at(dir)); d != nil {
				d.toolchain = toolchain
				d.dir = dir
				found = append(found, d)
			}
		}
	}
	return found
}

// maxDepth is how far below the root a part of a monorepo is looked for, as in packages/api.
const maxDepth = 2

// packageFolders lists the root, and then the folders that have a manifest or a task runner's file.
func packageFolders(root directory) []string {
	found := []string{""}
	taskFiles := collect(func(t *Toolchain) []string { return t.taskFiles })
	for _, name := range root.below(slices.Concat(root.inputPatterns, taskFiles)...) {
		if depth := strings.Count(name, "/"); depth > 0 && depth <= maxDepth {
			found = append(found, path.Dir(name))
		}
	}
	slices.Sort(found)
	return slices.Compact(found)
}

// A candidate is a gate that a detection offers.
type candidate struct {
	gate     gate.Gate
	from     *detection
	isScript bool
}

// candidates returns the gates of one kind that are offered, scripts before tools.
func (found detections) candidates(kind gate.Kind) []candidate {
	isOfKind := func(g gate.Gate) bool { return g.Kind() == kind }
	var scripts, tools []candidate
	for _, d := range found {
		if i := slices.IndexFunc(d.scripts, isOfKind); i >= 0 {
			scripts = append(scripts, candidate{gate: d.scripts[i], from: d, isScript: true})
		}
		if i := slices.IndexFunc(d.tools, isOfKind); i >= 0 {
			tools = append(tools, candidate{gate: d.tools[i], from: d})
		}
	}
	return append(scripts, tools...)
}

// gates returns the gates of one kind that together check the whole tree, each under a name of its own.
func (found detections) gates(kind gate.Kind) []gate.Gate {
	var chosen []candidate
	var gates []gate.Gate
	for _, c := range found.candidates(kind) {
		if slices.ContainsFunc(chosen, func(earlier candidate) bool { return found.covers(earlier, c) }) {
			continue
		}
		g := c.gate
		g.Dir = c.from.dir
		g.From = cmp.Or(g.From, path.Join(g.Dir, c.from.file))
		g.Bin = found.binFor(g.Dir)
		if kind == gate.Lint {
			g.LintFix = found.fixerFor(c)
		}
		if g.Dir != "" {
			g.Name += ":" + g.Dir
		}
		if slices.ContainsFunc(gates, func(other gate.Gate) bool { return other.Name == g.Name }) {
			g.Name += ":" + c.from.toolchain.Name
		}
		chosen = append(chosen, c)
		gates = append(gates, g)
	}
	slices.SortStableFunc(gates, func(a, b gate.Gate) int { return cmp.Compare(a.Dir, b.Dir) })
	return gates
}

// covers reports whether a gate that is already chosen makes a later one needless. A script speaks for every folder
// below its own, and a tool for those of its toolchain.
func (found detections) covers(chosen, later candidate) bool {
	sameToolchain := chosen.from.toolchain == later.from.toolchain
	switch {
	case chosen.from.dir != later.from.dir:
		reaches := chosen.isScript || sameToolchain && !later.from.standalone
		return reaches && isBelow(later.from.dir, chosen.from.dir)
	case chosen.from.toolchain.runsTasks() || sameToolchain:
		return true
	default: // a task runner that has only Node to serve repeats its scripts
		isTaskRunner := func(d *detection) bool { return d.toolchain.runsTasks() }
		return later.isScript && len(slices.DeleteFunc(found.inFolder(later.from.dir), isTaskRunner)) == 1
	}
}

func isBelow(dir, above string) bool { return above == "" || strings.HasPrefix(dir, above+"/") }

func (found detections) inFolder(dir string) detections {
	return slices.DeleteFunc(slices.Clone(found), func(d *detection) bool { return d.dir != dir })
}

// fixerFor returns the command that mends a lint gate's findings, and prefers the project's own to a tool's. A
// script that has no such companion is taken to run the linter that its folder configures.
func (found detections) fixerFor(c candidate) string {
	ownFixer := c.from.fixer
	toolFixer := c.gate.LintFix
	for _, d := range found.inFolder(c.from.dir) {
		if d != c.from && !d.toolchain.runsTasks() && !c.from.toolchain.runsTasks() {
			continue
		}
		ownFixer = cmp.Or(ownFixer, d.fixer)
		if c.isScript {
			for _, tool := range d.tools {
				toolFixer = cmp.Or(toolFixer, tool.LintFix)
			}
		}
	}
	return cmp.Or(ownFixer, toolFixer)
}

// reportsIn returns a pattern of the reports that the test runners in and below a folder write, or "".
func (found detections) reportsIn(dir string) string {
	var patterns []string
	for _, d := range found {
		if reports := d.toolchain.reports; reports != "" && (d.dir == dir || isBelow(d.dir, dir)) {
			patterns = append(patterns, path.Join(strings.TrimPrefix(d.dir[len(dir):], "/"), reports))
		}
	}
	if patterns == nil {
		return ""
	}
	return "{" + strings.Join(patterns, ",") + "}"
}

// binFor lists where the programs for a folder are installed, nearest first.
func (found detections) binFor(dir string) []string {
	var bin []string
	for _, d := range slices.Backward(found) {
		if d.dir == dir || isBelow(dir, d.dir) {
			bin = append(bin, d.bin...)
		}
	}
	return bin
}

// neededInstalls returns the install steps, except for folders that no gate enters, such as a documentation site's.
func (found detections) neededInstalls(root directory, gates []gate.Gate) []Install {
	commands := []string{root.packageJSON("scripts").Raw}
	for _, t := range All {
		commands = append(commands, root.read(root.first(t.taskFiles...)))
	}
	for _, g := range gates {
		commands = append(commands, g.ShellCommand())
	}
	allCommands := strings.Join(commands, " ")

	var installs []Install
	for _, d := range found {
		if d.install == nil || !strings.Contains(allCommands, d.dir) || !strings.Contains(allCommands, d.installMark) {
			continue
		}
		installsToo := func(other *detection) bool { return other != d && other.install != nil }
		if d.toolchain.runsTasks() && slices.ContainsFunc(found.inFolder(d.dir), installsToo) {
			continue
		}
		install := *d.install
		install.Dir = d.dir
		install.Frozen = cmp.Or(install.Frozen, install.Command)
		installs = append(installs, install)
	}
	return installs
}

// DependencyFolders lists where tools would put dependencies and build output, for each manifest in the tree. A
// folder with a tracked file is not among them.
func DependencyFolders(tree gate.Tree) []string {
	root := rootOf(tree)
	var found []string
	for _, marker := range root.below(collect(func(t *Toolchain) []string { return t.folderMarkers })...) {
		for _, name := range foldersBeside(path.Base(marker)) {
			folder := path.Join(path.Dir(marker), name)
			if !tree.HasFolder(folder) && !tree.Has(folder) {
				found = append(found, folder)
			}
		}
	}
	slices.Sort(found)
	return slices.Compact(found)
}

// foldersBeside returns the names of the folders that tools make beside a manifest.
func foldersBeside(manifest string) []string {
	return collect(func(t *Toolchain) []string {
		if !matchesAny(manifest, t.folderMarkers...) {
			return nil
		}
		return append([]string{t.buildFolder}, t.installFolders...)
	})
}

func newGate(kind gate.Kind, command string) gate.Gate {
	return gate.Gate{Name: string(kind), Command: command}
}

func lintGate(command, fixer string) gate.Gate {
	return gate.Gate{Name: string(gate.Lint), Command: command, LintFix: fixer}
}

// idleCommands check nothing.
var idleCommands = []string{"true", ":", "echo", "printf", "exit", "#"}

// isIdle reports whether a script or recipe does no more than print and exit.
func isIdle(script string) bool {
	isSeparator := func(r rune) bool { return strings.ContainsRune(";&|\n", r) }
	for command := range strings.FieldsFuncSeq(script, isSeparator) {
		words := strings.Fields(strings.TrimLeft(command, " \t@-"))
		if len(words) > 0 && !slices.Contains(idleCommands, words[0]) {
			return false
		}
	}
	return true
}
