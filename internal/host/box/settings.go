package box

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/git"
	"github.com/ralph-box/ralph-box/internal/host/config"
	"github.com/ralph-box/ralph-box/internal/host/net/proxy"
	"github.com/ralph-box/ralph-box/internal/host/state"
	"github.com/ralph-box/ralph-box/internal/shared/link"
	"github.com/ralph-box/ralph-box/internal/shared/worktree"
)

// Settings returns what a box that works on the project needs to know, whatever its job. The caller
// adds what is particular to that job, such as the agents.
func (r *Runner) Settings(l Launch, job link.Job) (link.Settings, error) {
	c, source := r.cmd.Config, r.Source
	files, err := source.HostFiles()
	if err != nil {
		return link.Settings{}, err
	}
	s := r.BlindSettings(l, job)
	s.CacheDir = l.view.Cache
	s.Image = l.spec.Image
	s.Env = slices.Concat(r.skippedDownloads(), c.Env)

	s.Rules = source.Survey.Rules
	s.Protected = source.Protected
	s.Branch = source.Position.Name()
	s.Base = source.Position.Head.Commit
	if len(source.UserTree.Changed) > 0 {
		s.Base = source.UserTree.Base
		s.UserTree = source.UserTree.Tree
	}
	s.History = r.savedHistory(l.workspace, s.Base)

	s.Files = files
	s.PlanName = r.cmd.Files.BoxName(r.cmd.Files.Plan)
	s.ProgressName = r.cmd.Files.BoxName(c.Progress)

	s.PromptRules = source.PromptRules
	s.AllowStopReason = allowStopReason(c)
	s.StopAfterRejection = !c.Rollback
	s.FixAttempts = c.FixAttempts
	s.InitWait = c.InitWait
	s.Checks = link.Checks{
		Gates:        c.Gates,
		Install:      c.Install,
		Setup:        c.Setup,
		Timeout:      c.GateTimeout,
		Output:       c.TestOutput,
		Skip:         !c.RunGates,
		Serial:       c.Serial,
		AutoFix:      c.AutoFix,
		RequireTests: c.RequireTests,
		AllowKnown:   c.Baseline == config.BaselineAllow,
	}
	return s, nil
}

// skippedDownloads returns the variables that keep an install step from failing on a program which the box could not
// download anyway.
func (r *Runner) skippedDownloads() []string {
	c := r.cmd.Config
	isCypress := func(host string) bool { return strings.Contains(host, "cypress") }
	if !r.cmd.IsSealed() || c.Network == proxy.Open || slices.ContainsFunc(c.AllowHosts, isCypress) {
		return nil
	}
	return []string{"CYPRESS_INSTALL_BINARY=0"}
}

// BlindSettings have nothing of the project's: no file, no variable and no memory.
func (r *Runner) BlindSettings(l Launch, job link.Job) link.Settings {
	return link.Settings{
		Job:              job,
		Sealed:           r.cmd.IsSealed(),
		Dir:              l.dir,
		PersistentDir:    l.view.Kept,
		TimeZone:         hostTimeZone(),
		IterationTimeout: r.cmd.Config.IterationTimeout,
		IdleTimeout:      r.cmd.Config.IdleTimeout,
	}
}

// allowStopReason returns the setting for which no hook keeps an agent from stopping, or "".
func allowStopReason(c config.Config) string {
	switch {
	case !c.RunGates:
		return "VERIFY_BEFORE_COMPLETE is false"
	case c.ForceExit:
		return "ANVIL_FORCE_EXIT is true"
	case !c.StopHook:
		return "ANVIL_REQUIRE_VERIFICATION is false"
	default:
		return ""
	}
}

// savedHistory returns the git history that the last box in a workspace has left, if the next may go on
// from it. It must show that box nothing that its own base commit does not reach.
func (r *Runner) savedHistory(w *state.Workspace, base string) link.SavedHistory {
	if w == nil {
		return link.SavedHistory{}
	}
	last := w.History()
	isSameRules := last.Rules == rulesDigest(r.Source.Survey.Rules)
	if !git.IsID(last.Tip) || !isSameRules || !r.cmd.Repo.Reaches(r.cmd.LastingCtx, base, last.Tip) {
		return link.SavedHistory{}
	}
	return link.SavedHistory{Tip: last.Tip, Checksum: last.Sum}
}

// rulesDigest changes with anything that makes two checkouts of the same commit differ.
func rulesDigest(rules worktree.Rules) string {
	all := fmt.Sprintf("%q %q %q %q %q",
		rules.Core, rules.Shallow, rules.GlobalAttributes, rules.InfoAttributes, rules.ExternalPaths())
	return fmt.Sprintf("%x", sha256.Sum256([]byte(all)))
}

// hostTimeZone returns this machine's time zone, so that the box's dates are the user's.
func hostTimeZone() link.TimeZone {
	name, isSet := os.LookupEnv("TZ")
	if isSet && name == "" { // which means UTC
		return link.TimeZone{}
	}
	file := cmp.Or(strings.TrimPrefix(name, ":"), "/etc/localtime")
	if !filepath.IsAbs(file) {
		// There is no such file for a rule such as EST5EDT,M3.2.0,M11.1.0, and none is needed.
		data, _ := os.ReadFile(filepath.Join("/usr/share/zoneinfo", file))
		return link.TimeZone{Name: file, Data: data}
	}
	data, err := os.ReadFile(file)
	if err != nil {
		return link.TimeZone{}
	}
	target, _ := os.Readlink(file)
	if _, name, found := strings.Cut(cmp.Or(target, file), "zoneinfo/"); found {
		return link.TimeZone{Name: name, Data: data}
	}
	return link.TimeZone{Name: "Host", Data: data}
}
