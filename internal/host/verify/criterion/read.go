package criterion

import (
	"cmp"
	"encoding/json"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/lazy"

	"github.com/tidwall/gjson"

	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/shared/evidence"
)

// read turns a check's fields into a case. Without a "type", the keys decide the kind.
func (f fields) read() (c Case, err error) {
	kind := Kind(strings.ToLower(f.text("type")))
	switch {
	case f.has("text") || f.has("description") && f.allowOnly("type", "description") == nil && kind == "":
		c, err = f.prose(kind)
	case kind == CLI, kind == "" && f.has("run"):
		c.Command, err = f.command()
	case kind == UI, kind == "" && f.has("open", "steps"):
		c.Visit, err = f.visit()
	case kind == API, kind == "" && f.has("path"):
		c.Call, err = f.call()
	default:
		err = problem.Usage("the type %q is not known", kind).WithFix(`make "type" cli, api or ui`)
	}
	return c, err
}

func (f fields) prose(kind Kind) (Case, error) {
	c := proseCase(cmp.Or(f.text("text"), f.text("description")))
	if kind != "" && kind != c.Kind() {
		c.Text = strings.ToUpper(string(kind)) + ": " + c.Text
	}
	if err := f.allowOnly("type", "text", "description"); err != nil {
		return c, err
	}
	if err := f.requireTexts("text"); err != nil {
		return c, err
	}
	if c.Text == "" {
		return c, errExpectsNothing(`words to "text"`)
	}
	return c, nil
}

func errExpectsNothing(missing string) error {
	return problem.Usage("it expects nothing").WithFix("add %s", missing)
}

func (f fields) command() (*Command, error) {
	if err := f.allowOnly("type", "description", "run", "stdin", "expect", "exit_code"); err != nil {
		return nil, err
	}
	if err := f.requireTexts("run", "stdin"); err != nil {
		return nil, err
	}
	expect, err := f.expected()
	if err != nil {
		return nil, err
	}
	code, err := strconv.ParseUint(cmp.Or(f.text("exit_code"), "0"), 10, 8)
	switch {
	case err != nil:
		return nil, problem.Usage(`"exit_code" is %s`, f["exit_code"].Raw).WithFix("make it a number from 0 to 255")
	case strings.TrimSpace(f.text("run")) == "":
		return nil, problem.Usage("it has no command").WithFix(`add "run"`)
	case !f.has("expect", "exit_code"):
		return nil, errExpectsNothing(`"expect" or "exit_code"`)
	}
	run := strings.TrimSpace(f.text("run"))
	return &Command{Run: run, Stdin: f.text("stdin"), Expect: expect, ExitCode: int(code)}, nil
}

var statusPattern = lazy.Regexp(`^[1-5](\d\d|xx)$`)

var callKeys = []string{
	"type", "description", "method", "path", "headers", "body", "status", "expect", "json", "json_path", "equals",
}

func (f fields) call() (*Call, error) {
	if err := f.allowOnly(callKeys...); err != nil {
		return nil, err
	}
	if err := f.requireTexts("method", "path", "json_path"); err != nil {
		return nil, err
	}
	expect, err := f.expected()
	if err != nil {
		return nil, err
	}
	status := cmp.Or(strings.ToLower(f.text("status")), "2xx")
	c := &Call{Status: status, Expect: expect, JSON: map[string]json.RawMessage{}}
	switch {
	case !statusPattern.MatchString(c.Status):
		return nil, problem.Usage(`"status" is %s`, f["status"].Raw).WithFix(`write it as 201 or "4xx"`)
	case f.has("json") && !f["json"].IsObject(), f.has("headers") && !f["headers"].IsObject():
		return nil, problem.Usage(`"json" or "headers" is not an object`).WithFix(`write it as {"name": "value"}`)
	case f.has("json_path") != f.has("equals"):
		return nil, problem.Usage(`it has only one of "json_path" and "equals"`).WithFix("give both")
	case f.has("json_path"):
		c.JSON[f.text("json_path")] = json.RawMessage(f["equals"].Raw)
	}
	for path, value := range f["json"].Map() {
		c.JSON[path] = json.RawMessage(value.Raw)
	}
	if len(c.JSON) == 0 && !f.has("expect", "status") {
		return nil, errExpectsNothing(`"status", "expect" or "json"`)
	}
	headers := map[string]string{}
	for name, value := range f["headers"].Map() {
		headers[name] = textOf(value)
	}
	c.Request, err = NewRequest(evidence.Request{
		Method:  f.text("method"),
		Path:    f.text("path"),
		Headers: headers,
		Body:    f.text("body"),
	})
	return c, err
}

var httpToken = lazy.Regexp(`^[A-Za-z][\w-]*$`)

