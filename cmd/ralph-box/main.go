// Command ralph-box leaves a coding agent alone with a project, in a sealed
// container, and commits only the work that passes the project's checks.
package main

import (
	"os"
	"runtime/debug"

	"github.com/ralph-box/ralph-box/cmd/ralph-box/cli"
	"github.com/ralph-box/ralph-box/internal/host/command"
	"github.com/ralph-box/ralph-box/sandbox"
)

func main() {
	program := cli.Program{
		Version:      version(),
		Stdin:        os.Stdin,
		Stdout:       os.Stdout,
		Stderr:       os.Stderr,
		StartProcess: sandbox.StartProcess,
	}
	os.Exit(program.Run(os.Args[1:]))
}

// release is set by the linker, in a build of scripts/release.
var release string

func version() string {
	if release != "" {
		return release
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return command.DevelopmentVersion
}
