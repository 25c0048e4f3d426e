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

// A Service is the CI service that runs the job.
type Service int

// The services.
const (
	None Service = iota
	GitHub
	GitLab
)

// Detect recognises the service by the variables that it sets.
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

// commandStart matches :: at the start of a line, after any space. GitHub's runner takes that for a command,
// as it does ##[ anywhere in a line.
var commandStart = lazy.Regexp(`(?m)(^|\r)([\s\v\p{Z}\x{85}\x{feff}]*):(:)`)

// Defuse changes whole lines of output so that the service finds no command in them. JSON keeps its
// meaning. GitLab needs nothing: its commands have control characters, which are never in the output.
func (s Service) Defuse(lines []byte, isJSON bool) []byte {
	switch {
	case s != GitHub:
		return lines
	case isJSON:
		return bytes.ReplaceAll(lines, []byte("##["), []byte(`##\u005b`))
	default:
		lines = bytes.ReplaceAll(lines, []byte("##["), []byte("## ["))
		return commandStart().ReplaceAll(lines, []byte("$1$2: $3"))
	}
}

// A Log makes the service's own commands: a group for each iteration, and annotations.
type Log struct {
	Service
	group     int                   // the iteration whose group is open, or 0
	failing   map[int]event.Results // by box
	annotated []string
}

// Before returns the commands that go before an event's lines. An iteration's
// outcome stands after its group, where it shows while that is folded.
func (l *Log) Before(e event.Event) string {
	switch p := e.Payload.(type) {
	case event.IterationStarted:
		delete(l.failing, e.Box)
		if e.Box > 0 {
			return "" // the lines of several boxes are mixed, and cannot be grouped
		}
		title := fmt.Sprintf("Iteration %d: %s %s",
			e.Iteration, text.Line(e.Feature, 60), text.Line(p.Description, 100))
		commands := l.endGroup(e)
		return commands + l.startGroup(e, title)
	case event.GatesFinished:
		if l.failing == nil {
			l.failing = map[int]event.Results{}
		}
		l.failing[e.Box] = p.Results.Blocking()
		if e.Iteration == 0 {
			return l.annotate("Gate", l.failing[e.Box])
		}
	case event.IterationRejected: // failures are annotated only now, since a fix attempt may mend them
		return l.endGroup(e) + l.annotate("Feature "+text.Line(e.Feature, 60)+", gate", l.failing[e.Box])
	case event.IterationAccepted, event.RunFinished:
		return l.endGroup(e)
	}
	return ""
}

func (l *Log) startGroup(e event.Event, title string) string {
	l.group = e.Iteration
	switch l.Service {
	case GitHub:
		return "::group::" + messageEscapes.Replace(title) + "\n"
	case GitLab:
		return fmt.Sprintf("\x1b[0Ksection_start:%d:iteration_%d[collapsed=true]\r\x1b[0K%s\n",
			e.Time.Unix(), l.group, title)
	default:
		return ""
	}
}

func (l *Log) endGroup(e event.Event) string {
	open := l.group
	l.group = 0
	switch {
	case open != 0 && l.Service == GitHub:
		return "::endgroup::\n"
	case open != 0 && l.Service == GitLab:
		return fmt.Sprintf("\x1b[0Ksection_end:%d:iteration_%d\r\x1b[0K\n", e.Time.Unix(), open)
	default:
		return ""
	}
}

// These escape a text for the message or for a property of a GitHub command.
var (
	messageEscapes  = strings.NewReplacer("%", "%25", "##[", "## [")
	propertyEscapes = strings.NewReplacer("%", "%25", "##[", "## [", ":", "%3A", ",", "%2C")
)

// annotate returns a GitHub error annotation for each new finding of the failed gates.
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
			command := annotation(lead+" "+g.Gate, f)
			if len(l.annotated) < maxAnnotations && !slices.Contains(l.annotated, command) {
				l.annotated = append(l.annotated, command)
				commands.WriteString(command)
			}
		}
	}
	return commands.String()
}

func annotation(title string, f event.Finding) string {
	properties := "title=" + propertyEscapes.Replace(text.Line(title, 200))
	if f.File != "" {
		properties += ",file=" + propertyEscapes.Replace(text.Line(f.File, 300))
	}
	if f.Line > 0 {
		properties += fmt.Sprint(",line=", f.Line)
	}
	return "::error " + properties + "::" + messageEscapes.Replace(text.Line(f.Message, 1000)) + "\n"
}
