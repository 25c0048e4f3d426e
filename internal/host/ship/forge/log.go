package forge

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/lazy"
	"github.com/ralph-box/ralph-box/internal/base/text"
)

const (
	maxLog     = 8 << 10
	maxLogLine = 2 << 10 // a longer line is broken into several
)

var (
	// logTimestamp starts each line in Actions. Where GitLab has one, the number and the kind of the stream follow.
	logTimestamp = lazy.Regexp(`^\x{FEFF}?\d{4}-\d\d-\d\dT[\d:.]+Z( [0-9a-f]{2}[OE][ +]| |$)`)
	// logSection marks where a part of a log that can be folded starts or ends, on GitLab or in Actions.
	logSection = lazy.Regexp(`section_(start|end):\d+:[^\r\s]*\r?|^##\[(end)?group\]`)
)

// A logTail keeps the end of a job's log.
type logTail struct {
	errorMark string
	kept      []byte
	// atError is what was kept after the last line that starts with errorMark.
	atError []byte
}

// readLog returns the part of a log that tells why its job has failed. Given a mark that starts the lines with
// errors, it ends at the last of those, since what follows is clean-up.
func readLog(log io.Reader, errorMark string) (string, error) {
	tail := logTail{errorMark: errorMark}
	lines := text.NewLines(maxLogLine, tail.add)
	if _, err := io.Copy(lines, log); err != nil {
		return "", err
	}
	lines.Flush()
	if tail.atError != nil {
		return string(bytes.TrimSpace(tail.atError)), nil
	}
	return string(bytes.TrimSpace(tail.kept)), nil
}

func (t *logTail) add(raw []byte) {
	line := string(raw)
	line = line[len(logTimestamp.FindString(line)):]
	hasMark := strings.Contains(line, "section_") || strings.HasPrefix(line, "##[")
	if hasMark {
		line = logSection.ReplaceAllString(line, "")
	}
	// A progress bar draws itself again after each carriage return, and only its last state stays.
	line = strings.TrimRight(line, "\r\n")
	line = text.Clean(line[strings.LastIndexByte(line, '\r')+1:])
	if hasMark && line == "" {
		return
	}
	t.kept = append(t.kept, line+"\n"...)
	for len(t.kept) > maxLog {
		_, t.kept, _ = bytes.Cut(t.kept, []byte("\n"))
	}
	if t.errorMark != "" && strings.HasPrefix(line, t.errorMark) {
		t.atError = t.kept // later lines are added after it, never over it
	}
}

// logOrSummary returns the result of Log, given that of reading the job's log.
func (a access) logOrSummary(check Check, log string, err error, needs permission) (string, error) {
	switch {
	case hasStatus(err, http.StatusForbidden):
		log = fmt.Sprintf("%s\n(The log can only be read with a token that has %s.)", check.summary, needs)
	case err != nil && !hasStatus(err, http.StatusNotFound, http.StatusGone, http.StatusFound):
		return "", err
	case log == "":
		log = check.summary
	}
	log = strings.ReplaceAll(text.Clean(log), a.token, "[secret]")
	return text.Head(strings.TrimSpace(log), maxLog), nil
}
