package pins

import (
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"mvdan.cc/sh/v3/syntax"
)

const manifest = "package.json"

func (t *trace) manifest(dir string) *node {
	name := path.Join(dir, manifest)
	if _, ok := t.manifests[name]; !ok {
		t.manifests[name] = load(t.tree, name)
	}
	return t.manifests[name]
}

// packageAt returns the folder of the nearest package.json.
func (t *trace) packageAt(dir string) string {
	for dir != "." && dir != path.Dir(dir) && !t.tree.Has(path.Join(dir, manifest)) {
		dir = path.Dir(dir)
	}
	return dir
}

// members returns the packages below dir that the filters choose, or all of them.
func (t *trace) members(dir string, filters []string) []string {
	t.use(byProgram["workspaces"], dir)
	var all, chosen []string
	for _, name := range t.tree.Names {
		member := path.Dir(name)
		if path.Base(name) != manifest || member == dir || !within(dir, name) || notConfig.MatchString(name) {
			continue
		}
		all = append(all, member)
		chooses := func(f string) bool { return f == t.manifest(member).get("name").value() || covers(dir, f, name) }
		if slices.ContainsFunc(filters, chooses) {
			chosen = append(chosen, member)
		}
	}
	if chosen == nil {
		return all
	}
	return chosen
}

func (s *shell) packageManager(manager string, args []string, masked bool) {
	dir, everywhere := s.dir, false
	var filters []string
	for len(args) > 0 {
		flag, value, joined := strings.Cut(args[0], "=")
		takesValue := inList("--prefix -C --cwd --dir --workspace --filter -F workspace", flag) ||
			flag == "-w" && manager == "npm"
		if !takesValue && !strings.HasPrefix(flag, "-") && !inList("run run-script workspaces foreach", flag) {
			// npm reads its own flags after the script's name too.
			if manager != "npm" || len(args) == 1 || args[1] == "--" || !strings.HasPrefix(args[1], "-") ||
				flag == "exec" {
				break
			}
			end := slices.Index(args, "--")
			if end < 0 {
				end = len(args)
			}
			args = slices.Concat(args[1:end], args[:1], []string{"--"}, args[min(end+1, len(args)):])
			continue
		}
		args = args[1:]
		if takesValue && !joined && len(args) > 0 {
			value, args = args[0], args[1:]
		}
		switch {
		case inList("--prefix -C --cwd --dir", flag):
			dir = resolve(dir, value)
		case takesValue:
			everywhere = true
			filters = append(filters, value)
		case inList("-r --recursive --workspaces -ws workspaces", flag):
			everywhere = true
		}
	}
	if len(args) == 0 {
		return
	}
	name := args[0]
	extra := slices.DeleteFunc(slices.Clone(args[1:]), func(arg string) bool { return arg == "--" })
	if name == "t" {
		name = "test"
	}
	dirs := []string{s.packageAt(dir)}
	if everywhere {
		dirs = s.members(dirs[0], filters)
	}
	for _, dir := range dirs {
		if s.packageScript(dir, name, extra, masked) || everywhere && name != "exec" {
			continue
		}
		// Not a script: "yarn jest", "pnpm exec jest", "bun check.ts".
		sub := *s
		sub.dir = dir
		switch {
		case sub.wrapped(args, masked):
		case manager == "bun":
			sub.interpreter(args, masked)
		case manager != "npm" || name == "exec":
			sub.record(call{}, masked)
		}
	}
}

// packageScript follows a script and its hooks, and reports whether there is one.
func (s *shell) packageScript(dir, name string, args []string, masked bool) bool {
	all, file := s.manifest(dir).get("scripts"), path.Join(dir, manifest)
	if all.get(name) == nil {
		return false
	}
	if s.scripts[file] == nil {
		s.scripts[file] = set{}
	}
	s.use(byProgram["npm"], dir)
	for _, script := range []string{"pre" + name, name, "post" + name} {
		s.scripts[file].add(script)
		line := []string{all.get(script).value()}
		for _, arg := range args {
			if quoted, err := syntax.Quote(arg, syntax.LangBash); err == nil && script == name {
				line = append(line, quoted)
			}
		}
		s.child(dir, file).run(strings.Join(line, " "), masked)
	}
	return true
}

// scriptRunner follows the programs whose arguments name package scripts.
func (s *shell) scriptRunner(runner string, args []string, masked bool) {
	dir := s.packageAt(s.dir)
	for _, arg := range args {
		pattern, short := strings.CutPrefix(arg, "npm:")
		switch {
		case strings.HasPrefix(arg, "-") && !strings.HasPrefix(arg, "--target"):
		case inList("turbo nx lerna", runner):
			for name := range strings.SplitSeq(arg[strings.Index(arg, "=")+1:], ",") {
				for _, member := range s.members(dir, nil) {
					s.packageScript(member, name, nil, masked)
				}
			}
			s.record(call{}, masked)
		case runner == "concurrently" && !short:
			sub := *s
			sub.run(arg, masked)
		default:
			pattern, extra, _ := strings.Cut(pattern, " ")
			glob := strings.ReplaceAll(pattern, ":", "/")
			for _, script := range s.manifest(dir).get("scripts").members() {
				if doublestar.MatchUnvalidated(glob, strings.ReplaceAll(script.key, ":", "/")) {
					s.packageScript(dir, script.key, strings.Fields(strings.TrimPrefix(extra, "-- ")), masked)
				}
			}
		}
	}
}
