package proc

import (
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

const canAdoptOrphans = true

// adoptOrphans makes this process the parent of any descendant whose own parent ends.
func adoptOrphans() error { return unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) }

// shield keeps processes of the same user out of this one's folder in /proc. That has its memory
// and its descriptors, among which is the link.
func shield() error { return unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0) }

// An entry is a line of the process table.
type entry struct {
	pid, group int
	zombie     bool
}

// byParent reads the process table, and groups it by the id of each parent.
func byParent() map[int][]entry {
	table := map[int][]entry{}
	dirs, _ := os.ReadDir("/proc")
	for _, dir := range dirs {
		pid, err := strconv.Atoi(dir.Name())
		if err != nil {
			continue
		}
		stat, _ := os.ReadFile("/proc/" + dir.Name() + "/stat")
		// After "pid (name)", where the name can hold anything: state, parent, group.
		fields := strings.Fields(string(stat)[strings.LastIndexByte(string(stat), ')')+1:])
		if len(fields) > 2 {
			parent, _ := strconv.Atoi(fields[1])
			group, _ := strconv.Atoi(fields[2])
			table[parent] = append(table[parent], entry{pid: pid, group: group, zombie: fields[0] == "Z"})
		}
	}
	return table
}

// reapChildren collects the children that have ended, except the given ones.
func reapChildren(except []*process) {
	for _, child := range byParent()[os.Getpid()] {
		if !slices.ContainsFunc(except, func(p *process) bool { return p.is(child.pid) }) {
			_, _ = syscall.Wait4(child.pid, nil, syscall.WNOHANG, nil)
		}
	}
}

// livingDescendants returns what to signal in order to reach every descendant that is
// not spared. These are process groups, which a process cannot outrun by
// forking. Each command has its own session, so no group has other members.
func livingDescendants(spared *process) []int {
	var targets []int
	table := byParent()
	for queue := table[os.Getpid()]; len(queue) > 0; queue = queue[1:] {
		e := queue[0]
		if spared.is(e.pid) {
			continue
		}
		if e.group > 1 && e.group != syscall.Getpgrp() {
			targets = append(targets, -e.group)
		} else {
			targets = append(targets, e.pid)
		}
		queue = append(queue, table[e.pid]...)
		delete(table, e.pid)
	}
	return targets
}

// isGroupAlive reports whether a process of the group still runs. Zombies do not count, since
// the init process of a container may never collect them.
func isGroupAlive(group int) bool {
	if syscall.Kill(-group, 0) != nil {
		return false
	}
	for _, children := range byParent() {
		if slices.ContainsFunc(children, func(e entry) bool { return e.group == group && !e.zombie }) {
			return true
		}
	}
	return false
}
