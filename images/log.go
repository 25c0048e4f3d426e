package images

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/docker/docker/pkg/jsonmessage"

	"github.com/ralph-box/ralph-box/internal/base/text"
)

// shownLines is how much of a failed step's output is shown.
const shownLines = 30

// A buildLog follows the engine's report of a pull, a push or a build.
type buildLog struct {
	progress  func(line string, detail bool)
	step      string
	output    []string // the step's last lines
	container string   // in which the step runs
	passwords []string // which no line may show
	missing   *missingRelease
}

// follow reads a stream to its end and closes it. It must read it all, because a failure arrives inside an HTTP 200.
func (l *buildLog) follow(stream io.ReadCloser) error {
	readErr := l.read(stream)
	closeErr := stream.Close()
	return errors.Join(readErr, closeErr)
}

func (l *buildLog) read(stream io.Reader) error {
	lines := text.NewLines(1000, func(line []byte) { l.addLine(text.Line(string(line), 1000)) })
	defer lines.Flush()
	decoder := json.NewDecoder(stream)
	for {
		var message jsonmessage.JSONMessage
		switch err := decoder.Decode(&message); {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		case message.Error != nil:
			return message.Error
		case message.Status != "":
			l.progress(status(message), true)
		default:
			_, _ = io.WriteString(lines, message.Stream)
		}
	}
}

func status(message jsonmessage.JSONMessage) string {
	line := message.ID + " " + message.Status
	if p := message.Progress; p != nil && p.Total > 0 {
		line += fmt.Sprintf(" %.1f of %.1f MB", float64(p.Current)/1e6, float64(p.Total)/1e6)
	}
	return text.Line(line, 200)
}

func (l *buildLog) addLine(line string) {
	for _, password := range l.passwords {
		line = strings.ReplaceAll(line, password, "***")
	}
	missing, isMissing := strings.CutPrefix(line, unavailableMark)
	id, running := strings.CutPrefix(line, "---> Running in ")
	switch {
	case isMissing:
		words := strings.Fields(missing)
		l.missing = &missingRelease{tool: words[0], nearest: words[1:]}
	case running:
		l.container = id
	case line == "", strings.HasPrefix(line, "--->"), strings.HasPrefix(line, "Removing intermediate container"):
	case strings.HasPrefix(strings.ToLower(line), "step "):
		l.step = line
		l.output = nil
		isDetail := !strings.Contains(line, ": RUN ") // only those steps take time
		l.progress(text.Head(line, 120), isDetail)
	default:
		l.output = append(l.output[max(len(l.output)-shownLines+1, 0):], line)
		l.progress(line, true)
	}
}

// failedStep returns the last step and its last lines, indented below an error message.
func (l *buildLog) failedStep() string {
	if l.step == "" {
		return ""
	}
	return "\n" + text.Indent(strings.Join(append([]string{l.step}, l.output...), "\n"), "    ")
}
