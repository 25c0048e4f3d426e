package ui

import "github.com/sirupsen/logrus"

// Warn reports something that is no event. Since --json has no line for it,
// it then counts as an error, which is still shown.
func (v *View) Warn(warning string) {
	level := logrus.WarnLevel
	if v.json {
		level = logrus.ErrorLevel
	}
	v.log.printf(level, "%s", warning)
}
