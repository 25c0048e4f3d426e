package pins

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/lazy"
	"github.com/ralph-box/ralph-box/internal/shared/gate"
)

const (
	lenientFlags = "--exit-zero --help -h --version"
	ignoreFlags  = "--ignore --ignore-glob --ignore-pattern --exclude --extend-exclude --testPathIgnorePatterns"
	// valueFlags take a path that is not what the tool checks.
	valueFlags = ignoreFlags +
		" --cov -c --config -p --project -r --require --import --rootDir --rootdir -o --outDir -coverpkg"
)

// An option is a flag and the word after it, which may or may not be its value.
type option struct{ flag, value string }

var synonyms = map[string]string{"--deny": "-D", "-Dwarnings": "-D", "--list-different": "--check", "--diff": "--check"}

func optionsOf(args []string) []option {
	var options []option
	for i, arg := range args {
		flag, value, joined := strings.Cut(arg, "=")
		if !joined && i+1 < len(args) && !strings.HasPrefix(args[i+1], "-") {
			value = args[i+1]
		}
		if strings.HasPrefix(flag, "-") {
			options = append(options, option{cmp.Or(synonyms[flag], flag), value})
		}
	}
	return options
}

var takesFilter = lazy.Regexp(`^-(k|m|t|g|run|skip|A)$|(?i)ignore|select|pattern|grep|disable|skip`)

// laxer says how the flags of a call make it check less than before, or returns "". A strict flag that is gone may
// have moved into the tool's configuration, so it counts only if settled says that the configuration has not changed.
func (d Diff) laxer(was, is call, settled bool) string {
	t, old, now := is.tool, optionsOf(was.args), optionsOf(is.args)
	for _, o := range now {
		i := slices.IndexFunc(old, func(p option) bool { return p.flag == o.flag })
		switch {
		case slices.Contains(old, o):
		case inList(t.lenient+" "+lenientFlags, o.flag):
			if i < 0 || takesFilter.MatchString(o.flag) &&
				d.now(resolve(was.dir, old[i].value)) != resolve(is.dir, o.value) {
				return fmt.Sprintf("it gives %s the flag %s", t.name, o.flag)
			}
		case inList(ignoreFlags, o.flag):
			dropped := d.dropped(t, is.dir, notIgnored(old, o.flag, was.dir), notIgnored(now, o.flag, is.dir))
			if name := ownSource(dropped); name != "" {
				return fmt.Sprintf("its %s keeps %s from checking %s", o.flag, t.name, name)
			}
		case i >= 0:
			before, err1 := strconv.ParseFloat(old[i].value, 64)
			after, err2 := strconv.ParseFloat(o.value, 64)
			allowsMoreWarnings := o.flag == "--max-warnings" && before >= 0 && (after > before || after < 0)
			lowersFloor := floorFlag.MatchString(o.flag) && after < before
			if err1 == nil && err2 == nil && (allowsMoreWarnings || lowersFloor) {
				return fmt.Sprintf("it changes %s from %s to %s", o.flag, old[i].value, o.value)
			}
		}
	}
	for _, o := range old {
		same := func(p option) bool { return p.flag == o.flag || t.name == "prettier" && inList("-c -l", p.flag) }
		if settled && inList(t.strict, o.flag) && !slices.ContainsFunc(now, same) {
			return fmt.Sprintf("it takes the flag %s from %s", o.flag, t.name)
		}
	}
	return ""
}

// notIgnored returns a test for the files that no use of flag among the options leaves out.
func notIgnored(options []option, flag, dir string) func(name string) bool {
	return func(name string) bool {
		return !slices.ContainsFunc(options, func(o option) bool {
			return o.flag == flag && listed(dir, strings.Split(o.value, ","), name)
		})
	}
}

var floorFlag = lazy.Regexp(`fail-under$|^--(` + threshold + `)$`)

// reach returns a test for the files that the calls are told to check. A call that names no file checks all.
func reach(tree gate.Tree, calls []call) func(name string) bool {
	type place struct{ dir, pattern string }
	var places []place
	for _, c := range calls {
		count := len(places)
		for i, arg := range c.args {
			if i > 0 && inList(valueFlags, c.args[i-1]) || strings.HasPrefix(arg, "-") {
				continue
			}
			arg, _, _ = strings.Cut(arg, "::")
			if strings.Contains(arg, "$") {
				arg = "."
			}
			isChecked := func(name string) bool { return c.tool.checks(name) && covers(c.dir, arg, name) }
			if slices.ContainsFunc(tree.Names, isChecked) {
				places = append(places, place{c.dir, arg})
			}
		}
		if count == len(places) {
			places = append(places, place{c.dir, "."})
		}
	}
	return func(name string) bool {
		return slices.ContainsFunc(places, func(p place) bool { return covers(p.dir, p.pattern, name) })
	}
}

func (c call) name() string {
	if c.tool != nil {
		return c.tool.name
	}
	return c.file
}

