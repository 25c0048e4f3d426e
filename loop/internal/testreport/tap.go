package testreport

import (
	"cmp"
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/lazy"
)

var (
	tapPlan      = lazy.Regexp(`^1\.\.(\d+)(?: +#.*)?$`)
	tapDirective = lazy.Regexp(`(?i)(?:^| )# *(?:(skip|todo)\w*\b|time=|timeout after)`)
	batsDuration = lazy.Regexp(` in \d+ms$`)
	batsPlace    = lazy.Regexp(`in test file (.+), line \d+\)$`)
	tapUnescape  = strings.NewReplacer(`\#`, "#", `\\`, `\`)
)

// tap reads the Test Anything Protocol, as Bats, node:test and others speak it.
type tap struct {
	run
	versioned, planned bool
	complete           bool // the plan came last, or has been met
	plan, results      int  // at the top level
	depth              int  // of the last result
	failed             failedBelow

	current  *entry
	yaml     int // the indentation of the open block; 0 for none
	comments recent

	node   bool
	stated counts
}

func (t *tap) started() bool { return t.versioned || t.planned || t.results+len(t.tests) > 0 }

func (t *tap) read(line string) bool {
	indent, body := indented(line)
	if t.yaml > 0 && (body == "" || indent >= t.yaml) {
		t.block(indent, body, line)
		return true
	}
	t.yaml = 0
	if strings.HasPrefix(line, "TAP version 1") {
		t.end()
		t.versioned = true
		return true
	}
	if m := match(tapPlan, body, strings.HasPrefix(body, "1..")); m != nil {
		if indent == 0 {
			t.setPlan(number(m[1]))
		}
		t.current = nil
		return t.started()
	}
	if hasPrefix(body, "ok", "not ok") && t.result(indent, body) {
		return true
	}

	switch {
	case !t.started():
		return false
	case strings.HasPrefix(body, "Bail out!"):
		t.broken("", "bailed out").detail.add(body)
		t.partial, t.versioned = true, true
		t.end()
	case body == "---" && indent > 0:
		t.yaml = indent
	case strings.HasPrefix(body, "#"):
		t.comment(strings.TrimPrefix(body[1:], " "))
	case indent > 0 && t.current != nil:
		t.current.detail.add(line)
	default:
		if line != "" {
			t.current = nil
		}
		return false
	}
	return true
}

func (t *tap) setPlan(n int) {
	if stray := !t.versioned && t.results == 1 && n > 1; t.planned || stray {
		t.end()
	}
	t.planned, t.plan, t.complete = true, n, t.results > 0 || n == 0
}

func (t *tap) result(indent int, body string) bool {
	rest, failed := strings.CutPrefix(body, "not ")
	word, rest, _ := strings.Cut(rest, " ")
	ordinal, title, _ := strings.Cut(rest, " ")
	// To be told from prose, a run starts at 1, and only a plan excuses a
	// result from having a number.
	if word != "ok" || indent%4 != 0 || indent > 4*maxDepth {
		return false
	}
	if number(ordinal) == 0 {
		if title = rest; !t.planned || t.complete || strings.HasPrefix(rest, " \t") {
			return false
		}
	} else if ordinal != "1" && !t.started() {
		return false
	}
	if t.complete && ordinal == "1" {
		t.end()
	}

	status := Passed
	if failed {
		status = Failed
	}
	if strings.Contains(title, "#") {
		if m := tapDirective.FindStringSubmatchIndex(title); m != nil {
			if title = title[:m[0]]; m[2] >= 0 {
				status = Skipped
			}
		}
	}
	if m := match(batsDuration, title, !t.versioned && strings.HasSuffix(title, "ms")); m != nil {
		title = strings.TrimSuffix(title, m[0])
	}
	t.record(indent/4, cmp.Or(tapUnescape.Replace(strings.TrimPrefix(title, "- ")), "unnamed test"), status)
	return true
}

func (t *tap) record(depth int, name string, status Status) {
	isSuite := t.depth > depth
	t.depth, t.current = depth, nil
	if depth == 0 {
		t.results++
		t.complete = t.complete || t.planned && t.results >= t.plan
	}
	for _, e := range slices.Backward(t.tests) {
		if e.depth <= depth {
			break
		}
		e.depth, e.Name = depth, t.tidy(name+" > "+e.Name)
	}
	switch inherited := t.failed.result(depth, status); {
	case inherited:
		t.parents++
	case status == Failed:
		t.current = t.nodeFailure(name, &t.comments)
		t.current.depth = depth
	case !isSuite:
		t.add("", name, status).depth = depth
	}
	t.comments.forget()
}

// block reads the YAML that may follow a result.
func (t *tap) block(indent int, body, line string) {
	switch isKey := indent == t.yaml; {
	case isKey && body == "...":
		t.yaml, t.current = 0, nil
	case t.current == nil:
	case isKey && strings.HasPrefix(body, "location: "):
		if m := nodePlace.FindStringSubmatch(body); m != nil {
			t.current.File = t.ran(m[1])
		}
	case isKey && hasPrefix(body, "duration_ms:", "type:", "failureType:", "code: 'ERR_"):
	default:
		t.current.detail.add(line)
	}
}

func (t *tap) comment(comment string) {
	word, count, _ := strings.Cut(comment, " ")
	if status, ok := outcomes[word]; ok && t.node {
		t.stated[status] += number(count)
		return
	}
	switch {
	case t.complete && word == "suites" && startsWithDigit(count):
		t.node = true
	case t.node && word == "duration_ms":
		t.end()
	case word == "Subtest:":
		t.current = nil
	case t.current == nil:
		t.comments.add(comment)
	default:
		if m := match(batsPlace, comment, strings.Contains(comment, "in test file ")); m != nil {
			t.current.File = t.ran(m[1])
		}
		t.current.detail.add(comment)
	}
}

func (t *tap) end() {
	switch {
	case t.node:
		t.finish("node:test", t.stated)
	case t.versioned, t.planned && (t.results > 0 || t.plan == 0), t.results > 1:
		t.partial = t.partial || !t.planned || t.results < t.plan
		t.finish("tap", t.seen)
	default:
		t.discard()
	}
	*t = tap{run: t.run}
}
