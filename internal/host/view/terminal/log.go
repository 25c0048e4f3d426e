// Package terminal shows a run's events, and the results of the other commands, to people and to programs.
//
// Results go to standard output: the closing summary, or with --json every event. Progress and errors go
// to standard error, and to LOG_FILE, as lines of the form "[2025-01-26 10:30:15] [INFO] text". An error
// is a line with the cause and a line with the fix. No control character is passed on. A slow reader never
// holds up a run: one that falls far behind misses whole lines.
package terminal

import (
	"bytes"
	"strings"
	"time"

	"github.com/sirupsen/logrus"

	"github.com/ralph-box/ralph-box/internal/base/text"
)

// successField marks an INFO entry that is shown as SUCCESS, a level that
// logrus does not have.
const successField = "success"

// sourceField names the box that a line is about, where there are several.
const sourceField = "source"

// briefField marks an entry that is cut to one row of a screen.
const briefField = "brief"

var levelColours = map[string]colour{"DEBUG": faint, "INFO": blue, "SUCCESS": green, "WARN": yellow, "ERROR": red}

// levelMarks stand for the levels below a header, where room is short.
var levelMarks = map[string]string{"DEBUG": "·", "INFO": " ", "SUCCESS": "✓", "WARN": "!", "ERROR": "✗"}

type formatter struct {
	palette
	screen *screen // nil unless the lines are shown below a header
}

// Format gives every line its own prefix, so that no text can pose as an entry.
func (f formatter) Format(entry *logrus.Entry) ([]byte, error) {
	level := strings.TrimSuffix(strings.ToUpper(entry.Level.String()), "ING")
	if _, ok := entry.Data[successField]; ok {
		level = "SUCCESS"
	}
	prefix := "[" + entry.Time.Format(time.DateTime) + "] " + f.paint(levelColours[level], "["+level+"]")
	if f.screen != nil {
		clock := f.paint(faint, entry.Time.Format(time.TimeOnly))
		prefix = clock + " " + f.paint(levelColours[level], levelMarks[level])
	}
	if source, ok := entry.Data[sourceField].(string); ok && source != "" {
		prefix += " [" + source + "]"
	}
	var out bytes.Buffer
	for line := range strings.SplitSeq(text.Clean(entry.Message), "\n") {
		line = prefix + " " + line
		if _, brief := entry.Data[briefField]; brief && f.screen != nil {
			line = truncate(line, max(sizeOf(f.screen).columns, minColumns))
		}
		out.WriteString(line + "\n")
	}
	return out.Bytes(), nil
}

// A log writes lines to a stream.
type log struct {
	*logrus.Logger
	at     time.Time // the time of the event that is being shown, or zero for the present
	source string    // the feature or box that the event is about, if there are several boxes
}

func newLog(out *stream) log {
	logger := logrus.New()
	logger.SetOutput(out)
	logger.SetFormatter(formatter{palette: paletteOf(out.to)})
	return log{Logger: logger}
}

func (l log) entry() *logrus.Entry {
	return &logrus.Entry{Logger: l.Logger, Time: l.at.Local(), Data: logrus.Fields{sourceField: l.source}}
}

func (l log) printf(level logrus.Level, format string, args ...any) {
	l.entry().Logf(level, format, args...)
}

func (l log) successf(format string, args ...any) {
	l.entry().WithField(successField, true).Infof(format, args...)
}

func (l log) problem(cause, fix string) {
	l.printf(logrus.ErrorLevel, "%s", cause)
	if fix != "" {
		l.printf(logrus.ErrorLevel, "Fix: %s", fix)
	}
}
