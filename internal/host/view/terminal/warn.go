package terminal

import (
	"time"

	"github.com/sirupsen/logrus"
)

// Warn reports something that is no event. Since --json has no line for it,
// it then counts as an error, which is still shown.
func (v *View) Warn(warning string) {
	level := logrus.WarnLevel
	if v.json {
		level = logrus.ErrorLevel
	}
	v.stderr.prepare(false, true)
	v.log.at, v.log.source = time.Time{}, ""
	if v.log.printf(level, "%s", warning); v.file != nil {
		v.file.Warn(warning)
	}
}

// Tell reports progress that is no event.
func (v *View) Tell(news string) {
	v.stderr.prepare(false, true)
	v.log.at, v.log.source = time.Time{}, ""
	v.infof("%s", news)
}

// KeepStdout leaves standard output to a command's own result.
func (v *View) KeepStdout() { v.stdout.to = v.stderr.to }
