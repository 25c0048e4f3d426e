package ci

import (
	"bytes"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/lazy"

	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/shared/event"
)

// A Service is what runs the job.
type Service int

// The services.
const (
	None Service = iota
	GitHub
	GitLab
)

// Detect goes by the variables that each sets.
func Detect() Service {
	switch {
	case os.Getenv("GITHUB_ACTIONS") == "true":
		return GitHub
	case os.Getenv("GITLAB_CI") == "true":
		return GitLab
	default:
		return None
	}
}

// maxAnnotations is as many errors as GitHub keeps of a step.
const maxAnnotations = 10

// GitHub's runner obeys a line that starts with :: after any space, and ##[ anywhere in one.
var commandStart = lazy.Regexp(`(?m)(^|\r)([\s\v\p{Z}\x{85}\x{feff}]*):(:)`)

// Defuse returns whole lines in which the service finds no command. JSON keeps its
// meaning. GitLab's commands need control characters, which no output has.
func (s Service) Defuse(lines []byte, isJSON bool) []byte {
	switch {
	case s != GitHub:
		return lines
	case isJSON:
		return bytes.ReplaceAll(lines, []byte("##["), []byte(`##\u005b`))
	default:
		return commandStart().ReplaceAll(bytes.ReplaceAll(lines, []byte("##["), []byte("## [")), []byte("$1$2: $3"))
	}
}

// A Log makes the service's own commands: a group for each iteration, and annotations.
type Log struct {
	Service
	group     int                   // the open one's iteration, or 0
	failing   map[int]event.Results // by box
	annotated []string
}

// Before returns the commands that go before an event's lines. An iteration's
// outcome stands after its group, where it shows while that is folded.
func (l *Log) Before(e event.Event) (commands string) {
	switch p := e.Payload.(type) {
	case event.IterationStarted:
		if delete(l.failing, e.Box); e.Box > 0 { // the lines of several are mixed
			return ""
		}
		return l.endGroup(e) + l.startGroup(e, fmt.Sprintf("Iteration %d: %s %s", e.Iteration, text.Line(e.Feature, 60), text.Line(p.Description, 100)))
	case event.GatesFinished:
		if l.failing == nil {
			l.failing = map[int]event.Results{}
		}
		if l.failing[e.Box] = p.Results.Blocking(); e.Iteration == 0 {
			return l.annotate("Gate", l.failing[e.Box])
		}
	case event.IterationRejected: // a failure that a fix attempt has mended is no finding
		return l.endGroup(e) + l.annotate("Feature "+text.Line(e.Feature, 60)+", gate", l.failing[e.Box])
	case event.IterationAccepted, event.RunFinished:
		return l.endGroup(e)
	}
	return ""
}

func (l *Log) startGroup(e event.Event, title string) string {
	switch l.group = e.Iteration; l.Service {
	case GitHub:
		return "::group::" + inMessage.Replace(title) + "\n"
	case GitLab:
		return fmt.Sprintf("\x1b[0Ksection_start:%d:iteration_%d[collapsed=true]\r\x1b[0K%s\n", e.Time.Unix(), l.group, title)
	default:
		return ""
	}
}

func (l *Log) endGroup(e event.Event) string {
	open := l.group
	switch l.group = 0; {
	case open != 0 && l.Service == GitHub:
		return "::endgroup::\n"
	case open != 0 && l.Service == GitLab:
		return fmt.Sprintf("\x1b[0Ksection_end:%d:iteration_%d\r\x1b[0K\n", e.Time.Unix(), open)
	default:
		return ""
	}
}

var (
	inMessage  = strings.NewReplacer("%", "%25", "##[", "## [")
	inProperty = strings.NewReplacer("%", "%25", "##[", "## [", ":", "%3A", ",", "%2C")
)

func (l *Log) annotate(lead string, failing event.Results) string {
	if l.Service != GitHub {
		return ""
	}
	var commands strings.Builder
	for _, g := range failing {
		findings := g.Findings
		if len(findings) == 0 {
			findings = []event.Finding{{Message: strings.Trim(g.Cause+"; "+text.List(g.Failures), "; ")}}
		}
		for _, f := range findings {
			if command := annotation(lead+" "+g.Gate, f); len(l.annotated) < maxAnnotations && !slices.Contains(l.annotated, command) {
				l.annotated = append(l.annotated, command)
				commands.WriteString(command)
			}
		}
	}
	return commands.String()
}

func annotation(title string, f event.Finding) string {
	properties := "title=" + inProperty.Replace(text.Line(title, 200))
	if f.File != "" {
		properties += ",file=" + inProperty.Replace(text.Line(f.File, 300))
	}
	if f.Line > 0 {
		properties += fmt.Sprint(",line=", f.Line)
	}
	return "::error " + properties + "::" + inMessage.Replace(text.Line(f.Message, 1000)) + "\n"
}
