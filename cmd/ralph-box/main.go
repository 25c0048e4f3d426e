// Command ralph-box leaves a coding agent alone with a project, in a sealed
// container, and commits only the work that passes the project's checks.
package main

import (
	"os"
	"runtime/debug"

	"github.com/ralph-box/ralph-box/internal/host/run"
)

func main() { os.Exit(execute(os.Args[1:], os.Stdin, os.Stdout, os.Stderr)) }

// release is set by the linker, in a build of scripts/release.
var release string

func version() string {
	if release != "" {
		return release
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return run.DevelopmentVersion
}
