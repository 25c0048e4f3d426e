//go:build !linux

package proc

import "syscall"

// Outside Linux the loop runs only under --engine none. Orphans go to the
// system there, and a command's process group is all that can be found of it.

const canAdoptOrphans = false

func adoptOrphans() error { return nil }

func shield() error { return nil }

func reapChildren([]*process) {}

func livingDescendants(*process) []int { return nil }

func isGroupAlive(group int) bool { return syscall.Kill(-group, 0) == nil }
