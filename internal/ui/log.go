// Package ui shows a run's events to people and to programs.
//
// Results go to standard output: the closing summary, or with --json every
// event. Progress and errors go to standard error, and to LOG_FILE, as lines
// of the form "[2025-01-26 10:30:15] [INFO] text". An error is a line with the
// cause and a line with the fix. No control character is passed on.
package ui

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/moby/term"
	"github.com/sirupsen/logrus"

	"github.com/ralph-box/ralph-box/internal/text"
)

// successField marks an INFO entry that is shown as SUCCESS, a level that
// logrus does not have.
const successField = "success"

var colours = map[string]string{"DEBUG": "2", "INFO": "34", "SUCCESS": "32", "WARN": "33", "ERROR": "31"}

type formatter struct{ colour bool }

// Format gives every line its own prefix, so that no text can pose as an entry.
func (f formatter) Format(entry *logrus.Entry) ([]byte, error) {
	level := strings.TrimSuffix(strings.ToUpper(entry.Level.String()), "ING")
	if _, ok := entry.Data[successField]; ok {
		level = "SUCCESS"
	}
	tag := "[" + level + "]"
	if f.colour {
		tag = "\x1b[" + colours[level] + "m" + tag + "\x1b[0m"
	}
	var out bytes.Buffer
	for line := range strings.SplitSeq(text.Clean(entry.Message), "\n") {
		fmt.Fprintf(&out, "[%s] %s %s\n", entry.Time.Format(time.DateTime), tag, line)
	}
	return out.Bytes(), nil
}

func newLogger(out io.Writer, level logrus.Level) *logrus.Logger {
	_, terminal := term.GetFdInfo(out)
	logger := logrus.New()
	logger.SetOutput(heedless{out})
	logger.SetLevel(level)
	logger.SetFormatter(formatter{colour: terminal && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"})
	return logger
}

// heedless hides write errors, which logrus would report to standard error
// once for each line.
type heedless struct{ io.Writer }

func (h heedless) Write(p []byte) (int, error) {
	_, _ = h.Writer.Write(p)
	return len(p), nil
}

// A log is every place that lines go to.
type log []*logrus.Logger

func (l log) printf(level logrus.Level, format string, args ...any) {
	for _, logger := range l {
		logger.Logf(level, format, args...)
	}
}

func (l log) successf(format string, args ...any) {
	for _, logger := range l {
		logger.WithField(successField, true).Infof(format, args...)
	}
}

func (l log) problem(level logrus.Level, cause, fix string) {
	l.printf(level, "%s", cause)
	if fix != "" {
		l.printf(level, "Fix: %s", fix)
	}
}
