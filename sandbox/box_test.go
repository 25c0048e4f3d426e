package sandbox

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/docker/docker/client"
	"github.com/docker/docker/pkg/stdcopy"

	. "github.com/ralph-box/ralph-box/internal/test/testkit"
	"github.com/ralph-box/ralph-box/mounts"
)

// A fakeDocker answers the calls that a box's life takes, and records them. Its containers are named c1, c2 and so on.
// Each prints one line to each of its outputs, and exits with 3 when it is removed.
type fakeDocker struct {
	failing string // a call that gets an error

	mu      sync.Mutex
	calls   []string
	removed map[string]chan struct{} // by container
}

func (d *fakeDocker) record(call string) (created string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.calls = append(d.calls, call)
	if call == "POST containers/create" {
		created = fmt.Sprint("c", len(d.removed)+1)
		d.removed[created] = make(chan struct{})
	}
	return created
}

func (d *fakeDocker) removal(path string) chan struct{} {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.removed[strings.Split(path, "/")[1]]
}

// takeCalls returns and forgets the calls so far.
func (d *fakeDocker) takeCalls() string {
	d.mu.Lock()
	defer d.mu.Unlock()
	calls := strings.Join(d.calls, "\n")
	d.calls = nil
	return calls
}

func (d *fakeDocker) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	_, _ = io.Copy(io.Discard, r.Body)
	path := strings.TrimPrefix(r.URL.Path, "/v1.41/")
	call := r.Method + " " + path
	created := d.record(call)
	switch {
	case call == d.failing:
		http.Error(w, "out of order", http.StatusInternalServerError)
	case created != "":
		fmt.Fprintf(w, `{"Id": %q}`, created)
	case strings.HasSuffix(path, "/attach"):
		conn, _, _ := http.NewResponseController(w).Hijack()
		defer conn.Close()
		fmt.Fprint(conn, "HTTP/1.1 101 UPGRADED\r\nConnection: Upgrade\r\nUpgrade: tcp\r\n\r\n")
		fmt.Fprintln(stdcopy.NewStdWriter(conn, stdcopy.Stderr), "warning")
		fmt.Fprintln(stdcopy.NewStdWriter(conn, stdcopy.Stdout), "hello")
	case strings.HasSuffix(path, "/wait"):
		_ = http.NewResponseController(w).Flush()
		select {
		case <-d.removal(path):
			fmt.Fprint(w, `{"StatusCode": 3}`)
		case <-r.Context().Done():
		}
	case strings.HasPrefix(call, "DELETE containers/"):
		close(d.removal(path))
	case strings.HasSuffix(path, "/archive") && r.Method != http.MethodPut:
		w.WriteHeader(http.StatusNotFound)
	default:
		fmt.Fprint(w, "{}")
	}
}

func startOnFake(t *testing.T, failing string) (*fakeDocker, *Box, error) {
	t.Helper()
	fake := &fakeDocker{failing: failing, removed: map[string]chan struct{}{}}
	server := httptest.NewServer(fake)
	t.Cleanup(server.Close)
	api, err := client.NewClientWithOpts(
		client.WithHost("tcp://"+server.Listener.Addr().String()), client.WithVersion("1.41"))
	Must(t, err)
	engine := &Engine{client: api, starting: make(chan struct{}, 1)}
	t.Cleanup(func() { engine.Close() })

	dir := t.TempDir()
	Files{"guest": "a program"}.Write(t, dir)
	box, err := engine.Start(t.Context(), Spec{Guest: dir + "/guest", UID: 1000, Mounts: mounts.Blind("box").Mounts})
	return fake, box, err
}

func TestABoxFromStartToRemoval(t *testing.T) {
	fake, box, err := startOnFake(t, "")
	Must(t, err)
	Equal(t, "calls to start", fake.takeCalls(), strings.Join([]string{
		"POST containers/create",
		// The guest is missing, also once the lock is held, so a helper copies it in.
		"HEAD containers/c1/archive", "HEAD containers/c1/archive",
		"POST containers/create", "PUT containers/c2/archive", "GET volumes", "DELETE containers/c2",
		// Another helper gives the volumes to the user.
		"POST containers/create", "PUT containers/c3/archive", "DELETE containers/c3",
		// The user is added to passwd and group.
		"GET containers/c1/archive", "GET containers/c1/archive", "PUT containers/c1/archive",
		"POST containers/c1/attach", "POST containers/c1/wait", "POST containers/c1/start",
	}, "\n"))

	output, err := io.ReadAll(box)
	Must(t, err)
	Equal(t, "output", string(output), "hello\n")
	for range 2 {
		exit, err := box.Remove()
		Must(t, err)
		Equal(t, "exit code", exit.Code, 3)
		Contains(t, exit.Stderr, "warning")
	}
	Equal(t, "calls to remove", fake.takeCalls(), "DELETE containers/c1\nGET volumes")
}

func TestAFailedStartLeavesNoContainer(t *testing.T) {
	for failing, want := range map[string]string{
		"PUT containers/c2/archive": "copy ralph-box into the box",
		"PUT containers/c3/archive": "prepare the box's volumes",
		"PUT containers/c1/archive": "give the box's user a name",
		"POST containers/c1/attach": "attach to the box",
		"POST containers/c1/start":  "could not start the box",
	} {
		t.Run(want, func(t *testing.T) {
			fake, _, err := startOnFake(t, failing)
			Contains(t, fmt.Sprint(err), want)
			calls := fake.takeCalls()
			Equal(t, "removals", strings.Count(calls, "DELETE containers/"), strings.Count(calls, "containers/create"))
		})
	}
}

func TestAServiceIsRemovedBeforeItsBox(t *testing.T) {
	fake, box, err := startOnFake(t, "")
	Must(t, err)
	_, err = box.StartService(t.Context(), Service{Name: "db", Image: "empty"})
	Contains(t, fmt.Sprint(err), "names no program to run")
	_, err = box.StartService(t.Context(), Service{Name: "db", Image: "empty", Command: []string{"serve"}})
	Must(t, err)
	fake.takeCalls()
	_, err = box.Remove()
	Must(t, err)
	Contains(t, fake.takeCalls(), "DELETE containers/c4\nDELETE containers/c1")
}
