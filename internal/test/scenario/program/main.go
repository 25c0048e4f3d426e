// Command program is the ralph-box that the scenario tests run. It differs from cmd/ralph-box in one
// way: under --engine none, the loop runs in the host's own process.
package main

import (
	"fmt"
	"os"

	"github.com/ralph-box/ralph-box/cmd/ralph-box/cli"
	"github.com/ralph-box/ralph-box/internal/host/command"
)

const (
	// version is that of a build from source.
	version = command.DevelopmentVersion
	// exitEngineMisused is an exit code that ralph-box never has, so any test fails on it.
	exitEngineMisused = 99
)

func main() {
	engine := new(fakeEngine)
	program := cli.Program{
		Version:      version,
		Stdin:        os.Stdin,
		Stdout:       os.Stdout,
		Stderr:       os.Stderr,
		StartProcess: engine.start,
	}
	code := program.Run(os.Args[1:])
	if err := engine.check(); err != nil {
		fmt.Fprintln(os.Stderr, "the fake engine:", err)
		code = exitEngineMisused
	}
	os.Exit(code)
}
