package run

import (
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/docker/go-units"
	"golang.org/x/sys/unix"

	"github.com/ralph-box/ralph-box/internal/host/config"
	"github.com/ralph-box/ralph-box/internal/host/planstore/sanity"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/sandbox"
)

// lowDisk is about what an image with a toolchain and a project's dependencies take.
const lowDisk = 2e9

// probeEngine does without connect, which would remove the box of a run under way.
func (d *doctor) probeEngine() (_ string, err error) {
	c := d.Config
	if c.Engine == config.EngineNone {
		return "", skipped("the engine is set to none")
	}
	if err := d.dial(); err != nil {
		return "", err
	}
	err = d.engine.Check(sandbox.Limits{MemoryBytes: c.Memory, Processes: int64(c.Processes), CPUs: c.CPUs}, c.Runtime)
	if engine, isDocker := d.engine.(docker); isDocker {
		if dir, isHere := engine.DataDir(); isHere {
			d.engineRoot = dir
		}
	}
	return d.engine.String(), err
}

func (d *doctor) probeDisk() (string, error) {
	var each, low []string
	for _, place := range []struct{ name, dir string }{
		{"the project", string(d.Repo.Dir)}, {"the state folder", string(d.StateRoot)}, {"the engine", d.engineRoot},
	} {
		if free, ok := freeBytes(place.dir); ok {
			if each = append(each, units.HumanSizeWithPrecision(free, 3)+" for "+place.name); free < lowDisk {
				low = append(low, place.dir)
			}
		}
	}
	detail := "free: " + strings.Join(each, ", ")
	if low != nil {
		return "", warning(detail, "make room for "+strings.Join(low, " and ")+"; `ralph-box clean` removes what old runs left")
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

func (d *doctor) checkBoxIsWanted() error {
	switch {
	case d.quick:
		return skipped("--quick")
	case d.engine == nil:
		return skipped("the engine is set to none")
	case d.Config.Engine == config.EngineKubernetes:
		return skipped("a run's first pod tries the image")
	default:
		return nil
	}
}

func (d *doctor) probeImage() (string, error) {
	if err := d.checkBoxIsWanted(); err != nil {
		return "", err
	}
	ref, err := d.ensureImage()
	if err != nil {
		return "", err
	}
	how := " is there"
	if slices.ContainsFunc(d.progress, func(line string) bool { return strings.Contains(line, ref) }) {
		if how = " was built now"; d.Config.Image.Ref != "" {
			how = " was pulled now"
		}
	}
	return d.heeding(ref+how, "choose another image.base, or add what it lacks in .ralph/Dockerfile")
}

// probeBox starts a box and tries the install step in it.
func (d *doctor) probeBox() (string, error) {
	if err := d.checkBoxIsWanted(); err != nil {
		return "", err
	}
	r := newVisit(d.stopping, d.options)
	r.selection.installOnly, r.Config.Rebuild = true, false // the image is new already
	err := r.visitGates()
	if ending, ok := errors.AsType[*event.Ending](err); err == nil || ok && ending.Reason == event.GatesFailed {
		d.report.Started, d.report.Install = true, event.Conclude(event.StageCheck, r.checkResults).Results
	}
	d.report.Hidden, d.report.Refused = r.hidden(), r.refused
	return "starts, and every install step and setup command passes", err
}

// probeSanity only reads, so it cannot tell whether the token may write.
func (d *doctor) probeSanity() (string, error) {
	if err := d.policy().Check(); err != nil { // the store makes a folder in the state's
		return "", err
	}
	store, err := sanity.Open(d.Config.Sanity, d.State.Dir)
	if err != nil {
		return "", err
	}
	d.stored, err = store.Pull(d.stopping)
	return store.Name() + " can be read", err
}
