package doctor

import (
	"cmp"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/docker/go-units"
	"golang.org/x/sys/unix"

	"github.com/ralph-box/ralph-box/internal/base/git"
	"github.com/ralph-box/ralph-box/internal/host/config"
	"github.com/ralph-box/ralph-box/internal/host/task"
	"github.com/ralph-box/ralph-box/internal/host/turn"
	"github.com/ralph-box/ralph-box/internal/shared/event"
)

// lowDisk is about what an image with a toolchain and a project's dependencies take, in bytes.
const lowDisk = 2e9

var errNoEngine = skipped("the engine is set to none")

func (d *doctor) checkGit() (string, error) {
	version, err := git.Runner{Dir: "/"}.Output(d.cmd.Ctx, "version")
	if err != nil {
		return "", cmp.Or(d.symptoms.Repo, err)
	}
	return strings.TrimPrefix(version, "git "), nil
}

func (d *doctor) checkCredentials() (string, error) {
	team, err := turn.OpenForRun(d.cmd)
	if err != nil {
		return "", err
	}
	if err := team.CheckBuilders(); err != nil {
		return "", err
	}
	var each []string
	for place, agent := range team.Agents {
		role := ""
		if !slices.Contains(team.Builders, place) {
			role = "as the reviewer, "
		} else if place > 0 {
			role = "as the fallback, "
		}
		each = append(each, role+describeSetup(agent, team.Describe(agent)))
	}
	team.WarnOfExposure()
	each = append(each, d.otherAgents(team)...)
	return d.heard.passOrWarn(strings.Join(each, "\n"),
		"mend what the warnings name, unless you mean it")
}

// checkEngine only dials, since connecting as a run does would remove the box of a run that is under way.
func (d *doctor) checkEngine() (string, error) {
	if !d.cmd.IsSealed() {
		return "", errNoEngine
	}
	if err := d.engine.Dial(); err != nil {
		return "", err
	}
	return d.engine.String(), d.engine.Check()
}

func (d *doctor) checkDisk() (string, error) {
	places := []struct{ name, dir string }{
		{"the project", string(d.cmd.Repo.Dir)},
		{"the state folder", string(d.cmd.StateRoot)},
		{"the engine", d.engine.DataDir()},
	}
	var each, low []string
	for _, place := range places {
		free, ok := freeBytes(place.dir)
		if !ok {
			continue
		}
		each = append(each, units.HumanSizeWithPrecision(free, 3)+" for "+place.name)
		if free < lowDisk {
			low = append(low, place.dir)
		}
	}
	detail := "free: " + strings.Join(each, ", ")
	if low != nil {
		fix := "make room for " + strings.Join(low, " and ") + "; `ralph-box clean` removes what old runs left"
		return "", warning(detail, fix)
	}
	return detail, nil
}

// freeBytes takes a folder that is yet to be made for one on its parent's disk.
func freeBytes(dir string) (float64, bool) {
	var disk unix.Statfs_t
	err := unix.Statfs(dir, &disk)
	if errors.Is(err, fs.ErrNotExist) && filepath.IsAbs(dir) {
		return freeBytes(filepath.Dir(dir))
	}
	return float64(disk.Bavail) * float64(disk.Bsize), err == nil
}

// whyNoBox returns the finding for which the image and the box are not tried, or nil.
func (d *doctor) whyNoBox() error {
	switch {
	case d.quick:
		return skipped("--quick")
	case !d.cmd.IsSealed():
		return errNoEngine
	case d.cmd.Config.Engine == config.EngineKubernetes:
		return skipped("a run's first pod tries the image")
	default:
		return nil
	}
}

func (d *doctor) checkImage() (string, error) {
	if err := d.whyNoBox(); err != nil {
		return "", err
	}
	if err := d.engine.UseProjectImage(d.source); err != nil {
		return "", err
	}
	ref := d.engine.Image()
	isNew := slices.ContainsFunc(d.heard.imageSteps, func(line string) bool { return strings.Contains(line, ref) })
	how := " is there"
	switch {
	case isNew && d.cmd.Config.Image.Ref != "":
		how = " was pulled now"
	case isNew:
		how = " was built now"
	}
	return d.heard.passOrWarn(ref+how, "choose another image.base, or add what it lacks in .ralph/Dockerfile")
}

// checkBox starts a box and tries the install step in it.
func (d *doctor) checkBox() (string, error) {
	if err := d.whyNoBox(); err != nil {
		return "", err
	}
	o := d.options
	o.Config.Rebuild = false // checkImage has done that
	install, err := task.TryInstall(d.cmd.Ctx, o)
	ending, isEnding := errors.AsType[*event.Ending](err)
	if err == nil || isEnding && ending.Reason == event.GatesFailed {
		d.report.Started = true
		d.report.Install = event.NewGatesFinished(event.StageCheck, install.Results).Results
	}
	d.report.Hidden = install.Hidden
	d.report.Refused = install.RefusedHosts
	return "starts, and every install step and setup command passes", err
}
