package terminal

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/sirupsen/logrus"

	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/host/ship/ci"
	"github.com/ralph-box/ralph-box/internal/shared/event"
)

// A View shows events. It is not safe for concurrent use.
type View struct {
	stdout, stderr   *stream
	json, fullOutput bool
	log              log
	summary          summary
	ciLog            ci.Log    // makes the CI service's groups and annotations
	lastBuildLine    time.Time // when a line of an image build was last shown
	missed           int       // dropped events, of which the slow reader has yet to be warned

	header *header
	screen *screen // nil without a header

	file          *View               // writes the log file, if there is one
	fileAllowance event.OutputLimiter // bounds the programs' output that goes to the log file
}

// New returns a view that logs at level INFO.
func New(stdout, stderr io.Writer) *View { return newView(stdout, stderr, ci.Detect()) }

func newView(stdout, stderr io.Writer, service ci.Service) *View {
	v := &View{
		stdout: &stream{to: stdout, service: service},
		stderr: &stream{to: stderr, service: service},
		ciLog:  ci.Log{Service: service},
	}
	v.log = newLog(v.stderr)
	return v
}

// Options are the user's choices about output.
type Options struct {
	Level      string
	File       io.Writer // a log file, or nil
	JSON       bool      // print the events in place of the summary
	FullOutput bool      // show all of a gate's output
	Header     bool      // show a header, if the output is a terminal
}

// Configure applies the options. From then on output is written in the background, so Close must follow.
func (v *View) Configure(o Options) error {
	level, err := logrus.ParseLevel(o.Level)
	if err != nil {
		return err
	}
	v.log.SetLevel(level)
	v.json = o.JSON
	v.fullOutput = o.FullOutput
	v.stdout.isJSON = o.JSON
	if o.JSON && level == logrus.InfoLevel { // the log would only repeat the events
		v.log.SetLevel(logrus.ErrorLevel)
	}
	if o.File != nil {
		v.file = newView(io.Discard, o.File, ci.None)
		v.file.log.SetLevel(level)
		v.file.fullOutput = o.FullOutput
	}
	v.stdout.queue = newWriteQueue()
	v.stderr.queue = newWriteQueue()
	if isSameFile(v.stdout.to, v.stderr.to) { // so that their lines stay in order
		v.stderr.queue = v.stdout.queue
	}
	if o.Header && !o.JSON && v.log.IsLevelEnabled(logrus.InfoLevel) {
		v.startHeader()
	}
	return nil
}

func isSameFile(a, b io.Writer) bool {
	stat := func(w io.Writer) (info os.FileInfo) {
		if f, ok := w.(*os.File); ok {
			info, _ = f.Stat()
		}
		return info
	}
	return os.SameFile(stat(a), stat(b))
}

// Close writes out what is queued. It waits for as long as the readers keep reading, and less once hurry
// is closed.
func (v *View) Close(hurry <-chan struct{}) {
	if v.screen != nil {
		v.stderr.afterWrites(v.screen.end)
	}
	if v.stderr.queue != nil {
		v.stderr.queue.drain(hurry)
	}
	if v.stdout.queue != v.stderr.queue {
		v.stdout.queue.drain(hurry)
	}
}

// Problem reports an error and its fix.
func (v *View) Problem(cause, fix string) {
	v.beginMessage()
	v.log.problem(cause, fix)
	if v.file != nil {
		v.file.Problem(cause, fix)
	}
}

// Warn reports a warning that is not an event. With --json there is no line for it and only errors are
// logged, so it is then logged as an error.
func (v *View) Warn(warning string) {
	level := logrus.WarnLevel
	if v.json {
		level = logrus.ErrorLevel
	}
	v.beginMessage()
	v.log.printf(level, "%s", warning)
	if v.file != nil {
		v.file.Warn(warning)
	}
}

// Info reports progress that is not an event.
func (v *View) Info(message string) {
	v.beginMessage()
	v.infof("%s", message)
}

// beginMessage readies the log for a line that comes from no event, and is never dropped.
func (v *View) beginMessage() {
	v.stderr.prepare(false, true)
	v.log.at = time.Time{}
	v.log.source = ""
}

// KeepStdout sends the view's results to standard error, which leaves standard output to the command's own result.
func (v *View) KeepStdout() { v.stdout.to = v.stderr.to }

// Show reports an event.
func (v *View) Show(e event.Event) {
	if stored, ok := v.fileAllowance.Filter(e); ok && v.file != nil {
		v.file.Show(stored)
	}
	v.updateHeader(e)
	_, droppable := e.Output()
	_, last := e.Payload.(event.RunFinished)
	if v.missed > 0 && !droppable {
		notice := e
		notice.Payload = event.Noticef(event.Warning,
			"The output was read too slowly, and lacks %s; see `ralph-box logs`", text.Count(v.missed, "event"))
		if v.write(notice, false, last) {
			v.missed = 0
		}
	}
	if !v.write(e, droppable, last) {
		v.missed++
	}
}

// write prints an event, and reports whether both streams had room for it.
func (v *View) write(e event.Event, droppable, last bool) bool {
	droppedOut := v.stdout.prepare(droppable, last)
	droppedErr := v.stderr.prepare(droppable, last)
	if v.json && !droppedOut {
		if line, err := e.MarshalJSON(); err == nil {
			_, _ = v.stdout.Write(append(line, '\n'))
		}
	}
	if commands := v.ciLog.Before(e); commands != "" && v.log.IsLevelEnabled(logrus.InfoLevel) {
		v.stderr.writeRaw([]byte(commands))
	}
	v.log.at = e.Time
	v.log.source = ""
	if e.Box > 0 {
		v.log.source = cmp.Or(text.Line(e.Feature, 20), fmt.Sprint("box ", e.Box))
	}
	v.summary.add(e)
	v.logRun(e)
	v.logIteration(e)
	v.logModel(e)
	v.logGates(e)
	v.logReview(e)
	v.logVerify(e)
	v.showShipping(e)
	if finished, ok := e.Payload.(event.RunFinished); ok && !v.json {
		fmt.Fprint(v.stdout, text.Clean(v.summary.format(finished, sizeOf(v.stdout.to))))
	}
	return !droppedOut && !droppedErr
}

func (v *View) infof(format string, args ...any) { v.log.printf(logrus.InfoLevel, format, args...) }
func (v *View) warnf(format string, args ...any) { v.log.printf(logrus.WarnLevel, format, args...) }