// NewRequest checks a request and fills in what it leaves out. Of a whole URL it keeps only the path and
// query, since the settings decide where the product is.
func NewRequest(r evidence.Request) (evidence.Request, error) {
	address, err := url.Parse(strings.ReplaceAll(r.Path, " ", "%20"))
	if err != nil || r.Path == "" || address.Opaque != "" || strings.HasPrefix(address.Path, "//") {
		return r, problem.Usage("%q is not a path", r.Path).WithFix("give one such as /api/items?page=2")
	}
	r.Path = "/" + strings.TrimPrefix(address.RequestURI(), "/")
	if r.Method == "" && r.Body != "" {
		r.Method = "POST"
	}
	r.Method = strings.ToUpper(cmp.Or(r.Method, "GET"))
	if !httpToken.MatchString(r.Method) {
		return r, problem.Usage("%q is not a method", r.Method).WithFix("give one such as GET or POST")
	}
	headers := map[string]string{}
	hasType := false
	for name, value := range r.Headers {
		if !httpToken.MatchString(name) || strings.ContainsAny(value, "\r\n\x00") {
			return r, problem.Usage("the header %q cannot be sent", name).WithFix("give a name and one line of text")
		}
		headers[name] = value
		hasType = hasType || strings.EqualFold(name, "Content-Type")
	}
	if !hasType && gjson.Valid(r.Body) && gjson.Parse(r.Body).Type == gjson.JSON {
		headers["Content-Type"] = "application/json"
	}
	r.Headers = headers
	return r, nil
}

var stepKeys = []string{"open", "path", "fill", "value", "click", "press", "expect"}

func (f fields) visit() (*Visit, error) {
	if err := f.allowOnly(append([]string{"type", "description", "steps", "screenshot"}, stepKeys...)...); err != nil {
		return nil, err
	}
	if err := f.requireTexts("screenshot"); err != nil {
		return nil, err
	}
	if f.has("steps") && f.has("fill", "click", "press") {
		return nil, problem.Usage(`it has actions both in "steps" and beside them`).
			WithFix(`move them all into "steps"`)
	}
	steps, err := f.steps()
	if err != nil {
		return nil, err
	}
	v := &Visit{Steps: steps, Question: strings.TrimSpace(f.text("screenshot"))}
	if v.Question == "" && !slices.ContainsFunc(steps, func(s Step) bool { return s.Expect != nil }) {
		return nil, errExpectsNothing(`"expect" or "screenshot"`)
	}
	if len(steps) == 0 || steps[0].Open == "" {
		return nil, problem.Usage("it opens no page first").WithFix(`add "open", such as "/"`)
	}
	return v, nil
}

// steps returns the actions of one object, in the order in which a form is used.
func (f fields) steps() ([]Step, error) {
	expect, err := f.expected()
	if err != nil {
		return nil, err
	}
	if err := f.requireTexts("open", "path", "value", "click", "press"); err != nil {
		return nil, err
	}
	var steps []Step
	add := func(s evidence.Step) {
		if Action(s) != "" {
			steps = append(steps, Step{Step: s})
		}
	}
	add(evidence.Step{Open: cmp.Or(f.text("open"), f.text("path"))})
	switch fill := f["fill"]; {
	case fill.IsObject() && !f.has("value"):
		for label, value := range fill.ForEach {
			add(evidence.Step{Fill: label.Str, Value: textOf(value)})
		}
	case isText(fill) && f.has("value"):
		add(evidence.Step{Fill: f.text("fill"), Value: f.text("value")})
	case f.has("fill", "value"):
		return nil, problem.Usage(`"fill" and "value" do not go together`).
			WithFix(`write "fill": "Name", "value": "Ada", or "fill": {"Name": "Ada"}`)
	}
	add(evidence.Step{Click: f.text("click")})
	add(evidence.Step{Press: f.text("press")})
	listed, err := Steps([]byte(f["steps"].Raw))
	steps = append(steps, listed...)
	if expect != nil {
		steps = append(steps, Step{Expect: expect})
	}
	return attachExpectations(steps), err
}

// Steps reads a JSON list of browser steps.
func Steps(list []byte) ([]Step, error) {
	var all []Step
	for i, written := range gjson.ParseBytes(list).Array() {
		steps, err := readStep(written)
		if err != nil {
			return nil, within(numbered("step", i), err)
		}
		all = append(all, steps...)
	}
	return attachExpectations(all), nil
}

// readStep reads one entry of a list of steps, which may hold several actions.
func readStep(written gjson.Result) ([]Step, error) {
	f, err := fieldsOf(written)
	if err != nil {
		return nil, err
	}
	if err := f.allowOnly(stepKeys...); err != nil {
		return nil, err
	}
	steps, err := f.steps()
	if err == nil && steps == nil {
		return nil, problem.Usage("it does nothing")
	}
	return steps, err
}

// attachExpectations gives each expectation to the action before it, whose page it is about.
func attachExpectations(steps []Step) []Step {
	var all []Step
	for _, step := range steps {
		if last := len(all) - 1; last >= 0 && Action(step.Step) == "" {
			all[last].Expect = append(all[last].Expect, step.Expect...)
		} else {
			all = append(all, step)
		}
	}
	return all
}
