// Package scenario tests what ralph-box does, from the command line to the commit, without a
// container. Most new tests of behaviour belong here.
//
// Each command runs as a process of its own, built from ./program, so that it has its own folder,
// environment and signals. In that process the host and the loop run against each other over
// net.Pipe, and under `go test -race` the race detector sees both. Git and the shell are real, the
// agent is a shell script, and the engine is a fake.
//
// A test that needs a container, an image or a real agent CLI, or that kills the host or the loop,
// belongs in the package e2e.
package scenario
