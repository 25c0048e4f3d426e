package examine

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/ralph-box/ralph-box/internal/host/verify/criterion"
	"github.com/ralph-box/ralph-box/internal/shared/evidence"
)

// What one observer may gather.
const (
	maxItems       = 30
	maxScreenshots = 3
	maxCall        = 64 << 10
)

// A tool is one of `ralph-box observe`.
type tool struct {
	name, usage string
	least, most int // arguments
}

var (
	browserTools = []tool{
		{"open", "PATH", 1, 1}, {"click", "LABEL", 1, 1}, {"fill", "LABEL VALUE", 2, 2}, {"press", "KEY", 1, 1},
		{"read", "", 0, 0}, {"screenshot", "", 0, 0},
	}
	httpTool = tool{"http", "[METHOD] PATH [BODY] [-H 'Name: value']...", 1, 40}
	runTool  = tool{"run", "[--stdin TEXT] COMMAND [ARGUMENT]...", 1, 100}
)

func (t tool) String() string {
	return strings.TrimSpace("ralph-box observe " + t.name + " " + t.usage)
}

// A toolbox serves one observer. A call is a POST to a tool's name, of its
// arguments as a JSON list.
type toolbox struct {
	ctx      context.Context // the examination's: an observer that hangs up is no fault of the bench
	tools    []tool
	commands []command
	secrets  secrets

	mu       sync.Mutex
	recorder *recorder // nil once the observer has ended
	shots    int
	err      error // the bench's
}

func (b *toolbox) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var args []string
	if r.Method != http.MethodPost || json.NewDecoder(http.MaxBytesReader(w, r.Body, maxCall)).Decode(&args) != nil {
		http.Error(w, "the call is too long, or is not from `ralph-box observe`", http.StatusBadRequest)
		return
	}
	shown, err := b.use(path.Base(r.URL.Path), args)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	_, _ = io.WriteString(w, shown) // it is recorded, whether or not the observer still listens
}

// close waits for a call that is under way.
func (b *toolbox) close() error {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.recorder = nil
	return b.err
}

var errOver = errors.New("the observation is over; stop now")

func (b *toolbox) use(name string, args []string) (string, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	at := slices.IndexFunc(b.tools, func(t tool) bool { return t.name == name })
	switch {
	case b.recorder == nil || b.err != nil || len(b.recorder.items) == maxItems:
		return "", errOver
	case at < 0:
		return "", fmt.Errorf("%q is not one of your tools for this criterion", name)
	case len(args) < b.tools[at].least || len(args) > b.tools[at].most:
		return "", fmt.Errorf("write it as: %s", b.tools[at])
	}
	use := b.browse
	switch name {
	case httpTool.name:
		use = b.request
	case runTool.name:
		use = b.run
	}
	if err := use(name, args); err != nil {
		return "", err
	}
	if b.err != nil {
		return "", errOver
	}
	return b.secrets.shown(b.recorder.items[len(b.recorder.items)-1]), nil
}

func (b *toolbox) browse(name string, args []string) error {
	var step evidence.Step
	switch name {
	case "open":
		if address, err := url.Parse(args[0]); err != nil || !slices.Contains([]string{"", "http", "https"}, address.Scheme) {
			return errors.New("give a path of the product's, such as /")
		}
		step.Open = args[0]
	case "click":
		step.Click = args[0]
	case "fill":
		step.Fill, step.Value = args[0], args[1]
	case "press":
		step.Press = args[0]
	case "screenshot":
		if b.shots++; b.shots > maxScreenshots {
			return errors.New("there are enough screenshots")
		}
		step.Screenshot = true
	}
	_, b.err = b.recorder.browse(b.ctx, step)
	return nil
}

func (b *toolbox) request(_ string, args []string) error {
	request := evidence.Request{Headers: map[string]string{}}
	var rest []string
	for ; len(args) > 0; args = args[1:] {
		if (args[0] == "-H" || args[0] == "--header") && len(args) > 1 {
			args = args[1:]
			name, value, _ := strings.Cut(args[0], ":")
			request.Headers[name] = strings.TrimSpace(value)
		} else if !slices.Contains([]string{"-d", "--data", "--body", "-X"}, args[0]) { // curl's habits do no harm
			rest = append(rest, args[0])
		}
	}
	if len(rest) > 1 && !strings.Contains(rest[0], "/") {
		request.Method, rest = rest[0], rest[1:]
	}
	if len(rest) == 0 || len(rest) > 2 {
		return fmt.Errorf("write it as: %s", httpTool)
	}
	request.Path, request.Body = rest[0], strings.Join(rest[1:], "")
	request, err := criterion.NewRequest(request)
	if err == nil {
		_, b.err = b.recorder.request(b.ctx, request)
	}
	return err
}

func (b *toolbox) run(_ string, args []string) error {
	var stdin string
	if args[0] == "--stdin" && len(args) > 2 {
		stdin, args = args[1], args[2:]
	}
	if args[0] == "--" {
		args = args[1:]
	}
	if strings.Contains(strings.Join(args, ""), "\x00") {
		return errors.New("an argument cannot hold a NUL")
	}
	line, err := commandLine(b.commands, args)
	if err == nil {
		_, b.err = b.recorder.run(b.ctx, line, stdin)
	}
	return err
}
