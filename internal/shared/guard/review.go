package guard

import (
	"path"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// installScripts are the ones that npm runs without being asked.
var installScripts = []string{"preinstall", "install", "postinstall", "prepare"}

// An Edit is what a commit does to one path.
type Edit struct {
	Name     string
	Link     bool          // it is a symbolic link afterwards
	Gone     bool          // it is deleted
	Old, New func() string // the content before and after, or a link's target
}

// Review describes the edits that are allowed, but that a person should read before running anything in the project.
func (p Policy) Review(edits []Edit) (items []string) {
	for _, e := range edits {
		switch base := path.Base(e.Name); {
		case p.Covers(e.Name):
			items = append(items, e.Name+": protected, and changed with your permission")
		case e.Gone:
		case base == "setup.py", base == "build.rs", base == "package.json" && e.Link:
			items = append(items, e.Name+": runs on install or build")
		case base == "package.json":
			before, after := scripts(e.Old()), scripts(e.New())
			for _, name := range installScripts {
				if after[name] != "" && after[name] != before[name] {
					items = append(items, e.Name+": "+name+" now runs "+after[name])
				}
			}
		}
		if e.Link && leadsOut(e.Name, e.New()) {
			items = append(items, e.Name+": links out of the project, to "+e.New())
		}
	}
	return items
}

// scripts returns the scripts of a package.json. Of two equal keys the last one wins, as it does in npm.
func scripts(manifest string) map[string]string {
	found := map[string]string{}
	for key, section := range gjson.Parse(strings.TrimPrefix(manifest, "\uFEFF")).ForEach {
		if key.Str != "scripts" {
			continue
		}
		clear(found)
		for name, command := range section.ForEach {
			found[name.Str] = command.String()
		}
	}
	return found
}

// leadsOut reports whether a link may point outside the project's files. A ".." after a name counts, since that
// name may be a link itself.
func leadsOut(name, target string) bool {
	if path.IsAbs(target) {
		return true
	}
	steps := strings.Split(target, "/")
	firstName := slices.IndexFunc(steps, func(step string) bool { return step != ".." && step != "." })
	if firstName >= 0 && slices.Contains(steps[firstName:], "..") {
		return true
	}
	resolved := strings.ToLower(path.Join(path.Dir(name), target))
	return within(resolved, "..") || within(resolved, ".git")
}
