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

// These limit what one observer may gather.
const (
	maxItems       = 30
	maxScreenshots = 3
	maxCall        = 64 << 10 // bytes in one call
)

// A tool is a subcommand of `ralph-box observe`.
type tool struct {
	name, usage      string
	minArgs, maxArgs int // how many arguments it takes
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

// A toolServer serves the tools to one observer. A call is a POST to the tool's name, with the arguments
// as a JSON list.
type toolServer struct {
	ctx      context.Context // not the request's, or an observer that hangs up would cause an error
	tools    []tool
	commands []allowedCommand
	secrets  secrets

	mu       sync.Mutex
	recorder *recorder // nil once the observer has ended
	shots    int
	err      error // the environment's first error, which ends the observation
}

func (s *toolServer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var args []string
	body := http.MaxBytesReader(w, r.Body, maxCall)
	if r.Method != http.MethodPost || json.NewDecoder(body).Decode(&args) != nil {
		http.Error(w, "the call is too long, or is not from `ralph-box observe`", http.StatusBadRequest)
		return
	}
	shown, err := s.use(path.Base(r.URL.Path), args)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	_, _ = io.WriteString(w, shown) // it is recorded, whether or not the observer still listens
}

// close ends the observation, once any call that is under way has finished.
func (s *toolServer) close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.recorder = nil
	return s.err
}

var errOver = errors.New("the observation is over; stop now")

// use runs a tool and returns the evidence. Its errors are written for the observer to read.
func (s *toolServer) use(name string, args []string) (string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	at := slices.IndexFunc(s.tools, func(t tool) bool { return t.name == name })
	switch {
	case s.recorder == nil || s.err != nil || len(s.recorder.items) == maxItems:
		return "", errOver
	case at < 0:
		return "", fmt.Errorf("%q is not one of your tools for this criterion", name)
	case len(args) < s.tools[at].minArgs || len(args) > s.tools[at].maxArgs:
		return "", fmt.Errorf("write it as: %s", s.tools[at])
	}
	var err error
	switch name {
	case httpTool.name:
		err = s.request(args)
	case runTool.name:
		err = s.run(args)
	default:
		err = s.browse(name, args)
	}
	if err != nil {
		return "", err
	}
	if s.err != nil {
		return "", errOver
	}
	return s.secrets.jsonLine(s.recorder.items[len(s.recorder.items)-1]), nil
}

func (s *toolServer) browse(name string, args []string) error {
	var step evidence.Step
	switch name {
	case "open":
		address, err := url.Parse(args[0])
		if err != nil || !slices.Contains([]string{"", "http", "https"}, address.Scheme) {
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
		s.shots++
		if s.shots > maxScreenshots {
			return errors.New("there are enough screenshots")
		}
		step.Screenshot = true
	}
	_, s.err = s.recorder.browse(s.ctx, step)
	return nil
}

func (s *toolServer) request(args []string) error {
	request := evidence.Request{Headers: map[string]string{}}
	var rest []string
	for ; len(args) > 0; args = args[1:] {
		if (args[0] == "-H" || args[0] == "--header") && len(args) > 1 {
			args = args[1:]
			name, value, _ := strings.Cut(args[0], ":")
			request.Headers[name] = strings.TrimSpace(value)
		} else if !slices.Contains([]string{"-d", "--data", "--body", "-X"}, args[0]) { // curl's flags are ignored
			rest = append(rest, args[0])
		}
	}
	if len(rest) > 1 && !strings.Contains(rest[0], "/") {
		request.Method, rest = rest[0], rest[1:]
	}
	if len(rest) == 0 || len(rest) > 2 {
		return fmt.Errorf("write it as: %s", httpTool)
	}
	request.Path = rest[0]
	request.Body = strings.Join(rest[1:], "")
	request, err := criterion.NewRequest(request)
	if err == nil {
		_, s.err = s.recorder.request(s.ctx, request)
	}
	return err
}

func (s *toolServer) run(args []string) error {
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
	line, err := commandLine(s.commands, args)
	if err == nil {
		_, s.err = s.recorder.run(s.ctx, line, stdin)
	}
	return err
}
