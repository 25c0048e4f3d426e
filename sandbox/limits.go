package sandbox

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/problem"
)

const defaultProcesses = 4096

// Limits bound a box. Zero stands for the default.
type Limits struct {
	MemoryBytes int64   // default: three quarters of the engine's
	Processes   int64   // default: 4,096
	CPUs        float64 // default: all
}

// Check refuses limits or a runtime that the engine cannot give. Start checks them too, but a caller can ask here
// before the slow work of building an image.
func (e *Engine) Check(l Limits, runtime string) error {
	if l.CPUs > float64(e.info.NCPU) {
		return problem.Usage("the box is to have %g processors, and the engine has %d", l.CPUs, e.info.NCPU).
			WithFix("pass --cpus %d or less", e.info.NCPU)
	}
	_, listed := e.info.Runtimes[runtime]
	switch {
	case runtime == "" || runtime == e.info.DefaultRuntime:
		return nil
	case e.podman: // it would accept the request, and give less isolation than was asked for
		const format = "Podman runs every box with %s, and cannot be asked for %s"
		return problem.Usage(format, e.info.DefaultRuntime, runtime).
			WithFix("set the runtime in containers.conf and restart Podman's service, or leave out --runtime")
	case listed || strings.HasPrefix(runtime, "io.containerd."): // Docker 23 finds a shim by its name
		return nil
	default:
		names := slices.Sorted(maps.Keys(e.info.Runtimes))
		return problem.Usage("the engine has no runtime named %s", runtime).
			WithFix("add it to the engine's daemon.json, or give --runtime one of: %s", strings.Join(names, ", "))
	}
}

// resolveLimits fills in the defaults, and returns a warning if the engine would silently ignore the limits.
func (e *Engine) resolveLimits(l Limits) (_ Limits, warnings []string) {
	l.MemoryBytes = cmp.Or(l.MemoryBytes, e.info.MemTotal/4*3)
	l.Processes = cmp.Or(l.Processes, defaultProcesses)
	if e.info.CgroupDriver == "none" || e.rootless && e.info.CgroupVersion == "1" {
		l.CPUs = 0 // Docker refuses this limit where it ignores the others
		warnings = []string{
			"limits on memory, processes and processors are ignored: without root they need cgroup v2 and systemd",
		}
	}
	return l, warnings
}
