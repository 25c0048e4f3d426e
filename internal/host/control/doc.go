// Package control lets a run go on without its terminal, and be steered from another shell.
//
//   - detach.go starts a run in the background, and log.go bounds its output.
//   - sleep.go keeps the machine awake.
//   - stop.go and tell.go carry out `ralph-box stop` and `ralph-box tell`, through the files of mailbox.go.
package control