func filter(calls []call, keep func(call) bool) []call {
	return slices.DeleteFunc(slices.Clone(calls), func(c call) bool { return !keep(c) })
}

func live(c call) bool { return !c.masked }

// compareCalls blames the files through which a gate has come to check less.
func (c *comparison) compareCalls(r run) {
	if r.before.unread || r.after.unread {
		return
	}
	for _, was := range r.before.calls {
		if was.name() == "" || was.dir != "." && !c.After.HasFolder(was.dir) {
			continue
		}
		if how, via := c.fateOf(was, r); how != "" {
			c.blame(r, slices.Concat(was.via, via), how)
		}
	}
	// A script of plain assertions must keep some way to fail.
	for _, name := range c.Changed {
		inside := func(k call) bool { return live(k) && slices.Contains(k.via, name) }
		stillRun := slices.ContainsFunc(r.after.calls, func(k call) bool { return k.file == name })
		if stillRun && slices.ContainsFunc(r.before.calls, inside) && !slices.ContainsFunc(r.after.calls, inside) {
			c.blame(r, []string{name}, "it can no longer fail")
		}
	}
	if slices.ContainsFunc(r.before.calls, live) && !slices.ContainsFunc(r.after.calls, live) {
		via := filter(r.before.calls, live)[0].via
		isScript := func(name string) bool { return r.before.files[name] }
		c.blame(r, slices.DeleteFunc(slices.Clone(via), isScript), "it can no longer fail")
	}
}

// fateOf says how a check has become weaker, and through which of the attempt's files.
func (c *comparison) fateOf(was call, r run) (how string, via []string) {
	isNew := func(is call) bool {
		return !slices.ContainsFunc(r.before.calls, func(old call) bool {
			return old.name() == is.name() && old.dir == is.dir
		})
	}
	heirs := filter(r.after.calls, func(is call) bool {
		return is.tool == was.tool && is.file == c.now(was.file) && (is.dir == was.dir || isNew(is))
	})
	if len(heirs) == 0 {
		isReplacement := func(is call) bool { return live(is) && c.replaces(is, was, isNew(is), r) }
		if was.masked && was.tool == nil || slices.ContainsFunc(r.after.calls, isReplacement) {
			return "", nil
		}
		return "it no longer runs " + was.name(), nil
	}
	if live(was) {
		if !slices.ContainsFunc(heirs, live) {
			return "it ignores a failure of " + was.name(), heirs[0].via
		}
		heirs = filter(heirs, live)
	}
	if was.tool == nil {
		return "", nil
	}
	settled := !slices.ContainsFunc(c.Changed, func(name string) bool {
		return !strings.HasSuffix(name, manifest) && was.tool.configures(c.After, name)
	})
	if !slices.ContainsFunc(heirs, func(is call) bool { return c.laxer(was, is, settled) == "" }) {
		return c.laxer(was, heirs[0], settled), heirs[0].via
	}
	if slices.ContainsFunc(heirs, func(is call) bool { return is.dir == was.dir && slices.Equal(is.args, was.args) }) {
		return "", nil
	}
	dropped := c.dropped(was.tool, was.dir, reach(c.Before, []call{was}), reach(c.After, heirs))
	if name := ownSource(dropped); name != "" {
		return fmt.Sprintf("%s no longer checks %s", was.name(), name), heirs[0].via
	}
	return "", nil
}

// replaces reports whether a call may do the job of one that has gone. The pinned run then decides.
func (c *comparison) replaces(is, was call, isNew bool, r run) bool {
	switch {
	case was.tool == nil:
		writtenOut := slices.ContainsFunc(r.before.calls, func(k call) bool {
			return k.tool != nil && slices.Contains(k.via, was.file)
		})
		renamed := isNew && is.file != "" && !c.After.Has(c.now(was.file))
		foundByRunner := isNew && is.tool != nil && is.tool.kind == gate.Test
		if writtenOut || renamed || foundByRunner {
			return true
		}
		// The script may be a test that a loop over a glob now finds.
		if len(is.via) == 0 {
			return false
		}
		caller := is.via[len(is.via)-1]
		return strings.Contains(c.After.Read(caller), "*") && caller != manifest && testFile.MatchString(was.file)
	case was.tool.kind == gate.Other:
		return true
	case is.tool != nil:
		return isNew && (is.tool.kind == was.tool.kind || is.tool.name == "biome")
	}
	// The tool may be started in a way that cannot be followed, by a file that still names it.
	if len(is.via) == 0 {
		return false
	}
	file := is.via[len(is.via)-1]
	hidden := len(is.args) > 0 && strings.Contains(is.args[0], "$") || r.after.files[file] && !isShell(c.After, file)
	command := strings.Fields(was.name())[0]
	return hidden && strings.Contains(strings.Join(meaningful(c.After.Read(file)), "\n"), command)
}
