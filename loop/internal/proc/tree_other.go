//go:build !linux

package proc

import "syscall"

// Outside Linux the loop runs only under --engine none. Orphans go to the
// system there, and a command's process group is all that can be found of it.

func adoptOrphans() error { return nil }

func shield() error { return nil }

func (*Supervisor) reap(...*process) {}

func living(_ *process, started []*process) []int {
	var targets []int
	for _, p := range started {
		if group := -p.cmd.Process.Pid; syscall.Kill(group, 0) == nil {
			targets = append(targets, group)
		}
	}
	return targets
}
