package config

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/host/hostfiles"
)

// Where a plan is kept.
const (
	StorageFile   = "file"
	StorageSanity = "sanity"
)

// DefaultPlan is where a new plan goes.
const DefaultPlan = hostfiles.Folder + "/prd.json"

// Sanity says which document holds the plan.
type Sanity struct{ Project, Dataset, Document, Token, URL string }

// usualPlaces are where this and other loop runners keep a plan, the likeliest first.
var usualPlaces = []string{
	DefaultPlan, "prd.json", "scripts/ralph/prd.json", "plans/prd.json", "feature_list.json",
	"fix_plan.md", "@fix_plan.md", "IMPLEMENTATION_PLAN.md",
	".ralph/plans/prd.json", ".ralph/feature_list.json", ".ralph/fix_plan.md", ".ralph/@fix_plan.md",
	".ralph/IMPLEMENTATION_PLAN.md",
	".ralph/prd.yaml", ".ralph/prd.yml", ".ralph/prd.jsonc", "prd.yaml", "prd.yml", "prd.jsonc",
}

// UsualPlans returns the files in the usual places of one of the project's folders, in any letter case.
func UsualPlans(project folder.Dir, within string) (found []string) {
	listed := map[string][]string{}
	for _, place := range usualPlaces {
		dir, base := path.Join(within, path.Dir(place)), path.Base(place)
		if _, seen := listed[dir]; !seen {
			listed[dir] = project.Entries(dir)
		}
		i := slices.Index(listed[dir], base)
		if i < 0 {
			i = slices.IndexFunc(listed[dir], func(name string) bool { return strings.EqualFold(name, base) })
		}
		if i >= 0 {
			found = append(found, path.Join(dir, listed[dir][i]))
		}
	}
	return found
}

// WouldReplacePlan reports whether a new file of this name would be the next run's plan.
func (c Config) WouldReplacePlan(name string) bool {
	rank := func(name string) int {
		return slices.IndexFunc(usualPlaces, func(place string) bool { return strings.EqualFold(place, name) })
	}
	if len(c.FoundPlans) == 0 || slices.Contains(c.FoundPlans, name) {
		return false
	}
	return rank(name) >= 0 && rank(name) <= rank(c.Plan)
}

// findPlan looks for the plan in the usual places, unless a setting names it.
func (l *loader) findPlan(flags *pflag.FlagSet) {
	if flags.Changed("plan") { // a file named for this very command outranks any other storage
		l.Storage = StorageFile
	}
	l.StartFolder = l.resolve(".")
	if !filepath.IsLocal(l.StartFolder) {
		l.StartFolder = "."
	}
	if l.Plan != "" {
		return
	}
	l.PlanIsDefault = true
	l.FoundPlans = UsualPlans(l.project, ".")
	l.Plan = DefaultPlan
	if len(l.FoundPlans) > 0 {
		l.Plan = l.FoundPlans[0]
	}
}

// PlanNeedsTrust reports whether the project's config says where the plan is, in
// a way that needs trust.
func (c Config) PlanNeedsTrust() bool {
	return slices.ContainsFunc(c.Requests, func(request string) bool {
		return strings.HasPrefix(request, "plan") || strings.HasPrefix(request, "sanity_")
	})
}
