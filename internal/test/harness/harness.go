// Package harness runs ralph-box in tests as a user runs it: as a process, in a real git repository
// with a home folder of its own. The packages scenario and e2e share it.
//
// A test makes a [Project], starts a [Session] in it with a shell script for an agent, and then
// checks the events and the repository.
package harness

import (
	"flag"
	"os"
	"os/signal"
	"runtime"
	"strconv"
	"sync"
	"syscall"
	"testing"
	"time"
)

// The values of --engine that most tests use.
const (
	Docker = "docker"
	None   = "none"
)

// Patience bounds the wait for a whole run. It is long, because no test measures time.
const Patience = 15 * time.Minute

// The TestMain of each package sets these before any test runs.
var (
	// Binary is the path of the ralph-box under test.
	Binary string
	// BaseEnv is all that the program gets of the tests' own environment.
	BaseEnv []string
)

// RunTests is m.Run for a package that uses the harness.
func RunTests(m *testing.M) int {
	// Under nohup the program would inherit that SIGHUP is ignored. It does not inherit a handler.
	if signal.Ignored(syscall.SIGHUP) {
		signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP)
	}
	// Many tests wait for a timer or a container, so at least four run at once even on two cores.
	// The command line is parsed after this, and so can still set another number.
	_ = flag.Set("test.parallel", strconv.Itoa(max(4, runtime.GOMAXPROCS(0))))
	return m.Run()
}

// DefeatCache keeps Go from caching the result of the running package, since the cache cannot see
// the programs that these tests run. Go caches no test that has opened a file dated in the future.
var DefeatCache = sync.OnceFunc(func() {
	if f, err := os.Create(".uncached"); err == nil {
		f.Close()
		_ = os.Chtimes(f.Name(), time.Time{}, time.Now().Add(24*time.Hour))
	}
})

// Eventually waits until done returns true, and ends the test if that takes two minutes.
func Eventually(t testing.TB, what string, done func() bool) {
	t.Helper()
	deadline := time.Now().Add(2 * time.Minute)
	for !done() {
		if time.Now().After(deadline) {
			t.Fatalf("still waiting until %s", what)
		}
		time.Sleep(20 * time.Millisecond)
	}
}
