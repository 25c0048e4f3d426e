package probe

import (
	"bytes"
	"errors"
	"fmt"
	"image/png"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/net/websocket"

	"github.com/ralph-box/ralph-box/internal/shared/evidence"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

// startBrowser runs a real Chromium, and returns it with the means to end it.
func startBrowser(t *testing.T, product *Product) (b *Browser, kill func()) {
	t.Helper()
	program, err := exec.LookPath("chromium")
	if err != nil {
		t.Skip("the browser tests need chromium on PATH")
	}
	proxy := httptest.NewServer(product)
	t.Cleanup(proxy.Close)
	profile := t.TempDir()
	chromium := exec.Command(program, Flags(proxy.URL, profile)...)
	chromium.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	Must(t, chromium.Start())
	kill = func() {
		if chromium.ProcessState == nil {
			_ = syscall.Kill(-chromium.Process.Pid, syscall.SIGKILL)
			_ = chromium.Wait()
		}
	}
	t.Cleanup(kill)

	for range time.Minute / pollInterval {
		written, _ := os.ReadFile(filepath.Join(profile, "DevToolsActivePort"))
		if port, _, ok := strings.Cut(string(written), "\n"); ok {
			dial := func() (net.Conn, error) { return net.Dial("tcp", "127.0.0.1:"+port) }
			b, err = Connect(t.Context(), dial, product)
			Must(t, err)
			t.Cleanup(b.Close)
			b.timeouts.element, b.timeouts.quiet = 0, pollInterval
			return b, kill
		}
		time.Sleep(pollInterval)
	}
	t.Fatal("Chromium opened no debugging port")
	return nil, nil
}

func site() http.Handler {
	heard := make(chan struct{})
	mux := http.NewServeMux()
	mux.HandleFunc("/{$}", func(w http.ResponseWriter, r *http.Request) {
		http.ServeFile(w, r, "testdata/form.html")
	})
	mux.HandleFunc("/echo", func(w http.ResponseWriter, r *http.Request) {
		time.Sleep(4 * pollInterval) // longer than the page must be quiet
		fmt.Fprint(w, r.URL.RawQuery)
	})
	mux.HandleFunc("/me", func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, "<p>cookie(%s) <script>document.write(`user(${localStorage.user})`)</script>",
			r.Header.Get("Cookie"))
	})
	mux.Handle("/socket", websocket.Handler(func(c *websocket.Conn) { _ = websocket.Message.Send(c, "pushed") }))
	mux.HandleFunc("/heard", func(http.ResponseWriter, *http.Request) { close(heard) })
	mux.HandleFunc("/until-heard", func(_ http.ResponseWriter, r *http.Request) {
		select {
		case <-heard:
		case <-r.Context().Done():
		}
	})
	mux.Handle("/app.js", answer("text/javascript", "MARK()"))
	mux.Handle("/long", answer("text/html", strings.Repeat("<p>"+strings.Repeat("word ", 40), 100)))
	mux.HandleFunc("/busy", func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(http.StatusServiceUnavailable)
	})
	mux.HandleFunc("/dead", func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	mux.HandleFunc("/stuck", func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	return mux
}

// TestBrowser's parts share a Chromium, which is slow to start.
func TestBrowser(t *testing.T) {
	// A browser that went round the proxy would find another server at the product's address.
	decoy := httptest.NewServer(answer("text/plain", "reached without the proxy"))
	defer decoy.Close()
	product := newProduct(t, decoy.URL, site())
	b, kill := startBrowser(t, product)
	type step = evidence.Step
	browse := func(t *testing.T, s step) evidence.Page {
		t.Helper()
		seen, err := b.Browse(t.Context(), s)
		Must(t, err)
		return seen
	}
	take := func(t *testing.T, steps ...step) (seen evidence.Page) {
		t.Helper()
		for _, s := range steps {
			seen = browse(t, s)
			Equal(t, fmt.Sprintf("failure of %+v", s), seen.Failure, "")
		}
		return seen
	}

	t.Run("reads what a person sees", func(t *testing.T) {
		Contains(t, browse(t, step{}).Failure, "no page is open")
		seen := take(t, step{Open: "/", Screenshot: true})
		Equal(t, "status", seen.Status, http.StatusOK)
		Equal(t, "title", seen.Title, "Order")
		Contains(t, seen.Text, "Order\nMore\n", "Save draft")
		Contains(t, seen.Tree, `textbox "Name" value="old"`, `button "Pay" disabled`, `checkbox "Gift" checked=false`)
		Lacks(t, seen.Text+seen.Tree, "MARK", "•")
		_, err := png.Decode(bytes.NewReader(seen.PNG))
		Must(t, err)
	})

	t.Run("fills a form", func(t *testing.T) {
		Lacks(t, fmt.Sprint(take(t, step{Fill: "password", Value: "s3cret"})), "s3cret")
		seen := take(t, step{Fill: "NAME", Value: "Zoë L."}, step{Fill: "Size", Value: "large"},
			step{Fill: "Gift", Value: "yes"}, step{Fill: "Day", Value: "2030-01-02", Click: "save"})
		Contains(t, seen.Text, "Said who=Zo%C3%AB+L.&size=l&gift=on&day=2030-01-02")
		Contains(t, take(t, step{Fill: "Name", Press: "Enter"}).Text, "Said who=&")
		Contains(t, take(t, step{Click: "draft"}).Text, "Said draft")
		Contains(t, take(t, step{Click: "#remove"}).Text, "[confirm dialog, accepted] Sure?", "Said removed")
		Contains(t, take(t, step{Click: "Listen"}).Text, "Said pushed")
	})

	t.Run("says why a step fails", func(t *testing.T) {
		for _, c := range []struct {
			step    step
			failure string
			absent  bool
		}{
			{step{Click: "Refund!"}, "no visible element", true},
			{step{Click: "MARK"}, "no visible element", true},
			{step{Fill: "Size", Value: "Huge"}, "no option", true},
			{step{Fill: "Day", Value: "soon"}, "does not take", false},
			{step{Click: "Pay"}, "disabled", false},
			{step{Click: "Under"}, "covered", false},
			{step{Press: "Any"}, "no key", false},
			{step{Open: "view-source:" + decoy.URL}, "not an address of the product's", false},
			{step{Click: "Partner"}, "led away", false},
			{step{Open: "/dead"}, "did not load", false},
		} {
			seen := browse(t, c.step)
			Contains(t, seen.Failure, c.failure)
			Equal(t, c.failure+": absent", seen.Absent, c.absent)
		}
	})

	t.Run("records other documents", func(t *testing.T) {
		Equal(t, "missing", take(t, step{Open: "/nowhere"}).Status, http.StatusNotFound)
		Equal(t, "without a body", take(t, step{Open: "/busy"}).Status, http.StatusServiceUnavailable)
		script := take(t, step{Open: "/app.js", Screenshot: true})
		Equal(t, "a script", script.Text+script.Tree+string(script.PNG), sourceNote)
		long := take(t, step{Open: "/long"})
		Equal(t, "text and tree", len(long.Text)+len(long.Tree), 2*maxText)
	})

	t.Run("carries a login to another visit", func(t *testing.T) {
		Contains(t, take(t, step{Open: "/", Click: "Log in"}, step{Click: "Account"}).Text, "cookie(id=7) user(Ada)")
		state, err := b.VisitState(t.Context())
		Must(t, err, b.NewVisit(t.Context(), nil))
		Contains(t, take(t, step{Open: "/me"}).Text, "cookie() user(undefined)")
		Must(t, b.NewVisit(t.Context(), state), product.NewVisit(state))
		Contains(t, take(t, step{Open: "/me"}).Text, "cookie(id=7) user(Ada)")
		Contains(t, product.Request(t.Context(), evidence.Request{Path: "/me"}).Body, "cookie(id=7)")
	})

	t.Run("outlives a hang", func(t *testing.T) {
		for _, s := range []step{{Open: "/stuck"}, {Click: "Freeze"}} {
			take(t, step{Open: "/"})
			usual := b.timeouts.step
			b.timeouts.step = 500 * time.Millisecond
			Contains(t, browse(t, s).Failure, "did not respond")
			b.timeouts.step = usual
		}
		take(t, step{Open: "/me"})
	})

	t.Run("reports a browser that has gone", func(t *testing.T) {
		kill()
		_, err := b.Browse(t.Context(), step{})
		Equal(t, "gone", errors.Is(err, errGone), true)
	})
}
